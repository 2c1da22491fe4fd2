"""The film of a model's layers."""

from __future__ import annotations

import copy
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any, NamedTuple, Self

import numpy as np

from autograd import Node
from autograd.backward.general import backward_edges
from autograd.backward.totals import zeros_like
from viz.calculus.derivatives import largest_entry, past_workings, values_seen
from viz.calculus.passes import Step, Term
from viz.calculus.replay import paired
from viz.canvas import sizes
from viz.canvas.marks import Mark, Point
from viz.graphs.board import Board, Part
from viz.graphs.cards import Reading
from viz.graphs.diagram import Box, Diagram, Wire
from viz.graphs.wires import Flow
from viz.layers import narration
from viz.player.film import Entry
from viz.wording.notation import brief, counted, dimensions, in_full, listed
from viz.wording.workings import behind

MOST_BOXES = 200


class Numbers(NamedTuple):
    values: dict[Node, Any]
    finals: dict[Node, Any]
    given: dict[str, dict[Node, Any]]
    """By the key of each box: what it contributes to each of its inputs and parameters."""


def _as_called(diagram: Diagram) -> list[Box]:
    """The boxes that compute, each after its inputs, and otherwise in the order of their ops."""
    needs = {
        box: [diagram.box_of[x] for x in diagram.sources(box) if x.op is not None]
        for box in diagram.boxes
        if box.ops
    }
    sorter, ready, done = TopologicalSorter(needs), list[Box](), []
    sorter.prepare()
    while ready := [*ready, *sorter.get_ready()]:
        done.append(min(ready, key=lambda box: box.ops[-1].order))
        ready.remove(done[-1])
        sorter.done(done[-1])
    return done


