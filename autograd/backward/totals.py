"""Adding up the contributions to each node's gradient, and undoing broadcasting on the way."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from autograd.graph.node import Node
from autograd.graph.tensor import Tensor
from autograd.graph.value import Value
from autograd.ops import indexing, reductions, shapes
from autograd.ops.batching import Batch
from autograd.ops.op import shape_of


class Sparse(NamedTuple):
    """A contribution to `x[key]` alone. Keeping it so makes a loop over `x[i]` cost O(n)."""

    key: indexing.Key
    numbers: Any


class Totals:
    """A running sum for each node, by its `order`."""

    special: tuple[type, ...] = (Sparse,)

    def __init__(self) -> None:
        self.sums: dict[int, Any] = {}
        self.apart: dict[int, list[Any]] = {}
        """Contributions in a `special` form. They are added up at the end."""

    def add(self, node: Node, contribution: Any) -> None:
        kind = type(contribution)
        if kind is np.ndarray and type(node) is Tensor:
            like = node._numbers
            fits = contribution.shape == like.shape and contribution.dtype is like.dtype
        else:
            fits = type(node) is Value and (kind is float or kind is Value)
        if not fits:
            if kind in self.special:
                self.apart.setdefault(node.order, []).append(contribution)
                return
            contribution = conform(contribution, node)
        sums, order = self.sums, node.order
        sums[order] = sums[order] + contribution if order in sums else contribution

    def pop(self, node: Node) -> Any:
        """The node's total, or None if nothing was added."""
        if node.order in self.apart:
            return self.settled(node, self.apart.pop(node.order))
        return self.sums.pop(node.order, None)

    def settled(self, node: Node, pieces: list[Any]) -> Any:
        self.add(node, indexing.place(pieces, node.shape))
        return self.pop(node)


def conform(x: Any, node: Node) -> Any:
    """Give a gradient or a tangent its node's shape, dtype and kind."""
    if type(x) is Sparse:
        x = indexing.place([x], node.shape)
    if not isinstance(node, Tensor):
        if type(x) is Batch:
            return unbroadcast(x, ())
        if type(x) is float or isinstance(x, Value):
            return x
        return shapes.as_value(unbroadcast(x, ()) if shape_of(x) else x)
    dtype = node._numbers.dtype
    if type(x) is not np.ndarray and not isinstance(x, (Tensor, Batch)):
        x = shapes.astype_op(x, dtype=dtype)
    if x.shape != node.shape:
        x = unbroadcast(x, node.shape)
    return x if x.dtype == dtype else shapes.astype_op(x, dtype=dtype)


def unbroadcast(x: Any, shape: tuple[int, ...]) -> Any:
    """An entry that broadcasting used several times gets the sum over its uses."""
    extra = x.ndim - len(shape)
    if extra > 0:
        x = reductions.sum_op(x, axis=tuple(range(extra)), keepdims=False)
    if x.shape == shape:
        return x
    if stretched := [i for i in range(-x.ndim, 0) if shape[i] == 1 != x.shape[i]]:
        x = reductions.sum_(x, stretched, keepdims=True)
    return x if x.shape == shape else shapes.broadcast_op(x, shape=shape)


def zeros_like(node: Node) -> Any:
    return np.zeros(node.shape, node.dtype) if isinstance(node, Tensor) else 0.0
