"""The versions of a Tensor that is written to, and the views that share its entries.

A write makes a new node. The Tensor that the user holds *becomes* that node, and what it was before
moves to a new object in its `Versions`. Each earlier consumer finds the version that it saw there,
by the order in which they were made. So the graph stays acyclic, and no pass needs to know of
writes.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any
from weakref import ref

import numpy as np

from autograd.graph.modes import clock
from autograd.ops.op import Op, Params

RECORD = (
    "op", "order", "_shape", "params", "_inputs", "_operands", "_numbers", "_sealed", "_checked",
    "_origin",
)  # fmt: skip
"""What a Tensor takes over from the node that it becomes."""


@dataclass(slots=True)
class Writes:
    latest: int = 0
    """The time of the last write to any Tensor. Nodes made since then need no checking."""


writes = Writes()


class Versions:
    """What a Tensor has been. Only one that is written to, or a view of one, has a history."""

    __slots__ = ("count", "pending", "seen_as", "versions")

    def __init__(self) -> None:
        self.versions: list[Any] = []
        self.seen_as: list[ref[np.ndarray]] = []
        """For a view: the array that each version's consumers hold. It goes when they do."""
        self.count = 0
        """The number of writes, to this Tensor or to its views."""
        self.pending: Any = None
        """Writes to some of the entries, which are not yet a node. See `writes.py`."""


@dataclass(slots=True)
class View:
    """How a Tensor was taken from `base`, whose entries it shares."""

    base: Any
    earlier: View | None
    """For a view of a view, how the first was taken."""
    op: Op
    params: Params
    layout: np.ndarray
    """An array with the strides that NumPy's own view has. Its numbers mean nothing."""
    recorded: bool
    count: int
    """How many writes the base had had when the view's numbers were taken."""

    def is_current(self) -> bool:
        return self.base._history is None or self.base._history.count == self.count

    def of(self, whole: Any) -> Any:
        """The same view of another node or array."""
        steps, view = [self], self.earlier
        while view:
            steps.append(view)
            view = view.earlier
        for step in reversed(steps):
            whole = step.op(whole, **step.params)
        return whole


def view_of(parent: Any, op: Op, params: Params, layout: Any, recording: bool) -> View | None:
    """The link from `op(parent)` to its base, if NumPy's result, `layout`, is a view."""
    if type(layout) is not np.ndarray or not np.may_share_memory(layout, layout_of(parent)):
        return None
    earlier = parent._view
    base = earlier.base if earlier else parent
    recorded = recording and (earlier is None or earlier.recorded)
    count = base._history.count if base._history else 0
    return View(base, earlier, op, params, layout, recorded, count)


def layout_of(tensor: Any) -> np.ndarray:
    return tensor._view.layout if tensor._view else tensor._numbers


def history_of(tensor: Any) -> Versions:
    if tensor._history is None:
        tensor._history = Versions()
    return tensor._history


def note_write(base: Any) -> None:
    """Every view of this Tensor is now out of date."""
    history_of(base).count += 1
    writes.latest = next(clock)


def retire(tensor: Any) -> Any:
    """Move what the Tensor is now to a new object, for its consumers so far, and return that."""
    old = object.__new__(type(tensor))
    for name in (*RECORD, "label", "_grad", "_blank", "_trainable"):
        setattr(old, name, getattr(tensor, name))
    old._view = old._history = None
    history = history_of(tensor)
    history.versions.append(old)
    if tensor._view:
        old._numbers = tensor._numbers.view()
        history.seen_as.append(ref(tensor._numbers if tensor._sealed else old._numbers))
        _forget_unseen(history)
    tensor._grad = None
    tensor.order = writes.latest = next(clock)
    return old


def _forget_unseen(history: Versions) -> None:
    """A view of a weight is taken again after every update, and must not keep every version."""
    if len(history.versions).bit_count() == 1:  # less and less often, while they are all needed
        seen = [i for i, array in enumerate(history.seen_as) if array() is not None]
        history.versions = [history.versions[i] for i in seen]
        history.seen_as = [history.seen_as[i] for i in seen]


def become(tensor: Any, node: Any) -> None:
    """Make a retired Tensor stand for `node`, which was made just now and is of no further use."""
    for name in RECORD:
        setattr(tensor, name, getattr(node, name))
    if tensor._view:
        tensor._numbers = tensor._numbers.view()  # an object of its own, for `seen_as`
    tensor._inputs = versions_at(node._inputs, node.order)


def version_at(x: Any, time: int) -> Any:
    """The node that `x` stood for at that time."""
    view, history = getattr(x, "_view", None), getattr(x, "_history", None)
    if view and x.order < time and not view.is_current():
        return retire(x)  # it is about to be taken again, so it cannot stay in the graph
    if history is None or x.order < time:
        return x
    return history.versions[bisect_left(history.versions, time, key=attrgetter("order")) - 1]


def versions_at(inputs: Sequence[Any], time: int) -> tuple[Any, ...]:
    return tuple([version_at(x, time) for x in inputs])


def earlier_versions(x: Any) -> list[Any]:
    """The nodes that a Tensor stood for before it was written to, the oldest first."""
    history = getattr(x, "_history", None)
    return list(history.versions) if history else []


def first_version(x: Any) -> Any:
    """What a node was when it was made. A Tensor's own `order` moves on with each new version."""
    history = getattr(x, "_history", None)
    return history.versions[0] if history and history.versions and not x._view else x
