"""What NumPy does when it is handed a node: record the op, answer harmlessly, or refuse."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograd.errors import GradientError
from autograd.ops import elementwise as each
from autograd.ops import indexing, keywords, linalg, logic, reductions, shapes, special, windows
from autograd.ops.composed import products, statistics
from autograd.ops.composed.registry import COMPOSED
from autograd.ops.op import BUILT_IN, Operand, shape_of

UFUNCS: dict[Any, Callable[..., Any]] = {
    **{
        getattr(np, name): op
        for name, op in BUILT_IN.items()
        if isinstance(getattr(np, name, None), np.ufunc)
    },
    **{theirs: ours for theirs, ours in COMPOSED.items() if isinstance(theirs, np.ufunc)},
    np.rint: each.rint,
    np.fabs: each.absolute,
    np.positive: each.identity,
    np.bitwise_and: logic.both,
    np.bitwise_or: logic.either,
    np.bitwise_xor: logic.differ,
    np.invert: logic.invert,
}

UFUNC_METHODS: dict[tuple[np.ufunc, str], Callable[..., Any]] = {
    (np.add, "reduce"): statistics.sum_,
    (np.multiply, "reduce"): statistics.prod,
    (np.maximum, "reduce"): statistics.max_,
    (np.minimum, "reduce"): statistics.min_,
    (np.logaddexp, "reduce"): reductions.logsumexp,
    (np.add, "accumulate"): reductions.cumsum,
    (np.multiply, "accumulate"): products.cumprod,
}


def _like(make: Callable[..., Any]) -> Callable[..., Any]:
    """`np.zeros_like` and its relatives read only the shape, the dtype and the order in memory."""
    return lambda x, *args, **kwargs: x._writable(make(x._layout(), *args, **kwargs))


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


def _of_shape(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *args, **kwargs: function(shapes.outline(x), *args, **kwargs)


def _where(condition: Any, *branches: Any) -> Any:
    return each.select(condition, *branches) if branches else _of_data(np.where)(condition)


def _copy_to(dst: Any, src: Any, where: Any = True) -> None:
    keywords.written(dst, src, where)


def _searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    a = indexing.as_array(a)
    return logic.searchsorted(a if sorter is None else a[sorter], indexing.as_array(v), side=side)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{theirs: ours for theirs, ours in COMPOSED.items() if theirs not in UFUNCS},
    np.where: _where,
    np.copy: each.identity,
    np.copyto: _copy_to,
    np.cumsum: reductions.cumsum,
    np.linalg.vector_norm: reductions.vector_norm,
    np.reshape: shapes.reshape,
    np.ravel: shapes.ravel,
    np.transpose: shapes.transpose,
    np.swapaxes: shapes.swapaxes,
    np.moveaxis: shapes.moveaxis,
    np.squeeze: shapes.squeeze,
    np.expand_dims: shapes.expand_dims,
    np.broadcast_to: shapes.broadcast_to,
    np.astype: shapes.astype,
    np.concatenate: indexing.concatenate,
    np.stack: indexing.stack,
    np.split: indexing.split,
    np.flip: indexing.flip,
    np.roll: indexing.roll,
    np.pad: windows.pad,
    np.lib.stride_tricks.sliding_window_view: windows.windows,
    np.diagonal: indexing.diagonal,
    np.take: indexing.take,
    np.dot: linalg.dot,
    np.outer: linalg.outer,
    np.einsum: linalg.einsum,
    np.trace: linalg.trace,
    np.diag: linalg.diag,
    np.matrix_transpose: linalg.matrix_transpose,
    np.linalg.solve: linalg.solve,
    np.linalg.inv: linalg.inv,
    np.argsort: lambda x, axis=-1, kind=None, stable=None: logic.argsort(
        x, axis=axis, kind=kind, stable=stable
    ),
    np.argpartition: lambda x, kth, axis=-1: logic.argpartition(x, kth=kth, axis=axis),
    np.searchsorted: _searchsorted,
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
    np.count_nonzero: lambda x, *args, **kwargs: np.sum((x != 0) * 1, *args, **kwargs),
    np.nonzero: _of_data(np.nonzero),
    **{f: _of_shape(f) for f in (np.diag_indices_from, np.triu_indices_from, np.tril_indices_from)},
    **{f: _of_data(f) for f in (np.allclose, np.isclose, np.array_equal)},
}


def _no_derivative(name: str) -> GradientError:
    return GradientError(
        f"{name} has no derivative here, so the gradient would be lost. Write it with ops that "
        "have one, declare it with autograd.primitive, or pass `.data` if it needs no gradient"
    )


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
    ours = UFUNCS.get(ufunc) or _of_scipy(ufunc)
    if method == "__call__" and ours and not kwargs:
        return ours(*inputs)
    if method == "at" and ufunc in (np.add, np.subtract):
        target, key, change = inputs
        return _add_at(keywords.checked_target(target), key, change if ufunc is np.add else -change)
    out, where = kwargs.pop("out", [None])[0], True
    if (ufunc, method) in UFUNC_METHODS:
        ours = partial(UFUNC_METHODS[ufunc, method], axis=0)
    elif ours and method == "outer":
        inputs = np.reshape(inputs[0], np.shape(inputs[0]) + (1,) * np.ndim(inputs[1])), inputs[1]
    elif ours and method == "__call__":
        where = kwargs.pop("where", True)
    else:
        name = f"np.{ufunc.__name__}" if getattr(np, ufunc.__name__, 0) is ufunc else ufunc.__name__
        raise _no_derivative(name if method == "__call__" else f"{name}.{method}")
    if out is None and where is not True:
        raise TypeError(
            f"with where= and no out=, np.{ufunc.__name__} leaves some entries undefined. Pass "
            "out=np.zeros_like(x), or use np.where"
        )
    return keywords.written(out, keywords.call(ours, None, inputs, kwargs), where)


def call_function(self: Operand, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    if function in FUNCTIONS:
        return keywords.call(FUNCTIONS[function], function, args, kwargs)
    if function in TAKE_LIKE:
        return _made_like(self, function, args, kwargs)
    raise _no_derivative(f"{function.__module__.replace('numpy', 'np')}.{function.__name__}")
