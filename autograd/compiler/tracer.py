"""Watching a function run once on nodes.

Tracing is a dry run. Assignments to `.data` and `.grad` are noted and not carried out, an `if` on
a node becomes a guard, and anything that the compiled code could not repeat ends the trace.
"""

from __future__ import annotations

from typing import Any, NamedTuple, NoReturn

import numpy as np

from autograd.backward.totals import conform, zeros_like
from autograd.compiler.lowering import ARITHMETIC, is_native
from autograd.graph.modes import mode, switched
from autograd.graph.node import Node
from autograd.graph.recording import alias
from autograd.graph.tensor import Tensor
from autograd.graph.value import Value
from autograd.ops import elementwise, indexing, shapes
from autograd.ops.op import Op, shape_of

MOST_NODES = 5_000_000
_VIEWS = (shapes.reshape_op, shapes.transpose_op, shapes.broadcast_op, indexing.index)


class Untraceable(BaseException):
    """Why a function must run eagerly. It passes through the function's own `except Exception`."""


class NeedsArrays(Untraceable):
    """The function does something that arrays can do and nodes cannot."""


class Field(NamedTuple):
    """The `_data` or the `_grad` of a node."""

    node: Any
    name: str


def bare_leaf(data: Any) -> Any:
    """A leaf that holds this very number or array, of any dtype."""
    if not isinstance(data, np.ndarray):
        node: Any = object.__new__(Value)
        node.op, node._data, node.label = None, float(data), None
        node._grad, node._uses = 0.0, 0
        return node
    node = object.__new__(Tensor)
    node._fill(None, data, (), (), {})
    node._sealed = False
    return node


