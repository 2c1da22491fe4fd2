"""Noting what a run does to the leaves that were there before it, so that it can be undone."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.engine import Engine
from autograd.graph.modes import clock
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor
from autograd.graph.versions import first_version
from autograd.ops.op import Op, Params

_SLOTS = {"data": "_numbers", "grad": "_grad"}


class Contents:
    """A node's data or gradient at one moment."""

    def __init__(self, node: Any, field: str) -> None:
        self.node, self.slot = node, _SLOTS[field]
        self.held = self.numbers = getattr(node, self.slot)
        self.sealed = field == "data" and getattr(node, "_sealed", False)
        if isinstance(self.held, np.ndarray) and self.held.flags.writeable and not self.sealed:
            self.numbers = self.held.copy()  # the user may change it in place

    def restore(self) -> None:
        if self.numbers is not self.held:
            self.held[...] = self.numbers
        setattr(self.node, self.slot, self.held)
        if self.slot == "_numbers" and isinstance(self.node, Tensor):
            self.node._sealed = self.sealed


class Journal(Engine):
    """An engine that can put the older nodes' `.data` and `.grad` back as they were.

    >>> from autograd import Value
    >>> from autograd.graph.modes import switched
    >>> x, journal = Value(1), Journal()
    >>> with switched(engine=journal):
    ...     x.data = 2
    >>> undone = journal.undo()
    >>> x.data
    1.0
    """

    observed = True

    def __init__(self) -> None:
        self.start = next(clock)
        self.before: dict[tuple[int, str], Contents] = {}
        """By the node's id and the field, for each that may have changed."""
        self.irreversible = False
        """Whether an older Tensor has got a new version, which cannot be undone."""

    def is_older(self, node: Node) -> bool:
        return first_version(node).order < self.start

    def note(self, node: Node, field: str) -> None:
        if (id(node), field) not in self.before and self.is_older(node):
            self.before[id(node), field] = Contents(node, field)

    def read(self, node: Any, field: str) -> Any:
        if field != "peek" and isinstance(node, Tensor):
            self.catch_up(node)
            self.note(node, field)
        return super().read(node, field)

    def write(self, node: Any, field: str, numbers: Any, copy: bool = True) -> None:
        self.note(node, field)
        super().write(node, field, numbers, copy)

    def store_gradient(self, node: Any, g: Any) -> None:
        self.note(node, "grad")
        super().store_gradient(node, g)

    def read_pending(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Tensor | None:
        """An older Tensor is read as a whole, so that a trace depends on it and on no one write."""
        x = inputs[0]
        older = isinstance(x, Tensor) and self.is_older(x._view.base if x._view else x)
        return None if older and not self.irreversible else super().read_pending(op, inputs, params)

    def wrote(self, base: Tensor) -> None:
        self.irreversible |= base.op is not None and self.is_older(base)

    def undo(self) -> dict[tuple[int, str], Contents]:
        """Put everything back. Restoring what this returns does it all again."""
        after = {key: Contents(old.node, key[1]) for key, old in self.before.items()}
        for contents in self.before.values():
            contents.restore()
        return after
