"""The engine that turns one run of a function into a `Trace`.

The function's floats and arrays are replaced by *stand-ins*: nodes that act as plain
data, so that what is done to them is seen. An `if` on one becomes a guard. Assignments to `.data`
and `.grad` become outputs. Anything that compiled code could not repeat ends the trace.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

from autograd.backward.totals import conform, zeros_like
from autograd.compiler import callers
from autograd.compiler.definitions import DEFINITIONS
from autograd.compiler.llvm.assembly import FLOAT
from autograd.compiler.lowering import ARITHMETIC, is_native
from autograd.compiler.trace import Port, Trace, Traced, Untraceable, agree
from autograd.engine import Engine
from autograd.graph import recording
from autograd.graph.conversion import fitted
from autograd.graph.modes import clock, mode, switched
from autograd.graph.node import Node
from autograd.graph.recording import alias, as_leaf
from autograd.graph.tensor import Tensor, new_tensor
from autograd.graph.value import Value
from autograd.journal import Journal
from autograd.ops import elementwise, indexing, logic
from autograd.ops.op import Op, Params, shape_of

MOST_NODES = 5_000_000
_MAY_RAISE = {
    elementwise.divide,
    elementwise.power,
    elementwise.remainder,
    elementwise.floor_divide,
}

_DIFFER_ON_BOOLS = {elementwise.add, elementwise.subtract, logic.invert}
"""Python's bools give integers for these, and NumPy's give bools."""

one_at_a_time = threading.RLock()
"""Held while tracing, which changes how nodes are hashed."""


class Tracer(Journal):
    traces = True

    def __init__(self) -> None:
        super().__init__()
        self.trace = Trace()
        self.refusal = ""
        """Why the trace must be abandoned. It stays set even if the function catches the error."""
        self.entries: dict[int, Traced] = {}
        """What each node holds by now, by its `order`."""
        self.plain: set[int] = set()
        self.gradients: dict[int, Any] = {}
        self.may_raise: list[Node] = []
        """Results for which Python's floats raise an error, where compiled code has inf or NaN."""
        self._given: dict[int, Node] = {}  # arguments and captured arrays, by id
        self._handed_out: dict[tuple[int, str], Node] = {}  # what `.data` and `.grad` returned
        self._port_of: dict[int, Port] = {}
        self._inlining: set[Op] = set()
        self._linked: set[int] = set()  # views at traced indices, and their bases

    def stop_tracing(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or reason
        raise Untraceable(reason)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Trace the block, and then put the older leaves back as they were."""
        Node.__hash__ = _watched_hash  # type: ignore[method-assign, assignment]
        try:
            with switched(engine=self):
                yield
        finally:
            del Node.__hash__
            self.after = self.undo()
        if self.refusal:
            raise Untraceable(self.refusal)

    # Inputs

    def argument(self, numbers: Any, plain: bool) -> Node:
        node = self._leaf(numbers.view() if isinstance(numbers, np.ndarray) else numbers, plain)
        self.trace.arguments.append(self._input(node))
        self._given[id(node)] = node
        return node

    def lifted(self, holder: Tensor) -> Node:
        """A stand-in for a captured array, which `holder` keeps where compiled code can read it."""
        node = self._leaf(holder._numbers.view(), plain=True)
        self.trace.captured[self._input(node)] = Port(holder, "data")
        self._given[id(node)] = node
        return node

    def _input(self, node: Node) -> Traced:
        entry = self.entries[node.order] = self._described(node, None, ())
        return entry

    def _leaf(self, numbers: Any, plain: bool) -> Any:
        if isinstance(numbers, np.ndarray):
            node: Any = new_tensor(None, numbers)
        else:
            node = object.__new__(Value)
            node.op, node._numbers, node._grad, node.label = None, numbers, 0.0, None
            node.order = next(clock)
        node._trainable = False
        if plain:
            self.plain.add(node.order)
        return node

    def _stand_in(self, numbers: Any, entry: Traced) -> Any:
        node = self._leaf(numbers, plain=True)
        self.entries[node.order] = entry
        return node

    def entry_of(self, node: Node) -> Traced:
        """A node that the trace did not make is captured if it is older, and else a constant."""
        self.catch_up(node)
        if node.order not in self.entries:
            entry = self._input(node)
            if node.order < self.start:
                self.trace.captured[entry] = Port(node, "data")
            else:
                entry.same_as = np.array(node._numbers)
                self.trace.tape.append(entry)
        return self.entries[node.order]

    def _described(self, node: Node, op: Op | None, inputs: tuple[Any, ...]) -> Traced:
        dtype = node.dtype
        if dtype.kind not in "fiub" or dtype.char in "eg":
            self.stop_tracing(f"it computes in {dtype}")
        return Traced(op, inputs, node.params, node.shape, dtype, isinstance(node, Tensor))

    # The seam where ops are recorded

    def apply(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Any:
        try:
            return recording.apply(op, inputs, params)
        except Exception as error:  # the function may catch it, but no guard could test for it
            self.refusal = self.refusal or f"its {op.name} raises {type(error).__name__}"
            raise

    def keep(self, node: Any) -> Any:
        op, entries, plain = node.op, self.entries, True
        inputs = list(node._inputs if isinstance(node, Tensor) else node.inputs)
        for i, x in enumerate(inputs):
            if isinstance(x, Node):
                inputs[i] = entries.get(x.order) or self.entry_of(x)
                plain = plain and x.order in self.plain
        if type(node) is Value and op in ARITHMETIC:
            entry = Traced(op, tuple(inputs), node.params, (), FLOAT, False)
        else:
            entry = self._described(node, op, tuple(inputs))
            self._examine(node, entry)
        if not entry.is_array and op in _DIFFER_ON_BOOLS:
            self._check_not_bools(inputs)
        entries[node.order] = entry
        self.trace.tape.append(entry)
        if len(self.trace.tape) > MOST_NODES:
            self.stop_tracing(f"its graph has more than {MOST_NODES:,} nodes")
        if plain or op.discrete:
            self.plain.add(node.order)
            if op in _MAY_RAISE and not entry.is_array and callers.is_users_operator():
                self.may_raise.append(node)
        return node if mode.recording else as_leaf(node)

    def _check_not_bools(self, inputs: list[Any]) -> None:
        if (
            all(type(x) is Traced and x.dtype == bool for x in inputs)
            and callers.is_users_operator()
        ):
            self.stop_tracing("it uses +, - or ~ on truth values. Write `or`, `not` or np.where")

    def _examine(self, node: Any, entry: Traced) -> None:
        op = node.op
        if op.discrete and op.elementwise:
            entry.compared_in = np.result_type(*node.operands)
        elif op is indexing.index or isinstance(op, indexing.Assembly):
            indices = entry.inputs[len(node.params.get("keys", [0])) :]
            if any(x.dtype == bool for x in indices):
                self.stop_tracing(
                    "a mask picks entries, so a shape depends on the data; use np.where"
                )
            self.trace.lookups += [entry] if indices else []
            if (
                op is indexing.index
                and node.shape
                and indices
                and not any(x.shape for x in indices)
            ):
                source = node._inputs[0]  # in NumPy, the result would be a view of it
                base = source._view.base if getattr(source, "_view", None) else source
                self._linked |= {node.order, getattr(base, "order", 0)}
        if not is_native(op) and op not in self._inlining:
            entry.same_as = self._inline(node, entry)

    def _inline(self, node: Any, entry: Traced) -> Traced | None:
        """Trace the NumPy code that defines an op. If that fails, the op is called from Python."""
        guards, refusal = len(self.trace.guards), self.refusal
        inputs = [
            self._stand_in(x, source) if type(source) is Traced else _own(x)
            for x, source in zip(node.operands, entry.inputs)
        ]
        self._inlining.add(node.op)
        try:
            with switched(recording=False), np.errstate(all="ignore"):
                definition = DEFINITIONS.get(node.op, node.op.value)(*inputs, **node.params)
            found = self.entry_of(definition)
            straight = len(self.trace.guards) == guards and self.refusal == refusal
            same = shape_of(definition) == node.shape and agree(definition._numbers, node._numbers)
            return found if straight and same else None
        except (Exception, Untraceable):
            return None
        finally:
            del self.trace.guards[guards:]
            self.refusal = refusal
            self._inlining.remove(node.op)

    def as_seen(self, node: Any) -> tuple[Any, ...]:
        if node.order < self.start:
            self.stop_tracing("it differentiates through a graph that was recorded outside it")
        if node.op.linear:
            return node.inputs
        inputs = list(node.inputs)
        for i, source in enumerate(self.entries[node.order].inputs):
            if type(source) is Traced and self.entries[inputs[i].order] is not source:
                inputs[i] = alias(inputs[i], node.operands[i])
                self.entries[inputs[i].order] = source
        return tuple(inputs)

    def require_no_errors(self) -> None:
        """Guard that each result in `may_raise` is finite, or not, as it is now."""
        for node in self.may_raise:
            finite = logic.isfinite(node)
            self.trace.guards.append((self.entry_of(finite), bool(finite._numbers)))

    def truth(self, node: Node) -> bool:
        entry, truth = self.entry_of(node), bool(node._numbers)
        self.trace.guards.append((entry, truth))
        if not self._inlining:
            self.trace.conditions.append(f"the condition at {callers.asking_line()} is {truth}")
        return truth

    def is_plain(self, x: object) -> bool:
        if not isinstance(x, Node):
            return True
        self.catch_up(x)
        return x.order in self.plain

    def as_plain(self, x: Any) -> Any:
        if not isinstance(x, Node):
            return super().as_plain(x)
        entry = self.entry_of(x)
        return self._stand_in(x._numbers, entry)

    def blank(self, array: np.ndarray, like: Node) -> Any:
        node = super().blank(array, like)
        if isinstance(node, Node) and self.is_plain(like):
            self.plain.add(node.order)
        return node

    # The seam where leaves are read and written

    def read(self, node: Any, field: str) -> Any:
        if field == "peek" or not isinstance(node, Tensor):
            return self.as_plain(self.gradient_of(node) if field == "grad" else node)
        key = id(node), field
        if key not in self._handed_out:  # an array, which the function may go on to write to
            self._handed_out[key] = self.as_plain(
                self.gradient_of(node) if field == "grad" else node
            )
            self._port_of[id(self._handed_out[key])] = Port(node, field)
        return self._handed_out[key]

    def gradient_of(self, node: Node) -> Any:
        if self.gradients.get(node.order) is None:
            older = node.order < self.start
            numbers = _own(Engine.read(self, node, "grad")) if older else zeros_like(node)
            held = self.gradients[node.order] = self._leaf(numbers, plain=True)
            if older:
                self.trace.captured[self._input(held)] = Port(node, "grad")
        return self.gradients[node.order]

    def write(self, node: Any, field: str, numbers: Any, copy: bool = True) -> None:
        key = id(node), field
        if field == "grad":
            cleared = numbers is None or (type(numbers) in (int, float) and numbers == 0)
            self.trace.given_gradient[key] = not cleared
        if key not in self._handed_out or numbers is not self._handed_out[key]:  # as after `-=`
            self._store(Port(node, field), 0.0 if numbers is None and field == "grad" else numbers)
            self._forget(key)
            self.trace.rebound.add(key)

    def has_gradient(self, node: Any) -> bool:
        if (id(node), "grad") in self.trace.given_gradient:
            return self.trace.given_gradient[id(node), "grad"]
        if node.order >= self.start:
            return self.gradients.get(node.order) is not None
        self.trace.assumed.append((node, super().has_gradient(node)))
        return self.trace.assumed[-1][1]

    def _forget(self, key: tuple[int, str]) -> None:
        if key in self._handed_out:
            del self._port_of[id(self._handed_out.pop(key))]

    def _store(self, port: Port, contents: Any) -> None:
        node = port.node
        if not isinstance(contents, Node):
            contents = self._leaf(fitted(contents, node), plain=True)
        elif contents.shape not in (node.shape, ()) or not self.is_plain(contents):
            self.stop_tracing("it gives a node something that is not numbers of its shape")
        with switched(recording=False):
            contents = self.as_plain(conform(contents, node))
        if port.field == "grad":
            self.gradients[node.order] = contents
        else:
            numbers = contents._numbers
            super().write(node, "data", numbers if node.shape else fitted(numbers, node), False)
            self.entries[node.order] = self.entry_of(contents)
        if node.order < self.start:
            self.trace.written[id(node), port.field] = port, self.entry_of(contents)

    def store_gradient(self, node: Any, g: Any) -> None:
        if node.op is None:
            if g is not None and not self.is_plain(node):
                self.write(node, "grad", self.gradient_of(node) + self.as_plain(g))
        elif node.order < self.start:
            self.stop_tracing("it calls backward() through a node that was recorded outside it")
        else:
            self.gradients[node.order] = g if isinstance(g, Node | None) else self._leaf(g, True)
            self._forget((id(node), "grad"))

    def replacing(self, base: Tensor) -> None:
        if id(base) in self._given or base.order < self.start:
            self.stop_tracing("it changes an argument or a captured array in place")
        if base.order in self._linked:
            self.stop_tracing("it writes to an array after taking a row at a computed index")

    def wrote(self, base: Tensor) -> None:
        if id(base) in self._port_of:
            node, field = self._port_of[id(base)]
            self._store(Port(node, field), base)
            self.trace.given_gradient.update({(id(node), field): True} if field == "grad" else {})
        elif base.order < self.start:
            self.trace.seen_by_views.add((id(base), "data"))


def _own(x: Any) -> Any:
    return x.copy() if isinstance(x, np.ndarray) else x


def _watched_hash(node: Node) -> int:
    """A node is hashed by its identity, but the number that it stands for would be by its value."""
    engine = mode.engine
    if engine.traces and node.order in engine.plain and callers.is_users(sys._getframe(1)):
        engine.stop_tracing("it uses a traced number as a key, or puts one in a set")
    return object.__hash__(node)
