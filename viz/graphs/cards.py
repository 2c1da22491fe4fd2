"""Painting a box: a node's name, value and gradient, or a constant, or a block."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from viz.calculus.derivatives import RELU_OFF
from viz.canvas.marks import Mark, Point, Rect, Text, badge, sign_colour, text_width
from viz.graphs.diagram import Box
from viz.graphs.heatmaps import heat_map
from viz.wording.notation import dimensions, largest, number

PAD = 10
MAP = 90, 52
NUMBER_ROOM = 62
TITLE_ROW, VALUE_ROW, GRADIENT_ROW = 32, 19, 25


class Reading(NamedTuple):
    """What a box shows at one moment. A number that is None is left blank."""

    value: Any = None
    gradient: Any = None
    heading: str = "grad"
    waiting: str = ""
    """Why the gradient is not final yet."""
    flag: str = ""


def size(box: Box, heading: str) -> Point:
    """Room for any numbers and a gradient's heading, so that nothing moves between steps."""
    if box.kind == "constant":
        return max(24, text_width(box.title, 11) + 12) + 24 * any(box.lines), 20
    title = text_width(box.title, 13, True) + 2 * PAD
    if box.kind == "block":
        lines = [text_width(line, 11) + 2 * PAD for line in box.lines]
        return max(150, title, *lines), TITLE_ROW + 1 + 15 * len(
            lines
        ) + GRADIENT_ROW * box.has_gradient
    if box.kind == "tensor":
        title += text_width(dimensions(box.node.shape), 11) + PAD
        maps = box.has_value + box.has_gradient
        return max(title, maps * (MAP[0] + PAD) + PAD), MAP[1] + 60 if maps else TITLE_ROW
    shown = ["value"] * box.has_value + [heading] * box.has_gradient
    rows = [text_width(x, 11) + NUMBER_ROOM + 2 * PAD + 6 for x in shown]
    height = TITLE_ROW + VALUE_ROW * box.has_value + GRADIENT_ROW * box.has_gradient
    return max([title, *rows]), height


def strength(x: Any, top: float) -> float:
    """From 0 to 1: how large `x` is next to the largest in the picture."""
    magnitude = largest(x) if np.ndim(x) else abs(x)
    return np.sqrt(np.minimum(magnitude / top, 1)) if top and np.isfinite(magnitude) else 0.0


def colour_of(x: Any) -> str:
    """By its sign. An array whose entries have both signs is grey."""
    if not np.size(x):
        return "line"
    if not np.ndim(x):
        return sign_colour(x)
    low, high = float(np.min(x)), float(np.max(x))
    mixed = low < 0 < high and math.isfinite(high - low)
    return "muted" if mixed else sign_colour(low + high)


def paint(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    """`top` is the size of the largest gradient in the picture."""
    if box.kind == "constant":
        return _constant(box, at)
    alarmed = reading.flag.startswith("first")
    pending = box.has_value and reading.value is None and box.kind != "block" and bool(box.node.op)
    marks: list[Mark] = []
    if box.kind == "block":  # a second card behind says that there is more inside
        marks.append(Rect(at.x + 4, at.y - 4, at.width, at.height, "wash", "line", 8))
    if alarmed:
        marks.append(at.grown(2)._replace(fill="alarm", radius=10))
    grey = reading.flag == RELU_OFF or box.kind == "block"
    marks += [
        at._replace(
            fill="wash" if grey else "card", stroke="line" if pending else "muted", radius=8
        ),
        Text(at.x + PAD, at.y + 21, box.title, 13, "ink", bold=True),
    ]
    marks += {"scalar": _scalar, "tensor": _tensor, "block": _block}[box.kind](
        box, at, reading, top
    )
    if reading.flag:
        marks += badge(reading.flag, at.middle[0], at.y - 1, "alarm" if alarmed else "ink")
    if reading.waiting:
        marks += badge(reading.waiting, at.middle[0], at.y + at.height + 3, "muted")
    return marks


def _constant(box: Box, at: Rect) -> list[Mark]:
    """A small grey chip, with which operand it is where that matters."""
    places = [Text(at.x + at.width - 6, at.y + 13.5, x, 9, "muted", "end") for x in box.lines if x]
    title = Text(at.middle[0] - 12 * len(places), at.y + 14, box.title, 11, "muted", "middle")
    return [at._replace(fill="wash", radius=6), title, *places]


def _scalar(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    marks: list[Mark] = [Text(at.x + PAD, at.y + 41, "value", 11, "muted")] if box.has_value else []
    if box.has_value and reading.value is not None:
        ink = "ink" if np.isfinite(reading.value) else "alarm"
        marks.append(Text(at.x + at.width - PAD, at.y + 41, number(reading.value), 13, ink, "end"))
    return marks + _gradient_row(box, at, reading, top)


def _block(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    lines = [Text(at.x + PAD, at.y + 38 + 15 * n, x, 11, "muted") for n, x in enumerate(box.lines)]
    return [*lines, *_gradient_row(box, at, reading._replace(heading="largest grad"), top)]


def _gradient_row(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    """Empty if unreached, dashed while partial, and filled in once final."""
    row = Rect(at.x + 4, at.y + at.height - 27, at.width - 8, 23, radius=5)
    g, baseline = reading.gradient, row.y + 16
    if not (box.has_gradient and reading.heading):
        return []
    if g is None:
        return [row._replace(fill="wash"), Text(at.x + PAD, baseline, reading.heading, 11, "muted")]
    final = not reading.waiting
    return [
        row._replace(fill=colour_of(g), opacity=0.16 + 0.3 * strength(g, top))
        if final
        else row._replace(stroke=colour_of(g), dashed=True),
        Text(at.x + PAD, baseline, reading.heading, 11),
        Text(at.x + at.width - PAD, baseline, number(g), 13, "ink", "end", bold=final),
    ]


def maps(box: Box, at: Rect) -> dict[str, Rect]:
    """Where a Tensor's card has its "value" and its "gradient"."""
    shown = ["value"] * box.has_value + ["gradient"] * box.has_gradient
    width = (at.width - PAD) / max(len(shown), 1) - PAD
    return {
        name: Rect(at.x + PAD + n * (width + PAD), at.y + 48, width, MAP[1], "wash", radius=3)
        for n, name in enumerate(shown)
    }


def _tensor(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    shape = box.node.shape
    marks: list[Mark] = [
        Text(at.x + at.width - PAD, at.y + 21, dimensions(shape), 11, "muted", "end")
    ]
    shown = {"value": ("value", reading.value), "gradient": (reading.heading, reading.gradient)}
    for n, (name, area) in enumerate(maps(box, at).items()):
        (heading, x), width = shown[name], area.width
        if not heading:
            continue
        marks.append(Text(area.x, area.y - 6, heading, 11, "muted"))
        if x is None:
            marks.append(area)
            continue
        marks += heat_map(np.asarray(x), area)
        scale = "±" + number(largest(x), 2)
        if largest(x) and text_width(heading, 11) + text_width(scale, 10) < width - 2:
            marks.append(Text(area.x + width, area.y - 6, scale, 10, "muted", "end"))
        if n and reading.waiting:
            marks.append(area.grown(2)._replace(stroke="ink", radius=4, dashed=True))
    return marks
