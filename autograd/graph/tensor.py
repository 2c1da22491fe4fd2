"""`Tensor`: a node that holds a NumPy array."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NoReturn
from weakref import ref

import numpy as np
from numpy.typing import DTypeLike

from autograd.graph.access import Field
from autograd.graph.arrays import as_objects
from autograd.graph.conversion import as_floats, checked_label, holds_nodes, stack_nested
from autograd.graph.modes import clock, mode
from autograd.graph.node import Node
from autograd.graph.spellings import spelled_here
from autograd.graph.versions import RECORD, Versions, View, layout_of, versions_at, writes
from autograd.ops import indexing, shapes
from autograd.ops.op import Op, Params


def _refuse_new_shape(tensor: Tensor, shape: object) -> NoReturn:
    raise AttributeError("a Tensor's shape cannot be assigned. Write t = t.reshape(...)")


class Tensor(Node):
    """An array that remembers how it was computed. Plain NumPy calls on it are recorded.

    It copies `data`. Floats keep their precision, and integers become float64. A list that holds
    nodes is stacked, and gradients flow back to them. With `trainable=False` it is not a parameter,
    and can be written to like any array.

    >>> W = Tensor([[1, 2], [3, 4]])
    >>> np.sum(np.array([1, 10]) @ W).backward()
    >>> W.grad
    array([[ 1.,  1.],
           [10., 10.]])
    """

    __slots__ = (
        "_blank",
        "_checked",
        "_history",
        "_inputs",
        "_operands",
        "_origin",
        "_sealed",
        "_shape",
        "_view",
        "params",
    )  # fmt: skip
    _sealed: bool
    """It holds floats that nothing will change, so ops need no copy of them. A leaf stays so until
    `.data` hands its array out: that is copy-on-write."""
    _blank: ref[np.ndarray] | None
    """The zeros that `.grad` showed while there was no gradient."""
    _history: Versions | None
    _view: View | None
    _checked: int
    """When `_inputs` were last known to be the versions that the op saw."""

    data: Field[np.ndarray]
    grad: Field[np.ndarray]
    shape: tuple[int, ...] = property(attrgetter("_shape"), _refuse_new_shape)  # type: ignore[assignment]

    def __init__(
        self,
        data: Any,
        label: str | None = None,
        dtype: DTypeLike | None = None,
        *,
        trainable: bool = True,
        **others: object,
    ) -> None:
        for name in others:
            raise TypeError(spelled_here(name))
        if dtype is not None and np.dtype(dtype).kind != "f":
            raise TypeError(f"a Tensor holds floats, not {np.dtype(dtype)}: use float32 or float64")
        if isinstance(data, Node):  # refused, unless it is a plain array that `jit` is tracing
            self._fill(None, as_floats(np.empty(data.shape, data.dtype), dtype), (), (), {})
            self.data = data
        elif holds_nodes(data):
            stacked = stack_nested(data)
            stacked = stacked if dtype is None else shapes.astype(stacked, dtype)
            self._fill(None, stacked._numbers, (), (), {})
            for name in RECORD:
                setattr(self, name, getattr(stacked, name))
        else:
            self._fill(None, as_floats(data, dtype), (), (), {})
        self.label = checked_label(label)
        self._trainable = bool(trainable)

    def _fill(
        self, op: Op | None, numbers: np.ndarray, inputs: Any, operands: Any, params: Params
    ) -> None:
        self.op = op
        self._inputs = inputs
        self._operands = operands
        self.params = params
        self._numbers = numbers
        self._shape = numbers.shape
        self._sealed = numbers.dtype.kind == "f"
        self.order = self._checked = next(clock)
        self._trainable, self.calls = True, ()
        # The gradient is zeros, which are made only if someone looks.
        self._grad = self._blank = None
        self.label = self._history = self._view = self._origin = None

    @property
    def inputs(self) -> tuple[Any, ...]:  # type: ignore[override]
        if self._checked < writes.latest:
            mode.engine.catch_up(self)
            self._checked = next(clock)
            self._inputs = versions_at(self._inputs, self.order)
        return self._inputs

    @property
    def operands(self) -> tuple[Any, ...]:  # type: ignore[override]
        if self._checked < writes.latest:
            mode.engine.catch_up(self)
        return self._operands

    def _handed_out(self) -> np.ndarray:
        """The numbers, for a user who may keep them or change them."""
        if self.op is not None:
            self._numbers.flags.writeable = False  # rules will read it
            return self._numbers
        while self._sealed:
            old = self._numbers  # earlier ops keep this one
            new = old.copy(order="K")
            if self._numbers is old:  # or another thread has changed it meanwhile
                self._numbers, self._sealed = new, False
        return self._numbers

    def _layout(self) -> np.ndarray:
        return layout_of(self)

    def _gradient(self) -> np.ndarray:
        if self._grad is None:
            self._grad = np.zeros(self.shape, self._numbers.dtype)
            self._blank = ref(self._grad)
        elif type(self._grad) is not np.ndarray or not self._grad.flags.writeable:
            self._grad = np.array(self._grad, order="C")  # it was deferred, or shared with others
        return self._grad

    def tolist(self) -> Any:
        """The numbers as nested lists. Under `grad` they are Values, which keep the gradient."""
        if not mode.nested:
            return self._escaped().tolist()
        return [row.tolist() for row in self] if self.shape else shapes.as_value(self)

    def nonzero(self) -> tuple[np.ndarray, ...]:
        return self._escaped().nonzero()

    def sort(self, axis: int = -1, **options: Any) -> None:
        self[...] = np.sort(self, axis, **options)

    @property
    def flat(self) -> Tensor:
        """A view of the entries in one row."""
        if not self._layout().flags.c_contiguous:
            raise ValueError("this Tensor's entries are not in one row in memory. Use .flatten()")
        return self.reshape(-1)

    def fill(self, value: Any) -> None:
        self[...] = value

    def __getitem__(self, key: Any) -> Tensor:
        return indexing.getitem(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        mode.engine.assign(self, key, value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a Tensor of shape () is one number and has no length. Use .item()")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, number: Any) -> bool:
        return bool((self == number).any())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self._numbers.dtype.kind != "f":  # only `jit` makes these, for integers and masks
            mode.engine.stop_tracing(
                "a traced index picks from a plain array: use Tensor(array)[i]"
            )
        return as_objects(self, dtype, copy, sys._getframe(1))

    def __repr__(self) -> str:
        numbers = np.array2string(self._escaped(), separator=", ", prefix="Tensor(")
        dtype = "" if self.dtype == np.float64 else f", dtype={self.dtype}"
        label = "" if self.label is None else f", label={self.label!r}"
        return f"Tensor({numbers}{dtype}{label})"


def new_tensor(
    op: Op | None, numbers: np.ndarray, inputs: Any = (), operands: Any = (), params: Any = None
) -> Tensor:
    """A node on this very array, with no check and no copy."""
    node = object.__new__(Tensor)
    node._fill(op, numbers, inputs, operands, params or {})
    return node
