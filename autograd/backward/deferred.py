"""Gradients that training never needs, and that are computed only if someone reads `.grad`.

A layer that is given a plain array makes a leaf for it, whose gradient costs as much as the first
layer's weights' does. The other kind is the gradient of the probabilities in `quotients.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import ref

import numpy as np

from autograd.errors import GradientError
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor
from autograd.ops.op import quietly


def input_leaf(array: np.ndarray) -> Tensor:
    """A leaf for data that the user gave as a plain array."""
    node = Tensor(array, trainable=False)
    node._trainable = None  # type: ignore[assignment]
    return node


def of_inputs_alone(node: Node, inputs: tuple[Any, ...], others: dict[int, Node]) -> bool:
    """Whether a Tensor depends on an input leaf and on no other leaf, as the `others` do."""
    if node.op is None:
        return node._trainable is None and node._grad is None
    orders = {x.order for x in inputs if isinstance(x, Node)}
    return isinstance(node, Tensor) and bool(orders) and orders <= others.keys()


class Deferred:
    """It stands in `.grad` for `find(*nodes)`. Holding those would make a reference cycle."""

    def __init__(self, find: Callable[..., np.ndarray], *nodes: Node) -> None:
        self.find, self.nodes = find, list(map(ref, nodes))

    @quietly
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        nodes = [node() for node in self.nodes]
        if any(node is None for node in nodes):
            raise GradientError(
                "this node depends only on a plain array that a layer was given, so its gradient "
                "is found on request, and the graph has gone. Keep the loss in a variable, or give "
                "the layer Tensor(X)"
            )
        return np.array(self.find(*nodes))

    def __reduce__(self) -> tuple[Any, ...]:
        alive = all(node() is not None for node in self.nodes)
        return (np.array, (np.array(self),)) if alive else (type(None), ())
