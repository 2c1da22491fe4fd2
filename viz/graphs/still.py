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
from viz.calculus.derivatives import RELU_OFF, first_nan, is_off, local_derivative, values_seen
from viz.canvas import sizes
from viz.canvas.marks import Scene
from viz.graphs import dot, folding
from viz.graphs.board import Board, Part
from viz.graphs.cards import Reading
from viz.graphs.diagram import Diagram
from viz.graphs.wires import Flow
from viz.wording.naming import Names
from viz.wording.notation import counted

MOST_NODES = 600

Shown = bool | Literal["blank"]


class Contents(NamedTuple):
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
        contents: Contents,
        notes: Sequence[str],
        layers: bool,
        max_nodes: int,
        size: str,
        direction: str | None,
    ) -> None:
        self.notes, self._size, self._direction = list(notes), size, direction
        values, gradients, derivatives = contents
        with collector_paused():
            numbers = _Numbers(names.root, seed)
        order = numbers.order
        blocks = folding.layers(order, names) if layers else {}
        if layers and not blocks:
            raise ValueError(
                'depth="layers" found no nn.Module whose parameters are in this graph. '
                'Pass model=, or use depth="ops"'
            )
        crowded = not folding.fits(order, blocks, max_nodes)
        if crowded:
            blocks = folding.to_fit(order, names, numbers.flags, max_nodes)
            self.notes.append(folding.summary(blocks, len(order), max_nodes))
        self._diagram = diagram = Diagram(
            order, names, blocks if blocks or crowded else None, layers
        )
        diagram.keep(bool(values), bool(gradients), bool(derivatives))
        self._state = numbers.state(
            diagram, filled(values), filled(gradients), derivatives != "blank"
        )
        self._blanks = derivatives == "blank"
        self._quantity = "gradient" if filled(gradients) and seed is not None else ""
        boxes = diagram.box_of
        self.description = f"{boxes[diagram.root].title}, {counted(len(boxes), 'node')}"

    @cached_property
    def _board(self) -> Board:
        numbers = [
            x.gradient if isinstance(x, Reading) else x.contribution for x in self._state.values()
        ]
        return Board(self._diagram, self._direction, sizes.space(self._size), numbers, self._blanks)

    def scene(self) -> Scene:
        return self._board.scene(self._state, self._board.key(self._quantity), self.notes)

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
        self.contributions = {(edge.node, edge.i): edge.contribution for edge in edges}
        self.flags = first_nan(root, {node: node.data for node in order}, self.gradients)

    def state(
        self, diagram: Diagram, values: bool, gradients: bool, derivatives: bool
    ) -> dict[Part, Any]:
        shown = [box.node for box in diagram.boxes if box.node is not None]
        seen = values_seen(shown)
        gradients = gradients and bool(self.gradients)
        state: dict[Part, Any] = {}
        for box in diagram.boxes:
            node = box.node
            if box.kind == "block":
                flag = next((self.flags[x] for x in self.flags if diagram.box_of[x] is box), "")
                g = self._largest_gradient(box.members) if gradients else None
                state[box] = Reading(gradient=g, flag=flag * values)
            elif node is not None:
                state[box] = Reading(
                    seen[node] if values or node.op is None else None,  # a worksheet needs inputs
                    self.gradients.get(node, zeros_like(node)) if gradients else None,
                    diagram.slope(diagram.root, node) if diagram.spelled_out else "grad",
                    flag=self.flags.get(node, RELU_OFF * is_off(node)) * values,
                )
        for wire in diagram.wires:
            flowing = gradients and wire.source.kind != "constant" and wire.copies == 1
            flow = self._contribution(wire.node, wire.i) if flowing else None
            state[wire] = Flow(derivatives, flow)
        return state

    def _contribution(self, node: Node, i: int) -> Any:
        if self.contributions or node not in self.gradients:
            return self.contributions.get((node, i), 0.0)
        local = local_derivative(node, i)
        with np.errstate(all="ignore"):
            return None if local is None else self.gradients[node] * local

    def _largest_gradient(self, members: list[Node]) -> float:
        """Of a block's parameters if it has any, else of all its nodes. The sign is kept."""
        found = [self.gradients.get(x, 0.0) for x in [x for x in members if not x.op] or members]
        scalars = np.array([0.0, *[g for g in found if type(g) is float]])
        entries = np.concatenate([scalars, *[np.ravel(g) for g in found if type(g) is not float]])
        return float(entries[np.abs(entries).argmax()])
