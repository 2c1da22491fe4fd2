"""Which call of a module made a node, so that a picture can show the call as one block.

A node's `calls` has (class, module, inputs) for each call that returned it, the innermost first.
The module and the inputs are weak references, so that the record holds nothing alive.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar
from weakref import ref

from autograd import Node
from autograd.graph.modes import mode

T = TypeVar("T")


class Weak(ref[T]):
    """A weak reference. `jit` refuses code that names `ref` itself, which it cannot look into."""

    __slots__ = ()


class _Listener(threading.local):
    noted: list[tuple[Any, ...]] | None = None
    paused = False


_listener = _Listener()


@contextmanager
def listening() -> Iterator[list[tuple[Any, ...]]]:
    """A list of (module, inputs, options, output) for each call that this thread makes."""
    before, _listener.noted = _listener.noted, []
    try:
        yield _listener.noted
    finally:
        _listener.noted = before


@contextmanager
def paused() -> Iterator[None]:
    """Save the time of keeping the record, for graphs that no one will draw."""
    before, _listener.paused = _listener.paused, True
    try:
        yield
    finally:
        _listener.paused = before


def record(
    module: object, inputs: Sequence[object], options: dict[str, object], output: object
) -> None:
    if _listener.noted is not None:
        _listener.noted.append((module, inputs, options, output))
    if _listener.paused or not mode.recording or mode.engine.observed:
        return
    if len(inputs) == 1 and not options and isinstance(x := inputs[0], Node):  # the usual case
        given, call = inputs, (type(module), Weak(module), [Weak(x)])
    else:
        given = nodes_in([*inputs, *options.values()])
        call = type(module), Weak(module), list(map(Weak, given))
    for node in (output,) if isinstance(output, Node) else nodes_in([output]):
        for x in given:
            if x is node:  # it was only passed on
                break
        else:
            if node.op is not None:
                node.calls = (*getattr(node, "calls", ()), call)


def nodes_in(items: Sequence[object]) -> list[Node]:
    nodes = []
    for x in items:
        if isinstance(x, Node):
            nodes.append(x)
        elif isinstance(x, list | tuple):
            nodes += nodes_in(x)
    return nodes
