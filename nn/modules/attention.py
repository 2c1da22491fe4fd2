"""Attention and the transformer block. Both keep their input's shape, (batch, time, width)."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import Tensor, gelu, softmax, where
from nn.modules.initialization import Initializer, Seed
from nn.modules.layers import Linear
from nn.modules.module import Module
from nn.modules.normalization import LayerNorm
from nn.settings import count, flag


class Attention(Module):
    """softmax(Q·Kᵀ / √d)·V in each head, with the heads joined by one more linear layer.

    The queries Q come from `x`. The keys K and the values V come from `context`, which by default
    is `x` too. Each head takes d = width / heads of their columns. With `causal=True`, a position
    sees only itself and earlier ones. `mask`, of shape (batch, time), is False for keys to ignore.

    >>> layer = Attention(8, heads=2, causal=True, init="zeros")
    >>> layer(np.ones((5, 2, 8))).shape
    (5, 2, 8)
    >>> layer.weights(np.ones((2, 8))).data[0]
    array([[1. , 0. ],
           [0.5, 0.5]])
    """

    def __init__(
        self,
        width: int,
        heads: int = 1,
        causal: bool = False,
        *,
        bias: bool = True,
        init: Initializer = "glorot",
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        self.width, self.heads = count("width", width), count("heads", heads)
        self.causal = flag("causal", causal)
        if self.width % self.heads:
            raise ValueError(
                f"{heads} heads cannot share a width of {width} equally. Make the width a multiple "
                "of the number of heads"
            )
        rng = np.random.default_rng(seed)
        self.query, self.key, self.value, self.output = [
            Linear(width, width, bias, init=init, seed=rng, dtype=dtype) for _ in range(4)
        ]

    def forward(
        self, x: Tensor, context: Tensor | None = None, mask: ArrayLike | None = None
    ) -> Tensor:
        weights = self.weights(x, context, mask)
        mixed = weights @ self._by_head(self.value, x if context is None else context)
        joined = mixed.swapaxes(-3, -2)
        return self.output(joined.reshape(*joined.shape[:-2], self.width))

    def weights(
        self, x: Tensor, context: Tensor | None = None, mask: ArrayLike | None = None
    ) -> Tensor:
        """How much each query takes from each key: (batch, heads, queries, keys)."""
        q = self._by_head(self.query, x)
        k = self._by_head(self.key, x if context is None else context)
        scores = q @ k.swapaxes(-2, -1) / math.sqrt(q.shape[-1])
        if mask is not None:
            # Not −inf, which would give NaN for a query that has no key left.
            scores = where(self._allowed(mask, k), scores, float(np.finfo(scores.dtype).min))
        if self.causal:
            scores = where(np.tri(q.shape[-2], k.shape[-2], dtype=bool), scores, -np.inf)
        return softmax(scores)

    def _by_head(self, projection: Linear, x: Tensor) -> Tensor:
        """From (batch, time, width) to (batch, heads, time, width / heads)."""
        if np.ndim(x) < 2 or np.shape(x)[-1] != self.width:
            raise ValueError(
                f"{self!r} takes sequences, of shape (batch, time, {self.width}), but its input "
                f"has shape {np.shape(x)}. Put an Embedding or a Linear of that width before it"
            )
        y = projection(x)
        return y.reshape(*y.shape[:-1], self.heads, self.width // self.heads).swapaxes(-3, -2)

    def _allowed(self, mask: ArrayLike, k: Tensor) -> np.ndarray:
        wanted = (*k.shape[:-3], k.shape[-2])
        if np.shape(mask) != wanted:
            raise ValueError(
                f"the mask has shape {np.shape(mask)}, but it needs one entry for each key: "
                f"{wanted}. Make it False for padding, as in mask=ids != 0"
            )
        return np.not_equal(mask, 0)[..., None, None, :]

    def __repr__(self) -> str:
        return f"Attention({_settings(self)})"


class TransformerBlock(Module):
    """Attention, then a small network at each position. Each is added to its own input.

    h = x + attention(norm(x))
    y = h + contract(gelu(expand(norm(h)))), where `expand` has 4·width outputs

    >>> TransformerBlock(8, heads=2)(np.ones((5, 3, 8))).shape
    (5, 3, 8)
    """

    def __init__(
        self,
        width: int,
        heads: int = 1,
        causal: bool = False,
        *,
        bias: bool = True,
        init: Initializer = "glorot",
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        width, rng = count("width", width), np.random.default_rng(seed)
        self.first_norm = LayerNorm(width, bias=bias, dtype=dtype)
        self.attention = Attention(
            width, heads, causal, bias=bias, init=init, seed=rng, dtype=dtype
        )
        self.second_norm = LayerNorm(width, bias=bias, dtype=dtype)
        self.expand = Linear(width, 4 * width, bias, init=init, seed=rng, dtype=dtype)
        self.contract = Linear(4 * width, width, bias, init=init, seed=rng, dtype=dtype)

    def forward(self, x: Tensor, mask: ArrayLike | None = None) -> Tensor:
        h = x + self.attention(self.first_norm(x), mask=mask)
        return h + self.contract(gelu(self.expand(self.second_norm(h))))

    def __repr__(self) -> str:
        return f"TransformerBlock({_settings(self.attention)})"


def _settings(layer: Attention) -> str:
    heads = f", heads={layer.heads}" * (layer.heads > 1)
    return f"{layer.width}{heads}{', causal=True' * layer.causal}"
