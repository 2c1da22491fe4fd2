"""The gradient of an input batch, which is computed only if someone asks for it.

A layer that is given a plain array makes a leaf for it. Training never needs that leaf's gradient,
and it costs as much as the first layer's weights' does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import ref

import numpy as np

from autograd.errors import GradientError
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor


def input_leaf(array: np.ndarray) -> Tensor:
    """A leaf for data that the user gave as a plain array."""
    node = Tensor(array, trainable=False)
    node._trainable = None  # type: ignore[assignment]
    return node


def of_inputs_alone(graph: list[tuple[Node, tuple[Any, ...]]]) -> dict[int, Node]:
    """The Tensors that depend on an input leaf and on no other leaf, by their `order`."""
    found: dict[int, Node] = {}
    for node, inputs in graph:
        if node.op is None:
            if node._trainable is None and node._grad is None:
                found[node.order] = node
        elif found and isinstance(node, Tensor):
            orders = {x.order for x in inputs if isinstance(x, Node)}
            if orders and orders <= found.keys():
                found[node.order] = node
    return {} if graph[-1][0].order in found else found


class Deferred:
    """It stands in `.grad`. Holding the root would make a cycle, and keep each step's graph."""

    def __init__(self, root: Node, node: Node, find: Callable[[Node, Node], np.ndarray]) -> None:
        self.root, self.node, self.find = ref(root), ref(node), find

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        root, node = self.root(), self.node()
        if root is None or node is None:
            raise GradientError(
                "this node depends only on a plain array that a layer was given, so its gradient "
                "is found on request, and the graph has gone. Keep the loss in a variable, or give "
                "the layer Tensor(X)"
            )
        return self.find(root, node)

    def __reduce__(self) -> tuple[Any, ...]:
        return (np.array, (np.array(self),)) if self.root() is not None else (type(None), ())
