"""One training step (forward, backward, update), and running it over many batches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd import Node
from autograd.backward.general import BackwardPass
from autograd.graph.modes import mode
from nn.modules import calls
from nn.modules.inputs import as_batch, each
from nn.modules.module import Module
from nn.optimizers.optimizer import Optimizer

Loss = Callable[..., Any]
Penalty = Callable[[Any], Any]


class Form(NamedTuple):
    """A batch is a flat list of arrays: so many inputs, so many targets, and then any weights."""

    inputs: int = 1
    targets: int = 1

    def grouped(self, batch: Sequence[Any]) -> tuple[Any, ...]:
        """(x, y) or (x, y, weights), with a tuple for several inputs or targets."""
        end = self.inputs + self.targets
        pair = batch[: self.inputs], batch[self.inputs : end]
        return *[tuple(x) if len(x) > 1 else x[0] for x in pair], *batch[end:]


SIMPLE = Form()


def make_step(
    model: Module, loss: Loss, penalty: Penalty | None, optimizer: Optimizer, form: Form = SIMPLE
) -> Callable[..., Node]:
    """The function that learns from one batch and returns its loss. This is all of training."""

    def step(*batch: np.ndarray) -> Node:
        value = batch_loss(model, loss, *form.grouped(as_batch(batch)))
        if penalty is not None:
            value = value + penalty(model)
        optimizer.update(_gradients(value, optimizer.parameters))
        return value

    return step


def batch_loss(model: Module, loss: Loss, x: Any, y: Any, weights: Any = None) -> Any:
    """The loss of one batch, as a node."""
    return loss_of(model(*each(x)), loss, y, weights)


def loss_of(output: Any, loss: Loss, y: Any, weights: Any = None) -> Any:
    if weights is None:
        value = loss(output, y)
    else:
        # A loss divides by the batch's own weights. Undo that, or a light batch would count for as
        # much as a heavy one.
        value = loss(output, y, sample_weight=weights) * weights.mean()
    if not isinstance(value, Node) or value.size != 1:
        found = f"shape {value.shape}" if isinstance(value, Node) else f"a {type(value).__name__}"
        raise TypeError(
            f"the loss must return a node with one number, but it returned {found}. End it with "
            ".mean(), and use no .data or .item() on the way"
        )
    return value.reshape(()) if value.shape else value


def _gradients(value: Node, parameters: list[Node]) -> list[Any]:
    """Like `autograd.gradients`, with None for any that is frozen or that `value` did not use."""
    found = BackwardPass([value], [p for p in parameters if p.trainable]).run([(value, 1.0)])
    gradients = [found.get(p) for p in parameters]
    return [mode.engine.as_plain(g) if isinstance(g, Node) else g for g in gradients]


class Eager:
    """A step that runs in Python, with the interface of a compiled one."""

    compiled = False

    def __init__(self, step: Callable[..., Node], reason: str) -> None:
        self.step, self.reason = step, reason

    def __call__(self, *arrays: np.ndarray) -> float:
        return self.step(*arrays).item()

    def over_batches(
        self, arrays: Sequence[np.ndarray], order: np.ndarray, batch_size: int
    ) -> np.ndarray:
        starts = range(0, order.shape[1], batch_size)
        batches = (rows[i : i + batch_size] for rows in order for i in starts)
        with calls.paused():
            losses = [self(*[a.take(batch, axis=0) for a in arrays]) for batch in batches]
        return np.reshape(losses, (len(order), len(starts)))
