"""Many seeds in one pass, which is how `jacobian` and `hessian` avoid a pass for every row.

A `Batch` stands for several gradients, stacked along a hidden first axis. It has the shape of just
one of them, so the rules run on it unchanged, and each op that they call acts on all at once.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.ops import indexing, linalg, reductions, shapes
from autograd.ops.op import Op, Params, shape_of
from autograd.ops.operators import Operators

_ALONG_AXES = (reductions.sum_op, reductions.mean_op, reductions.cumsum_op)


class Batch(Operators):
    __slots__ = ("dtype", "ndim", "rows", "shape")

    def __init__(self, rows: Any) -> None:
        self.rows, self.dtype = rows, rows.dtype
        self.shape, self.ndim = rows.shape[1:], rows.ndim - 1

    __getitem__ = indexing.getitem

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        raise TypeError("a batch of gradients is not an array")

    def _apply(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Batch:
        rows = _at_once(op, inputs, params, len(self.rows))
        if rows is None:
            each = [
                [x.rows[i] if type(x) is Batch else x for x in inputs]
                for i in range(len(self.rows))
            ]
            rows = indexing.stack([op(*one, **params) for one in each])
        return Batch(rows)


def _padded(x: Any, ndim: int) -> Any:
    """A batch's rows, with room for the other inputs' axes behind the hidden one."""
    if type(x) is not Batch:
        return x
    if x.ndim >= ndim:
        return x.rows
    return x.rows.reshape(len(x.rows), *(1,) * (ndim - x.ndim), *x.shape)


def _at_once(op: Op, inputs: tuple[Any, ...], params: Params, n: int) -> Any:
    """The op's results for every row, or None if it must be run row by row."""
    x, ndim = inputs[0], max([len(shape_of(x)) for x in inputs])
    if op.elementwise:
        return op(*[_padded(x, ndim) for x in inputs])
    if op in _ALONG_AXES:
        return op(x.rows, **{**params, "axis": tuple(axis + 1 for axis in params["axis"])})
    if op is shapes.reshape_op:
        return op(x.rows, shape=(n, *shapes.outline(x).reshape(params["shape"]).shape))
    if op is shapes.transpose_op:
        return op(x.rows, axes=(0, *[axis + 1 for axis in params["axes"]]))
    if op is shapes.broadcast_op:
        return op(_padded(x, len(params["shape"])), shape=(n, *params["shape"]))
    if op is shapes.astype_op:
        return op(x.rows, **params)
    if op is shapes.as_value:
        return x.rows
    if op is linalg.matmul:
        return _product(x, inputs[1], ndim)
    if op is linalg.einsum_op and [type(y) is Batch for y in inputs].count(True) == 1:
        return linalg.einsum(
            "...{},...{}->...{}".format(*params["terms"]), *[_padded(y, 0) for y in inputs]
        )
    if op is indexing.index and _keeps_axes_in_place(params["key"]):
        return indexing.getitem(x.rows, (slice(None), *indexing.filled(params["key"], inputs)))
    if op is indexing.write and all(map(_keeps_axes_in_place, params["keys"])):
        whole = shapes.broadcast_op(_padded(x, ndim), shape=(n, *params["shape"]))
        pieces = []
        for key, y in zip(params["keys"][1:], inputs[1:]):
            key = indexing.filled(key, inputs)
            axes = indexing.getitem(shapes.outline(x), key).ndim if type(y) is Batch else 0
            pieces.append(((slice(None), *key), _padded(y, axes)))
        return indexing.overwrite(whole, pieces)
    if isinstance(op, indexing.Assembly) and all(map(_keeps_axes_in_place, params["keys"])):
        keys = [(slice(None), *indexing.filled(key, inputs)) for key in params["keys"]]
        pieces = [_padded(y, 0) for y in inputs]
        return indexing.place(list(zip(keys, pieces)), (n, *params["shape"]))
    return None


def _product(x: Any, y: Any, ndim: int) -> Any:
    if type(y) is not Batch and x.ndim == 1 and y.ndim <= 2:
        return x.rows @ y
    if type(x) is not Batch and y.ndim == 1 and x.ndim <= 2:
        return y.rows @ x.T
    return _padded(x, ndim) @ _padded(y, ndim) if min(x.ndim, y.ndim) >= 2 else None


def _keeps_axes_in_place(key: indexing.Key) -> bool:
    """When index arrays stand apart, NumPy moves their axes to the front, before the hidden one."""
    picks = [i for i, k in enumerate(key) if not (k is None or k is ... or type(k) is slice)]
    return not picks or indexing.is_basic(key) or picks[-1] - picks[0] < len(picks)
