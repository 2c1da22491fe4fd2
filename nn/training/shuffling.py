"""A run's randomness. The next fit continues with it, so that two fits equal one long one."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd import Noise
from nn.modules.holdings import named
from nn.modules.module import Module
from nn.settings import count


class Shuffling:
    """One seed, and from it the order of the rows, the validation split and the dropout."""

    def __init__(self, seed: Any) -> None:
        whole = isinstance(seed, int | np.integer)
        self.seed = (
            count("seed", seed, 0) if whole else int(np.random.default_rng(seed).integers(1 << 52))
        )
        self.rng = np.random.default_rng(self.seed)

    @property
    def split_seed(self) -> list[int]:
        return [self.seed, 1]

    def seed_noise(self, model: Module) -> None:
        for i, (_, noise) in enumerate(named(model, Noise)):
            noise.counter.data = Noise([self.seed, 2, i]).counter.data
