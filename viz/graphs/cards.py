"""Painting a box: a node's name, value and gradient, or a constant, or a block."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from viz.calculus.derivatives import RELU_OFF
from viz.canvas import marks
from viz.canvas.marks import Mark, Point, Rect, Text, badge, sign_colour, text_width
from viz.graphs.diagram import Box
from viz.graphs.heatmaps import heat_map
from viz.wording.notation import dimensions, largest, number

PAD = 10
MAP, SMALL_MAP = (90, 52), (42, 30)
NUMBER_ROOM, SMALL_NUMBER_ROOM = 62, 58
TITLE_ROW, VALUE_ROW, GRADIENT_ROW, OUTPUT_ROW = 32, 19, 25, 36


class Reading(NamedTuple):
    """What a box shows at one moment. A number that is None is left blank."""

    value: Any = None
    gradient: Any = None
    heading: str = "grad"
    waiting: str = ""
    """Why the gradient is not final yet."""
    flag: str = ""
    largest: Any = None
    """Of a block: the largest gradient among its parameters, or else among its nodes."""


def size(box: Box, heading: str, compact: bool) -> Point:
    """Room for any numbers and a gradient's heading, so that nothing moves between steps."""
    if box.kind == "constant":
        return max(24, text_width(box.title, 11) + 12) + 24 * any(box.lines), 20
    title = text_width(box.title, _title_size(compact), True) + 2 * PAD
    if box.kind == "block":
        lines = [text_width(line, 11) + 2 * PAD for line in box.lines]
        height = TITLE_ROW + 1 + 15 * len(lines) + GRADIENT_ROW * _has_largest(box)
        if len(box.outputs) == 1 and (box.has_value or box.has_gradient):
            lines.append(size(_output(box), heading, True)[0])
            height += OUTPUT_ROW
        return max(150, title, *lines), height
    places = box.has_value + box.has_gradient
    if box.kind == "tensor":
        shape = text_width(dimensions(box.node.shape), 11) + PAD
        if compact and places:
            return max(title, places * (SMALL_MAP[0] + 8) + shape + PAD - 6), SMALL_MAP[1] + 32
        return max(title + shape, places * (MAP[0] + PAD) + PAD), MAP[
            1
        ] + 60 if places else TITLE_ROW
    if compact:
        return max(title, places * SMALL_NUMBER_ROOM + 8), 48 if places else 28
    shown = ["value"] * box.has_value + [heading] * box.has_gradient
    rows = [text_width(x, 11) + NUMBER_ROOM + 2 * PAD + 6 for x in shown]
    height = TITLE_ROW + VALUE_ROW * box.has_value + GRADIENT_ROW * box.has_gradient
    return max([title, *rows]), height


def _title_size(compact: bool) -> int:
    return 12 if compact else 13


def strength(x: Any, top: float) -> float:
    """From 0 to 1: how large `x`, or its largest entry, is next to the largest in the picture."""
    return marks.strength(largest(x) if np.ndim(x) else x, top)


def colour_of(x: Any) -> str:
    """By its sign. An array whose entries have both signs is grey."""
    if not np.size(x):
        return "line"
    if not np.ndim(x):
        return sign_colour(x)
    low, high = float(np.min(x)), float(np.max(x))
    mixed = low < 0 < high and math.isfinite(high - low)
    return "muted" if mixed else sign_colour(low + high)


def paint(box: Box, at: Rect, reading: Reading, top: float, compact: bool) -> list[Mark]:
    """`top` is the size of the largest gradient in the picture."""
    if box.kind == "constant":
        return _constant(box, at)
    alarmed = reading.flag not in ("", RELU_OFF)
    pending = box.has_value and reading.value is None and box.kind != "block" and bool(box.node.op)
    painted: list[Mark] = []
    if box.kind == "block":  # a second card behind says that there is more inside
        painted.append(Rect(at.x + 4, at.y - 4, at.width, at.height, "wash", "line", 8))
    if alarmed:
        painted.append(at.grown(2)._replace(fill="alarm", radius=3 if box.is_parameter else 10))
    grey = reading.flag == RELU_OFF or (box.kind == "block" and not box.outputs)
    card = at._replace(
        fill="wash" if grey else "card", stroke="line" if pending else "muted", radius=8
    )
    if box.is_parameter:
        card = at._replace(fill="parameter", stroke="ink", radius=1)
    baseline = at.y + (18 if compact and box.kind != "block" else 21)
    painted += [card, Text(at.x + PAD, baseline, box.title, _title_size(compact), bold=True)]
    if box.kind == "tensor":
        painted += _tensor(box, at, reading, compact)
    elif box.kind == "block":
        painted += _block(box, at, reading, top)
    else:
        painted += (_small_scalar if compact else _scalar)(box, at, reading, top)
    if reading.flag:
        painted += badge(reading.flag, at.middle[0], at.y - 1, "alarm" if alarmed else "ink")
    if reading.waiting:
        painted += badge(reading.waiting, at.middle[0], at.y + at.height + 3, "muted")
    return painted


def _constant(box: Box, at: Rect) -> list[Mark]:
    """A small grey chip, with which operand it is where that matters."""
    places = [Text(at.x + at.width - 6, at.y + 13.5, x, 9, "muted", "end") for x in box.lines if x]
    title = Text(at.middle[0] - 12 * len(places), at.y + 14, box.title, 11, "muted", "middle")
    return [at._replace(fill="wash", radius=6), title, *places]


