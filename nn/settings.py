"""Checks on the settings that users pass, so that a mistake is reported where it was made."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

T = TypeVar("T")


def count(name: str, value: Any, least: int = 1) -> int:
    """A whole number, `least` or more."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def counts(name: str, value: Any, length: int, least: int = 1) -> tuple[int, ...]:
    """A whole number for each of `length` axes, from one for them all or from one for each."""
    values = value if isinstance(value, list | tuple) else [value] * length
    if len(values) != length:
        raise ValueError(f"{name} must be one number, or a tuple of {length}, not {value!r}")
    return tuple([count(name, x, least) for x in values])


def shape_text(shape: tuple[int, ...]) -> str:
    """A shape or a window's size as messages and tables write it, such as 3×4."""
    return "×".join(map(str, shape))


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def amount(name: str, value: Any, below: float = math.inf, zero: bool = True) -> float:
    """A number from 0 (or from just above it) up to, but not including, `below`."""
    if not isinstance(value, Real) or not 0 <= float(value) < below or not (value or zero):
        low = "0 or more" if zero else "above 0"
        high = "" if below == math.inf else f" and below {below:g}"
        raise ValueError(f"{name} must be a number, {low}{high}, not {value!r}")
    return float(value)


def choice(name: str, value: Any, options: Mapping[str, T]) -> T:
    """The option that `value` names, whatever its case, and with or without `_` and `-`."""

    def bare(text: Any) -> str:
        return "".join(filter(str.isalnum, str(text))).lower()

    for key, option in options.items():
        if bare(key) == bare(value):
            return option
    raise ValueError(f"there is no {name} called {value!r}. Choose from {', '.join(options)}")
