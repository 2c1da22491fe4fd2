"""Where each neuron and weight goes.

A neuron's weights stand in a stack just before it, each on its own edge. So labels never overlap,
and the stack reads as the column of W that belongs to that neuron.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from viz.canvas.marks import Point, Rect
from viz.canvas.sizes import Space

MOST_UNITS = 6
ROW, GAP_ROW = 16, 11
EDGE = 12
"""The margin. A neuron's label may reach a little way into it."""
NECK = 14
"""Between a stack of weights and its neuron."""
STUB = 11
"""An edge runs level for this far before its weight, which keeps it clear of the bias's name."""
NARROWEST_FAN, WIDEST_FAN = 34, 150
HEADING = 22
ELLIPSIS = 22
ROOMY = 112
"""From one neuron to the next, in a small network."""
LOSS_CARD = 94, 64


class Room(NamedTuple):
    """How much space the numbers need."""

    input_radius: float
    radius: float
    weight: float = 0
    """The width of a weight's label, or 0 to leave the edges bare."""
    gradients: tuple[float, ...] = ()
    """The width of each number that follows it."""
    under: float = 0
    """The height of what stands under a neuron."""
    left: float = 0
    """For the names of the inputs."""
    target: float = 0
    loss: bool = False
    delta: float = 0
    """The width of a δ's label."""


