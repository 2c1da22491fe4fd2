"""Access to a node's numbers: reading, assigning, converting, printing and copying them.

Whatever `no_grad`, `debug` or `jit` may need to see goes through `mode.engine`.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from typing import Any, Generic, NoReturn, Self, TypeVar

import numpy as np

from autograd.errors import GradientError
from autograd.graph.modes import mode, no_grad
from autograd.graph.spellings import with_hints
from autograd.ops import elementwise
from autograd.ops.op import Op, Params
from autograd.ops.operators import Method, Operators

T = TypeVar("T")


class Field(Generic[T]):
    """`.data` or `.grad`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, node: Access | None, owner: type | None = None) -> T:
        return self if node is None else mode.engine.read(node, self.name)  # type: ignore[return-value]

    def __set__(self, node: Access, numbers: object) -> None:
        mode.engine.write(node, self.name, numbers)


def _in_place(operate: Callable[[Any, Any], Any]) -> Method:
    return lambda self, other: mode.engine.in_place(self, operate, other)


@with_hints
class Access(Operators):
    __slots__ = ()

    op: Op | None
    shape: tuple[int, ...]
    _numbers: Any
    _grad: Any
    _trainable: bool
    _origin: Any = None
    """For a leaf, the unrecorded node that it stands for, if a loss may need to look behind it."""

    data: Field[Any] = Field()
    """The node's numbers, with no gradient attached. Only a leaf's can be changed."""
    grad: Field[Any] = Field()
    """The derivative of the last root with respect to this node. Zero until `backward()`."""

    @property
    def trainable(self) -> bool:
        """Whether this is a leaf that an optimiser may change."""
        return self.op is None and bool(self._trainable)

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self._check_leaf("it cannot be trained or frozen")
        self._trainable = bool(trainable)  # type: ignore[misc]

    @property
    def has_grad(self) -> bool:
        """Whether a backward pass or an assignment has given it a gradient since `grad = 0`."""
        return mode.engine.has_gradient(self)

    @property
    def dtype(self) -> np.dtype[Any]:
        if not self.shape:
            # On a list of nodes, np.mean and np.var end by forcing the result into its `dtype`,
            # which would drop the gradient. They leave a result that has none as it is.
            if sys._getframe(1).f_globals.get("__name__") == "numpy._core._methods":
                raise AttributeError("dtype")
            if not isinstance(self._numbers, np.ndarray):
                return _BOOL if type(self._numbers) is bool else _FLOAT
        return self._numbers.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def peek(self) -> Any:
        """Like `.data`, but never a copy, for code that will neither change nor keep it."""
        return mode.engine.read(self, "peek")

    def retained(self) -> Any:
        """Like `peek`, for code that will keep the numbers: a copy only if they could change."""
        numbers = self.peek()
        return numbers if getattr(self, "_sealed", True) else numbers.copy()

    def detach(self) -> Self:
        """A new leaf with the same numbers, through which no gradient flows back."""
        with no_grad():
            return elementwise.identity(self)

    def item(self) -> float:
        """The node's one number as a Python float."""
        if self.size != 1:
            raise ValueError(f".item() needs one number, but the shape is {self.shape}. Use .data")
        return np.asarray(self._escaped()).item()

    def _apply(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Any:
        return mode.engine.apply(op, inputs, params)

    def _writable(self, array: np.ndarray) -> Any:
        return mode.engine.blank(array, self)

    def _escaped(self) -> Any:
        """The numbers, on their way out to plain Python, where the compiler cannot follow them."""
        mode.engine.stop_tracing("it turns a traced number into a plain one")
        return self.peek()

    def _refuse(self, problem: str) -> NoReturn:
        mode.engine.stop_tracing(
            "it needs a plain float or array, as math.sin and a write to np.zeros(n) do"
        )
        raise GradientError(problem)

    def _check_leaf(self, consequence: str) -> None:
        if self.op is not None:
            raise AttributeError(
                f"this node is the result of {self.op.name}, so {consequence}. "
                "Change a leaf and compute it again, or make a new leaf with .detach()"
            )

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"a Tensor of shape {self.shape} is neither true nor false. Use .any() or .all()"
            )
        return mode.engine.truth(self)

    def __float__(self) -> float:
        self._refuse(
            f"turning a {type(self).__name__} into a float would drop its gradient. For the plain "
            "number, as in printing, use x.item(). For math.sin(x), write np.sin(x), and likewise "
            "for other functions. To store it in an array, make the array with np.zeros_like(x) "
            "(it takes shape= too) or np.zeros(shape, like=x)"
        )

    def __int__(self) -> int:
        return int(self.item())

    def __round__(self, decimals: int = 0) -> Self:
        if mode.engine.is_plain(self):
            mode.engine.stop_tracing("it calls round, which rounds unlike NumPy. Use np.round")
        return self.round(decimals)

    __floor__, __ceil__ = vars(Operators)["floor"], vars(Operators)["ceil"]
    __iadd__, __isub__ = _in_place(operator.add), _in_place(operator.sub)
    __imul__, __itruediv__ = _in_place(operator.mul), _in_place(operator.truediv)
    __ipow__, __imatmul__ = _in_place(operator.pow), _in_place(operator.matmul)
    __ifloordiv__, __imod__ = _in_place(operator.floordiv), _in_place(operator.mod)
    __iand__, __ior__ = _in_place(operator.and_), _in_place(operator.or_)
    __ixor__ = _in_place(operator.xor)

    def __format__(self, spec: str) -> str:
        if not spec:
            return repr(self)
        formatter: Any = {"all": lambda x: format(x, spec)}
        return np.array2string(np.asarray(self._escaped()), formatter=formatter)

    def __reduce__(self) -> tuple[Any, ...]:
        return mode.engine.reduce(self)


_FLOAT, _BOOL = np.dtype(float), np.dtype(bool)
