"""L-BFGS: Newton's method, with H⁻¹ inferred from how the gradient changed in recent steps."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nn.optimizers.descent.line_search import line_search
from nn.optimizers.descent.points import Descent, Evaluate, Point, Progress

MEMORY = 20


class Pair(NamedTuple):
    """One step, and what it showed of the curvature."""

    moved: np.ndarray
    change: np.ndarray
    """In the gradient."""
    product: float


def lbfgs(evaluate: Evaluate, at: Point, units: np.ndarray | None = None) -> Descent:
    """`units`, if they are known, are 1/√ of the Hessian's diagonal."""
    progress, recent = Progress(patience=MEMORY), deque[Pair](maxlen=MEMORY)
    # The diagonal of H⁻¹ is estimated too. One number for all variables, as is usual, would follow
    # the steepest of them, and then the others hardly move.
    diagonal = np.ones_like(at.x) if units is None else units**2
    length = 1.0  # of a step, until there is a curvature to go by
    while at.gradient.any():
        step = _step(at.gradient, recent, diagonal)
        if not recent and units is None:
            step /= abs(step).max()  # first, so that the norm cannot overflow
            step *= length / np.linalg.norm(step)
        elif progress.has_ended(at, step):
            return
        found = line_search(evaluate, at, step, steepness=0.9)
        if found is None:
            return
        moved, change = found.x - at.x, found.gradient - at.gradient
        if (product := moved @ change) > 0:  # otherwise f curves downward, which no bowl can fit
            recent.append(Pair(moved, change, product))
            diagonal = _updated(diagonal, recent[-1])
        at, length = found, float(np.linalg.norm(moved))
        yield at


def _step(gradient: np.ndarray, recent: Sequence[Pair], diagonal: np.ndarray) -> np.ndarray:
    """−H⁻¹g, by the two-loop recursion."""
    step, shares = -gradient, []
    for moved, change, product in reversed(recent):
        shares.append(moved @ step / product)
        step = step - shares[-1] * change
    step = step * diagonal
    for (moved, change, product), share in zip(recent, reversed(shares)):
        step = step + (share - change @ step / product) * moved
    return step


def _updated(diagonal: np.ndarray, pair: Pair) -> np.ndarray:
    """Rescale a diagonal H to fit the pair, then keep the diagonal of its BFGS update."""
    moved, change, product = pair
    H = change @ (diagonal * change) / product / diagonal
    share = H * moved**2 / (moved @ (H * moved))
    updated = 1 / (H * (1 - share) + change**2 / product)
    return updated if np.isfinite(updated).all() and updated.min() > 0 else diagonal
