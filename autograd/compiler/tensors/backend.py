"""Planning a program on arrays: which kernels run in what order, and where each result lies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from autograd.compiler.llvm.assembly import BOOL, FLOAT
from autograd.compiler.plan import LARGEST_COPY, Buffer, Place, Plan, PlanStep, aligned, new_place
from autograd.compiler.tensors.expressions import Builder, Expression
from autograd.compiler.tensors.fusion import Group, fuse
from autograd.compiler.tensors.instructions import place_of
from autograd.compiler.tensors.layout import Layouts
from autograd.compiler.tensors.loops import WRITES
from autograd.compiler.tensors.splitting import PARTIAL


class TensorBackend(Builder):
    def plan(
        self,
        input_bytes: int,
        guards: Sequence[Expression],
        numbers: Sequence[Expression],
        arrays: Sequence[Expression],
        carried: Sequence[tuple[Expression, Expression]],
    ) -> Plan:
        """`carried` pairs an input with what it becomes for the next run, if all guards hold."""
        checks = []
        if guards:
            passed = guards[0]
            for guard in guards[1:]:
                passed = self.map("and", BOOL, (), passed, guard)
            checks.append(self.check(passed))
        results: dict[Expression, None] = {}
        for x in [*numbers, *arrays, *[new for _, new in carried]]:
            own = x.kind in ("map", "reduce", "take", "put", "call") and x not in results
            own = own and (x.kind != "put" or len(results) >= len(numbers))
            results[x if own else self.fresh_copy(x)] = None
        outputs = list(results)
        block = Buffer(8 * len(numbers), start=input_bytes)
        for i, x in enumerate(outputs):
            x.keep_in_order()
            if i < len(numbers):
                x.place = Place(block, FLOAT, (), (), i)
        returned = len(numbers) + len(arrays)
        groups = fuse(list(self.made.values()), {*outputs, *checks})
        groups = self._carry(groups, dict(zip(outputs[returned:], [old for old, _ in carried])))
        layout = Layouts()
        steps = [step for group in groups for step in _steps(group, layout)]
        steps = _hoisted(steps)
        places = [place_of(x) for x in outputs[:returned]]
        for place in places[len(numbers) :]:
            place.buffer.borrowed = place.buffer.nbytes > LARGEST_COPY
        return Plan(steps, places, _allocate(steps, places, input_bytes + aligned(block.nbytes)))

    def _carry(self, groups: list[Group], carried: dict[Expression, Expression]) -> list[Group]:
        """Write new state over the old where nothing reads that later, and otherwise copy it."""
        reads = {group: {_source(x) for x in group.loads()} for group in groups}
        needed = set().union(*reads.values())
        final = [g for g in groups if g.root in carried and g.root.kind in ("map", "reduce")]
        final = [g for g in final if not needed.intersection(g.stored)]
        last_reader = {x: group for group in final for x in reads[group]}
        in_place = set()
        for group in final:
            inside = {x for member in group.outer if member.kind != "map" for x in member.args}
            inside.update(x for member in group.inner for x in member.args)
            # Only a plain read of the entry about to be written is safe.
            unsafe = {_source(x) for x in group.loads() if x.kind == "view" or x in inside}
            for new in group.stored:
                old = carried.get(new)
                if old is not None and last_reader.get(old, group) is group and old not in unsafe:
                    new.place = old.place
                    in_place.add(new)
        copies = []
        for new, old in carried.items():
            if new not in in_place:
                copy = Expression("map", new.dtype, new.shape, (new,), "copy")
                copy.place = old.place
                copies.append(Group(copy, copy.shape, outer=[copy], stored=[copy]))
        return [group for group in groups if group not in set(final)] + final + copies


def _source(x: Expression) -> Expression:
    while x.kind == "view":
        x = x.args[0]
    return x


def _steps(group: Group, layout: Layouts) -> list[PlanStep]:
    x = group.root
    if x.kind != "call":
        return layout.steps(group)
    x.place = x.place or new_place(x.shape, x.dtype)
    places = [x.place, *map(place_of, x.args)]
    return [PlanStep(x.detail, places, cycles=1e4 + x.place.buffer.nbytes, source=group)]


def _hoisted(steps: list[PlanStep]) -> list[PlanStep]:
    """Find a sum's partial totals as soon as its terms exist, while they are still in the cache.

    Such a step writes only to memory of its own, so it can always run earlier.
    """
    last_write: dict[Buffer, int] = {}
    times = []
    for time, step in enumerate(steps):
        if step.source is PARTIAL:
            read = [i.detail for i in step.kernel.loops.term if i.op in ("load", "take")]
            time = max([last_write.get(step.places[p].buffer, -1) for p in read], default=-1)
        times.append(time)
        last_write.update(dict.fromkeys(_written(step), time))
    return [steps[i] for i in sorted(range(len(steps)), key=times.__getitem__)]


def _written(step: PlanStep) -> list[Buffer]:
    if callable(step.kernel):
        return [step.places[0].buffer]
    return [step.places[i.detail].buffer for i in step.kernel.loops.body if i.op in WRITES]


def _allocate(steps: list[PlanStep], outputs: list[Place], top: int) -> int:
    """Give each buffer its place in the arena, reusing those that no later step will touch."""
    last_use: dict[Buffer, Any] = {p.buffer: step for step in steps for p in step.places}
    free: dict[int, list[int]] = defaultdict(list)
    kept, temporary = {place.buffer for place in outputs}, set()
    for step in [*steps, PlanStep(None, outputs)]:
        buffers = dict.fromkeys(place.buffer for place in step.places)
        for buffer in buffers:
            if buffer.start is None and buffer.contents is None and not buffer.borrowed:
                size = aligned(buffer.nbytes)
                if free[size] and buffer not in kept:
                    buffer.start = free[size].pop()
                else:
                    buffer.start, top = top, top + size
                temporary.add(buffer)
        for buffer in buffers:
            if buffer in temporary and buffer not in kept and last_use[buffer] is step:
                free[aligned(buffer.nbytes)].append(buffer.start or 0)
    return top
