"""One training step (forward, backward, update), and running it over many batches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import autograd
from autograd import Node, Tensor
from nn.module import Module
from nn.optimizer import Optimizer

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
        value = batch_loss(model, loss, *batch)
        if penalty is not None:
            value = value + penalty(model)
        optimizer.update(autograd.gradients(value, optimizer.parameters))
        return value

    return step


def as_batch(arrays: Sequence[np.ndarray]) -> list[Any]:
    """Arrays as `jit` hands them to a function: floats become Tensors."""
    return [Tensor(a) if a.dtype.kind == "f" else a for a in arrays]


class Eager:
    """A step that runs in Python, with the interface of a compiled one."""

    compiled = False

    def __init__(self, step: Any, reason: str) -> None:
        self.step, self.reason = step, reason

    def __call__(self, *arrays: np.ndarray) -> float:
        return self.step(*as_batch(arrays)).item()

    def over_batches(
        self, arrays: Sequence[np.ndarray], order: np.ndarray, batch_size: int
    ) -> np.ndarray:
        starts = range(0, order.shape[1], batch_size)
        batches = (rows[i : i + batch_size] for rows in order for i in starts)
        losses = [self(*[a.take(batch, axis=0) for a in arrays]) for batch in batches]
        return np.reshape(losses, (len(order), len(starts)))


def runner(step: Any, jit: bool | None, steps: float, rows: int, parameters: Sequence[Any]) -> Any:
    """`step`, compiled unless the user says no, or the whole run is quicker than compiling."""
    if jit is None:
        products = steps * rows * sum(p.size for p in parameters)
        if steps <= 200 and products <= 2e8 and steps * len(parameters) <= 4000:
            return Eager(step, f"{steps} small steps take less time than compiling them would")
    return autograd.jit(step) if jit or jit is None else Eager(step, "jit=False")
