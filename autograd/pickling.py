"""Pickling and deep-copying graphs of any depth.

Left alone, pickle would recurse from a node to its inputs. So a node first hands over all that it
depends on, inputs first, and then each of those finds its own inputs already written.
"""

from __future__ import annotations

import threading
import weakref
from typing import Any

from autograd.graph import forward_order
from autograd.node import Node
from autograd.tensor import Tensor
from autograd.value import Value, WideValue

_RECORD = ("op", "_data", "_grad", "label")
_FIELDS: dict[type, tuple[str, ...]] = {
    Value: (*_RECORD, *Value.__slots__),
    WideValue: (*_RECORD, "_uses", *WideValue.__slots__),
    Tensor: (*_RECORD, *Tensor.__slots__),
}


class _Listed(set[Node]):
    """The nodes handed to the pickler at work. Its memo keeps this alive until it has finished."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


_thread = threading.local()


def reduce(node: Node) -> tuple[Any, ...]:
    kind = next(kind for kind in type(node).__mro__ if kind in _FIELDS)
    listed, earlier = None, []
    if node.op is not None:
        listed = getattr(_thread, "listed", lambda: None)()
        if listed is None:
            listed = _Listed()
            _thread.listed = weakref.ref(listed)
        if node not in listed:
            earlier = forward_order(node, known=listed)[:-1]
            listed.update(earlier, [node])
    names = _RECORD if kind is Value and node.op is None else _FIELDS[kind]
    fields = [getattr(node, name) for name in names]
    return _rebuild, (listed, earlier, type(node), names, fields), getattr(node, "__dict__", None)


def _rebuild(listed: Any, earlier: Any, kind: type, names: tuple[str, ...], fields: Any) -> Any:
    node: Any = object.__new__(kind)
    for name, field in zip(names, fields):
        setattr(node, name, field)
    return node
