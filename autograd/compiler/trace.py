"""What tracing leaves behind: the ops that ran, with their shapes and none of their numbers."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from autograd.ops.op import Op, Params


class Untraceable(BaseException):
    """Why a function must run eagerly. It passes through the function's own `except Exception`."""


class Port(NamedTuple):
    """The "data" or the "grad" of a node that was there before the trace."""

    node: Any
    field: str


@dataclass(eq=False, slots=True)
class Traced:
    """One number or array in a trace. With no op, it is an input of the program or a constant."""

    op: Op | None
    inputs: tuple[Any, ...]
    """Earlier entries, and plain numbers or arrays."""
    params: Params
    shape: tuple[int, ...]
    dtype: np.dtype
    is_array: bool
    """Whether it was a Tensor, and not a Value."""
    same_as: Any = None
    """What to compile in its place: a constant's numbers, or the traced definition of its op."""
    compared_in: np.dtype | None = None
    """For a comparison or the like, the dtype that its inputs are converted to."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass
class Trace:
    arguments: list[Traced] = field(default_factory=list)
    captured: dict[Traced, Port] = field(default_factory=dict)
    tape: list[Traced] = field(default_factory=list)
    """All the other entries, each after its inputs."""
    guards: list[tuple[Traced, bool]] = field(default_factory=list)
    """The conditions that the function asked about, and how each came out."""
    conditions: list[str] = field(default_factory=list)
    """The same in words."""
    lookups: list[Traced] = field(default_factory=list)
    """Ops at traced indices, whose bounds must be checked even if their results are not used."""
    written: dict[tuple[int, str], tuple[Port, Traced]] = field(default_factory=dict)
    """What each port ends up holding, by its node's id and its field."""
    rebound: set[tuple[int, str]] = field(default_factory=set)
    """Those that were assigned with `=`, and not only changed in place."""
    given_gradient: dict[tuple[int, str], bool] = field(default_factory=dict)
    """For each `.grad` that was assigned: False if it was last cleared."""
    assumed: list[tuple[Any, bool]] = field(default_factory=list)
    """Older nodes whose `has_grad` was asked for, and the answers."""
    seen_by_views: set[tuple[int, str]] = field(default_factory=set)
    """Those that were written to as Tensors, with `p -= step` or the like, so that views follow."""

    def needed_by(self, roots: list[Traced]) -> tuple[list[Traced], list[Traced]]:
        """The tape's entries that the roots and the checks depend on, and the captured ones."""
        needed = {*roots, *self.lookups, *[condition for condition, _ in self.guards]}
        entries = []
        for entry in reversed(self.tape):
            if entry in needed:
                entries.append(entry)
                for x in entry.inputs if entry.same_as is None else (entry.same_as,):
                    if type(x) is Traced:
                        needed.add(x)
        return entries[::-1], [x for x in self.captured if x in needed]


def agree(x: Any, y: Any) -> bool:
    """Whether two numbers or arrays are equal to rounding, in their own precision."""
    x, y = np.asarray(x), np.asarray(y)
    if x.shape != y.shape or np.array_equal(x, y):
        return x.shape == y.shape
    if x.dtype.kind != "f" or y.dtype.kind != "f":
        return False
    tolerance = 1000 * max(np.finfo(x.dtype).eps, np.finfo(y.dtype).eps)
    scale = np.abs(x[np.isfinite(x)]).max(initial=0)
    return bool(np.allclose(x, y, tolerance, tolerance * scale, equal_nan=True))
