"""How this thread records: normally, not at all, with checks, or for the compiler."""

from __future__ import annotations

import gc
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Any

clock = count(1)
"""Gives each new node its `order`."""


class Mode(threading.local):
    engine: Any
    """The one way from a node to the code above it: an `Engine`, from `autograd/engine.py`."""
    recording = True
    ordinary = True
    """It records, with the standard engine, so that `engine.keep` would change nothing."""
    nested = False
    """Inside a function that is being differentiated, where a gradient must itself be a node."""
    unrecorded_since = 0
    """When `no_grad` began. Leaves made since then are results, and not the user's parameters."""
    read_only_before = 0
    """Tensors that are older than this must not be written to."""


mode = Mode()


class switched:
    """A block in which the mode has other settings."""

    def __init__(self, **settings: object) -> None:
        if "engine" in settings or not settings.get("recording", True):
            settings["ordinary"] = False
        self.settings = settings

    def __enter__(self) -> None:
        self.before = [(name, getattr(mode, name)) for name in self.settings]
        vars(mode).update(self.settings)

    def __exit__(self, *error: object) -> None:
        vars(mode).update(self.before)


@contextmanager
def no_grad() -> Iterator[None]:
    """Compute without recording: results are new leaves. Also works as a decorator.

    Inside the block, `p -= step` changes the leaf `p` itself.

    >>> from autograd import Value
    >>> with no_grad():
    ...     (Value(3) * 2).inputs
    ()
    """
    since = next(clock) if mode.recording else mode.unrecorded_since
    with switched(recording=False, unrecorded_since=since):
        yield


@contextmanager
def always_recording() -> Iterator[None]:
    """Record, even inside `no_grad`. Also works as a decorator."""
    with switched(recording=True):
        yield


def read_only() -> AbstractContextManager[None]:
    """Like `no_grad`, but `t += v` and `t[i] = v` cannot change a node that exists already."""
    return switched(recording=False, unrecorded_since=0, read_only_before=next(clock))


class collector_paused:
    """For work on a large graph, in which Python's garbage collector would find little to free."""

    def __enter__(self) -> None:
        self.collecting = gc.isenabled()
        if self.collecting:  # if another thread has paused it, that one may end the pause any time
            gc.disable()

    def __exit__(self, *error: object) -> None:
        if self.collecting:
            gc.enable()
