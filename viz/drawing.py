"""`draw`: a still picture of a graph, with its values, gradients and local derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from autograd import Node
from autograd.backward.general import BackwardPass, backward_edges
from autograd.backward.totals import zeros_like
from autograd.graph.modes import collector_paused
from autograd.graph.order import forward_order
from autograd.interop import files
from viz.calculus.derivatives import (
    RELU_OFF,
    checked_node,
    first_nan,
    is_off,
    local_derivative,
    seed_for,
    values_seen,
)
from viz.calculus.scalars import unrolled
from viz.canvas import raster, svg
from viz.canvas.marks import PALETTES, Scene
from viz.graphs import dot, folding
from viz.graphs.board import Board, Part, key_to
from viz.graphs.cards import Reading
from viz.graphs.diagram import Diagram
from viz.graphs.wires import Flow
from viz.options import check_choice, check_look
from viz.saving import Where, checked_path
from viz.wording.naming import Names, callers_variables
from viz.wording.notation import counted, dimensions

FORMATS = (".svg", ".png", ".pdf", ".dot")
DEPTHS = ("layers", "ops", "scalars")
FEWEST_NODES, MOST_NODES = 16, 600

Shown = bool | Literal["blank"]


def draw(
    root: Node,
    *,
    depth: str = "ops",
    direction: str = "LR",
    values: Shown = True,
    gradients: Shown = True,
    derivatives: Shown = True,
    theme: str = "light",
    max_nodes: int = 250,
    model: Any = None,
    seed: Any = None,
) -> Drawing:
    """A picture of all that `root` was computed from. It needs no `backward()` and changes nothing.

    `depth` is "layers", "ops" or "scalars", and `direction` is "LR" or "BT". `values`, `gradients`
    and `derivatives` are each True, False to leave them out, or "blank" for a worksheet, which
    keeps the inputs' values. Past `max_nodes`, parts are folded.

    >>> from autograd import Value
    >>> a, b = Value(3), Value(2)
    >>> c = a * b
    >>> "∂c/∂a = 2" in draw(c).source
    True
    """
    checked_node(root, "what you draw")
    check_choice("depth", depth, DEPTHS)
    check_look(direction, theme)
    for name, shown in ("values", values), ("gradients", gradients), ("derivatives", derivatives):
        check_choice(name, shown, (True, False, "blank"))
    if not FEWEST_NODES <= max_nodes <= MOST_NODES:
        raise ValueError(
            f"max_nodes must be from {FEWEST_NODES} to {MOST_NODES:,}, not {max_nodes:,}. "
            "To see more of a large graph, draw an inner node"
        )
    names = Names(root, callers_variables(), model)
    notes = []
    if seed is not None or root.size == 1:
        seed = seed_for(root, seed)
    elif _filled(gradients):
        notes.append(
            f"No gradients: the result has shape {dimensions(root.shape)}. "
            "Draw its .sum(), or pass seed=."
        )
    if depth == "scalars":
        unrolled(names)
        root = names.root
        seed = None if seed is None else seed_for(root, np.reshape(seed, root.shape))
    with collector_paused():
        numbers = _Numbers(root, seed)
    order = numbers.order
    blocks = folding.layers(order, names) if depth == "layers" else {}
    if depth == "layers" and not blocks:
        raise ValueError(
            'depth="layers" found no nn.Module whose parameters are in this graph. '
            'Pass model=, or use depth="ops"'
        )
    crowded = not folding.fits(order, blocks, max_nodes)
    if crowded:
        blocks = folding.to_fit(order, names, numbers.flags, max_nodes)
        notes.append(folding.summary(blocks, len(order), max_nodes))
    diagram = Diagram(order, names, blocks if blocks or crowded else None, depth == "layers")
    diagram.keep(bool(values), bool(gradients), bool(derivatives))
    state = numbers.state(diagram, _filled(values), _filled(gradients), derivatives != "blank")
    quantity = "gradient" if _filled(gradients) and seed is not None else ""
    return Drawing(diagram, state, key_to(diagram, quantity), notes, direction, theme)


def _filled(shown: Shown) -> bool:
    return bool(shown) and shown != "blank"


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


class Drawing:
    """A picture of a graph. It shows itself in a notebook, and `save` writes it to a file."""

    def __init__(
        self,
        diagram: Diagram,
        state: dict[Part, Any],
        key: Sequence[tuple[str, str]],
        notes: Sequence[str],
        direction: str,
        theme: str,
    ) -> None:
        self.notes = list(notes)
        """What the picture says about itself, such as what was folded."""
        self._diagram, self._state, self._key = diagram, state, key
        self._direction, self._theme = direction, theme

    @cached_property
    def _scene(self) -> Scene:
        numbers = [
            x.gradient if isinstance(x, Reading) else x.contribution for x in self._state.values()
        ]
        return Board(self._diagram, self._direction, numbers).scene(
            self._state, self._key, self.notes
        )

    @cached_property
    def source(self) -> str:
        """The picture as DOT text."""
        return dot.source(self._diagram, self._state, self.notes, self._direction, self._theme)

    @property
    def svg(self) -> str:
        """The picture as SVG text."""
        return svg.document(self._scene, PALETTES[self._theme])

    def save(self, path: Where) -> Path:
        """Write an .svg, .png, .pdf or .dot file. If that fails, any old file is left as it was."""
        path = checked_path(path, FORMATS)
        suffix = path.suffix.lower()
        if suffix == ".dot":
            files.write({path: self.source.encode()})
        else:
            files.write({path: raster.rendered([self._scene], suffix, self._theme)[0]})
        return path

    def _repr_html_(self) -> str:
        return svg.image_tag(self.svg, repr(self)[1:-1])

    def __repr__(self) -> str:
        boxes = self._diagram.box_of
        return f"<drawing of {boxes[self._diagram.root].title}, {counted(len(boxes), 'node')}>"
