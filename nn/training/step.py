"""One training step (forward, backward, update), and running it over many batches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import is_
from typing import Any

import numpy as np

import autograd
from autograd import Node
from autograd.graph.recording import constant
from nn.modules.module import Module
from nn.optimizers.optimizer import Optimizer

Loss = Callable[..., Any]
Penalty = Callable[[Any], Any]


def batch_loss(model: Module, loss: Loss, x: Any, y: Any, weights: Any = None) -> Any:
    """The loss of one batch, as a node."""
    if weights is None:
        value = loss(model(x), y)
    else:
        # A loss divides by the batch's own weights. Undo that, or a light batch would count for as
        # much as a heavy one.
        value = loss(model(x), y, sample_weight=weights) * weights.mean()
    if not isinstance(value, Node) or value.size != 1:
        found = f"shape {value.shape}" if isinstance(value, Node) else f"a {type(value).__name__}"
        raise TypeError(
            f"the loss must return a node with one number, but it returned {found}. End it with "
            ".mean(), and use no .data or .item() on the way"
        )
    return value.reshape(()) if value.shape else value


def make_step(model: Module, loss: Loss, penalty: Penalty | None, optimizer: Optimizer) -> Any:
    """The function that learns from one batch and returns its loss. This is all of training."""

    def step(*batch: Any) -> Any:
        value = batch_loss(model, loss, *as_batch(batch))
        if penalty is not None:
            value = value + penalty(model)
        optimizer.update(autograd.gradients(value, optimizer.parameters))
        return value

    return step


def as_batch(arrays: Sequence[np.ndarray]) -> list[Any]:
    """Floats become Tensors, so that models and losses get the same things compiled or not."""
    return [constant(a) if type(a) is np.ndarray and a.dtype.kind == "f" else a for a in arrays]


class Eager:
    """A step that runs in Python, with the interface of a compiled one."""

    compiled = False

    def __init__(self, step: Any, reason: str) -> None:
        self.step, self.reason = step, reason

    def __call__(self, *arrays: np.ndarray) -> float:
        return self.step(*arrays).item()

    def over_batches(
        self, arrays: Sequence[np.ndarray], order: np.ndarray, batch_size: int
    ) -> np.ndarray:
        starts = range(0, order.shape[1], batch_size)
        batches = (rows[i : i + batch_size] for rows in order for i in starts)
        losses = [self(*[a.take(batch, axis=0) for a in arrays]) for batch in batches]
        return np.reshape(losses, (len(order), len(starts)))


class Step:
    """The step for one model, loss and penalty. The optimiser keeps it for the next fit."""

    def __init__(
        self, model: Module, loss: Loss, penalty: Penalty | None, optimizer: Optimizer
    ) -> None:
        self.parts, self.parameters = (model, loss, penalty), optimizer.parameters
        self.step = make_step(model, loss, penalty, optimizer)
        self.jitted: Any = None

    def runner(self, jit: bool | None, steps: float, rows: int) -> Any:
        """Compiled, unless the user says no or so many steps take less time than compiling."""
        if jit is not None and not jit:
            return Eager(self.step, "jit=False")
        if jit is None:
            products = steps * rows * sum(p.size for p in self.parameters)
            if steps <= 200 and products <= 2e8 and steps * len(self.parameters) <= 4000:
                return Eager(self.step, "so short a run takes less time than compiling")
        self.jitted = self.jitted or autograd.jit(self.step)
        return self.jitted


def step_for(model: Module, loss: Loss, penalty: Penalty | None, optimizer: Optimizer) -> Step:
    kept = optimizer.last_step
    if kept is None or not all(map(is_, kept.parts, (model, loss, penalty))):
        optimizer.last_step = Step(model, loss, penalty, optimizer)
    return optimizer.last_step
