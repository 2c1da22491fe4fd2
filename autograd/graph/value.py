"""`Value`: a node that holds one float. Arithmetic on Values is the forward pass."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any, cast

from autograd.graph.access import Field
from autograd.graph.annotations import Arithmetic, Method
from autograd.graph.conversion import checked_label
from autograd.graph.modes import clock, mode
from autograd.graph.node import Node
from autograd.ops import elementwise as ops
from autograd.ops.op import Op


def record(op: Op, x: Value | None, x_seen: float, y: Value | None, y_seen: float | None) -> Value:
    """Compute `op` on one number or two, and return a new node that remembers how."""
    node = object.__new__(Value)  # with no call of __init__, which makes leaves
    node.op = op
    node._x, node._x_seen = x, x_seen
    node._y, node._y_seen = y, y_seen
    try:
        node._numbers = op.scalar(x_seen) if y_seen is None else op.scalar(x_seen, y_seen)
    except (ArithmeticError, ValueError):  # Python refuses 1 / 0, where we want NumPy's inf
        node._numbers = op(*node.operands)  # on plain numbers, an op only computes
    node._grad = 0.0
    node.label = None
    node.order = next(clock)  # a counter
    # Under `no_grad`, `debug` or `jit`, that mode decides what becomes of the record.
    return node if mode.ordinary else mode.engine.keep(node)


def unary(op: Op) -> Method:
    """The method for an op with one input, such as `x.tanh()`."""
    return cast(Method, lambda x: record(op, x, x._numbers, None, None))


def binary(op: Op) -> tuple[Arithmetic, Arithmetic]:
    """The methods for an operator with a Value on its left, as in `x * 2`, and on its right."""

    def on_the_left(x: Value, y: Any) -> Any:
        if isinstance(y, Value):
            return record(op, x, x._numbers, y, y._numbers)
        if isinstance(y, (float, int)):
            return record(op, x, x._numbers, None, float(y))
        return op(x, y)  # `y` is an array or a Tensor, so the result is a Tensor

    def on_the_right(y: Value, x: Any) -> Any:
        if isinstance(x, (float, int)):
            return record(op, None, float(x), y, y._numbers)
        return op(x, y)

    return cast(Arithmetic, on_the_left), cast(Arithmetic, on_the_right)


class Value(Node):
    """A number that remembers how it was computed.

    >>> a, b = Value(3), Value(2)
    >>> e = (a + b) * (b + 1)
    >>> e.backward()
    >>> e.data, a.grad, b.grad
    (15.0, 3.0, 8.0)
    """

    __slots__ = ("_x", "_x_seen", "_y", "_y_seen")
    _x: Value | None
    """The first input, or None if it was a constant."""
    _x_seen: float
    """The number that the op saw there. A leaf may be changed before the backward pass."""
    _y: Value | None
    _y_seen: float | None
    """The same for the second input. If the op has only one, this is None too."""

    data: Field[float]  # for type checkers
    grad: Field[float]
    shape = ()
    params = MappingProxyType({})  # an op on single numbers has no settings

    def __init__(self, data: float, label: str | None = None, *, trainable: bool = True) -> None:
        self.op = None
        self.order = next(clock)
        self.label = checked_label(label)
        self._trainable = trainable
        self._grad = 0  # an int until something is added, which is how `has_grad` knows
        if type(data) is float:
            self._numbers = data
        else:
            self._numbers = 0.0
            self.data = data  # which converts it, or refuses it

    __add__, __radd__ = binary(ops.add)
    __sub__, __rsub__ = binary(ops.subtract)
    __mul__, __rmul__ = binary(ops.multiply)
    __truediv__, __rtruediv__ = binary(ops.divide)
    __pow__, __rpow__ = binary(ops.power)
    __neg__, __abs__, sqrt = unary(ops.negative), unary(ops.absolute), unary(ops.sqrt)
    exp, log, sin, cos = unary(ops.exp), unary(ops.log), unary(ops.sin), unary(ops.cos)
    tanh, sigmoid, relu = unary(ops.tanh), unary(ops.sigmoid), unary(ops.relu)
    # Any other op can be called as a function, as in `ops.log1p(x)`, and ends in the same `record`.

    @property
    def inputs(self) -> tuple[Value | float, ...]:  # type: ignore[override]
        if self.op is None:
            return ()
        x = self._x_seen if self._x is None else self._x
        if self._y_seen is None:
            return (x,)
        return x, self._y_seen if self._y is None else self._y

    @property
    def operands(self) -> tuple[float, ...]:  # type: ignore[override]
        if self.op is None:
            return ()
        return (self._x_seen,) if self._y_seen is None else (self._x_seen, self._y_seen)

    def __repr__(self) -> str:
        label = "" if self.label is None else f", label={self.label!r}"
        return f"Value(data={self.item():.6g}, grad={self.grad:.6g}{label})"
