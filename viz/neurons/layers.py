"""Finding the products X @ W + b in a graph, and checking that they follow one another."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autograd import Node
from autograd.ops import elementwise, linalg, shapes
from viz.calculus.replay import Source

_VIEWS = (shapes.transpose_op, shapes.reshape_op, shapes.astype_op)


class NotDense(ValueError):
    """The graph is not a row of dense layers. The message says what is in the way."""


class Grid(NamedTuple):
    """An array of the graph, in the arrangement that the picture needs."""

    source: Source
    positions: np.ndarray
    """For each entry of that arrangement, its place in the flattened array."""


class Product(NamedTuple):
    """One layer as far as its sums. `x` and `z` have a row for each example."""

    node: Node
    x: Grid
    weight: Grid
    """Inputs × outputs."""
    bias: Grid | None
    z: Node
    rows: np.ndarray
    """The positions of the entries of `z`, and of anything made from it entry by entry."""


def downstream(order: list[Node], start: Node) -> list[Node]:
    """`start`, and all that is computed from it."""
    found = {start: None}
    for node in order:
        if any(isinstance(x, Node) and x in found for x in node.inputs):
            found[node] = None
    return list(found)


def bottlenecks(nodes: list[Node]) -> list[Node]:
    """Those of `nodes` that every path from the first to the last goes through."""
    last_use = {x: n for n, node in enumerate(nodes) for x in node.inputs if isinstance(x, Node)}
    found, reach = [], 0
    for n, node in enumerate(nodes):
        if reach <= n:
            found.append(node)
        reach = max(reach, last_use.get(node, n))
    return found


def products(order: list[Node]) -> list[Product]:
    """The dense layers in a graph, from first to last."""
    nodes = [node for node in order if node.op is linalg.matmul]
    if not nodes:
        raise NotDense("it has no matrix product, as in X @ W")
    chain = bottlenecks(downstream(order, nodes[0]))
    if not set(chain).issuperset(nodes):
        raise NotDense("its matrix products do not simply follow one another")
    following = dict(pairwise(chain))
    biases = {node: _bias_added(node, following.get(node)) for node in nodes}
    # Some books put the weights first, as in W @ x, with an example in each column.
    first, bias = nodes[0], biases[nodes[0]]
    in_columns = any(_leaf_behind(node.inputs[1]) is None for node in nodes) or (
        bias is not None
        and np.ndim(first.operands[0]) == 2
        and 1 < bias.positions.size == first.shape[0]
        and (first.shape[1:] in ((), (1,)) or bias.positions.shape[1:] == (1,))
    )
    found = [
        _product(node, biases[node], following[node] if biases[node] else node, in_columns)
        for node in nodes
    ]
    for before, after in pairwise(found):
        if after.x.source not in set(chain) or after.x.positions.shape != before.rows.shape:
            raise NotDense("a layer takes something other than the outputs of the layer before it")
    return found


def _product(node: Node, bias: Grid | None, z: Node, in_columns: bool) -> Product:
    i = int(in_columns)
    x, weight = node.inputs[i], _leaf_behind(node.inputs[1 - i])
    if weight is None:
        raise NotDense("it multiplies two matrices of which neither is a Tensor of weights")
    if max(map(np.ndim, node.operands)) > 2 or not node.size or not weight.positions.size:
        raise NotDense("a layer's input is not a table with one row for each example")
    table = weight.positions.T if in_columns else weight.positions
    inputs = len(table)
    outputs = table.size // inputs

    def by_example(size: int, width: int) -> np.ndarray:
        positions = np.arange(size)
        return positions.reshape(width, -1).T if in_columns else positions.reshape(-1, width)

    rows = by_example(node.size, outputs)
    if bias is not None:
        added = np.broadcast_to(bias.positions, z.shape).ravel()[rows]
        if (added != added[0]).any():
            raise NotDense("it adds a different bias for each example")
        bias = bias._replace(positions=added[0])
    given = Grid(x if isinstance(x, Node) else (node, i), by_example(x.size, inputs))
    return Product(node, given, Grid(weight.source, table.reshape(inputs, -1)), bias, z, rows)


def _bias_added(product: Node, after: Node | None) -> Grid | None:
    if after is None or after.op is not elementwise.add or after.size != product.size:
        return None
    return _leaf_behind(after.inputs[after.inputs[0] is product])


def _leaf_behind(x: object) -> Grid | None:
    """The leaf of which `x` is a view, such as W for W.T, if there is one."""
    views = []
    while isinstance(x, Node) and x.op in _VIEWS:
        views.append(x)
        x = x.inputs[0]
    if not isinstance(x, Node) or x.op is not None:
        return None
    positions = np.arange(x.size).reshape(x.shape)
    for view in reversed(views):
        if view.op is shapes.transpose_op:
            positions = positions.transpose(view.params["axes"])
        positions = positions.reshape(view.shape)
    return Grid(x, positions)
