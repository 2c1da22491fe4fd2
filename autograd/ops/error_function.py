"""The error function in plain arithmetic, since NumPy has none and SciPy is not a dependency.

For x ≥ 0, erfc(x) = exp(−x²) × t × P(t) with t = 3 / (3 + x). P is smooth on 0 < t ≤ 1, so a
polynomial fits it to rounding.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

_SERIES = [(-1) ** k * 2 / math.sqrt(math.pi) / math.factorial(k) / (2 * k + 1) for k in range(9)]


def horner(coefficients: Sequence[float], x: Any) -> Any:
    """c[0] + c[1]·x + c[2]·x² + …"""
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def _scaled_erfc(x: float) -> float:
    """exp(x²)·erfc(x). For a large x it is Laplace's continued fraction."""
    if x < 2:
        return math.exp(x * x) * math.erfc(x)
    denominator = x
    for k in range(100, 0, -1):
        denominator = x + k / 2 / denominator
    return 1 / (math.sqrt(math.pi) * denominator)


@cache
def _fitted(degree: int) -> list[float]:
    """The coefficients of P, in powers of 2t − 1."""
    chebyshev = np.polynomial.chebyshev
    s = chebyshev.chebpts1(4 * degree)
    values = [_scaled_erfc(3 / t - 3) / t for t in (s + 1) / 2]
    return chebyshev.cheb2poly(chebyshev.chebfit(s, values, degree)).tolist()


def erfc(x: Any) -> Any:
    t = 3 / (3 + abs(x))
    coefficients = _fitted(9 if t.dtype == np.float32 else 23)
    tail = np.exp(-x * x) * t * horner(coefficients, 2 * t - 1)
    return np.where(x < 0, 2 - tail, tail)


def erf(x: Any) -> Any:
    """Near 0, 1 − erfc(x) would lose its digits, so that part is the Taylor series."""
    return np.where(abs(x) < 0.25, x * horner(_SERIES, x * x), np.sign(x) * (1 - erfc(abs(x))))


def normal_cdf(x: Any) -> Any:
    return erfc(x * -math.sqrt(0.5)) / 2
