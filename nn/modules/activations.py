"""Activation functions, by name. Each works on nodes and on plain arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import autograd
from nn.data.tables import as_node
from nn.modules.module import Module
from nn.settings import choice


def identity(x: Any) -> Any:
    """x: no activation."""
    return x


def gaussian(x: Any) -> Any:
    """exp(−x²)

    >>> float(gaussian(0.0))
    1.0
    """
    return np.exp(-np.square(x))


def leaky_relu(x: Any, slope: float = 0.01) -> Any:
    """x above 0, and slope·x elsewhere.

    >>> leaky_relu(np.array([-100.0, 2.0]))
    array([-1.,  2.])
    """
    return slope * x + (1 - slope) * autograd.relu(x)


ACTIVATIONS: dict[str, Callable[..., Any]] = {
    "none": identity,
    "sigmoid": autograd.sigmoid,
    "tanh": np.tanh,
    "arctan": np.arctan,
    "gaussian": gaussian,
    "step": autograd.step,
    "relu": autograd.relu,
    "leaky_relu": leaky_relu,
    "gelu": autograd.gelu,
    "silu": autograd.silu,
    "softplus": autograd.softplus,
    "exp": np.exp,
    "softmax": autograd.softmax,
}


class Activation(Module):
    """A layer that applies a function, given by its name in `ACTIVATIONS` or as any callable.

    >>> Activation("relu").predict([-1, 2])
    array([0., 2.])
    """

    def __init__(self, function: str | Callable[..., Any] | None) -> None:
        if isinstance(function, type):
            raise TypeError(f"{function.__name__} is a class. Pass {function.__name__}(...)")
        # Functions are kept by name where they have one, so that they can be saved.
        known = function if callable(function) else choice("activation", function, ACTIVATIONS)
        self.function: Any = next((k for k, f in ACTIVATIONS.items() if f is known), known)

    @property
    def name(self) -> str:
        function = self.function
        return function if isinstance(function, str) else getattr(function, "__name__", "custom")

    def forward(self, x: Any) -> Any:
        function = self.function
        return (ACTIVATIONS[function] if isinstance(function, str) else function)(as_node(x))

    def __repr__(self) -> str:
        return f"Activation({self.name!r})"
