"""Which of our functions stands in for which of NumPy's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

COMPOSED: dict[Any, Callable[..., Any]] = {}


def implements(*theirs: Any) -> Callable[[F], F]:
    def register(ours: F) -> F:
        COMPOSED.update(dict.fromkeys(theirs, ours))
        return ours

    return register
