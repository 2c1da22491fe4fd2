"""Applying an op to nodes: compute the result, and record it as a new node."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from autograd.graph.modes import clock, mode
from autograd.graph.node import Node
from autograd.graph.operands import made_safe
from autograd.graph.tensor import Tensor, new_tensor
from autograd.graph.value import Value, record
from autograd.graph.versions import layout_of, versions_at, view_of
from autograd.ops import elementwise, linalg, shapes
from autograd.ops.op import BUILT_IN, Op, Operand, Params, shape_of

_SCALARS = (Value, float, int, np.number, np.bool_)


class NotPlain(Exception):
    """The graph has a node that the short backward pass cannot take."""


class GeneralValue(Value):
    """A Value that does not simply have one or two inputs that each have a rule."""

    __slots__ = ("_inputs", "_operands", "_origin")
    _inputs: tuple[Any, ...]
    _operands: tuple[Any, ...]

    @property
    def inputs(self) -> tuple[Any, ...]:  # type: ignore[override]
        return versions_at(self._inputs, self.order) if self.op is shapes.as_value else self._inputs

    @property
    def operands(self) -> tuple[Any, ...]:  # type: ignore[override]
        return self._operands

    @property
    def _x(self) -> NoReturn:  # type: ignore[override]
        raise NotPlain


GeneralValue.__name__ = "Value"  # in the messages of Python's own errors


def new_value(op: Op | None, number: Any, inputs: Any = (), operands: Any = ()) -> Any:
    node = object.__new__(GeneralValue)
    node.op, node._numbers, node._inputs, node._operands = op, number, inputs, operands
    node._grad, node.label, node._origin, node._trainable = 0.0, None, None, True
    node.order = next(clock)
    return node


def leaf(data: Any, trainable: bool = True) -> Any:
    """A Value for a Python number, and a Tensor for anything else."""
    kind = Value if isinstance(data, int | float | Value) else Tensor
    return kind(data, trainable=trainable)


def constant(array: np.ndarray) -> Tensor:
    """A Tensor on this very array, which nothing may change from now on. No op needs to copy it."""
    array = array.view()
    return new_tensor(elementwise.detach, array, (array,), (array,))


def alias(x: Node, numbers: Any) -> Any:
    """A node that holds these numbers and passes its gradient to `x`, whatever the mode."""
    make = new_tensor if isinstance(x, Tensor) else new_value
    return make(elementwise.identity, numbers, (x,), (numbers,))


def apply(op: Op, inputs: tuple[Any, ...], params: Params) -> Any:
    """Compute an op on inputs that have a node among them, and record it."""
    operands: list[Any] = []
    exposed: Any = ()
    for x in inputs:
        if type(x) is Tensor and x._sealed and (x._view is None or x._view.is_current()):
            operands.append(x._numbers)
        elif type(x) is float or type(x) is int:
            operands.append(x)
        else:
            scalars = op.elementwise
            for x in inputs:
                if isinstance(x, Operand) and not isinstance(x, Node):  # it has ops of its own
                    return x._apply(op, inputs, params)
                scalars = scalars and isinstance(x, _SCALARS)
            if scalars:
                return apply_to_values(op, inputs)
            if op.views and (part := mode.engine.read_pending(op, inputs, params)) is not None:
                return part
            inputs, operands, exposed = made_safe(op, inputs)
            break
    try:
        found = op.on_arrays(operands, params)
    except ValueError as error:
        raise _shape_error(op, inputs, error) from None
    result = np.asarray(found)
    if op.discrete and not mode.engine.traces:
        return result[()]
    for data in exposed:
        if result is data or (result.base is not None and np.may_share_memory(result, data)):
            result = result.copy(order="K").view()
            break
    if op is shapes.as_value:
        return mode.engine.keep(new_value(op, result.item(), inputs, tuple(operands)))
    node = object.__new__(Tensor)
    node._fill(op, result, inputs, tuple(operands), params)
    node = node if mode.ordinary else mode.engine.keep(node)
    if op.views and type(found) is np.ndarray and isinstance(parent := inputs[0], Tensor):
        if operands[0] is not layout_of(parent) and len(inputs) == 1:
            found = op.value(layout_of(parent), **params)
        node._view = view_of(parent, op, params, found, mode.recording)
    return node


def apply_to_values(op: Op, inputs: tuple[Any, ...]) -> Any:
    """The same for an op that makes one number from others."""
    # Only `and`, `or` and the like need their truth values left as they are.
    inputs = tuple([_number(x, op.discrete) for x in inputs])
    operands = tuple([x._numbers if isinstance(x, Value) else x for x in inputs])
    if 0 < len(op.rules) == len(inputs) < 3 and all(op.rules) and BUILT_IN.get(op.name) is op:
        x, y = [x if isinstance(x, Value) else None for x in (*inputs, None)[:2]]
        return record(op, x, operands[0], y, (*operands, None)[1])
    number = op.on_floats(*operands)
    if op.discrete and not mode.engine.traces:
        return number
    number = bool(number) if op.discrete else float(number)
    return mode.engine.keep(new_value(op, number, inputs, operands))


def _number(x: Any, keep_truth: bool) -> Any:
    if isinstance(x, Value):
        return x
    return bool(x) if keep_truth and isinstance(x, bool | np.bool_) else float(x)


def as_leaf(node: Any) -> Any:
    """What a new node is under `no_grad`: a leaf with the same numbers and the same `order`."""
    op = node.op
    if op.remembered or (
        op.moves and any(getattr(x, "_origin", None) is not None for x in node.inputs)
    ):
        result = _leaf_like(node)
        result._origin = node
        _cut_off(node)
        return result
    node.op, node._trainable = None, True
    if isinstance(node, Tensor):
        node._inputs, node._operands, node.params = (), (), {}
    elif isinstance(node, GeneralValue):
        node._inputs = node._operands = ()
    else:
        node._x = node._y = None
    return node


def _leaf_like(node: Any) -> Any:
    result = (new_tensor if isinstance(node, Tensor) else new_value)(None, node._numbers)
    result.order = node.order
    return result


def _cut_off(node: Any) -> None:
    """Release any graph behind a node that is kept only for its inputs' numbers."""
    inputs = [_leaf_like(x) if getattr(x, "op", None) else x for x in node.inputs]
    if type(node) is Value:
        node._x = inputs[0]
    else:
        node._inputs = tuple(inputs)


def _shape_error(op: Op, inputs: tuple[Any, ...], error: ValueError) -> Exception:
    names = [f"{getattr(x, 'label', None) or 'shape'} {shape_of(x)}" for x in inputs[:3]]
    if op is linalg.matmul:
        why = "the left one needs as many columns as the right one has rows"
        repair = "Transpose or reshape one of them, or use * to multiply entry by entry"
    elif op.elementwise and "broadcast" in str(error):
        why = "counting from the right, each pair of axes must be equal or have a 1"
        repair = "Reshape one of them, for instance with x[:, None]"
    else:
        return error
    return ValueError(f"cannot {op.name} {' and '.join(names)}: {why}. {repair}")
