"""Layers that give their input a mean of 0 and a variance of 1, then a learned scale and shift."""

from __future__ import annotations

import numpy as np
from numpy.typing import DTypeLike

from autograd import Tensor
from nn.modules.layers import checked_input
from nn.modules.module import Module
from nn.settings import amount, count


class Normalization(Module):
    """What `LayerNorm` and `BatchNorm` share. They differ in where the statistics come from."""

    def __init__(
        self, features: int, *, eps: float = 1e-5, bias: bool = True, dtype: DTypeLike = np.float64
    ) -> None:
        self.eps = amount("eps", eps, zero=False)
        self.weight = Tensor(np.ones(count("features", features)), dtype=dtype)
        self.bias = Tensor(np.zeros(self.weight.shape), dtype=dtype) if bias else None

    def normalized(self, x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
        y = (x - mean) / np.sqrt(variance + self.eps) * self.weight
        return y if self.bias is None else y + self.bias

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.weight.size})"


class LayerNorm(Normalization):
    """y = (x − mean) / √(variance + eps) · weight + bias, over each example's own features.

    >>> LayerNorm(2).predict([[1, 3], [10, 0]]).round(3)
    array([[-1.,  1.],
           [ 1., -1.]])
    """

    def forward(self, x: Tensor) -> Tensor:
        x = checked_input(self, x, self.weight.size, self.weight.dtype)
        return self.normalized(x, x.mean(axis=-1, keepdims=True), x.var(axis=-1, keepdims=True))


class BatchNorm(Normalization):
    """y = (x − mean) / √(variance + eps) · weight + bias, for each feature over the whole batch.

    Training uses the batch's statistics, and moves the running ones towards them by `momentum`.
    `predict` uses the running ones, and so does a frozen layer.

    >>> layer = BatchNorm(1)
    >>> layer([[10], [30]]).data.round(3).ravel(), layer.running_mean.data
    (array([-1.,  1.]), array([2.]))
    """

    def __init__(
        self,
        features: int,
        *,
        momentum: float = 0.1,
        eps: float = 1e-5,
        bias: bool = True,
        dtype: DTypeLike = np.float64,
    ) -> None:
        super().__init__(features, eps=eps, bias=bias, dtype=dtype)
        self.momentum = 1.0 if momentum == 1 else amount("momentum", momentum, below=1)
        self.running_mean = Tensor(np.zeros(self.weight.shape), dtype=dtype, trainable=False)
        self.running_var = Tensor(np.ones(self.weight.shape), dtype=dtype, trainable=False)

    def forward(self, x: Tensor) -> Tensor:
        x = checked_input(self, x, self.weight.size, self.weight.dtype)
        if not (self.training and self.trainable):
            return self.normalized(x, self.running_mean, self.running_var)
        n, others = x.size // self.weight.size, tuple(range(x.ndim - 1))
        if n < 2:
            raise ValueError(
                f"in training, {self!r} needs 2 or more examples to find a variance, but its input "
                f"has shape {x.shape}. Use a larger batch, or predict() for one example"
            )
        mean, variance = x.mean(axis=others), x.var(axis=others)
        unbiased = variance.data * (n / (n - 1))
        for running, latest in (self.running_mean, mean.data), (self.running_var, unbiased):
            running.data = (1 - self.momentum) * running.data + self.momentum * latest
        return self.normalized(x, mean, variance)
