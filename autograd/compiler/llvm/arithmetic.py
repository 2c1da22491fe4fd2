"""The elementwise ops that native code has, as LLVM instructions. Nothing here is fast-math."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograd.compiler.llvm import transcendental
from autograd.compiler.llvm.assembly import BOOL, FLOAT, Vector

Emitter = Callable[..., Vector]


def cast(x: Vector, dtype: np.dtype) -> Vector:
    if x.dtype == dtype:
        return x
    if dtype == BOOL:
        return x.compare("ne", 0)
    signed, wider = x.dtype.kind == "i", dtype.itemsize > x.dtype.itemsize or x.dtype == BOOL
    if x.dtype == BOOL and dtype.kind == "f":
        return x.f.constant(0, dtype, x.lanes).replace(x, 1)
    if dtype.kind == "f":
        if x.dtype.kind == "f":
            return x.convert("fpext" if wider else "fptrunc", dtype)
        return x.convert("sitofp" if signed else "uitofp", dtype)
    if x.dtype.kind == "f":  # a NaN has no integer: freeze it, so that clamps downstream still hold
        whole = x.convert("fptosi", np.int64)
        return cast(x.f.value(f"freeze {whole}", whole.dtype, x.lanes), dtype)
    if wider:
        return x.convert("sext" if signed else "zext", dtype)
    return x.convert("trunc" if dtype.itemsize < x.dtype.itemsize else "bitcast", dtype)


def _libm(name: str, *xs: Vector) -> Vector:
    """Call the C library's function, lane by lane."""
    f, dtype, lanes = xs[0].f, xs[0].dtype, xs[0].lanes
    if lanes == 1:
        return cast(f.call(name, [cast(x, FLOAT) for x in xs], FLOAT), dtype)
    arrays = [f.stack_array(dtype, lanes) for _ in xs]
    for array, x in zip(arrays, xs):
        f.store(array, x)

    def one_lane(i: Vector) -> None:
        spots = [f.offset(array, dtype, i) for array in arrays]
        f.store(spots[0], _libm(name, *[f.load(spot, dtype) for spot in spots]))

    f.loop(0, lanes, one_lane)
    return f.load(arrays[0], dtype, lanes)


def _circular(name: str, x: Vector) -> Vector:
    """sin or cos. A vector with a huge angle in it is left to the C library."""
    if x.lanes == 1:
        return _libm(name, x)
    f, result = x.f, x.f.stack_array(x.dtype, x.lanes)
    terms = 9 if x.dtype == FLOAT else 5
    f.store(result, cast(transcendental.sine(cast(x, FLOAT), name == "cos", terms), x.dtype))
    huge = x.intrinsic("fabs").compare("gt", transcendental.LARGEST_ANGLE)
    any_huge = f.call(f"llvm.vector.reduce.or.v{x.lanes}i1", [huge], BOOL)
    f.when(any_huge, lambda: f.store(result, _libm(name, x)))
    return f.load(result, x.dtype, x.lanes)


def _vectorised(name: str) -> Emitter:
    return lambda x: getattr(transcendental, name)(x) if x.lanes > 1 else _libm(name, x)


def _extreme(how: str, x: Vector, y: Vector) -> Vector:
    """A NaN on either side wins. With a constant on the right this is one instruction."""
    result = x.replace(y.compare(how, x), y)
    return result.replace(y.compare("ne", y), y) if y.name[0] == "%" else result


def _sign(x: Vector) -> Vector:
    return x.replace(x.compare("gt", 0), 1).replace(x.compare("lt", 0), -1) + 0


def _by_method(method: str, name: str) -> Emitter:
    return lambda x, *others: getattr(x, method)(name, *others)


_COMPARISONS = {
    "less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge", "equal": "eq",
    "not_equal": "ne",
}  # fmt: skip
_INTRINSICS = {
    "abs": "fabs",
    "round": "rint",
    **{name: name for name in ("sqrt", "floor", "ceil", "trunc")},
}
_LIBM = {
    "power": "pow",
    **{name: name for name in ("tan", "sinh", "cosh", "hypot")},
    **{name: name for name in ("expm1", "log2", "log10")},
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
}
C_FUNCTIONS = [*_LIBM.values(), "exp", "log", "log1p", "tanh", "sin", "cos"]

_ON_ANY: dict[str, Emitter] = {
    "add": lambda x, y: x.op("or", y) if x.dtype == BOOL else x + y,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "maximum": partial(_extreme, "gt"),
    "minimum": partial(_extreme, "lt"),
    "where": lambda condition, x, y: y.replace(condition, x),
    **{name: _by_method("compare", how) for name, how in _COMPARISONS.items()},
}
ON_FLOATS: dict[str, Emitter] = {
    **_ON_ANY,
    "divide": lambda x, y: x / y,
    "negative": lambda x: x.f.value(f"fneg {x}", x.dtype, x.lanes),
    "sign": _sign,
    **{name: _by_method("intrinsic", function) for name, function in _INTRINSICS.items()},
    **{name: partial(_libm, function) for name, function in _LIBM.items()},
    **{name: _vectorised(name) for name in ("exp", "log", "log1p", "tanh")},
    **{name: partial(_circular, name) for name in ("sin", "cos")},
}
ON_INTEGERS: dict[str, Emitter] = {
    **_ON_ANY,
    **{name: _by_method("op", name) for name in ("and", "or", "xor")},
    "not": lambda x: x.op("xor", -1),
    "right_shift": lambda x, y: _shift(x, y),
}

STARTS: dict[str, Any] = {"add": 0, "multiply": 1, "maximum": -math.inf, "minimum": math.inf}


def _shift(x: Vector, y: Vector) -> Vector:
    width = 8 * x.dtype.itemsize
    too_far = y.f.value(f"icmp uge {y}, {y.like(width).name}", BOOL, y.lanes)
    if x.dtype.kind == "i":
        return x.op("ashr", y.replace(too_far, width - 1))
    return x.op("lshr", y).replace(too_far, 0)


def apply(name: str, dtype: np.dtype, *xs: Vector) -> Vector:
    if name in ("cast", "copy"):
        return cast(xs[0], dtype)
    return (ON_FLOATS if xs[-1].dtype.kind == "f" else ON_INTEGERS)[name](*xs)


def across_lanes(name: str, x: Vector) -> Vector:
    """Combine a vector's lanes into one number, halving it while it has an even width."""
    while x.lanes % 2 == 0 and x.lanes > 2:
        half = x.lanes // 2
        x = ON_FLOATS[name](x.shuffled(range(half)), x.shuffled(range(half, x.lanes)))
    total = x.lane(0)
    for i in range(1, x.lanes):
        total = ON_FLOATS[name](total, x.lane(i))
    return total
