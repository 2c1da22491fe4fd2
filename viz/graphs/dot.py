"""A picture as DOT text, for those who want to restyle it with Graphviz's own tools."""

from __future__ import annotations

from collections.abc import Sequence

from viz.canvas.dot import digraph, label
from viz.canvas.marks import PALETTES
from viz.graphs.board import State
from viz.graphs.cards import Reading, colour_of
from viz.graphs.diagram import Box, Diagram
from viz.graphs.wires import Flow
from viz.wording.notation import brief


def source(diagram: Diagram, state: State, notes: Sequence[str], direction: str, theme: str) -> str:
    graph, palette = digraph(direction, theme, notes), PALETTES[theme]
    for box in diagram.boxes:
        if box.kind == "constant":
            graph.node(box.key, label([box.title]), shape="plain", fontcolor=palette["muted"])
        else:
            graph.node(box.key, label(_lines(box, state[box])))
    for wire in diagram.wires:
        flow = state.get(wire, Flow())
        text = wire.prefix + wire.label * (flow.labelled or not wire.has_derivative)
        colour = palette["line" if flow.contribution is None else colour_of(flow.contribution)]
        graph.edge(wire.source.key, wire.target.key, label([text, wire.place]), color=colour)
    return graph.source


def _lines(box: Box, reading: Reading) -> list[str]:
    rows = [("value", reading.value)] * box.has_value
    rows += [(reading.heading, reading.gradient)] * box.has_gradient
    if box.kind == "block":
        rows = (
            rows * (len(box.outputs) == 1) + [("largest grad", reading.largest)] * box.has_gradient
        )
    numbers = [f"{name} = {'' if x is None else brief(x)}" for name, x in rows if name]
    return [box.title, *box.lines, *numbers, reading.flag]
