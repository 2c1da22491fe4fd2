"""Many leaves seen as one flat array, so that an update is a few NumPy calls for all of them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from autograd.graph.modes import mode
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor


class Pack:
    """Leaves of one kind and dtype, end to end.

    >>> a, b = Tensor([1, 2]), Tensor([[3]])
    >>> pack = Pack([a, b])
    >>> pack.write(pack.read() * 10)
    >>> a.data, b.data
    (array([10., 20.]), array([[30.]]))
    """

    def __init__(self, leaves: Sequence[Node]) -> None:
        self.leaves = leaves
        ends = accumulate([leaf.size for leaf in leaves], initial=0)
        self.places = [(x, slice(*span), x.shape) for x, span in zip(leaves, pairwise(ends))]
        self.tensors = isinstance(leaves[0], Tensor)
        self.flat = np.empty(0)

    def join(self, pieces: Sequence[Any]) -> np.ndarray:
        """One array or number for each leaf, end to end."""
        return np.concatenate(pieces, axis=None) if self.tensors else np.array(pieces, float)

    def read(self) -> np.ndarray:
        """The leaves' numbers, in an array that is read-only because they may share it."""
        flat = self.flat
        for leaf in self.leaves:
            if not self.tensors or leaf._numbers.base is not flat:
                flat = self.join([leaf.peek() for leaf in self.leaves])
                flat.flags.writeable = False
                break
        return flat

    def write(self, flat: np.ndarray) -> None:
        """Give each leaf its part of `flat`: for a Tensor a view, until `.data` is read."""
        write = mode.engine.write
        if self.tensors:
            self.flat = flat
            flat.flags.writeable = False
            for leaf, span, shape in self.places:
                part = flat[span] if len(shape) == 1 else flat[span].reshape(shape)
                write(leaf, "data", part, False)
        else:
            for leaf, number in zip(self.leaves, flat.tolist()):
                write(leaf, "data", number)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pack, (self.leaves,)  # a copy of a view is no longer a view
