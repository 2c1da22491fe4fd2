"""Newton's method: fit a bowl to the first and second derivatives, and go to its bottom."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from nn.optimizers.descent.curvature import units_of
from nn.optimizers.descent.line_search import line_search
from nn.optimizers.descent.points import Descent, Evaluate, Point, Progress

LEAST_SHIFT = 1e-14


def newton(evaluate: Evaluate, hessian: Callable[[np.ndarray], np.ndarray], at: Point) -> Descent:
    """x ← x − (H + λD)⁻¹g, where D is the size of H's diagonal.

    λ is 0 where f curves upward in every direction. Elsewhere H alone could lead uphill, and λ
    turns the step towards the gradient, as in the Levenberg–Marquardt method.
    """
    progress, shift = Progress(), 1.0
    while at.gradient.any():
        H = hessian(at.x)
        if not np.isfinite(H).all() or not H.any():
            H = np.eye(len(H))  # with no curvature to go by, follow the gradient
        units = units_of(H)
        H = H * units * units[:, None]
        bowl = _is_bowl(H)
        if not bowl:
            shift = _least_shift(H, shift)
            H = _shifted(H, 2 * shift)  # with the least shift, the bowl would be nearly flat
        step = -units * np.linalg.solve(H, units * at.gradient)
        if progress.has_ended(at, step):
            return
        # A shift makes the step cautious, so it may be worth going further.
        found = line_search(evaluate, at, step, steepness=1.0 if bowl else 0.5)
        if found is None:
            return
        at = found
        yield at


def _is_bowl(H: np.ndarray) -> bool:
    """Whether H is positive definite, by more than its rounding."""
    try:
        return bool(np.linalg.cholesky(H).diagonal().min() ** 2 > LEAST_SHIFT)
    except np.linalg.LinAlgError:
        return False


def _shifted(H: np.ndarray, shift: float) -> np.ndarray:
    H = H.copy()
    H.flat[:: len(H) + 1] += shift
    return H


def _least_shift(H: np.ndarray, guess: float) -> float:
    """The least λ that makes H + λI a bowl, to within a factor of 2."""
    shift = guess
    while shift > LEAST_SHIFT and _is_bowl(_shifted(H, shift / 2)):
        shift /= 2
    if shift == guess:
        while not _is_bowl(_shifted(H, shift)):
            shift *= 2
    return shift
