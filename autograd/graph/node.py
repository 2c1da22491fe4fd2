"""A node: the record of one op applied to its inputs. `Value` and `Tensor` are its two kinds."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import autograd
from autograd.errors import GradientError
from autograd.graph.modes import mode, unusual
from autograd.ops import elementwise
from autograd.ops.op import Op, Params
from autograd.ops.operators import Operators


def in_place(operator: Callable[..., Any]) -> Callable[..., Any]:
    """`x += y` makes a new node, as it makes a new float. Under `no_grad` it changes a leaf."""

    def method(self: Node, other: Any) -> Any:
        result = operator(self, other)
        if not unusual:
            return result
        changes_leaf = not mode.recording and self.op is None and result.shape == self.shape
        if mode.tracer:
            mode.tracer.in_place(self, result, changes_leaf)
        if changes_leaf:
            self.data = result.data if mode.tracer else result._data
        return self if changes_leaf else result

    return method


class Node(Operators):
    """One number or array in a computation, with where it came from and its gradient."""

    __slots__ = ("__weakref__", "_data", "_grad", "label", "op")

    op: Op | None
    """What made this node, or None for a leaf."""
    label: str | None
    inputs: tuple[Any, ...]
    """The op's inputs, in order: nodes, and plain numbers or arrays for constants."""
    operands: tuple[Any, ...]
    """The inputs' numbers as the op saw them. Rules read these, so later changes do no harm."""
    params: Params
    """The op's settings, such as `axis`."""
    shape: tuple[int, ...]
    dtype: np.dtype
    _data: Any
    _grad: Any

    @property
    def data(self) -> Any:
        """The node's numbers, with no gradient attached. Only a leaf's can be changed."""
        if unusual and mode.tracer:
            return mode.tracer.read_data(self)
        return self._handed_out()

    @data.setter
    def data(self, data: Any) -> None:
        if self.op is not None:
            raise AttributeError(
                f"this node is the result of {self.op.name}, so its data follows from its inputs. "
                "Change a leaf and compute it again, or make a new leaf with .detach()"
            )
        if unusual and mode.tracer:
            mode.tracer.write_data(self, data)
        elif data is not self._data:
            self._replace(data)

    @property
    def grad(self) -> Any:
        """The derivative of the last root with respect to this node. Zero until `backward()`."""
        if unusual and mode.tracer:
            return mode.tracer.read_grad(self)
        return self._gradient()

    @grad.setter
    def grad(self, grad: Any) -> None:
        if unusual and mode.tracer:
            mode.tracer.write_grad(self, grad)
        else:
            self._replace_gradient(0.0 if grad is None else grad)

    def backward(self, seed: Any = None) -> None:
        """Fill in `.grad` for this node and all that it depends on.

        Leaves add to what they hold, and other nodes are overwritten. `seed` is this node's own
        gradient: 1 unless given, and needed when the node holds several numbers.
        """
        autograd.backward.general.backward(self, seed)

    def detach(self) -> Any:
        """A new leaf with the same numbers, through which no gradient flows back."""
        if unusual and mode.tracer:
            return mode.tracer.new_leaf(elementwise.detach(self))
        return autograd.graph.recording.leaf(self._data)

    def item(self) -> float:
        """The node's one number as a Python float."""
        if self.size != 1:
            raise ValueError(f".item() needs one number, but the shape is {self.shape}. Use .data")
        return np.asarray(self._numbers()).item()

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def _apply(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Any:
        return autograd.graph.recording.apply(op, inputs, params)

    def _numbers(self) -> Any:
        """The data, on its way out to plain Python, where the compiler cannot follow it."""
        if unusual and mode.tracer:
            mode.tracer.give_up("it turns a traced number into a plain one")
        return self._data

    def _handed_out(self) -> Any:
        """The data, for a user who may keep it or change it."""
        return self._data

    def _replace(self, numbers: Any) -> None:
        self._data = self._fitted(numbers)

    def _replace_gradient(self, numbers: Any) -> None:
        self._grad = self._fitted(numbers)

    def _gradient(self) -> Any:
        return self._grad

    def _fitted(self, numbers: Any) -> Any:
        """`numbers` in the form that this node stores."""
        raise NotImplementedError

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"a Tensor of shape {self.shape} is neither true nor false. Use .any() or .all()"
            )
        return mode.tracer.branch(self) if unusual and mode.tracer else bool(self._data)

    def __float__(self) -> float:
        raise GradientError(
            f"turning a {type(self).__name__} into a float would drop its gradient. Use np.sin(x) "
            "or x.sin() in place of math.sin(x), and likewise for other functions; "
            "np.stack to make a list of nodes into one; or x.item() for the plain number"
        )

    def __int__(self) -> int:
        return int(self.item())

    def __round__(self, decimals: int = 0) -> Any:
        return elementwise.round_to(self, decimals)

    __floor__, __ceil__ = Operators.floor, Operators.ceil
    __iadd__, __isub__ = in_place(Operators.__add__), in_place(Operators.__sub__)
    __imul__, __itruediv__ = in_place(Operators.__mul__), in_place(Operators.__truediv__)
    __ipow__, __imatmul__ = in_place(Operators.__pow__), in_place(Operators.__matmul__)
    __ifloordiv__, __imod__ = in_place(Operators.__floordiv__), in_place(Operators.__mod__)
    __iand__, __ior__ = in_place(Operators.__and__), in_place(Operators.__or__)

    def __format__(self, spec: str) -> str:
        if not spec:
            return repr(self)
        formatter: Any = {"all": lambda x: format(x, spec)}
        return np.array2string(np.asarray(self._numbers()), formatter=formatter)

    def __reduce__(self) -> tuple[Any, ...]:
        return autograd.interop.pickling.reduce(self)
