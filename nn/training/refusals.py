"""Refusing, before the first step, a run whose optimiser could not do what it appears to do."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable

from autograd import Node
from autograd.graph.order import forward_order
from nn.modules.holdings import named
from nn.modules.module import Module
from nn.optimizers.optimizer import Optimizer
from nn.optimizers.update_rules import Adam

_MAKE_A_NEW_ONE = "Make a new one from model.parameters()"


def checked_optimizer(model: Module, optimizer: Optimizer | None) -> Optimizer:
    if not isinstance(model, Module):
        raise TypeError(f"fit trains an nn.Module, not a {type(model).__name__}. Subclass Module")
    parameters = model.parameters()
    if optimizer is None:
        return Adam(parameters)
    if not isinstance(optimizer, Optimizer):
        raise TypeError(
            f"optimizer must be one like nn.Adam(model.parameters()), not {optimizer!r}"
        )
    if set(optimizer.parameters).isdisjoint(parameters):
        if not set(optimizer.parameters).isdisjoint(leaf for _, leaf in named(model, Node)):
            raise ValueError(
                "all the weights that the optimiser holds are frozen, so the model would not "
                "change. Set trainable = True on a layer, or make a new optimiser for new layers"
            )
        raise ValueError(
            "the optimiser holds none of this model's parameters, so the model would not change. "
            f"{_MAKE_A_NEW_ONE} whenever you make, load or copy a model"
        )
    return optimizer


def check_up_to_date(
    model: Module, optimizer: Optimizer, left_out: list[Node], sample_loss: Callable[[], Node]
) -> None:
    """An optimiser may hold only some of the parameters, but not because the model has changed."""
    held = set(optimizer.parameters)
    leaves = {leaf: path for path, leaf in named(model, Node)}
    missing = [x for x in leaves if x.trainable and x not in held]
    if unfrozen := [x for x in left_out if x in set(missing)]:
        raise ValueError(
            f"{leaves[unfrozen[0]]} was frozen when the optimiser was made, so it would still not "
            f"be trained. {_MAKE_A_NEW_ONE}"
        )
    others = held - leaves.keys()
    if missing and others and not others <= set(forward_order(sample_loss())):
        raise ValueError(
            f"the optimiser holds weights that this model does not use, and lacks "
            f"{leaves[missing[0]]}, which would not be trained. {_MAKE_A_NEW_ONE} after you "
            "replace a layer"
        )


def warn_of_outside_weights(optimizer: Optimizer, outside: list[Node]) -> None:
    """A weight that only a function refers to is no parameter. It may be meant as a constant."""
    held = set(optimizer.parameters)
    if outside := [x for x in outside if x not in held]:
        name = outside[0].label or f"a trainable leaf of shape {outside[0].shape}"
        warnings.warn(
            f"the model uses {name}, but does not hold it, so it will not be trained or saved. "
            "Keep it, or its layer, in an attribute of an nn.Module: a lambda or a global variable "
            "is not enough. If it is a constant, set its trainable to False",
            stacklevel=4,
        )


def check_rate(optimizer: Optimizer, steps: float) -> None:
    """A schedule counts the optimiser's steps, those of earlier fits included."""
    if optimizer.schedule is None or not steps:
        return
    start, steps = optimizer.steps, min(steps, 1e6) if math.isinf(steps) else steps

    def is_zero_from(first: float) -> bool:
        times = {first, min(first + 1, steps - 1), (first + steps) // 2, steps - 1}
        return all(optimizer.schedule(float(start + t)) == 0 for t in times)  # type: ignore[misc]

    if start and is_zero_from(0):
        raise ValueError(
            f"the schedule's rate is 0 after the optimiser's {start:,} earlier steps, so nothing "
            "would learn. Give optimizer.lr a number or a longer schedule, or make a new optimiser"
        )
    if 10 <= steps != 1e6 and is_zero_from(steps // 2):
        warnings.warn(
            f"the schedule's rate is 0 for half or more of these {steps:,} steps. A schedule "
            f"counts batches, and not epochs: let it run for {start + steps:,} steps",
            stacklevel=4,
        )
