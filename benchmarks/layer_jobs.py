"""The networks for images and text that are timed, with random data of the right shapes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import nn

SYMBOLS = 27


@dataclass
class LayerJob:
    name: str
    layers: Callable[..., list[Any]]
    """From the keywords that every layer with weights takes."""
    example: tuple[int, ...]
    batch: int
    batches: int
    text: bool = False
    dtype: str = "float32"

    def model(self) -> Any:
        layers = self.layers(seed=np.random.default_rng(0), dtype=self.dtype)
        return nn.Sequential(*layers, "softmax")

    def data(self, rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        rng, shape = np.random.default_rng(0), (rows or self.batch * self.batches, *self.example)
        X = rng.integers(SYMBOLS, size=shape) if self.text else rng.random(shape, self.dtype)
        *places, classes = self.model().predict(X[:1]).shape[1:]
        return X, rng.integers(classes, size=(len(X), *places))


def convnet(name: str, example: Any, plan: list[Any], dense: list[int], *rest: Any) -> LayerJob:
    """In the plan, a tuple is a convolution's (outputs, size, stride, padding), and a list is a
    pooling's size and stride."""

    def layers(**options: Any) -> list[Any]:
        found, channels = [], example[-1]
        for step in plan:
            if isinstance(step, list):
                found.append(nn.MaxPool2d(*step))
            else:
                found += [nn.Conv2d(channels, *step, **options), "relu"]
                channels = step[0]
        found.append(nn.Flatten())
        width = nn.Sequential(*found).predict(np.zeros((1, *example))).size
        for inputs, outputs in zip([width, *dense], [*dense, 10]):
            found += [nn.Linear(inputs, outputs, **options), "relu"]
        return found[:-1]

    return LayerJob(name, layers, example, *rest)


def transformer(width: int, blocks: int, heads: int, length: int, batches: int) -> LayerJob:
    def layers(**options: Any) -> list[Any]:
        stack = [nn.TransformerBlock(width, heads, causal=True, **options) for _ in range(blocks)]
        ends = nn.LayerNorm(width, dtype=options["dtype"]), nn.Linear(width, SYMBOLS, **options)
        return [nn.Embedding(SYMBOLS, width, **options), *stack, *ends]

    name = f"transformer, {width} wide, {blocks} block{'s' * (blocks > 1)}, {length} steps"
    return LayerJob(name, layers, (length,), 32, batches, text=True)


def _embedded(**options: Any) -> list[Any]:
    start = nn.Embedding(SYMBOLS, 10, **options), nn.Flatten(), nn.Linear(30, 200, **options)
    norm = nn.BatchNorm(200, dtype=options["dtype"])
    return [*start, norm, "tanh", nn.Linear(200, SYMBOLS, **options)]


def _lstm(**options: Any) -> list[Any]:
    return [nn.LSTM(8, 32, **options), nn.Linear(32, 10, **options)]


def _mlp(**options: Any) -> list[Any]:
    return [nn.Linear(64, 100, **options), "relu", nn.Linear(100, 10, **options)]


_LENET = [(6, 5, 1, 2), [2], (16, 5), [2]]
_TWO = [(32, 3, 1, 1), [2], (64, 3, 1, 1), [2]]
MLP = LayerJob("64-100-10", _mlp, (64,), 32, 100)
LENET = convnet("LeNet-5, 28×28", (28, 28, 1), _LENET, [120, 84], 64, 100)
# fmt: off
JOBS = [
    convnet("convnet, 8×8", (8, 8, 1), [(8, 3, 1, 1), [2]], [], 32, 1000),
    convnet("convnet, 16×16", (16, 16, 1), [(8, 3, 1, 1), [2], (16, 3, 1, 1), [2]], [], 32, 250),
    LENET,
    convnet("3×3 convolutions of 32 and 64 channels, 32×32×3", (32, 32, 3), _TWO, [], 64, 30),
    LayerJob("embedding, batch norm and tanh, 200 wide", _embedded, (3,), 32, 2000, text=True),
    transformer(16, 1, 2, 16, 300),
    transformer(64, 2, 4, 32, 40),
    LayerJob("LSTM, 32 wide, 50 steps", _lstm, (50, 8), 32, 250),
]
ODD_JOBS = [
    convnet("convnet, 19×23×2, stride 2", (19, 23, 2), [(11, 3, 2, 1), (21, 3, 2)], [], 37, 100),
    convnet("convnet, 25×25×3, overlapping pools", (25, 25, 3),
            [(20, 5), [3, 2], (40, 3, 1, 1), [3, 2]], [50], 10, 50),
    convnet("convolutions of 32 and 64 channels, no pooling between", (32, 32, 3),
            [(32, 3), (64, 3), [2]], [], 32, 10),
    convnet("LeNet-5 in float64", (28, 28, 1), _LENET, [120, 84], 50, 25, False, "float64"),
    transformer(48, 1, 3, 21, 40),
]
# fmt: on
