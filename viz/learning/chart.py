"""The data as a chart, with room under it for the model's predictions."""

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
from nn.modules.inputs import as_batch
from viz.canvas.marks import Mark, Rect, Text
from viz.learning.lesson import Lesson
from viz.wording.notation import lowered, number, printable, shortened

WIDTH, HEIGHT = 350, 322
AREA = Rect(48, 8, 294, 278, stroke="line")
# They stay distinct with colour blindness, and can be seen on light and on dark paper.
COLOURS = ("#e8790f", "#2f86e0", "#12a37a", "#cc6bb1", "#c4ad12", "#6fc3e8", "#8c6d4f", "#8f8f8f")

SHADES = 8
"""A surface's points have this many depths of colour on each side of the middle."""

Range = tuple[float, float]


class Chart(NamedTuple):
    kind: str
    """"regions" or "surface" for two inputs, "curve" for one, or "" where there is no chart."""
    across: Range = (0, 1)
    up: Range = (0, 1)
    points: tuple[tuple[float, float, int, int], ...] = ()
    """For each: where it is, its colour's number (or shade), and its row."""
    names: tuple[str, ...] = ()
    """What each colour stands for."""
    axes: tuple[str, str] = ("", "")
    of_classes: bool = False

    @property
    def colours(self) -> list[str]:
        return [_colour(n) for n in range(len(self.names))]

    @property
    def palette(self) -> dict[str, str]:
        if self.kind != "surface":
            return {f"series{n}": colour for n, colour in enumerate(self.colours)}
        return {
            f"series{n}": f"{_colour(n > 0)}{255 * abs(n) // SHADES:02x}"
            for n in range(-SHADES, SHADES + 1)
        }

    def marks(self, held_out: set[int]) -> list[Mark]:
        """The axes and the data. A validation row is hollow, or on a surface square."""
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
            box = x - r, y - r, 2 * r, 2 * r
            if self.kind == "surface":  # a faint shade would look hollow, and can be seen through
                corner = 0 if row in held_out else r
                marks += [Rect(*box, fill, "muted", radius=corner) for fill in ("paper", ink)]
            else:
                marks.append(Rect(*box, *inks, radius=r))
        return marks


def chart_of(lesson: Lesson) -> Chart:
    if not lesson.axes:
        return Chart("")
    x, y = (np.reshape(a, (len(a), -1)).astype(float) for a in (lesson.x, lesson.targets))
    inputs = [shortened(printable(str(name)), 32) for name in lesson.reader.columns or []]
    draw = _over_two_inputs if lesson.axes == 2 else _over_one_input
    return draw(x, y, lesson.reader.width, inputs)


def _over_two_inputs(x: np.ndarray, y: np.ndarray, width: int, inputs: list[str]) -> Chart:
    across, up, labels = _padded(x[:, 0]), _padded(x[:, 1]), _labels(y, width)
    if labels is not None:
        kind, inks, names = "regions", labels, _classes(y, width)
    elif width == y.shape[1] == 1 and np.ptp(y):
        kind, inks = "surface", np.rint(SHADES * (2 * (y[:, 0] - y.min()) / np.ptp(y) - 1))
        names = f"y = {number(y.min(), 3)}", f"y = {number(y.max(), 3)}"
    else:
        return Chart("", across, up)  # each neuron's response can still be shown
    places = [(*_place(a, b, across, up), int(n), row) for row, (a, b, n) in _rows(*x.T, inks)]
    first, second = inputs or [f"x{lowered(1)}", f"x{lowered(2)}"]
    return Chart(kind, across, up, tuple(places), names, (first, second), labels is not None)


def _over_one_input(x: np.ndarray, y: np.ndarray, width: int, inputs: list[str]) -> Chart:
    across, name, labels = _padded(x), (inputs or ["x"])[0], _labels(y, width)
    if labels is not None and width > 1:  # a curve for each class, with its examples at the top
        up = _padded(np.array([0, 1]))
        places = [(*_place(a, 1, across, up), int(n), row) for row, (a, n) in _rows(*x.T, labels)]
        axes = name, "probability"
        return Chart("curve", across, up, tuple(places), _classes(y, width), axes, True)
    if y.shape[1] != width:
        return Chart("", across)
    up = _padded(y)
    places = [
        (*_place(a, b, across, up), n, row)
        for n, column in enumerate(y.T)
        for row, (a, b) in _rows(x[:, 0], column)
    ]
    outputs = ("prediction",) if width == 1 else tuple(f"output {n + 1}" for n in range(width))
    return Chart("curve", across, up, tuple(places), outputs, (name, "y"))


def charted(lesson: Lesson, chart: Chart) -> Callable[[Any], Any]:
    """What the chart shows of one row's output. Over two inputs, that is each colour's share."""
    reader, targets = lesson.reader, lesson.targets
    if chart.of_classes and reader.width > 1:
        has_shares = scores_behind(reader.output, softmax_op) is not None
        return elementwise.identity if has_shares else autograd.softmax
    if chart.kind == "surface":
        low, high = float(targets.min()), float(targets.max())
    elif chart.kind == "regions":
        low, high = -1 if _border_is_zero(lesson) else 0, 1
    else:
        from_logits = getattr(reader.loss, "keywords", {}).get("from_logits")
        return autograd.sigmoid if from_logits else elementwise.identity

    def shares(output: Any) -> list[Any]:
        share = np.clip((output - low) / (high - low), 0, 1)
        return [1 - share, share]

    return shares


@np.errstate(all="ignore")
def _border_is_zero(lesson: Lesson) -> bool:
    """Whether one output is a score, and not a probability: then 0 costs both classes the same."""
    output = lesson.reader.output
    if output.op in (elementwise.step, elementwise.sigmoid):
        return False
    zero = autograd.Tensor(np.zeros((1, *output.shape[1:]), output.dtype))
    rows = lesson.targets.argmin(), lesson.targets.argmax()
    losses = [lesson.reader.loss(zero, *as_batch([lesson.y[[row]]])).item() for row in rows]
    return bool(np.isclose(*losses))


def _classes(y: np.ndarray, width: int) -> tuple[str, ...]:
    names = ["−1", "1"] if width == 1 and y.min() < 0 else range(max(2, width))
    return tuple(f"class {name}" for name in names)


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
