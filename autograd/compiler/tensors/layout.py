"""Turning a group of expressions into a kernel call: its vector axis, and its results' layout.

The two go together. A result is laid out along the axis that its kernel vectorises, so the ops on a
batch of 10-class scores run along the batch, where vectors are full.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

from autograd.compiler.llvm import native
from autograd.compiler.plan import Place, Step, new_place
from autograd.compiler.tensors.expressions import Expression
from autograd.compiler.tensors.fusion import Group
from autograd.compiler.tensors.kernels import LoopKernel
from autograd.compiler.tensors.loops import Instruction, Loops, cycles, merged, tile


def place_of(x: Expression) -> Place:
    """Where a computed expression lies. Views are worked out once their source has a layout."""
    chain = []
    while x.place is None and x.args:
        chain.append(x)
        x = x.args[0]
    x.place = x.place or new_place(x.shape, x.dtype)
    for later in reversed(chain):
        later.place = x.place.viewed(later.detail) if later.kind == "view" else x.place
        x = later
    return x.place


class _Code:
    """A group's instructions, with the place and the per-axis strides of each pointer."""

    def __init__(self, group: Group) -> None:
        grid, reduced = group.shape, ()
        if group.reduction:
            grid, reduced = group.reduction.args[0].shape, group.reduction.detail[1]
        axes = [axis for axis, n in enumerate(grid) if n != 1]
        self.sizes = [grid[axis] for axis in axes]
        self.inner = [axis in reduced for axis in axes]
        self.group, self.grid = group, grid
        self.pointers: list[tuple[Any, list[int]]] = []
        self.free: dict[int, Expression] = {}  # pointers to results whose layout is still open
        self.term = self._instructions(group.inner, True) if group.reduction else []
        self.body = self._instructions(group.outer, False)

    def _pointer(self, place: Place, in_term: bool, fixed: bool = False) -> int:
        shape = self.grid if in_term else self.group.shape
        padded = [0] * (len(shape) - len(place.shape))
        padded += [0 if n == 1 or fixed else s for n, s in zip(place.shape, place.strides)]
        moving = iter([] if fixed else [s for s, n in zip(padded, shape) if n != 1])
        strides = [next(moving, 0) if in_term or not inner else 0 for inner in self.inner]
        self.pointers.append((place, strides))
        return len(self.pointers) - 1

    def _instructions(self, members: list[Expression], in_term: bool) -> list[Instruction]:
        code: list[Instruction] = []
        found: dict[Expression, int] = {}

        def add(op: str, x: Expression, args: Any = (), detail: Any = None) -> int:
            code.append(Instruction(op, x.dtype, tuple(args), detail))
            return len(code) - 1

        def read(x: Expression) -> int:
            if x not in found and x.kind == "literal":
                found[x] = add("literal", x, detail=x.detail)
            elif x not in found:
                found[x] = add("load", x, detail=self._pointer(place_of(x), in_term))
            return found[x]

        for x in members:
            if x.kind == "reduce":
                found[x] = add("total", x)
            elif x.kind == "take":
                source = self._pointer(place_of(x.args[0]), in_term, fixed=True)
                found[x] = add("take", x, [read(x.args[1])], source)
            elif x.kind == "put":
                (view, adds), whole = x.detail, place_of(x)
                target = self._pointer(whole.viewed(view) if view else whole, False, fixed=not view)
                op = ("add_to" if adds else "store") if view else "add_at" if adds else "store_at"
                add(op, x, map(read, x.args[1:]), target)
            else:
                found[x] = add(x.detail or x.kind, x, map(read, x.args))
        if in_term and self.group.reduction and not members:
            read(self.group.reduction.args[0])
        for x in self.group.stored if not in_term else ():  # last, since one may overwrite an input
            if x.kind != "put":
                pointer = self._pointer(x.place or new_place(x.shape, x.dtype), False)
                if x.place is None and not x.row_major:
                    self.free[pointer] = x
                x.place = self.pointers[pointer][0]
                add("store", x, [found[x]], pointer)
        return code

    def loops(self) -> Loops:
        """The loops with their axes in the order of the array's."""
        return Loops(
            tuple(self.sizes) or (1,),
            tuple(self.inner) or (False,),
            tuple([tuple(strides) or (0,) for _, strides in self.pointers]),
            tuple(self.term),
            self.group.reduction.detail[0] if self.group.reduction else "",
            tuple(self.body),
        )


def _along(loops: Loops, vector_axis: int, free: tuple[int, ...]) -> tuple[Loops, list[int]]:
    """The loops with one axis moved last, and the strides that free results then get."""
    order = [a for a in range(len(loops.sizes)) if a != vector_axis] + [vector_axis]
    outer = [a for a in order if not loops.inner[a]]
    dense = [0] * len(order)
    for i, a in enumerate(outer):
        dense[a] = math.prod([loops.sizes[later] for later in outer[i + 1 :]])
    strides = [dense if p in free else s for p, s in enumerate(loops.strides)]
    moved = replace(
        loops,
        sizes=tuple(loops.sizes[a] for a in order),
        inner=tuple(loops.inner[a] for a in order),
        strides=tuple(tuple(s[a] for a in order) for s in strides),
    )
    return merged(moved), [s for s, inner in zip(dense, loops.inner) if not inner]


@lru_cache(native.MOST_KERNELS)
def _quickest(
    given: Loops, free: tuple[int, ...], target: native.Target
) -> tuple[float, LoopKernel, list[int]]:
    """The cost, kernel and free results' strides of the best choice of vector axis."""
    outer, options = [n for n, inner in zip(given.sizes, given.inner) if not inner], []
    for axis in range(len(given.sizes))[::-1]:
        loops, dense = _along(given, axis, free)
        tiling = tile(loops, target)
        # Later kernels will want a wide result in its usual order, and a narrow one turned.
        turned, wide = dense[-1:] > [1], bool(outer) and outer[-1] >= 2 * tiling.lanes
        unwanted = turned == wide if wide or not loops.term else False
        penalty = unwanted * len(free) * math.prod(outer) * 2
        options.append((cycles(loops, tiling) + penalty, LoopKernel(loops, tiling), dense))
    return min(options, key=lambda option: option[0])


def kernel_step(group: Group) -> Step:
    code = _Code(group)
    if 0 in code.sizes:
        return Step(None, [])
    cost, kernel, dense = _quickest(code.loops(), tuple(code.free), native.target())
    for x in code.free.values():
        moving = iter(dense)
        x.place = x.place._replace(strides=tuple(0 if n == 1 else next(moving) for n in x.shape))
    return Step(kernel, [place for place, _ in code.pointers], kernel.parts, cost, source=group)
