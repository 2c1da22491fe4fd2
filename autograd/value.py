"""`Value`: a node that holds one float, and reverse mode on a graph of them."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np

import autograd
from autograd.errors import GradientError
from autograd.graph import forward_order
from autograd.modes import mode, unusual
from autograd.node import Node, in_place
from autograd.op import REFUSED, Op
from autograd.ops import elementwise as each
from autograd.ops.elementwise import unchanged

_blank = object.__new__


def _recorder(op: Op) -> Callable[..., Any]:
    """The method that applies `op` to one or two Values or numbers and records the result."""
    compute: Any = op.scalar
    unary = len(op.rules) == 1

    def record(x: Any, y: Any = None) -> Any:
        node = _blank(Value)
        if type(x) is Value:
            node._x = x
            a = x._data
        elif type(x) is float or type(x) is int:
            node._x = None
            a = float(x)
        else:
            return op(x) if unary else op(x, y)
        if type(y) is Value:
            node._y = y
            b = y._data
        elif type(y) is float or unary:
            node._y = None
            b = y
        elif type(y) is int:
            node._y = None
            b = float(y)
        else:
            return op(x, y)
        try:
            node._data = compute(a) if unary else compute(a, b)
        except REFUSED:
            node._data = op.on_floats(a) if unary else op.on_floats(a, b)
        node.op = op
        node._x_data = a
        node._y_data = b
        node._grad = 0.0
        node._uses = 0
        node.label = None
        return autograd.recording.in_mode(node) if unusual else node

    return record


def _operator(op: Op) -> tuple[Callable[..., Any], ...]:
    """The methods for `value + other`, `other + value` and `value += other`, and their like."""
    record = _recorder(op)
    return record, lambda self, other: record(other, self), in_place(record)


class Value(Node):
    """A number that remembers how it was computed.

    >>> a, b = Value(3), Value(2)
    >>> e = (a + b) * (b + 1)
    >>> e.backward()
    >>> e.data, a.grad, b.grad
    (15.0, 3.0, 8.0)
    """

    # Graphs have millions of these, so the inputs are two fields and not a tuple. `_x` and `_y`
    # are nodes, or None for a constant; `_x_data` and `_y_data` are the numbers that the op saw.
    __slots__ = ("_uses", "_x", "_x_data", "_y", "_y_data")
    _x: Any
    _y: Any
    _x_data: Any
    _y_data: Any
    _uses: int

    shape = ()
    params = MappingProxyType({})

    def __init__(self, data: Any, label: str | None = None) -> None:
        self._data = data if type(data) is float else self._fitted(data)
        self._grad = 0.0
        self.op = None
        self.label = label
        if unusual and mode.tracer:
            mode.tracer.adopt(self)

    # Every op works on a Value. The common ones go straight past the dispatch that Tensors need.
    __add__, __radd__, __iadd__ = _operator(each.add)
    __sub__, __rsub__, __isub__ = _operator(each.subtract)
    __mul__, __rmul__, __imul__ = _operator(each.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operator(each.divide)
    __pow__, __rpow__, __ipow__ = _operator(each.power)
    __neg__, __abs__, sqrt = map(_recorder, (each.negative, each.absolute, each.sqrt))
    exp, log, sin, cos = map(_recorder, (each.exp, each.log, each.sin, each.cos))
    tanh, sigmoid, relu = map(_recorder, (each.tanh, each.sigmoid, each.relu))

    @property
    def inputs(self) -> tuple[Any, ...]:  # type: ignore[override]
        if self.op is None:
            return ()
        x = self._x_data if self._x is None else self._x
        if self._y_data is None:
            return (x,)
        return x, self._y_data if self._y is None else self._y

    @property
    def operands(self) -> tuple[Any, ...]:  # type: ignore[override]
        if self.op is None:
            return ()
        return (self._x_data,) if self._y_data is None else (self._x_data, self._y_data)

    @property
    def dtype(self) -> np.dtype:  # type: ignore[override]
        return np.dtype(bool if self.op and self.op.discrete else float)

    def backward(self, seed: Any = None) -> None:
        if unusual or self.op is None or seed is not None or not _backward(self):
            super().backward(seed)

    def _fitted(self, numbers: Any) -> float:
        if isinstance(numbers, (int, float, Real, np.bool_)):
            return float(numbers)
        if isinstance(numbers, Node):
            raise GradientError(
                "a Value holds a plain number, and taking one from a node would drop its "
                "gradient. Use the node as it is, or its .data"
            )
        if isinstance(numbers, np.ndarray) and numbers.ndim == 0:
            return self._fitted(numbers.item())
        several = isinstance(numbers, np.ndarray | list | tuple)
        repair = "Use Tensor for several" if several else "Convert it to a float first"
        raise TypeError(f"a Value holds one real number, not a {type(numbers).__name__}. {repair}")

    def __repr__(self) -> str:
        label = "" if self.label is None else f", label={self.label!r}"
        return f"Value(data={self._numbers():.6g}, grad={self._grad:.6g}{label})"


class WideValue(Value):
    """A Value that `_backward` cannot take: it has three inputs, or one with no rule."""

    __slots__ = ("inputs", "operands")


def _backward(root: Value) -> bool:
    """Reverse mode on plain Values. It returns False, with no leaf changed, on any other graph.

    A node may pass its gradient on only when it is final, which is when every node that uses it
    has made its contribution. So first count each node's uses, then count them off.
    """
    found: list[Any] = [root]
    try:
        for node in found:
            if type(node) is not Value:
                _forget_uses(root)
                return False
            x = node._x
            if x is not None and x.op is not None:
                if x._uses:
                    x._uses += 1
                else:
                    x._uses, x._grad = 1, 0.0
                    found.append(x)
            y = node._y
            if y is not None and y.op is not None:
                if y._uses:
                    y._uses += 1
                else:
                    y._uses, y._grad = 1, 0.0
                    found.append(y)

        root._grad = 1.0
        final: list[Any] = [root]
        for node in final:
            g, rules, x = node._grad, node.op.rules, node._x
            if x is not None:
                rule = rules[0]
                try:
                    if rule is unchanged:
                        x._grad += g
                    elif node._y_data is None:
                        x._grad += rule(g, node._data, node._x_data)
                    else:
                        x._grad += rule(g, node._data, node._x_data, node._y_data)
                except ArithmeticError:
                    x._grad += _pull_as_numpy(node, 0)
                if x.op is not None:
                    x._uses = left = x._uses - 1
                    if not left:
                        final.append(x)
            y = node._y
            if y is not None:
                rule = rules[1]
                try:
                    if rule is unchanged:
                        y._grad += g
                    else:
                        y._grad += rule(g, node._data, node._x_data, node._y_data)
                except ArithmeticError:
                    y._grad += _pull_as_numpy(node, 1)
                if y.op is not None:
                    y._uses = left = y._uses - 1
                    if not left:
                        final.append(y)
    except BaseException:  # Ctrl-C must not leave counts behind for the next pass
        _forget_uses(root)
        raise
    return True


def _pull_as_numpy(node: Any, i: int) -> float:
    return float(node.op.pull(i, node._grad, node._data, node.operands, {}))


def _forget_uses(root: Value) -> None:
    for node in forward_order(root):
        if isinstance(node, Value):
            node._uses = 0
