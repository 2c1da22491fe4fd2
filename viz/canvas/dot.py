"""The start of a picture in DOT, for those who want to restyle it with Graphviz's own tools."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from viz.canvas.marks import PALETTES

if TYPE_CHECKING:
    import graphviz


def digraph(direction: str, theme: str, notes: Sequence[str]) -> graphviz.Digraph:
    import graphviz

    palette = PALETTES[theme]
    ink = {"fontname": "Arial", "fontcolor": palette["ink"], "color": palette["muted"]}
    graph = graphviz.Digraph(
        graph_attr={"rankdir": direction, "bgcolor": palette["paper"], **ink},
        node_attr={"shape": "box", "style": "rounded", **ink},
        edge_attr={"fontsize": "11", **ink},
    )
    if notes:
        graph.attr(label=label(notes))
    return graph


def label(lines: Sequence[str]) -> str | None:
    # Graphviz reads \N and the like as its own names, even in an HTML label.
    text = "<br/>".join(escape(line).replace("\\", "\\\\") for line in lines if line)
    return f"<{text}>" if text else None
