"""Stand-ins for numbers that only the page will know.

Arithmetic on one adds an instruction to the program, printing one leaves a hole, and an `if` on
one is followed both ways. Whatever would need the number itself, such as `float`, is a TypeError.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from autograd.transforms import trees
from viz.live.cases import Cases
from viz.wording.notation import Unknown

_RENAMED = {
    "absolute": "abs", "rint": "round", "bitwise_and": "minimum", "logical_and": "minimum",
    "bitwise_or": "maximum", "logical_or": "maximum",
}  # fmt: skip
_DEFINED: dict[str, Callable[..., Any]] = {
    "isfinite": lambda x: abs(x) < np.inf,
    "isinf": lambda x: abs(x) == np.inf,
    "isnan": lambda x: x != x,
    "invert": lambda x: x == 0,
    "logical_not": lambda x: x == 0,
    "square": lambda x: x * x,
    "positive": lambda x: x,
    "floor_divide": lambda x, y: np.floor(x / y),
}


def _one(ufunc: np.ufunc, *inputs: Any) -> Any:
    cases = next((x.cases for x in inputs if isinstance(x, Live)), None)
    if cases is None:
        return ufunc(*inputs)
    if ufunc.__name__ in _DEFINED:
        return _DEFINED[ufunc.__name__](*inputs)
    slots = [x.slot if isinstance(x, Live) else cases.program.constant(float(x)) for x in inputs]
    return Live(cases, cases.program.apply(_RENAMED.get(ufunc.__name__, ufunc.__name__), *slots))


def _array_ufunc(_: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    if method == "__call__" and not any(isinstance(x, np.ndarray) for x in inputs):
        return _one(ufunc, *inputs)
    each = np.frompyfunc(lambda *xs: _one(ufunc, *xs), ufunc.nin, 1, identity=ufunc.identity)
    arrays = [np.array(x, object).view(np.ndarray) for x in inputs]
    options = {name: x for name, x in options.items() if name in ("axis", "keepdims")}
    result = getattr(each, method)(*arrays, **options)
    return result.view(LiveArray) if isinstance(result, np.ndarray) else result


class Live(NDArrayOperatorsMixin, Unknown):
    """One number. NumPy's elementwise functions work on it, as the operators do."""

    __slots__ = ("cases", "slot")
    shape, ndim, size, dtype = (), 0, 1, np.dtype(float)
    __array_ufunc__ = _array_ufunc
    __iadd__, __imul__ = NDArrayOperatorsMixin.__add__, NDArrayOperatorsMixin.__mul__

    def __init__(self, cases: Cases, slot: int) -> None:
        self.cases, self.slot = cases, slot

    def __bool__(self) -> bool:
        return self.cases.answer(self.slot)

    def written(self, form: str, digits: int) -> str:
        return self.cases.hole(self.slot, form, digits)

    def __format__(self, form: str) -> str:
        if not (decimals := re.fullmatch(r"\.(\d)f", form)):
            raise TypeError(f"a page cannot write a number as {form!r}")
        return self.written("decimals", int(decimals[1]))


class LiveArray(np.ndarray):
    """An array of `Live`s. A plain one would ask each comparison for its answer at once."""

    __array_ufunc__ = _array_ufunc


def stand_ins(cases: Cases, slots: Any) -> Any:
    """A tree of slots, with each constant's number in its place and a `Live` for any other."""
    constants = cases.program.constants

    def one(slot: int) -> Live | float:
        return constants[slot] if slot in constants else Live(cases, slot)

    def of_leaf(slots: Any) -> Any:
        found = np.frompyfunc(one, 1, 1)(slots)
        return found.view(LiveArray) if np.ndim(slots) else found

    return trees.map_leaves(of_leaf, slots)
