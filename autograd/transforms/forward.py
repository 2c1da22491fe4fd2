"""Forward mode: carry a tangent, the rate of change along one direction, from inputs to roots.

It needs no rules of its own. A rule maps a result's gradient to an input's, and the tangent
travels by the transpose of that same linear map.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from autograd.backward.general import BackwardPass, as_seen
from autograd.backward.totals import conform, zeros_like
from autograd.graph.modes import switched
from autograd.graph.node import Node
from autograd.graph.order import forward_order
from autograd.graph.recording import leaf
from autograd.ops import elementwise, indexing
from autograd.ops.op import quietly, shape_of


@quietly
def tangents(
    roots: Sequence[Node], seeds: dict[Node, Any], as_nodes: bool = False
) -> dict[Node, Any]:
    """The tangent of every node between the seeded nodes and the roots."""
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
        if isinstance(node.op, indexing.Assembly):  # all pieces at once, or it would cost O(n²)
            inputs, keys = node.inputs if as_nodes else node.operands, node.params["keys"]
            pieces = [(indexing.filled(keys[i], inputs), t) for i, t in moving.items()]
            found[node] = conform(indexing.place(pieces, node.shape), node)
        else:
            first, *others = [push(node, i, t, as_nodes) for i, t in moving.items()]
            found[node] = sum(others, first)
    return found


@quietly
def push(node: Any, i: int, tangent: Any, as_nodes: bool = False) -> Any:
    """What the tangent of input `i` contributes to the tangent of `node`."""
    op = node.op
    out, inputs = as_seen(node) if as_nodes else (node._data, node.operands)
    if op.elementwise or not (node.shape or any(map(shape_of, inputs)) or op.linear):
        result = op.pull(i, tangent, out, inputs, node.params)  # a diagonal is its own transpose
    elif isinstance(op, indexing.Assembly):
        key = indexing.filled(node.params["keys"][i], inputs)
        result = indexing.place([(key, tangent)], node.shape)
    elif op.linear or op.product:
        result = op(*inputs[:i], tangent, *inputs[i + 1 :], **node.params)
    else:  # the rule is linear in g, so differentiating it with respect to g transposes it
        with switched(recording=True):
            g = elementwise.identity(leaf(zeros_like(node)))
            pulled = conform(op.pull(i, g, out, inputs, node.params), node.inputs[i])
        if not isinstance(pulled, Node):
            return zeros_like(node)
        sweep = BackwardPass([pulled], [g], stop=True)
        result = sweep.run([(pulled, tangent)], as_nodes).get(g, 0.0)
    return conform(result, node)
