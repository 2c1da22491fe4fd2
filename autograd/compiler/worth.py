"""The one rule for whether compiling a function will save time. Importing it does not load LLVM.

It goes by counts and not by the clock, so that a program takes the same path on every run.
"""

from __future__ import annotations

SECONDS_PER_OP = 3e-6
"""What Python spends on an eager op on small arrays."""
SECONDS_PER_STEP = 2e-10
"""What an eager run loses on each multiply-add, or on each entry that an op works on."""
SECONDS_TO_COMPILE, MORE_FOR_EACH_OP = 0.03, 2e-4
CALLS_TO_TRACE = 15
"""With the machine code already made, tracing and checking take about this many eager runs."""


def worth_compiling(calls: float, ops: int, arithmetic: float = 0) -> bool:
    """Whether `calls` eager runs would lose more time than compiling takes.

    Each run is about `ops` ops, those of its backward pass included, and `arithmetic`
    multiply-adds. If the number of calls is not known, pass the number made so far: compiling
    then at most doubles the time.

    >>> worth_compiling(10, ops=60), worth_compiling(10_000, ops=60)
    (False, True)
    """
    lost = calls * (ops * SECONDS_PER_OP + arithmetic * SECONDS_PER_STEP)
    return lost > SECONDS_TO_COMPILE + ops * MORE_FOR_EACH_OP
