"""A finished trace, compiled: what goes in, what comes out, and the steps in between."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from autograd.compiler import recent
from autograd.compiler.llvm import native
from autograd.compiler.llvm.assembly import FLOAT
from autograd.compiler.lowering import Lowering
from autograd.compiler.plan import ALIGNMENT, Inputs, Place, Plan, PlanStep, aligned, new_place
from autograd.compiler.runtime.driver import CopyRows, Driver, FlushTiny
from autograd.compiler.runtime.threads import thread_count
from autograd.compiler.scalars.backend import NotScalar, ScalarBackend
from autograd.compiler.tensors.backend import TensorBackend
from autograd.compiler.trace import Port, Trace, Traced
from autograd.graph.tensor import Tensor
from autograd.ops.op import shape_of

WORTH_SHARING = 6_000  # cycles of a kernel for each thread
SPREAD_OUT = 1 << 17  # bytes
WORTH_WAKING = 100_000  # cycles of a batch; a single call must be several times longer


class Program:
    """The arena begins with what the function captured, and its arguments come next.

    With `batched`, the arguments are rows of a data set, and what the function assigns stays in
    the arena for the next batch. Otherwise it comes out after the results.
    """

    def __init__(self, trace: Trace, results: Sequence[Traced], batched: bool) -> None:
        written = dict(sorted(trace.written.items(), key=lambda item: _layout_order(item[1][0])))
        nodes, captured = trace.needed_by([*results, *[new for _, new in written.values()]])
        read = {x: trace.captured[x] for x in captured}
        self.written = [port for port, _ in written.values()]
        self.seen_by_views = trace.seen_by_views
        self.assumed = trace.assumed
        self.cleared = {key for key, given in trace.given_gradient.items() if not given}
        self.conditions, self.checks_indices = trace.conditions, bool(trace.lookups)
        self.in_place = written.keys() - trace.rebound
        # Sorted, so that programs which share their state also share its layout.
        state = {_layout_order(port): (port, x) for x, port in read.items()}
        state |= {_layout_order(port): (port, x) for port, x in written.values() if batched}
        state = dict(sorted(state.items()))
        self.ports = [port for port, _ in state.values()]
        self.leaves = [port.node for port in self.ports if port.node.op is None]
        self.state_layout = list(state), list(written)
        outputs = [*results, *[new for _, new in written.values() if not batched]]
        numbers = [x for x in outputs if batched or not x.is_array]
        arrays = [x for x in outputs if not batched and x.is_array]
        self.numbers_out, self.array_dtypes = len(numbers), [x.dtype for x in arrays]

        def plan(builder: Any) -> Plan:
            stored = dict(zip(state, map(builder.stored, self.captured.places)))
            inputs = {x: stored[_layout_order(port)] for x, port in read.items()}
            inputs.update(zip(trace.arguments, map(builder.stored, self.arguments.places)))
            lowering = Lowering(builder, inputs)
            lowering.run(nodes)
            for guard in dict.fromkeys(trace.guards):
                lowering.require(*guard)
            return builder.plan(
                self.arguments.end,
                lowering.guards,
                [builder.reshape(lowering.cast(x, FLOAT), ()) for x in numbers],
                [lowering.cast(x, x.dtype) for x in arrays],
                [
                    (stored[_layout_order(port)], lowering.cast(new, port.node.dtype))
                    for port, new in written.values()
                    if batched
                ],
            )

        def laid_out() -> tuple[Inputs, Inputs, Plan]:
            self.captured = Inputs(0, [x for _, x in state.values()], not batched)
            self.arguments = Inputs(self.captured.end, trace.arguments, not batched)
            if _mostly_scalars(nodes, self.captured.places + self.arguments.places):
                with suppress(NotScalar):
                    return self.captured, self.arguments, plan(ScalarBackend(self.arguments.end))
            return self.captured, self.arguments, plan(TensorBackend())

        slots = {key: i for i, key in enumerate(state)}
        places = [slots.get(_layout_order(port)) for port in (*read.values(), *self.written)]
        settings = [batched, len(trace.arguments), len(results), *places]
        guards = [x for guard in trace.guards for x in guard]
        roots = [*results, *[new for _, new in written.values()]]
        key = recent.description([*trace.arguments, *read], nodes, settings, guards, roots)
        self.captured, self.arguments, self.plan = recent.remembered(key, laid_out)
        self.rows = new_place((), FLOAT, borrowed=True)
        self.data_sets = [new_place((), FLOAT, borrowed=True) for _ in trace.arguments if batched]
        self.steps = [
            *map(self._copy_rows, self.arguments.places, self.data_sets),
            *self.plan.steps,
        ]
        carried = [
            x for key, x in zip(state, self.captured.places) if batched and key[2:] in written
        ]
        self.steps += _flush_steps([x for x in carried if x.shape and x.buffer.nbytes])
        self.cycles = sum(step.cycles + 20 for step in self.steps)
        kernels = [step.kernel for step in self.steps if not callable(step.kernel)]
        self.calls_python = len(kernels) < len(self.steps)
        # Python steps may start NumPy's own threads, which would compete with ours for the cores.
        shared = not self.calls_python and self.cycles > WORTH_WAKING * (1 if batched else 5)
        self.threads = [
            max(1, min(thread_count(), step.parts, int(_weight(step) / WORTH_SHARING)))
            if shared
            else 1
            for step in self.steps
        ]
        self.code = native.compile_kernels([Driver(), *kernels])

    def _copy_rows(self, batch: Place, data: Place) -> PlanStep:
        nbytes, rows = batch.buffer.nbytes, batch.shape[0]
        places, purpose = [batch, data, self.rows], "A kernel that copies the batch's rows"
        return PlanStep(CopyRows(nbytes // rows, rows), places, rows, nbytes / 4, source=purpose)


def _weight(step: PlanStep) -> float:
    """A large array lies in several cores' caches, so one core alone goes through it slowly."""
    largest = max([math.prod(x.shape) * x.dtype.itemsize for x in step.places], default=0)
    return max(step.cycles, largest / 8 if largest >= SPREAD_OUT and step.cycles > 1000 else 0)


def _flush_steps(arrays: list[Place]) -> list[PlanStep]:
    """One step for each stretch of the arena that holds state of one dtype."""
    steps: list[PlanStep] = []
    end = None
    for x in arrays:
        blocks = aligned(x.buffer.nbytes) // ALIGNMENT
        if end == (x.buffer.start, x.dtype):
            steps[-1] = steps[-1]._replace(parts=steps[-1].parts + blocks)
        else:
            purpose = "A kernel that sets nearly subnormal state to 0, once in 32 batches"
            steps.append(PlanStep(FlushTiny(x.dtype), [x], blocks, period=32, source=purpose))
        end = (x.buffer.start or 0) + blocks * ALIGNMENT, x.dtype
    return steps


def _layout_order(port: Port) -> tuple[bool, int, int, str]:
    return isinstance(port.node, Tensor), port.node.order, id(port.node), port.field


def _mostly_scalars(nodes: Sequence[Any], inputs: Sequence[Place]) -> bool:
    """Whether the arrays are so few and small that it is best to treat each entry as a scalar."""
    entries = sum(math.prod(place.shape) for place in inputs if place.shape)
    for node in nodes:
        if node.is_array:
            product = node.op is not None and node.op.product
            entries += node.size * (max(shape_of(node.inputs[0]), default=1) if product else 1)
    return entries <= 4 * len(nodes) + 64
