"""Python's operators and the array methods, each handed to its op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, Self, cast

import numpy as np

from autograd.ops import elementwise as each
from autograd.ops import indexing, keywords, linalg, logic, numpy_calls, reductions, shapes, sparse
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
    def method(x: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        return op(x, axis=axis, keepdims=keepdims)

    return _with_keywords(method, getattr(np, op.name))


def _with_keywords(ours: Callable[..., Any], theirs: Any = None) -> Any:
    return lambda *args, **kwargs: keywords.call(ours, theirs, args, kwargs)


def _as_in_numpy(*functions: Callable[..., Any]) -> tuple[Method, ...]:
    """Methods that take the arguments of the NumPy functions of their names."""
    return tuple([_with_keywords(numpy_calls.FUNCTIONS[f], f) for f in functions])


def _product(x: Any, y: Any) -> Any:
    if type(x) is not type(y) and (sparse.is_sparse(x) or sparse.is_sparse(y)):
        return sparse.matmul(x, y)
    return linalg.matmul(x, y)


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
    __matmul__, __rmatmul__ = _same_kind(_product, lambda y, x: _product(x, y))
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
    clip, round = _as_in_numpy(np.clip, np.round)
    conjugate = conj = _method(each.identity)

    sum, mean, prod, max, min = _as_in_numpy(np.sum, np.mean, np.prod, np.max, np.min)
    var, std, norm = _as_in_numpy(np.var, np.std, np.linalg.norm)
    cumsum, cumprod = _as_in_numpy(np.cumsum, np.cumprod)
    softmax, log_softmax, logsumexp = _same_kind(
        *map(_with_keywords, (reductions.softmax, reductions.log_softmax, reductions.logsumexp))
    )
    any, all = _along_axis(logic.any_), _along_axis(logic.all_)
    argmax, argmin = _along_axis(logic.argmax), _along_axis(logic.argmin)
    argsort = _with_keywords(numpy_calls.FUNCTIONS[np.argsort], np.argsort)

    ravel, squeeze, swapaxes = _as_in_numpy(np.ravel, np.squeeze, np.swapaxes)
    (flatten,) = _same_kind(_with_keywords(shapes.flatten, np.ravel))
    expand_dims, broadcast_to = _as_in_numpy(np.expand_dims, np.broadcast_to)
    astype, copy, repeat = _as_in_numpy(np.astype, np.copy, np.repeat)
    take, diagonal = _as_in_numpy(np.take, np.diagonal)
    split = _with_keywords(indexing.split)
    dot, outer, trace, diag = _as_in_numpy(np.dot, np.outer, np.trace, np.diag)

    @property
    def T(self) -> Self:
        return shapes.transpose(self)

    @property
    def mT(self) -> Self:
        return linalg.matrix_transpose(self)

    @property
    def real(self) -> Self:
        return self

    @property
    def imag(self) -> Self:
        return each.where(False, self, 0.0)

    def __divmod__(self, other: Any) -> tuple[Self, Self]:
        return self // other, self % other

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> Self:
        return shapes.reshape(self, _spread_out(shape), order, copy=copy)

    def transpose(self, *axes: Any) -> Self:
        return shapes.transpose(self, _spread_out(axes) if axes else None)
