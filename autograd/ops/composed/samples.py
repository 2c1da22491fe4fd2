"""Functions of evenly or unevenly spaced samples: differences, integrals and interpolation."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from autograd.ops import logic
from autograd.ops.composed.registry import implements
from autograd.ops.elementwise import patch, select
from autograd.ops.indexing import along, as_array, concatenate, getitem
from autograd.ops.shapes import broadcast_to

LATER, EARLIER = slice(1, None), slice(-1)


@implements(np.diff)
def diff(x: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if n < 0:
        raise ValueError(f"the order of a difference must be 0 or more, not {n}")
    if n and (prepend is not None or append is not None):
        edge = list(np.shape(x))
        edge[axis] = 1
        pieces = [as_array(y) for y in (prepend, x, append) if y is not None]
        dtype = np.result_type(*pieces)
        x = concatenate([y if np.ndim(y) else broadcast_to(y, edge) for y in pieces], axis)
        x = x if x.dtype == dtype else x.astype(dtype)
    for _ in range(n):
        x = along(x, axis, LATER) - along(x, axis, EARLIER)
    return x


@implements(np.gradient)
def gradient(f: Any, *spacings: Any, axis: Any = None, edge_order: int = 1) -> Any:
    f = as_array(f)
    axes = normalize_axis_tuple(range(f.ndim) if axis is None else axis, f.ndim)
    given = [as_array(h) for h in spacings] or [1.0]
    given = given * len(axes) if len(given) == 1 and not np.ndim(given[0]) else given
    if len(given) != len(axes) or edge_order not in (1, 2):
        raise TypeError("np.gradient takes one spacing or one for each axis, and edge_order 1 or 2")
    found = [
        np.moveaxis(_slopes(np.moveaxis(f, i, -1), h, edge_order), -1, i)
        for i, h in zip(axes, given)
    ]
    return found[0] if len(found) == 1 else tuple(found)


def _slopes(f: Any, spacing: Any, edge_order: int) -> Any:
    """Along the last axis: the slope of the parabola through each sample and its neighbours."""
    if f.shape[-1] <= edge_order:
        raise ValueError(f"np.gradient needs at least {edge_order + 1} samples along each axis")
    h = diff(spacing) if np.ndim(spacing) else spacing
    secants = diff(f) / h
    before, after = secants[..., EARLIER], secants[..., LATER]
    inside = before + (after - before) * (
        h[EARLIER] / (h[EARLIER] + h[LATER]) if np.ndim(h) else 0.5
    )
    first, last = secants[..., :1], secants[..., -1:]
    if edge_order == 2:  # a parabola's secant is the mean of the slopes at its two ends
        first, last = 2 * first - inside[..., :1], 2 * last - inside[..., -1:]
    return concatenate([first, inside, last], -1)


@implements(np.trapezoid)
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = np.moveaxis(as_array(y), axis, -1)
    if x is not None:
        x = as_array(x)
        dx = diff(x if x.ndim == 1 else np.moveaxis(x, axis, -1))
    return np.sum((y[..., LATER] + y[..., EARLIER]) * dx, -1) / 2


@implements(np.linspace)
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    axis: int = 0,
) -> Any:
    start, stop = as_array(start), as_array(stop)
    span = stop - start
    t, step = np.linspace(0, 1, num, endpoint, retstep=True, dtype=span.dtype)
    t = t.reshape(num, *[1] * span.ndim)
    points = np.moveaxis(select(t == 1, stop, start + t * span), 0, axis)
    return (points, span * step) if retstep else points


@implements(np.interp)
def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    """At a sample, the slope is that of the segment to its right, or of the last one."""
    x, xp, fp = map(as_array, (x, xp, fp))
    if xp.ndim != 1 or xp.shape != fp.shape or not len(xp):
        raise ValueError(f"xp and fp must be vectors of one length, not {xp.shape} and {fp.shape}")
    if period is not None:
        x, xp, left, right = x % abs(period), xp % abs(period), None, None
        order = np.argsort(xp)
        xp, fp = getitem(xp, order), getitem(fp, order)
        xp = concatenate([xp[-1:] - abs(period), xp, xp[:1] + abs(period)])
        fp = concatenate([fp[-1:], fp, fp[:1]])
    i = logic.searchsorted(xp[1:-1], x, side="right")
    x0, x1, f0, f1 = [getitem(y, j) for y in (xp, fp) for j in (i, i + (len(xp) > 1))]
    line = f0 + (x - x0) / patch(x1 - x0, x1 == x0) * (f1 - f0)
    line = select(x > xp[-1], fp[-1] if right is None else right, line)
    return select(x < xp[0], fp[0] if left is None else left, line)
