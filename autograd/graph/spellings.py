"""What to write here in place of PyTorch's attributes. They are hints, and never aliases."""

from __future__ import annotations

from typing import Any, NoReturn, TypeVar

Class = TypeVar("Class", bound=type)

_OURS = {
    "requires_grad": "Every node has a gradient here. To freeze a leaf, set trainable=False",
    "requires_grad_": "Every node has a gradient here. To freeze a leaf, set trainable=False",
    "retain_grad": "Every node keeps its .grad here, so leave the call out",
    "grad_fn": "Write .op for what made a node, and .inputs for what it was made from",
    "view": "Write .reshape",
    "clone": "Write .copy()",
    "numpy": "Write .data",
    "unsqueeze": "Write .expand_dims(axis)",
    "permute": "Write .transpose",
    "expand": "Write .broadcast_to(shape)",
    "clamp": "Write .clip",
    "pow": "Write x ** y",
    "mm": "Write x @ y",
    "matmul": "Write x @ y",
    "t": "Write .T",
    "dim": "Write .ndim",
    "numel": "Write .size",
    "zero_": "Write x[...] = 0, or x.grad = 0 for a gradient",
    **dict.fromkeys(("float", "double", "long"), "Write .astype(dtype)"),
    **dict.fromkeys(("to", "cpu", "cuda", "contiguous"), "Leave the call out: all is on the CPU"),
}


def spelled_here(name: str) -> str:
    if name not in _OURS:
        return f"a Tensor takes no argument called {name}. Leave it out"
    return f"{name} is PyTorch's spelling. {_OURS[name]}"


def with_hints(cls: Class) -> Class:
    """Give the class an attribute that raises each hint, and keep those out of `dir`."""
    for name in _OURS:

        def refuse(node: Any, *value: Any, name: str = name) -> NoReturn:
            raise AttributeError(spelled_here(name))

        setattr(cls, name, property(refuse, refuse))
    cls.__dir__ = lambda node: [x for x in object.__dir__(node) if x not in _OURS]  # type: ignore[method-assign, assignment, misc]
    return cls
