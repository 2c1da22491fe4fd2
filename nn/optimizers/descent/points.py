"""What the methods work with: points of a function, and the rounding in its values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

EPS = float(np.finfo(float).eps)
NOISE = 1e-11
"""A change in f below this share of it may be nothing but rounding in a long sum."""
NEGLIGIBLE = 1e-26
"""Where f goes to 0, a change below this share of the first one is of no interest."""


class Point(NamedTuple):
    x: np.ndarray
    value: float
    gradient: np.ndarray

    def finite(self) -> bool:
        return math.isfinite(self.value) and bool(np.isfinite(self.gradient).all())


Evaluate = Callable[[np.ndarray], Point]
Descent = Iterator[Point]
"""The points that a method visits, until it can do no more."""


class Progress:
    """Whether a method's steps still promise more than rounding, in any units of x and of f."""

    def __init__(self, patience: int = 1) -> None:
        self.patience, self.waited = patience, 0
        self.first: float | None = None
        self.least = math.inf

    def has_ended(self, at: Point, step: np.ndarray) -> bool:
        promised = -(at.gradient @ step)  # gᵀH⁻¹g: the gradient, measured against the curvature
        self.first = min(1.0, promised) if self.first is None else self.first
        self.waited = 0 if promised < self.least / 2 else self.waited + 1
        self.least = self.least if self.waited else promised
        stalled = promised <= NOISE * abs(at.value) and self.waited >= self.patience
        too_small = (abs(step) <= 8 * EPS * abs(at.x)).all()
        return bool(stalled or too_small or promised <= NEGLIGIBLE * self.first)
