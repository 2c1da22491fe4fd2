"""The film of a graph: a card for each node, and a step for each op and each edge."""

from __future__ import annotations

import copy
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from autograd import Node
from autograd.backward.totals import zeros_like
from autograd.graph.order import forward_order
from viz.calculus import passes
from viz.calculus.derivatives import RELU_OFF, first_nan, is_off, operands_seen, values_seen
from viz.calculus.passes import Step
from viz.canvas import sizes
from viz.canvas.marks import Mark, Point
from viz.graphs.board import Board, Part
from viz.graphs.cards import Reading
from viz.graphs.diagram import Box, Diagram
from viz.graphs.narration import Narrator
from viz.graphs.wires import Flow
from viz.player import details
from viz.player.film import Entry
from viz.wording.workings import shown_inputs

_NUMERIC = ("value", "upstream", "local", "contribution", "before", "total")


class Numbers(NamedTuple):
    values: dict[Node, Any]
    operands: dict[Node, Sequence[Any]]
    finals: dict[Node, Any]
    """Each node's gradient, or its tangent in forward mode."""
    steps: list[dict[str, Any]]
    """The fields of each step that hold numbers."""


class GraphFilm:
    """A `Film`. `wrt` is the input that forward mode starts from, or None in reverse mode."""

    def __init__(
        self, diagram: Diagram, wrt: Node | None, seed: Any, direction: str | None, size: str
    ) -> None:
        self.diagram, self.wrt, self._seed, self._direction = diagram, wrt, seed, direction
        self._size = size
        self._order = forward_order(diagram.root)
        self._records, self.numbers = self._passes(self._order)
        self._flags = first_nan(diagram.root, self.numbers.values, self.numbers.finals)
        self.narrator = Narrator(diagram, wrt, *self.numbers[:3])
        self.steps = [self.tell(n) for n in range(len(self._records))]
        mode = "backpropagation" if wrt is None else "forward mode"
        title = diagram.box_of[diagram.root].title
        self.description = f"{len(self.steps)} steps of {mode} for {title}"

    def _passes(self, order: list[Node]) -> tuple[list[Step], Numbers]:
        root, values = order[-1], values_seen(order)
        if self.wrt is None:
            middle, found = passes.reverse_mode(root, self._seed)
        else:
            start = dict(zip(self._order, order))[self.wrt]
            middle, found = passes.forward_mode(order, start, self._seed)
        finals = [found[node] if node in found else zeros_like(node) for node in order]
        steps = [*passes.forward_pass(order, values), *middle, Step("done", root, total=finals[-1])]
        fields = [{name: getattr(step, name) for name in _NUMERIC} for step in steps]
        return steps, Numbers(
            {ours: values[node] for ours, node in zip(self._order, order)},
            {ours: operands_seen(node) for ours, node in zip(self._order, order)},
            dict(zip(self._order, finals)),
            [{name: x for name, x in found.items() if x is not None} for found in fields],
        )

    def measure(self, root: Node) -> Numbers:
        return self._passes(forward_order(root))[1]

    def showing(self, numbers: Numbers) -> Self:
        _ = self.board, self._touches  # computed once, and shared with the copy
        other = copy.copy(self)
        other.numbers, other._flags = numbers, {}
        other.narrator = Narrator(self.diagram, self.wrt, *numbers[:3])
        return other

    def sized(self, size: str) -> Self:
        other = copy.copy(self)
        other._size = size
        if size != self._size:
            vars(other).pop("board", None)
        return other

    def record(self, n: int) -> Step:
        """Step `n`, without its words."""
        return replace(self._records[n], **self.numbers.steps[n])

    def tell(self, n: int) -> Step:
        return self.narrator.tell(self.record(n))

    @cached_property
    def board(self) -> Board:
        numbers = [x for step in self._records for x in (step.contribution, step.total)]
        return Board(self.diagram, self._direction, sizes.space(self._size, True), numbers)

    @property
    def legend(self) -> list[tuple[str, str]]:
        return self.board.legend(self.narrator.quantity)

    @property
    def size(self) -> Point:
        return self.board.layout.width, self.board.layout.height

    @property
    def parts(self) -> list[Part]:
        return self.board.parts

    def changed(self, n: int) -> list[Part]:
        step, boxes = self._records[n], self.diagram.box_of
        if step.phase == "start":
            return [*self.diagram.wires, *self.diagram.boxes]
        parts: list[Part] = []
        if step.phase == "forward" or step.total is not None:
            parts.append(boxes[step.node])
        if step.edge is not None:
            parts.append(self.diagram.wire_of[step.edge])
        if step.phase == ("done" if self.wrt is None else "seed"):  # the rest are now known to be 0
            reached = {x.node for x in self._records[:-1] if x.total is not None}
            parts += [box for node, box in boxes.items() if node not in reached]
        return parts

    @cached_property
    def _touches(self) -> dict[Part, list[int]]:
        """The steps that change each part."""
        touches: dict[Part, list[int]] = {}
        for n in range(len(self._records)):
            for part in self.changed(n):
                touches.setdefault(part, []).append(n)
        return touches

    def shown(self, part: Part, n: int) -> Reading | Flow:
        """The numbers on a part after step `n`."""
        touches = self._touches[part]
        step = self.record(touches[bisect_right(touches, n) - 1])
        if not isinstance(part, Box):
            # A tensor wire's label is the backward rule, which forward mode does not use.
            labelled = step.edge is not None and (self.wrt is None or bool(part.prefix))
            return Flow(labelled, step.contribution, step.local)
        node, narrator = part.node, self.narrator
        if node is None:
            return Reading()
        plain = "grad" if self.wrt is None else "tangent"
        reading = Reading(heading=narrator.sought(node) if self.diagram.spelled_out else plain)
        if step.phase == "start" and node.op is not None:
            return reading
        flag = self._flags.get(node, RELU_OFF * is_off(narrator.seen(node)))
        reading = reading._replace(value=self.numbers.values[node], flag=flag)
        if step.phase in ("start", "forward"):
            return reading
        if step.node is not node:
            return reading._replace(gradient=self.numbers.finals[node])
        return reading._replace(gradient=step.total, waiting=narrator.waiting(step))

    def paint(self, part: Part, n: int) -> list[Mark]:
        return self.board.paint(part, self.shown(part, n))

    def glow(self, part: Part) -> list[Mark]:
        return self.board.glow(part)

    def detail(self, part: Part, n: int) -> str:
        return details.on_hover(self.narrator, part, self.shown(part, n))

    def focus(self, n: int) -> list[Part]:
        step, wires = self._records[n], self.diagram.wire_of
        if step.phase in ("start", "done"):
            return []
        box = self.diagram.box_of[step.node]
        if step.phase == "forward":
            return [box, *[wires[step.node, i] for i in range(len(shown_inputs(step.node)))]]
        return [box] if step.edge is None else [wires[step.edge], box]

    def entries(self, part: Part) -> list[Entry]:
        if not isinstance(part, Box) or part.node is None or part.node.op is not None:
            return []
        return [
            Entry(part.name + (f"[{','.join(map(str, place))}]" if place else ""), part.node, place)
            for place in np.ndindex(part.node.shape)
        ]
