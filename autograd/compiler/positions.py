"""Lowering a key that has index arrays in it, to flat positions in a row-major array."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from autograd.compiler.llvm.assembly import BOOL, FLOAT, INDEX
from autograd.ops.indexing import Slot


def flat_positions(lowering: Any, node: Any, key: tuple[Any, ...], shape: tuple[int, ...]) -> Any:
    """The flat position of each entry that a key picks, and their shape.

    Traced indices are checked. Where they pick rows, only each row's start has a position.
    """
    b, slots = lowering.b, {i: node.inputs[k.n] for i, k in enumerate(key) if type(k) is Slot}
    at_zero = tuple(np.zeros(slots[i].shape, int) if i in slots else k for i, k in enumerate(key))
    fixed: Any = sum(
        np.broadcast_to(steps * math.prod(shape[axis + 1 :]), shape)[at_zero]
        for axis, steps in enumerate(np.indices(shape, sparse=True))
    )
    axes, picked_shape = {i: _axes_of(at_zero, i, len(shape)) for i in slots}, np.shape(fixed)
    if slots and all(trailing for _, trailing in axes.values()) and (np.diff(fixed) == 1).all():
        fixed = fixed[..., :1]
    positions = b.constant(np.asarray(fixed), INDEX)
    for i, index in slots.items():
        axis, trailing = axes[i]
        n, picked = b.constant(shape[axis], INDEX), lowering.cast(index, INDEX)
        zero = b.constant(0, INDEX)
        negative = b.map("less", BOOL, index.shape, picked, zero)
        picked = b.map(
            "where",
            INDEX,
            index.shape,
            negative,
            b.map("add", INDEX, index.shape, picked, n),
            picked,
        )
        safe = b.map("minimum", INDEX, index.shape, picked, b.constant(shape[axis] - 1, INDEX))
        safe = b.map("maximum", INDEX, index.shape, safe, zero)  # never read outside the array
        inside = b.map("cast", FLOAT, index.shape, b.map("equal", BOOL, index.shape, safe, picked))
        if index.size:
            inside = b.reduce("minimum", inside, tuple(range(index.ndim)), ())
            lowering.guards.append(b.map("cast", BOOL, (), inside))
        stride = b.constant(math.prod(shape[axis + 1 :]), INDEX)
        offsets = b.map("multiply", INDEX, index.shape, safe, stride)
        offsets = b.reshape(offsets, index.shape + (1,) * trailing)
        positions = b.map("add", INDEX, np.shape(fixed), positions, offsets)
    return positions, picked_shape


def _axes_of(key: tuple[Any, ...], i: int, ndim: int) -> tuple[int, int]:
    """The axis that `key[i]` indexes, and how many axes follow the index arrays' in the result."""
    used = [
        0
        if k is None or k is ... or type(k) is bool
        else k.ndim
        if getattr(k, "dtype", 0) == BOOL
        else 1
        for k in key
    ]
    hidden = ndim - sum(used)
    used = [hidden if k is ... else n for k, n in zip(key, used)]
    plain = [k is None or k is ... or type(k) is slice for k in key]
    kept = [(1 if k is None else n) if is_plain else 0 for k, n, is_plain in zip(key, used, plain)]
    first, last = plain.index(False), len(key) - plain[::-1].index(False)
    apart = any(plain[first:last])  # NumPy then moves the index arrays' axes to the front
    return sum(used[:i]), sum(kept[0 if apart else last :]) + ndim - sum(used)
