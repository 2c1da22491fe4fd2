"""Painting an edge: an arrow from input to result, with its local derivative on it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from viz.canvas.marks import Curve, Mark, Point, Polygon, Rect, Text, text_width
from viz.graphs.cards import colour_of, strength
from viz.graphs.diagram import Wire
from viz.graphs.fitting import Detail
from viz.graphs.routing import ARROW
from viz.wording.notation import compact

HEIGHT = 20


class Flow(NamedTuple):
    """What a wire shows at one moment."""

    labelled: bool = False
    contribution: Any = None
    local: Any = None
    """The local derivative to print, where that is a number and may not be the graph's own."""

    def label(self, wire: Wire) -> str:
        return wire.label if self.local is None or not wire.prefix else compact(self.local)


def room_for_any(wires: Iterable[Wire]) -> float:
    """Enough for the local derivative of any of these wires."""
    return max(text_width(x, 11) for x in ["−0.333", *[x.label for x in wires if x.prefix]])


def _texts(wire: Wire, detail: Detail) -> tuple[str, str]:
    """A wire's prefix and label, at this detail."""
    if detail == Detail.BARE and wire.has_derivative and not wire.prefix:
        return "", ""
    return "× " if detail and wire.prefix else wire.prefix, wire.label


def size(wire: Wire, detail: Detail, room: float) -> Point | None:
    """Of the wire's label, if it has one. It is the same whether blank or filled in."""
    prefix, label = _texts(wire, detail)
    if wire.source.kind == "constant" or not (label or (wire.place and detail < Detail.BARE)):
        return None
    widths = [text_width(x, 11) for x in (label, wire.shape, "00")] + [room] * bool(prefix)
    return _place_width(wire) + (text_width(prefix, 11) + max(widths) + 14) * bool(label), HEIGHT


def _place_width(wire: Wire) -> float:
    return text_width(wire.place, 9) + 9 if wire.place else 0


def paint(
    wire: Wire, route: list[Point], at: Rect | None, flow: Flow, top: float, detail: Detail
) -> list[Mark]:
    colour, width = "line", 1.0 if wire.source.kind == "constant" else 1.3
    if flow.contribution is not None:
        colour, width = colour_of(flow.contribution), 1.3 + 2.9 * strength(flow.contribution, top)
    nothing_flows = flow.contribution is not None and colour == "line"
    marks: list[Mark] = [Curve(route, colour, width, nothing_flows), _head(route, colour, width)]
    if at is None:
        return marks
    prefix, _ = _texts(wire, detail)
    baseline, tag = at.y + 14, _place_width(wire)
    marks.append(at._replace(fill="paper", stroke=colour if wire.label else "", radius=HEIGHT / 2))
    if wire.place:
        x = at.x + at.width - tag / 2 - 3 * bool(wire.label)
        marks.append(Text(x, baseline - 0.5, wire.place, 9, "muted", "middle"))
    if wire.label and (flow.labelled or not wire.has_derivative):
        text = prefix + flow.label(wire)
        marks.append(
            Text(at.x + (at.width - tag) / 2 + bool(tag), baseline, text, 11, anchor="middle")
        )
    elif wire.prefix or wire.shape:
        marks.append(Text(at.x + 9, baseline, prefix or wire.shape, 11, "muted"))
    return marks


def _head(route: list[Point], colour: str, width: float) -> Polygon:
    """Routes end with a short straight piece, which the head continues."""
    (x0, y0), (x, y) = route[-4], route[-1]
    angle = math.atan2(y - y0, x - x0)
    dx, dy, half = math.cos(angle), math.sin(angle), 2.6 + width / 1.6
    x, y = x - dx, y - dy  # overlap the line, or a seam shows
    tip = x + ARROW * dx, y + ARROW * dy
    return Polygon([tip, (x - half * dy, y + half * dx), (x + half * dy, y - half * dx)], colour)
