"""Random numbers that compile: the same stream eagerly and under `jit`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from autograd.graph.value import Value
from autograd.ops.shapes import astype


class Noise:
    """A seeded source of random numbers. Each is a hash of the draw's number and its position.

    A function that draws from NumPy's generators runs eagerly under `jit`. This one is plain
    arithmetic on `counter`, its whole state, so it compiles like any other.

    >>> Noise(seed=0).uniform((2, 3)).shape
    (2, 3)
    """

    def __init__(self, seed: Any = None) -> None:
        self.counter = Value(int(np.random.default_rng(seed).integers(1 << 52)), trainable=False)

    def uniform(self, shape: tuple[int, ...], dtype: Any = np.float64) -> Any:
        """New numbers in [0, 1), with 24 random bits each."""
        count = astype(self.counter.data, np.int64).reshape(1)
        self.counter.data = self.counter.data + 1
        low, high = astype(count, np.uint32), astype(count >> 32, np.uint32)
        key = _mix(_mix(high) ^ low)
        positions = _mix(np.arange(math.prod(shape), dtype=np.uint32).reshape(shape))
        bits = _mix(positions ^ key) >> 8
        return (astype(astype(bits, np.int32), dtype) * 2.0**-24).reshape(shape)

    def normal(self, shape: tuple[int, ...], dtype: Any = np.float64) -> Any:
        """New numbers with mean 0 and standard deviation 1, by the Box–Muller transform."""
        radius = np.sqrt(-2 * np.log1p(-self.uniform(shape, dtype)))
        return radius * np.cos(2 * math.pi * self.uniform(shape, dtype))


def _mix(x: Any) -> Any:
    """Flipping any bit of x flips about half of the result's. The constants are MurmurHash3's."""
    x = (x ^ (x >> 16)) * 0x85EBCA6B
    x = (x ^ (x >> 13)) * 0xC2B2AE35
    return x ^ (x >> 16)
