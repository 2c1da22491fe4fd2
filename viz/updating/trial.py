"""Trying one update on a copy of an optimiser, so that the user's own is left alone."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import autograd
from autograd import Node
from autograd.graph.order import forward_order
from viz.calculus.derivatives import values_seen
from viz.wording.naming import Names

if TYPE_CHECKING:
    from nn import Optimizer


class Memory(NamedTuple):
    """All that an update reads and writes. Each list has an item for each parameter."""

    weights: list[Any]
    slots: list[list[Any]]
    """A list for each of the optimiser's `slots`."""
    steps: Any


class Update(NamedTuple):
    old: Memory
    gradients: list[Any]
    clipped: list[Any]
    lr: Any
    new: Memory


class Trial:
    """`scalars` has the Values that stand for each parameter, in a graph that was unrolled."""

    def __init__(self, optimizer: Optimizer, scalars: Mapping[Node, np.ndarray]) -> None:
        self.parameters: list[Node] = list(optimizer.parameters)
        self.scalars = scalars
        self.optimizer = copy.deepcopy(optimizer)
        self.memory = self._read()
        """As the user's optimiser has it."""

    def leaves(self, k: int) -> list[tuple[Node, tuple[int, ...]]]:
        """The leaves that stand for parameter `k`, each with its index in the parameter."""
        parameter = self.parameters[k]
        if parameter not in self.scalars:
            return [(parameter, ())]
        return [(leaf, place) for place, leaf in np.ndenumerate(self.scalars[parameter])]

    def spread(self, weights: Sequence[Any]) -> dict[Any, Any]:
        """The numbers of each parameter, by the leaves that stand for it."""
        return {
            leaf: x[place] if place else x
            for k, x in enumerate(weights)
            for leaf, place in self.leaves(k)
        }

    def gathered(self, found: Mapping[Node, Any], others: Sequence[Any]) -> list[Any]:
        """The opposite of `spread`. What is not `found` comes from `others`."""
        arrays = []
        for k, other in enumerate(others):
            leaves = self.leaves(k)
            entries = [found.get(x, other[place] if place else other) for x, place in leaves]
            whole = not leaves or not leaves[0][1]
            arrays.append(entries[0] if whole else np.stack(entries).reshape(other.shape))
        return arrays

    def run(self, root: Node, twins: Mapping[Any, Node], memory: Memory) -> Update:
        """The update for `root`'s graph, where `twins` has a node for each of the first graph's."""
        leaves = [x for x in self.spread(memory.weights) if x in twins]
        found = autograd.gradients(root, [twins[x] for x in leaves])
        zeros = [np.zeros(p.shape, p.dtype) if p.shape else 0.0 for p in self.parameters]
        gradients = self.gathered(dict(zip(leaves, found)), zeros)
        weights = self.gathered({x: twins[x].data for x in leaves}, memory.weights)
        old, optimizer = memory._replace(weights=weights), self.optimizer
        for leaf, x in zip(self._leaves(), chain(weights, *old.slots, [old.steps])):
            leaf.data = x
        lr = optimizer.lr
        optimizer.update(gradients)
        return Update(old, gradients, _clipped(optimizer, gradients), lr, self._read())

    def _leaves(self) -> list[Any]:
        optimizer = self.optimizer
        state = [leaf for slot in optimizer.slots for leaf in optimizer.state[slot]]
        return [*optimizer.parameters, *state, optimizer.count]

    def _read(self) -> Memory:
        optimizer = self.optimizer
        return Memory(
            [_copied(p) for p in optimizer.parameters],
            [[_copied(x) for x in optimizer.state[slot]] for slot in optimizer.slots],
            optimizer.count.data,
        )


def _clipped(optimizer: Optimizer, gradients: list[Any]) -> list[Any]:
    from nn import clip_by_norm, clip_by_value

    if optimizer.clip_value is not None:
        gradients = clip_by_value(gradients, optimizer.clip_value)
    return clip_by_norm(gradients, optimizer.clip_norm) if optimizer.clip_norm else gradients


def _copied(leaf: Node) -> Any:
    return leaf.data.copy() if leaf.shape else leaf.data


def check(optimizer: Any, root: Node, names: Names, wrt: Any, seed: Any) -> None:
    """Refuse an update that would not be the one that the user's own loop makes."""
    from nn import Optimizer  # which is slow to load, so only for those who have one

    if not isinstance(optimizer, Optimizer):
        raise TypeError(
            f"optimizer must be one like nn.SGD(model.parameters(), lr=0.1), not {optimizer!r}"
        )
    if wrt is not None or seed is not None or root.size != 1:
        raise ValueError(
            "an optimiser needs the gradient of one number, such as a loss, from a backward pass. "
            "Leave out mode, wrt and seed, and reduce the result with .mean() if it has several"
        )
    seen = values_seen(forward_order(root))
    used = [p for p in optimizer.parameters if p in seen]
    if not used:
        raise ValueError(
            f"{names[root]} was not computed from any of the optimiser's parameters, so the update "
            "would not change it. Make the optimiser from the weights that it uses"
        )
    for p in used:
        if not np.array_equal(seen[p], p.data, equal_nan=True):
            raise ValueError(
                f"{names[p]} has changed since {names[root]} was computed, so these gradients are "
                f"for weights that the optimiser no longer has. Compute {names[root]} again, or "
                "call steps before optimizer.step()"
            )
