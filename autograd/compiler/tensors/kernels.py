"""Writing a tiled loop nest as vector code."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from autograd.compiler.llvm import arithmetic
from autograd.compiler.llvm.assembly import INDEX, Function, Vector
from autograd.compiler.plan import ALIGNMENT
from autograd.compiler.tensors.loops import WRITES, Instruction, Loops, Tiling
from autograd.compiler.tensors.panels import Strip, filled_panel

Point = dict[int, Vector]  # the loop variable of each axis


@dataclass(frozen=True)
class LoopKernel:
    loops: Loops
    tiling: Tiling

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:  # each new program looks its kernels up several times
        return hash((self.loops, self.tiling))

    def nest(self) -> list[tuple[int, int]]:
        """The outer loops from the outside in, each as its axis and its step."""
        loops, tiling, last = self.loops, self.tiling, len(self.loops.sizes) - 1
        blocks = dict(tiling.blocks())
        nest = [(a, 1) for a in range(last) if not loops.inner[a] and a not in blocks]
        if not loops.inner[last]:
            nest.append((last, tiling.lanes * tiling.vectors))
        return nest + tiling.blocks()

    def shared(self) -> tuple[int | None, int]:
        """The axis whose iterations threads may share, and how many it has."""
        if any(i.op in ("add_at", "store_at") for i in self.loops.body):
            return None, 1
        turns = [
            (axis, math.ceil(self.loops.sizes[axis] / step))
            for axis, step in self.nest()
            if not self.loops.overlapping[axis] and not self._interleaves(axis)
        ]
        # The outermost that divides evenly, unless a later one has most of the data.
        most = max(turns, key=lambda loop: loop[1], default=(None, 1))
        even = [(a, n) for a, n in turns if n >= 8 or (n % 2 == 0 and 32 * n > most[1])]
        return even[0] if even else most

    def _interleaves(self, axis: int) -> bool:
        """Whether threads that shared this axis would write to the same cache lines throughout."""
        sizes, writes = self.loops.sizes, [i for i in self.loops.body if i.op in WRITES]
        spans = [abs(self.loops.strides[i.detail][axis]) * i.dtype.itemsize for i in writes]
        points = math.prod([n for n, inner in zip(sizes, self.loops.inner) if not inner])
        return points > 16 * sizes[axis] and min(spans, default=0) * sizes[axis] < 2 * ALIGNMENT

    @property
    def parts(self) -> int:
        return self.shared()[1]

    def write(self, f: Function) -> None:
        _Writer(f, self).outer_loops(self.nest(), {}, {})


class _Writer:
    def __init__(self, f: Function, kernel: LoopKernel) -> None:
        self.f, self.loops, self.tiling = f, kernel.loops, kernel.tiling
        axis, parts = kernel.shared()
        self.shared = axis if parts > 1 else None
        self.columns = 1  # of the current tile, whose rows and columns are numbered in one series
        self.last = len(self.loops.sizes) - 1
        self.depth = [axis for axis, inner in enumerate(self.loops.inner) if inner]
        self.pointers = [f.argument(i) for i in range(len(self.loops.strides))]
        self.strides = [list(strides) for strides in self.loops.strides]
        self.known: dict[Any, Any] = {}  # what the current block has already computed

    def outer_loops(self, nest: list[tuple[int, int]], at: Point, widths: dict[int, int]) -> None:
        if not nest:
            self.tile(at, widths)
            return
        (axis, step), f = nest[0], self.f
        whole, rest = divmod(self.loops.sizes[axis], step)

        def block(start: Vector, width: int) -> None:
            here, extents = {**at, axis: start}, {**widths, axis: width}
            if axis == self.last and self.tiling.packed:
                self.with_panel(here, width, lambda: self.outer_loops(nest[1:], here, extents))
            else:
                self.outer_loops(nest[1:], here, extents)

        def blocks(start: Any, stop: Any) -> None:
            f.loop(start, stop, lambda i: block(i * step, step))

        if axis != self.shared:
            if whole:
                blocks(0, whole)
            if rest:
                block(f.constant(whole * step), rest)
            return
        # The caller says which iterations of this loop to run. The remainder is the last.
        start, stop = Vector(f, "%start", INDEX), Vector(f, "%stop", INDEX)
        if not rest:
            blocks(start, stop)
            return
        to_the_end = stop.compare("gt", whole)
        f.when(start.compare("lt", whole), lambda: blocks(start, stop.replace(to_the_end, whole)))
        f.when(to_the_end, lambda: block(f.constant(whole * step), rest))

    def pieces(self, width: int, joined: bool = False) -> list[tuple[int, int]]:
        """The offset and lanes of each vector in a stretch of the last axis.

        Whole vectors may be `joined` into a long one. LLVM splits it again and interleaves the
        halves' instructions, so that a long chain such as exp's always has other work to do.
        """
        pieces, offset = [], 0
        while offset < width:
            sizes = [self.tiling.lanes * n for n in ((4, 2, 1) if joined else (1,))]
            lanes = next((n for n in sizes if n <= width - offset), width - offset)
            pieces.append((offset, lanes))
            offset += lanes
        return pieces

    def with_panel(self, at: Point, width: int, rest_of_nest: Callable[[], None]) -> None:
        f, (p,), (axis,) = self.f, self.tiling.packed, self.depth
        dtype = next(i.dtype for i in self.loops.term if i.op == "load" and i.detail == p)
        self.known = {}
        source = self.address(p, dtype, {**at, axis: f.constant(0)}, 0, 0)
        along, across = self.strides[p][axis], self.strides[p][-1]
        strip = Strip(source, dtype, self.loops.sizes[axis], along, across)
        panel, pitch = filled_panel(f, strip, self.pieces(width), self.tiling.lanes)
        original = self.pointers[p], self.strides[p]
        self.pointers[p] = f.emit(
            f"getelementptr i{8 * dtype.itemsize}, ptr {panel}, {at[self.last] * -1}"
        )
        self.strides[p] = [
            pitch if a == axis else int(a == self.last) for a in range(self.last + 1)
        ]
        rest_of_nest()
        self.pointers[p], self.strides[p] = original

    def tile(self, at: Point, widths: dict[int, int]) -> None:
        f, row_axis, across = self.f, self.tiling.row_axis, self.loops.inner[-1]
        column_axis = self.tiling.column_axis
        self.columns = 1 if column_axis is None else widths[column_axis]
        rows = 1 if row_axis is None else widths[row_axis] * self.columns
        pieces = [(0, 1)] if across else self.pieces(widths[self.last], joined=row_axis is None)
        totals: list[Any] = [None] * len(pieces)
        if self.tiling.claims:
            self.claim(at, rows, widths[self.last])
        if self.loops.term:
            totals = self.reduce_across(at, rows) if across else self.reduce(at, rows, pieces)
        if row_axis is None or rows == 1:
            self.finish(at, pieces, totals)
            return
        # The body may be long, so it is written once and loops over the rows' totals.
        dtype, pitch = totals[0].dtype, len(pieces) * (1 if across else self.tiling.lanes)
        spill = f.stack_array(dtype, rows * pitch)
        slots = [row * pitch + offset for row in range(rows) for offset, _ in pieces]
        for slot, total in zip(slots, totals):
            f.store(f.offset(spill, dtype, slot), total)

        pieces = pieces if across else self.pieces(widths[self.last], joined=True)

        def one_row(row: Vector) -> None:
            start = f.offset(spill, dtype, row * pitch)
            found = [f.load(f.offset(start, dtype, i), dtype, lanes) for i, lanes in pieces]
            here = {**at, row_axis: at[row_axis] + row.op("udiv", self.columns)}
            if column_axis is not None:
                here[column_axis] = at[column_axis] + row.op("urem", self.columns)
            self.finish(here, pieces, found)

        f.loop(0, rows, one_row)

    def claim(self, at: Point, rows: int, width: int) -> None:
        """Ask for the cache lines that the tile will write, to arrive while it computes."""
        self.known = {}
        for op, dtype, _, p in self.loops.body:
            if op == "store" and self.strides[p][-1] == 1:
                line = ALIGNMENT // dtype.itemsize
                straddles = self.strides[p][self.tiling.row_axis or 0] % line
                offsets = [*range(0, width, line), *([width - 1] if straddles else [])]
                for row, offset in product(range(rows), offsets):
                    self.f.prefetch(self.address(p, dtype, at, row, offset), to_write=True)

    def finish(self, at: Point, pieces: list[tuple[int, int]], totals: Sequence[Any]) -> None:
        self.known = {}
        for (offset, lanes), total in zip(pieces, totals):
            self.run(self.loops.body, at, 0, offset, lanes, total)

    def starts(self, rows: int, pieces: list[tuple[int, int]]) -> list[Vector]:
        start, dtype = arithmetic.STARTS[self.loops.combine], self.loops.term[-1].dtype
        return [self.f.constant(start, dtype, lanes) for _ in range(rows) for _, lanes in pieces]

    def accumulate(
        self, axes: list[int], at: Point, rows: int, pieces: Any, totals: Sequence[Vector]
    ) -> list[Vector]:
        """Loop over `axes`, folding a term into each of the tile's totals."""
        if axes:
            return self.f.loop(
                0,
                self.loops.sizes[axes[0]],
                lambda k, *now: self.accumulate(axes[1:], {**at, axes[0]: k}, rows, pieces, now),
                totals,
            )
        self.known = {}
        term, combine, results = self.loops.term, self.loops.combine, []
        fused = combine == "add" and term[-1].op == "multiply"
        spots = [(row, offset, lanes) for row in range(rows) for offset, lanes in pieces]
        for spot, total in zip(spots, totals):
            found = self.run(term[:-1] if fused else term, at, *spot)
            if fused:
                x, y = (found[i] for i in term[-1].args)
                results.append(x.intrinsic("fmuladd", y, total))
            else:
                results.append(arithmetic.apply(combine, total.dtype, total, found[-1]))
        return results

    def reduce(self, at: Point, rows: int, pieces: list[tuple[int, int]]) -> list[Vector]:
        """Each lane has a total of its own."""
        return self.accumulate(self.depth, at, rows, pieces, self.starts(rows, pieces))

    def reduce_across(self, at: Point, rows: int) -> list[Vector]:
        """The vectors lie along a reduced axis, so each row's lanes are combined at the end."""
        f, step, combine = self.f, self.tiling.lanes * self.tiling.vectors, self.loops.combine
        whole, rest = divmod(self.loops.sizes[-1], step)
        by_width: list[dict[int, Vector]] = [{} for _ in range(rows)]
        for first, count, width in ((0, whole, step), (whole, 1, rest)):
            if not count * width:
                continue
            pieces = self.pieces(width, joined=True)
            totals = f.loop(
                first,
                first + count,
                lambda i, *now, pieces=pieces: self.accumulate(
                    self.depth[:-1], {**at, self.last: i * step}, rows, pieces, now
                ),
                self.starts(rows, pieces),
            )
            for i, x in enumerate(totals):
                row = by_width[i // len(pieces)]
                row[x.lanes] = (
                    arithmetic.apply(combine, x.dtype, row[x.lanes], x) if x.lanes in row else x
                )
        ends = [[arithmetic.across_lanes(combine, x) for x in row.values()] for row in by_width]
        return [arithmetic.across_lanes(combine, f.gather(row)) for row in ends]

    def address(self, p: int, dtype: np.dtype, at: Point, row: int, offset: int) -> str:
        strides = self.strides[p]
        if p not in self.known:
            moves = [i * strides[axis] for axis, i in at.items() if strides[axis]]
            self.known[p] = self.f.offset(
                self.pointers[p], dtype, sum(moves[1:], moves[0]) if moves else 0
            )
        return self.f.offset(self.known[p], dtype, self.shift(p, row, offset))

    def shift(self, p: int, row: int, offset: int) -> int:
        """How far a vector of the tile lies from its first."""
        strides, (row, column) = self.strides[p], divmod(row, self.columns)
        down, along = strides[self.tiling.row_axis or 0], strides[self.tiling.column_axis or 0]
        return offset * strides[-1] + row * down + column * along

    def run(
        self,
        code: Sequence[Instruction],
        at: Point,
        row: int,
        offset: int,
        lanes: int,
        total: Any = None,
    ) -> list[Any]:
        """Write the instructions for one vector of a tile."""
        f = self.f
        found: list[Any] = []
        for op, dtype, args, p in code:
            xs, x = [found[i] for i in args], None
            if op == "load":
                strides = self.strides[p]
                key = (p, lanes, self.shift(p, row, offset))
                if key not in self.known:
                    source = self.address(p, dtype, at, row, offset)
                    self.known[key] = f.load(source, dtype, lanes, strides[-1])
                x = self.known[key]
            elif op in ("store", "add_to"):
                target, stride = self.address(p, dtype, at, row, offset), self.strides[p][-1]
                if op == "add_to":
                    xs[0] = arithmetic.apply(
                        "add", dtype, f.load(target, dtype, lanes, stride), xs[0]
                    )
                f.store(target, xs[0], stride)
            elif op in ("take", "add_at", "store_at"):
                x = self.at_positions(op, self.address(p, dtype, at, row, offset), p, dtype, xs)
            elif op == "check":
                f.fail_unless(xs[0])
            elif op == "literal":
                x = f.constant(p, dtype, lanes)
            else:
                x = total if op == "total" else arithmetic.apply(op, dtype, *xs)
            found.append(x)
        return found

    def at_positions(self, op: str, start: str, p: int, dtype: np.dtype, xs: list[Vector]) -> Any:
        """Read or write at computed positions: all at once along a row, and else lane by lane,
        since two lanes may name one entry."""
        f, positions = self.f, xs[-1]
        width = positions.lanes if self.strides[p][-1] else 1
        spots = [f.offset(start, dtype, positions.lane(i)) for i in range(positions.lanes // width)]
        if op == "take":
            return f.gather([f.load(spot, dtype, width) for spot in spots])
        for i, spot in enumerate(spots):
            new = xs[0] if width > 1 else xs[0].lane(i)
            if op == "add_at":
                new = arithmetic.apply("add", dtype, f.load(spot, dtype, width), new)
            f.store(spot, new)
        return None
