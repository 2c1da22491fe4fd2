"""Pickling and deep-copying graphs of any depth.

Left alone, pickle would recurse from a node to its inputs. So a node first hands over all that it
depends on, inputs first, and then each of those finds its own inputs already written.
"""

from __future__ import annotations

import threading
import weakref
from typing import Any

from autograd.errors import GradientError
from autograd.graph.modes import clock, mode
from autograd.graph.node import Node
from autograd.graph.order import forward_order
from autograd.graph.recording import GeneralValue
from autograd.graph.tensor import Tensor
from autograd.graph.value import Value

_RECORD = ("op", "_numbers", "_grad", "label", "trainable")
_FIELDS: dict[type, tuple[str, ...]] = {
    Value: (*_RECORD, *Value.__slots__),
    GeneralValue: (*_RECORD, "inputs", "operands"),
    Tensor: (*_RECORD, "inputs", "operands", "params"),
}


class _Listed(set[Node]):
    """The nodes handed to the pickler at work. Its memo keeps this alive until it has finished."""

    def __init__(self) -> None:
        self.written: set[Node] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


class _Original:
    """Inside a function that is being differentiated, a copy must stay joined to its original."""

    def __init__(self, node: Node) -> None:
        self.node = node

    def copy(self) -> Node:
        return self.node.copy()

    def __deepcopy__(self, memo: Any) -> _Original:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        raise GradientError("pickling a node here would drop its gradient. Pickle its .data")


_thread = threading.local()


def reduce(node: Node) -> tuple[Any, ...]:
    if mode.nested or mode.engine.is_plain(node):
        return _Original.copy, (_Original(node),)
    mode.engine.stop_tracing("it copies or pickles a node")
    mode.engine.catch_up(node)
    kind = next(kind for kind in type(node).__mro__ if kind in _FIELDS)
    listed, earlier = None, []
    if node.op is None:
        _ = node.data  # a shallow copy will share its array
    else:
        listed = getattr(_thread, "listed", lambda: None)()
        if listed is None or node in listed.written:  # no pickler asks twice, so this is another
            listed = _Listed()
            _thread.listed = weakref.ref(listed)
        if node not in listed:
            earlier = forward_order(node, known=listed)[:-1]
            listed.update(earlier, [node])
        listed.written.add(node)
    names = _RECORD if kind is Value and node.op is None else _FIELDS[kind]
    fields = [getattr(node, name) for name in names]
    return _rebuild, (listed, earlier, type(node), names, fields), getattr(node, "__dict__", None)


def _rebuild(listed: Any, earlier: Any, kind: type, names: tuple[str, ...], fields: Any) -> Any:
    node: Any = object.__new__(kind)
    if isinstance(node, Tensor):
        node._fill(None, fields[names.index("_numbers")], (), (), {})
        node._sealed = False
    elif isinstance(node, GeneralValue):
        node._origin = None
    node.order = next(clock)
    for name, field in zip(names, fields):
        setattr(node, f"_{name}" if name in ("inputs", "operands", "trainable") else name, field)
    return node
