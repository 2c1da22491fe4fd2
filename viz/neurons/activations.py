"""What turns a layer's sums z into its outputs a, and what to call it."""

from __future__ import annotations

import numpy as np

from autograd import Node, sigmoid, softmax
from autograd.ops import indexing, shapes
from viz.neurons.layers import Product
from viz.wording import symbols
from viz.wording.modules import calls_returning
from viz.wording.workings import is_working

NONE, SOFTMAX, SIGMOID, UNKNOWN = "", "softmax", "sigmoid", "f"
MOST_OPS, LONGEST_FORMULA = 8, 60


def keeps_entries(node: Node) -> bool:
    """Whether it holds its input's entries in the same order, as `out[:, 0]` of one column does."""
    if node.op is indexing.index and node.size == np.size(node.operands[0]):
        positions = np.arange(node.size).reshape(np.shape(node.operands[0]))
        return np.array_equal(positions[node.params["key"]].ravel(), positions.ravel())
    return node.op in (shapes.reshape_op, shapes.astype_op, shapes.as_value)


def activation(layer: Product, between: list[Node]) -> str | None:
    """The name of the function that the nodes after z compute, or None if it is no activation."""
    ops = [node for node in between if not keeps_entries(node)]
    if not ops:
        return NONE
    if between[-1].size != layer.z.size:
        return None
    inside = {layer.z, *between}
    if any(isinstance(x, Node) and x not in inside for node in ops for x in node.inputs):
        return None
    z, a = (np.ravel(node.data)[layer.rows] for node in (layer.z, between[-1]))
    if not all(_is_entry_by_entry(node) for node in ops):
        return SOFTMAX if np.allclose(a, softmax(z), 1e-4, 1e-7, equal_nan=True) else None
    if len(ops) == 1 and len(ops[0].inputs) == 1:
        return str(ops[0].op)
    if np.allclose(a, sigmoid(z), 1e-5, 0):  # as it is often written out by hand
        return SIGMOID
    if np.array_equal(a, np.maximum(z, 0)) and len(ops) == 1:
        return "relu"
    return name_of(between)


def _is_entry_by_entry(node: Node) -> bool:
    if node.op is indexing.write:  # as in z[z < 0] = 0
        return not any(isinstance(x, Node) for x in node.inputs[1:])
    return node.op is not None and node.op.elementwise


def formula_of(z: Node, between: list[Node]) -> str:
    """An activation that has no name, as it was written, or nothing if that would be long.

    >>> from autograd import Tensor
    >>> z = Tensor([1.0, -1.0])
    >>> formula_of(z, [small := 0.1 * z, np.maximum(z, small)])
    'maximum(z, 0.1 × z)'
    """
    if len(between) > MOST_OPS:
        return ""
    found = {z: symbols.Symbol("z", 0.0)}
    for node in between:
        xs = [found[x] if isinstance(x, Node) else _constant(x) for x in node.inputs]
        assert node.op is not None
        same = keeps_entries(node) or is_working(node)
        found[node] = xs[0] if same else symbols.written(node.op, xs, node.params, 0.0, tidy=False)
    text = found[[z, *between][-1]].text
    return text if len(text) <= LONGEST_FORMULA else ""


def _constant(x: np.ndarray | float) -> symbols.Symbol:
    if not np.ndim(x):
        return symbols.literal(x)
    return symbols.Symbol("mask" if np.unique(np.append(x, 0)).size <= 2 else "c", 0.0)


def name_of(between: list[Node]) -> str:
    """By the modules that made these nodes, as in "relu, dropout"."""
    calls = [found[0] for node in between if (found := calls_returning(node))]
    return ", ".join(call.title.lower() for call in calls) or UNKNOWN
