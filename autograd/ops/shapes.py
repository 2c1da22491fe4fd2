"""Ops that rearrange entries. They are linear, so each rule is the rearrangement undone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from autograd.ops import logic
from autograd.ops.elementwise import identity
from autograd.ops.op import declare, shape_of

Axes = int | Sequence[int] | None


def _broadcast(x: Any, shape: tuple[int, ...]) -> np.ndarray:
    x = np.asarray(x)
    if x.ndim:
        return np.broadcast_to(x, shape)
    return np.ndarray(shape, x.dtype, x.tobytes(), 0, (0,) * len(shape))  # the same, but quicker


# fmt: off
reshape_op = declare("reshape", lambda x, shape: np.asarray(x).reshape(shape),
    lambda g, out, x, shape: reshape_op(g, shape=shape_of(x)),
    linear=True, views=True, moves=True)
transpose_op = declare("transpose", lambda x, axes: np.asarray(x).transpose(axes),
    lambda g, out, x, axes: transpose_op(g, axes=tuple(map(axes.index, range(len(axes))))),
    linear=True, views=True, moves=True)

# These rules have nothing to do: the backward pass gives every contribution its input's shape,
# dtype and kind (Value or Tensor).
broadcast_op = declare("broadcast_to", _broadcast,
    lambda g, out, x, shape: g, linear=True, views=True)
astype_op = declare("astype", lambda x, dtype: np.asarray(x, dtype),
    lambda g, out, x, dtype: g, linear=True, moves=True)
as_value = declare("as_value", float, lambda g, out, x: g, linear=True, moves=True)
# fmt: on


def outline(x: Any) -> np.ndarray:
    """An array with the shape of `x` and no memory, on which NumPy can compute a new shape."""
    return np.broadcast_to(False, shape_of(x))


def reshape(x: Any, shape: int | Sequence[int], order: str = "C", *, copy: Any = None) -> Any:
    shape = tuple(shape) if isinstance(shape, list | np.ndarray) else shape
    if order == "C":
        return reshape_op(identity(x) if copy else x, shape=shape)
    if order == "F":
        return transpose(reshape(transpose(x), np.atleast_1d(shape)[::-1].tolist(), copy=copy))
    raise ValueError(
        f'the order must be "C" or "F", not {order!r}. For PyTorch\'s x.flatten(1), write '
        "x.reshape(len(x), -1)"
    )


def ravel(x: Any, order: str = "C") -> Any:
    return reshape(x, (-1,), order)


def flatten(x: Any, order: str = "C") -> Any:
    """Like `ravel`, but never a view."""
    return reshape(x, (-1,), order, copy=True)


def squeeze(x: Any, axis: Any = None) -> Any:
    return reshape(x, outline(x).squeeze(axis).shape)


def expand_dims(x: Any, axis: Any) -> Any:
    return reshape(x, np.expand_dims(outline(x), axis).shape)


def transpose(x: Any, axes: Axes = None) -> Any:
    ndim = len(shape_of(x))
    order = range(ndim)[::-1] if axes is None else normalize_axis_tuple(axes, ndim)
    return transpose_op(x, axes=tuple(order))


def swapaxes(x: Any, axis1: int, axis2: int) -> Any:
    order = list(range(len(shape_of(x))))
    i, j = normalize_axis_index(axis1, len(order)), normalize_axis_index(axis2, len(order))
    order[i], order[j] = j, i
    return transpose_op(x, axes=tuple(order))


def moveaxis(x: Any, source: Any, destination: Any) -> Any:
    numbered = np.broadcast_to(False, range(len(shape_of(x))))  # each axis's length is its number
    return transpose_op(x, axes=np.moveaxis(numbered, source, destination).shape)


def broadcast_to(x: Any, shape: Any) -> Any:
    return broadcast_op(x, shape=np.broadcast_shapes(shape))


def astype(x: Any, dtype: Any, *, copy: bool = True) -> Any:
    dtype = np.dtype(dtype)
    if not copy and x.dtype == dtype:
        return x
    if dtype.kind not in "fiub":
        raise TypeError(f"cannot convert to {dtype}: only real numbers have gradients here")
    return (astype_op if dtype.kind == "f" else logic.convert)(x, dtype=dtype)
