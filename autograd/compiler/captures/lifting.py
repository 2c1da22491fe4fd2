"""Letting compiled code read a function's captured arrays afresh."""

from __future__ import annotations

import types
from typing import Any

import numpy as np

from autograd.compiler.captures.bytecode import is_library_function, reads
from autograd.compiler.captures.snapshot import Snapshot, contents
from autograd.compiler.tracer import bare_leaf

MOST_COPIES = 100


def lift_arrays(f: Any, snapshot: Snapshot, lifted: dict[int, Any], copies: dict[int, Any]) -> Any:
    """A copy of `f` whose global and closure arrays are Tensors that share their memory.

    NumPy would fold `A.T` or `A * 2` into a constant. On a Tensor they are traced, so `A` is read
    afresh on each call. Arrays that this cannot reach are compared with a copy instead.
    """
    if type(f) is np.ndarray and f.ndim and f.dtype.kind in "fiu" and f.dtype.isnative:
        return lifted.setdefault(id(f), bare_leaf(f))
    if not isinstance(f, types.FunctionType) or id(f) in copies:
        return copies.get(id(f), f)
    copies[id(f)] = f
    library = is_library_function(f)
    if len(copies) > MOST_COPIES or (not library and reads(f.__code__).rebinds):
        return f
    places: list[tuple[Any, str]] = [(cell, "cell_contents") for cell in f.__closure__ or ()]
    places += [] if library else [(f.__globals__, name) for name in reads(f.__code__).globals]
    old = [x.get(name) if x is f.__globals__ else contents(x) for x, name in places]
    new = [lift_arrays(x, snapshot, lifted, copies) for x in old]
    if all(x is y for x, y in zip(old, new)):
        return f
    for place in [*places, (f, "__code__"), (f, "__defaults__"), (f, "__kwdefaults__")]:
        snapshot.watch_name(*place)
    cells = [
        cell if x is y else types.CellType(y) for cell, x, y in zip(f.__closure__ or (), old, new)
    ]
    names = {
        name: y
        for (owner, name), x, y in zip(places, old, new)
        if owner is f.__globals__ and x is not y
    }
    copy = types.FunctionType(
        f.__code__, f.__globals__ | names, f.__name__, f.__defaults__, tuple(cells)
    )
    copy.__kwdefaults__ = f.__kwdefaults__
    copies[id(f)] = copy
    return copy
