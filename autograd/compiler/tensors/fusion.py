"""Grouping expressions into kernels, so that what passes between them stays in registers.

A kernel loops over one shape. At each point it may first do one reduction, and then any number of
elementwise ops. An expression joins a kernel when all that use it are in that kernel already, so
`relu(x @ W + b)` is one kernel, and so is a weight's gradient with its whole Adam update. A
very cheap expression may join several kernels. Any other that several need is stored by the first.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from autograd.compiler.tensors.expressions import Expression, Shape
from autograd.compiler.tensors.loops import LONG_OPS

LARGEST_GROUP, MOST_REPEATS = 64, 3
_CHEAP = ("equal", "greater", "less", "subtract", "negative")


@dataclass(eq=False)
class Group:
    root: Expression
    shape: Shape
    outer: list[Expression] = field(default_factory=list)
    """Computed once for each point of `shape`. The reduction's result is among them."""
    inner: list[Expression] = field(default_factory=list)
    """Computed for each term of the reduction."""
    reduction: Expression | None = None
    stored: list[Expression] = field(default_factory=list)

    def loads(self) -> list[Expression]:
        members = dict.fromkeys([*self.inner, *self.outer])
        return [x for member in members for x in member.args if x not in members]


Home = tuple[Group, bool]
"""A kernel, and whether it is in the terms of its reduction."""


def fuse(expressions: Sequence[Expression], outputs: Collection[Expression]) -> list[Group]:
    """The kernels, in an order in which they can run. What no output needs is left out."""
    users: dict[Expression, list[Expression]] = {x: [] for x in outputs}
    homes: dict[Expression, set[Home]] = {}  # where its args are read
    groups: dict[Group, int] = {}  # from the last to run to the first
    for x in reversed(expressions):
        if x not in users:
            continue
        for arg in x.args:
            users.setdefault(arg, []).append(x)
        if x.kind in ("stored", "literal", "blank"):
            continue
        wanted = {home for user in users[x] for home in homes[user]}
        if x.kind == "view":
            homes[x] = wanted
            continue
        whole = {
            home[0] for user in users[x] if not _reads_in_step(user, x) for home in homes[user]
        }
        few = len(wanted) == 1 or (1 < len(wanted) <= MOST_REPEATS and _is_cheap(x, outputs))
        stored = x in outputs
        if whole or not (few and all(_fits(x, *home, stored) for home in wanted)):
            first = max([group for group, _ in wanted], key=groups.__getitem__, default=None)
            if not first or first in whole or not _can_store(x, first, wanted, outputs):
                first = Group(x, _loop_shape(x))
                groups[first] = len(groups)
            wanted, stored = {(first, False)}, True
        for group, inner in wanted:
            (group.inner if inner else group.outer).insert(0, x)
            if stored and x.kind != "check":
                group.stored.append(x)
            if x.kind == "reduce":
                group.reduction = x
        homes[x] = {(group, inner or x.kind == "reduce") for group, inner in wanted}
    return list(groups)[::-1]


def _can_store(
    x: Expression, first: Group, wanted: set[Home], outputs: Collection[Expression]
) -> bool:
    """Whether the first kernel that needs `x` can compute it, and store it for the others."""
    # One that makes an output may be moved to the end, to write it over its input.
    free = first.root.kind == "map" and first.root not in outputs
    return free and (first, True) not in wanted and _fits(x, first, False, x in outputs)


def _is_cheap(x: Expression, outputs: Collection[Expression]) -> bool:
    """Whether computing it again in each kernel costs less than storing it and loading it."""
    one_large_input = sum(arg.shape == x.shape for arg in x.args) == 1
    cheap = x.detail in _CHEAP or (x.detail == "cast" and x.args[0].dtype == bool)
    return x.kind == "map" and cheap and one_large_input and x not in outputs


def _reads_in_step(user: Expression, x: Expression) -> bool:
    """Whether `user` needs just one entry of `x` at a time."""
    if writes_in_order(user):
        return False
    if user.kind in ("take", "put"):
        return x is not user.args[0]
    return user.kind in ("map", "reduce", "check")


def writes_in_order(x: Expression) -> bool:
    """Of several writes to one computed position the last counts, so their order must be kept."""
    return x.kind == "put" and x.detail == (None, False)


def _fits(x: Expression, group: Group, inner: bool, is_output: bool) -> bool:
    if len(group.inner) + len(group.outer) >= LARGEST_GROUP:
        return False
    if inner and group.reduction:
        shape = group.reduction.args[0].shape
        return x.kind in ("map", "take") and x.shape == shape and not is_output
    if x.kind == "reduce":
        # Row sums come out one at a time, and exp or the like is far quicker on whole vectors.
        grid = x.args[0].shape
        row_sums = len(grid) == 2 and x.detail[1] == (1,) and grid[0] >= 64 and grid[1] >= 16
        costly = row_sums and any(member.detail in LONG_OPS for member in group.outer)
        return x.shape == group.shape and group.reduction is None and not costly
    return x.kind in ("map", "take") and x.shape == group.shape


def _loop_shape(x: Expression) -> Shape:
    if x.kind != "put":
        return x.shape
    view = x.detail[0]
    return view.shape if view else x.args[1].shape
