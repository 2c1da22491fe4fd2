"""A kernel as a nest of loops over strided memory, and the choice of how to tile it.

A matrix product is no special case. It is a sum of products in which one factor does not change
along some axis, and working on several rows of that axis at once reuses the factor from a register.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.llvm.native import Target

LARGEST_PANEL = 128 * 1024  # bytes of stack
_CYCLES = {
    "divide": 5,
    "sqrt": 6,
    "exp": 10,
    "tanh": 14,
    "log": 16,
    "log1p": 22,
    "sin": 30,
    "cos": 30,
    "cast": 0.5,
}
WRITES = {"store", "add_to", "store_at", "add_at"}
LONG_OPS = {"exp", "tanh", "log", "log1p", "sin", "cos"}
_CHEAP = {"add", "subtract", "multiply", "maximum", "minimum", "where", "negative", "abs", "copy"}


class Instruction(NamedTuple):
    """`op` is elementwise, or load, literal, total, take, check, or a write: store and add_to at
    the loops' own place, store_at and add_at at a position that is computed."""

    op: str
    dtype: np.dtype
    args: tuple[int, ...] = ()
    """Earlier instructions."""
    detail: Any = None
    """Which pointer to use, or a literal's value."""


@dataclass(frozen=True)
class Loops:
    """For each point of the outer axes: reduce `term` over the inner axes, then run `body`."""

    sizes: tuple[int, ...]
    inner: tuple[bool, ...]
    """For each axis, whether it is reduced. The last axis is the one that vectors lie along."""
    strides: tuple[tuple[int, ...], ...]
    """For each pointer, how far it moves along each axis."""
    term: tuple[Instruction, ...]
    combine: str
    body: tuple[Instruction, ...]
    overlapping: tuple[bool, ...]
    """For each axis, whether its iterations add to the same entries, which threads must not."""

    def reordered(self, order: Sequence[int]) -> Loops:
        """The loops over those axes alone, in that order."""
        each: Any = self.sizes, self.inner, self.overlapping, *self.strides
        sizes, inner, overlapping, *strides = [tuple([x[a] for a in order]) for x in each]
        return Loops(sizes, inner, tuple(strides), self.term, self.combine, self.body, overlapping)


class Tiling(NamedTuple):
    lanes: int
    vectors: int
    """How many vectors to work on side by side, so that one need not wait for another."""
    row_axis: int | None = None
    rows: int = 1
    packed: tuple[int, ...] = ()
    """Pointers whose vectors are first copied side by side, because every row will read them."""
    claims: bool = False
    """Whether to prefetch where a tile writes. A large result may be in another core's cache."""
    column_axis: int | None = None
    columns: int = 1
    """With vectors along a reduced axis, a second axis along which the other factor is reused."""

    def blocks(self) -> list[tuple[int, int]]:
        """The axes besides the last that a tile covers, each with its extent."""
        both = (self.column_axis, self.columns), (self.row_axis, self.rows)
        return [(axis, n) for axis, n in both if axis is not None]


def merged(loops: Loops) -> Loops:
    """The same loops with neighbours made one, wherever every pointer allows it."""
    sizes, overlapping, kept = list(loops.sizes), list(loops.overlapping), [len(loops.sizes) - 1]
    for axis in range(len(sizes) - 2, -1, -1):
        after = kept[-1]
        if loops.inner[axis] == loops.inner[after] and all(
            s[axis] == s[after] * sizes[after] for s in loops.strides
        ):
            sizes[after] *= sizes[axis]
            overlapping[after] |= overlapping[axis]
        else:
            kept.append(axis)
    return replace(loops, sizes=tuple(sizes), overlapping=tuple(overlapping)).reordered(kept[::-1])


