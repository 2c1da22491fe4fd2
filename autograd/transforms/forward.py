"""Forward mode: carry a tangent, the rate of change along one direction, from inputs to roots.

It needs no rules of its own. A rule maps a result's gradient to an input's, and the tangent
travels by the transpose of that same linear map.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from autograd.backward.general import BackwardPass, seen_by_rules
from autograd.backward.totals import conform, zeros_like
from autograd.graph.modes import mode, switched
from autograd.graph.node import Node
from autograd.graph.order import forward_order
from autograd.graph.recording import leaf
from autograd.ops import elementwise, indexing
from autograd.ops.losses import Loss
from autograd.ops.op import quietly, shape_of
from autograd.probabilities import activations_behind, rebuilt


@quietly
def tangents(
    roots: Sequence[Node], seeds: dict[Node, Any], as_nodes: bool = False
) -> dict[Node, Any]:
    """The tangent of every node between the seeded nodes and the roots."""
    with switched(recording=as_nodes):
        found = {node: conform(seed, node) for node, seed in seeds.items()}
        node: Any
        for node in forward_order(*roots, known=seeds):
            moving = {
                i: found[x]
                for i, x in enumerate(node.inputs)
                if isinstance(x, Node) and x in found and node.op.differentiable(i)
            }
            if not moving:
                continue
            if isinstance(node.op, indexing.Assembly):  # all at once, or it would cost O(n²)
                found[node] = _assembled(node, moving, as_nodes)
                continue
            terms = []
            if type(node.op) is Loss and 0 in moving and _scores_move(node, found):
                del moving[0]
                terms.append(_from_scores(node, found, as_nodes))
            terms += [_push(node, i, t, as_nodes) for i, t in moving.items()]
            found[node] = sum(terms[1:], terms[0])
    return found


@quietly
def push(node: Any, i: int, tangent: Any, as_nodes: bool = False) -> Any:
    """What the tangent of input `i` contributes to the tangent of `node`."""
    with switched(recording=as_nodes):
        return _push(node, i, tangent, as_nodes)


def _push(node: Any, i: int, tangent: Any, as_nodes: bool) -> Any:
    op = node.op
    if isinstance(op, indexing.Assembly):
        return _assembled(node, {i: tangent}, as_nodes)
    out, inputs = _seen(node, as_nodes)
    if op.elementwise or not (node.shape or any(map(shape_of, inputs)) or op.linear):
        result = op.pull(i, tangent, out, inputs, node.params)  # a diagonal is its own transpose
    elif op.linear or op.product:
        result = op(*inputs[:i], tangent, *inputs[i + 1 :], **node.params)
    else:

        def rule(g: Any) -> Any:
            return conform(op.pull(i, g, out, inputs, node.params), node.inputs[i])

        result = _transposed(rule, node, tangent, as_nodes)
    return conform(result, node)


def _seen(node: Node, as_nodes: bool) -> tuple[Any, Sequence[Any]]:
    return seen_by_rules(node, as_nodes or mode.engine.traces)


def _transposed(rule: Callable[[Any], Any], node: Node, tangent: Any, as_nodes: bool) -> Any:
    """A rule is linear in g, so differentiating it with respect to g transposes it."""
    with switched(recording=True):
        g = elementwise.identity(leaf(zeros_like(node)))
        pulled = rule(g)
    if not isinstance(pulled, Node):
        return 0.0
    return BackwardPass([pulled], [g]).run([(pulled, tangent)], as_nodes).get(g, 0.0)


def _assembled(node: Any, moving: dict[int, Any], as_nodes: bool) -> Any:
    inputs, keys = _seen(node, as_nodes)[1], node.params["keys"]
    parts = [(indexing.filled(key, inputs), moving.get(i, 0.0)) for i, key in enumerate(keys)]
    if node.op is indexing.write:
        return conform(indexing.overwrite(conform(parts[0][1], node), parts[1:]), node)
    return conform(indexing.place([parts[i] for i in moving], node.shape), node)


def _scores_move(loss: Any, found: dict[Node, Any]) -> bool:
    activations = activations_behind(loss.inputs[0], loss.op.activation)
    return bool(activations) and all(node.inputs[0] in found for node in activations)


def _from_scores(loss: Any, found: dict[Node, Any], as_nodes: bool) -> Any:
    """A cross-entropy's tangent from that of its scores, exact even where p has rounded to 0."""
    op, (p, y, *_) = loss.op, _seen(loss, as_nodes)[1]
    tangent = rebuilt(loss.inputs[0], op.activation, lambda node: found[node.inputs[0]])
    along = {"axis": loss.params["axis"]} if loss.params["axis"] else {}

    def rule(g: Any) -> Any:
        return op.cancelled(op.numerator(g, p, y, **loss.params), p, **along)

    return conform(_transposed(rule, loss, tangent, as_nodes), loss)
