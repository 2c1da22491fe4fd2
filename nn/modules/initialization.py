"""Starting weights, scaled so that signals neither grow nor vanish from layer to layer."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import Tensor
from nn.settings import choice

Initializer = str | Callable[[int, int, np.random.Generator], ArrayLike]
Seed = int | np.random.Generator | None


def he(inputs: int, outputs: int, seed: Seed = None) -> np.ndarray:
    """Normal, with variance 2 / inputs: the 2 corrects for the half that ReLU sets to 0.

    >>> he(3, 2, seed=0).shape
    (3, 2)
    """
    return np.random.default_rng(seed).normal(0, math.sqrt(2 / inputs), (inputs, outputs))


def glorot(inputs: int, outputs: int, seed: Seed = None) -> np.ndarray:
    """Uniform, with variance 2 / (inputs + outputs).

    >>> bool(abs(glorot(3, 3, seed=0)).max() <= 1)
    True
    """
    limit = math.sqrt(6 / (inputs + outputs))
    return np.random.default_rng(seed).uniform(-limit, limit, (inputs, outputs))


def normal(inputs: int, outputs: int, seed: Seed = None) -> np.ndarray:
    """Normal, with variance 1: for an embedding, whose rows are looked up and not summed."""
    return np.random.default_rng(seed).normal(size=(inputs, outputs))


def zeros(inputs: int, outputs: int, seed: Seed = None) -> np.ndarray:
    """Fine for one layer. In a hidden layer, every unit would learn the same thing."""
    return np.zeros((inputs, outputs))


def initial_weight(
    init: Initializer, inputs: int, outputs: int, seed: Seed, dtype: DTypeLike
) -> Tensor:
    named = {"he": he, "glorot": glorot, "normal": normal, "zeros": zeros}
    draw = init if callable(init) else choice("init", init, named)
    weight = Tensor(draw(inputs, outputs, np.random.default_rng(seed)), dtype=dtype)
    if weight.shape != (inputs, outputs):
        raise ValueError(f"init gave shape {weight.shape}. It must give {(inputs, outputs)}")
    return weight
