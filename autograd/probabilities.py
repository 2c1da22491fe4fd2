"""Looking behind an activation's output to its scores, and the cross-entropies that need to.

A probability that has rounded to 0 or 1 has lost what a loss needs, but its node still knows the
scores. That holds under `no_grad` too, and after ops that only move entries, such as `p[:, 0]`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.graph.modes import mode, no_grad
from autograd.graph.node import Node
from autograd.ops import elementwise, indexing, shapes
from autograd.ops.losses import binary_cross_entropy_op, cross_entropy_op
from autograd.ops.op import Op
from autograd.ops.reductions import log_softmax_op, softmax_op


def cross_entropy(p: Node, y: Any, mean: bool = True) -> Any:
    """−Σ y·ln p along the last axis: the mean over the rows, or each row's own.

    >>> from autograd import Tensor
    >>> cross_entropy(Tensor([[0, 1000]]).softmax(), np.array([[1.0, 0.0]])).item()
    1000.0
    """
    axis = (p.ndim - 1,)
    # A probability that has not underflowed still has an exact logarithm.
    if not mode.engine.observed and p.peek().min(initial=1) > np.finfo(p.dtype).tiny:
        return cross_entropy_op(p, y, np.log(p.peek()), axis=axis, mean=mean)
    log_p = _logs(p, softmax_op, lambda z: log_softmax_op(z, axis=(z.ndim - 1,)), elementwise.log)
    return cross_entropy_op(p, y, log_p, axis=axis, mean=mean)


def binary_cross_entropy(p: Node, y: Any, mean: bool = True) -> Any:
    """−y·ln p − (1 − y)·ln(1 − p): the mean over the entries, or each entry's own."""
    sigmoid, softplus = elementwise.sigmoid, elementwise.softplus
    log_p = _logs(p, sigmoid, lambda z: -softplus(-z), elementwise.log)
    log_q = _logs(p, sigmoid, lambda z: -softplus(z), lambda p: elementwise.log1p(-p))
    return binary_cross_entropy_op(p, y, log_p, log_q, axis=(), mean=mean)


def again(node: Any, inputs: Sequence[Any]) -> Any:
    """The node's op on other inputs. Our own workings, past `op.shown`, are found afresh."""
    if node.op is cross_entropy_op:
        return cross_entropy(inputs[0], inputs[1], node.params["mean"])
    if node.op is binary_cross_entropy_op:
        return binary_cross_entropy(inputs[0], inputs[1], node.params["mean"])
    return node.op(*inputs, **node.params)


def _logs(p: Node, activation: Op, of_scores: Callable[..., Any], of_p: Callable[..., Any]) -> Any:
    if not mode.engine.traces:  # they pass no gradient, so only the compiler needs them as nodes
        logs = rebuilt(p, activation, lambda node: of_scores(node.operands[0]))
        return of_p(p.peek()) if logs is None else logs
    with no_grad():
        logs = rebuilt(p, activation, lambda node: of_scores(mode.engine.as_seen(node)[0]))
        return (of_p(p) if logs is None else logs).peek()


def scores_behind(output: Any, activation: Op) -> Any:
    """The `z` for which `output` is `activation(z)`, or None if it was made some other way.

    >>> from autograd import Tensor
    >>> scores_behind(Tensor([[-1000.0]]).sigmoid()[:, 0], elementwise.sigmoid).data
    array([-1000.])
    """
    return rebuilt(output, activation, lambda node: mode.engine.as_seen(node)[0])


def activations_behind(output: Any, activation: Op) -> list[Any]:
    """The nodes of that activation whose entries make up `output`: none, if it has any others."""
    return [node for node, _ in _way_from(activation, output) or () if node.op is activation]


def rebuilt(output: Any, activation: Op, replace: Callable[[Any], Any]) -> Any:
    """`output` made again, with `replace(node)` in the place of each node of that activation."""
    made: dict[int, Any] = {}
    result = None
    for node, sources in _way_from(activation, output) or ():
        if node.op is activation:
            result = replace(node)
        else:
            moved = [made[x.order] for x in sources]
            result = node.op(*moved, *node.inputs[len(moved) :], **node.params)
        made[node.order] = result
    return result


def _way_from(activation: Op, output: Any) -> list[tuple[Any, list[Any]]] | None:
    """Each node from the activation to `output`, in order, with the ones that it moves."""
    if (last := _recorded(output)) is None or not (last.op.moves or last.op is activation):
        return None
    if last.op is activation and (activation is not softmax_op or _keeps_rows(last, ())):
        return [(last, [])]
    waiting, found = [last], {}
    for node in waiting:
        if node is None or not (node.op is activation or node.op.moves):
            return None
        if node.order in found:
            continue
        inputs = node.inputs[: 1 if node.op is indexing.index else None] if node.op.moves else ()
        if activation is softmax_op and not _keeps_rows(node, inputs):
            return None
        found[node.order] = node, [_recorded(x) for x in inputs]
        waiting += found[node.order][1]
    return [found[order] for order in sorted(found)]


def _recorded(x: Any) -> Any:
    """The node with the op that made `x`, if that is known and `x` has not changed since."""
    if not isinstance(x, Node):
        return None
    mode.engine.catch_up(x)
    if x.op is not None:
        return x
    origin = x._origin
    if origin is None or origin._numbers is x._numbers:
        return origin
    return origin if np.array_equal(origin._numbers, x._numbers) else None


def _keeps_rows(node: Any, inputs: tuple[Any, ...]) -> bool:
    """Whether each row along the last axis is still one whole softmax."""
    if node.op is softmax_op:
        return bool(node.params["axis"] == (node.ndim - 1,))
    if node.op is shapes.transpose_op or any(np.shape(x)[-1:] != node.shape[-1:] for x in inputs):
        return False
    if node.op is indexing.index:
        key = node.params["key"]
        short = len(key) < inputs[0].ndim
        return short and all(k is not ... and getattr(k, "ndim", 0) < 2 for k in key)
    return bool(node.shape) and all(len(key) < node.ndim for key in node.params.get("keys", ()))
