"""Running a recorded graph again, with other numbers at its leaves."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from autograd import Node, Tensor, Value
from autograd.graph.modes import always_recording
from autograd.graph.order import forward_order
from autograd.ops import elementwise
from autograd.probabilities import again
from viz.calculus.derivatives import as_made, values_seen

Source = Node | tuple[Node, int]
"""A leaf, or `(node, i)` for a plain array that is operand `i` of a node."""


@always_recording()
def replayed(root: Node, given: Mapping[Source, Any]) -> dict[Source, Node]:
    """A new node for each under `root`. What is `given` numbers becomes a leaf that holds them.

    >>> x = Value(3)
    >>> y = x * x
    >>> replayed(y, {x: 5.0})[y].data, y.data
    (25.0, 9.0)
    """
    order = forward_order(root)
    seen = values_seen(order)
    twins: dict[Source, Node] = {}
    for node in as_made(order):  # so that the backward pass takes the twins in the same order
        for i in range(len(node.inputs)):
            if (node, i) in given:
                twins[node, i] = _leaf(given[node, i], Tensor)
        inputs = [
            twins[x] if isinstance(x, Node) else twins.get((node, i), x)
            for i, x in enumerate(node.inputs)
        ]
        if node.op and node not in given and any(isinstance(x, Node) for x in inputs):
            twins[node] = again(node, inputs)
        else:
            kind = Value if isinstance(node, Value) else Tensor
            twins[node] = _leaf(given.get(node, seen[node]), kind)
    return twins


def _leaf(x: Any, kind: type[Value] | type[Tensor]) -> Node:
    """Under a trace `x` is a node, whose own past must not become part of the graph."""
    return kind(x.data if isinstance(x, Node) else x)


def paired(root: Node, other: Node) -> dict[Node, Node]:
    """For each node under `root`, in forward order, its twin in a graph of the same ops.

    The other graph may have a node where this one has a plain array.
    """
    order, twins = forward_order(root), {root: other}
    for node in reversed(order):
        twins.update(x for x in zip(node.inputs, twins[node].inputs) if isinstance(x[0], Node))
    return {node: twins[node] for node in order}


def keeps_a_choice(root: Node) -> bool:
    """Whether the graph holds a choice that other numbers might have made differently.

    A comparison gives plain booleans, so the graph has the result of a condition but not the
    condition. This finds a `where` and a product with a mask. A Python `if` leaves nothing to find.
    """
    return any(node.op is elementwise.where or _is_masked(node) for node in forward_order(root))


def _is_masked(node: Node) -> bool:
    masks = [x for x in node.inputs if isinstance(x, np.ndarray) and x.dtype == bool]
    return node.op is elementwise.multiply and bool(masks)