def _scalar(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    painted: list[Mark] = [Text(at.x + PAD, at.y + 41, "value", 11, "muted")] * box.has_value
    if box.has_value and reading.value is not None:
        ink = "ink" if np.isfinite(reading.value) else "alarm"
        painted.append(
            Text(at.x + at.width - PAD, at.y + 41, number(reading.value), 13, ink, "end")
        )
    return painted + _gradient_row(box, at, reading, top)


def _has_largest(box: Box) -> bool:
    return box.has_gradient and (bool(box.parameters) or len(box.outputs) != 1)


def _output(box: Box) -> Box:
    """The one output of a block, as a card of its own."""
    (node,) = box.outputs
    return replace(box, kind="tensor" if node.shape else "scalar", title="", node=node)


def _block(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    painted: list[Mark] = [
        Text(at.x + PAD, at.y + 38 + 15 * n, line, 11, "ink" if box.outputs and not n else "muted")
        for n, line in enumerate(box.lines)
    ]
    if len(box.outputs) == 1 and (box.has_value or box.has_gradient):
        output, under = _output(box), at._replace(y=at.y + 6 + 15 * len(box.lines))
        if output.kind == "tensor":
            painted += _tensor(output, under, reading, True)
        else:
            painted += _small_scalar(output, under, reading, top)
    if _has_largest(box):
        painted += _gradient_row(box, at, Reading(None, reading.largest, "largest grad"), top)
    return painted


def _small_scalar(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    """The value and the gradient side by side, with no headings."""
    row = Rect(at.x + at.width - SMALL_NUMBER_ROOM - 4, at.y + 25, SMALL_NUMBER_ROOM, 19, radius=5)
    painted: list[Mark] = []
    if box.has_value and reading.value is not None:
        ink = "ink" if np.isfinite(reading.value) else "alarm"
        painted.append(Text(at.x + 7, row.y + 14, number(reading.value), 11, ink))
    if box.has_gradient and reading.heading:
        painted.append(_gradient_place(row, reading, top))
        if reading.gradient is not None:
            text = number(reading.gradient)
            painted.append(Text(row.middle[0], row.y + 14, text, 11, anchor="middle"))
    return painted


def _gradient_place(row: Rect, reading: Reading, top: float) -> Rect:
    """Empty if unreached, dashed while partial, and filled in once final."""
    g = reading.gradient
    if g is None:
        return row._replace(fill="wash")
    if reading.waiting:
        return row._replace(stroke=colour_of(g), dashed=True)
    return row._replace(fill=colour_of(g), opacity=0.16 + 0.3 * strength(g, top))


def _gradient_row(box: Box, at: Rect, reading: Reading, top: float) -> list[Mark]:
    row = Rect(at.x + 4, at.y + at.height - 27, at.width - 8, 23, radius=5)
    g, baseline = reading.gradient, row.y + 16
    if not (box.has_gradient and reading.heading):
        return []
    heading = Text(at.x + PAD, baseline, reading.heading, 11, "muted" if g is None else "ink")
    painted: list[Mark] = [_gradient_place(row, reading, top), heading]
    if g is not None:
        final = not reading.waiting
        painted.append(Text(at.x + at.width - PAD, baseline, number(g), 13, "ink", "end", final))
    return painted


def maps(box: Box, at: Rect, compact: bool) -> dict[str, Rect]:
    """Where a Tensor's card has its "value" and its "gradient"."""
    shown = ["value"] * box.has_value + ["gradient"] * box.has_gradient
    first, gap = Rect(at.x + PAD - 3, at.y + 25, *SMALL_MAP, "wash", radius=3), 8
    if not compact:
        width, gap = (at.width - PAD) / max(len(shown), 1) - PAD, PAD
        first = Rect(at.x + PAD, at.y + 48, width, MAP[1], "wash", radius=3)
    return {
        name: first._replace(x=first.x + n * (first.width + gap)) for n, name in enumerate(shown)
    }


def _tensor(box: Box, at: Rect, reading: Reading, compact: bool) -> list[Mark]:
    areas = maps(box, at, compact)
    corner = (
        (at.x + at.width - 6, at.y + 45)
        if compact and areas
        else (at.x + at.width - PAD, at.y + 21)
    )
    painted: list[Mark] = [Text(*corner, dimensions(box.node.shape), 11, "muted", "end")]
    shown = {"value": ("value", reading.value), "gradient": (reading.heading, reading.gradient)}
    for name, area in areas.items():
        heading, x = shown[name]
        if not heading:
            continue
        painted += [Text(area.x, area.y - 6, heading, 11, "muted")] * (not compact)
        if x is None:
            painted.append(area)
            continue
        painted += heat_map(np.asarray(x), area)
        scale = "±" + number(largest(x), 2)
        fits = text_width(heading, 11) + text_width(scale, 10) < area.width - 2
        if largest(x) and fits and not compact:
            painted.append(Text(area.x + area.width, area.y - 6, scale, 10, "muted", "end"))
        if name == "gradient" and reading.waiting:
            painted.append(area.grown(2)._replace(stroke="ink", radius=4, dashed=True))
    return painted
