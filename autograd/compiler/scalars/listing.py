"""A function as a list of arithmetic on single numbers, for another program to run.

A web page that has this list can differentiate and train with no calculus of its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.llvm.assembly import BOOL, FLOAT, INDEX
from autograd.compiler.lowering import Lowering
from autograd.compiler.scalars.backend import NotScalar, ScalarBackend
from autograd.compiler.trace import Traced, Untraceable
from autograd.compiler.tracer import Tracer, one_at_a_time
from autograd.graph.node import Node
from autograd.ops.op import BUILT_IN, quietly
from autograd.transforms import trees


class Unlistable(ValueError):
    """Why a function cannot be written as a list of arithmetic."""


class Listing(NamedTuple):
    """Every number has a slot. An array is an array of slots, and truth is 1.0 or 0.0."""

    code: dict[int, tuple[Any, ...]]
    """For each slot to compute, in order: an op's name, and then the slots of its inputs.

    A name that ends in `_uint32` keeps the lowest 32 bits of that op's result.
    """
    constants: dict[int, float]
    arguments: Any
    results: Any
    guards: list[int]
    """Slots that must come out true, or the function would have gone another way."""


def listed(f: Callable[..., Any], arguments: Sequence[Any], most: int) -> Listing:
    """What `f(*arguments)` computes, in float64. Nodes that it captures become constants.

    >>> listed(lambda x: x * (2 + 3) + 1, [4.0], most=10).code
    {5: ('multiply', 0, 4), 6: ('add', 5, 2)}
    """
    tracer, given = Tracer(), trees.leaves(arguments)
    nodes = [tracer.argument(_widened(x), True) for x in given]
    builder = _AllFloats(sum(x.size for x in nodes), most)
    try:
        with one_at_a_time, tracer.listening():
            result = trees.map_leaves(
                lambda x: tracer.entry_of(x) if isinstance(x, Node) else x,
                quietly(f)(*trees.with_leaves(arguments, nodes)),
            )
        trace = tracer.trace
        tape, captured = trace.needed_by([x for x in trees.leaves(result) if type(x) is Traced])
        ends = np.cumsum([x.size for x in nodes])
        slots = [np.arange(end - x.size, end).reshape(x.shape) for x, end in zip(nodes, ends)]
        slots = [x if x.ndim else x.item() for x in slots]
        inputs = dict(zip(trace.arguments, slots))
        for x in captured:
            node, field = trace.captured[x]
            if (id(node), field) in trace.written:
                raise Untraceable("it changes a node that is kept elsewhere, such as in a global")
            inputs[x] = builder.constant(node.peek() if field == "data" else node.grad, FLOAT)
        lowering = _Lowering(builder, inputs)
        lowering.run(tape)
        for guard in dict.fromkeys(trace.guards):
            lowering.require(*guard)
        results = trees.map_leaves(lambda x: lowering.cast(x, FLOAT), result)
    except Untraceable as why:
        raise Unlistable(str(why)) from None
    except NotScalar:
        raise Unlistable("it works on the bits of integers") from None
    needed = {int(slot) for x in trees.leaves([results, lowering.guards]) for slot in np.ravel(x)}
    for slot in reversed(range(len(builder.code))):
        if slot in needed and builder.code[slot]:
            needed.update(builder.code[slot][1:])
    return Listing(
        {slot: step for slot, step in enumerate(builder.code) if step and slot in needed},
        {slot: number for slot, number in builder.values.items() if slot in needed},
        trees.with_leaves(arguments, slots),
        results,
        lowering.guards,
    )


def _widened(x: Any) -> Any:
    """An array of integers stays one, so that it can be an index."""
    if not np.ndim(x):
        return float(x)
    return np.array(x, INDEX if np.asarray(x).dtype.kind in "iu" else FLOAT)


class _Lowering(Lowering):
    def _call(self, node: Any) -> Any:
        """There is no NumPy to leave an op to. These few are simple on floats."""
        name, inputs = node.op.name, [self.cast(x, FLOAT) for x in node.inputs]
        if name in ("remainder", "floor_divide", "power"):
            return self.b.map(name, FLOAT, node.shape, *inputs)
        if name == "sum":
            return self.b.reduce("add", inputs[0], node.params["axis"], node.shape)
        raise Untraceable(f"it uses {name}, which is not made of plain arithmetic")


class _AllFloats(ScalarBackend):
    """It keeps integers as floats too, and computes at once what depends on no argument."""

    def __init__(self, inputs: int, most: int) -> None:
        super().__init__(8 * inputs)
        self.most = most

    def constant(self, x: Any, dtype: np.dtype) -> Any:
        positions = dtype == INDEX and np.ndim(x)
        return super().constant(x, dtype if positions or dtype == BOOL else FLOAT)

    def map(self, name: str, dtype: np.dtype, shape: tuple[int, ...], *args: Any) -> Any:
        args = tuple(self.constant(x.array, FLOAT) if hasattr(x, "array") else x for x in args)
        if name == "right_shift":
            divisor = self.map("power", FLOAT, np.shape(args[1]), self.number(2.0), args[1])
            return self.map(
                "floor", FLOAT, shape, self.map("divide", FLOAT, shape, args[0], divisor)
            )
        if name == "cast" and dtype.kind in "iu":
            name = "trunc"
        if dtype == np.uint32 and name in ("trunc", "multiply", "xor"):  # as `Noise` needs
            name += "_uint32"
        elif name in ("xor", "and", "or") and dtype != BOOL:
            raise NotScalar
        return super().map(name, dtype if dtype == BOOL else FLOAT, shape, *args)

    def take(self, x: Any, positions: Any, shape: tuple[int, ...]) -> Any:
        """A computed position is compared with each that it could be."""
        if hasattr(positions, "array"):
            return super().take(x, positions, shape)
        found, positions = self.zero, self._of_each_entry(positions, shape)
        for n, slot in enumerate(np.ravel(x).tolist()):
            here = self.map("equal", BOOL, shape, positions, self.number(float(n)))
            found = self.map("where", FLOAT, shape, here, slot, found)
        return found

    def assemble(self, shape: tuple[int, ...], dtype: np.dtype, pieces: Any, add: bool) -> Any:
        computed = [x for x in pieces if isinstance(x[0], np.ndarray | int)]
        fixed = [x for x in pieces if not isinstance(x[0], np.ndarray | int)]
        if computed and not add:
            raise Untraceable("it writes to an array at a computed index")
        whole = super().assemble(shape, FLOAT, fixed, add)
        for where, piece in computed:
            places = self.constant(np.arange(math.prod(shape)).reshape(shape), FLOAT)
            for position, slot in np.broadcast(self._of_each_entry(where, np.shape(piece)), piece):
                here = self.map("equal", BOOL, shape, places, position)
                part = self.map("where", FLOAT, shape, here, slot, self.zero)
                whole = self.map("add", FLOAT, shape, whole, part)
        return whole

    def _of_each_entry(self, positions: Any, shape: tuple[int, ...]) -> Any:
        """Positions that are broadcast along the last axis are each the start of a row."""
        if np.shape(positions) == shape:
            return positions
        return self.map("add", FLOAT, shape, positions, self.constant(np.arange(shape[-1]), FLOAT))

    def scalar(self, *instruction: Any) -> int:
        name, *inputs = instruction
        if name in BUILT_IN and all(slot in self.values for slot in inputs):
            return self.number(float(BUILT_IN[name].on_floats(*map(self.values.get, inputs))))
        if len(self.code) > self.most:
            raise Untraceable(f"it takes more than {self.most:,} steps of arithmetic")
        return super().scalar(*instruction)
