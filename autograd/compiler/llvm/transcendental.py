"""exp, log and related functions in plain arithmetic, because calls into libm do not vectorise.

Each is within 4 units in the last place over its whole range, with NaN and inf as in NumPy.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from autograd.compiler.llvm.assembly import Vector

# ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
_LN2 = {4: (0.693359375, -2.1219444005469057e-4), 8: (0.6931471803691238, 1.9082149292705877e-10)}
# π/2 in three such parts, which serve for angles up to LARGEST_ANGLE.
_HALF_PI = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21)
LARGEST_ANGLE = 1e5


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    if len(coefficients) > 6:  # even and odd terms apart, so that two chains run at once
        even, odd = (_polynomial(x * x, coefficients[i::2]) for i in (0, 1))
        return odd.intrinsic("fmuladd", x, even)
    total = x.like(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = total.intrinsic("fmuladd", x, coefficient)
    return total


def _bits(x: Vector) -> Vector:
    return x.convert("bitcast", f"i{x.dtype.itemsize}")


def _power_of_two(n: Vector, dtype: np.dtype) -> Vector:
    """2**n, where the low bits of the float `n` hold the integer."""
    info = np.finfo(dtype)
    return (_bits(n) + (info.maxexp - 1)).op("shl", info.nmant).convert("bitcast", dtype)


def _rounder(x: Vector) -> float:
    """Adding this pushes out the fraction, and leaves the nearest integer in the low bits."""
    return 1.5 * 2.0 ** np.finfo(x.dtype).nmant


def _split(x: Vector) -> tuple[Vector, Vector]:
    """n and q with exp(x) = 2**n × (1 + q). The rest of x is small enough for Taylor."""
    n = x.intrinsic("fmuladd", 1 / math.log(2), _rounder(x)) - _rounder(x)
    high, low = _LN2[x.dtype.itemsize]
    r = n.intrinsic("fmuladd", -low, n.intrinsic("fmuladd", -high, x))
    terms = [1 / math.factorial(k) for k in range(2, 8 if x.dtype.itemsize == 4 else 14)]
    return n, (r * r).intrinsic("fmuladd", _polynomial(r, terms), r)


def exp(x: Vector) -> Vector:
    info = np.finfo(x.dtype)
    lowest, highest = (info.minexp - info.nmant - 2) * math.log(2), (info.maxexp + 1) * math.log(2)
    vanishes = x.compare("lt", lowest)  # a product that underflows is slow, so none is made
    x = x.replace(vanishes, 0)
    n, q = _split(x.replace(x.compare("gt", highest), highest))
    # In two halves, so that results near overflow and among the subnormals are correct.
    half = n.intrinsic("fmuladd", 0.5, _rounder(x))
    rest = n - (half - _rounder(x)) + _rounder(x)
    return (
        (q + 1).replace(vanishes, 0) * _power_of_two(half, x.dtype) * _power_of_two(rest, x.dtype)
    )


def tanh(x: Vector) -> Vector:
    size = x.intrinsic("fabs")
    n, q = _split(size.replace(size.compare("gt", 20), 20) * 2)
    scale = _power_of_two(n + _rounder(x), x.dtype)
    grown = scale.intrinsic("fmuladd", q, scale - 1)  # exp(2|x|) − 1, exact near 0
    return (grown / (grown + 2)).intrinsic("copysign", x)


def log(x: Vector) -> Vector:
    info, size = np.finfo(x.dtype), x.dtype.itemsize
    subnormal = x.compare("lt", info.tiny)
    bits = _bits(x.replace(subnormal, x * 2.0**info.nmant))
    # x = 2**n × (1 + f), with 1 + f between √½ and √2.
    root_half = int(np.array(math.sqrt(0.5), x.dtype).view(f"i{size}"))
    exponent = (bits - root_half).op("ashr", info.nmant)
    f = (bits - exponent.op("shl", info.nmant)).convert("bitcast", x.dtype) - 1
    n = (exponent if size == 4 else exponent.convert("trunc", np.int32)).convert("sitofp", x.dtype)
    n = n.replace(subnormal, n - info.nmant)
    # log(1 + f) = 2 artanh(s) = 2s + 2s³/3 + …, and 2s = f − sf.
    s = f / (f + 2)
    square = s * s
    tail = square * _polynomial(square, [2 / (2 * k + 3) for k in range(4 if size == 4 else 10)])
    high, low = _LN2[size]
    result = n.intrinsic("fmuladd", high, n.intrinsic("fmuladd", low, f - s * (f - tail)))
    result = x.replace(x.compare("lt", math.inf), result)
    return result.replace(x.compare("eq", 0), -math.inf).replace(x.compare("lt", 0), math.nan)


def log1p(x: Vector) -> Vector:
    rounded = x + 1
    lost = (x - (rounded - 1)) / rounded
    return log(rounded) + lost.replace(lost.compare("ne", lost), 0)


def sine(x: Vector, quarter_turns: int, terms: int) -> Vector:
    """sin(x + quarter_turns × π/2), for float64 angles of at most LARGEST_ANGLE."""
    shifted = x.intrinsic("fmuladd", 2 / math.pi, _rounder(x))
    n, quadrant, r = shifted - _rounder(x), _bits(shifted) + quarter_turns, x
    for part in _HALF_PI:
        r = r - n * part
    square = r * r
    series = [(-1) ** (k // 2) / math.factorial(k) for k in range(2 * terms)]
    sin, cos = r * _polynomial(square, series[1::2]), _polynomial(square, series[::2])
    result = sin.replace(quadrant.op("and", 1).compare("ne", 0), cos)
    return result.replace(quadrant.op("and", 2).compare("ne", 0), result * -1)