def tile(loops: Loops, target: Target) -> Tiling:
    floats = [i.dtype.itemsize for i in loops.term or loops.body if i.dtype.kind == "f"]
    itemsize = max(floats, default=4)
    lanes = min(target.vector_bytes // itemsize, loops.sizes[-1])
    count = math.ceil(loops.sizes[-1] / lanes)
    if not loops.term:
        return Tiling(lanes, min(count, 4) if any(i.op in LONG_OPS for i in loops.body) else 1)
    loads = [i.detail for i in loops.term if i.op == "load" and loops.strides[i.detail][-1]]
    reusing = [
        axis
        for axis, inner in enumerate(loops.inner[:-1])
        if not inner and any(not loops.strides[pointer][axis] for pointer in loads)
    ]
    if not reusing or len(loops.term) > 8:
        strided = any(loops.strides[pointer][-1] != 1 for pointer in loads)
        return Tiling(lanes, 1 if strided else count if count < 8 else 4)
    axis = max(reusing, key=lambda axis: _fitness_for_rows(loops, axis))
    accumulators = target.registers * 3 // 4
    moving = [p for p in loads if loops.strides[p][axis]]
    crossing = [a for a in reusing if any(not loops.strides[p][a] for p in moving)]
    if loops.inner[-1] and crossing:
        other = max(crossing, key=lambda axis: _fitness_for_rows(loops, axis))
        columns = dividing(loops.sizes[other], target.registers // 8)
        rows = dividing(loops.sizes[axis], min(accumulators // columns, 8))
        return Tiling(lanes, 1, axis, rows, column_axis=other, columns=columns)
    vectors = min(count, target.registers // 8)
    if any(loops.overlapping) and not _fitness_for_rows(loops, axis)[0]:
        vectors = min(vectors, math.ceil(count / 2))  # so that threads can share the vectors
    if count % 3 == 0 and count % vectors:
        vectors = 3
    most = min(accumulators // vectors, 8, loops.sizes[axis])
    # A few rows fewer are as quick, and if they divide the axis there is no remainder to compile.
    fitting = [r for r in range(most, 0, -1) if loops.sizes[axis] % r == 0 and r * vectors >= 8]
    rows = fitting[0] if fitting else most
    depth = [a for a, inner in enumerate(loops.inner) if inner]
    packed: tuple[int, ...] = ()
    if len(depth) == 1 and not loops.inner[-1] and loops.sizes[axis] > rows:
        length = loops.sizes[depth[0]]
        if length * vectors * lanes * itemsize <= LARGEST_PANEL:
            packed = tuple(
                p
                for p in loads
                if not loops.strides[p][axis]
                and (
                    loops.strides[p][-1] != 1
                    # Rows far apart crowd into a few sets of the cache.
                    or (
                        length * abs(loops.strides[p][depth[0]]) * itemsize > 32768
                        and loops.sizes[axis] >= 4 * rows
                    )
                )
            )[:1]
    large = not loops.inner[-1] and loops.sizes[axis] * loops.sizes[-1] * itemsize >= 32768
    return Tiling(lanes, vectors, axis, rows, packed, large)


def transposes(along: int, across: int, lanes: int) -> bool:
    """Whether a panel with these strides is filled by transposing squares in registers."""
    return along == 1 != across and lanes > 2 and lanes.bit_count() == 1


def dividing(n: int, most: int) -> int:
    """A little under `most` is as quick, and if it divides n there is no remainder to compile."""
    return next((k for k in range(min(n, most), most // 2, -1) if n % k == 0), min(n, most))


def _fitness_for_rows(loops: Loops, axis: int) -> tuple[bool, int, int]:
    """It should leave threads an axis to share, fill a tile, and have its rows close in memory."""
    others = [a for a in range(len(loops.sizes) - 1) if a != axis and not loops.inner[a]]
    leaves_one = not any(loops.overlapping) or not all(loops.overlapping[a] for a in others)
    apart = sum(abs(loops.strides[i.detail][axis]) for i in loops.term if i.op == "load")
    return leaves_one, min(loops.sizes[axis], 5), -apart


def cycles(loops: Loops, tiling: Tiling) -> float:
    """A rough cost: enough to choose the vector axis, and to decide whether to use threads."""

    def cost(instructions: tuple[Instruction, ...], lanes: int, in_term: bool) -> float:
        total = 0.0
        for op, _, _, detail in instructions:
            if op in ("load", "store", "add_to"):
                stride = loops.strides[detail][-1]
                each = 0.5 if op == "load" else 1
                if stride not in (0, 1):  # lane by lane, and worse if each has its own cache line
                    each *= 2 * lanes * (1 if abs(stride) < 16 else 2 if stride % 512 else 6)
                each += lanes.bit_count() - 1 if stride == 1 else 0  # an odd width takes pieces
                if in_term and detail in tiling.packed:
                    along = loops.strides[detail][loops.inner.index(True)]
                    each = 4 if transposes(along, stride, lanes) else each
                    each = each / loops.sizes[tiling.row_axis or 0] + 0.5 / tiling.rows
                elif in_term and tiling.row_axis is not None:
                    for axis, n in tiling.blocks():
                        each /= 1 if loops.strides[detail][axis] else n
                total += each / (tiling.vectors if stride == 0 else 1)
            elif op in ("take", "add_at", "store_at"):
                total += 2 if loops.strides[detail][-1] else 2 * lanes
            elif op not in ("literal", "total"):
                known = op in _CHEAP or op in _CYCLES or op.startswith(("less", "greater", "equal"))
                total += (
                    _CYCLES.get(op, 0.4)
                    if known and (lanes > 1 or op in _CHEAP)
                    else _lane_by_lane(op) * lanes
                )
        return total

    count = math.ceil(loops.sizes[-1] / tiling.lanes)
    points = math.prod(n for n, inner in zip(loops.sizes[:-1], loops.inner) if not inner)
    terms = math.prod(loops.sizes[:-1]) * count if loops.term else 0
    reducing = terms * max(
        cost(loops.term, tiling.lanes, True),
        3 / (tiling.rows * tiling.columns * tiling.vectors),
        0.5,
    )
    if loops.inner[-1]:
        return reducing + points * (cost(loops.body, 1, False) + 4 + tiling.lanes)
    return reducing + points * count * (cost(loops.body, tiling.lanes, False) + 0.5)


def _lane_by_lane(op: str) -> float:
    slow = op.startswith(("sin", "cos", "tan", "arc", "pow", "exp", "log", "hypot"))
    return 30 if slow else 2 if op in ("divide", "sqrt") else 0.1
