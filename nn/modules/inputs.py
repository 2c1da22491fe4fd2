"""Plain data on its way into a module, and the module's output on its way out."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import Node
from autograd.graph.conversion import holds_nodes
from autograd.graph.recording import constant
from nn.data.tables import as_node, integers, numbers, plain
from nn.modules.holdings import Holder, contents


def is_plain_data(x: object) -> bool:
    if isinstance(x, np.ndarray):
        return not holds_nodes(x)
    array_like = isinstance(x, list | tuple | range | int | float) or hasattr(x, "__array__")
    return (array_like or hasattr(x, "toarray")) and not holds_nodes(x)


def takes_integers(module: Holder) -> bool:
    return any(x.takes_integers for x in contents(module) if isinstance(x, Holder))


def several(module: Holder, X: Any) -> tuple[Any, ...]:
    """The arguments for `forward`: X alone, or its items if it is a tuple with one for each."""
    if type(X) is not tuple or len(X) < 2:
        return (X,)
    signature = inspect.signature(module.forward)

    def accepts(count: int) -> bool:
        try:
            return bool(signature.bind(*range(count)))
        except TypeError:
            return False

    tables = all(hasattr(x, "shape") and x.shape for x in X)
    return X if accepts(len(X)) and (tables or not accepts(1)) else (X,)


def further_input(data: Any, name: str, dtype: np.dtype, columns: Any = None) -> np.ndarray:
    """An input after the first. Integers and masks stay as they are."""
    found = integers(plain(data), columns, kinds="iub")
    return numbers(data, name, dtype, columns) if found is None else np.ascontiguousarray(found)


def as_batch(arrays: Sequence[Any]) -> list[Any]:
    """Floats become Tensors, so that models and losses get the same things compiled or not."""
    return [constant(a) if type(a) is np.ndarray and a.dtype.kind == "f" else a for a in arrays]


def output_nodes(output: Any) -> Any:
    """One node, or a tuple of them for a model with several outputs. A list is stacked."""
    if isinstance(output, dict):
        raise TypeError("forward returned a dict. For several outputs, return a tuple")
    if isinstance(output, tuple) and any(isinstance(x, Node) and x.shape for x in output):
        return tuple([as_node(x, "the model's output") for x in output])
    return as_node(output, "the model's output")


def each(output: Any) -> tuple[Any, ...]:
    """The items of a tuple, or anything else alone."""
    return output if isinstance(output, tuple) else (output,)
