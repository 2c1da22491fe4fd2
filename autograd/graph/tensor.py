"""`Tensor`: a node that holds a NumPy array."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd.errors import GradientError
from autograd.graph.modes import mode, unusual
from autograd.graph.node import Node
from autograd.ops import indexing, shapes


class Tensor(Node):
    """An array that remembers how it was computed. Plain NumPy calls on it are recorded.

    It copies `data`. Floats keep their precision, and integers become float64. A list that holds
    nodes is stacked, and gradients flow back to them.

    >>> W = Tensor([[1, 2], [3, 4]])
    >>> np.sum(np.array([1, 10]) @ W).backward()
    >>> W.grad
    array([[ 1.,  1.],
           [10., 10.]])
    """

    # A Tensor is `_sealed` if it holds floats that nothing will change, so that ops need no copy of
    # them. A leaf stays so until `.data` hands its array out.
    __slots__ = ("_sealed", "dtype", "inputs", "operands", "params", "shape")

    def __init__(self, data: Any, label: str | None = None, dtype: Any = None) -> None:
        if dtype is not None and np.dtype(dtype).kind != "f":
            raise TypeError(f"a Tensor holds floats, not {np.dtype(dtype)}: use float32 or float64")
        if isinstance(data, Node):
            raise GradientError(
                "Tensor(node) would cut the node off from its gradient. Use the node as it is, "
                "or node.detach() for a new leaf"
            )
        if holds_nodes(data):
            stacked = stack_nested(data)
            stacked = stacked if dtype is None else shapes.astype(stacked, dtype)
            self._fill(stacked.op, stacked._data, stacked.inputs, stacked.operands, stacked.params)
        else:
            self._fill(None, as_floats(data, dtype), (), (), {})
        self.label = label
        if unusual and mode.tracer:
            mode.tracer.adopt(self)

    def _fill(self, op: Any, data: np.ndarray, inputs: Any, operands: Any, params: Any) -> None:
        self.op = op
        self.inputs = inputs
        self.operands = operands
        self.params = params
        self._data = data
        self.shape = data.shape
        self.dtype = dtype = data.dtype
        self._sealed = dtype.kind == "f"
        self._grad = None  # zeros, made only if someone looks
        self.label = None

    def _handed_out(self) -> np.ndarray:
        if self.op is not None:
            self._data.flags.writeable = False  # rules will read it
            return self._data
        while self._sealed:
            old = self._data  # earlier ops keep this one
            new = old.copy()
            if self._data is old:  # or another thread has changed it meanwhile
                self._data, self._sealed = new, False
        return self._data

    def _replace(self, numbers: Any) -> None:
        self._data, self._sealed = self._fitted(numbers), True

    def _replace_gradient(self, numbers: Any) -> None:
        zero = type(numbers) in (int, float) and numbers == 0
        self._grad = None if zero else self._fitted(numbers)

    def _gradient(self) -> np.ndarray:
        if self._grad is None:
            self._grad = np.zeros(self.shape, self.dtype)
        elif not self._grad.flags.writeable:  # shared with other nodes until someone looks
            self._grad = self._grad.copy()
        return self._grad

    def _fitted(self, numbers: Any) -> np.ndarray:
        array = as_floats(numbers, self.dtype)
        if array.shape == self.shape:
            return array
        if array.ndim == 0:
            return np.full(self.shape, array)
        raise ValueError(
            f"a Tensor of shape {self.shape} cannot take numbers of shape {array.shape}. "
            "Reshape them, or make a new Tensor"
        )

    def tolist(self) -> Any:
        """The numbers as nested lists of floats, with no gradient attached."""
        return self._numbers().tolist()

    def nonzero(self) -> Any:
        return self._numbers().nonzero()

    def argsort(self, axis: int | None = -1) -> Any:
        return self._numbers().argsort(axis)

    __getitem__ = indexing.getitem

    def __setitem__(self, key: Any, value: Any) -> None:
        raise TypeError(
            "a Tensor's entries cannot be assigned, because the graph would not see the change. "
            "Build a new one with np.stack or np.where, or change a leaf with t.data[i] = number"
        )

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a Tensor of shape () is one number and has no length. Use .item()")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        if unusual and mode.tracer and self in mode.tracer.lifted:
            mode.tracer.give_up("it loops over a captured array")  # perhaps to fill a set
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, number: Any) -> bool:
        return bool((self == number).any())

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        if self.dtype.kind != "f":  # only the compiler makes these, for integer arguments and masks
            raise TypeError("a traced index cannot pick from a plain array; use Tensor(array)[i]")
        raise GradientError(
            "turning a Tensor into a NumPy array would drop its gradient. Use the Tensor as it is, "
            "np.stack([...]) in place of np.array([...]), or .data for the plain numbers"
        )

    def __repr__(self) -> str:
        numbers = np.array2string(self._numbers(), separator=", ", prefix="Tensor(")
        dtype = "" if self.dtype == np.float64 else f", dtype={self.dtype}"
        label = "" if self.label is None else f", label={self.label!r}"
        return f"Tensor({numbers}{dtype}{label})"


def as_floats(data: Any, dtype: Any = None) -> np.ndarray:
    """A new array of floats, or an error if `data` is anything but real numbers."""
    if isinstance(data, np.ma.MaskedArray):
        raise TypeError("a masked array's mask would be ignored. Fill it first, with .filled(0)")
    array = np.asarray(data)
    if array.dtype == object and all(hasattr(x, "__float__") for x in array.flat):
        array = array.astype(float)
    if array.dtype.kind not in "fiub":
        found = {"c": "complex numbers", "U": "text", "S": "text"}.get(array.dtype.kind)
        raise TypeError(
            f"expected real numbers, but this {type(data).__name__} holds "
            f"{found or 'other things'}. Convert them to floats first"
        )
    if dtype is None:
        dtype = array.dtype.newbyteorder("=") if array.dtype.kind == "f" else np.float64
    return np.array(array, dtype, order="C")


def holds_nodes(data: Any) -> bool:
    """Whether nested lists, or an array of objects, have a node anywhere in them."""
    if isinstance(data, np.ndarray):
        return data.dtype == object and any(isinstance(x, Node) for x in data.flat)
    if isinstance(data, list | tuple):
        return any(type(x) is not float and holds_nodes(x) for x in data)
    return isinstance(data, Node)


def stack_nested(data: Any) -> Any:
    nested = data.tolist() if isinstance(data, np.ndarray) else data
    return nested if isinstance(nested, Node) else indexing.stack(nested)
