"""Rewriting a graph of Tensors as a graph of scalar Values, to see it neuron by neuron."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from autograd.graph.modes import switched
from autograd.graph.node import Node
from autograd.graph.order import forward_order
from autograd.graph.recording import apply_to_values
from autograd.graph.tensor import Tensor
from autograd.graph.value import Value
from autograd.interop.primitives import Primitive
from autograd.ops import decompositions, elementwise, linalg, reductions, shapes, sparse
from autograd.ops.indexing import Assembly, scatter
from autograd.ops.losses import Loss
from autograd.ops.op import Op, Params

MOST_VALUES = 2_000_000
LARGE_SCORE = 30
"""Below this, a softmax is written as in a textbook. Above it, the largest score is taken off."""


def unroll(tensor: Node) -> Any:
    """The same computation on new Values: one for a scalar, else an object array of them.

    Each entry of a leaf Tensor labelled W becomes a leaf labelled like `W[0,1]`.

    >>> y = unroll((Tensor([1, 2], label="w") * [3, 4]).sum())
    >>> y.data, y.inputs[1].inputs[0].label
    (11.0, 'w[1]')
    """
    return unroll_all(tensor)[tensor][()]


def unroll_all(root: Node, names: Mapping[Node, str] | None = None) -> dict[Node, np.ndarray]:
    """The Values that stand for each node under `root`. `names` labels nodes that have no label."""
    order: list[Any] = forward_order(root)
    work = sum(
        x.size * (np.shape(x.operands[0])[-1] if x.op is linalg.matmul else 1) for x in order
    )
    if work > MOST_VALUES:
        raise ValueError(
            f"unrolling this graph takes about {work:,} Values, and the limit is {MOST_VALUES:,}. "
            "Unroll a smaller network, or one example at a time"
        )
    seen = _leaves_as_seen(order)
    values: dict[Node, np.ndarray] = {}
    with switched(recording=True), np.errstate(all="ignore"):
        for node in order:
            if node.op is None:
                result = np.array(seen.get(node, node._numbers), dtype=object)
            elif not isinstance(node, Tensor) and all(np.ndim(x) == 0 for x in node.operands):
                inputs = [values[x][()] if isinstance(x, Node) else x for x in node.inputs]
                same = node.op is shapes.as_value
                result = np.array(inputs[0] if same else node.op(*inputs), dtype=object)
            else:
                inputs = [
                    values[x] if isinstance(x, Node) else np.array(x, dtype=object)
                    for x in node.inputs
                ]
                result = np.array(_on_values(node.op, inputs, node.params), dtype=object)
            name = node.label or (names or {}).get(node)
            for entry, value in np.ndenumerate(result):
                result[entry] = value = value if isinstance(value, Value) else Value(value)
                if name and value.label is None:
                    value.label = f"{name}[{','.join(map(str, entry))}]" if entry else name
            values[node] = result
    return values


def _leaves_as_seen(order: list[Any]) -> dict[Node, Any]:
    """The numbers that the graph was built on, which the leaves may no longer hold."""
    seen: dict[Node, Any] = {}
    made: list[Any] = [node for node in order if node.op is not None]
    for node in sorted(made, key=attrgetter("op.linear")):
        leaves = [isinstance(x, Node) and x.op is None for x in node.inputs]
        if not any(leaves):
            continue
        operands = [
            seen.setdefault(x, data) if is_leaf else data
            for x, data, is_leaf in zip(node.inputs, node.operands, leaves)
        ]
        op = node.op
        if op.linear and isinstance(node, Tensor):  # it kept no copy, but its result can tell
            pairs = [(op.on_arrays(operands, node.params), node._numbers)]
        else:
            pairs = list(zip(operands, node.operands))
        if not all(x is y or np.allclose(x, y, 1e-6, 0, equal_nan=True) for x, y in pairs):
            raise ValueError(
                f"a leaf has changed since this graph's {node.op.name} read it, so its old numbers "
                "are gone. Compute the result again, and unroll that"
            )
    return seen


def _on_values(op: Op, inputs: list[np.ndarray], params: Params) -> Any:
    """Most ops' NumPy functions work as they are on arrays of Values. The rest are here."""
    if op.elementwise:
        return np.frompyfunc(op, len(inputs), 1)(*inputs)
    if isinstance(op, Primitive):
        raise TypeError(f"cannot unroll {op.name}: declare it with elementwise=True if it is so")
    if op is shapes.astype_op or op is shapes.as_value:
        return inputs[0]
    if op is linalg.solve_op:
        return np.vectorize(_solve, signature="(n,n),(n,k)->(n,k)", otypes=[object])(*inputs)
    if op is linalg.inv:
        return _on_values(linalg.solve_op, [inputs[0], np.eye(inputs[0].shape[-1])], {})
    if op in decompositions.FACTORISATIONS or op is sparse.sparse_product:
        raise TypeError(
            f"cannot unroll {op.name}: it has no short formula in single numbers. Use the graph of "
            "Tensors as it is"
        )
    if op is linalg.einsum_op:
        return np.einsum("{},{}->{}".format(*params["terms"]), *inputs)
    if op.name in _OF_A_ROW:
        x, axis = inputs[0], params["axis"]
        rows = np.moveaxis(x, axis, range(-len(axis), 0))
        rows = rows.reshape(*rows.shape[: x.ndim - len(axis)], -1)
        result = np.empty(rows.shape[:-1], dtype=object)
        for entry in np.ndindex(result.shape):
            result[entry] = _OF_A_ROW[op.name](rows[entry], params)
        return np.expand_dims(result, axis) if params["keepdims"] else result
    if op is reductions.softmax_op or op is reductions.log_softmax_op:
        x, axis = inputs[0], params["axis"]
        top = _numbers(x).max(axis, keepdims=True)
        x = x - top if abs(top).max(initial=0) > LARGE_SCORE else x
        e = np.exp(x)
        total = np.sum(e, axis, keepdims=True)
        return e / total if op is reductions.softmax_op else x - np.log(total)
    if isinstance(op, Loss):
        return _cross_entropy(op, inputs[0], inputs[1], **params)
    if op is reductions.mean_op and all(inputs[0].shape[i] == 1 for i in params["axis"]):
        op = reductions.sum_op  # with no division by 1
    if isinstance(op, Assembly):
        whole = np.zeros(params["shape"], dtype=object)
        for key, piece in zip(params["keys"], inputs):
            if op is scatter:
                np.add.at(whole, key, piece)
            else:
                whole[key] = piece[()] if not piece.shape else piece
        return whole
    return op.value(*inputs, **params)


