"""The numbers that pictures show, all asked of the engine, with no `.grad` changed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from autograd import Node, find_nan, gradients
from autograd.backward.general import checked_seed
from autograd.backward.totals import conform
from autograd.graph.order import forward_order
from autograd.ops import elementwise
from autograd.transforms.forward import push
from viz.wording.workings import is_working


def checked_node(x: object, role: str) -> Node:
    if not isinstance(x, Node):
        raise TypeError(
            f"{role} must be a Value or a Tensor, not a {type(x).__name__}: plain numbers keep no "
            "graph. Compute it from Values or Tensors, and pass the node itself, not its .data"
        )
    return x


def seed_for(node: Node, seed: Any) -> Any:
    """What a pass that starts at `node` starts with, in that node's shape."""
    return conform(checked_seed(node, seed.data if isinstance(seed, Node) else seed), node)


def as_made(nodes: Iterable[Node]) -> list[Node]:
    """In the order in which the user's code made them. The backward pass takes the reverse."""
    return sorted(nodes, key=attrgetter("order"))


def operands_seen(node: Node) -> Sequence[Any]:
    """The numbers that a node's op took. Under a trace, where `.data` is a node, they are too."""
    return node.inputs if node.inputs and isinstance(node.data, Node) else node.operands


def all_gradients(root: Node, seed: Any) -> dict[Node, Any]:
    """The gradient of every node under `root`, or of none if there is no seed."""
    order = forward_order(root)
    return {} if seed is None else dict(zip(order, gradients(root, order, seed)))


def values_seen(order: list[Node]) -> dict[Node, Any]:
    """Each node's numbers as the graph used them, even if a leaf has changed since."""
    values = {node: node.data for node in order}
    # A linear op keeps no copy of an array, so let the other ops decide.
    for node in sorted(order, key=lambda node: bool(node.op and not node.op.linear)):
        for x, seen in zip(node.inputs, operands_seen(node)):
            if isinstance(x, Node) and x.op is None:
                values[x] = seen
    return {node: x.copy() if node.shape and not node.op else x for node, x in values.items()}


def largest_entry(found: Sequence[Any]) -> float:
    """Of some numbers and arrays. The sign is kept."""
    scalars = np.array([0.0, *[x for x in found if type(x) is float]])
    entries = np.concatenate([scalars, *[np.ravel(x) for x in found if type(x) is not float]])
    return float(entries[np.abs(entries).argmax()])


def past_workings(x: Any, g: Any) -> Any:
    """What is left of a contribution to `x` when it reaches the node that `x` stands for."""
    while is_working(x):
        g, x = x.op.pull(0, g, x.data, operands_seen(x), x.params), x.inputs[0]
    return g


def is_scalar_edge(node: Node, i: int) -> bool:
    return not node.shape and not np.ndim(node.operands[i])


def local_derivative(node: Any, i: int) -> Any:
    """∂node/∂input: a number, an array if the op is elementwise, or None if it is a Jacobian."""
    if not node.op.differentiable(i):
        return 0.0
    if is_scalar_edge(node, i):
        slope = push(node, i, 1.0)
        return slope if isinstance(slope, Node) else float(slope)
    return push(node, i, np.ones(node.shape, node.dtype)) if node.op.elementwise else None


def effective(local: float, contribution: float) -> float:
    """`local`, or 0 for a NaN that the engine dropped because `where` did not choose its branch."""
    return 0.0 if contribution == 0 and not math.isfinite(local) else local


RELU_OFF = "ReLU off"
"""Not "dead", which means off for every example: a graph may show just one."""


def is_off(node: Any) -> bool:
    """Whether this is a ReLU that lets no gradient through."""
    return node.op is elementwise.relu and not (
        np.any(node.data) if np.ndim(node.data) else node.data
    )


def first_nan(root: Node, *numbers: dict[Node, Any]) -> dict[Node, str]:
    """The node where a NaN or an infinity began, if there is one, and what to say about it."""
    # Searching costs several passes, so first see whether there is anything to find.
    if all(
        math.isfinite(x) if type(x) is float else np.isfinite(x).all()
        for found in numbers
        for x in found.values()
    ):
        return {}
    culprit = find_nan(root)
    if culprit is None:
        return {}
    what = "NaN" if np.isnan(culprit.numbers).any() else "∞"
    return {culprit.node: f"first {what}" + " (slope)" * (culprit.phase == "backward")}
