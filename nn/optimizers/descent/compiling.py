"""When `minimize` compiles a derivative: in a long run, or in many runs on one function."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

import autograd
from autograd.compiler.worth import CALLS_TO_TRACE, worth_compiling
from autograd.graph.modes import clock
from autograd.transforms import trees

OPS_FOR_EACH_NODE = 3
"""Its own, and about two in the backward pass."""


@dataclass
class Calls:
    """How often one derivative of one function has been called."""

    in_all: int = 0
    in_last_run: int = 0


_calls: WeakKeyDictionary[object, dict[Hashable, Calls]] = WeakKeyDictionary()


def compiled_when_worthwhile(
    derivative: Callable[[np.ndarray], Any], jit: bool | None, f: object, kind: Hashable
) -> Callable[[np.ndarray], Any]:
    """`derivative`, for one run. Earlier runs count if they had the same `f` and `kind`."""
    known = _calls.setdefault(f, {}) if type(f) is FunctionType else {}
    calls = known.setdefault(kind, Calls())
    expected, calls.in_last_run = calls.in_last_run, 0

    def call(x: np.ndarray) -> Any:
        nonlocal derivative, jit
        if jit:
            derivative, jit = autograd.jit(derivative), False
        start = next(clock)
        with autograd.no_grad():  # so that the results are plain numbers, whatever nodes f reads
            result = derivative(x)
        calls.in_all, calls.in_last_run = calls.in_all + 1, calls.in_last_run + 1
        # The machine code is kept from run to run, but each run must trace.
        if jit is None and max(expected, calls.in_last_run) > CALLS_TO_TRACE:
            ops = OPS_FOR_EACH_NODE * (next(clock) - start)
            entries = sum(map(np.size, trees.leaves(result)))
            jit = worth_compiling(calls.in_all, ops, ops * entries) or None
        return result

    return call
