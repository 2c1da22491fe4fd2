"""Making a program for one way through a function, and checking it against a real run.

The function first runs for real, under observation. If that had no side effect, it is safe to run
again, on stand-ins, as a trace. The trace is kept only if it took the same way through the code and
came to the same answer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd.compiler import fallback
from autograd.compiler.captures.lifting import Lifting
from autograd.compiler.captures.observer import Observer
from autograd.compiler.captures.snapshot import Snapshot
from autograd.compiler.fallback import Arguments
from autograd.compiler.program import Program
from autograd.compiler.runtime.machine import Machine
from autograd.compiler.signatures import describe, result_builder, substitute
from autograd.compiler.trace import Untraceable, agree
from autograd.compiler.tracer import Tracer
from autograd.engine import Engine
from autograd.graph.modes import switched
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor, new_tensor
from autograd.journal import Journal
from autograd.transforms import trees
from autograd.transforms.derivatives import as_plain_data


@dataclass(eq=False)
class Variant:
    """The program for one way through a function's branches."""

    program: Program
    build_result: Callable[[Any, Any], Any]
    snapshot: Snapshot
    """What the function read besides its arguments. The program holds while that is unchanged."""
    others: set[int] | None = None
    """If the code uses `is`: the ids of the arrays that it read, which no argument may be."""
    strides: list[tuple[int, ...]] | None = None
    """If the code writes in place: the arguments' strides, which decide what is a view."""
    idle: list[Machine] = field(default_factory=list)

    def machine(self) -> Machine:
        """A machine that no other thread is using. Put it back in `idle` afterwards."""
        try:
            return self.idle.pop()
        except IndexError:
            return Machine(self.program)


class RealRun:
    """One call of the function as the user wrote it, and all that was seen of it."""

    def __init__(
        self, f: Callable[..., Any], call: Arguments, objects: list[Any], on_nodes: bool
    ) -> None:
        self.f, self.call, self.objects, self.on_nodes = f, call, objects, on_nodes
        self.observer, self.journal, given = Observer([f, *objects]), Journal(), Snapshot()
        self.journal.unobserved = self.observer.unobserved
        _watch_arguments(call, given)
        self.result: Any = None
        self.error: Exception | None = None
        try:
            with switched(engine=self.journal):
                result = self.observer.observe(lambda: fallback.run(f, call, on_nodes), True)
            self.result = trees.map_leaves(as_plain_data, result)
        except Exception as error:
            self.error = error
        self.changed_state = self.observer.snapshot.side_effect()
        self.obstacle = self.observer.reason or self.changed_state
        """Why the function must not be run again for this call, or ""."""
        if given.change() or self.journal.irreversible:
            self.obstacle = "it changes an argument or a captured Tensor in place"

    def compile(self, batched: bool, holders: dict[int, Tensor]) -> Variant:
        """Trace, check and compile, or raise `Untraceable`. Call `take_back` first."""
        try:
            return self._compile(batched, holders, self.observer.snapshot.arrays())
        except _NeedsRealArrays:
            return self._compile(batched, holders, [])

    def _compile(self, batched: bool, holders: dict[int, Tensor], arrays: list[Any]) -> Variant:
        def stand_in(array: np.ndarray) -> Node:
            holder = holders.setdefault(id(array), new_tensor(None, array))
            holder._sealed = False  # the array is the user's to change
            return tracer.lifted(holder)

        tracer = Tracer()
        lifting = Lifting(arrays, stand_in)
        f = lifting.lift(self.f)
        way, observer = self.observer.way, self.observer
        if lifting.originals:
            observer = Observer([f, *self.objects])
            lifting.watch_originals(observer.snapshot)
        try:
            build_result, results, answer = self._trace(f, tracer, observer, batched)
            if observer.way != way:
                raise Untraceable("it takes another way through its code when it is traced")
            if not (_same_answer(answer, self.result) and self._same_updates(tracer)):
                raise Untraceable("it gives another answer when it is traced")
        except Untraceable:
            if lifting.originals:
                raise _NeedsRealArrays from None
            raise
        held = [*observer.snapshot.arrays(), *arrays]
        for port, _ in tracer.trace.written.values():
            array = port.node._numbers if port.field == "data" else port.node._grad
            if array is not None and any(array is x or array is x.base for x in held):
                raise Untraceable("it changes a node whose array it also holds under another name")
        others = set(map(id, held)) if observer.compares_identity else None
        program = Program(tracer.trace, results, batched)
        arguments: list[np.ndarray] = []
        describe(self.call, [], arguments, [])
        strides = [x.strides for x in arguments] if tracer.has_written else None
        return Variant(program, build_result, observer.snapshot, others, strides)

    def _trace(self, f: Any, tracer: Tracer, observer: Observer, batched: bool) -> tuple[Any, ...]:
        args, kwargs = call = stand_ins(self.call, tracer, self.on_nodes)
        given = Snapshot()
        _watch_arguments(call, given)
        nodes: list[Node] = []
        tracer.unobserved = observer.unobserved
        try:
            with tracer.listening(), np.errstate(all="ignore"):
                result = observer.observe(lambda: f(*args, **kwargs), is_real=False)
                tracer.require_no_errors()
                build_result = result_builder(_one_number(result) if batched else result, nodes)
                results = list(map(tracer.entry_of, nodes))
                numbers = [Engine.as_plain(tracer, x._numbers) for x in nodes]
        except Exception as error:
            raise Untraceable(f"tracing it raised {type(error).__name__}: {error}") from None
        finally:
            if side_effect := observer.snapshot.side_effect():
                observer.snapshot.take_back_stand_ins()
        if obstacle := observer.reason or side_effect:
            raise Untraceable(obstacle)
        if given.change():
            raise Untraceable("it changes a list or a dict that it was given")
        answer = build_result(
            [x for x, node in zip(numbers, nodes) if not isinstance(node, Tensor)],
            [np.asarray(x) for x, node in zip(numbers, nodes) if isinstance(node, Tensor)],
        )
        return build_result, results, answer

    def take_back(self) -> None:
        """Put the leaves back as they were before the run."""
        self.after = self.journal.undo()

    def put_back(self) -> None:
        for contents in self.after.values():
            contents.restore()

    def _same_updates(self, tracer: Tracer) -> bool:
        """Whether the trace left each older node's `.data` and `.grad` as the real run did."""
        for key in self.after.keys() | tracer.trace.written.keys():
            node = self.after[key].node if key in self.after else tracer.trace.written[key][0].node
            before = node._numbers if key[1] == "data" else node._grad
            real = self.after[key].numbers if key in self.after else before
            traced = before
            if key in tracer.trace.written:
                data = key[1] == "data"
                traced = (
                    tracer.after[key].numbers if data else tracer.gradients[node.order]._numbers
                )
            if real is not traced and not agree(*[_or_zeros(x, node) for x in (real, traced)]):
                return False
        return True


