"""Running a function for real: on its arguments as they came, or on nodes if it needs them."""

from __future__ import annotations

import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.compiler.captures.bytecode import methods_asked_of
from autograd.graph.recording import leaf
from autograd.graph.tensor import Tensor
from autograd.ops.op import quietly
from autograd.transforms import trees
from autograd.transforms.derivatives import as_plain_data

Arguments = tuple[Sequence[Any], dict[str, Any]]
_ONLY_ON_NODES = set(dir(Tensor)) - set(dir(np.ndarray))


@quietly
def run(f: Callable[..., Any], call: Arguments, on_nodes: bool) -> Any:
    args, kwargs = trees.map_leaves(to_node, call) if on_nodes else call
    return f(*args, **kwargs)


def run_either_way(f: Callable[..., Any], call: Arguments, on_nodes: bool) -> Any:
    """The function's result as plain data. It gets nodes if it needs them."""
    try:
        result = run(f, call, on_nodes)
    except AttributeError as error:
        if on_nodes or not asks_for_a_node(error):
            raise
        result = run(f, call, on_nodes=True)
    return trees.map_leaves(as_plain_data, result)


def _is_floats(x: Any) -> bool:
    return isinstance(x, float | np.floating) or (type(x) is np.ndarray and x.dtype.kind == "f")


def to_node(x: Any) -> Any:
    return leaf(x, trainable=False) if _is_floats(x) else x


def asks_for_a_node(error: BaseException) -> bool:
    """Whether the error is caused by something like `x.tanh()` on a plain number or array."""
    if not isinstance(error, AttributeError):
        return False
    if isinstance(error.obj, int | float):
        return error.name in dir(Tensor)
    return isinstance(error.obj, np.ndarray | np.generic) and error.name in _ONLY_ON_NODES


def surely_needs_nodes(f: Callable[..., Any], call: Arguments) -> bool:
    """Whether a run on plain data would fail, perhaps after some side effect."""
    if type(f) is not types.FunctionType:
        return False
    given = [*zip(f.__code__.co_varnames[: f.__code__.co_argcount], call[0]), *call[1].items()]
    floats = frozenset([name for name, x in given if _is_floats(x)])
    return not _ONLY_ON_NODES.isdisjoint(methods_asked_of(f.__code__, floats))
