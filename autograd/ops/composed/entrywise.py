"""Functions that work entry by entry."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from autograd.ops import elementwise as each
from autograd.ops.composed.registry import COMPOSED, implements
from autograd.ops.error_function import horner
from autograd.ops.indexing import as_array

COMPOSED |= {
    np.reciprocal: lambda x: 1 / x,
    np.exp2: lambda x: 2.0**x,
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.radians: lambda x: x * (math.pi / 180),
    np.rad2deg: lambda x: x * (180 / math.pi),
    np.degrees: lambda x: x * (180 / math.pi),
    np.heaviside: lambda x, at_zero: each.select(x == 0, at_zero, each.step(x)),
    np.logaddexp2: lambda x, y: np.logaddexp(*_times(math.log(2), x, y)) / math.log(2),
    np.fmax: lambda x, y: each.maximum(_or_else(x, y), _or_else(y, x)),
    np.fmin: lambda x, y: each.minimum(_or_else(x, y), _or_else(y, x)),
    np.logical_and: lambda x, y: np.not_equal(x, 0) & np.not_equal(y, 0),
    np.logical_or: lambda x, y: np.not_equal(x, 0) | np.not_equal(y, 0),
    np.logical_not: lambda x: x == 0,
    # Every number here is real.
    np.real: lambda val: val.real,
    np.conjugate: each.identity,
    np.imag: lambda val: val.imag,
    np.angle: lambda z, deg=False: each.arctan2(0.0, each.detach(z)) * (180 / math.pi) ** deg,
}


def _times(factor: float, *xs: Any) -> list[Any]:
    return [as_array(x) * factor for x in xs]


def _or_else(x: Any, y: Any) -> Any:
    return each.select(np.isnan(x), y, x)


@implements(np.float_power)
def float_power(*inputs: Any) -> Any:
    narrow = [getattr(x, "dtype", None) == np.float32 for x in inputs]
    return each.power(*[x.astype(float) if widen else x for x, widen in zip(inputs, narrow)])


@implements(np.sinc)
def sinc(x: Any) -> Any:
    """sin(πx) / πx. Near 0 it is the Taylor series, whose derivatives lose no digits."""
    angle, near = math.pi * x, abs(x) < 0.1
    series = horner([(-1) ** k / math.factorial(2 * k + 1) for k in range(8)], angle * angle)
    return each.where(near, series, np.sin(angle) / each.patch(angle, near))


@implements(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("np.select needs one choice for each condition, and at least one of each")
    for condition, choice in zip(condlist[::-1], choicelist[::-1]):
        default = each.select(condition, choice, default)
    return default


@implements(np.nan_to_num)
def nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    largest = float(np.finfo(x.dtype).max)
    replacements = (
        nan,
        largest if posinf is None else posinf,
        -largest if neginf is None else neginf,
    )
    result = select([np.isnan(x), x == math.inf, x == -math.inf], replacements, x)
    if copy or not x.shape:
        return result
    x[...] = result
    return x


@implements(np.polyval)
def polyval(p: Any, x: Any) -> Any:
    x = as_array(x)
    return horner([*reversed(list(as_array(p.coeffs if isinstance(p, np.poly1d) else p))), 0.0], x)


@implements(np.clip)
def clip(x: Any, min: Any = None, max: Any = None, **bounds: Any) -> Any:
    low, high = bounds.pop("a_min", min), bounds.pop("a_max", max)
    if bounds:
        raise TypeError(f"clip takes no argument called {next(iter(bounds))}; leave it out")
    if low is None and high is None:
        return each.identity(x)
    x = x if low is None else each.maximum(x, low)
    return x if high is None else each.minimum(x, high)


@implements(np.round, np.around)
def round_to(x: Any, decimals: int = 0) -> Any:
    return each.rint(x * 10.0**decimals) / 10.0**decimals if decimals else each.rint(x)
