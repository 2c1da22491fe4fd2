"""Applying an op to nodes: compute the result, and record it as a new node."""

from __future__ import annotations

from typing import Any
from weakref import WeakValueDictionary

import numpy as np

import autograd
from autograd.graph.modes import mode, unusual
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor, as_floats, holds_nodes, stack_nested
from autograd.graph.value import RECORDERS, Value, WideValue, count_uses
from autograd.ops import elementwise, indexing, linalg, shapes
from autograd.ops.op import Op, Operand, Params, quietly, shape_of

_blank = object.__new__


def leaf(data: Any) -> Any:
    """A Value for a Python number, and a Tensor for anything else."""
    return Value(data) if isinstance(data, int | float) else Tensor(data)


def constant(array: np.ndarray) -> Tensor:
    """A Tensor on this very array, which nothing may change from now on. No op needs to copy it."""
    node, array = _blank(Tensor), array.view()
    node._fill(elementwise.detach, array, (array,), (array,), {})
    return node


def apply(op: Op, inputs: tuple[Any, ...], params: Params) -> Any:
    """Record an op whose result is an array."""
    operands: list[Any] = []
    exposed: Any = ()
    for x in inputs:
        if type(x) is Tensor and x._sealed:
            operands.append(x._data)
        elif type(x) is float or type(x) is int:
            operands.append(x)
        else:
            for x in inputs:
                if isinstance(x, Operand) and not isinstance(x, Node):  # it has ops of its own
                    return x._apply(op, inputs, params)
            inputs, operands, exposed = _made_safe(op, inputs)
            break
    try:
        result = np.asarray(op.on_arrays(operands, params))
    except ValueError as error:
        raise _shape_error(op, inputs, error) from None
    for data in exposed:
        if result is data or (result.base is not None and np.may_share_memory(result, data)):
            result = result.copy(order="K")
            break
    if op is shapes.as_value:
        node = record_value(op, result.item(), inputs, tuple(operands))
    else:
        node = _blank(Tensor)
        node._fill(op, result, inputs, tuple(operands), params)
    return in_mode(node) if unusual or op.discrete else node


def in_mode(node: Any) -> Any:
    """What the caller gets for a new node: itself, its plain data, or a leaf under `no_grad`."""
    if mode.tracer:
        return mode.tracer.record(node)
    if node.op.discrete:
        return node._data[()] if isinstance(node, Tensor) else node._data
    if mode.debugging:
        autograd.debugging.nans.check_forward(node)
    if mode.recording:
        return node
    if not isinstance(node, Tensor):
        return Value(node._data)
    if node._data.base is not None or id(node._data) in map(id, node.operands):
        node._data = node._data.copy()
    node.op, node.inputs, node.operands, node.params = None, (), (), {}
    return node


def apply_to_values(op: Op, inputs: tuple[Any, ...]) -> Any:
    # Only `and`, `or` and the like need their truth values left as they are.
    inputs = tuple([_number(x, op.discrete) for x in inputs])
    operands = tuple([x._data if isinstance(x, Value) else x for x in inputs])
    data = op.on_floats(*operands)
    if op.discrete and not unusual:
        return data
    node = record_value(op, data if op.discrete else float(data), inputs, operands)
    return in_mode(node) if unusual else node


def _number(x: Any, keep_truth: bool) -> Any:
    if isinstance(x, Value):
        return x
    return bool(x) if keep_truth and isinstance(x, bool | np.bool_) else float(x)


def record_value(op: Op, data: Any, inputs: tuple[Any, ...], operands: tuple[Any, ...]) -> Any:
    node: Any = _blank(Value if op in RECORDERS else WideValue)
    if op in RECORDERS:
        node._x, node._y = [x if isinstance(x, Value) else None for x in (*inputs, None)[:2]]
        node._x_data, node._y_data = (*operands, None)[:2]
    else:
        node.inputs, node.operands = inputs, operands
    node.op = op
    node._data, node._grad, node.label = data, 0.0, None
    count_uses(node)
    return node


def alias(op: Op, x: Node, data: Any) -> Any:
    """A node that holds `data` and has `x` as its one input, whatever the mode."""
    if not isinstance(x, Tensor):
        return record_value(op, data, (x,), (data,))
    node = _blank(Tensor)
    node._fill(op, data, (x,), (data,), {})
    return node


def _made_safe(op: Op, inputs: tuple[Any, ...]) -> tuple[Any, Any, Any]:
    """The inputs and their numbers, copied if the user could change them and a rule may read them.

    Last come the arrays left uncopied, of which the result must not be a view.
    """
    operands, exposed = [], []
    all_floats = True
    keeps_inputs = not unusual or mode.recording or mode.tracer
    for i, x in enumerate(inputs):
        if isinstance(x, Tensor):
            data, mutable = x._data, x.op is None and not x._sealed
        elif type(x) is np.ndarray and x.dtype.kind in "fiub":
            data, mutable = x, True
        elif type(x) is float or type(x) is int:
            operands.append(x)
            continue
        elif isinstance(x, Value):
            operands.append(x._data)
            continue
        else:
            return _made_safe(op, _tidied(inputs))
        if mutable and op.linear and data is not x:
            exposed.append(data)
        elif mutable and keeps_inputs:
            data = _snapshot(data)
            if not isinstance(x, Node):
                inputs = (*inputs[:i], data, *inputs[i + 1 :])
        all_floats = all_floats and data.dtype.kind == "f"
        operands.append(data)
    return inputs, operands if all_floats else _promoted(op, operands), exposed


@quietly
def _tidied(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Inputs as nodes, arrays and Python numbers. Bare numbers adopt the others' precision."""
    floats = {x.dtype for x in inputs if isinstance(x, Tensor) and x.dtype.kind == "f"}
    tidy: list[Any] = []
    for x in inputs:
        if isinstance(x, Operand):
            pass
        elif isinstance(x, bool | np.bool_):
            x = np.array(x)
        elif isinstance(x, np.integer | np.floating):
            x = x.item() if floats or isinstance(x, float) else np.array(x)
        elif holds_nodes(x):
            x = stack_nested(x)
        elif isinstance(x, list | tuple):
            x = as_floats(x, np.result_type(*floats, 0.0))
        elif type(x) not in (int, float) and not (type(x) is np.ndarray and x.dtype.kind in "fiub"):
            x = as_floats(x)
        tidy.append(x)
    return tuple(tidy)


def _promoted(op: Op, operands: list[Any]) -> list[Any]:
    """Integers take the floats' precision, where NumPy would widen float32 to float64."""
    floats = {x.dtype for x in operands if type(x) is np.ndarray and x.dtype.kind == "f"}
    if not floats or op.discrete or op in (indexing.index, indexing.scatter):
        if op is elementwise.where and not mode.tracer:
            return [operands[0], *[x * 1.0 for x in operands[1:]]]
        return operands
    dtype = np.result_type(*floats)
    return [
        shapes.astype_op(x, dtype=dtype) if type(x) is np.ndarray and x.dtype.kind in "iu" else x
        for x in operands
    ]


_snapshots: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()


def _snapshot(array: np.ndarray) -> np.ndarray:
    """A private copy. A large array that is used again unchanged shares the copy it has."""
    if array.size < 2048:
        return array.copy(order="K")
    known = _snapshots.get(id(array))
    if known is None or known.dtype != array.dtype or not np.array_equal(known, array):
        known = _snapshots[id(array)] = array.copy(order="K")
    return known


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
