"""Whether the point where a method stopped is a minimum.

A small gradient does not settle that. It is also small at a saddle, on a plateau, far along a
valley that never ends, and in a variable whose units are large. So we look for a lower point.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from nn.optimizers.descent.curvature import Curvature
from nn.optimizers.descent.points import EPS, NEGLIGIBLE, Evaluate, Point

CLEAR = 1e-9
"""A point is clearly lower if f falls by this share of its size."""
FLAT = 1e-7
"""An axis is flat if it has less than this share of the largest curvature."""
MOST_WAYS = 4
"""Of each kind of flat direction, this many are tried."""


class Verdict(NamedTuple):
    converged: bool
    message: str


ROUNDING = Verdict(True, "the gradient is as small as rounding allows")
KINK = Verdict(False, "no step lowers f, which may have a kink or an edge here")
ENDLESS = Verdict(
    False,
    "f levels off as x moves further out, so there is no minimum in this direction. Start "
    "elsewhere, or add a penalty on the size of x",
)


def sizes_along(path: Sequence[Point]) -> np.ndarray:
    """How large each variable is at the end. One that has gone to 0 is judged by where it was."""
    largest = reduce(np.maximum, (abs(point.x) for point in path))
    return np.where(largest > 0, np.maximum(abs(path[-1].x), 1e-3 * largest), 1)


class Surroundings:
    """What lies around the last point of a path."""

    def __init__(
        self, evaluate: Evaluate, path: Sequence[Point], curvature: Curvature, share: float
    ) -> None:
        """A fall below `share` of the whole path's does not count."""
        self.evaluate, self.path, self.curvature = evaluate, path, curvature
        self.at = at = path[-1]
        self.travel = at.x - path[0].x
        self.sizes = sizes_along(path)
        self.reach = np.maximum(self.sizes, abs(self.travel))
        self.fall = min(1.0, abs(path[0].value - at.value))
        self.rounding_of_x = curvature.diagonal @ (16 * EPS * at.x) ** 2
        self.margin = (
            CLEAR * abs(at.value) + max(share, NEGLIGIBLE) * self.fall + self.rounding_of_x
        )
        """Changes in f up to this are not clear."""
        self.step = curvature.step(at.gradient)

    def lower_point(self) -> Point | None:
        """A clearly lower point, if there is one in any direction where one could hide."""
        for way, distance in self.ways():
            if way.any() and np.isfinite(way).all() and (found := self.along(way, distance)):
                return found
        return None

    def ways(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Directions to try, each with how far the variables may go."""
        at, (diagonal, values, axes), near = self.at, self.curvature, 10 * self.reach
        yield self.step, near
        if len(axes) < len(at.x):  # the axes may have missed a variable
            yield -at.gradient / np.where(diagonal > 0, diagonal, np.inf), near
        # At a start that f never left, all of the curvature may be the error of measuring it.
        flat = axes[values <= FLAT * abs(values).max()] if self.fall else axes
        if len(flat) > 1:  # a product of variables that are all 0 changes only if all move
            mixed = np.random.default_rng(0).normal(size=(MOST_WAYS, len(flat))) @ flat
            flat = np.concatenate([flat[:MOST_WAYS], mixed])
        # At an inflection, rounding can pass for curvature, so the flattest axis is always tried.
        flattest = np.argmin(values / (abs(axes) / self.reach).max(axis=1) ** 2)
        for axis in [*flat, axes[flattest]]:
            way = axis * 1e-3 / (abs(axis) / self.reach).max()
            way = way if way @ at.gradient <= 0 else -way
            yield from [(way, near), (-way, near)]
        for i in self.weak_variables():
            way = np.where(np.arange(len(at.x)) == i, 1e-3 * self.reach, 0)
            # Its size so far says little of its units, but its slope does.
            far = 100 * self.margin / abs(at.gradient[i]) if at.gradient[i] else 0
            for signed in (way, -way):
                yield signed, np.maximum(near, np.clip(far, 10, 1e30))

    def weak_variables(self) -> np.ndarray:
        """Those that could change by all of their size with hardly any effect on f."""
        effect = self.curvature.diagonal * self.reach**2
        weak = np.flatnonzero(effect <= 1e4 * self.margin)
        return weak[np.argsort(-abs(self.at.gradient * self.reach)[weak])][: 2 * MOST_WAYS]

    def along(self, way: np.ndarray, distance: np.ndarray) -> Point | None:
        """The lowest point on a ray, if it is clearly lower. We go out until f rises."""
        at = best = self.at
        share = min(1.0, 1 / (abs(way) / distance).max())
        for _ in range(30):  # the first point may already be beyond a dip
            trial = self.evaluate(at.x + share * way)
            promised = -share * (at.gradient @ way)
            if (trial.finite() and trial.value <= at.value + self.margin) or promised < self.margin:
                break
            share /= 4
        while trial.finite() and trial.value <= best.value + self.margin:
            best = trial if trial.value < best.value else best
            # Below the rounding of x, a step would show nothing.
            share = max(3 * share, 1e-7 / (abs(way) / self.reach).max())
            if (share * abs(way) > distance).any():
                break
            trial = self.evaluate(at.x + share * way)
        return best if best.value < at.value - self.margin else None

    def verdict(self) -> Verdict:
        """What kind of point this is, given that no lower one was found."""
        if self.levels_off():
            return ENDLESS
        offers_little = -(self.at.gradient @ self.step) <= 100 * (self.margin + EPS * self.fall)
        return ROUNDING if offers_little or (abs(self.step) <= 1e-9 * self.sizes).all() else KINK

    def levels_off(self) -> bool:
        """Whether the path has come down a slope that flattens, but never turns upward."""
        at, variables = self.at, np.arange(len(self.travel))
        single = [np.where(variables == i, self.travel, 0) for i in self.weak_variables()]
        # At the edge of a flat floor, as for a hinge loss, the last slope is only rounding.
        slopes = -(at.gradient @ self.step) > self.rounding_of_x
        for way in [self.travel, *single] if slopes else ():
            if at.gradient @ way < 0 and not self.rises(way) and self.rises(-way):
                return True
        # A valley that curves cannot be followed in a straight line, but the path has followed it:
        # f had all but settled, and yet a variable went on to grow enormously.
        settled = at.value + 1e-4 * abs(at.value) + 1e-10 * self.fall
        then = next(point for point in self.path if point.value <= settled)
        start = np.where(self.path[0].x == 0, 1, abs(self.path[0].x))
        grew = abs(at.x) > np.maximum(10 * abs(then.x), 1e3 * start)
        values = self.curvature.values
        return bool(grew.any() and values[0] <= FLAT * abs(values).max())

    def rises(self, way: np.ndarray) -> bool:
        return not self.evaluate(self.at.x + way).value <= self.at.value + self.margin
