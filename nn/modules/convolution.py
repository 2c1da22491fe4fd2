"""Convolution and pooling: the same small sum, or maximum, at every place in an image.

Channels are the last axis: images are (batch, height, width, channels), and sequences are
(batch, time, channels). All but `Flatten` also take one example with no batch axis.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import Tensor
from autograd.ops.windows import pad, windows
from nn.data.tables import as_node
from nn.modules.initialization import Initializer, Seed, initial_weight
from nn.modules.layers import checked_input
from nn.modules.module import Module
from nn.settings import count, counts, shape_text

Sizes = int | Sequence[int]
"""One number for all the axes, or one for each."""


class Convolution(Module):
    """What `Conv1d` and `Conv2d` share. `padding` is the number of zeros to add on each side."""

    dimensions: int

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        *,
        bias: bool = True,
        init: Initializer = "he",
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        inputs, outputs = count("inputs", inputs), count("outputs", outputs)
        self.size = counts("size", size, self.dimensions)
        self.stride = counts("stride", stride, self.dimensions)
        self.padding = _checked_padding(padding, self.dimensions)
        matrix = initial_weight(init, math.prod(self.size) * inputs, outputs, seed, dtype)
        self.weight = Tensor(matrix.data.reshape(*self.size, inputs, outputs))
        self.bias = Tensor(np.zeros(outputs), dtype=dtype) if bias else None

    def patches(self, x: Tensor) -> Tensor:
        """The input under the filter at each place: (batch, *places, channels, *size)."""
        _check_axes(self, x, self.dimensions, channels=self.weight.shape[-2])
        x = checked_input(self, x, self.weight.shape[-2], self.weight.dtype)
        margins = self._margins(x.shape[-1 - self.dimensions : -1])
        if np.any(margins):
            x = pad(x, [(0, 0)] * (x.ndim - 1 - self.dimensions) + margins + [(0, 0)])
        return _windows(self, x, self.size, self.stride)

    def _margins(self, lengths: tuple[int, ...]) -> list[tuple[int, int]]:
        if not isinstance(self.padding, str):
            return [(n, n) for n in self.padding]
        # "same" gives ⌈length / stride⌉ places. If the zeros are odd in number, more go at the end.
        totals = [max(k - 1 - (n - 1) % s, 0) for n, k, s in zip(lengths, self.size, self.stride)]
        return [(total // 2, total - total // 2) for total in totals]

    def __repr__(self) -> str:
        parts = [*map(str, self.weight.shape[-2:]), _short(self.size)]
        parts += [f"stride={_short(self.stride)}"] * (max(self.stride) > 1)
        parts += [f"padding={_short(self.padding)}"] * any(self.padding)
        parts += ["bias=False"] * (self.bias is None)
        return f"{type(self).__name__}({', '.join(parts)})"


class Conv1d(Convolution):
    """y[t, o] = Σᵢ Σ_c x[t·stride + i, c] · weight[i, c, o] + bias[o]

    >>> layer = Conv1d(1, 1, size=2)
    >>> layer.weight.data = [[[-1]], [[1]]]
    >>> layer.predict([[1], [4], [9]])
    array([[3.],
           [5.]])
    """

    dimensions = 1

    def forward(self, x: Tensor) -> Tensor:
        y = np.einsum("...ci,ico->...o", self.patches(x), self.weight)
        return y if self.bias is None else y + self.bias


class Conv2d(Convolution):
    """y[h, w, o] = Σᵢ Σⱼ Σ_c x[h·stride + i, w·stride + j, c] · weight[i, j, c, o] + bias[o]

    >>> Conv2d(3, 16, size=5)(np.ones((8, 28, 28, 3))).shape
    (8, 24, 24, 16)
    >>> Conv2d(3, 16, size=5, padding="same")(np.ones((8, 28, 28, 3))).shape
    (8, 28, 28, 16)
    """

    dimensions = 2

    def forward(self, x: Tensor) -> Tensor:
        y = np.einsum("...cij,ijco->...o", self.patches(x), self.weight)
        return y if self.bias is None else y + self.bias


class Pooling(Module):
    """What the pooling layers share. By default the windows do not overlap: `stride` is `size`."""

    def __init__(self, size: Sizes, stride: Sizes | None = None) -> None:
        self.size = counts("size", size, 2)
        self.stride = self.size if stride is None else counts("stride", stride, 2)

    def patches(self, x: Tensor) -> Tensor:
        """The input in each window: (batch, height, width, channels, *size)."""
        _check_axes(self, x, 2)
        return _windows(self, x, self.size, self.stride)

    def __repr__(self) -> str:
        stride = "" if self.stride == self.size else f", stride={_short(self.stride)}"
        return f"{type(self).__name__}({_short(self.size)}{stride})"


class MaxPool2d(Pooling):
    """The largest entry in each window, for each channel. Ties share the gradient.

    >>> MaxPool2d(2).predict([[[1], [2]], [[3], [6]]])
    array([[[6.]]])
    """

    def forward(self, x: Tensor) -> Tensor:
        return self.patches(x).max(axis=(-2, -1))


class AvgPool2d(Pooling):
    """The mean of each window, for each channel.

    >>> AvgPool2d(2).predict([[[1], [2]], [[3], [6]]])
    array([[[3.]]])
    """

    def forward(self, x: Tensor) -> Tensor:
        return self.patches(x).mean(axis=(-2, -1))


class Flatten(Module):
    """Each example's entries in one row: from (batch, …) to (batch, features).

    >>> Flatten()(np.ones((8, 4, 4, 3))).shape
    (8, 48)
    """

    def forward(self, x: ArrayLike) -> Tensor:
        rows = as_node(x)
        return rows.reshape(len(rows), math.prod(rows.shape[1:]))


def _windows(layer: Module, x: Tensor, size: tuple[int, ...], stride: tuple[int, ...]) -> Tensor:
    axes = range(x.ndim - 1 - len(size), x.ndim - 1)
    if any(x.shape[axis] < n for axis, n in zip(axes, size)):
        raise ValueError(
            f"{layer!r} has a window of {shape_text(size)}, but its input is only "
            f"{shape_text(x.shape[axes[0] : -1])} with any padding (shape {x.shape}, channels "
            'last). Use a smaller size, fewer pooling layers, or padding="same" in the convolutions'
        )
    return windows(x, size, tuple(axes), step=stride)


def _check_axes(layer: Module, x: Tensor, dimensions: int, channels: int | None = None) -> None:
    shape, places = np.shape(x), ("time", "height, width")[dimensions - 1]
    wanted = f"{layer!r} takes (batch, {places}, {channels or 'channels'})"
    if len(shape) > dimensions and channels in (None, shape[-1]):
        return
    if len(shape) > dimensions + 1 and shape[-1 - dimensions] == channels:
        why = "which has the channels first. Move them to the end: np.moveaxis(X, 1, -1)"
    elif len(shape) == dimensions + 1 and channels == 1:
        why = "which has no axis for the channels. Add one: X[..., None]"
    elif len(shape) == dimensions + 1 and shape[0] == channels:
        why = "which has the channels first. Move them to the end: np.moveaxis(X, 0, -1)"
    elif len(shape) > dimensions:
        why = f"which has {shape[-1]} channels. Give the layer that many inputs"
    else:
        why = f"which has too few axes. Reshape it: X.reshape(-1, {places}, {channels or 1})"
    raise ValueError(f"{wanted}, but its input has shape {shape}, {why}")


def _checked_padding(padding: Sizes | str, dimensions: int) -> tuple[int, ...] | str:
    if not isinstance(padding, str):
        return counts("padding", padding, dimensions, least=0)
    if padding != "same":
        raise ValueError(
            f'padding must be a number of zeros, such as 0, or "same", not {padding!r}'
        )
    return padding


def _short(sizes: tuple[int, ...] | str) -> str:
    return repr(sizes[0] if len(set(sizes)) == 1 else sizes)
