"""Ops that SciPy computes, written again in arithmetic so that the tracer can compile them.

Both move x up by recurrence until Stirling's series holds, and reflect an x that is negative.
They work in float64, and are within about 1e-14 of SciPy, times the result if that is over 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.ops import special
from autograd.ops.error_function import horner
from autograd.ops.op import Op

SHIFT = 9
_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730, 14: 7 / 6}


def _shifted(x: Any) -> tuple[Any, Any, Any]:
    """z ≥ SHIFT, the product p with Γ(z) = p·Γ(x), and the derivative of p."""
    product, slope = x, 1.0
    for k in range(1, SHIFT):
        product, slope = product * (x + k), slope * (x + k) + product
    small = x < SHIFT
    return np.where(small, x + SHIFT, x), np.where(small, product, 1), np.where(small, slope, 0)


def _gammaln(x: Any) -> Any:
    z, product, _ = _shifted(np.where(x < 0, 1 - x, x))
    series = horner([b / (n * (n - 1)) for n, b in _BERNOULLI.items()], 1 / (z * z)) / z
    stirling = (z - 0.5) * (np.log(z) - 1) + (math.log(2 * math.pi) - 1) / 2 + series
    # Γ(x)·Γ(1 − x) = π / sin(πx)
    factor = np.where(x < 0, abs(np.sin(math.pi * (x - np.rint(x)))) / math.pi / product, product)
    result = np.where(x < 0, -stirling, stirling) - np.log(abs(factor))
    return np.where(np.isinf(x), x, np.where((x == 1) | (x == 2), 0, result))


def _digamma(x: Any) -> Any:
    z, product, slope = _shifted(np.where(x < 0, 1 - x, x))
    series = horner([b / n for n, b in _BERNOULLI.items()], 1 / (z * z)) / (z * z)
    result = np.log(z) - 0.5 / z - series - slope / product
    angle = math.pi * (x - np.rint(x))
    cotangent = np.where(angle == 0, math.nan, np.cos(angle) / np.sin(angle))
    return np.where(x < 0, result - math.pi * cotangent, result)


def _in_float64(f: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: f(x.astype(float)).astype(x.dtype) if x.dtype != float else f(x)


DEFINITIONS: dict[Op, Callable[..., Any]] = {
    special.gammaln: _in_float64(_gammaln),
    special.digamma: _in_float64(_digamma),
}
