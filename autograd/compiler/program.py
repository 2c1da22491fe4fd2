"""A finished trace, compiled: what goes in, what comes out, and the steps in between."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.compiler.llvm import native
from autograd.compiler.llvm.assembly import FLOAT
from autograd.compiler.lowering import Lowering
from autograd.compiler.plan import ALIGNMENT, Inputs, Place, Plan, Step, aligned, new_place
from autograd.compiler.runtime.driver import CopyRows, Driver, FlushTiny
from autograd.compiler.runtime.threads import thread_count
from autograd.compiler.scalars.backend import NotScalar, ScalarBackend
from autograd.compiler.tensors.backend import TensorBackend
from autograd.compiler.tracer import Field, Tracer
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor
from autograd.graph.value import Value
from autograd.ops.op import shape_of

WORTH_SHARING = 6_000  # cycles of a kernel for each thread
WORTH_WAKING = 100_000  # cycles of a batch; a single call must be several times longer


class Program:
    """The arena begins with what the function captured, and its arguments come next.

    With `batched`, the arguments are rows of a data set, and what the function assigns stays in
    the arena for the next batch. Otherwise it comes out after the results.
    """

    def __init__(self, tracer: Tracer, results: Sequence[Node], batched: bool) -> None:
        written = {
            field: tracer.written[field]
            for field in sorted(tracer.written, key=_layout_order)
            if field.node not in tracer.tape and field.node not in tracer.lifted
        }
        checked = [*tracer.lookups, *[node for node, _ in tracer.guards]]
        nodes, captured = _needed(tracer, [*results, *written.values(), *checked])
        grads = {leaf: Field(node, "_grad") for node, leaf in tracer.grad_inputs.items()}
        read = {x: grads.get(x) or Field(x, "_data") for x in captured}
        for x in [*read, *tracer.arguments, *[field.node for field in written]]:
            tracer.check_dtype(x)
        self.written = list(written)
        self.in_place = set(written) - tracer.rebound
        # Sorted, so that programs which share their state also share its layout.
        self.fields = sorted({*read.values(), *(written if batched else ())}, key=_layout_order)
        self.state_layout = [list(map(_layout_order, x)) for x in (self.fields, written)]
        self.captured = Inputs(0, [field.node._data for field in self.fields], not batched)
        self.arguments = Inputs(self.captured.end, [x._data for x in tracer.arguments], not batched)
        outputs = [*results, *([] if batched else written.values())]
        numbers = [x for x in outputs if batched or not isinstance(x, Tensor | np.ndarray)]
        arrays = [x for x in outputs if not batched and isinstance(x, Tensor | np.ndarray)]
        self.numbers_out, self.array_dtypes = len(numbers), [x.dtype for x in arrays]

        def plan(builder: Any) -> Plan:
            state = dict(zip(self.fields, map(builder.stored, self.captured.places)))
            inputs = {x: state[field] for x, field in read.items()}
            inputs.update(zip(tracer.arguments, map(builder.stored, self.arguments.places)))
            lowering = Lowering(builder, inputs, tracer.same_as)
            lowering.run(nodes)
            for guard in dict.fromkeys(tracer.guards):
                lowering.require(*guard)
            return builder.plan(
                self.arguments.end,
                lowering.guards,
                [builder.reshape(lowering.cast(x, FLOAT), ()) for x in numbers],
                [lowering.cast(x, x.dtype) for x in arrays],
                [(state[f], lowering.cast(x, f.node.dtype)) for f, x in written.items() if batched],
            )

        try:
            scalars = _mostly_scalars(nodes, self.captured.places + self.arguments.places)
            self.plan = plan(ScalarBackend(self.arguments.end) if scalars else TensorBackend())
        except NotScalar:
            self.plan = plan(TensorBackend())
        self.rows = new_place((), FLOAT, borrowed=True)
        self.data_sets = [new_place((), FLOAT, borrowed=True) for _ in tracer.arguments if batched]
        self.steps = [
            *map(self._copy_rows, self.arguments.places, self.data_sets),
            *self.plan.steps,
        ]
        carried = [x for f, x in zip(self.fields, self.captured.places) if batched and f in written]
        self.steps += _flush_steps([x for x in carried if x.shape and x.buffer.nbytes])
        self.cycles = sum(step.cycles + 20 for step in self.steps)
        kernels = [step.kernel for step in self.steps if not callable(step.kernel)]
        self.calls_python = len(kernels) < len(self.steps)
        # Python steps may start NumPy's own threads, which would fight ours for the cores.
        shared = not self.calls_python and self.cycles > WORTH_WAKING * (1 if batched else 5)
        self.threads = [
            max(1, min(thread_count(), step.parts, int(step.cycles / WORTH_SHARING) * shared))
            for step in self.steps
        ]
        self.code = native.compile_kernels([Driver(), *kernels])

    def _copy_rows(self, batch: Place, data: Place) -> Step:
        nbytes, rows = batch.buffer.nbytes, batch.shape[0]
        return Step(CopyRows(nbytes // rows), [batch, data, self.rows], rows, nbytes / 4)


def _flush_steps(arrays: list[Place]) -> list[Step]:
    """One step for each stretch of the arena that holds state of one dtype."""
    steps: list[Step] = []
    end = None
    for x in arrays:
        blocks = aligned(x.buffer.nbytes) // ALIGNMENT
        if end == (x.buffer.start, x.dtype):
            steps[-1] = steps[-1]._replace(parts=steps[-1].parts + blocks)
        else:
            steps.append(Step(FlushTiny(x.dtype), [x], blocks, period=32))
        end = (x.buffer.start or 0) + blocks * ALIGNMENT, x.dtype
    return steps


def _layout_order(field: Field) -> tuple[bool, int, str]:
    return isinstance(field.node, Tensor), id(field.node), field.name


def _needed(tracer: Tracer, roots: list[Any]) -> tuple[list[Node], list[Node]]:
    """The traced nodes that the roots depend on, in order, and the captured ones."""
    needed: set[Any] = {x for x in roots if isinstance(x, Node)}
    same_as, arguments, nodes = tracer.same_as, set(tracer.arguments), []
    for node in reversed(tracer.tape):
        if node in needed:
            needed.remove(node)
            if node in same_as:
                needed.update(x for x in [same_as[node]] if isinstance(x, Node))
            elif type(node) is Value and node.op is not None:
                needed.add(node._x)  # quicker than `inputs`; a constant adds None
                needed.add(node._y)
            else:
                needed.update(x for x in node.inputs if isinstance(x, Node))
            if node not in arguments:
                nodes.append(node)
    return nodes[::-1], list(needed - {None})


def _mostly_scalars(nodes: Sequence[Any], inputs: Sequence[Place]) -> bool:
    """Whether the arrays are so few and small that it is best to treat each entry as a scalar."""
    entries = sum(math.prod(place.shape) for place in inputs if place.shape)
    for node in nodes:
        if isinstance(node, Tensor):
            product = node.op is not None and node.op.product
            entries += node.size * (max(shape_of(node.inputs[0]), default=1) if product else 1)
    return entries <= 4 * len(nodes) + 64