def shown_units(width: int, most: int = MOST_UNITS, keep: int | None = None) -> list[int]:
    """A wide layer shows its first and last few units, and `keep`.

    >>> shown_units(3), shown_units(10), shown_units(10, keep=5)
    ([0, 1, 2], [0, 1, 2, 9], [0, 1, 5, 9])
    """
    if width <= most:
        return list(range(width))
    first, last = list(range(most // 2)), list(range(width - (most - 4) // 2, width))
    if keep is not None and keep not in first + last:
        first[-1] = keep
    return first + last


def narrowest(room: Room, layers: int) -> float:
    """The least width, with each weight's numbers on one line."""
    layer = NARROWEST_FAN + room.weight + sum(room.gradients) + NECK + 2 * room.radius
    end = NECK + room.target if room.target else NECK + LOSS_CARD[0] if room.loss else EDGE
    return 2 * EDGE + room.left + 2 * room.input_radius + layers * layer + end


class Layout:
    """Column 0 is the inputs. `units` says which units of each column are shown."""

    def __init__(
        self,
        units: Sequence[list[int]],
        biased: Sequence[bool],
        room: Room,
        space: Space,
        span: float = math.inf,
    ) -> None:
        """If it can, it keeps the neurons of two neighbouring columns within the width `span`."""
        self.units, self.room, width = units, room, space.width
        layers = len(units) - 1
        self._biased = [False, *biased]

        self.stacked = bool(room.gradients) and narrowest(room, layers) > width
        """Whether a weight's gradient is under it, and not beside it."""
        self.label = room.weight + sum(room.gradients), ROW - 1
        if self.stacked:
            self.label = max(room.weight, sum(room.gradients)), 2 * ROW - 3
        self._label_pitch = self.label[1] + (5 if self.stacked else 1)
        least = narrowest(room._replace(weight=self.label[0], gradients=()), layers)
        # The loss goes after the targets if that leaves room for the edges, and else under them.
        after = NECK * min(len(units[-1]), 3) + LOSS_CARD[0] if room.loss and room.target else 0
        self._beside = least + after + 30 * layers <= width or not after
        least += after * self._beside
        self.top = EDGE + HEADING + (self.label[1] + 3 if room.weight else 0)
        tallest = max(self._column_height(c) for c in range(len(units)))
        tallest = max(tallest, min(ROOMY * max(map(len, units)), 3 * ROOMY - 40))
        self._heights = [self._spread(c, tallest) for c in range(len(units))]
        self.height = self.top + tallest + EDGE / 2
        if space.height < math.inf:  # a slide is scaled up, so take its shape and not its size
            width = space.width * self.height / space.height
            width = min(width, space.width) if self.height < 1.1 * space.height else width
        # The more edges cross a gap, the more of the spare width it gets.
        crossings = [math.sqrt(len(a) * len(b)) for a, b in pairwise(units)]
        spare = max(width - least, 0) / sum(crossings)
        beside_fan = self.label[0] + NECK + 2 * room.radius + max(2 * room.radius, room.delta)
        widest = min(WIDEST_FAN, max(NARROWEST_FAN, span - beside_fan))
        fans = [min(NARROWEST_FAN + spare * x, widest) for x in crossings]
        self.width = round(least + sum(fans) - layers * NARROWEST_FAN)
        pitches = [fan + self.label[0] + NECK + 2 * room.radius for fan in fans]
        self._ends = list(accumulate([EDGE + room.left + 2 * room.input_radius, *pitches]))
        if room.loss:
            self.height = max(self.height, self.loss.y + self.loss.height + EDGE)

    def radius(self, column: int) -> float:
        return self.room.radius if column else self.room.input_radius

    def _rows(self, column: int) -> list[int | None]:
        """What a neuron's stack holds: each input that is shown, then None for the bias."""
        return [*self.units[column - 1], *[None] * self._biased[column]]

    def _gaps(self, column: int) -> list[int]:
        """The units that come just after some that are left out."""
        units = self.units[column]
        return [b for a, b in pairwise(units) if b > a + 1]

    def _stack_height(self, column: int) -> float:
        if not (column and self.room.weight):
            return 0
        gaps = len(self._gaps(column - 1))
        return len(self._rows(column)) * self._label_pitch + GAP_ROW * gaps

    def _unit_height(self, column: int) -> float:
        under = self.room.under if column else 14 * bool(self.room.left)
        return max(2 * self.radius(column) + under + 9, self._stack_height(column) + 10)

    def _column_height(self, column: int) -> float:
        gaps = len(self._gaps(column))
        return len(self.units[column]) * self._unit_height(column) + ELLIPSIS * gaps

    def _spread(self, column: int, tallest: float) -> dict[int, float]:
        """A short column opens out a little, so that its edges are less steep."""
        units, gaps = self.units[column], self._gaps(column)
        room = tallest - ELLIPSIS * len(gaps)
        pitch = max(self._unit_height(column), min(room / len(units), 150))
        y, heights = self.top + (room - pitch * (len(units) + 1)) / 2, {}
        for unit in units:
            y += pitch + ELLIPSIS * (unit in gaps)
            heights[unit] = y - self.room.under / 4
        return heights

    def x(self, column: int) -> float:
        """Of the middle of a column's circles."""
        return self._ends[column] - self.radius(column)

    def centre(self, column: int, unit: int) -> Point:
        return self.x(column), self._heights[column][unit]

    def circle(self, column: int, unit: int) -> Rect:
        (x, y), r = self.centre(column, unit), self.radius(column)
        return Rect(x - r, y - r, 2 * r, 2 * r, radius=r)

    def ellipses(self, column: int) -> list[tuple[Point, int]]:
        """Where units are left out, and how many."""
        units, heights, under = self.units[column], self._heights[column], self.room.under
        return [
            ((self.x(column), (heights[a] + heights[b] + under * bool(column)) / 2), b - a - 1)
            for a, b in pairwise(units)
            if b > a + 1
        ]

    def stack_left(self, column: int) -> float:
        return self.x(column) - self.room.radius - NECK - self.label[0]

    def label_of(self, column: int, source: int | None, unit: int) -> Rect:
        """Of the weight from `source` to `unit`, or of that unit's bias."""
        rows = self._rows(column)
        row = rows.index(source)
        gaps = sum(x in self._gaps(column - 1) for x in rows[: row + 1])
        top = self._heights[column][unit] + self.room.under / 4 - self._stack_height(column) / 2
        y = top + row * self._label_pitch + gaps * GAP_ROW
        return Rect(self.stack_left(column), y, *self.label)

    def follows_gap(self, column: int, unit: int) -> bool:
        return unit in self._gaps(column)

    def edge(self, column: int, source: int | None, unit: int) -> list[Point]:
        """The corners of a weight's line, from circle to circle. A bias's starts at its label."""
        end = self.centre(column, unit)
        corners: list[Point] = []
        if self.room.weight:
            at = self.label_of(column, source, unit)
            left = [at.x] if source is None else [at.x - STUB, at.x]
            corners = [(x, at.middle[1]) for x in [*left, at.x + at.width]]
        if source is None:
            return [*corners, _rim(end, self.room.radius, corners[-1])]
        x, y = start = self.centre(column - 1, source)
        r = self.radius(column - 1)
        leaves = (x + r, y) if corners else _rim(start, r, end)
        return [leaves, *corners, _rim(end, self.room.radius, (corners or [start])[-1])]

    def target(self, unit: int) -> Rect:
        x, y = self.centre(len(self.units) - 1, unit)
        return Rect(x + self.room.radius + NECK, y - 11, self.room.target, 22)

    @property
    def loss(self) -> Rect:
        """After the targets if there is room, and otherwise under them."""
        first, last = self.target(self.units[-1][0]), self.target(self.units[-1][-1])
        left = self.width - EDGE - LOSS_CARD[0]
        if self._beside:
            return Rect(left, (first.middle[1] + last.middle[1] - LOSS_CARD[1]) / 2, *LOSS_CARD)
        return Rect(left, last.y + last.height + 52, *LOSS_CARD)


def _rim(centre: Point, radius: float, towards: Point) -> Point:
    dx, dy = towards[0] - centre[0], towards[1] - centre[1]
    share = radius / (dx * dx + dy * dy) ** 0.5
    return centre[0] + share * dx, centre[1] + share * dy
