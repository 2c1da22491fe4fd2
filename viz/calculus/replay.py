"""Running a recorded graph again, with other numbers at its leaves."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from autograd import Node, Tensor, Value
from autograd.graph.modes import switched
from autograd.graph.order import forward_order
from autograd.ops import elementwise
from viz.calculus.derivatives import values_seen

Source = Node | tuple[Node, int]
"""A leaf, or `(node, i)` for a plain array that is operand `i` of a node."""


@switched(recording=True)
def replayed(root: Node, given: Mapping[Source, Any]) -> dict[Node, Node]:
    """A new node for each under `root`. Sources hold what is `given`, or else what the graph saw.

    >>> x = Value(3)
    >>> y = x * x
    >>> replayed(y, {x: 5.0})[y].data, y.data
    (25.0, 9.0)
    """
    order = forward_order(root)
    seen = values_seen(order)
    twins: dict[Node, Node] = {}
    for node in order:
        operands = [
            twins[x] if isinstance(x, Node) else given.get((node, i), x)
            for i, x in enumerate(node.inputs)
        ]
        if node.op is not None and any(isinstance(x, Node) for x in operands):
            twins[node] = node.op(*operands, **node.params)
        else:
            x = given.get(node, seen[node])
            kind = Value if isinstance(node, Value) else Tensor
            twins[node] = x if isinstance(x, Node) else kind(x)
    return twins


def keeps_a_choice(root: Node) -> bool:
    """Whether the graph holds a choice that other numbers might have made differently.

    A comparison gives plain booleans, so the graph has a `where`'s answer but not its question.
    """
    return any(node.op is elementwise.where for node in forward_order(root))
