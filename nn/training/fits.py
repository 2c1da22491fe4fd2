"""What one call of `fit` leaves on the model, so that the next with that optimiser continues."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd import Node
from nn.modules.module import Module
from nn.optimizers.optimizer import Optimizer
from nn.training.lending import Lending
from nn.training.shuffling import Shuffling

OPTIMIZERS_REMEMBERED = 8


@dataclass
class Compiled:
    jitted: Any
    parts: tuple[object, ...]
    """What the step was made from."""
    lending: Lending


@dataclass(eq=False)
class Fits:
    """The record of one model's fits with one optimiser."""

    count: Node
    """The optimiser's count of steps. It identifies the optimiser, even in a copy of both."""
    shuffling: Shuffling | None = None
    left_out: list[Node] = field(default_factory=list)
    """The parameters that were frozen, and that the optimiser does not hold."""
    compiled: Compiled | None = None

    def shuffling_for(self, seed: Any) -> Shuffling:
        """The randomness of the last run, unless there was none or the seed is a new one."""
        before = self.shuffling
        if before is not None and (seed is None or np.array_equal(seed, before.seed)):
            return before
        return Shuffling(seed)

    def keep(self, model: Module, optimizer: Optimizer) -> None:
        held = set(optimizer.parameters)
        frozen = [x for _, module in model.named_modules() for x in module._frozen or ()]
        self.left_out = [x for x in frozen if not x.trainable and x not in held]
        records = vars(model).setdefault("_fits", _Records())
        records[:] = [*[x for x in records if x is not self], self][-OPTIMIZERS_REMEMBERED:]
        for old in records[:-2]:  # native code keeps its optimiser, with all its state, in memory
            old.compiled = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"compiled": None}


class _Records(list[Fits]):
    """`jit` watches all that is in a module's plain lists, and these change between its calls."""

    __slots__ = ()


def fits_of(model: Module, optimizer: Optimizer) -> Fits:
    known = (x for x in vars(model).get("_fits", ()) if x.count is optimizer.count)
    return next(known, None) or Fits(optimizer.count)
