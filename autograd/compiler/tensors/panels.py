"""A panel: a strip of a product's factor, copied so that its vectors lie side by side.

Every row of the result reads the whole strip, so the copy soon pays for itself.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from autograd.compiler.llvm.assembly import Function, Vector
from autograd.compiler.tensors.loops import transposes


class Strip(NamedTuple):
    start: str
    dtype: np.dtype
    length: int
    along: int
    """The stride from one term of the sum to the next."""
    across: int
    """The stride from one lane to the next."""


def filled_panel(
    f: Function, strip: Strip, pieces: list[tuple[int, int]], side: int
) -> tuple[str, int]:
    """A copy on the stack, and the length of its rows. A piece is a vector's offset and lanes."""
    start, dtype, length, along, across = strip
    pitch = len(pieces) * side
    panel = f.stack_array(dtype, length * pitch)

    def copy_row(k: Vector) -> None:
        source, row = f.offset(start, dtype, k * along), f.offset(panel, dtype, k * pitch)
        for offset, lanes in pieces:
            x = f.load(f.offset(source, dtype, offset * across), dtype, lanes, across)
            f.store(f.offset(row, dtype, offset), x)

    def copy_squares(block: Vector) -> None:
        k = block * side
        k = k.replace(k.compare("gt", length - side), length - side)  # the last may overlap
        source, rows = f.offset(start, dtype, k), f.offset(panel, dtype, k * pitch)
        for offset, lanes in pieces:
            lines = [(offset + min(i, lanes - 1)) * across for i in range(side)]
            square = [f.load(f.offset(source, dtype, line), dtype, side) for line in lines]
            for i, x in enumerate(_transposed(square)):
                f.store(f.offset(rows, dtype, i * pitch + offset), x)

    if length >= side and transposes(along, across, side):
        f.loop(0, math.ceil(length / side), copy_squares)
    else:
        f.loop(0, length, copy_row)
    return panel, pitch


def _transposed(rows: list[Vector]) -> list[Vector]:
    """The columns of a square whose side is a power of two: log₂(side) perfect shuffles."""
    side, half = len(rows), len(rows) // 2
    mixed = [lane for i in range(side) for lane in (i, side + i)]
    for _ in range(half.bit_length()):
        pairs = zip(rows[:half], rows[half:])
        rows = [x.shuffled(part, y) for x, y in pairs for part in (mixed[:side], mixed[side:])]
    return rows
