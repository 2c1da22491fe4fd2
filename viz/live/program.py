"""A traced function as a list of instructions, and that list as data for the page."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from autograd.compiler.scalars.listing import Unlistable, listed
from autograd.transforms import trees


class NotLive(Exception):
    """Why a page cannot compute these numbers, in words for the user."""


class Program:
    """Every number has a slot, and is an argument, a constant or the result of an instruction."""

    def __init__(self, f: Callable[..., Any], *arguments: Any, most: int) -> None:
        """Trace `f`, whose arguments and results are trees of numbers and arrays."""
        try:
            listing = listed(f, arguments, most)
        except Unlistable as reason:
            raise NotLive(str(reason)) from None
        self.code, self.constants, self.arguments, self.results, self.guards = listing
        self._known: dict[Any, int] = {}
        self._size = 1 + max([*self.code, *self.constants, *flat(self.arguments)], default=0)

    def __len__(self) -> int:
        return len(self.code)

    def constant(self, x: float) -> int:
        slot = self._slot(repr(x))
        self.constants[slot] = x
        return slot

    def apply(self, name: str, *operands: int) -> int:
        """The slot of an op's result. Asked twice, it gives the same slot."""
        slot = self._slot((name, *operands))
        self.code[slot] = name, *operands
        return slot

    def _slot(self, key: Any) -> int:
        return self._known.setdefault(key, self._size + len(self._known))

    def returning(self, results: Any, guarded: bool = True) -> dict[str, Any]:
        """For `machine.js`, with a tree of slots that `results` is to read."""
        packed, place = self.packed(flat(results), guarded)
        return packed | {"results": [place[slot] for slot in flat(results)]}

    def packed(
        self, wanted: Iterable[int], guarded: bool = True
    ) -> tuple[dict[str, Any], dict[int, int]]:
        """What `machine.js` needs to find the `wanted` slots, and the page's number for each slot.

        The page's slots are the arguments in order, the constants, and then each result in turn.
        """
        guards = self.guards if guarded else []
        needed = {*wanted, *guards}
        for slot in sorted(self.code, reverse=True):
            if slot in needed:
                needed.update(self.code[slot][1:])
        constants, computed = (
            [x for x in sorted(y) if x in needed] for y in (self.constants, self.code)
        )
        inputs = flat(self.arguments)
        renumbered = {slot: n for n, slot in enumerate([*inputs, *constants, *computed])}
        names = sorted({self.code[slot][0] for slot in computed})
        rows = np.zeros((len(computed), 4), int)
        for row, slot in zip(rows, computed):
            name, *operands = self.code[slot]
            row[: 1 + len(operands)] = names.index(name), *[renumbered[x] for x in operands]
        return {
            "inputs": len(inputs),
            "constants": for_json([self.constants[slot] for slot in constants]),
            "ops": names,
            # From one instruction to the next the slots move in even strides, which pack well.
            "columns": np.diff(rows, axis=0, prepend=0).T.tolist(),
            "guards": [renumbered[slot] for slot in guards],
        }, renumbered


def flat(tree: Any) -> list[Any]:
    """Every entry of every array and number in a tree."""
    return [x for leaf in trees.leaves(tree) for x in np.ravel(leaf).tolist()]


def for_json(tree: Any) -> list[float | str]:
    """`flat`, for JSON. That has no NaN or infinity, so they are words that `Number` reads."""
    words = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
    return [x if math.isfinite(x) else words[str(x)] for x in flat(tree)]
