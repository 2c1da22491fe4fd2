"""The engine: all that a node needs from the code above it, in one object.

A node calls `mode.engine`, and imports none of this. There are two main seams. Each new node passes
through `keep`, and a node's numbers are reached through `read` and `write`. `debug()`, `Journal`
and the compiler's tracer are subclasses that override some of the methods.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.backward import general, values
from autograd.backward.deferred import Deferred
from autograd.errors import GradientError
from autograd.graph import recording, writes
from autograd.graph.conversion import fitted
from autograd.graph.modes import Mode, mode
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor, new_tensor
from autograd.graph.value import Value
from autograd.interop import pickling
from autograd.ops import elementwise


class Engine:
    traces = False
    """Whether the compiler is listening, so that even plain data must be computed as nodes."""
    observed = False
    """Whether this run will be compared with another, so that code should take no shortcuts."""
    watch: Callable[[general.Edge], None] | None = None
    """Called on each edge of a backward pass."""
    unobserved: Callable[..., Any] = operator.call
    """Calls a function in which none of the user's code runs, so that `jit` need not observe it."""

    apply = staticmethod(recording.apply)
    in_place = staticmethod(writes.in_place)
    assign = staticmethod(writes.assign)
    read_pending = staticmethod(writes.read_pending)
    catch_up = staticmethod(writes.catch_up)
    reduce = staticmethod(pickling.reduce)

    def keep(self, node: Node) -> Any:
        """What the caller gets for a new node."""
        return node if mode.recording else recording.as_leaf(node)

    def read(self, node: Any, field: str) -> Any:
        """A node's "data", its "grad", or to "peek" at, its data with no copy."""
        if not isinstance(node, Tensor):
            return node._grad + 0.0 if field == "grad" else node._numbers  # never a gradient of −0
        if node._view or node._history:
            writes.catch_up(node)
        if field == "peek":
            return node._numbers
        return node._gradient() if field == "grad" else node._handed_out()

    def write(self, node: Any, field: str, numbers: Any, copy: bool = True) -> None:
        """Assign to "data" or "grad". With `copy=False`, the node takes over an array that fits."""
        if field == "grad":
            empty = None if isinstance(node, Tensor) else 0
            node._grad = empty if clears(numbers) else fitted(numbers, node)
        elif numbers is not node._numbers or node.op is not None:  # or it was `x.data -= y`
            if node.op is not None:
                node._check_leaf("its data follows from its inputs")
            node._numbers = fitted(numbers, node) if copy else numbers
            if isinstance(node, Tensor):
                node._sealed, node._view, node._origin = True, None, None

    def backward(self, root: Node, seed: Any) -> None:
        if root.op is None and not mode.recording:
            raise GradientError(
                "nothing is recorded under no_grad(), so there is no graph to go back through. "
                "Compute the result outside that block"
            )
        if type(self) is Engine and type(root) is Value and root.op is not None and seed is None:
            try:
                return values.backward(root)
            except recording.NotPlain:  # which it raises before it has changed any leaf
                pass
        general.backward(root, seed)

    def store_gradient(self, node: Any, g: Any) -> None:
        """The end of `backward()`: a leaf adds to what it holds, and others are overwritten."""
        if not isinstance(node, Tensor):
            node._grad = (0 if g is None else g) + (node._grad if node.op is None else 0)
        elif node.op is None:
            if g is not None:
                total = g + 0.0 if node._grad is None else elementwise.add(node._grad, g)
                node._grad = np.asarray(total, order="C")
        elif g is None or type(g) is Deferred:
            node._grad = g
        else:  # rules pass arrays on as they are, so this one is copied when someone looks
            node._grad = np.asarray(g).view()
            node._grad.setflags(False)

    def has_gradient(self, node: Any) -> bool:
        if not isinstance(node, Tensor):
            return type(node._grad) is not int  # it is the integer 0 until something is added
        if node._grad is None:
            return False
        only_shown = node._blank and node._grad is node._blank()
        return not only_shown or bool(node._grad.any())

    def as_seen(self, node: Any) -> tuple[Any, ...]:
        """A node's inputs, with stand-ins for any leaves that have changed since its op ran."""
        if node.op.linear:
            return node.inputs
        return tuple(map(_input_as_seen, node.inputs, node.operands))

    def blank(self, array: np.ndarray, like: Node) -> Any:
        """What `np.zeros_like(node)` and its relatives give: a Tensor to fill, if it has floats."""
        if array.dtype.kind != "f":
            return array
        node = new_tensor(None, array)
        node._trainable = False
        return node

    def truth(self, node: Node) -> bool:
        return bool(node.peek())

    def is_plain(self, x: object) -> bool:
        """Whether `x` is plain data, as opposed to a node."""
        return not isinstance(x, Node)

    def as_plain(self, x: Any) -> Any:
        """A node or an array as the caller's own float or array."""
        x = x.peek() if isinstance(x, Node) else x
        if isinstance(x, np.ndarray):
            return x.copy() if x.ndim else x[()]
        return x

    def replacing(self, base: Tensor) -> None:
        """A write is about to make a new version of this Tensor."""

    def wrote(self, base: Tensor) -> None:
        """This Tensor has just been written to."""

    def stop_tracing(self, reason: str) -> None:
        """The code is doing something that compiled code could not repeat."""


def clears(gradient: object) -> bool:
    """Whether assigning this to `.grad` leaves the node with no gradient."""
    return gradient is None or (type(gradient) in (int, float) and gradient == 0)


def _input_as_seen(x: Any, seen: Any) -> Any:
    if not isinstance(x, Node):
        return seen
    if x.op is not None or x._numbers is seen:
        return x
    return recording.alias(x, seen if isinstance(x, Tensor) else float(seen))


Mode.engine = Engine()
