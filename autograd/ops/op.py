"""An op: a function and its derivative, declared once.

A *rule* takes the upstream gradient `g`, the op's result `out` and its inputs, and returns the
contribution to one input's gradient. Rules are written in our own ops, so what goes in decides
what comes out: numbers give the backward pass, nodes give higher orders and the compiler's input,
and symbols give the printed formula.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextvars import Context
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, overload

import numpy as np

Rule = Callable[..., Any]
Params = Mapping[str, Any]

N = TypeVar("N", bound="Operand")

quietly = np.errstate(all="ignore")
_QUIET = Context()  # the same but quicker to enter, for code that needs no other context
_QUIET.run(np.seterr, all="ignore")

_PYTHON_NUMBERS = {float, int, bool}

BUILT_IN: dict[str, Op] = {}


def _on_arrays_only(*inputs: float) -> float:
    raise ArithmeticError


class Operand:
    """Something that takes over when an op is called on it: a node, or a symbol in a formula."""

    __slots__ = ()

    def _apply(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Any:
        raise NotImplementedError

    def _layout(self: Any) -> np.ndarray:
        """An array with the shape, dtype and order in memory that NumPy's own would have."""
        return np.empty(self.shape, self.dtype)

    def _writable(self, array: np.ndarray) -> Any:
        """What `np.zeros_like(self)` and its relatives give, from the array that NumPy would."""
        return array


@dataclass(eq=False, repr=False, slots=True)
class Op:
    """One kind of node. Call it on nodes to record it, or on plain numbers to compute it."""

    name: str
    value: Callable[..., Any]
    """Computes the result from NumPy arrays."""
    rules: tuple[Rule | None, ...] = ()
    """One for each input. None means that no gradient flows to that input."""
    symbol: str = ""
    """How the op is written between its inputs, if it is an operator."""
    scalar: Callable[..., Any] = _on_arrays_only
    """The same as `value`, but quicker on Python floats. Where it raises, `value` is used."""
    elementwise: bool = False
    """Each entry of the result depends on the same entry of each broadcast input."""
    linear: bool = False
    """Linear in all inputs together, so its rules never read their values."""
    product: bool = False
    """Linear in each input separately, like a matrix product."""
    discrete: bool = False
    """The result is a truth value or an integer, which callers get as plain data."""
    views: bool = False
    """In NumPy the result may be a view, which shares its entries with the first input."""
    moves: bool = False
    """Each entry of the result is an entry of an input."""
    selects: bool = False
    """It drops some entries of its inputs, and their NaNs must not reach a gradient."""
    remembered: bool = False
    """Its result keeps the input even under `no_grad`, because a loss will look behind it."""
    shown: int | None = None
    """How many inputs are the user's. Any further ones are our own workings."""

    @overload
    def __call__(self, x: N, /) -> N: ...
    @overload
    def __call__(self, *inputs: Any, **params: Any) -> Any: ...
    def __call__(self, *inputs: Any, **params: Any) -> Any:
        for x in inputs:
            if isinstance(x, Operand):
                return x._apply(self, inputs, params)
        if self.elementwise and _PYTHON_NUMBERS.issuperset(map(type, inputs)):
            return self.on_floats(*inputs)
        return self.on_arrays(inputs, params)

    def on_arrays(self, inputs: Sequence[Any], params: Params) -> Any:
        return _QUIET.copy().run(self.value, *inputs, **params)

    def on_floats(self, *inputs: Any) -> Any:
        try:
            return self.scalar(*inputs)
        except (
            ArithmeticError,
            ValueError,
        ):  # Python refuses 1 / 0 and log(-1), and NumPy does not
            result = self.on_arrays([*map(np.float64, inputs)], {})
            return bool(result) if self.discrete else float(result)

    def differentiable(self, i: int) -> bool:
        """Whether a gradient flows to input `i`."""
        return i < len(self.rules) and self.rules[i] is not None

    def pull(self, i: int, g: Any, out: Any, inputs: Sequence[Any], params: Params) -> Any:
        """The contribution to input `i`, before broadcasting is undone."""
        rule: Any = self.rules[i]
        try:
            return rule(g, out, *inputs, **params)
        except ArithmeticError:
            numbers = [np.float64(x) if type(x) is float else x for x in (g, out, *inputs)]
            with np.errstate(all="ignore"):
                return rule(*numbers, **params)

    def __repr__(self) -> str:
        return f"<op {self.name}>"

    def __str__(self) -> str:
        return self.name

    def __deepcopy__(self, memo: dict[int, Any]) -> Op:
        return self

    def __reduce_ex__(self, protocol: Any) -> Any:
        if BUILT_IN.get(self.name) is self:
            return _built_in, (self.name,)
        return object.__reduce_ex__(self, protocol)


def _built_in(name: str) -> Op:
    return BUILT_IN[name]


def declare(
    name: str, value: Callable[..., Any], *rules: Rule | None, kind: type[Op] = Op, **traits: Any
) -> Op:
    """Add an op to the table of built-in ops."""
    if inspect.isfunction(value) and traits.get("elementwise") and rules:
        inputs = value.__code__.co_argcount
        if len(rules) < inputs:
            raise TypeError(
                f"{name} has {inputs} inputs, so it needs {inputs} rules. One may be None"
            )
    op = BUILT_IN[name] = kind(name, value, rules, **traits)
    return op


class KeepsKind(Protocol):
    """The type of a function that gives a Tensor for a Tensor, and an array for plain data."""

    @overload
    def __call__(self, x: N, /, *args: Any, **settings: Any) -> N: ...
    @overload
    def __call__(self, x: Any, *args: Any, **settings: Any) -> Any: ...


def keeps_kind(f: Callable[..., Any]) -> KeepsKind:
    return f


def shape_of(x: Any) -> tuple[int, ...]:
    """The shape of a node, an array or a plain number."""
    return getattr(x, "shape", ())
