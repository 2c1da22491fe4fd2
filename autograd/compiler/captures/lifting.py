"""Letting compiled code read a function's captured arrays afresh."""

from __future__ import annotations

import types
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.captures import bytecode
from autograd.compiler.captures.libraries import library_of
from autograd.compiler.captures.snapshot import Snapshot, contents

MOST_COPIES = 100


class Lifting:
    """Makes a copy of a function in which global and closure arrays are stand-ins.

    NumPy would fold `A.T` or `A * 2` into a constant. On a stand-in they are traced, so `A` is read
    afresh on each call. Arrays that this cannot reach are compared with a copy instead.
    """

    def __init__(self, arrays: list[np.ndarray], stand_in: Callable[[np.ndarray], Any]) -> None:
        self.wanted = {
            id(x): x for x in arrays if x.ndim and x.dtype.kind in "fiu" and x.dtype.isnative
        }
        self.stand_in = stand_in
        self.copies: dict[int, Any] = {}
        self.originals: list[Any] = []

    def lift(self, f: Any) -> Any:
        if id(f) in self.wanted and id(f) not in self.copies:
            self.copies[id(f)] = self.stand_in(f)
        if type(f) is not types.FunctionType or id(f) in self.copies or not self.wanted:
            return self.copies.get(id(f), f)
        self.copies[id(f)] = f
        if len(self.copies) > MOST_COPIES:
            return f
        old_cells, old_names = f.__closure__ or (), _globals(f)
        cells = [self._lifted_cell(cell) for cell in old_cells]
        names = {name: y for name, x in old_names.items() if (y := self.lift(x)) is not x}
        if not names and all(x is y for x, y in zip(cells, old_cells)):
            return f
        copy = types.FunctionType(
            f.__code__, f.__globals__ | names, f.__name__, f.__defaults__, tuple(cells)
        )
        copy.__kwdefaults__, copy.__dict__ = f.__kwdefaults__, f.__dict__
        self.copies[id(f)] = copy
        self.originals.append(f)
        return copy

    def _lifted_cell(self, cell: Any) -> Any:
        lifted = self.lift(contents(cell))
        return cell if lifted is contents(cell) else types.CellType(lifted)

    def watch_originals(self, snapshot: Snapshot) -> None:
        """The trace runs the copies, but it is the originals that the user will change."""
        for key in self.wanted.keys() & self.copies.keys():
            snapshot.watch_layout(self.wanted[key])
        for f in self.originals:
            for name in ("__code__", "__defaults__", "__kwdefaults__"):
                snapshot.watch_attribute(f, name)
            for name, cell in zip(f.__code__.co_freevars, f.__closure__ or ()):
                snapshot.watch_cell(cell, name)
            for name in _globals(f):
                snapshot.watch_entry(f.__globals__, f.__globals__, name)


def _globals(f: Any) -> dict[str, Any]:
    if library_of(f.__globals__.get("__name__", "")):
        return {}
    return {name: f.__globals__.get(name) for name in bytecode.names(f.__code__, "global")}
