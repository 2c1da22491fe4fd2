"""Going back to an earlier moment of a run."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from autograd import Node, Noise
from nn.modules.holdings import Holder, members


class Checkpoint:
    """The numbers in some leaves, and in a model's state and arrays."""

    def __init__(self, model: Holder, leaves: Iterable[Node] = ()) -> None:
        held = members(model)
        state = [m.value for m in held if isinstance(m.value, Node) and not m.value.trainable]
        state += [m.value.counter for m in held if isinstance(m.value, Noise)]
        every = dict.fromkeys([*leaves, *state])
        self.leaves = [(leaf, leaf.retained()) for leaf in every]
        arrays = [m for m in held if isinstance(m.value, np.ndarray)]
        self.arrays = [(m, m.value.copy() if m.value.flags.writeable else None) for m in arrays]

    def restore(self) -> None:
        for leaf, numbers in self.leaves:
            leaf.data = numbers
        for m, copy in self.arrays:
            if copy is not None:
                m.value[...] = copy
            if isinstance(m.holder, dict) or (isinstance(m.holder, list) and m.key < len(m.holder)):
                m.holder[m.key] = m.value
