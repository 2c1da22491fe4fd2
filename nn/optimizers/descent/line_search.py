"""How far to go along a step."""

from __future__ import annotations

import numpy as np

from nn.optimizers.descent.points import NOISE, Evaluate, Point


def line_search(
    evaluate: Evaluate, at: Point, step: np.ndarray, steepness: float = 1.0
) -> Point | None:
    """A lower point along `step`, or None if there is none.

    The step is halved until f falls by a fair share of what the slope promised. If the whole step
    does that, it is doubled while f still falls with more than `steepness` times the first slope.
    These are Wolfe's two conditions. With a steepness of 1, the step is never doubled.
    """
    promised, noise = -(at.gradient @ step), NOISE * abs(at.value)
    for halvings in range(100):
        share = 0.5**halvings
        x = at.x + share * step
        if (x == at.x).all():
            break
        trial = evaluate(x)
        fall = at.value - trial.value
        if not trial.finite():
            continue
        if fall > 1e-4 * share * promised:
            whole = not halvings and steepness < 1
            return _extended(evaluate, at, trial, step, steepness * promised) if whole else trial
        # Close to the minimum f can no longer judge a step, but the slope along it still can.
        unclear = share * promised <= noise and fall >= -noise
        if unclear and abs(trial.gradient @ step) <= 0.9 * promised:
            return trial
    return None


def _extended(evaluate: Evaluate, at: Point, best: Point, step: np.ndarray, slope: float) -> Point:
    for doublings in range(1, 40):
        if -(best.gradient @ step) <= slope:
            break
        trial = evaluate(at.x + 2.0**doublings * step)
        if not (trial.finite() and trial.value < best.value):
            break
        best = trial
    return best
