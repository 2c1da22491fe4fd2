"""Taking entries out of an array and putting pieces into one. Each is the other's rule."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from autograd.ops.elementwise import identity
from autograd.ops.op import Op, Operand, Params, declare, shape_of
from autograd.ops.shapes import ravel, reshape

Key = tuple[Any, ...]
EVERYTHING = slice(None)


@dataclass(frozen=True)
class Slot:
    """In a key, an index that the compiler is tracing. It is the op's nth input."""

    n: int


_PICKING = {np.ndarray, Slot, bool}
_SETTLED = {int, type(None)}


def filled(key: Key, inputs: Sequence[Any]) -> Key:
    if Slot not in map(type, key):
        return key
    return tuple([inputs[k.n] if type(k) is Slot else k for k in key])


def is_basic(key: Key) -> bool:
    """Whether a key has no arrays in it, so that it cannot pick an entry twice."""
    return _PICKING.isdisjoint(map(type, key))


def frozen(key: Any, inputs: list[Any]) -> Key:
    """A key that later changes cannot reach. Indices that are nodes move to `inputs`."""
    parts: list[Any] = []
    for k in key if isinstance(key, tuple) else (key,):
        if isinstance(k, Operand):
            if k.dtype.kind == "f":  # type: ignore[attr-defined]
                raise IndexError(
                    "an index must be an integer or a mask, but this one is a node, which holds "
                    "floats. Use int(node) or node.astype(int)"
                )
            inputs.append(k)
            k = Slot(len(inputs) - 1)
        elif isinstance(k, np.integer):
            k = int(k)
        elif type(k) is slice:
            ends = k.start, k.stop, k.step
            if not _SETTLED.issuperset(map(type, ends)):
                k = slice(*[n if n is None else operator.index(n) for n in ends])
        elif not (k is None or k is ... or isinstance(k, int)):
            k = np.array(k, dtype=None if np.size(k) or isinstance(k, np.ndarray) else int)
        parts.append(k)
    return tuple(parts)


def _scatter(*inputs: Any, keys: Sequence[Key], shape: tuple[int, ...]) -> np.ndarray:
    result = np.zeros(shape, _common_dtype(inputs[: len(keys)]))
    for key, piece in zip(keys, inputs):
        if is_basic(key):
            result[key] += piece
        else:
            np.add.at(result, filled(key, inputs), piece)
    return result


def _join(*inputs: Any, keys: Sequence[Key], shape: tuple[int, ...]) -> np.ndarray:
    result = np.empty(shape, _common_dtype(inputs[: len(keys)]))
    for key, piece in zip(keys, inputs):
        result[filled(key, inputs)] = piece
    return result


def _common_dtype(pieces: Sequence[Any]) -> np.dtype:
    kinds: set[Any] = {getattr(p, "dtype", 0.0) for p in pieces}
    return kinds.pop() if len(kinds) == 1 and 0.0 not in kinds else np.result_type(*kinds)


class Assembly(Op):
    """An op that puts any number of pieces in their places. A piece's gradient is at its place."""

    __slots__ = ()

    def differentiable(self, i: int) -> bool:
        return True

    def pull(self, i: int, g: Any, out: Any, inputs: Sequence[Any], params: Params) -> Any:
        return getitem(g, filled(params["keys"][i], inputs))


class Write(Assembly):
    """The first piece is the whole array, and the others replace entries that do not overlap."""

    __slots__ = ()

    def pull(self, i: int, g: Any, out: Any, inputs: Sequence[Any], params: Params) -> Any:
        if i == 0:
            return overwrite(g, [(filled(key, inputs), 0.0) for key in params["keys"][1:]])
        return Assembly.pull(self, i, g, out, inputs, params)


index = declare(
    "index",
    lambda *inputs, key: np.asarray(inputs[0])[filled(key, inputs)],
    lambda g, out, *inputs, key: place([(filled(key, inputs), g)], shape_of(inputs[0])),
    linear=True,
    views=True,
    moves=True,
)
scatter = declare("scatter", _scatter, kind=Assembly, linear=True)
stack_op = declare("stack", _join, kind=Assembly, linear=True, moves=True)
concatenate_op = declare("concatenate", _join, kind=Assembly, linear=True, moves=True)
write = declare("write", _join, kind=Write, linear=True, selects=True)
diagonal_op = declare(
    "diagonal",
    np.diagonal,
    lambda g, out, x, **which: place([(_diagonal_key(shape_of(x), **which), g)], shape_of(x)),
    linear=True,
    views=True,
)


def getitem(x: Any, key: Any) -> Any:
    """`x[key]`, for any key that NumPy takes."""
    inputs = [x]
    key = frozen(key, inputs)
    return index(*inputs, key=key)


def place(pieces: Sequence[tuple[Any, Any]], shape: tuple[int, ...]) -> Any:
    """Zeros of `shape`, with each (key, piece) added at its key."""
    inputs = [piece for _, piece in pieces]
    keys = tuple([frozen(key, inputs) for key, _ in pieces])
    return scatter(*inputs, keys=keys, shape=shape)


