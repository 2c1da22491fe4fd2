"""`Value`: a node that holds one float."""

from __future__ import annotations

from collections.abc import Callable
from itertools import repeat
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np

import autograd
from autograd.backward import values as scalar_reverse
from autograd.errors import GradientError
from autograd.graph.modes import collector_paused, mode, unusual
from autograd.graph.node import Node, in_place
from autograd.ops import elementwise as each
from autograd.ops.op import BUILT_IN, REFUSED, Op, Params

_NUMBERS = {float, int, np.float64}

IN_BULK = 4096
_blanks: list[Any] = []
_take_blank = _blanks.pop


def _restock() -> Any:
    """Make Values in bulk, so that Python's collector looks them over while they are empty."""
    with collector_paused():
        _blanks.extend(map(object.__new__, repeat(Value, IN_BULK)))
    return object.__new__(Value)


def _recorder(op: Op) -> Callable[..., Any]:
    """The method that applies `op` to one or two Values or numbers and records the result."""
    compute: Any = op.scalar or op.on_floats
    unary = len(op.rules) == 1

    def record(x: Any, y: Any = None) -> Any:
        try:
            node = _take_blank()
        except IndexError:
            node = _restock()
        if type(x) is Value:
            node._x = x
            node._x_data = a = x._data
            x._uses += 1
        elif type(x) in _NUMBERS:
            node._x = None
            node._x_data = a = float(x)
        else:
            return op(x) if unary else op(x, y)
        if type(y) is Value:
            node._y = y
            node._y_data = b = y._data
            y._uses += 1
        elif type(y) is float or unary:
            node._y = None
            node._y_data = b = y
        elif type(y) in _NUMBERS:
            node._y = None
            node._y_data = b = float(y)
        else:
            return op(x, y)
        try:
            node._data = compute(a) if unary else compute(a, b)
        except REFUSED:
            node._data = op.on_floats(a) if unary else op.on_floats(a, b)
        node.op = op
        node._grad = 0.0
        node._uses = 0
        node.label = None
        return autograd.graph.recording.in_mode(node) if unusual else node

    return record


RECORDERS = {
    op: _recorder(op)
    for op in BUILT_IN.values()
    if op.elementwise and len(op.rules) in (1, 2) and all(op.rules)
}
"""The ops that make plain Values."""


def _operator(op: Op) -> tuple[Callable[..., Any], ...]:
    """The methods for `value + other`, `other + value` and `value += other`, and their like."""
    record = RECORDERS[op]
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
    # `_uses` is how often it has been another's `_x` or `_y`: perhaps too many, never too few.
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
        self._uses = 0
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
        plain = type(self) is Value and self.op is not None and seed is None and not unusual
        if not (plain and scalar_reverse.backward(self)):
            super().backward(seed)

    def _apply(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Any:
        if op in RECORDERS and len(inputs) == len(op.rules):
            x, y = inputs[0], inputs[-1]
            if type(x) in _PLAIN and type(y) in _PLAIN:
                return RECORDERS[op](*inputs)
        if op.elementwise and all(isinstance(x, _SCALARS) for x in inputs):
            return autograd.graph.recording.apply_to_values(op, inputs)
        return autograd.graph.recording.apply(op, inputs, params)

    def _gradient(self) -> float:
        return self._grad + 0.0  # never −0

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
        return f"Value(data={self._numbers():.6g}, grad={self._gradient():.6g}{label})"


_PLAIN = {Value, *_NUMBERS}
_SCALARS = (Value, float, int, np.number, np.bool_)


class WideValue(Value):
    """A Value that `scalar_reverse` cannot take: it has three inputs, or one with no rule."""

    __slots__ = ("inputs", "operands")


def count_uses(node: Any) -> None:
    """Start a new node's count of uses, and add to its inputs' counts."""
    if isinstance(node, Value):
        node._uses = int(type(node) is WideValue)  # one too many, so `scalar_reverse` stops at it
    for x in node.inputs:
        if isinstance(x, Value):
            x._uses += 1
