"""The engine's internal ops, which pictures skip so that they show what the user wrote."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from autograd import Node

T = TypeVar("T")

GUARDS = ("patch", "kink")
"""Ops that return their first input, and only keep a rule right at a single point."""


def is_working(x: object) -> bool:
    return (
        isinstance(x, Node)
        and x.op is not None
        and x.op.name in GUARDS
        and isinstance(x.inputs[0], Node)
        and np.shape(x.operands[0]) == x.shape
    )


def behind(x: T) -> T:
    """The node that a working stands for. Anything else stands for itself."""
    found: Any = x
    while is_working(found):
        found = found.inputs[0]
    return found


def shown_inputs(node: Any) -> Sequence[Any]:
    """A loss also takes its logarithms, computed exactly, and these are not for reading."""
    return node.inputs[: getattr(node.op, "shown", None)]