def overwrite(whole: Any, pieces: Sequence[tuple[Any, Any]]) -> Any:
    """A copy of `whole`, with each (key, piece) written at its key."""
    inputs = [whole, *[piece for _, piece in pieces]]
    keys = ((...,), *[frozen(key, inputs) for key, _ in pieces])
    return write(*inputs, keys=keys, shape=shape_of(whole))


def diagonal(x: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    axis1, axis2 = normalize_axis_tuple((axis1, axis2), len(shape_of(x)))
    return diagonal_op(x, offset=offset, axis1=axis1, axis2=axis2)


def _diagonal_key(shape: tuple[int, ...], **which: int) -> Key:
    grids = np.indices(shape, sparse=True)
    return tuple([np.diagonal(np.broadcast_to(grid, shape), **which) for grid in grids])


def as_array(x: Any) -> Any:
    """A node, a Python number or an array. A list may have nodes in it."""
    if isinstance(x, Operand | int | float):
        return x
    if isinstance(x, np.ndarray) and x.dtype == object:
        return as_array(x.tolist())
    return stack(x) if isinstance(x, list | tuple) and x else np.asarray(x)


def _pieces(arrays: Any) -> list[Any]:
    pieces = [as_array(x) for x in arrays]
    if not pieces:
        raise ValueError("there is nothing to join: give at least one array")
    return pieces


def stack(arrays: Any, axis: int = 0) -> Any:
    """Join nodes, arrays or numbers of one shape along a new axis.

    >>> from autograd import Value
    >>> stack([Value(1), Value(2)]).data
    array([1., 2.])
    """
    pieces = _pieces(arrays)
    shapes = list(dict.fromkeys(map(shape_of, pieces)))
    if len(shapes) > 1:
        raise ValueError(f"cannot stack shapes {shapes[0]} and {shapes[1]}: make them all equal")
    axis = normalize_axis_index(axis, len(shapes[0]) + 1)
    keys = tuple([(EVERYTHING,) * axis + (i,) for i in range(len(pieces))])
    return stack_op(*pieces, keys=keys, shape=(*shapes[0][:axis], len(pieces), *shapes[0][axis:]))


def concatenate(arrays: Any, axis: int | None = 0) -> Any:
    pieces = _pieces(arrays)
    if axis is None:
        pieces, axis = [ravel(x) for x in pieces], 0
    first = shape_of(pieces[0])
    axis = normalize_axis_index(axis, len(first))
    before, after, edges = first[:axis], first[axis + 1 :], [0]
    for shape in map(shape_of, pieces):
        if (len(shape), shape[:axis], shape[axis + 1 :]) != (len(first), before, after):
            raise ValueError(
                f"cannot concatenate shapes {first} and {shape} along axis {axis}: "
                "all their other axes must match"
            )
        edges.append(edges[-1] + shape[axis])
    keys = tuple([(EVERYTHING,) * axis + (slice(*span),) for span in pairwise(edges)])
    return concatenate_op(*pieces, keys=keys, shape=(*before, edges[-1], *after))


def split(x: Any, indices_or_sections: Any, axis: int = 0, *, how: Any = np.split) -> list[Any]:
    axis = normalize_axis_index(axis, x.ndim)
    parts = how(np.arange(x.shape[axis]), indices_or_sections)
    spans = [slice(part[0], part[-1] + 1) if len(part) else slice(0) for part in parts]
    return [getitem(x, (EVERYTHING,) * axis + (span,)) for span in spans]


def flip(x: Any, axis: Any = None) -> Any:
    ndim = len(shape_of(x))
    axes = range(ndim) if axis is None else normalize_axis_tuple(axis, ndim)
    return getitem(x, tuple(slice(None, None, -1 if i in axes else 1) for i in range(ndim)))


def take(x: Any, indices: Any, axis: int | None = None, mode: str = "raise") -> Any:
    if mode != "raise":
        n = x.size if axis is None else x.shape[axis]
        indices = {"wrap": np.mod(indices, n), "clip": np.clip(indices, 0, n - 1)}[mode]
    picked = along(ravel(x), 0, indices) if axis is None else along(x, axis, indices)
    return identity(picked) if isinstance(indices, int | np.integer) else picked  # never a view


def along(x: Any, axis: int, index: Any) -> Any:
    """`x[..., index, ...]`, with the index on that axis."""
    return getitem(x, (EVERYTHING,) * normalize_axis_index(axis, len(shape_of(x))) + (index,))


def roll(x: Any, shift: Any, axis: Any = None) -> Any:
    if axis is None:
        return reshape(roll(ravel(x), shift, 0), shape_of(x))
    for by, i in np.broadcast(shift, axis):
        cut = -int(by) % (shape_of(x)[i] or 1)
        x = concatenate([along(x, i, slice(cut, None)), along(x, i, slice(cut))], int(i))
    return x


def rearranged(how: Any, x: Any, *args: Any, **kwargs: Any) -> Any:
    """Apply a NumPy function that only rearranges entries, by applying it to their positions."""
    return take(x, how(np.arange(x.size).reshape(x.shape), *args, **kwargs))
