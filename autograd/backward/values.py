"""Reverse mode on a graph of plain Values. `reverse.py` does the same for any graph.

A node's gradient is final when each of its uses has made its contribution. Then the node's rules
turn it into contributions to its own inputs, and so on down to the leaves.
"""

from __future__ import annotations

from typing import Any

from autograd.ops.elementwise import add

_BOTH_UNCHANGED = add.rules

Waiting = dict[Any, int]
"""For each node with several uses, how many contributions are still to come."""


def backward(root: Any) -> bool:
    """Fill in `.grad` below `root`. On meeting any other kind of node, undo it and return False."""
    waiting: Waiting = {}
    before: dict[Any, float] = {}
    root._grad = 1.0
    _pass_down([root], waiting, before)
    if not any(waiting.values()):
        return True
    # These are waiting for uses that `root` does not depend on, which will never contribute.
    stuck = [node for node, left in waiting.items() if left]
    recounted = _recount(stuck, type(root))
    if recounted is None:
        for leaf, grad in before.items():
            leaf._grad = grad
        return False
    _pass_down([node for node in stuck if not recounted[node]], recounted, before)
    return True


def _pass_down(final: list[Any], waiting: Waiting, before: dict[Any, float]) -> None:
    for node in final:  # which grows as the loop goes
        g = node._grad
        x = node._x
        y = node._y
        rules = node.op.rules
        try:
            if rules is _BOTH_UNCHANGED:  # very common, and not worth two calls
                to_x = to_y = g
            elif node._y_data is None:
                to_x = rules[0](g, node._data, node._x_data)
            else:
                x_rule, y_rule = rules
                if x is not None:
                    to_x = x_rule(g, node._data, node._x_data, node._y_data)
                if y is not None:
                    to_y = y_rule(g, node._data, node._x_data, node._y_data)
        except ArithmeticError:  # where Python refuses, `pull` gives NumPy's inf or NaN
            to_x, to_y = _pulled(node, 0), y is not None and _pulled(node, 1)

        # The same for both inputs. It is written out, since a call for each would slow the pass.
        if x is None:
            pass
        elif x.op is None:
            if x not in before:
                before[x] = x._grad
            x._grad += to_x
        elif x._uses == 1:
            x._grad = to_x
            final.append(x)
        elif x not in waiting:
            x._grad = to_x
            waiting[x] = x._uses - 1
        else:
            x._grad += to_x
            waiting[x] = left = waiting[x] - 1
            if not left:
                final.append(x)

        if y is None:
            pass
        elif y.op is None:
            if y not in before:
                before[y] = y._grad
            y._grad += to_y
        elif y._uses == 1:
            y._grad = to_y
            final.append(y)
        elif y not in waiting:
            y._grad = to_y
            waiting[y] = y._uses - 1
        else:
            y._grad += to_y
            waiting[y] = left = waiting[y] - 1
            if not left:
                final.append(y)


def _pulled(node: Any, i: int) -> float:
    return float(node.op.pull(i, node._grad, node._data, node.operands, {}))


def _recount(roots: list[Any], plain: Any) -> Waiting | None:
    """Count only the uses that the roots depend on. None if there is any other kind of node."""
    waiting, found = dict.fromkeys(roots, 0), roots.copy()
    for node in found:
        if type(node) is not plain:
            return None
        for x in node._x, node._y:
            if x is None or x.op is None:
                pass
            elif x._uses == 1:
                found.append(x)
            elif x in waiting:
                waiting[x] += 1
            else:
                waiting[x], x._grad = 1, 0.0
                found.append(x)
    return waiting
