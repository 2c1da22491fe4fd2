"""Averages and spreads, with NumPy's keywords for leaving entries out."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from autograd.ops import reductions
from autograd.ops.composed.registry import COMPOSED, implements
from autograd.ops.elementwise import add, maximum, minimum, multiply, select
from autograd.ops.indexing import as_array, concatenate
from autograd.ops.shapes import Axes, astype, broadcast_to, expand_dims, moveaxis


def _with_start(reduce: Callable[..., Any], combine: Any, neutral: float) -> Callable[..., Any]:
    def reduction(
        x: Any, axis: Axes = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Any:
        if where is not True:
            x = select(where, x, neutral)
        if initial is None:
            return reduce(x, axis, keepdims=keepdims)
        if not x.size:
            return reductions.sum_(x, axis, keepdims=keepdims) + initial
        return combine(reduce(x, axis, keepdims=keepdims), initial)

    return reduction


sum_, prod = _with_start(reductions.sum_, add, 0.0), _with_start(reductions.prod, multiply, 1.0)
max_ = _with_start(reductions.max_, maximum, -math.inf)
min_ = _with_start(reductions.min_, minimum, math.inf)


def _count(x: Any, where: Any, axis: Axes, keepdims: bool) -> Any:
    return sum_(astype(broadcast_to(as_array(where), x.shape), x.dtype), axis, keepdims=keepdims)


def mean_(x: Any, axis: Axes = None, *, keepdims: bool = False, where: Any = True) -> Any:
    if where is True:
        return reductions.mean(x, axis, keepdims=keepdims)
    return sum_(x, axis, keepdims=keepdims, where=where) / _count(x, where, axis, keepdims)


def _spread(
    root: bool,
    x: Any,
    axis: Axes = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> Any:
    """The variance, or with `root` the standard deviation."""
    ddof = ddof if correction is None else correction
    if where is True and mean is None:
        return (reductions.std if root else reductions.var)(x, axis, ddof=ddof, keepdims=keepdims)
    mean = mean_(x, axis, keepdims=True, where=where) if mean is None else mean
    centred, count = (
        select(where, x - mean, 0.0),
        maximum(_count(x, where, axis, keepdims) - ddof, 0),
    )
    if root:
        return reductions.vector_norm(centred, axis, keepdims) / np.sqrt(count)
    return sum_(centred * centred, axis, keepdims=keepdims) / count


def _without_nans(reduce: Callable[..., Any]) -> Callable[..., Any]:
    def reduction(x: Any, *args: Any, where: Any = True, **options: Any) -> Any:
        return reduce(x, *args, where=(x == x) & np.asarray(where), **options)

    return reduction


var, std = partial(_spread, False), partial(_spread, True)

COMPOSED |= {
    np.sum: sum_,
    np.prod: prod,
    np.max: max_,
    np.amax: max_,
    np.min: min_,
    np.amin: min_,
    np.mean: mean_,
    np.var: var,
    np.std: std,
    np.nansum: _without_nans(sum_),
    np.nanmean: _without_nans(mean_),
    np.nanvar: _without_nans(var),
    np.nanstd: _without_nans(std),
    np.ptp: lambda x, *args, **options: max_(x, *args, **options) - min_(x, *args, **options),
}


@implements(np.median)
def median(x: Any, axis: Axes = None, overwrite_input: bool = False, keepdims: bool = False) -> Any:
    lower, higher = [reductions.middle(x, axis, keepdims, side) for side in ("lower", "higher")]
    return lower / 2 + higher / 2


@implements(np.average)
def average(
    a: Any,
    axis: Axes = None,
    weights: Any = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    x = as_array(a)
    weights = np.ones(x.shape, x.dtype) if weights is None else as_array(weights)
    if weights.shape != x.shape:
        axes = () if axis is None else normalize_axis_tuple(axis, x.ndim)
        if weights.shape != tuple([x.shape[i] for i in axes]) or not axes:
            raise ValueError(
                f"weights of shape {weights.shape} do not fit shape {x.shape}. Give one for each "
                "entry, or give `axis` and one for each position along it"
            )
        spread = expand_dims(weights, tuple(range(len(axes), x.ndim)))
        weights = broadcast_to(moveaxis(spread, range(len(axes)), axes), x.shape)
    total = np.sum(weights, axis, keepdims=keepdims)
    result = np.sum(x * weights, axis, keepdims=keepdims) / total
    return (result, total) if returned else result


@implements(np.cov)
def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
) -> Any:
    given = [as_array(x) for x in (m, y) if x is not None]
    if max(x.ndim for x in given) > 2:
        raise ValueError("np.cov takes vectors or matrices. Reshape an array that has more axes")
    x = concatenate([x[None] if x.ndim == 1 else x if rowvar else x.T for x in given])
    f, a = [
        np.ones(x.shape[1], x.dtype) if w is None else as_array(w) for w in (fweights, aweights)
    ]
    weights, ddof = f * a, int(not bias) if ddof is None else ddof
    total = weights.sum()
    centred = x - (x @ weights / total)[:, None]
    count = maximum(total - ddof * (weights @ a) / total, 0.0)
    return np.squeeze((centred * weights) @ centred.T / count)


@implements(np.corrcoef)
def corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    c = np.atleast_2d(cov(x, y, rowvar))
    spread = np.sqrt(np.diagonal(c))
    return np.squeeze(c / spread / spread[:, None])
