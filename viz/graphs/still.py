"""A graph as one picture, for `draw`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from autograd import Node
from autograd.backward.general import BackwardPass, backward_edges
from autograd.backward.totals import zeros_like
from autograd.graph.modes import collector_paused
from autograd.graph.order import forward_order
from viz.calculus.derivatives import (
    RELU_OFF,
    first_nan,
    is_off,
    largest_entry,
    local_derivative,
    values_seen,
)
from viz.canvas import sizes
from viz.canvas.marks import Scene
from viz.graphs import dot, folding, stored
from viz.graphs.board import Board, Part
from viz.graphs.calls import layer_blocks
from viz.graphs.cards import Reading
from viz.graphs.diagram import Diagram
from viz.graphs.wires import Flow
from viz.wording.naming import Names
from viz.wording.notation import counted

MOST_NODES = 600

Shown = bool | Literal["blank"]


class Included(NamedTuple):
    """Which numbers a picture has."""

    values: Shown
    gradients: Shown | Literal["stored"]
    derivatives: Shown


def filled(shown: bool | str) -> bool:
    return bool(shown) and shown != "blank"


class GraphStill:
    """A `Still`. With no seed, it has no gradients."""

    def __init__(
        self,
        names: Names,
        seed: Any,
        included: Included,
        notes: Sequence[str],
        layers: bool,
        max_nodes: int,
        size: str,
        direction: str | None,
    ) -> None:
        self.notes, self._size, self._direction = list(notes), size, direction
        values, gradients, derivatives = included
        with collector_paused():
            numbers = _Numbers(names.root, seed)
        order = numbers.order
        blocks = layer_blocks(order, names) if layers else {}
        crowded = not folding.fits(order, blocks, max_nodes)
        if crowded:
            blocks = folding.to_fit(order, names, numbers.flags, max_nodes)
            self.notes.append(folding.summary(blocks, len(order), max_nodes))
        self._diagram = diagram = Diagram(
            order, names, blocks if blocks or crowded else None, layers
        )
        diagram.keep(bool(values), bool(gradients), bool(derivatives))
        if gradients == "stored":
            true = {
                x: numbers.gradients.get(x, zeros_like(x))
                for x in diagram.box_of
                if numbers.gradients
            }
            wrong = stored.mismatches(true)
            self.notes += [stored.verdict(true, wrong, names)] if true else []
            numbers.show_stored(wrong)
        self._state = numbers.state(
            diagram, filled(values), filled(gradients), derivatives != "blank"
        )
        self._blanks = derivatives == "blank"
        self._quantity = "gradient" if filled(gradients) and numbers.gradients else ""
        boxes = diagram.box_of
        self.description = f"{boxes[diagram.root].title}, {counted(len(boxes), 'node')}"

    @cached_property
    def _board(self) -> Board:
        numbers = [
            y
            for x in self._state.values()
            for y in ([x.gradient, x.largest] if isinstance(x, Reading) else [x.contribution])
        ]
        return Board(self._diagram, self._direction, sizes.space(self._size), numbers, self._blanks)

    def scene(self) -> Scene:
        return self._board.scene(self._state, self._board.legend(self._quantity), self.notes)

    def dot(self, theme: str) -> str:
        return dot.source(self._diagram, self._state, self.notes, self._direction or "LR", theme)


class _Numbers:
    """One backward pass, kept for the picture. A graph that must be folded keeps less of it."""

    def __init__(self, root: Node, seed: Any) -> None:
        sweep = BackwardPass([root])
        small = len(sweep.edges) <= MOST_NODES
        self.order = order = forward_order(root) if small else [x for x, _ in reversed(sweep.edges)]
        if small and seed is not None:
            edges, self.gradients = backward_edges(root, seed)
        else:
            edges, self.gradients = [], sweep.run([] if seed is None else [(root, seed)])
        self._stored, self._wrong = False, dict[Node, str]()
        self.contributions = {(edge.node, edge.i): edge.contribution for edge in edges}
        self.flags = first_nan(root, {node: node.data for node in order}, self.gradients)

    def show_stored(self, wrong: dict[Node, str]) -> None:
        """Put each `.grad` in place of the true gradient. Edges then have no contributions."""
        self.gradients = {
            node: np.array(node.grad) if node.shape else float(node.grad) for node in self.order
        }
        self._stored, self._wrong = True, wrong

    def state(
        self, diagram: Diagram, values: bool, gradients: bool, derivatives: bool
    ) -> dict[Part, Any]:
        seen = values_seen([x for box in diagram.boxes for x in box.outputs])
        gradients = gradients and bool(self.gradients)
        state: dict[Part, Any] = {}
        for box in diagram.boxes:
            reading = Reading()
            if len(box.outputs) == 1:
                (node,) = box.outputs
                reading = Reading(
                    seen[node] if values or node.op is None else None,  # a worksheet needs inputs
                    self.gradients.get(node, zeros_like(node)) if gradients else None,
                    diagram.slope(diagram.root, node) if diagram.spelled_out else "grad",
                    flag=self.flags.get(node, RELU_OFF * is_off(node)) * values,
                )
                if self._stored:
                    reading = reading._replace(
                        heading=".grad", flag=self._wrong.get(node, reading.flag)
                    )
            if box.block:
                flags = [
                    self.flags[x] for x in self.flags if values and diagram.box_of.get(x) is box
                ]
                flags += [".grad differs"] * any(x in self._wrong for x in box.members)
                among = [*box.parameters] or [x for x in box.members if not x.op] or box.outputs
                found = [self.gradients.get(x, 0.0) for x in among or box.members]
                largest = largest_entry(found) if gradients else None
                reading = reading._replace(largest=largest, flag=[*flags, reading.flag][0])
            state[box] = reading
        for wire in diagram.wires:
            flowing = gradients and wire.source.kind != "constant" and wire.copies == 1
            edges = [(wire.node, wire.i), *wire.also] if flowing and not self._stored else []
            flows: list[Any] = [self._contribution(*edge) for edge in edges]
            known = flows and all(flow is not None for flow in flows)
            state[wire] = Flow(derivatives, sum(flows[1:], flows[0]) if known else None)
        return state

    def _contribution(self, node: Node, i: int) -> Any:
        if self.contributions or node not in self.gradients:
            return self.contributions.get((node, i), 0.0)
        local = local_derivative(node, i)
        with np.errstate(all="ignore"):
            return None if local is None else self.gradients[node] * local
