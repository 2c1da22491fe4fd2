"""The loss on held-out data, which a long run measures so often that it is worth compiling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import autograd
from autograd.graph.modes import read_only
from nn.modules.module import Module, contents, in_mode
from nn.training.step import Loss, as_batch, batch_loss

EPOCHS_TO_REPAY = 500
"""Compiling takes about as long as it saves in this many epochs."""


class Validation:
    """Call it for the model's present loss on the data, with no dropout."""

    def __init__(self, model: Module, loss: Loss, arrays: Sequence[np.ndarray]) -> None:
        def measure(*batch: Any) -> Any:
            with read_only():
                return batch_loss(model, loss, *as_batch(batch))

        self.model, self.arrays, self.measure = model, arrays, measure
        self.batch = as_batch(arrays)
        self.jitted: Any = None
        self.look_again()

    def look_again(self) -> None:
        """Find the model's layers, which only a callback can change."""
        self.held = contents(self.model)

    def __call__(self, compiled: bool = False) -> float:
        with in_mode(self.model, training=False, held=self.held):
            if not compiled:
                return self.measure(*self.batch).item()
            self.jitted = self.jitted or autograd.jit(self.measure)
            return np.asarray(self.jitted(*self.arrays)).item()