class Tracer:
    def __init__(self, arguments: list[Node], lifted: list[Node]) -> None:
        self.arguments = arguments
        self.lifted = set(lifted)
        self.tape: dict[Node, None] = dict.fromkeys(arguments)
        """The nodes made during the trace, in order. Any other node was captured."""
        self.same_as: dict[Node, Any] = {}
        """Nodes to compile as something else: an op as its definition, or a leaf as its source."""
        self.guards: list[tuple[Node, bool]] = []
        self.lookups: list[Node] = []  # reads at traced indices, whose bounds must be checked
        self.written: dict[Field, Any] = {}
        self.rebound: set[Field] = set()  # written with `=`, and not only in place
        self.grad_inputs: dict[Node, Node] = {}  # the leaf that stands for a captured node's .grad
        self.inner_grads: dict[Node, Any] = {}
        self._replaced: dict[Node, Node | None] = {}  # by its new contents; None if unusable
        self._handed_out: dict[Field, Node] = {}  # what `.data` and `.grad` returned
        self._field_of: dict[Node, Field] = {}
        self._shares_memory: dict[Node, list[Node]] = {}
        self._inlining: set[Op] = set()

    def give_up(self, reason: str) -> NoReturn:
        raise Untraceable(reason)

    def record(self, node: Any) -> Any:
        if self._replaced and any(map(self._is_replaced, node.inputs)):
            return node.op(*map(self.current, node.inputs), **node.params)
        op = node.op
        if isinstance(node, Tensor):
            self._check_tensor(node)
        elif op in ARITHMETIC and mode.recording and len(self.tape) < MOST_NODES:
            self.tape[node] = None
            return node
        if not is_native(op) and op not in self._inlining:
            self._inline(node)
        self.tape[node] = None
        if len(self.tape) > MOST_NODES:
            self.give_up(f"its graph has more than {MOST_NODES:,} nodes")
        result = node if mode.recording or op.discrete else self.new_leaf(node)
        if op in _VIEWS and node.shape:
            family = self._shares_memory.setdefault(node.inputs[0], [node.inputs[0]])
            family.append(result)
            self._shares_memory[result] = family
        return result

    def _check_tensor(self, node: Any) -> None:
        if node.op in (indexing.index, indexing.scatter):
            indices = node.inputs[len(node.params.get("keys", [0])) :]
            if any(x.dtype == bool for x in indices):
                self.give_up("a mask picks entries, so a shape depends on the data; use np.where")
            self.lookups += [node] if indices else []
        self.check_dtype(node)

    def check_dtype(self, node: Node) -> None:
        if node.dtype.kind not in "fiub" or node.dtype.char in "eg":
            self.give_up(f"it computes in {node.dtype}")

    def _inline(self, node: Any) -> None:
        """Trace the NumPy code that defines an op. If that fails, the op is called from Python."""
        guards = len(self.guards)
        self._inlining.add(node.op)
        try:
            with switched(recording=True), np.errstate(all="ignore"):
                definition = node.op.value(*node.inputs, **node.params)
            if len(self.guards) == guards and shape_of(definition) == node.shape:
                self.same_as[node] = definition
        except (Exception, Untraceable):
            pass
        finally:
            del self.guards[guards:]
            self._inlining.remove(node.op)

    def adopt(self, node: Node) -> None:
        self.tape[node] = None

    def new_leaf(self, node: Node) -> Node:
        leaf = bare_leaf(node._data)
        self.tape[leaf], self.same_as[leaf] = None, node
        return leaf

    def branch(self, node: Node) -> bool:
        node = self.current(node)
        self.guards.append((node, bool(node._data)))
        return self.guards[-1][1]

    def _is_replaced(self, x: Any) -> bool:
        return isinstance(x, Node) and x in self._replaced

    def current(self, x: Any) -> Any:
        """What `x` holds by now."""
        if not self._is_replaced(x):
            return x
        if self._replaced[x] is None:
            raise NeedsArrays("it uses an array under another name after `+=` or the like")
        return self._replaced[x]

    def _alias(self, op: Op, x: Node, contents: Any = None) -> Node:
        contents = x if contents is None else contents
        node = alias(op, x, getattr(contents, "_data", contents))
        self.tape[node], self.same_as[node] = None, contents
        return node

    def as_seen(self, node: Any) -> tuple[Any, tuple[Any, ...]]:
        if node not in self.tape:
            self.give_up("it differentiates through a graph that was recorded outside it")
        if not self._replaced:
            return node, node.inputs
        out, *inputs = [
            self._alias(elementwise.identity, x) if self._is_replaced(x) else x
            for x in (node, *node.inputs)
        ]
        return out, tuple(inputs)

    def read_data(self, node: Node) -> Node:
        return self._hand_out(Field(node, "_data"), self.current(node))

    def read_grad(self, node: Node) -> Node:
        return self._hand_out(Field(node, "_grad"), self._grad_of(node))

    def _grad_of(self, node: Node) -> Any:
        field = Field(node, "_grad")
        if field in self.written:
            return self.written[field]
        if node in self.tape or node in self.lifted:
            return self.inner_grads.get(node, zeros_like(node))
        if node not in self.grad_inputs:
            self.grad_inputs[node] = bare_leaf(node._gradient())
        return self.grad_inputs[node]

    def _hand_out(self, field: Field, contents: Any) -> Node:
        if field not in self._handed_out:
            if not isinstance(contents, Node):
                contents = bare_leaf(contents)
                self.adopt(contents)
            self._stand_in(field, self._alias(elementwise.detach, contents))
        return self._handed_out[field]

    def _stand_in(self, field: Field, node: Node | None) -> None:
        if field in self._handed_out:
            del self._field_of[self._handed_out.pop(field)]
        if node is not None:
            self._handed_out[field], self._field_of[node] = node, field

    def write_data(self, node: Node, data: Any) -> None:
        self._assign(Field(node, "_data"), data)

    def write_grad(self, node: Node, grad: Any) -> None:
        self._assign(Field(node, "_grad"), 0.0 if grad is None else grad)

    def _assign(self, field: Field, contents: Any) -> None:
        if contents is not self._handed_out.get(field):  # else the tail end of `x.data -= y`
            self._write(field, contents)
            self._stand_in(field, None)
            self.rebound.add(field)

    def _write(self, field: Field, contents: Any) -> None:
        node = field.node
        if not isinstance(contents, Node):
            contents = node._fitted(contents)
        elif contents.shape in (node.shape, ()):
            with switched(recording=True):
                contents = conform(self.current(contents), node)
        else:
            self.give_up("it gives a node numbers of another shape")
        self.written[field] = contents
        if field.name == "_data":
            self._replaced[node] = self._alias(elementwise.identity, node, contents)

    def in_place(self, node: Node, result: Node, changes_leaf: bool) -> None:
        """`node += …`. Eagerly it may be a plain array, which all its names would see change."""
        if not node.shape:
            return
        family = self._shares_memory.get(node, [node])
        outside = family[0] in self._field_of and family[0] is not node
        if outside or family[0] in self.lifted or family[0] in set(self.arguments):
            raise NeedsArrays("it changes an argument or a captured array in place")
        self._replaced.update({x: None for x in family if x is not node or not changes_leaf})
        if node in self._field_of:
            field = self._field_of[node]
            if field.name == "_data" and field.node.op is not None:
                self.give_up("it changes the data of an op's result")
            self._write(field, result)
            self._stand_in(field, result)

    def store_grads(self, gradients: dict[Node, Any]) -> None:
        """The end of `backward()`: leaves add to what they hold, and the rest are overwritten."""
        self.inner_grads.update(gradients)
        for field in [*self._handed_out, *self.written]:
            if field.name == "_grad" and field.node.op is not None and field.node in gradients:
                self._stand_in(field, None)
                self.written.pop(field, None)
        for node, g in gradients.items():
            if node.op is None:
                del self.inner_grads[node]
                self.write_grad(node, self._grad_of(node) + g)
            elif node not in self.tape:
                self.give_up("it calls backward() through a node that was recorded outside it")
