"""Whole matrices of derivatives: one pass for each row or column, and many of those at once."""

from __future__ import annotations

from functools import partial, wraps
from typing import Any

import numpy as np

from autograd.backward.general import BackwardPass
from autograd.backward.totals import zeros_like
from autograd.graph.modes import switched
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor
from autograd.interop.primitives import Primitive
from autograd.ops import indexing, shapes
from autograd.ops.batching import Batch
from autograd.ops.op import shape_of
from autograd.transforms import trees
from autograd.transforms.derivatives import Argnums, Evaluation, Function, grad
from autograd.transforms.forward import tangents

MOST_ENTRIES = 1 << 18  # in a batch of gradients for the graph's largest node


def jacobian(f: Function, argnums: Argnums = 0) -> Function:
    """A function that returns every ∂output/∂input, in shape `output.shape + input.shape`.

    >>> jacobian(lambda x: x * x)(np.array([1.0, 2.0]))
    array([[2., 0.],
           [0., 4.]])
    """

    @wraps(f, updated=())
    def derivatives(*args: Any, **kwargs: Any) -> Any:
        run = Evaluation(f, args, kwargs, argnums)
        entries = sum(root.size for root in run.roots)
        # One pass for each row or one for each column, whichever is fewer.
        by_columns = 2 * sum(x.size for x in run.variables) < entries
        with switched(recording=run.as_nodes):
            blocks = _by_columns(run) if by_columns else [_by_rows(run, y) for y in run.roots]
        return trees.with_leaves(run.outputs, [run.shaped(run.inputs, row) for row in blocks])

    return derivatives


def _by_rows(run: Evaluation, root: Node) -> list[Any]:
    backward = run.whole if len(run.roots) == 1 else BackwardPass([root], run.variables)
    found = _passes(lambda seed: run.pull(backward, [(root, seed)]), root, list(run.variables), run)
    return [_block(rows, root.shape + x.shape, x) for rows, x in zip(found, run.variables)]


def _by_columns(run: Evaluation) -> list[list[Any]]:
    def push(x: Node, seed: Any) -> list[Any]:
        found = tangents(run.roots, {x: seed}, run.as_nodes)
        return [found[root] if root in found else zeros_like(root) for root in run.roots]

    blocks: list[list[Any]] = [[] for _ in run.roots]
    for x in run.variables:
        found = _passes(partial(push, x), x, run.roots, run)
        for row, columns, root in zip(blocks, found, run.roots):
            row.append(_block(columns, root.shape + x.shape, x, turned=True))
    return blocks


def _passes(one_pass: Function, start: Node, ends: list[Node], run: Evaluation) -> list[list[Any]]:
    """For each end, what `one_pass` makes of every unit vector at `start`, as stacks of rows."""
    graph = [start, *[node for node, _ in run.whole.edges]]
    # A user's rule may need its gradient to be a real array.
    batched = start.size > 2 and not any(isinstance(node.op, Primitive) for node in graph)
    at_once = max(1, MOST_ENTRIES // max(node.size for node in graph)) if batched else 1
    stacks = []
    for first in range(0, start.size, at_once):
        count = min(at_once, start.size - first)
        units = np.eye(count, start.size, first, start.dtype).reshape(count, *start.shape)
        stacks.append([_rows(x, count) for x in one_pass(Batch(units) if count > 1 else units[0])])
    return [[row[j] for row in stacks] for j in range(len(ends))]


def _rows(x: Any, count: int) -> Any:
    return x.rows if type(x) is Batch else shapes.broadcast_op(x, shape=(count, *shape_of(x)))


def _block(stacks: list[Any], shape: tuple[int, ...], x: Node, turned: bool = False) -> Any:
    if not stacks:
        return np.zeros(shape, x.dtype)
    rows = stacks[0] if len(stacks) == 1 else indexing.concatenate(stacks)
    block = shapes.reshape(shapes.moveaxis(rows, 0, -1) if turned else rows, shape)
    return block if shape or isinstance(x, Tensor) else shapes.as_value(block)


def hessian(f: Function, argnums: Argnums = 0) -> Function:
    """A function that returns every second derivative of `f`, which must return one number.

    >>> hessian(lambda x: x[0] * x[1] ** 2)(np.array([3.0, 2.0]))
    array([[0., 4.],
           [4., 6.]])
    """
    return jacobian(grad(f, argnums), argnums)
