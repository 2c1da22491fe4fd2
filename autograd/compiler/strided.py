"""A view as data: its shape, and where each of its entries lies in its source."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

Shape = tuple[int, ...]


class Strided(NamedTuple):
    """Entry `i` of the view is entry `start + Σ i[axis] × steps[axis]` of the source.

    Both count along the source's axes, since its order in memory is chosen later.
    """

    shape: Shape
    steps: tuple[Shape, ...]
    start: Shape

    def in_memory(self, strides: Sequence[int]) -> tuple[Shape, int]:
        """The view's strides and offset, in a source that has these strides."""
        return tuple([_dot(step, strides) for step in self.steps]), _dot(self.start, strides)

    def then(self, view: Strided) -> Strided:
        """A view of this view, as one view."""
        columns = [[step[axis] for step in self.steps] for axis in range(len(self.start))]
        return Strided(
            view.shape,
            tuple([tuple([_dot(step, column) for column in columns]) for step in view.steps]),
            tuple([n + _dot(view.start, column) for n, column in zip(self.start, columns)]),
        )

    def overlapping(self) -> list[bool]:
        """For each axis, whether two places along it can share an entry, as windows do."""
        found = [False] * len(self.shape)
        for column in zip(*self.steps):
            moving = sorted((abs(by), i) for i, by in enumerate(column) if by and self.shape[i] > 1)
            if any(by * self.shape[i] > far for (by, i), (far, _) in pairwise(moving)):
                for _, i in moving:
                    found[i] = True
        return found

    def stays_on_axes(self, source: Shape) -> bool:
        """Whether it holds for any order of the source in memory, as a reshape does not."""
        ends = [_dot([n - 1 for n in self.shape], column) for column in zip(*self.steps)]
        return all(start + end < n for start, end, n in zip(self.start, ends, source))

    def positions(self, source: Shape) -> Any:
        """The flat position of each entry, in a row-major source of that shape."""
        strides, offset = self.in_memory(row_major(source))
        grids = np.indices(self.shape, sparse=True) if self.shape else ()
        return sum([grid * stride for grid, stride in zip(grids, strides)], np.array(offset))


def _dot(a: Sequence[int], b: Sequence[int]) -> int:
    return sum([x * y for x, y in zip(a, b)])


def row_major(shape: Shape) -> Shape:
    return tuple([math.prod(shape[i + 1 :]) for i in range(len(shape))])


def _along(source: Shape, *axes: int | None, by: int = 1) -> Shape:
    return tuple([by * axes.count(i) for i in range(len(source))])


def picked(source: Shape, axes: Sequence[int | None]) -> Strided:
    """Those axes of the source, in that order, with a new axis of length 1 for each None."""
    shape = tuple([1 if axis is None else source[axis] for axis in axes])
    return Strided(shape, tuple([_along(source, axis) for axis in axes]), (0,) * len(source))


def whole(source: Shape) -> Strided:
    return picked(source, range(len(source)))


def reshaped(source: Shape, shape: Shape) -> Strided:
    """Unless it only adds or removes axes of length 1, the source must be row-major."""
    if same_order(source, shape):
        long = iter([axis for axis, n in enumerate(source) if n != 1])
        return picked(source, [None if n == 1 else next(long) for n in shape])
    steps = tuple([_along(source, len(source) - 1, by=n) for n in row_major(shape)])
    return Strided(shape, steps, (0,) * len(source))


def same_order(a: Shape, b: Shape) -> bool:
    return [n for n in a if n != 1] == [n for n in b if n != 1]


def sliced(source: Shape, key: tuple[Any, ...]) -> Strided:
    """`source[key]`, for a key with no arrays in it."""
    unnamed = (slice(None),) * (len(source) - sum(k is not None and k is not ... for k in key))
    at = next((i for i, k in enumerate(key) if k is ...), len(key))
    shape, steps = [], []
    start: list[int] = []
    for k in (*key[:at], *unnamed, *key[at + 1 :]):
        axis = len(start)
        if k is None:
            shape.append(1)
            steps.append(_along(source))
        elif type(k) is slice:
            entries = range(source[axis])[k]
            shape.append(len(entries))
            steps.append(_along(source, axis, by=entries.step))
            start.append(entries.start if entries else 0)
        else:
            start.append(k % source[axis])
    return Strided(tuple(shape), tuple(steps), tuple(start))


def windows(source: Shape, axis: Shape, size: Shape, step: Shape) -> Strided:
    shape, steps, start = whole(source)
    counts, moves = list(shape), list(steps)
    for a, n, by in zip(axis, size, step):
        counts[a], moves[a] = (source[a] - n) // by + 1, _along(source, a, by=by)
    return Strided((*counts, *size), (*moves, *[steps[a] for a in axis]), start)


def diagonal(source: Shape, offset: int, axis1: int, axis2: int) -> Strided:
    others = picked(source, [axis for axis in range(len(source)) if axis not in (axis1, axis2)])
    length = max(0, min(source[axis1] + min(offset, 0), source[axis2] - max(offset, 0)))
    start = _along(source, axis2 if offset > 0 else axis1, by=abs(offset) if length else 0)
    return Strided((*others.shape, length), (*others.steps, _along(source, axis1, axis2)), start)
