"""What NumPy does when it is handed a node: record the op, answer harmlessly, or refuse."""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograd.errors import GradientError
from autograd.ops import elementwise as each
from autograd.ops import indexing, linalg, logic, reductions, shapes, special, windows
from autograd.ops.op import BUILT_IN, Operand, shape_of


def _widened(x: Any) -> Any:
    return shapes.astype(x, float) if getattr(x, "dtype", None) == np.float32 else x


UFUNCS: dict[Any, Callable[..., Any]] = {
    **{
        getattr(np, name): op
        for name, op in BUILT_IN.items()
        if isinstance(getattr(np, name, None), np.ufunc)
    },
    np.rint: each.rint,
    np.fabs: each.absolute,
    np.positive: each.identity,
    np.float_power: lambda x, y: each.power(*map(_widened, (x, y))),
    np.reciprocal: lambda x: 1 / x,
    np.exp2: lambda x: 2.0**x,
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.radians: lambda x: x * (math.pi / 180),
    np.rad2deg: lambda x: x * (180 / math.pi),
    np.degrees: lambda x: x * (180 / math.pi),
    np.heaviside: lambda x, at_zero: each.select(x == 0, at_zero, each.step(x)),
    np.bitwise_and: logic.both,
    np.bitwise_or: logic.either,
    np.bitwise_xor: logic.differ,
    np.invert: logic.invert,
    np.logical_and: lambda x, y: np.not_equal(x, 0) & np.not_equal(y, 0),
    np.logical_or: lambda x, y: np.not_equal(x, 0) | np.not_equal(y, 0),
    np.logical_not: lambda x: x == 0,
}

REDUCTIONS: dict[Any, Callable[..., Any]] = {
    np.add: reductions.sum_,
    np.multiply: reductions.prod,
    np.maximum: reductions.max_,
    np.minimum: reductions.min_,
    np.logaddexp: reductions.logsumexp,
}


def _like(make: Callable[..., Any]) -> Callable[..., Any]:
    """`np.zeros_like` and its relatives read only the shape and dtype."""
    return lambda x, *args, **kwargs: x._writable(make(np.empty(x.shape, x.dtype), *args, **kwargs))


def _full_like(x: Any, fill_value: Any, dtype: Any = None, **options: Any) -> Any:
    if not isinstance(fill_value, Operand):
        return _like(np.full_like)(x, fill_value, dtype, **options)
    blank = np.zeros_like(x, dtype, **options)
    return shapes.astype(shapes.broadcast_to(fill_value, blank.shape), blank.dtype)


def _made_like(like: Operand, function: Any, args: Any, kwargs: Any) -> Any:
    """`np.zeros(shape, like=x)` and the other calls that take `like`."""
    if function is np.full:
        return _full_like(like, *args[1:], shape=args[0], **kwargs)
    if function in (np.array, np.asarray):
        made: Any = args[0] if isinstance(args[0], Operand) else indexing.stack([args[0]])[0]
        if isinstance(made, Operand):
            return made if function is np.asarray else each.identity(made)
        return like._writable(np.array(made, *args[1:2] or [kwargs.get("dtype", float)]))
    return like._writable((np.zeros if function is np.empty else function)(*args, **kwargs))


TAKE_LIKE = (np.zeros, np.ones, np.empty, np.full, np.eye, np.identity, np.array, np.asarray)


def _plain(x: Any) -> Any:
    return x._escaped() if hasattr(x, "_escaped") else x


