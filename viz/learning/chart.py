"""The data as a chart, with room under it for the decision regions or the fitted curve."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import autograd
from autograd.ops import elementwise
from autograd.ops.reductions import softmax_op
from autograd.probabilities import scores_behind
from viz.canvas.marks import Mark, Rect, Text
from viz.learning.lesson import ON_SIGNS, Lesson
from viz.wording.notation import lowered, number, printable, shortened

WIDTH, HEIGHT = 350, 322
AREA = Rect(48, 8, 294, 278, stroke="line")
# They stay distinct with colour blindness, and can be seen on light and on dark paper.
COLOURS = ("#e8790f", "#2f86e0", "#12a37a", "#cc6bb1", "#c4ad12", "#6fc3e8", "#8c6d4f", "#8f8f8f")

Range = tuple[float, float]


class Chart(NamedTuple):
    kind: str
    """"regions", "curve", or "" where the data has no chart."""
    across: Range = (0, 1)
    up: Range = (0, 1)
    points: tuple[tuple[float, float, int, int], ...] = ()
    """For each: where it is, its colour's number, and its row."""
    names: tuple[str, ...] = ()
    """What each colour stands for."""
    axes: tuple[str, str] = ("", "")

    @property
    def palette(self) -> dict[str, str]:
        return {f"series{n}": _colour(n) for n in range(len(self.names))}

    def marks(self, held_out: set[int]) -> list[Mark]:
        """The axes and the data. A validation row is hollow."""
        bottom, middle = AREA.y + AREA.height, AREA.middle
        marks: list[Mark] = [AREA, Text(middle[0], HEIGHT - 4, self.axes[0], 12, anchor="middle")]
        marks.append(Text(AREA.x + 5, AREA.y + 15, self.axes[1], 12))
        for tick in _ticks(self.across):
            x = AREA.x + AREA.width * _share(tick, self.across)
            marks.append(Text(x, bottom + 15, number(tick, 6), 12, "muted", "middle"))
        for tick in _ticks(self.up):
            y = bottom - AREA.height * _share(tick, self.up)
            marks.append(Text(AREA.x - 5, y + 4, number(tick), 12, "muted", "end"))
        r = 5.5 if len(self.points) <= 30 else 3.2 if len(self.points) <= 600 else 2
        for x, y, n, row in self.points:
            ink = f"series{n}" if len(self.names) > 1 else "muted"
            inks = ("paper", ink) if row in held_out else (ink, "paper")
            marks.append(Rect(x - r, y - r, 2 * r, 2 * r, *inks, radius=r))
        return marks


def chart_of(lesson: Lesson) -> Chart:
    x, y = (np.reshape(a, (len(a), -1)).astype(float) for a in (lesson.x, lesson.targets))
    columns, width = lesson.reader.columns or [], lesson.reader.width
    inputs = [shortened(printable(str(name)), 32) for name in columns]
    labels = _labels(y, width)
    if lesson.axes == 2:
        across, up = _padded(x[:, 0]), _padded(x[:, 1])
        if labels is None:
            return Chart("", across, up)  # each neuron's response can still be shown
        signs = width == 1 and y.min() < 0
        names = ["−1", "1"] if signs else range(max(2, width))
        places = [
            (*_place(a, b, across, up), int(n), row) for row, (a, b, n) in _rows(*x.T, labels)
        ]
        axes = inputs or [f"x{lowered(1)}", f"x{lowered(2)}"]
        classes = tuple(f"class {name}" for name in names)
        return Chart("regions", across, up, tuple(places), classes, (axes[0], axes[1]))
    if not lesson.axes:
        return Chart("")
    y = y if y.shape[1] == width or labels is None else np.eye(width)[labels]
    across, up = _padded(x), _padded(y)
    places = [
        (*_place(a, b, across, up), n, row)
        for n, column in enumerate(y.T)
        for row, (a, b) in _rows(x[:, 0], column)
    ]
    outputs = ("prediction",) if width == 1 else tuple(f"output {n + 1}" for n in range(width))
    return Chart("curve", across, up, tuple(places), outputs, ((inputs or ["x"])[0], "y"))


def charted(lesson: Lesson, chart: Chart) -> Callable[[Any], Any]:
    """What the chart shows of one row's output. For regions, that is a share for each class."""
    reader = lesson.reader
    if chart.kind != "regions" or scores_behind(reader.output, softmax_op) is not None:
        return elementwise.identity
    if reader.width > 1:
        return autograd.softmax
    is_score = getattr(reader.loss, "keywords", {}).get("from_logits") or reader.kind in ON_SIGNS
    around_zero = is_score or lesson.targets.min() < 0
    low = -1 if around_zero and reader.output.op is not elementwise.step else 0

    def shares(output: Any) -> list[Any]:
        share = np.clip((output - low) / (1 - low), 0, 1)
        return [1 - share, share]

    return shares


def _labels(y: np.ndarray, width: int) -> np.ndarray | None:
    """Each row's class, if the targets are classes."""
    if width == 1:
        two = any(np.isin(y, pair).all() for pair in [(0, 1), (-1, 1)])
        return (y[:, 0] > 0).astype(int) if two else None
    if y.shape[1] == 1:
        return y[:, 0].astype(int) if np.isin(y, range(width)).all() else None
    return y.argmax(axis=1) if (y >= 0).all() and np.allclose(y.sum(axis=1), 1) else None


def _rows(*columns: np.ndarray) -> enumerate[tuple[Any, ...]]:
    return enumerate(zip(*columns))


def _padded(x: np.ndarray) -> Range:
    low, high = float(x.min()), float(x.max())
    room = 0.12 * (high - low) or max(1.0, abs(low))
    return low - room, high + room


def _share(x: float, ends: Range) -> float:
    return (x - ends[0]) / (ends[1] - ends[0])


def _place(x: float, y: float, across: Range, up: Range) -> tuple[float, float]:
    left, above = AREA.width * _share(x, across), AREA.height * (1 - _share(y, up))
    return round(AREA.x + left, 1), round(AREA.y + above, 1)


def _ticks(ends: Range) -> list[float]:
    """A few round numbers.

    >>> _ticks((-0.12, 1.12)), _ticks((1987, 2023))
    ([0.0, 0.5, 1.0], [1990, 2000, 2010, 2020])
    """
    low, high = ends
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(k * power for k in (1, 2, 5, 10) if (high - low) / (k * power) <= 5)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _colour(n: int) -> str:
    if n < len(COLOURS):
        return COLOURS[n]
    channels = colorsys.hls_to_rgb(n * 0.381966 % 1, 0.5, 0.6)  # the golden angle never repeats
    return "#" + "".join(f"{round(255 * x):02x}" for x in channels)
