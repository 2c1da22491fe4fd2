"""Descent that uses curvature: Newton's method, and L-BFGS, which estimates it as it goes.

Each yields the points that it visits, and returns whether it ended at a minimum.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

EPS = float(np.finfo(float).eps)
NOISE = 1e-11
"""A change in f below this share of it may be nothing but rounding in a long sum."""


class Point(NamedTuple):
    x: np.ndarray
    value: float
    gradient: np.ndarray

    def finite(self) -> bool:
        return bool(np.isfinite(self.value) and np.isfinite(self.gradient).all())


Evaluate = Callable[[np.ndarray], Point]
Descent = Generator[Point, None, bool]


def newton(evaluate: Evaluate, hessian: Callable[..., np.ndarray], at: Point) -> Descent:
    """x ← x − H⁻¹g, with H's eigenvalues made positive so that the step always leads downhill."""
    ending = Ending()
    while True:
        H = hessian(at.x)
        if not np.isfinite(H).all() or not H.any():
            H = np.eye(len(H))  # with no curvature to go by, follow the gradient
        # Measure each variable in its own units. Otherwise a small eigenvalue would be lost in the
        # rounding of the large ones.
        units = np.sqrt(abs(H.diagonal()))
        units[units == 0] = 1
        step, down = _newton_step(H / np.outer(units, units), at.gradient / units)
        step = step / units
        ended = ending.reached(at, step)
        found = None if ended else backtrack(evaluate, at, step)
        if found is None and down is not None:
            # A saddle or a summit has no slope to follow, but there is a way down.
            down = down / units
            found = backtrack(evaluate, at, -down if down @ at.gradient > 0 else down, strict=True)
        if found is None:
            return ended or _within_rounding(at, step)
        at = found
        yield at


def _newton_step(H: np.ndarray, gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The step, and the direction in which f curves down most, if there is one."""
    with suppress(np.linalg.LinAlgError):
        if np.linalg.cholesky(H).diagonal().min() > 1e-4:  # a clear bowl needs no eigenvalues
            return -np.linalg.solve(H, gradient), None
    curvatures, axes = np.linalg.eigh(H)
    largest = abs(curvatures).max()
    step = -axes @ (axes.T @ gradient / np.maximum(abs(curvatures), 1e-14 * largest))
    return step, axes[:, 0] if curvatures[0] < -1e-8 * largest else None


def lbfgs(evaluate: Evaluate, at: Point, memory: int = 20) -> Descent:
    """Newton's method with H⁻¹ inferred from how the gradient changed over the last few steps."""
    ending = Ending(patience=memory)
    recent: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=memory)
    while at.gradient.any():
        step, shares = -at.gradient, []
        for moved, change, product in reversed(recent):
            shares.append(moved @ step / product)
            step = step - shares[-1] * change
        if recent:
            _, change, product = recent[-1]
            step = step * (product / (change @ change))
        else:
            step = step / np.linalg.norm(step)
        for (moved, change, product), share in zip(recent, reversed(shares)):
            step = step + (share - change @ step / product) * moved
        if recent and ending.reached(at, step):
            return True
        found = backtrack(evaluate, at, step)
        if found is None:
            return _within_rounding(at, step)
        moved, change = found.x - at.x, found.gradient - at.gradient
        if moved @ change > 0:
            recent.append((moved, change, moved @ change))
        else:
            recent.clear()  # f curves downward here, so the estimate no longer holds
        at = found
        yield at
    return True


def backtrack(
    evaluate: Evaluate, at: Point, step: np.ndarray, strict: bool = False
) -> Point | None:
    """Halve the step until f falls by a fair share of what the slope promised (Armijo's rule)."""
    promised, noise = -(at.gradient @ step), NOISE * abs(at.value)
    for halvings in range(100):
        share = 0.5**halvings
        x = at.x + share * step
        if np.array_equal(x, at.x):
            break
        trial = evaluate(x)
        fall = at.value - trial.value
        if trial.finite():
            if fall > (noise if strict else 1e-4 * share * promised):
                return trial
            # Close to the minimum f can no longer judge a step, but the slope along it still can.
            unclear = not strict and share * promised <= noise and fall >= -noise
            if unclear and abs(trial.gradient @ step) <= 0.9 * promised:
                return trial
    return None


class Ending:
    """Whether the gradient is as small as rounding allows, in any units of x and of f."""

    def __init__(self, patience: int = 1) -> None:
        self.patience, self.waited = patience, 0
        self.first: float | None = None
        self.least = np.inf

    def reached(self, at: Point, step: np.ndarray) -> bool:
        promised = -(at.gradient @ step)  # gᵀH⁻¹g: the gradient, measured against the curvature
        self.first = min(1.0, promised) if self.first is None else self.first
        self.waited = 0 if promised < self.least / 2 else self.waited + 1
        self.least = self.least if self.waited else promised
        stalled = promised <= NOISE * abs(at.value) and self.waited >= self.patience
        negligible = np.all(abs(step) <= 8 * EPS * abs(at.x))
        return bool(stalled or negligible or promised <= 1e-26 * self.first)


def _within_rounding(at: Point, step: np.ndarray) -> bool:
    """No step helps. That is success only if the step had next to nothing to offer."""
    offers_little = -(at.gradient @ step) <= 1e-9 * abs(at.value)
    return bool(offers_little or np.linalg.norm(step) <= 1e-9 * np.linalg.norm(at.x))
