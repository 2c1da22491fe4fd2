"""How the places in an array are written: an index, and the places that a write fills."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from autograd.ops.indexing import Key

MOST_INDICES, MOST_PLACES = 4, 3


def place(key: Key) -> str:
    """An index as the user would type it. A long array of indices is left out.

    >>> place((slice(1, None), 0)), place((np.array([0, 2]),)), place((np.arange(9), ...))
    ('[1:, 0]', '[[0, 2]]', '[…, ...]')
    """
    return f"[{', '.join(map(_part, key))}]"


def _part(k: object) -> str:
    if isinstance(k, slice):
        ends = (k.start, k.stop) if k.step is None else (k.start, k.stop, k.step)
        return ":".join("" if n is None else str(n) for n in ends)
    if isinstance(k, np.ndarray):
        return "mask" if k.dtype == bool else str(k.tolist()) if k.size <= MOST_INDICES else "…"
    return "..." if k is ... else str(k) if k is None or isinstance(k, int) else "…"


def filled(whole: str, keys: Sequence[Key], pieces: Sequence[str], sign: str = "←") -> str:
    """An array with pieces put into it. `pieces` need only have the first few.

    >>> filled("u", [(0,), (slice(1, None),)], ["a", "b"]), filled("G", [(0,), (2,)], ["0", "0"])
    ('u with [0] ← a, [1:] ← b', 'G with [0], [2] ← 0')
    """
    if len(keys) > MOST_PLACES:
        return f"{whole} with {place(keys[0])} {sign} {pieces[0]} and {len(keys) - 1:,} more"
    if len(set(pieces)) == 1:
        return f"{whole} with {', '.join(map(place, keys))} {sign} {pieces[0]}"
    return f"{whole} with " + ", ".join(f"{place(k)} {sign} {x}" for k, x in zip(keys, pieces))