class _NeedsRealArrays(Exception):
    """The trace failed with stand-ins for the captured arrays, but may work without."""


def stand_ins(call: Arguments, tracer: Tracer, on_nodes: bool = False) -> Arguments:
    """The arguments, with a node in the place of each float and array."""
    numbers: list[Any] = []
    arrays: list[Any] = []
    describe(call, numbers, arrays, [])
    values = [tracer.argument(float(x), not on_nodes) for x in numbers]
    tensors = [tracer.argument(x, not on_nodes or x.dtype.kind != "f") for x in arrays]
    supply = iter(values), iter(tensors)
    return trees.map_leaves(lambda x: substitute(x, *supply), call)


def _watch_arguments(x: Any, snapshot: Snapshot) -> None:
    if type(x) is np.ndarray:
        snapshot.watch_array(x)
    elif isinstance(x, list | dict | tuple):
        for item in x if isinstance(x, tuple) else snapshot.watch_container(x):
            if type(item) is not float:
                _watch_arguments(item, snapshot)


def _or_zeros(gradient: Any, node: Node) -> Any:
    return np.zeros(node.shape) if gradient is None else gradient


def _same_answer(traced: Any, real: Any) -> bool:
    if trees.paths(traced, "") != trees.paths(real, ""):
        return False
    pairs = [map(np.asarray, pair) for pair in zip(trees.leaves(traced), trees.leaves(real))]
    return all(x.dtype == y.dtype and agree(x, y) for x, y in pairs)


def _one_number(result: Any) -> Node:
    if not isinstance(result, Node) or result.size != 1:
        raise Untraceable(f"it returns {type(result).__name__} {np.shape(result)}, not one number")
    return result
