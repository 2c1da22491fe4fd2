"""Layers. Each takes one example, with its features on the last axis, or a batch of them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import Noise, Tensor
from nn.data.tables import as_node
from nn.data.targets import refuse
from nn.modules.initialization import Initializer, Seed, initial_weight
from nn.modules.module import Module
from nn.settings import amount
from nn.settings import count as whole_number


def checked_input(layer: Module, data: ArrayLike, inputs: int, dtype: DTypeLike) -> Tensor:
    """The layer's input as a Tensor of that dtype, with that many features on its last axis."""
    x = as_node(data)
    if not x.shape or x.shape[-1] != inputs:
        if x.ndim == 4 and x.shape[1] == inputs:
            raise ValueError(
                f"{layer!r} takes {inputs} features on the last axis, but its input has shape "
                f"{x.shape}, with the channels first. Move them to the end: np.moveaxis(X, 1, -1)"
            )
        if inputs != 1 or x.ndim > 1:
            raise ValueError(
                f"{layer!r} takes {inputs} features, but its input has "
                f"{x.shape[-1] if x.shape else 1} (shape {x.shape}). Put one example in each row, "
                "and give the layer as many inputs as there are columns"
                + ". For whole images, put nn.Flatten() before it"
                * (x.ndim == 4)
            )
        x = x.reshape(*x.shape, 1)  # with one feature, a flat list can only be a batch
    return x if x.dtype == dtype else x.astype(dtype)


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
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        inputs, outputs = whole_number("inputs", inputs), whole_number("outputs", outputs)
        self.weight = initial_weight(init, inputs, outputs, seed, dtype)
        self.bias: Any = Tensor(np.zeros(outputs), dtype=dtype) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        y = checked_input(self, x, self.weight.shape[0], self.weight.dtype) @ self.weight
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
        self, inputs: int, outputs: int, *, seed: Seed = None, dtype: DTypeLike = np.float64
    ) -> None:
        shape = whole_number("inputs", inputs), whole_number("outputs", outputs)
        # Spread like z-scored data, so that every example has some centre near it.
        self.centres = Tensor(np.random.default_rng(seed).normal(size=shape), dtype=dtype)

    def forward(self, x: Tensor) -> Tensor:
        x = checked_input(self, x, self.centres.shape[0], self.centres.dtype)
        return np.linalg.norm(x.reshape(*x.shape, 1) - self.centres, axis=-2)

    def __repr__(self) -> str:
        return f"RBF{self.centres.shape}"


class Dropout(Module):
    """In training, zero each entry with probability `rate`, and divide the rest by 1 − rate.

    >>> layer = Dropout(0.5, seed=0)
    >>> np.unique(layer(np.ones(100)).data), layer.predict([1, 1])
    (array([0., 2.]), array([1., 1.]))
    """

    def __init__(self, rate: float = 0.5, *, seed: Seed = None) -> None:
        self.rate = amount("the dropout rate", rate, below=1)
        self.noise = Noise(seed)

    def forward(self, x: Tensor) -> Tensor:
        x = as_node(x)
        if not self.training or not self.rate:
            return x
        kept = self.noise.uniform(x.shape, x.dtype) >= self.rate
        return x * (kept.astype(x.dtype) * (1 / (1 - self.rate)))

    def __repr__(self) -> str:
        return f"Dropout({self.rate})"


class Embedding(Module):
    """y = weight[ids]: a learned row of `width` numbers for each id from 0 to count − 1.

    >>> Embedding(10, 4)([[3, 1, 3], [0, 9, 2]]).shape
    (2, 3, 4)
    """

    takes_integers = True

    def __init__(
        self,
        count: int,
        width: int,
        *,
        init: Initializer = "normal",
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        shape = whole_number("count", count), whole_number("width", width)
        self.weight = initial_weight(init, *shape, seed, dtype)

    def forward(self, ids: np.ndarray | Tensor) -> Tensor:
        if isinstance(ids, str):
            raise TypeError(
                f"{self!r} takes whole numbers, not text. Number the tokens first: "
                "ids, tokens = nn.encode_labels(list(text))"
            )
        rows, floats = len(self.weight), ids.dtype.kind == "f"
        wrong = (ids < 0) | (ids >= rows)  # NumPy would count a negative id from the end
        refuse(
            wrong | (ids != np.floor(ids)) if floats else wrong,
            ids,
            f"{self!r} takes whole numbers from 0 to {rows - 1}, but row {{row}} has {{value}}. "
            "Number the tokens from 0, as nn.encode_labels does, or give the layer a larger count",
        )
        return self.weight[ids if ids.dtype.kind in "iu" else ids.astype(int)]

    def __repr__(self) -> str:
        return f"Embedding{self.weight.shape}"
