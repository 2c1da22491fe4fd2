"""Ops that combine the entries along some axes. `axis` is a tuple in the ops themselves."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from autograd.ops.elementwise import absolute, exp, over_length, patch
from autograd.ops.indexing import concatenate, flip, stack
from autograd.ops.op import Op, Operand, declare, keeps_kind, shape_of
from autograd.ops.shapes import Axes, astype, broadcast_op, moveaxis, ravel, reshape_op

Axis = tuple[int, ...]
FEW, MANY = 16, 4000  # entries to combine, and bytes in all


def kept(reduced: Any, x: Any, axis: Axis) -> Any:
    """Put the reduced axes back with length 1, so that the result broadcasts against `x`."""
    shape = tuple([1 if i in axis else n for i, n in enumerate(shape_of(x))])
    return reduced if shape_of(reduced) in (shape, ()) else reshape_op(reduced, shape=shape)


def _count(x: Any, axis: Axis) -> int:
    return math.prod([shape_of(x)[i] for i in axis])


def _combining(ufunc: np.ufunc) -> Callable[..., Any]:
    def combine(x: Any, axis: Axis, keepdims: bool) -> Any:
        if getattr(x, "nbytes", 0) > MANY and 1 < _count(x, axis) < FEW:
            # NumPy is many times quicker on a few long rows than on many short ones.
            front = tuple(range(len(axis)))
            combined = ufunc.reduce(np.moveaxis(x, axis, front).copy(), front)
            return np.expand_dims(combined, axis) if keepdims else combined
        return ufunc.reduce(x, axis, keepdims=keepdims)

    return combine


_add_up, _largest = _combining(np.add), _combining(np.maximum)


def _total(x: Any, axis: Axis) -> Any:
    return (_add_up if type(x) is np.ndarray else sum_op)(x, axis=axis, keepdims=True)


def _centred(x: Any, axis: Axis) -> Any:
    return x - mean_op(x, axis=axis, keepdims=True)


def _shifted(x: Any, axis: Axis) -> Any:
    """Softmax does not change when its inputs all move together, and now exp cannot overflow."""
    return x - (_largest if type(x) is np.ndarray else max_op)(x, axis=axis, keepdims=True)


def _softmax(x: Any, axis: Axis) -> Any:
    e = np.exp(_shifted(x, axis))
    return e / _total(e, axis)


def _log_softmax(x: Any, axis: Axis) -> Any:
    x = _shifted(x, axis)
    return x - np.log(_total(np.exp(x), axis))


def softmax_rule_after_product(weighted: Any, out: Any, axis: Axis) -> Any:
    """Softmax's rule is g·p − p·Σ g·p. This is that rule, given the product g·p."""
    return weighted - out * _total(weighted, axis)


def _logsumexp(x: Any, axis: Axis, keepdims: bool) -> Any:
    top = x.max(axis=axis, keepdims=keepdims)
    top = np.where(abs(top) < np.inf, top, 0)
    return top + np.log(sum_op(np.exp(x - kept(top, x, axis)), axis=axis, keepdims=keepdims))


def _var(x: Any, axis: Axis, keepdims: bool, ddof: float) -> Any:
    squares = sum_op(np.square(_centred(x, axis)), axis=axis, keepdims=keepdims)
    return squares / max(_count(x, axis) - ddof, 0)


def _spread(g: Any, out: Any, x: Any, axis: Axis, keepdims: bool) -> Any:
    return broadcast_op(kept(g, x, axis), shape=shape_of(x))


def _share_among_ties(g: Any, out: Any, x: Any, axis: Axis, keepdims: bool) -> Any:
    winners = astype(x == kept(out, x, axis), x.dtype)
    return kept(g, x, axis) * winners / _total(winners, axis)


def _std_rule(g: Any, out: Any, x: Any, axis: Axis, keepdims: bool, ddof: float) -> Any:
    # Equal entries can differ from their rounded mean. Centring twice makes them exactly 0.
    slope = _centred(_centred(x, axis), axis) / (_count(x, axis) - ddof)
    return kept(g, x, axis) * over_length(slope, kept(out, x, axis))


def prod_rule(g: Any, out: Any, x: Any, axis: Axis, keepdims: bool) -> Any:
    front = tuple(range(len(axis)))
    moved = moveaxis(x, axis, front)
    rows = moved.reshape(_count(x, axis), *moved.shape[len(axis) :])
    return kept(g, x, axis) * moveaxis(_product_of_others(rows).reshape(moved.shape), front, axis)


def _product_of_others(rows: Any) -> Any:
    """For each row, the product of all the other rows. It never divides, so zeros are safe."""
    n, one = len(rows), np.ones((1, *rows.shape[1:]), rows.dtype)
    if n <= 1:
        return one[:n]
    rows = concatenate([rows, one]) if n % 2 else rows
    even, odd = rows[::2], rows[1::2]
    other_pairs = _product_of_others(even * odd)
    return stack([other_pairs * odd, other_pairs * even], axis=1).reshape(rows.shape)[:n]


