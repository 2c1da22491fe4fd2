"""The functions that a formula can call."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from autograd import Value
from autograd.ops import elementwise as each
from autograd.ops.op import BUILT_IN

Number = Value | float


class Function(NamedTuple):
    apply: Callable[..., Number]
    arguments: int = 1


FUNCTIONS = {
    name: Function(op, len(op.rules))
    for name, op in BUILT_IN.items()
    if op.elementwise and not (op.discrete or op.symbol) and name not in ("patch", "where")
}
FUNCTIONS |= {name.replace("arc", "a"): function for name, function in FUNCTIONS.items()}
FUNCTIONS |= {
    "ln": Function(each.log),
    "max": Function(each.maximum, 2),
    "min": Function(each.minimum, 2),
    "pow": Function(each.power, 2),
    "σ": Function(each.sigmoid),
    "sgn": Function(each.sign),
    "sec": Function(lambda x: each.divide(1.0, each.cos(x))),
    "csc": Function(lambda x: each.divide(1.0, each.sin(x))),
    "cot": Function(lambda x: each.divide(each.cos(x), each.sin(x))),
}

BRACKETS_OPTIONAL = {"exp", "ln", "log", "log2", "log10", "sgn", "sec", "csc", "cot"} | {
    start + name + end
    for name in ("sin", "cos", "tan")
    for start in ("", "arc")
    for end in ("", "h")
}
"""What textbooks write as in `sin x`. In `σ x` or `step x`, a value may have been forgotten."""


def function_named(word: str) -> str | None:
    """The key in `FUNCTIONS` for a word in any case. Σ is not a capital sigmoid."""
    name = word.lower() if word.isascii() else word
    return name if name in FUNCTIONS else None
