"""Turning a group of expressions into kernel calls: the vector axis, and the arrays' layouts.

The two go together. A result is laid out along the axis that its kernel vectorises, so the ops on a
batch of 10-class scores run along the batch, where vectors are full. A factor that a product reads
many times may first be copied, with that axis innermost. We call such an array *turned*.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from autograd.compiler.llvm import native
from autograd.compiler.plan import Place, PlanStep, new_place
from autograd.compiler.strided import Strided, row_major, whole
from autograd.compiler.tensors.expressions import Expression, is_first_write
from autograd.compiler.tensors.fusion import Group, writes_in_order
from autograd.compiler.tensors.instructions import GroupCode, place_of
from autograd.compiler.tensors.loops import Loops, cycles, merged, tile
from autograd.compiler.tensors.splitting import steps_for

CYCLES_TO_TURN = 2  # for each entry
WORTH_TURNING = 4  # reads of each entry


class Turn(NamedTuple):
    """The strides that a pointer would have if its array were turned for one vector axis."""

    pointer: int
    axis: int
    strides: tuple[int, ...]
    cycles: float


class Choice(NamedTuple):
    cycles: float
    loops: Loops
    dense: list[int]
    """The strides of the results whose layout was open."""
    turns: tuple[Turn, ...]


class Layouts:
    def __init__(self) -> None:
        self.copies: dict[tuple[Expression, int], Place] = {}
        """The turned copies made so far, by their source and their innermost axis."""

    def steps(self, group: Group) -> list[PlanStep]:
        if like := _laid_out_like(group):
            group.root.place = place_of(group.root)._replace(strides=place_of(like).strides)
        code = GroupCode(group)
        if 0 in code.sizes:
            return []
        if writes_in_order(group.root):
            return steps_for(merged(code.loops()), [place for place, _ in code.pointers], group)
        offers = self._offers(code)
        choice = _quickest(code.loops(), tuple(code.free), tuple(offers), native.target())
        for x in code.free.values():
            moving = iter(choice.dense)
            strides = tuple([0 if n == 1 else next(moving) for n in x.shape])
            x.place = x.place._replace(strides=strides)
        places, steps = [place for place, _ in code.pointers], []
        for turn in choice.turns:
            source, axis, view, turned = offers[turn]
            places[turn.pointer] = turned.viewed(view)
            if turn.pointer == code.target:
                source.place = turned
            elif (source, axis) in self.copies:
                places[turn.pointer] = self.copies[source, axis].viewed(view)
            else:
                copy = Expression("map", source.dtype, source.shape, (source,), "copy")
                copy.place = self.copies[source, axis] = turned
                steps += self.steps(Group(copy, copy.shape, outer=[copy], stored=[copy]))
        return steps + steps_for(choice.loops, places, group)

    def _offers(self, code: GroupCode) -> dict[Turn, tuple[Expression, int, Strided, Place]]:
        """What could be turned: a factor by copying it, and an array that is still empty freely."""
        arrays = {}
        for p, x in code.factors.items() if len(code.sizes) > 3 else ():  # or a panel is enough
            source, view = (x.args[0], x.detail) if x.kind == "view" else (x, whole(x.shape))
            often = math.prod(code.sizes) >= WORTH_TURNING * math.prod(source.shape)
            if often and len(source.shape) > 1 and view.stays_on_axes(source.shape):
                arrays[p] = source, view
        put = code.group.root
        if code.target is not None and _has_no_layout(put) and not _laid_out_like(code.group):
            arrays[code.target] = put, put.detail[0]
        offers = {}
        for p, (source, view) in arrays.items():
            in_term = p != code.target
            # The pointer's strides in an array that moves along just one of the source's axes.
            units = [place_of(source)._replace(strides=x) for x in whole(source.shape).steps]
            moves = [code.strides_of(unit.viewed(view), in_term) for unit in units]
            summed = [all(inner for inner, by in zip(code.inner, row) if by) for row in moves]
            for axis, column in enumerate(zip(*moves)):
                if sum(map(abs, column)) != 1 or 1 not in column or code.pointers[p][1][axis] == 1:
                    continue
                last = column.index(1)
                known = self.copies.get((source, last)) if in_term else None
                turned = known or _turned(source, last, summed, in_term)
                cost = 0 if known or not in_term else CYCLES_TO_TURN * math.prod(source.shape)
                strides = tuple(code.strides_of(turned.viewed(view), in_term))
                offers[Turn(p, axis, strides, cost)] = source, last, view, turned
        return offers


def _has_no_layout(put: Expression) -> bool:
    spread = len(put.shape) > 2 and put.args[1].shape != ()
    return spread and is_first_write(put) and not put.row_major


def _laid_out_like(group: Group) -> Expression | None:
    """An array that is read just where a new one is written, as a pooling's input is for its
    gradient. The kernels that used the one will want the other in the same order."""
    put = group.root
    if put.kind != "put" or not _has_no_layout(put):
        return None
    read = [x.args[0] for x in group.loads() if x.kind == "view" and x.detail == put.detail[0]]
    return next((x for x in read if x.shape == put.shape), None)


def _turned(x: Expression, last: int, summed: list[bool], copy: bool) -> Place:
    """A place with that axis innermost, and the summed axes outermost so that the others merge."""
    order = sorted(range(len(x.shape)), key=lambda axis: (axis == last, not summed[axis]))
    strides = dict(zip(order, row_major(tuple([x.shape[axis] for axis in order]))))
    place = new_place(x.shape, x.dtype) if copy else place_of(x)
    return place._replace(strides=tuple([strides[axis] for axis in range(len(x.shape))]))


def _along(loops: Loops, vector_axis: int, free: tuple[int, ...]) -> tuple[Loops, list[int]]:
    """The loops with one axis moved last, and the strides that free results then get.

    The other axes follow the order in memory of the array that is touched at the most points.
    """
    sizes, inner = loops.sizes, loops.inner
    given = [s for p, s in enumerate(loops.strides) if p not in free] or [sizes[:1] * len(sizes)]
    main = max(given, key=lambda s: math.prod([n for n, by in zip(sizes, s) if by]))
    order = sorted(
        range(len(sizes)),
        key=lambda a: (a == vector_axis, inner[a] == inner[vector_axis], -abs(main[a]), -sizes[a]),
    )
    outer = [a for a in order if not inner[a]]
    dense = [0] * len(order)
    for a, stride in zip(outer, row_major(tuple([sizes[a] for a in outer]))):
        dense[a] = stride
    strides = tuple([tuple(dense) if p in free else s for p, s in enumerate(loops.strides)])
    moved = replace(loops, strides=strides).reordered(order)
    return merged(moved), [s for s, summed in zip(dense, inner) if not summed]


@lru_cache(native.MOST_KERNELS)
def _quickest(
    given: Loops, free: tuple[int, ...], offers: tuple[Turn, ...], target: native.Target
) -> Choice:
    outer, options = [n for n, inner in zip(given.sizes, given.inner) if not inner], []
    for axis in range(len(given.sizes))[::-1]:
        for turns in dict.fromkeys([(), tuple([turn for turn in offers if turn.axis == axis])]):
            changed = {turn.pointer: turn.strides for turn in turns}
            strides = tuple([changed.get(p, s) for p, s in enumerate(given.strides)])
            loops, dense = _along(replace(given, strides=strides), axis, free)
            tiling = tile(loops, target)
            # Later kernels will want a wide result in its usual order, and a narrow one turned.
            turned, wide = dense[-1:] > [1], bool(outer) and outer[-1] >= 2 * tiling.lanes
            unwanted = turned == wide if wide or not loops.term else False
            # They are also more likely to take windows or slices along a middle axis.
            middle = len(outer) > 3 and 1 in dense[1:-1]
            penalty = (2 * unwanted + middle) * len(free) * math.prod(outer)
            cost = cycles(loops, tiling) + penalty + sum(turn.cycles for turn in turns)
            options.append(Choice(cost, loops, dense, turns))
    return min(options, key=lambda option: option.cycles)
