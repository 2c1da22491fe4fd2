"""The first half of tracing: each op goes on a tape, and each `if` becomes a guard.

The function's floats and arrays are replaced by *stand-ins*: nodes that act as plain data, so that
what is done to them is seen. Anything that compiled code could not repeat ends the trace.
"""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from autograd.compiler import callers
from autograd.compiler.definitions import DEFINITIONS
from autograd.compiler.llvm.assembly import BOOL, FLOAT
from autograd.compiler.lowering import ARITHMETIC, is_native
from autograd.compiler.trace import Port, Trace, Traced, Untraceable, agree
from autograd.graph import recording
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


class TapeRecorder(Journal):
    traces = True

    def __init__(self) -> None:
        super().__init__()
        self.trace = Trace()
        self.refusal = ""
        """Why the trace must be abandoned. It stays set even if the function catches the error."""
        self.entries: dict[int, Traced] = {}
        """What each node holds by now, by its `order`."""
        self.plain: set[int] = set()
        self.may_raise: list[Node] = []
        """Results for which Python's floats raise an error, where compiled code has inf or NaN."""
        self._given: dict[int, Node] = {}  # arguments and captured arrays, by id
        self._inlining: set[Op] = set()
        self._linked: set[int] = set()  # views at traced indices, and their bases

    def stop_tracing(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or reason
        raise Untraceable(reason)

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

    # Ops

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
        if (
            op in _DIFFER_ON_BOOLS
            and getattr(inputs[0], "dtype", None) is BOOL
            and not entry.is_array
        ):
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
            self._stand_in(x, source) if type(source) is Traced else own_copy(x)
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


def own_copy(x: Any) -> Any:
    return x.copy() if isinstance(x, np.ndarray) else x
