"""Layers. Each takes one example, with its features on the last axis, or a batch of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import Noise, Tensor
from nn.data.tables import as_node
from nn.modules.activations import Activation
from nn.modules.initialization import Initializer, initial_weight
from nn.modules.module import Module
from nn.settings import amount, count


def features(layer: Module, x: Any, weight: Tensor) -> Any:
    """`x` as a Tensor in the precision of `weight`, with one feature for each of its rows."""
    x, inputs = as_node(x), weight.shape[0]
    if not x.shape or x.shape[-1] != inputs:
        if inputs != 1 or x.ndim > 1:
            raise ValueError(
                f"{layer!r} takes {inputs} features, but its input has "
                f"{x.shape[-1] if x.shape else 1} (shape {x.shape}). Put one example in each row, "
                "and give the layer as many inputs as there are columns"
            )
        x = x.reshape(*x.shape, 1)  # with one feature, a flat list can only be a batch
    return x if x.dtype == weight.dtype else x.astype(weight.dtype)


class Linear(Module):
    """Y = X @ weight + bias, from (batch, inputs) to (batch, outputs).

    >>> layer = Linear(3, 2)
    >>> layer.weight.data, layer.bias.data = [[1, 4], [2, 5], [3, 6]], [-46, -108]
    >>> layer.predict([3, 10, 9])
    array([4., 8.])
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        bias: bool = True,
        *,
        init: Initializer = "glorot",
        seed: Any = None,
        dtype: Any = np.float64,
    ) -> None:
        inputs, outputs = count("inputs", inputs), count("outputs", outputs)
        self.weight = initial_weight(init, inputs, outputs, seed, dtype)
        self.bias: Any = Tensor(np.zeros(outputs), dtype=dtype) if bias else None

    def forward(self, x: Any) -> Any:
        y = features(self, x, self.weight) @ self.weight
        return y if self.bias is None else y + self.bias

    def __repr__(self) -> str:
        inputs, outputs = self.weight.shape
        return f"Linear({inputs}, {outputs}{', bias=False' if self.bias is None else ''})"


class RBF(Module):
    """Yⱼ = ‖x − centreⱼ‖: the distance to each learned centre, a column of `centres`.

    Follow it with "gaussian" for a radial basis function network.

    >>> layer = RBF(2, 1)
    >>> layer.centres.data = [[1], [1]]
    >>> layer.predict([4, 5])
    array([5.])
    """

    def __init__(
        self, inputs: int, outputs: int, *, seed: Any = None, dtype: Any = np.float64
    ) -> None:
        shape = count("inputs", inputs), count("outputs", outputs)
        # Spread like z-scored data, so that every example has some centre near it.
        self.centres = Tensor(np.random.default_rng(seed).normal(size=shape), dtype=dtype)

    def forward(self, x: Any) -> Any:
        x = features(self, x, self.centres)
        return np.linalg.norm(x.reshape(*x.shape, 1) - self.centres, axis=-2)

    def __repr__(self) -> str:
        return f"RBF{self.centres.shape}"


class Dropout(Module):
    """In training, zero each entry with probability `rate`, and divide the rest by 1 − rate.

    >>> layer = Dropout(0.5, seed=0)
    >>> np.unique(layer(np.ones(100)).data), layer.predict([1, 1])
    (array([0., 2.]), array([1., 1.]))
    """

    def __init__(self, rate: float = 0.5, *, seed: Any = None) -> None:
        self.rate = amount("the dropout rate", rate, below=1)
        self.noise = Noise(seed)

    def forward(self, x: Any) -> Any:
        x = as_node(x)
        if not self.training or not self.rate:
            return x
        kept = self.noise.uniform(x.shape, x.dtype) >= self.rate
        return x * (kept.astype(x.dtype) * (1 / (1 - self.rate)))

    def __repr__(self) -> str:
        return f"Dropout({self.rate})"


class Recurrent(Module):
    """hₜ = activation(xₜ @ weight + hₜ₋₁ @ recurrent_weight + bias), from h₀ = 0 or `state`.

    It takes (batch, time, inputs), or (time, inputs) for one sequence. It gives the last state,
    (batch, outputs), or with `sequences=True` all of them, (batch, time, outputs).

    >>> Recurrent(3, 5)(np.ones((2, 7, 3))).shape
    (2, 5)
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        activation: str | Callable[..., Any] | None = "tanh",
        *,
        sequences: bool = False,
        init: Initializer = "glorot",
        seed: Any = None,
        dtype: Any = np.float64,
    ) -> None:
        inputs, outputs = count("inputs", inputs), count("outputs", outputs)
        rng = np.random.default_rng(seed)
        self.weight = initial_weight(init, inputs, outputs, rng, dtype)
        self.recurrent_weight = initial_weight("glorot", outputs, outputs, rng, dtype)
        self.bias = Tensor(np.zeros(outputs), dtype=dtype)
        self.activation = Activation(activation)
        self.sequences = bool(sequences)

    def forward(self, x: Any, state: Any = None) -> Any:
        x = features(self, x, self.weight)
        if x.ndim < 2 or not x.shape[-2]:
            raise ValueError(
                f"{self!r} takes sequences, of shape (time, inputs) or (batch, time, inputs), "
                f"but its input has shape {x.shape}. Add a time axis"
            )
        driven = x @ self.weight + self.bias  # every time step in one product
        states = []
        for t in range(x.shape[-2]):
            total = driven[..., t, :]
            if state is not None:
                total = total + state @ self.recurrent_weight
            state = self.activation(total)
            states.append(state)
        return np.stack(states, axis=-2) if self.sequences else state

    def __repr__(self) -> str:
        return f"Recurrent{self.weight.shape}"
