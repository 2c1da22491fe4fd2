"""The keywords that most of NumPy's functions share, handled once, and PyTorch's spellings."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from autograd.errors import GradientError
from autograd.ops import shapes
from autograd.ops.indexing import as_array
from autograd.ops.op import Operand

_ABOUT_MEMORY = {"casting", "subok", "device", "order"}
"""These change no number. `order` does so only for the functions in `_OWN`."""
_OWN = {
    "order": (np.reshape, np.ravel),
    "dtype": (np.zeros_like, np.ones_like, np.empty_like, np.full_like, np.astype),
}
_SHARED = {"out", "dtype", *_ABOUT_MEMORY}
_FROM_PYTORCH = {"dim": "axis=", "keepdim": "keepdims=", "unbiased": "ddof=1", "p": "ord="}
_FROM_PYTORCH |= dict.fromkeys(("start_dim", "end_dim"), "x.reshape(len(x), -1) or the like")


@cache
def parameter_names(theirs: Any) -> list[str]:
    """Those that can be given by position. Older versions of NumPy do not always tell."""
    try:
        parameters = inspect.signature(theirs).parameters.values()
    except ValueError:
        return []
    by_position = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return [p.name for p in by_position]


def call(ours: Callable[..., Any], theirs: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """`ours`, called with arguments that were meant for `theirs`."""
    if not kwargs and len(args) < 3:
        return ours(*args)
    names, args = parameter_names(theirs) if theirs else [], list(args)
    while len(args) < len(names) and names[len(args)] in kwargs:
        args.append(kwargs.pop(names[len(args)]))
    first = next((i for i, name in enumerate(names) if name in _SHARED), len(args))
    kwargs |= dict(zip(names[first:], args[first:]))
    args = args[:first]
    refuse_pytorch(kwargs)
    shared = {k: kwargs.pop(k) for k in kwargs.keys() & _SHARED if theirs not in _OWN.get(k, ())}
    dtype = shared.get("dtype")
    if dtype is not None:  # NumPy computes in that type
        args = [shapes.astype(x, dtype) if isinstance(x, Operand) else x for x in args]
    result = ours(*args, **kwargs)
    if dtype is not None and getattr(result, "dtype", dtype) != dtype:
        result = shapes.astype(result, dtype)
    return written(shared.get("out"), result)


def refuse_pytorch(kwargs: dict[str, Any]) -> None:
    for name in kwargs.keys() & _FROM_PYTORCH.keys():
        raise TypeError(
            f"{name}= is PyTorch's spelling. Here, as in NumPy, write {_FROM_PYTORCH[name]}"
        )


def written(out: Any, result: Any, where: Any = True) -> Any:
    """The result of a call that was given `out=`, or was not."""
    if out is None:
        return result
    if isinstance(out, np.ndarray) and out.dtype == object and where is True:  # of nodes
        for entry in np.ndindex(out.shape):
            out[entry] = result[entry] if result.shape else result
        return out
    checked_target(out)[...] = result if where is True else np.where(as_array(where), result, out)
    return out


def checked_target(target: Any) -> Any:
    if not isinstance(target, Operand):
        raise GradientError(
            "a NumPy array cannot hold a gradient, so a node cannot be written into one. Write "
            "`a = a + x` in place of `a += x`, or make `a` with np.zeros_like(x) or "
            "np.full(shape, fill, like=x). To change a leaf's .data, use the other node's .data too"
        )
    return target
