"""Reverse mode on a graph of Values: the backward pass.

The chain rule says that if a node `out` has an input `x`, then changing `x` changes the root
through `out` at the rate

    ∂root/∂out × ∂out/∂x        (upstream gradient × local derivative)

That product is the *contribution* of the edge from `out` to `x`, and the op's rule computes it. If
`x` is used several times, its gradient is the sum of the contributions from all its uses.

So a node can pass its gradient on only when all its uses have contributed. Every use was made later
than the node, so it is enough to take the nodes from the latest to the earliest. That is a reverse
topological order.

`general.py` does the same for all other graphs: those with Tensors, or with a rule that is None.
"""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from autograd.graph.value import Value


def backward(root: Value) -> None:
    """Give each node that `root` depends on its gradient, ∂root/∂node."""
    results = results_behind(root)
    root._grad = 1.0
    for node in results:
        x, y = node._x, node._y
        if x is not None:
            x._grad += contribution(node, 0)
        if y is not None:
            y._grad += contribution(node, 1)


def results_behind(root: Value) -> list[Value]:
    """The root and all that it depends on, each once and the latest first, without the leaves.

    Their gradients are set to 0. Those of leaves are not, so they add up over several passes.
    """
    results, seen = [], set()
    waiting: list[Value | None] = [root]
    while waiting:  # a loop and not a recursion, so that a graph may be of any depth
        node = waiting.pop()
        if node is not None and node.op is not None and node not in seen:
            node._grad = 0.0
            seen.add(node)
            results.append(node)
            waiting += node._x, node._y
    results.sort(key=attrgetter("order"), reverse=True)
    return results


def contribution(node: Any, i: int) -> float:
    """What `node` adds to the gradient of its input number `i`."""
    rule = node.op.rules[i]
    try:
        if node._y_seen is None:
            return rule(node._grad, node._numbers, node._x_seen)
        return rule(node._grad, node._numbers, node._x_seen, node._y_seen)
    except ArithmeticError:  # Python refuses 1 / 0, so run the same rule on NumPy's floats
        return float(node.op.pull(i, node._grad, node._numbers, node.operands, {}))
