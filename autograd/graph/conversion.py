"""What users hand to a node, checked and made into floats."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from autograd.errors import GradientError
from autograd.graph.node import Node
from autograd.ops import indexing
from autograd.ops.sparse import is_sparse

MASKED = "a masked array's mask would be ignored. Fill it first, with .filled(0)"


def as_float(number: object) -> float:
    """One real number as a float."""
    if isinstance(number, (int, float, Real, np.bool_)):
        return float(number)
    if isinstance(number, Node):
        raise GradientError(
            "a Value holds a plain number, and taking one from a node would drop its "
            "gradient. Use the node as it is, or its .data"
        )
    if isinstance(number, np.ndarray) and number.ndim == 0:
        return as_float(number.item())
    several = isinstance(number, np.ndarray | list | tuple)
    repair = "Use Tensor for several" if several else "Convert it to a float first"
    raise TypeError(f"a Value holds one real number, not a {type(number).__name__}. {repair}")


def as_floats(data: Any, dtype: Any = None) -> np.ndarray:
    """A new array of floats, or an error if `data` is anything but real numbers."""
    if isinstance(data, Node):
        raise GradientError(
            "taking plain numbers from a node would drop its gradient. Use the node as it is, "
            "node.detach() for a new leaf, or node.data for its numbers"
        )
    if type(data) is not np.ndarray and hasattr(data, "filled") and hasattr(data, "mask"):
        raise TypeError(MASKED)
    array = np.asarray(data)
    if array.dtype == object and all(hasattr(x, "__float__") for x in array.flat):
        array = array.astype(float)
    if array.dtype.kind not in "fiub":
        found = {"c": "complex numbers", "U": "text", "S": "text"}.get(array.dtype.kind)
        repair = "Convert them to floats first"
        if array.dtype == object and not array.ndim:
            repair = "Use an array, or a list, tuple or dict of them"
            repair = "A sparse matrix works only with @" if is_sparse(data) else repair
        raise TypeError(
            f"expected real numbers, but this {type(data).__name__} holds "
            f"{found or 'other things'}. {repair}"
        )
    if dtype is None:
        dtype = array.dtype.newbyteorder("=") if array.dtype.kind == "f" else np.float64
    return np.array(array, dtype, order="C")


def fitted(numbers: Any, node: Node) -> Any:
    """`numbers` in the form that `node` stores: a float, or a new array of its shape and dtype."""
    if not isinstance(node._numbers, np.ndarray):
        return numbers if type(numbers) is float else as_float(numbers)
    array = as_floats(numbers, node._numbers.dtype)
    if array.shape == node.shape:
        return array
    if array.ndim == 0:
        return np.full(node.shape, array)
    raise ValueError(
        f"a Tensor of shape {node.shape} cannot take numbers of shape {array.shape}. "
        "Reshape them, or make a new Tensor"
    )


def checked_label(label: object) -> str | None:
    if label is None or isinstance(label, str):
        return label
    raise TypeError(
        f"the second argument is a label, which must be text, but it is a {type(label).__name__}. "
        "Ops record their own inputs here: to add an op, use autograd.primitive. To set a "
        "Tensor's precision, write dtype="
    )


def holds_nodes(data: object) -> bool:
    """Whether nested lists, or an array of objects, have a node anywhere in them."""
    if isinstance(data, np.ndarray):
        return data.dtype == object and any(isinstance(x, Node) for x in data.flat)
    if isinstance(data, list | tuple):
        return any(type(x) is not float and holds_nodes(x) for x in data)
    return isinstance(data, Node)


def stack_nested(data: Any) -> Any:
    """The nodes in nested lists, or in an array of objects, as one node."""
    nested = data.tolist() if isinstance(data, np.ndarray) else data
    return nested if isinstance(nested, Node) else indexing.stack(nested)
