"""Arguments taken apart into what compiled code reads and what it is specialised on, and results
put back together."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from autograd.compiler.captures.walk import ATOMS
from autograd.compiler.trace import Untraceable
from autograd.graph.conversion import holds_nodes, stack_nested
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor

_ONLY_FLOATS = {float}


class HasNodes(Exception):
    """An argument is a node, so the caller wants a graph and not just numbers."""


def describe(x: Any, numbers: list[Any], arrays: list[Any], objects: list[Any]) -> Any:
    """A key for all that a program may assume about `x`. Its leaves go in the three lists."""
    kind = type(x)
    if kind is float or kind is np.float64:
        numbers.append(x)
        return kind
    if (kind is np.ndarray and x.dtype.kind in "fiub") or isinstance(x, np.floating):
        arrays.append(x if kind is np.ndarray and x.dtype.isnative else _native(x))
        return x.shape, x.dtype
    if isinstance(x, dict):
        return kind, repr(list(x)), *x, describe(tuple(x.values()), numbers, arrays, objects)
    if isinstance(x, list | tuple):
        if len(x) > 4 and set(map(type, x)) == _ONLY_FLOATS:
            numbers += x
            return kind, len(x)
        return kind, *[describe(item, numbers, arrays, objects) for item in x]
    if holds_nodes(x):
        raise HasNodes
    if isinstance(x, ATOMS):
        return kind, x
    objects.append(x)
    return id(x)


def _native(x: Any) -> np.ndarray:
    return np.asarray(x, x.dtype.newbyteorder("="))


def substitute(x: Any, numbers: Iterator[Any], arrays: Iterator[Any]) -> Any:
    """A leaf's replacement: the next of `numbers` or `arrays`, if `describe` put it among them."""
    found: tuple[list[Any], ...] = [], [], []
    describe(x, *found)
    return next(numbers) if found[0] else next(arrays) if found[1] else x


def result_builder(result: Any, nodes: list[Node]) -> Callable[[Any, Any], Any]:
    """A function from a program's numbers and arrays to the form of `result`.

    It is generated, since it runs on every call. Users' keys and text go in as constants.
    """
    constants: list[Any] = []
    counts = {"numbers": 0, "arrays": 0}

    def constant(x: Any) -> str:
        constants.append(x)
        return f"constants[{len(constants) - 1}]"

    def source(x: Any) -> str:
        if isinstance(x, dict):
            return "{" + ", ".join(f"{constant(key)}: {source(x[key])}" for key in x) + "}"
        if isinstance(x, list | tuple):
            items = "".join(f"{source(item)}, " for item in x)
            listed = f"[{items}]" if type(x) is list else f"({items})"
            return (
                listed
                if type(x) in (list, tuple)
                else f"{constant(getattr(x, '_make', type(x)))}({listed})"
            )
        if holds_nodes(x):
            nodes.append(stack_nested(x))
            group = "arrays" if isinstance(nodes[-1], Tensor) else "numbers"
            counts[group] += 1
            text = f"{group}[{counts[group] - 1}]"
            if group == "numbers":
                return f"{text} != 0" if nodes[-1].dtype == bool else text
            return text if nodes[-1].shape else f"{text}[()]"
        if isinstance(x, np.ndarray):
            return f"{constant(x.copy())}.copy()" if x.ndim else constant(x[()])
        if isinstance(x, ATOMS):
            return constant(x)
        raise Untraceable(f"it returns a {type(x).__name__}, not numbers, arrays or lists of them")

    return eval(_expression(f"lambda numbers, arrays: {source(result)}"), {"constants": constants})


@lru_cache(maxsize=16)
def _expression(source: str) -> CodeType:
    return compile(source, "<result>", "eval")
