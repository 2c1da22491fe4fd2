"""Sliding windows and padding, from which convolution and pooling are written."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.stride_tricks import sliding_window_view

from autograd.ops.elementwise import identity
from autograd.ops.indexing import Key, as_array, concatenate, place, rearranged
from autograd.ops.op import declare, shape_of
from autograd.ops.shapes import astype, broadcast_to

Sizes = tuple[int, ...]


def _windows(x: Any, axis: Sizes, size: Sizes, step: Sizes) -> np.ndarray:
    view = sliding_window_view(x, size, axis)
    every = dict(zip(axis, step))
    return view[tuple([slice(None, None, every.get(i)) for i in range(np.ndim(x))])]


def _covered_by(offset: Sizes, counts: Sizes, axis: Sizes, step: Sizes) -> Key:
    """The entries that stand at one offset within their windows. `counts` is the result's shape."""
    spans = {a: slice(i, i + (counts[a] - 1) * s + 1, s) for a, i, s in zip(axis, offset, step)}
    return tuple([spans.get(a, slice(None)) for a in range(len(counts))])


def _overlap_add(g: Any, shape: Sizes, axis: Sizes, size: Sizes, step: Sizes) -> np.ndarray:
    total = np.zeros(shape, g.dtype)
    for offset in np.ndindex(size):
        total[_covered_by(offset, g.shape[: len(shape)], axis, step)] += g[(..., *offset)]
    return total


# Each is the other's rule: an entry's gradient is the sum over the windows that it is in.
# fmt: off
windows_op = declare("windows", _windows,
    lambda g, out, x, **how: overlap_add_op(g, shape=shape_of(x), **how),
    linear=True, views=True)
overlap_add_op = declare("overlap_add", _overlap_add,
    lambda g, out, x, shape, **how: windows_op(g, **how),
    linear=True)
# Σ x[i + j]·v[j] over j. Its rules never hold a number for each window's every entry.
correlate_op = declare("correlate", lambda x, v: np.einsum("ij,j->i", windows(x, len(v)), v),
    lambda g, out, x, v: correlate_op(pad(g, v.shape[0] - 1), v[::-1]),
    lambda g, out, x, v: correlate_op(x, g),
    product=True)
# fmt: on


def windows(
    x: Any, window_shape: int | Sequence[int], axis: Any = None, *, step: int | Sequence[int] = 1
) -> Any:
    """NumPy's `sliding_window_view`, with a `step` from each window to the next.

    The result has the axes of `x`, which now count windows, and then the axes of a window.

    >>> windows(np.arange(5.0), 3, step=2)
    array([[0., 1., 2.],
           [2., 3., 4.]])
    """
    ndim = len(shape_of(x))
    axes = normalize_axis_tuple(range(ndim) if axis is None else axis, ndim, allow_duplicate=True)
    size = tuple(np.atleast_1d(window_shape).tolist())
    steps = tuple(np.broadcast_to(step, len(axes)).tolist())
    if min(steps, default=1) < 1:
        raise ValueError(f"the step between windows must be 1 or more, not {step}")
    if len(set(axes)) < len(axes) == len(size):
        for one in zip(size, axes, steps):
            x = windows(x, one[0], one[1], step=one[2])
        return x
    return windows_op(x, axis=axes, size=size, step=steps)


def pad(array: Any, pad_width: Any, mode: str = "constant", **options: Any) -> Any:
    """`np.pad`, with a constant or with the array's own entries."""
    if mode in ("edge", "reflect", "symmetric", "wrap") and options.get("reflect_type") != "odd":
        return rearranged(np.pad, array, pad_width, mode, **options)
    if mode != "constant" or options.keys() - {"constant_values"}:
        raise ValueError(
            f"np.pad has no derivative here with mode={mode!r} and {options}. Use the mode "
            '"constant", "edge", "reflect", "symmetric" or "wrap", or join with np.concatenate'
        )
    shape, fill = shape_of(array), options.get("constant_values", 0)
    if isinstance(pad_width, dict):
        by_axis = {axis % len(shape): width for axis, width in pad_width.items()}
        pad_width = [np.broadcast_to(by_axis.get(axis, 0), 2) for axis in range(len(shape))]
    widths = np.broadcast_to(pad_width, (len(shape), 2)).tolist()
    padded = np.pad(np.zeros((0,) * len(shape), bool), widths).shape  # NumPy checks the widths
    padded = tuple([n + extra for n, extra in zip(shape, padded)])
    if not math.prod(padded) or not shape:
        return identity(array) if padded == shape else np.zeros(padded, array.dtype)
    inside = tuple([slice(before, before + n) for (before, _), n in zip(widths, shape)])
    if isinstance(fill, int | float) and fill == 0:
        return place([(inside, array)], padded)
    fills = broadcast_to(astype(as_array(fill), array.dtype), (len(shape), 2))
    for axis, pair in enumerate(widths):
        before, after = [
            broadcast_to(fills[axis, side], (*array.shape[:axis], n, *array.shape[axis + 1 :]))
            for side, n in enumerate(pair)
        ]
        array = concatenate([before, array, after], axis)
    return array
