"""The engine that turns one run of a function into a `Trace`.

`tape.py` records the ops. Here, reading `.data` or `.grad` gives the program an input, and
assigning to one gives it an output.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from autograd.backward.totals import conform, zeros_like
from autograd.compiler import callers
from autograd.compiler.tape import TapeRecorder, own_copy
from autograd.compiler.trace import Port, Untraceable
from autograd.engine import Engine, clears
from autograd.graph.conversion import fitted
from autograd.graph.modes import mode, switched
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor

one_at_a_time = threading.RLock()
"""Held while tracing, which changes how nodes are hashed."""


class Tracer(TapeRecorder):
    def __init__(self) -> None:
        super().__init__()
        self.gradients: dict[int, Any] = {}
        self.has_written = False
        self._handed_out: dict[tuple[int, str], Node] = {}  # what `.data` and `.grad` returned
        self._port_of: dict[int, Port] = {}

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
            numbers = own_copy(Engine.read(self, node, "grad")) if older else zeros_like(node)
            held = self.gradients[node.order] = self._leaf(numbers, plain=True)
            if older:
                self.trace.captured[self._input(held)] = Port(node, "grad")
        return self.gradients[node.order]

    def write(self, node: Any, field: str, numbers: Any, copy: bool = True) -> None:
        key = id(node), field
        if field == "grad":
            self.trace.given_gradient[key] = not clears(numbers)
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
        self.has_written = True
        if id(base) in self._port_of:
            node, field = self._port_of[id(base)]
            self._store(Port(node, field), base)
            self.trace.given_gradient.update({(id(node), field): True} if field == "grad" else {})
        elif base.order < self.start:
            self.trace.seen_by_views.add((id(base), "data"))


def _watched_hash(node: Node) -> int:
    """A node is hashed by its identity, but the number that it stands for would be by its value."""
    engine = mode.engine
    if engine.traces and node.order in engine.plain and callers.is_users(sys._getframe(1)):
        engine.stop_tracing("it uses a traced number as a key, or puts one in a set")
    return object.__hash__(node)
