"""Models made of layers in a row, from linear regression to the multi-layer perceptron."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from nn.modules.activations import Activation
from nn.modules.initialization import Initializer
from nn.modules.layers import Dropout, Linear
from nn.modules.module import Module

Function = str | Callable[..., Any] | None
LIKE_RELU = ("relu", "leaky_relu", "gelu", "silu", "softplus")


class Sequential(Module):
    """Layers applied in turn. A name or a function stands for an `Activation`.

    >>> Sequential(Linear(2, 8), "tanh", Linear(8, 1))
    Sequential(Linear(2, 8), Activation('tanh'), Linear(8, 1))
    """

    def __init__(self, *layers: Any) -> None:
        if len(layers) == 1 and isinstance(layers[0], list | tuple):
            layers = tuple(layers[0])
        self.layers: list[Any] = [x if isinstance(x, Module) else Activation(x) for x in layers]

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def expected_columns(self) -> list[Any] | None:
        return self.feature_names or (self.layers[0].expected_columns() if self.layers else None)

    def input_precision(self) -> np.dtype:
        first = self.layers[0] if self.layers else None
        # A Linear converts its input anyway, so the other layers need not be searched.
        return first.weight.dtype if type(first) is Linear else super().input_precision()

    def __getitem__(self, i: int | slice) -> Any:
        """A layer, or for a slice a model that shares those layers."""
        if not isinstance(i, slice):
            return self.layers[i]
        part = Sequential(self.layers[i])
        if part.layers[:1] == self.layers[:1]:
            part.feature_names = self.feature_names
        return part

    def __setitem__(self, i: int, layer: Module | Function) -> None:
        self.layers[i] = layer if isinstance(layer, Module) else Activation(layer)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.layers)

    def __len__(self) -> int:
        return len(self.layers)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.layers))})"


class MLP(Sequential):
    """Linear layers of the given sizes, with `activation` between them and `output` at the end.

    Unless `init` says otherwise, layers that feed a ReLU or a similar function start with He's
    weights, and the rest with Glorot's. `dropout` follows each hidden activation.

    >>> model = MLP([3, 4, 5, 2], output="softmax", seed=0)
    >>> [p.shape for p in model.parameters()]
    [(3, 4), (4,), (4, 5), (5,), (5, 2), (2,)]
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activation: Function = "relu",
        output: Function = None,
        *,
        dropout: float = 0.0,
        bias: bool = True,
        init: Initializer | None = None,
        seed: Any = None,
        dtype: Any = np.float64,
    ) -> None:
        if np.ndim(sizes) != 1 or len(sizes) < 2:
            raise ValueError(
                f"sizes lists the inputs, any hidden widths and the outputs, as in [4, 16, 3], "
                f"but it is {sizes!r}"
            )
        Activation(activation)  # a misspelt name is an error even with no hidden layer
        rng = np.random.default_rng(seed)
        layers: list[Module] = []
        for i, shape in enumerate(pairwise(sizes), start=2):
            after = Activation(activation if i < len(sizes) else output)
            suited = "he" if after.name in LIKE_RELU else "glorot"
            layers.append(Linear(*shape, bias, init=init or suited, seed=rng, dtype=dtype))
            if after.name != "none":
                layers.append(after)
            if dropout and i < len(sizes):
                layers.append(Dropout(dropout, seed=rng))
        if layers[-1:] == [after] and after.name == "softmax" and sizes[-1] == 1:
            raise ValueError(
                "a softmax of one output is always 1. Give the model one output for each class, "
                'or use output="sigmoid"'
            )
        super().__init__(layers)


class OneLayer(MLP):
    """output(X @ weight + bias). Its options are those of `MLP`."""

    output = "none"

    def __init__(self, inputs: int, outputs: int = 1, **options: Any) -> None:
        # With one layer there is no symmetry to break, so nothing need be random.
        super().__init__([inputs, outputs], output=self.output, **{"init": "zeros", **options})

    @property
    def weight(self) -> Any:
        return self.layers[0].weight

    @property
    def bias(self) -> Any:
        return self.layers[0].bias


class LinearRegression(OneLayer):
    """X @ weight + bias."""


class LogisticRegression(OneLayer):
    """sigmoid(X @ weight + bias): the probability of class 1.

    >>> LogisticRegression(2).predict([3, 4])
    array([0.5])
    """

    output = "sigmoid"


class SoftmaxRegression(OneLayer):
    """softmax(X @ weight + bias): the probability of each class."""

    output = "softmax"


class Perceptron(OneLayer):
    """step(X @ weight + bias): 1 on one side of a line, and 0 on it and on the other."""

    output = "step"