def _of_data(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function with a discrete answer has no gradient to drop."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*map(_plain, args), **{name: _plain(x) for name, x in kwargs.items()})

    return call


def _where(condition: Any, *branches: Any) -> Any:
    return each.select(condition, *branches) if branches else _of_data(np.where)(condition)


_MOVE_ENTRIES = (np.tile, np.repeat, np.take_along_axis)

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.clip: each.clip,
    np.round: each.round_to,
    np.around: each.round_to,
    np.copy: each.identity,
    np.sum: reductions.sum_,
    np.mean: reductions.mean,
    np.prod: reductions.prod,
    np.max: reductions.max_,
    np.amax: reductions.max_,
    np.min: reductions.min_,
    np.amin: reductions.min_,
    np.var: reductions.var,
    np.std: reductions.std,
    np.cumsum: reductions.cumsum,
    np.linalg.norm: reductions.norm,
    np.reshape: shapes.reshape,
    np.ravel: shapes.ravel,
    np.transpose: shapes.transpose,
    np.swapaxes: shapes.swapaxes,
    np.moveaxis: shapes.moveaxis,
    np.squeeze: shapes.squeeze,
    np.expand_dims: shapes.expand_dims,
    np.broadcast_to: shapes.broadcast_to,
    np.astype: shapes.astype,
    np.atleast_1d: partial(shapes.at_least, 1),
    np.atleast_2d: partial(shapes.at_least, 2),
    np.concatenate: indexing.concatenate,
    np.stack: indexing.stack,
    np.hstack: indexing.hstack,
    np.vstack: indexing.vstack,
    np.column_stack: indexing.column_stack,
    np.split: indexing.split,
    np.array_split: partial(indexing.split, how=np.array_split),
    np.flip: indexing.flip,
    np.flipud: partial(indexing.flip, axis=0),
    np.fliplr: partial(indexing.flip, axis=1),
    np.roll: indexing.roll,
    np.pad: windows.pad,
    np.lib.stride_tricks.sliding_window_view: windows.windows,
    np.diagonal: indexing.diagonal,
    np.take: indexing.take,
    np.diff: indexing.diff,
    **{f: partial(indexing.rearranged, f) for f in _MOVE_ENTRIES},
    np.append: lambda arr, values, axis=None: indexing.concatenate([arr, values], axis),
    np.sort: lambda x, axis=-1: np.take_along_axis(x, np.argsort(x, axis), axis),
    np.triu: lambda x, k=0: each.where(np.triu(np.ones(x.shape, bool), k), x, 0.0),
    np.tril: lambda x, k=0: each.where(np.tril(np.ones(x.shape, bool), k), x, 0.0),
    np.dot: linalg.dot,
    np.outer: linalg.outer,
    np.einsum: linalg.einsum,
    np.trace: linalg.trace,
    np.diag: linalg.diag,
    np.matrix_transpose: linalg.matrix_transpose,
    np.linalg.solve: linalg.solve,
    np.linalg.inv: linalg.inv,
    np.any: lambda x, *args, **kwargs: x.any(*args, **kwargs),
    np.all: lambda x, *args, **kwargs: x.all(*args, **kwargs),
    np.argmax: lambda x, *args, **kwargs: x.argmax(*args, **kwargs),
    np.argmin: lambda x, *args, **kwargs: x.argmin(*args, **kwargs),
    np.shape: shape_of,
    np.ndim: lambda x: x.ndim,
    np.size: lambda x, axis=None: np.size(shapes.outline(x), axis),
    np.result_type: lambda *xs: np.result_type(*[getattr(x, "_numbers", x) for x in xs]),
    np.full_like: _full_like,
    np.zeros_like: _like(np.zeros_like),
    np.empty_like: _like(np.zeros_like),
    np.ones_like: _like(np.ones_like),
    **{f: _of_data(f) for f in (np.argsort, np.nonzero, np.count_nonzero, np.searchsorted)},
    **{f: _of_data(f) for f in (np.allclose, np.isclose, np.array_equal)},
}
_TAKE_A_DTYPE = (np.zeros_like, np.ones_like, np.empty_like, np.full_like, np.astype)


def _no_derivative(name: str) -> GradientError:
    return GradientError(
        f"{name} has no derivative here, so the gradient would be lost. Write it with ops that "
        "have one, declare it with autograd.primitive, or pass `.data` if it needs no gradient"
    )


def _checked_target(target: Any) -> Any:
    if not isinstance(target, Operand):
        raise GradientError(
            "a NumPy array cannot hold a gradient, so a node cannot be written into one. Write "
            "`a = a + x` in place of `a += x`, or make `a` with np.zeros_like(x). To change a "
            "leaf's .data, use the other node's .data too"
        )
    return target


def _add_at(target: Any, key: Any, change: Any) -> None:
    if indexing.is_basic(indexing.frozen(key, [])):
        target[key] = target[key] + change
    else:
        change = indexing.stack(change) if isinstance(change, list | tuple) else change
        target += indexing.place([(key, change)], target.shape)


def _of_scipy(ufunc: np.ufunc) -> Callable[..., Any] | None:
    is_theirs = getattr(sys.modules.get("scipy.special"), ufunc.__name__, None) is ufunc
    return special.SCIPY_UFUNCS.get(ufunc.__name__) if is_theirs else None


def call_ufunc(self: Operand, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    if method == "at" and ufunc in (np.add, np.subtract):
        target, key, change = inputs
        return _add_at(_checked_target(target), key, change if ufunc is np.add else -change)
    if "out" in kwargs:
        target = _checked_target(*kwargs.pop("out"))
        target[...] = getattr(ufunc, method)(*inputs, **kwargs)
        return target
    if method == "reduce" and ufunc in REDUCTIONS:
        return REDUCTIONS[ufunc](*inputs, **{"axis": 0, **kwargs})
    if method == "outer" and ufunc in UFUNCS and not kwargs:
        x, y = inputs
        return UFUNCS[ufunc](np.reshape(x, np.shape(x) + (1,) * np.ndim(y)), y)
    ours = UFUNCS.get(ufunc) or _of_scipy(ufunc)
    if method != "__call__" or ours is None:
        name = f"np.{ufunc.__name__}" if hasattr(np, ufunc.__name__) else ufunc.__name__
        raise _no_derivative(name if method == "__call__" else f"{name}.{method}")
    if kwargs:
        raise _no_derivative(f"np.{ufunc.__name__} with {next(iter(kwargs))}=")
    return ours(*inputs)


def call_function(self: Operand, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    if function in TAKE_LIKE:
        return _made_like(self, function, args, kwargs)
    if function not in FUNCTIONS:
        raise _no_derivative(f"{function.__module__.replace('numpy', 'np')}.{function.__name__}")
    ours = FUNCTIONS[function]
    if not args:  # the array itself came by keyword
        args = (kwargs.pop(next(iter(inspect.signature(function).parameters))),)
    for name in kwargs.keys() & {"out", "dtype", "where", "initial", "order", "casting"}:
        if function in _TAKE_A_DTYPE and name == "dtype":
            continue
        setting = kwargs.pop(name)
        if name == "dtype" and setting is not None and isinstance(args[0], Operand):
            args = (shapes.astype(args[0], setting), *args[1:])
        elif not (setting is None or (name == "order" and setting == "C")):
            raise _no_derivative(f"np.{function.__name__} with {name}=")
    return ours(*args, **kwargs)
