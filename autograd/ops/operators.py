"""Python's operators and the array methods, each handed to its op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, Self, cast

import numpy as np

from autograd.ops import elementwise as each
from autograd.ops import indexing, linalg, logic, numpy_calls, reductions, shapes
from autograd.ops.op import N, Op, Operand


class Method(Protocol):
    """The type of a method whose result is the same kind of thing as its object."""

    def __get__(self, x: N, owner: type | None = None, /) -> Callable[..., N]: ...


def _same_kind(*functions: Callable[..., Any]) -> tuple[Method, ...]:
    return cast(tuple[Method, ...], functions)


def _method(op: Op) -> Method:
    def method(*inputs: Any, **params: Any) -> Any:
        return inputs[0]._apply(op, inputs, params)

    method.__name__ = op.name
    return cast(Method, method)


def _comparison(op: Op) -> Callable[[Any, Any], Any]:
    return lambda x, y: x._apply(op, (x, y), {})


def _both_ways(op: Op) -> tuple[Method, ...]:
    return _same_kind(lambda x, y: x._apply(op, (x, y), {}), lambda y, x: y._apply(op, (x, y), {}))


def _equality(op: Op) -> Any:
    def method(self: Any, other: Any) -> Any:
        comparable = isinstance(other, Operand | int | float | list | tuple)
        return op(self, other) if comparable or hasattr(other, "__array__") else NotImplemented

    return method


def _along_axis(op: Op) -> Callable[..., Any]:
    return lambda self, axis=None, *, keepdims=False: op(self, axis=axis, keepdims=keepdims)


def _spread_out(arguments: tuple[Any, ...]) -> Any:
    """NumPy's methods take both `reshape(2, 3)` and `reshape((2, 3))`."""
    return arguments[0] if len(arguments) == 1 else arguments


class Operators(Operand):
    """What nodes, and the symbols that print a rule's formula, can all do."""

    __slots__ = ()
    __hash__ = object.__hash__
    __array_ufunc__ = numpy_calls.call_ufunc
    __array_function__ = numpy_calls.call_function
    __pandas_priority__ = 5000  # above a DataFrame's, so that `frame * tensor` is recorded

    __add__, __radd__ = _both_ways(each.add)
    __sub__, __rsub__ = _both_ways(each.subtract)
    __mul__, __rmul__ = _both_ways(each.multiply)
    __truediv__, __rtruediv__ = _both_ways(each.divide)
    __floordiv__, __rfloordiv__ = _both_ways(each.floor_divide)
    __mod__, __rmod__ = _both_ways(each.remainder)
    __pow__, __rpow__ = _both_ways(each.power)
    __matmul__, __rmatmul__ = _both_ways(linalg.matmul)
    __neg__, __pos__, __abs__ = map(_method, (each.negative, each.identity, each.absolute))

    __eq__, __ne__ = _equality(logic.equal), _equality(logic.not_equal)
    __lt__, __le__ = _comparison(logic.less), _comparison(logic.less_equal)
    __gt__, __ge__ = _comparison(logic.greater), _comparison(logic.greater_equal)
    __and__, __rand__ = _both_ways(logic.both)
    __or__, __ror__ = _both_ways(logic.either)
    __xor__, __rxor__ = _both_ways(logic.differ)
    __invert__, __rshift__ = _method(logic.invert), _method(logic.right_shift)

    sqrt, square, abs = map(_method, (each.sqrt, each.square, each.absolute))
    exp, expm1, logaddexp = map(_method, (each.exp, each.expm1, each.logaddexp))
    log, log1p, log2, log10 = map(_method, (each.log, each.log1p, each.log2, each.log10))
    sin, cos, tan = map(_method, (each.sin, each.cos, each.tan))
    sinh, cosh, tanh = map(_method, (each.sinh, each.cosh, each.tanh))
    arcsin, arccos, arctan = map(_method, (each.arcsin, each.arccos, each.arctan))
    arcsinh, arccosh, arctanh = map(_method, (each.arcsinh, each.arccosh, each.arctanh))
    arctan2, hypot = _method(each.arctan2), _method(each.hypot)
    maximum, minimum = _method(each.maximum), _method(each.minimum)
    sigmoid, softplus, relu = map(_method, (each.sigmoid, each.softplus, each.relu))
    sign, step, floor, ceil = map(_method, (each.sign, each.step, each.floor, each.ceil))
    clip, round = _same_kind(each.clip, each.round_to)
    conjugate = conj = _method(each.identity)

    sum, mean, prod = _same_kind(reductions.sum_, reductions.mean, reductions.prod)
    max, min = _same_kind(reductions.max_, reductions.min_)
    var, std = _same_kind(reductions.var, reductions.std)
    norm, cumsum, logsumexp = _same_kind(reductions.norm, reductions.cumsum, reductions.logsumexp)
    softmax, log_softmax = _same_kind(reductions.softmax, reductions.log_softmax)
    any, all = _along_axis(logic.any_), _along_axis(logic.all_)
    argmax, argmin = _along_axis(logic.argmax), _along_axis(logic.argmin)

    ravel, flatten = _same_kind(shapes.ravel, shapes.flatten)
    squeeze, expand_dims, swapaxes = _same_kind(shapes.squeeze, shapes.expand_dims, shapes.swapaxes)
    broadcast_to, astype = _same_kind(shapes.broadcast_to, shapes.astype)
    copy = _method(each.identity)
    take, diagonal = _same_kind(indexing.take, indexing.diagonal)
    split = indexing.split
    dot, outer, trace, diag = _same_kind(linalg.dot, linalg.outer, linalg.trace, linalg.diag)

    @property
    def T(self) -> Self:
        return shapes.transpose(self)

    @property
    def mT(self) -> Self:
        return linalg.matrix_transpose(self)

    def repeat(self, repeats: Any, axis: int | None = None) -> Self:
        return indexing.rearranged(np.repeat, self, repeats, axis)

    def __divmod__(self, other: Any) -> tuple[Self, Self]:
        return self // other, self % other

    def reshape(self, *shape: Any) -> Self:
        return shapes.reshape(self, _spread_out(shape))

    def transpose(self, *axes: Any) -> Self:
        return shapes.transpose(self, _spread_out(axes) if axes else None)