def _numbers(values: np.ndarray) -> np.ndarray:
    return np.vectorize(lambda x: x.item() if isinstance(x, Value) else x, otypes=[float])(values)


def _cross_entropy(
    op: Loss, p: np.ndarray, y: np.ndarray, axis: tuple[int, ...], mean: bool
) -> Any:
    """As a learner would write it: −ln p for a target of 1, and no term for a target of 0."""

    def term(p: Value, y: Any, flipped: bool) -> list[Value]:
        if not isinstance(y, Value):
            share = 1 - y if flipped else y
            return (
                [] if not share else [_log(p, flipped) if share == 1 else share * _log(p, flipped)]
            )
        log = _log(p, flipped)  # a target that is a Value has a gradient of its own, even at 0
        return [(1 - y if flipped else y) * log] if np.isfinite(log) or y != flipped else []

    sides = [False] if axis else [False, True]
    shape = p.shape[:-1] if axis else p.shape
    rows = zip(p.reshape(math.prod(shape), -1), y.reshape(math.prod(shape), -1))
    terms = [[x for pair in zip(*row) for side in sides for x in term(*pair, side)] for row in rows]
    if not mean:
        return np.array([-_sum(row) for row in terms], object).reshape(shape)
    total = -_sum([x for row in terms for x in row])
    return total / len(terms) if len(terms) > 1 else total


def _sum(terms: list[Value]) -> Any:
    return sum(terms[1:], terms[0]) if terms else 0.0


def _log(p: Value, flipped: bool) -> Value:
    """ln p or ln(1 − p), from the scores if the probability has lost too many digits."""
    if (1 - p.item() > 1e-6) if flipped else (p.item() > 1e-100):
        return (1 - p if flipped else p).log()
    if p.op is elementwise.sigmoid:
        return -(p.inputs[0] if flipped else -p.inputs[0]).softplus()  # type: ignore[union-attr]
    e, total = p.inputs if p.op is elementwise.divide else (None, None)
    if isinstance(e, Value) and e.op is elementwise.exp and not flipped:
        return e.inputs[0] - elementwise.log(total)
    return (1 - p if flipped else p).log()


@dataclass(eq=False, repr=False, slots=True)
class _Extreme(Op):
    """The max, min or middle of any number of Values. Those that tie share the gradient equally."""

    ties: int = 1

    def differentiable(self, i: int) -> bool:
        return True

    def pull(self, i: int, g: Any, out: Any, inputs: Sequence[Any], params: Params) -> Any:
        return g * (inputs[i] == out) / self.ties


def _extreme(name: str, pick: Any, row: np.ndarray) -> Value:
    numbers = np.array([x.item() for x in row])
    ties = max(1, int(np.sum(numbers == pick(numbers))))
    op = _Extreme(name, lambda *xs: pick(xs), elementwise=True, ties=ties)
    return apply_to_values(op, tuple(row))


def _root(square: Value) -> Value:
    """A square root with slope 0 at 0, as `norm` and `std` have."""
    return square.sqrt() if square != 0 else elementwise.where(True, 0.0, square)


def _logsumexp(row: np.ndarray) -> Value:
    top = max(x.item() for x in row)
    return top + np.exp(row - top).sum().log()


_OF_A_ROW: dict[str, Any] = {
    "max": lambda row, params: _extreme("max", np.max, row),
    "min": lambda row, params: _extreme("min", np.min, row),
    "middle": lambda row, params: _extreme(
        "middle", partial(np.quantile, q=0.5, method=params["side"]), row
    ),
    "norm": lambda row, params: _root((row * row).sum()),
    "std": lambda row, params: _root(reductions.var_op.value(row, (0,), False, params["ddof"])),
    "logsumexp": lambda row, params: _logsumexp(row),
}


def _solve(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Gauss-Jordan elimination with partial pivoting."""
    n, rows = len(a), np.concatenate([a, b], axis=1)
    for i in range(n):
        pivot = i + int(
            np.argmax([abs(x.item() if isinstance(x, Value) else x) for x in rows[i:, i]])
        )
        rows[[i, pivot]] = rows[[pivot, i]]
        rows[i] = rows[i] / rows[i, i : i + 1]
        others = np.arange(n) != i
        rows[others] = rows[others] - rows[others, i : i + 1] * rows[i]
    return rows[:, n:]
