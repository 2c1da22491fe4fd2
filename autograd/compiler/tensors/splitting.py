"""Cutting a long reduction into chunks, whose totals a second kernel combines.

A chunk's inputs stay in the cache while each tile of a product reads them. Threads can share the
chunks, and float32 totals lose fewer digits. The cut depends on the loops alone, so results do not
depend on the number of threads.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache

from autograd.compiler.llvm import native
from autograd.compiler.plan import Place, PlanStep, new_place
from autograd.compiler.strided import row_major
from autograd.compiler.tensors.fusion import Group
from autograd.compiler.tensors.kernels import LoopKernel
from autograd.compiler.tensors.loops import Instruction, Loops, cycles, dividing, merged, tile

LONGEST, CHUNK = 2048, 512  # terms that one lane of a product adds up
ROWS, MANY = 128, 16384  # the least for a sum over a batch: rows in a chunk, and entries in all
WORTH_SHARING, SHARES = 50_000, 8  # cycles of a reduction that has no outer loop to share

PARTIAL = "A kernel that finds totals for a later one, a chunk of the terms at a time"


@lru_cache(native.MOST_KERNELS)
def _kernel(loops: Loops, target: native.Target) -> tuple[LoopKernel, float]:
    tiling = tile(loops, target)
    return LoopKernel(loops, tiling), cycles(loops, tiling)


def _step(loops: Loops, places: list[Place], source: object) -> PlanStep:
    kernel, cost = _kernel(loops, native.target())
    return PlanStep(kernel, places, kernel.parts, cost, source=source)


def _chunks(step: PlanStep) -> int:
    loops, tiling = step.kernel.loops, step.kernel.tiling
    depth = math.prod([n for n, inner in zip(loops.sizes, loops.inner) if inner])
    depth //= tiling.lanes if loops.inner[-1] else 1
    if tiling.row_axis is not None and depth > LONGEST:
        return depth // CHUNK
    if _is_over_rows(loops) and depth >= 2 * ROWS and depth * loops.sizes[-1] >= MANY:
        return min(SHARES, depth // ROWS)
    return SHARES if step.parts == 1 and step.cycles > WORTH_SHARING and depth > CHUNK else 1


def _is_over_rows(loops: Loops) -> bool:
    """Whether it sums over the outermost axis of all that it reads, as over a batch. Earlier
    kernels have shared that axis out, so each thread's rows are in its own core's cache."""
    axis = loops.inner.index(True) if loops.term else 0
    read = [loops.strides[i.detail] for i in loops.term if i.op == "load"]
    return bool(read) and not loops.inner[-1] and all(s[axis] == max(s) for s in read)


def steps_for(loops: Loops, places: list[Place], group: Group) -> list[PlanStep]:
    whole = _step(loops, places, group)
    if (wanted := _chunks(whole)) == 1:
        return [whole]
    axis = loops.inner.index(True)
    n = loops.sizes[axis]
    length = dividing(n, max(1, n // wanted))
    outer = [a for a, inner in enumerate(loops.inner) if not inner]
    shape = (-(-n // length), *[loops.sizes[a] for a in outer])
    totals, p = new_place(shape, loops.term[-1].dtype), len(places)
    dense = dict(zip(outer, row_major(shape)[1:]))
    strides = [(s[axis] * length, *s) for s in loops.strides]
    strides.append((totals.strides[0], *[dense.get(a, 0) for a in range(len(loops.sizes))]))
    # The same loops, with a new first axis for the chunks and a last pointer to their totals.
    sizes, inner = (shape[0], *loops.sizes), (False, *loops.inner)
    loops = replace(loops, sizes=sizes, inner=inner, strides=tuple(strides))
    loops = replace(loops, overlapping=(False, *loops.overlapping))
    store = Instruction("total", totals.dtype), Instruction("store", totals.dtype, (0,), p)
    steps = []
    for first, count, terms in ((0, n // length, length), (n // length, 1, n % length)):
        if terms:
            part = (count, *sizes[1 : axis + 1], terms, *sizes[axis + 2 :])
            starts = zip([*places, totals], strides)
            moved = [x._replace(offset=x.offset + first * s[0]) for x, s in starts]
            steps.append(_step(replace(loops, sizes=part, body=store), moved, PARTIAL))
    last = loops.reordered([0, *[a + 1 for a in outer]])
    load = Instruction("load", totals.dtype, (), p)
    last = replace(last, inner=(True, *last.inner[1:]), term=(load,))
    in_body = tuple([(0, *s[1:]) for s in last.strides[:p]])
    last = merged(replace(last, strides=(*in_body, last.strides[p])))
    return [*steps, _step(last, [*places, totals], group)]
