"""Learning rates that change. A schedule maps t, the number of steps taken, to the next rate.

Pass one as an optimiser's `lr`. Any function will do, and one written with operators and NumPy
calls compiles. The ones here can also be saved.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from nn.settings import amount, count


@dataclass
class StepDecay:
    """lr · factor^⌊t / every⌋

    >>> [StepDecay(1.0, every=2, factor=0.5)(t) for t in range(5)]
    [1.0, 1.0, 0.5, 0.5, 0.25]
    """

    lr: float
    every: int
    factor: float = 0.1

    def __post_init__(self) -> None:
        self.lr, self.factor = amount("lr", self.lr), amount("factor", self.factor, zero=False)
        self.every = count("every", self.every)

    def __call__(self, t: Any) -> Any:
        return self.lr * self.factor ** (t // self.every)


@dataclass
class ExponentialDecay(StepDecay):
    """lr · factor^(t / every): the same fall as `StepDecay`, made smoothly.

    >>> ExponentialDecay(1.0, every=2, factor=0.25)(1)
    0.5
    """

    def __call__(self, t: Any) -> Any:
        return self.lr * self.factor ** (t / self.every)


@dataclass
class CosineDecay:
    """final + (lr − final) · (1 + cos(π·t / steps)) / 2, and `final` from then on.

    >>> CosineDecay(1.0, steps=10)(np.array([0, 5, 10, 20]))
    array([1. , 0.5, 0. , 0. ])
    """

    lr: float
    steps: int
    final: float = 0.0

    def __post_init__(self) -> None:
        self.lr, self.final = amount("lr", self.lr), amount("final", self.final)
        self.steps = count("steps", self.steps)

    def __call__(self, t: Any) -> Any:
        angle = np.minimum(t / self.steps, 1.0) * np.pi
        return self.final + (self.lr - self.final) * (1 + np.cos(angle)) / 2


@dataclass
class Warmup:
    """A rate or a schedule, times min(1, (t + 1) / steps).

    >>> Warmup(1.0, steps=4)(np.arange(5))
    array([0.25, 0.5 , 0.75, 1.  , 1.  ])
    """

    lr: Any
    steps: int

    def __post_init__(self) -> None:
        self.lr = self.lr if callable(self.lr) else amount("lr", self.lr)
        self.steps = count("steps", self.steps)

    def __call__(self, t: Any) -> Any:
        return (self.lr(t) if callable(self.lr) else self.lr) * np.minimum((t + 1) / self.steps, 1)


SCHEDULES = {kind.__name__: kind for kind in (StepDecay, ExponentialDecay, CosineDecay, Warmup)}
