"""Which call of a module made a node, so that a picture can show the call as one block.

The record holds nothing alive, and an entry goes when its node does.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar
from weakref import ref

from autograd import Node
from autograd.graph.modes import mode

T = TypeVar("T")


class Weak(ref[T]):
    """A weak reference. `jit` refuses code that names `ref` itself, which it cannot look into."""

    __slots__ = ()


class Call(Weak[Node]):
    """A weak reference to a node that a module returned, with what that call was given."""

    __slots__ = ("inputs", "key", "kind", "module", "table")
    kind: type
    module: Weak[object]
    inputs: list[Weak[Node]]
    """The same list for all the nodes that one call returned."""
    table: dict[int, list[Call]]
    key: int


@cache
def _table() -> dict[int, list[Call]]:
    """By each node's id, since == compares numbers. As a global, `jit` would watch it change."""
    return {}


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
    if len(inputs) == 1 and not options and isinstance(inputs[0], Node):  # the usual case
        given, weak = [inputs[0]], [Weak(inputs[0])]
    else:
        given = nodes_in([*inputs, *options.values()])
        weak = [Weak(x) for x in given]
    for node in (output,) if isinstance(output, Node) else nodes_in([output]):
        key = id(node)
        if node.op is not None and key not in map(id, given):  # made, and not only passed on
            call = Call(node, _forget)
            call.kind, call.module, call.inputs = type(module), Weak(module), weak
            call.table, call.key = _table(), key
            call.table.setdefault(key, []).append(call)


def returning(node: Node) -> list[Call]:
    """The calls that returned this node, the innermost first."""
    return _table().get(id(node), [])


def _forget(call: Call) -> None:
    call.table.pop(call.key, None)


def nodes_in(items: Sequence[object]) -> list[Node]:
    nodes = []
    for x in items:
        if isinstance(x, Node):
            nodes.append(x)
        elif isinstance(x, list | tuple):
            nodes += nodes_in(x)
    return nodes
