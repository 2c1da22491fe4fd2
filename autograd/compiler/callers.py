"""Whose code the tracer is serving: the user's, or our own."""

from __future__ import annotations

import sys
import traceback
from types import FrameType

_ON_THE_WAY = ("autograd.graph.", "autograd.ops.operators", "autograd.compiler.")
"""What lies between an operator such as `/` and the tracer."""


def _first_outside(modules: tuple[str, ...]) -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(modules):
        frame = frame.f_back
    return frame


def is_users(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] not in ("autograd", "nn", "viz")


def is_users_operator() -> bool:
    """Whether the user wrote the op that is being traced as one of Python's operators."""
    return is_users(_first_outside(_ON_THE_WAY))


def users_stack_level() -> int:
    """The `stacklevel` at which the caller's warning points to the user's own line."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return next((level for level, frame in enumerate(frames, 1) if is_users(frame)), 1)


def asking_line() -> str:
    frame = _first_outside(("autograd.",))
    return f"line {frame.f_lineno} of {frame.f_code.co_qualname}"