# fmt: off
sum_op = declare("sum", _add_up, _spread, linear=True)
mean_op = declare("mean",
    lambda x, axis, keepdims: sum_op(x, axis=axis, keepdims=keepdims) / _count(x, axis),
    lambda g, out, x, axis, keepdims: _spread(g / _count(x, axis), out, x, axis, keepdims),
    linear=True)
prod_op = declare("prod", _combining(np.multiply), prod_rule)
max_op = declare("max", _largest, _share_among_ties)
min_op = declare("min", _combining(np.minimum), _share_among_ties)
middle_op = declare("middle",
    lambda x, side, **how: np.quantile(x, 0.5, method=side, **how),
    lambda g, out, x, side, **how: _share_among_ties(g, out, x, **how))
var_op = declare("var", _var,
    lambda g, out, x, axis, keepdims, ddof:
        kept(g, x, axis) * 2 / (_count(x, axis) - ddof) * _centred(x, axis))
std_op = declare("std", lambda x, **params: np.sqrt(_var(x, **params)), _std_rule)
norm_op = declare("norm", lambda x, **params: np.sqrt(sum_op(x * x, **params)),
    lambda g, out, x, axis, keepdims: kept(g, x, axis) * over_length(x, kept(out, x, axis)))
logsumexp_op = declare("logsumexp", _logsumexp,
    lambda g, out, x, axis, keepdims:
        kept(g, x, axis) * softmax_op(patch(x, kept(out, x, axis) == -np.inf), axis=axis))
softmax_op = declare("softmax", _softmax,
    lambda g, out, x, axis: softmax_rule_after_product(g * out, out, axis),
    remembered=True)
log_softmax_op = declare("log_softmax", _log_softmax,
    lambda g, out, x, axis: g - exp(out) * _total(g, axis))
cumsum_op = declare("cumsum", lambda x, axis: np.cumsum(x, axis[0]),
    lambda g, out, x, axis: flip(cumsum_op(flip(g, axis), axis=axis), axis),
    linear=True)
# fmt: on


def _along(op: Op, x: Any, axis: Axes, **params: Any) -> Any:
    if not isinstance(x, Operand | np.ndarray):
        x = stack(x) if isinstance(x, list | tuple) else np.asarray(x)
    ndim = x.ndim
    if axis is None or (ndim == 0 and axis in (0, -1)):
        axis = range(ndim)
    elif type(axis) is int:
        axis = [normalize_axis_index(axis, ndim)]
    else:
        axis = sorted(normalize_axis_tuple(axis, ndim))
    return op(x, axis=tuple(axis), **params)


def _reduction(op: Op) -> Callable[..., Any]:
    def reduce(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
        return _along(op, x, axis, keepdims=keepdims)

    reduce.__name__ = reduce.__qualname__ = op.name
    reduce.__doc__ = f"The {op.name} of the entries along `axis`, or of all of them."
    return reduce


sum_, mean, prod = _reduction(sum_op), _reduction(mean_op), _reduction(prod_op)
max_, min_ = _reduction(max_op), _reduction(min_op)
logsumexp = keeps_kind(_reduction(logsumexp_op))


def var(x: Any, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    """The mean squared distance from the mean."""
    return _along(var_op, x, axis, keepdims=keepdims, ddof=ddof)


def std(x: Any, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    """The square root of `var`. Its gradient at 0 is 0."""
    return _along(std_op, x, axis, keepdims=keepdims, ddof=ddof)


@keeps_kind
def softmax(x: Any, axis: Axes = -1) -> Any:
    """exp(x) / Σ exp(x) along `axis`.

    >>> softmax([4.0, 8.0, 3.0]).round(3)
    array([0.018, 0.976, 0.007])
    """
    return _along(softmax_op, x, axis)


@keeps_kind
def log_softmax(x: Any, axis: Axes = -1) -> Any:
    """x − log Σ exp(x) along `axis`: exact even where the softmax would round to 0."""
    return _along(log_softmax_op, x, axis)


def cumsum(x: Any, axis: int | None = None) -> Any:
    """Running totals along `axis`, or through all the entries."""
    return _along(cumsum_op, ravel(x), 0) if axis is None else _along(cumsum_op, x, axis)


def middle(x: Any, axis: Axes, keepdims: bool, side: str) -> Any:
    """The middle entry in order of size. Of two, `side` picks the "lower" or the "higher"."""
    return _along(middle_op, x, axis, keepdims=keepdims, side=side)


def vector_norm(x: Any, axis: Axes = None, keepdims: bool = False, ord: Any = 2) -> Any:
    """(Σ |x|^ord)^(1/ord). Its gradient at 0 is 0."""
    if ord in (2, None):
        return _along(norm_op, x, axis, keepdims=keepdims)
    if isinstance(ord, str):
        raise ValueError(f"ord={ord!r} is a matrix's norm. For a vector's, give a number")
    if ord in (1, np.inf, -np.inf):
        return {1: sum_, np.inf: max_, -np.inf: min_}[ord](absolute(x), axis, keepdims=keepdims)
    if ord == 0:
        return sum_(astype(x != 0, x.dtype), axis, keepdims=keepdims)
    total = sum_(absolute(x) ** ord, axis, keepdims=keepdims)
    return patch(total, total == 0) ** (1 / ord) * (total != 0)
