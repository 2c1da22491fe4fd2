"""`Optimizer`: it keeps the state, and applies a subclass's update rule to every parameter."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from autograd import Node, Tensor, Value
from autograd.graph.modes import mode
from autograd.graph.packing import Pack
from autograd.ops.op import quietly
from nn.modules.module import Module
from nn.optimizers.clipping import clip_by_norm, clip_by_value
from nn.settings import amount
from nn.training.shuffling import Shuffling

Rate = float | Callable[[Any], Any]
Parameters = Iterable[Any] | Module

BLOCK = 1 << 18
"""Entries updated at a time, so that a rule's temporary arrays stay in the processor's cache."""


class Optimizer:
    """To write one, name its state in `slots` and give its `rule`.

    `lr` is a number or a schedule: a function of the number of steps taken so far. Before the rule
    sees a gradient, it is clipped (`clip_value`, then `clip_norm`) and `weight_decay`·p is added.

    >>> class SignDescent(Optimizer):
    ...     def rule(self, p, g, lr, t):
    ...         return (p - lr * np.sign(g),)
    >>> x = Value(3)
    >>> optimizer = SignDescent([x], lr=0.5)
    >>> (x * x).backward()
    >>> optimizer.step()
    >>> x.data
    2.5
    """

    slots: tuple[str, ...] = ()
    """What the rule remembers about each entry. All start at 0."""

    def __init__(
        self,
        parameters: Parameters,
        lr: Rate,
        *,
        weight_decay: float = 0.0,
        clip_norm: float | None = None,
        clip_value: float | None = None,
    ) -> None:
        self.parameters = _leaves(parameters)
        self.weight_decay = amount("weight_decay", weight_decay)
        self.clip_norm = None if clip_norm is None else amount("clip_norm", clip_norm, zero=False)
        self.clip_value = (
            None if clip_value is None else amount("clip_value", clip_value, zero=False)
        )
        # All that changes from step to step is in leaves, where compiled code can reach it.
        self.count, self.rate = Value(0), Value(0)
        self.state = {slot: [_zeros_like(p) for p in self.parameters] for slot in self.slots}
        self.lr = lr
        self.shuffling: Shuffling | None = None
        """Where `fit` has got to in its random order, so that the next `fit` carries on."""
        self.last_step: Any = None
        """The training step that `fit` last built, with its native code."""

        kinds: dict[Any, list[int]] = {}
        for i, p in enumerate(self.parameters):
            kinds.setdefault((isinstance(p, Tensor), p.dtype), []).append(i)
        columns = [self.parameters, *self.state.values()]
        self._groups = [
            (places, [Pack([column[i] for i in places]) for column in columns])
            for places in kinds.values()
        ]

    def rule(self, p: Any, g: Any, lr: Any, t: Any, *state: Any) -> tuple[Any, ...]:
        """The new `p` and the new state, entry by entry, at step t = 1, 2, … It changes nothing."""
        raise NotImplementedError(f"{type(self).__name__} needs a method rule(self, p, g, lr, t)")

    @property
    def lr(self) -> Any:
        """The rate of the next step. Assign a number or a schedule to change it."""
        if self.schedule is None:
            return self.rate.data
        rate = self.schedule(self.count.data)
        return rate if isinstance(rate, Node) else float(rate)

    @lr.setter
    def lr(self, lr: Rate) -> None:
        if not callable(lr):
            self.rate.data = amount("lr", lr)
        self.schedule = lr if callable(lr) else None

    @property
    def steps(self) -> int:
        """How many updates it has made."""
        return int(self.count.data)

    def zero_grad(self) -> None:
        for p in self.parameters:
            p.grad = 0

    def step(self) -> None:
        """Update the parameters from their `.grad`."""
        self.update([p.grad for p in self.parameters])

    @quietly
    def update(self, gradients: Sequence[Any]) -> None:
        """Update the parameters from one gradient for each."""
        if len(gradients) != len(self.parameters):
            raise ValueError(
                f"there are {len(self.parameters)} parameters but {len(gradients)} gradients. "
                "Pass autograd.gradients(loss, optimizer.parameters)"
            )
        if self.clip_value is not None:
            gradients = clip_by_value(gradients, self.clip_value)
        if self.clip_norm is not None:
            gradients = clip_by_norm(gradients, self.clip_norm)
        lr, t = self.lr, self.count.data + 1
        if mode.engine.observed:
            for g, *leaves in zip(gradients, self.parameters, *self.state.values()):
                for leaf, new in zip(leaves, self._next(lr, t, g, *[x.data for x in leaves])):
                    leaf.data = new
        else:
            for places, packs in self._groups:
                self._update_packed(lr, t, packs[0].join([gradients[i] for i in places]), packs)
        self.count.data = t

    def _next(self, lr: Any, t: Any, g: Any, p: Any, *state: Any) -> tuple[Any, ...]:
        if self.weight_decay:
            p, g = self._decayed(p, g, lr)
        return self.rule(p, g, lr, t, *state)

    def _decayed(self, p: Any, g: Any, lr: Any) -> tuple[Any, Any]:
        return p, g + self.weight_decay * p

    def _update_packed(self, lr: float, t: float, g: np.ndarray, packs: list[Pack]) -> None:
        old = [pack.read() for pack in packs]
        if g.size <= BLOCK:
            new: Any = self._next(lr, t, g, *old)
        else:
            new = [np.empty_like(x) for x in old]
            for start in range(0, g.size, BLOCK):
                block = slice(start, start + BLOCK)
                for x, part in zip(new, self._next(lr, t, g[block], *[x[block] for x in old])):
                    x[block] = part
        if not isinstance(new, tuple | list) or len(new) != len(packs):
            raise TypeError(f"rule must return a tuple: the new p, then each of {self.slots}")
        for pack, before, flat in zip(packs, old, new):
            pack.write(np.asarray(flat, before.dtype))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"last_step": None}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(lr={self.schedule or self.lr!r})"


def _zeros_like(p: Any) -> Any:
    return Tensor(np.zeros(p.shape, p.dtype)) if isinstance(p, Tensor) else Value(0)


def _leaves(parameters: Parameters) -> list[Any]:
    if isinstance(parameters, Module):
        parameters = parameters.parameters()
    if callable(parameters):
        raise TypeError("parameters is a method. Call it: model.parameters()")
    if isinstance(parameters, dict):
        parameters = parameters.values()
    listed = [parameters] if isinstance(parameters, Node) else list(parameters)
    if not listed:
        raise ValueError(
            "there are no parameters. Keep Values or Tensors in the model's attributes"
        )
    for i, p in enumerate(listed):
        if not isinstance(p, Node) or p.op is not None:
            found = f"the result of {p.op}" if isinstance(p, Node) else f"a {type(p).__name__}"
            raise TypeError(
                f"an optimiser changes leaves, but parameter {i} is {found}. "
                "Make it with Value(number) or Tensor(array), after any arithmetic"
            )
    return list(dict.fromkeys(listed))
