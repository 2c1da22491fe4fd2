"""Functions that join, split, turn or sort arrays."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from autograd.ops import logic, shapes
from autograd.ops.composed.registry import COMPOSED, implements
from autograd.ops.elementwise import identity, where
from autograd.ops.indexing import as_array, concatenate, flip, getitem, rearranged, split
from autograd.ops.op import shape_of

COMPOSED |= {
    np.hsplit: lambda x, indices_or_sections: split(x, indices_or_sections, min(1, x.ndim - 1)),
    np.vsplit: partial(split, axis=0),
    np.dsplit: partial(split, axis=2),
    np.array_split: partial(split, how=np.array_split),
    np.flipud: partial(flip, axis=0),
    np.fliplr: partial(flip, axis=1),
    np.append: lambda arr, values, axis=None: concatenate([arr, values], axis),
    np.triu: lambda x, k=0: where(np.triu(np.ones(x.shape[-2:], bool), k), x, 0.0),
    np.tril: lambda x, k=0: where(np.tril(np.ones(x.shape[-2:], bool), k), x, 0.0),
}
COMPOSED |= {f: partial(rearranged, f) for f in (np.tile, np.repeat, np.delete)}


def _at_least(theirs: Callable[..., Any]) -> Callable[..., Any]:
    def at_least(*arrays: Any) -> Any:
        found = [shapes.reshape(x, theirs(shapes.outline(x)).shape) for x in map(as_array, arrays)]
        return found[0] if len(found) == 1 else tuple(found)

    return at_least


COMPOSED |= {f: _at_least(f) for f in (np.atleast_1d, np.atleast_2d, np.atleast_3d)}


@implements(np.hstack)
def hstack(arrays: Any) -> Any:
    pieces = [np.atleast_1d(as_array(x)) for x in arrays]
    return concatenate(pieces, axis=min(1, pieces[0].ndim - 1))


@implements(np.vstack)
def vstack(arrays: Any) -> Any:
    return concatenate([np.atleast_2d(as_array(x)) for x in arrays])


@implements(np.dstack)
def dstack(arrays: Any) -> Any:
    return concatenate([np.atleast_3d(as_array(x)) for x in arrays], axis=2)


@implements(np.column_stack)
def column_stack(arrays: Any) -> Any:
    pieces = map(as_array, arrays)
    return concatenate([np.reshape(x, (-1, 1)) if np.ndim(x) < 2 else x for x in pieces], axis=1)


@implements(np.block)
def block(arrays: Any) -> Any:
    """The innermost lists are joined along the last axis, and the next along the one before."""

    def outlines(x: Any) -> Any:
        return type(x)(map(outlines, x)) if isinstance(x, list | tuple) else shapes.outline(x)

    ndim = np.block(outlines(arrays)).ndim  # NumPy checks the arrangement

    def joined(x: Any) -> tuple[Any, int]:
        if not isinstance(x, list):
            return np.reshape(x, (1,) * (ndim - np.ndim(x)) + shape_of(x)), 0
        pieces, axes = zip(*map(joined, x))
        return concatenate(pieces, axes[0] - 1), axes[0] - 1

    return identity(joined(arrays)[0])


@implements(np.broadcast_arrays)
def broadcast_arrays(*arrays: Any) -> tuple[Any, ...]:
    shape = np.broadcast_shapes(*map(np.shape, arrays))
    return tuple([shapes.broadcast_to(as_array(x), shape) for x in arrays])


@implements(np.meshgrid)
def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    lines = [as_array(x) for x in xi]
    grids = np.meshgrid(*map(shapes.outline, lines), sparse=True, indexing=indexing)  # type: ignore[call-overload]
    found: Any = [np.reshape(x, grid.shape) for x, grid in zip(lines, grids)]
    found = found if sparse else broadcast_arrays(*found)
    return tuple(map(np.copy, found) if copy else found)


@implements(np.rollaxis)
def rollaxis(x: Any, axis: int, start: int = 0) -> Any:
    numbered = np.broadcast_to(False, range(x.ndim))  # each axis's length is its number
    return shapes.transpose(x, np.rollaxis(numbered, axis, start).shape)


@implements(np.rot90)
def rot90(x: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    first, second = normalize_axis_tuple(axes, x.ndim)
    for _ in range(k % 4):
        x = shapes.swapaxes(flip(x, second), first, second)
    return x


@implements(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    x, axis = (shapes.ravel(arr), 0) if axis is None else (arr, axis)
    if np.ndim(indices) != x.ndim:
        raise ValueError(
            f"the indices need {x.ndim} axes, as the array has, not {np.ndim(indices)}"
        )
    key = list(np.indices(x.shape, sparse=True))
    key[normalize_axis_index(axis, x.ndim)] = indices
    return getitem(x, tuple(key))


@implements(np.sort)
def sort(x: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    """Every kind of sort gives the same numbers. Entries that tie stay in their order."""
    return take_along_axis(x, logic.argsort(x, axis=axis, stable=True), axis)


@implements(np.partition)
def partition(x: Any, kth: Any, axis: int | None = -1, kind: Any = None) -> Any:
    places = logic.argpartition(x, kth=tuple(np.atleast_1d(kth).tolist()), axis=axis)
    return take_along_axis(x, places, axis)


@implements(np.fill_diagonal)
def fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    marks = np.zeros(a.shape, bool)
    np.fill_diagonal(marks, True, wrap)
    places, val = np.nonzero(marks), as_array(val)
    a[places] = np.ravel(val)[np.arange(len(places[0])) % val.size] if shape_of(val) else val
