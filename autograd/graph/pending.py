"""Writes to some of a Tensor's entries, held back until the Tensor is used as a whole.

A node for each write would hold a whole array, so filling n entries would take n² memory. Here a
write only notes where its entries now come from. Reading a few entries goes straight to those
sources, and using the whole makes one `write` node for all the writes so far.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np

from autograd.graph.modes import clock
from autograd.graph.node import Node
from autograd.graph.versions import version_at
from autograd.ops import indexing, shapes
from autograd.ops.op import shape_of


class Source(NamedTuple):
    """A node or an array that was written."""

    written: Any
    time: int
    key: indexing.Key | None
    """Where it was written, if a key with no arrays in it says so."""
    seen: Any
    """Its numbers, held as any consumer holds them."""

    def value(self) -> Any:
        return version_at(self.written, self.time)


class Pending:
    """The entries of all the sources are numbered in one series. The first is the old Tensor."""

    def __init__(self, old: Any, layout: np.ndarray) -> None:
        self.sources: list[Source] = []
        self.starts = [0]
        """The number of each source's first entry, and then the next free one."""
        self.entries = np.empty_like(layout, np.int64)
        """For each of the Tensor's entries, the number of the one that it holds now."""
        self.write(self.entries, (...,), old, (...,))

    def write(self, view: np.ndarray, key: indexing.Key, value: Any, place: Any) -> None:
        """Note `view[key] = value`, for a view of `entries`. `place` is that as one basic key."""
        view[key] = self._numbered(len(self.sources), shape_of(value))
        self.sources.append(Source(value, next(clock), place, getattr(value, "_numbers", None)))
        self.starts.append(self.starts[-1] + math.prod(shape_of(value)))

    def _numbered(self, i: int, shape: tuple[int, ...]) -> Any:
        start = self.starts[i]
        return np.arange(start, start + math.prod(shape)).reshape(shape) if shape else start

    def read(self, entries: Any) -> Any:
        """The node or the array that holds some of `entries`, in their shape."""
        first = bisect_right(self.starts, entries.min()) - 1
        if entries.max() < self.starts[first + 1]:
            return self._taken(first, entries)
        parts = self._by_source(entries, np.ones(len(self.sources), bool))
        return indexing.place(parts, entries.shape)

    def whole(self) -> Any:
        """The old Tensor, with each entry that has been written since then in its place."""
        parts, scattered = [], np.zeros(len(self.sources), bool)
        for i, source in enumerate(self.sources[1:], 1):
            value = source.value()
            numbered = self._numbered(i, shape_of(value))
            if source.key is not None and np.all(self.entries[source.key] == numbered):
                parts.append((source.key, value))
            else:
                scattered[i] = True
        parts += self._by_source(self.entries, scattered) if scattered.any() else []
        return indexing.overwrite(self.sources[0].value(), parts)

    def _by_source(self, entries: np.ndarray, wanted: np.ndarray) -> list[tuple[Any, Any]]:
        """A (key, value) for each wanted source: the places that hold its entries, and those."""
        flat = entries.ravel()
        sources = np.searchsorted(self.starts, flat, "right") - 1
        places = np.flatnonzero(wanted[sources])
        places = places[flat[places].argsort(kind="stable")]
        parts = []
        for group in np.split(places, np.flatnonzero(np.diff(sources[places])) + 1):
            if len(group):
                group = group if len(group) > 1 else group[0]
                key = np.unravel_index(group, entries.shape)
                parts.append((key, self._taken(int(np.max(sources[group])), flat[group])))
        return parts

    def _taken(self, i: int, entries: Any) -> Any:
        value, positions = self.sources[i].value(), entries - self.starts[i]
        shape = shape_of(value)
        if not shape:
            return shapes.broadcast_to(value, entries.shape) if entries.shape else value
        if shape == entries.shape and np.array_equal(entries, self._numbered(i, shape)):
            return value
        key = np.unravel_index(positions, shape)
        return indexing.getitem(value, key) if isinstance(value, Node) else value[key]
