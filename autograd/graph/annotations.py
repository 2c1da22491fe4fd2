"""Types that tell an editor what arithmetic on a Value gives. They do nothing at run time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar, overload

import numpy as np

from autograd.graph.tensor import Tensor
from autograd.ops.operators import Method

__all__ = ["Arithmetic", "Method"]

V = TypeVar("V")


class _Bound(Protocol[V]):
    @overload
    def __call__(self, other: Tensor | np.ndarray | Sequence[Any], /) -> Tensor: ...
    @overload
    def __call__(self, other: V | float, /) -> V: ...


class Arithmetic(Protocol):
    """An operator that gives a Value for a Value or a number, and a Tensor for an array."""

    def __get__(self, value: V, owner: type | None = None, /) -> _Bound[V]: ...
