"""Training jobs, and how glassgrad runs them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

import nn

RATES = {
    "SGD": 1e-2,
    "Adagrad": 1e-2,
    "RMSprop": 1e-3,
    "Adadelta": 1.0,
    "Adam": 1e-3,
    "AdamW": 1e-3,
}


class Gated(nn.Module):
    """A user's own module: a gated hidden layer with a skip connection."""

    def __init__(self, sizes: tuple[int, ...], dtype: Any) -> None:
        n, width, classes = sizes
        shapes = [(n, width), (width, width), (width, width), (width, classes)]
        self.layers = [nn.Linear(*shape, seed=i, dtype=dtype) for i, shape in enumerate(shapes)]

    def forward(self, x: Any) -> Any:
        first, signal, gate, last = self.layers
        h = first(x)
        return last(h + signal(h).tanh() * gate(h).sigmoid()).softmax()


@dataclass(frozen=True)
class Job:
    sizes: tuple[int, ...]
    batch: int
    activation: str = "relu"
    optimizer: str = "Adam"
    dtype: str = "float32"
    regression: bool = False
    dropout: float = 0.0
    gated: bool = False

    def __str__(self) -> str:
        unusual = [
            self.activation * (self.activation != "relu"),
            self.optimizer * (self.optimizer != "Adam"),
            self.dtype * (self.dtype != "float32"),
            "MSE" * self.regression,
            "dropout" * bool(self.dropout),
            "own gated module" * self.gated,
        ]
        return ", ".join(
            ["-".join(map(str, self.sizes)), f"batch {self.batch}", *filter(None, unusual)]
        )

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        """A whole number of batches, as `lax.scan` needs: digits, or a random teacher's answers."""
        rows = self.batch * max(1344 // self.batch, 32)
        if (self.sizes[0], self.sizes[-1], self.regression) == (64, 10, False):
            X, y = load_digits(return_X_y=True)
            return (X[:rows] / 16).astype(self.dtype), y[:rows]
        rng = np.random.default_rng(0)
        X = rng.normal(size=(rows, self.sizes[0]))
        scores = np.sin(X @ rng.normal(size=(self.sizes[0], self.sizes[-1])) / self.sizes[0] ** 0.5)
        return X.astype(self.dtype), scores.astype(
            self.dtype
        ) if self.regression else scores.argmax(1)

    def model(self) -> nn.Module:
        if self.gated:
            return Gated(self.sizes, self.dtype)
        output = None if self.regression else "softmax"
        return nn.MLP(
            self.sizes, self.activation, output, dropout=self.dropout, seed=0, dtype=self.dtype
        )

    def weights(self) -> list[np.ndarray]:
        return [p.data for p in self.model().parameters()]

    def fit(self, X: np.ndarray, y: np.ndarray, epochs: int, jit: bool | None) -> nn.History:
        model = self.model()
        momentum = {"momentum": 0.9} if self.optimizer == "SGD" else {}
        optimizer = getattr(nn, self.optimizer)(
            model.parameters(), RATES[self.optimizer], **momentum
        )
        loss = nn.mse if self.regression else nn.cross_entropy
        options = {"batch_size": self.batch, "seed": 0, "jit": jit, "progress": False}
        return nn.fit(model, X, y, loss=loss, optimizer=optimizer, epochs=epochs, **options)
