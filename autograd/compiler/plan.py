"""What a back end produces: buffers, and a list of kernel calls on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.strided import Strided, row_major
from autograd.ops.op import Op, Params

ALIGNMENT = 64
LARGEST_COPY = 1 << 16  # bytes; larger arguments and results are used where they lie


@dataclass(eq=False)
class Buffer:
    nbytes: int
    start: int | None = None
    """Where it lies in the arena. A buffer that is `borrowed` lies in the caller's array."""
    contents: np.ndarray | None = None
    """For a constant, which every machine shares."""
    borrowed: bool = False


class Place(NamedTuple):
    """An array in a buffer. The offset and strides count entries, not bytes."""

    buffer: Buffer
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0

    @property
    def byte_offset(self) -> int:
        return self.offset * self.dtype.itemsize

    def viewed(self, view: Strided) -> Place:
        strides, moved = view.in_memory(self.strides)
        return self._replace(shape=view.shape, strides=strides, offset=self.offset + moved)


def new_place(shape: tuple[int, ...], dtype: np.dtype, **where: Any) -> Place:
    return Place(Buffer(math.prod(shape) * dtype.itemsize, **where), dtype, shape, row_major(shape))


def constant_place(array: np.ndarray) -> Place:
    return new_place(array.shape, array.dtype, contents=np.array(array, order="C"))


def aligned(nbytes: int) -> int:
    return -(-nbytes // ALIGNMENT) * ALIGNMENT


class Inputs:
    """Room in the arena for some numbers, side by side to be packed at once, then some arrays."""

    def __init__(self, start: int, contents: Sequence[Any], borrow: bool) -> None:
        arrays = [x for x in contents if x.is_array]
        self.start, self.numbers = start, len(contents) - len(arrays)
        block = Buffer(8 * self.numbers, start=start)
        self.places = [Place(block, np.dtype(float), (), (), i) for i in range(self.numbers)]
        self.end = start + aligned(block.nbytes)
        for x in arrays:
            nbytes = x.size * x.dtype.itemsize
            if borrow and nbytes > LARGEST_COPY:
                self.places.append(new_place(x.shape, x.dtype, borrowed=True))
            else:
                self.places.append(new_place(x.shape, x.dtype, start=self.end))
                self.end += aligned(nbytes)


@dataclass(frozen=True)
class PythonCall:
    """One op that is left to NumPy, in the middle of native code. Equal calls are made once."""

    op: Op
    params: Params = field(compare=False)
    template: tuple[Any, ...] = field(compare=False)
    """The op's inputs: the constants, and `float` or `np.ndarray` for each that is computed."""
    key: Any = None

    def __call__(self, out: np.ndarray, *arrays: np.ndarray) -> None:
        op, given = self.op, iter(arrays)
        inputs = [
            next(given) if x is np.ndarray else next(given).item() if x is float else x
            for x in self.template
        ]
        if op.value is np.matmul:
            op.on_arrays(inputs, {"out": out})
            return
        of_values = not out.shape and not any(isinstance(x, np.ndarray) for x in inputs)
        result = op.on_floats(*inputs) if of_values else op.on_arrays(inputs, self.params)
        if np.shape(result) != out.shape:
            raise ValueError("the result's shape depends on the data")
        out[...] = result


class PlanStep(NamedTuple):
    """One call: `kernel(pointers to the places, 0, parts)`. A `PythonCall` gets arrays."""

    kernel: Any
    places: list[Place]
    parts: int = 1
    """The kernel's outer loop has this many independent iterations, which threads may share."""
    cycles: float = 0
    """A rough estimate of its cost."""
    period: int = 1
    """It runs on one batch in this many, a power of two."""
    source: Any = None
    """What it was made from, for `explain`."""


@dataclass
class Plan:
    steps: list[PlanStep]
    outputs: list[Place]
    """Row-major. The numbers among them, as opposed to the arrays, lie side by side in order."""
    arena_bytes: int
    preset: list[tuple[Place, np.ndarray]] = field(default_factory=list)
    """What a new arena must be filled with."""
