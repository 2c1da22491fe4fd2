"""From an op's inputs, as users give them, to numbers that are safe for the graph to keep."""

from __future__ import annotations

from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from autograd.graph.conversion import as_floats, holds_nodes, stack_nested
from autograd.graph.modes import mode
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor
from autograd.ops import elementwise, indexing, shapes
from autograd.ops.op import Op, Operand, quietly


def made_safe(op: Op, inputs: tuple[Any, ...]) -> tuple[Any, list[Any], list[np.ndarray]]:
    """The inputs and their numbers, copied if the user could change them and a rule may read them.

    Last come the arrays left uncopied, of which the result must not be a view.
    """
    operands: list[Any] = []
    exposed, constants = [], {}
    all_floats = True
    keeps_inputs = mode.recording or op.remembered or mode.engine.traces
    for i, x in enumerate(inputs):
        if isinstance(x, Tensor):
            if x._view or x._history:
                mode.engine.catch_up(x)
            data, mutable = x._numbers, x.op is None and not x._sealed
        elif type(x) is np.ndarray and x.dtype.kind in "fiub":
            data, mutable = x, True
        elif type(x) is float or type(x) is int:
            operands.append(x)
            continue
        elif isinstance(x, Node):
            # Beside arrays, a Value is like a float: it adopts their precision.
            weak = op.elementwise or isinstance(op, indexing.Assembly)
            operands.append(x._numbers if weak else np.array(x._numbers))
            continue
        else:
            return made_safe(op, tidied(inputs))
        if mutable and op.linear and data is not x:
            exposed.append(data)
        elif mutable and keeps_inputs:
            data = _snapshot(data)
            if not isinstance(x, Node):
                constants[i] = data
        all_floats = all_floats and data.dtype.kind == "f"
        operands.append(data)
    if constants:
        inputs = tuple([constants.get(i, x) for i, x in enumerate(inputs)])
    return inputs, operands if all_floats else _promoted(op, inputs, operands), exposed


@quietly
def tidied(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Inputs as nodes, arrays and Python numbers. Bare numbers adopt the Tensors' precision."""
    tensors = [x for x in inputs if isinstance(x, Tensor) and not mode.engine.is_plain(x)]
    floats = {x.dtype for x in tensors if x.dtype.kind == "f"}
    only_values = not any(isinstance(x, Tensor) for x in inputs)
    tidy: list[Any] = []
    for x in inputs:
        if isinstance(x, Operand):
            pass
        elif isinstance(x, bool | np.bool_):
            x = np.array(x)
        elif isinstance(x, np.integer | np.floating):
            x = x.item() if floats or (only_values and isinstance(x, float)) else np.array(x)
        elif isinstance(x, np.matrix):
            raise TypeError(
                "an np.matrix gives * and ** another meaning, which a Tensor does not follow. "
                "Convert it with np.asarray(matrix), and write @ for the matrix product"
            )
        elif holds_nodes(x):
            x = stack_nested(x)
        elif isinstance(x, list | tuple):
            x = as_floats(x, np.result_type(*floats, 0.0))
        elif type(x) not in (int, float) and not (type(x) is np.ndarray and x.dtype.kind in "fiub"):
            x = as_floats(x)
        tidy.append(x)
    return tuple(tidy)


def _promoted(op: Op, inputs: tuple[Any, ...], operands: list[Any]) -> list[Any]:
    """Integers take the floats' precision, where NumPy would widen float32 to float64."""
    takes_indices = op in (indexing.index, indexing.scatter, indexing.write)
    if op.discrete or takes_indices or all(map(mode.engine.is_plain, inputs)):
        return operands
    floats = {x.dtype for x in operands if type(x) is np.ndarray and x.dtype.kind == "f"}
    if not floats:
        selects = op is elementwise.where
        return [operands[0], *[x * 1.0 for x in operands[1:]]] if selects else operands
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
