"""`Optimizer`: it keeps the state, and applies a subclass's update rule to every parameter."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NoReturn

import numpy as np

from autograd import Node, Tensor, Value
from autograd.graph.modes import mode, switched
from autograd.graph.packing import Pack
from autograd.graph.recording import leaf
from autograd.ops.op import quietly
from nn.modules.module import Module
from nn.optimizers.clipping import clip_by_norm, clip_by_value
from nn.settings import amount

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
        self.count, self.rate = Value(0, trainable=False), Value(0, trainable=False)
        self.state = {slot: [_zeros_like(p) for p in self.parameters] for slot in self.slots}
        self.lr = lr
        self._packs: dict[tuple[int, ...], list[tuple[list[int], list[Pack]]]] = {}

    def rule(self, p: Any, g: Any, lr: Any, t: Any, *state: Any) -> tuple[Any, ...]:
        """The new numbers of one parameter, and its new state, at step t = 1, 2, …"""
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

    @property
    def param_groups(self) -> NoReturn:
        raise AttributeError(
            "an optimiser has no param_groups, which is PyTorch's name. Read or set optimizer.lr"
        )

    def zero_grad(self) -> None:
        for p in self.parameters:
            p.grad = 0

    def step(self) -> None:
        """Update the parameters from their `.grad`. One that no backward pass reached stays."""
        gradients = [p.grad if p.has_grad else None for p in self.parameters]
        if all(g is None for g in gradients):
            raise ValueError(
                "no parameter has a gradient, so nothing would learn. Between zero_grad() and "
                "step(), call backward() on a loss of model(X): model.predict(X) and no_grad() "
                "record no graph. If the model is new, make a new optimiser for it"
            )
        self.update(gradients)

    @quietly
    def update(self, gradients: Sequence[Any]) -> None:
        """Update the parameters from one gradient for each.

        A parameter whose gradient is None, or that is frozen, keeps its numbers and its state.
        """
        if len(gradients) != len(self.parameters):
            raise ValueError(
                f"there are {len(self.parameters)} parameters but {len(gradients)} gradients. "
                "Pass autograd.gradients(loss, optimizer.parameters)"
            )
        pairs = enumerate(zip(self.parameters, gradients))
        found = {i: g for i, (p, g) in pairs if g is not None and p.trainable}
        if not found and not any(p.trainable for p in self.parameters):
            raise ValueError(
                "all the optimiser's parameters are frozen, so nothing would learn. Set "
                "trainable = True on the layers to train"
            )
        if self.clip_value is not None or self.clip_norm is not None:
            found = dict(zip(found, self._clipped(list(found.values()))))
        lr, t = self.lr, self.count.data + 1
        if not type(self).rule.__module__.startswith("nn."):
            for i, g in found.items():  # with copies, since a user's rule may write to them
                self._update_one(lr, t, i, g.copy() if np.ndim(g) else g, attrgetter("data"))
        elif mode.engine.observed:
            with switched(recording=False):  # so that a trace lets go of each temporary array
                for i, g in found.items():
                    self._update_one(lr, t, i, g, Node.peek)
        else:  # our own rules work entry by entry, so one call can serve many parameters
            for group, packs in self._grouped(tuple(found)):
                self._update_packed(lr, t, packs[0].join([found[i] for i in group]), packs)
        self.count.data = t

    def _clipped(self, gradients: list[Any]) -> list[Any]:
        if self.clip_value is not None:
            gradients = clip_by_value(gradients, self.clip_value)
        if self.clip_norm is not None and gradients:
            gradients = clip_by_norm(gradients, self.clip_norm)
        return gradients

    def _grouped(self, places: tuple[int, ...]) -> list[tuple[list[int], list[Pack]]]:
        """Those parameters by kind, with a pack of their numbers and a pack for each slot."""
        if places not in self._packs:
            kinds: dict[tuple[bool, np.dtype], list[int]] = {}
            for i in places:
                p = self.parameters[i]
                kinds.setdefault((isinstance(p, Tensor), p.dtype), []).append(i)
            columns = [self.parameters, *self.state.values()]
            groups = [(x, [Pack([c[i] for i in x]) for c in columns]) for x in kinds.values()]
            self._packs = {places: groups}
        return self._packs[places]

    def _next(self, lr: Any, t: Any, g: Any, p: Any, *state: Any) -> tuple[Any, ...]:
        if self.weight_decay:
            p, g = self._decayed(p, g, lr)
        new = self.rule(p, g, lr, t, *state)
        if not isinstance(new, tuple | list) or len(new) != 1 + len(state):
            raise TypeError(f"rule must return a tuple: the new p, then each of {self.slots}")
        return new

    def _decayed(self, p: Any, g: Any, lr: Any) -> tuple[Any, Any]:
        return p, g + self.weight_decay * p

    def _update_one(self, lr: Any, t: Any, i: int, g: Any, read: Callable[[Node], Any]) -> None:
        leaves = [self.parameters[i], *[column[i] for column in self.state.values()]]
        for x, new in zip(leaves, self._next(lr, t, g, *map(read, leaves))):
            x.data = new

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
        for pack, before, flat in zip(packs, old, new):
            pack.write(np.asarray(flat, before.dtype))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(lr={self.schedule or self.lr!r})"


def _zeros_like(p: Any) -> Any:
    return leaf(np.zeros(p.shape, p.dtype) if isinstance(p, Tensor) else 0.0, trainable=False)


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
            "there are no parameters. Keep Values or Tensors in the model's attributes, made in "
            "__init__. If all are frozen, set trainable = True on the layers to train"
        )
    for i, p in enumerate(listed):
        if isinstance(p, dict):
            raise TypeError(
                "an optimiser has no parameter groups. For several rates, make an optimiser for "
                "each group, and call step() on each in your own loop"
            )
        if not isinstance(p, Node) or p.op is not None:
            found = f"the result of {p.op}" if isinstance(p, Node) else f"a {type(p).__name__}"
            raise TypeError(
                f"an optimiser changes leaves, but parameter {i} is {found}. "
                "Make it with Value(number) or Tensor(array), after any arithmetic"
            )
    return list(dict.fromkeys(listed))
