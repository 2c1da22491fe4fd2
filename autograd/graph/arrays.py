"""What happens when NumPy, or a library built on it, wants a Tensor as a plain array.

In `np.array([x[0], x[1]])` or `np.mean([a, b], axis=0)`, NumPy sees only a list, and asks each item
for an array. It gets an array of objects, each a node, so the gradient is kept. Any other request
is refused. NumPy does not say which kind a request is, so we look at who is calling.
"""

from __future__ import annotations

import dis
import traceback
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

import numpy as np

from autograd.errors import GradientError
from autograd.graph.conversion import MASKED

MOST_OBJECTS = 100_000
_NEED_NUMBERS = {"autograd", "jax", "matplotlib", "pandas", "PIL", "scipy", "sklearn", "torch"}
_KEEP_OBJECTS = ("numpy._core", "numpy.lib", "numpy.linalg")
_ABOUT_OBJECTS = ("dtype('O')", "has no callable", "not supported for the input types")
_DIRECT = (
    "turning a Tensor into a NumPy array would drop its gradient. Use the Tensor as it is, "
    "np.stack to join several, or .data for the plain numbers. To fill an array with nodes, make "
    "it with np.zeros_like(x) or np.zeros(shape, like=x)"
)
_RECIPES = {
    "scipy.special.logsumexp": "Use autograd.logsumexp",
    "scipy.special.softmax": "Use autograd.softmax",
    "scipy.special.log_softmax": "Use autograd.log_softmax",
    "scipy.stats": "Write the formula with NumPy and scipy.special (docs/numpy.md has the common "
    "log densities)",
    "scipy.linalg": "Use np.linalg",
}


def as_objects(tensor: Any, dtype: Any, copy: bool | None, caller: FrameType) -> np.ndarray:
    """An array of the Tensor's entries, each a node, or an error that names what to write."""
    if caller.f_code.co_name == "_matmul_dispatch":  # SciPy's `sparse @ tensor`
        return np.array(None)  # which tells it to let the Tensor do the product
    library = _library_call(caller)
    if library.startswith("numpy.ma"):
        tensor._refuse(MASKED)
    if library and not library.startswith(("autograd", *_KEEP_OBJECTS)):
        tensor._refuse(_needs_numbers(library))
    direct = copy or (tensor.shape and _calls_asarray(caller.f_code, caller.f_lineno))
    if (direct and not library) or library.startswith("autograd") or dtype not in (None, object):
        tensor._refuse(_DIRECT)
    if tensor.size > MOST_OBJECTS:
        tensor._refuse(
            f"NumPy would take this Tensor apart into {tensor.size:,} nodes, and the limit is "
            f"{MOST_OBJECTS:,}. Join Tensors with np.stack([...]), or use .data for the numbers"
        )
    entries = np.empty(tensor.shape, object)
    for entry in np.ndindex(tensor.shape):
        entries[entry] = tensor[entry] if entry else tensor
    entries.flags.writeable = False  # a write to it would not reach the Tensor
    return entries


def _needs_numbers(library: str) -> str:
    recipe = next((f"{x}, or " for name, x in _RECIPES.items() if library.startswith(name)), "")
    return (
        f"{library} needs plain numbers, and would drop the gradient. "
        f"{recipe}{'pass' if recipe else 'Pass'} the node's .data if no gradient is needed"
    )


def explained(error: Exception) -> GradientError | None:
    """NumPy puts a Value in an array of objects without asking, and some functions then fail."""
    if not any(words in str(error) for words in _ABOUT_OBJECTS):
        return None
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    library = _library_call(frames[-1])
    if library.startswith("scipy"):
        return GradientError(_needs_numbers(library))
    return GradientError(
        f"NumPy was given a list or an array with nodes in it, and says: {error}. Make that a "
        "Tensor, as in Tensor([[a, 1], [0, b]])"
    )


def _library_call(frame: FrameType | None) -> str:
    """The public name of the library function that the user's code called, if there is one."""
    name = ""
    while frame:
        module = frame.f_globals.get("__name__", "")
        package, function = module.partition(".")[0], frame.f_code.co_name
        if package != "numpy" and package not in _NEED_NUMBERS:
            break
        if package == "autograd" and name.startswith("scipy"):  # as in grad(scipy.stats.norm.pdf)
            break
        if package == "numpy":
            name = f"{module}.{function}"
        elif not name.startswith(package) or (function[0] != "_" and "wrap" not in function):
            public = module.partition("._")[0]
            name = f"{public}.{function}" if "." in public or package not in name else name
        frame = frame.f_back
    return name


@lru_cache(maxsize=256)
def _calls_asarray(code: CodeType, line: int) -> bool:
    return any(
        step.opname != "LOAD_CONST"
        and step.argval in ("asarray", "asanyarray")
        and step.positions
        and step.positions.lineno == line
        for step in dis.get_instructions(code)
    )