class LayerFilm:
    """A `Film`."""

    def __init__(self, diagram: Diagram, seed: Any, direction: str | None, size: str) -> None:
        if len(diagram.boxes) > MOST_BOXES:
            raise ValueError(
                f"this graph has {len(diagram.boxes):,} blocks and nodes, and the most to step "
                f"through is {MOST_BOXES}. Use a smaller example, or draw it"
            )
        self.diagram, self._seed, self._direction, self._size = diagram, seed, direction, size
        working = _as_called(diagram)
        root = diagram.box_of[diagram.root]
        self._script = [
            ("start", root),
            *[("forward", box) for box in working],
            ("seed", root),
            *[("backward", box) for box in reversed(working)],
            ("done", root),
        ]
        self._when = {event: n for n, event in enumerate(self._script)}
        self.numbers = self.measure(diagram.root)
        self._arrivals: dict[Node, list[int]] = {diagram.root: [self._when["seed", root]]}
        """The steps that add to each node's gradient."""
        for box in reversed(working):
            for node in self.numbers.given[box.key]:
                self._arrivals.setdefault(node, []).append(self._when["backward", box])
        self.steps = [self.tell(n) for n in range(len(self._script))]
        self.description = f"{len(self.steps)} steps of backpropagation, layer by layer"

    def measure(self, root: Node) -> Numbers:
        twins, box_of = paired(self.diagram.root, root), self.diagram.box_of
        ours = {twin: node for node, twin in twins.items()}
        values, (edges, found) = values_seen(list(ours)), backward_edges(root, self._seed)
        given: dict[str, dict[Node, Any]] = {box.key: {} for box in self.diagram.boxes}
        for twin, i, _, contribution in edges:
            node = ours.get(twin)
            if node is None or node not in box_of or not isinstance(x := node.inputs[i], Node):
                continue
            if x not in box_of:
                x, contribution = behind(x), past_workings(twin.inputs[i], contribution)
            if box_of[x] is not box_of[node] or x.op is None:
                mine = given[box_of[node].key]
                mine[x] = mine.get(x, 0.0) + contribution
        return Numbers(
            {node: values[twin] for node, twin in twins.items()},
            {node: found[x] if x in found else zeros_like(x) for node, x in twins.items()},
            given,
        )

    def showing(self, numbers: Numbers) -> Self:
        _ = self.board  # computed once, and shared with the copy
        other = copy.copy(self)
        other.numbers = numbers
        return other

    def sized(self, size: str) -> Self:
        other = copy.copy(self)
        other._size = size
        vars(other).pop("board", None)
        return other

    @cached_property
    def board(self) -> Board:
        numbers = [x for given in self.numbers.given.values() for x in given.values()]
        return Board(
            self.diagram, self._direction, sizes.space(self._size, True), [self._seed, *numbers]
        )

    @property
    def legend(self) -> list[tuple[str, str]]:
        return self.board.legend("gradient")

    @property
    def size(self) -> Point:
        return self.board.layout.width, self.board.layout.height

    @property
    def parts(self) -> list[Part]:
        return self.board.parts

    def tell(self, n: int) -> Step:
        (phase, box), diagram, (values, finals, given) = self._script[n], self.diagram, self.numbers
        node, top = box.outputs[-1], diagram.names[diagram.root]
        if phase == "forward":
            return narration.forward(Step(phase, node, values[node]), box, diagram, values)
        if phase == "backward":
            uses = {x: self._arrivals[x] for x in given[box.key]}
            shared = {x: steps[-1] > n for x, steps in uses.items() if len(steps) > 1}
            step = Step(phase, node, upstream=finals[node], contribution=given[box.key])
            return narration.backward(step, box, diagram, finals, given[box.key], shared)
        step = Step(phase, diagram.root, title=phase.title())
        if phase == "start":
            step.sentence = f"Each block is one call of a module. The forward pass ends at {top}."
        elif phase == "seed":
            step.title, step.total = f"Backward pass: start at {top}", finals[diagram.root]
            step.terms = [
                Term("", "seed", diagram.slope(diagram.root, diagram.root), brief(step.total))
            ]
            step.sentence = "The backward pass takes the same blocks in the opposite order."
            step.question = f"The pass starts at {top}. What is {step.terms[0].symbols}?"
        else:
            parameters = list(dict.fromkeys(x for box in diagram.boxes for x in box.parameters))
            numbers = counted(sum(x.size for x in parameters), "number")
            which = listed([diagram.names[x] for x in parameters], 8) or "its inputs"
            step.sentence = (
                f"One backward pass found the gradient of {top} for {which}"
                + f": {numbers} in all" * bool(parameters)
                + "."
            )
        return step

    def _wires_into(self, box: Box) -> list[Wire]:
        return [wire for wire in self.diagram.wires if wire.target is box]

    def changed(self, n: int) -> list[Part]:
        phase, box = self._script[n]
        if phase in ("start", "done"):
            return self.parts
        if phase != "backward":
            return [box]
        reached = [self.diagram.box_of[x] for x in self.numbers.given[box.key]]
        return list(dict.fromkeys([box, *self._wires_into(box), *reached]))

    def focus(self, n: int) -> list[Part]:
        phase, box = self._script[n]
        if phase in ("start", "done"):
            return []
        return [box] if phase == "seed" else [box, *self._wires_into(box)]

    def _so_far(self, node: Node, n: int) -> tuple[Any, str]:
        """A node's gradient after step `n`, and why it is not final."""
        arrivals = self._arrivals.get(node, [len(self._script) - 1])
        done = [self._script[k][1].key for k in arrivals if k <= n]
        if len(done) in (0, len(arrivals)):
            return self.numbers.finals[node] if done else None, ""
        total = sum(self.numbers.given[key][node] for key in done)
        return total, f"{len(done)} of {len(arrivals)} uses done"

    def _shown(self, part: Part, n: int) -> Reading | Flow:
        if isinstance(part, Wire):
            reached = self._when["backward", part.target] <= n
            x = behind(part.node.inputs[part.i])
            flows = reached and isinstance(x, Node) and part.copies == 1
            return Flow(reached, self.numbers.given[part.target.key].get(x, 0.0) if flows else None)
        if len(part.outputs) != 1:
            reading = Reading()
        else:
            (node,), diagram = part.outputs, self.diagram
            value = self.numbers.values[node] if self._when.get(("forward", part), 0) <= n else None
            gradient, waiting = self._so_far(node, n)
            heading = diagram.slope(diagram.root, node) if diagram.spelled_out else "grad"
            reading = Reading(value, gradient, heading, waiting)
        if part.block and self._when["backward", part] <= n:
            found = [self._so_far(x, n)[0] for x in part.parameters or part.outputs]
            reading = reading._replace(largest=largest_entry([x for x in found if x is not None]))
        return reading

    def paint(self, part: Part, n: int) -> list[Mark]:
        return self.board.paint(part, self._shown(part, n))

    def glow(self, part: Part) -> list[Mark]:
        return self.board.glow(part)

    def detail(self, part: Part, n: int) -> str:
        shown, diagram = self._shown(part, n), self.diagram
        if isinstance(shown, Flow):
            return (
                "no contribution yet"
                if shown.contribution is None
                else f"contribution:\n{in_full(shown.contribution)}"
            )
        assert isinstance(part, Box)
        lines = [part.title]
        if shown.value is not None:
            lines.append(f"{diagram.names[part.outputs[0]]}:\n{in_full(shown.value)}")
        for node in [*part.outputs[:2], *list(part.parameters)[:4]]:
            if (gradient := self._so_far(node, n)[0]) is not None:
                path = f"{diagram.names.path(node) or diagram.names[node]} {dimensions(node.shape)}"
                lines.append(f"gradient of {path}:\n{in_full(gradient)}")
        return "\n".join(lines)

    def entries(self, part: Part) -> list[Entry]:
        if not isinstance(part, Box):
            return []
        leaves = [x for x in [*part.members, *part.outputs] if x.op is None]
        return [
            Entry(self.diagram.names[x] + f"[{','.join(map(str, place))}]" * bool(place), x, place)
            for x in leaves
            for place in np.ndindex(x.shape)
        ]
