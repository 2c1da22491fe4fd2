"""Compiling a `forward` that changes the module's own arrays, such as running statistics.

Compiled code can change leaves, and not Python attributes. So while it runs, each such array is
lent to a leaf, and the module reads and assigns the attribute through that leaf's `.data`.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from autograd import Tensor
from nn.modules.holdings import Member, is_ours, members
from nn.modules.inputs import as_batch
from nn.modules.module import Module


class Lending:
    """It finds the arrays by running a copy of the model on `inputs`, in training mode."""

    def __init__(self, model: Module, inputs: Sequence[np.ndarray] = ()) -> None:
        self.arrays: list[tuple[Member, bool]] = []
        """Each with whether `forward` changes it in place, and does not replace it."""
        self.leaves: dict[int, dict[str, Tensor]] = {}
        self.taken: list[tuple[Member, np.ndarray]] = []
        if not inputs or not (candidates := _float_attributes(model)):
            return
        try:
            trial = copy.deepcopy(model).train()
            copies = _float_attributes(trial)
            trial(*as_batch(inputs))
        except Exception:  # then the step runs eagerly, and shows any error itself
            return
        for m, other in zip(candidates, copies):
            now = other.holder.get(other.key)
            in_place = now is other.value
            if not in_place or not np.array_equal(now, m.value, equal_nan=True):
                self.arrays.append((m, in_place))
                leaves = self.leaves.setdefault(id(m.owner), {})
                leaves[m.key] = Tensor(m.value, trainable=False)

    @contextmanager
    def lent(self) -> Iterator[None]:
        self._lend()
        try:
            yield
        finally:
            self._give_back()

    @contextmanager
    def returned(self) -> Iterator[None]:
        """A pause in the loan."""
        self._give_back()
        try:
            yield
        finally:
            self._lend()

    def _lend(self) -> None:
        for m, in_place in self.arrays:
            leaves, array = self.leaves[id(m.owner)], m.holder.get(m.key)
            if m.key in leaves and _has_form_of(array, leaves[m.key]):
                leaves[m.key].data = m.holder.pop(m.key)
                self.taken.append((m, array if in_place else np.empty_like(array)))
            else:
                leaves.pop(m.key, None)
        for m, _ in self.taken:
            m.holder["_lent"] = self.leaves[id(m.owner)]

    def _give_back(self) -> None:
        for m, array in self.taken:
            m.holder.pop("_lent", None)
            if (leaf := self.leaves[id(m.owner)].get(m.key)) is not None:
                array[...], m.holder[m.key] = leaf.peek(), array
        self.taken.clear()


def _has_form_of(array: object, leaf: Tensor) -> bool:
    return type(array) is np.ndarray and (array.shape, array.dtype) == (leaf.shape, leaf.dtype)


def _float_attributes(model: Module) -> list[Member]:
    held = [m for m in members(model) if type(m.value) is np.ndarray and m.value.dtype.kind == "f"]
    shared = {m.first_path for m in held if m.path != m.first_path}
    return [
        m
        for m in held
        if not is_ours(m.owner)
        and m.holder is vars(m.owner)
        and m.first_path not in shared
        and not hasattr(type(m.owner), m.key)
    ]
