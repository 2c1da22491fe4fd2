"""How this thread records: normally, not at all, with checks, or for the compiler."""

from __future__ import annotations

import gc
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


class Mode(threading.local):
    recording = True
    debugging = False
    nested = False
    """Inside a function that is being differentiated, where a gradient must itself be a node."""
    tracer: Any = None
    """Set while `jit` watches a function run. See `compiler/tracer.py`."""


mode = Mode()

# Empty unless some thread is in an unusual mode. Every op asks, and a list answers far sooner
# than a thread-local does.
unusual: list[None] = []


@contextmanager
def switched(**settings: Any) -> Iterator[None]:
    before = {name: getattr(mode, name) for name in settings}
    vars(mode).update(settings)
    counts = not mode.recording or mode.debugging or mode.tracer is not None
    if counts:
        unusual.append(None)
    try:
        yield
    finally:
        vars(mode).update(before)
        if counts:
            unusual.pop()


def no_grad() -> Any:
    """Compute without recording: results are new leaves. Also works as a decorator.

    Inside the block, `p -= step` changes the leaf `p` itself.

    >>> from autograd import Value
    >>> with no_grad():
    ...     (Value(3) * 2).inputs
    ()
    """
    return switched(recording=False)


def debug() -> AbstractContextManager[None]:
    """Raise `NonFiniteError`, with your source line, as soon as an op makes a NaN or an inf."""
    return switched(debugging=True)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work on a large graph, which has no cycles for Python's collector to keep looking for."""
    collecting = gc.isenabled()
    if collecting:  # if another thread has paused it, that one may end the pause at any moment
        gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
