"""Going back to an earlier moment of a run."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from autograd import Node, Noise
from nn.modules.holdings import Holder, members


class Checkpoint:
    """A copy of the numbers in some leaves, and in a model's state and arrays."""

    def __init__(self, model: Holder, leaves: Iterable[Node] = ()) -> None:
        held = members(model)
        state = [m.value for m in held if isinstance(m.value, Node) and not m.value.trainable]
        state += [m.value.counter for m in held if isinstance(m.value, Noise)]
        every = dict.fromkeys([*leaves, *state])
        self.leaves = [(leaf, np.array(leaf.peek())) for leaf in every]
        self.arrays = [(m, m.value.copy()) for m in held if isinstance(m.value, np.ndarray)]

    def restore(self) -> None:
        for leaf, numbers in self.leaves:
            leaf.data = numbers
        for m, numbers in self.arrays:
            if m.value.flags.writeable:
                m.value[...] = numbers
            if isinstance(m.holder, dict) or (isinstance(m.holder, list) and m.key < len(m.holder)):
                m.holder[m.key] = m.value
