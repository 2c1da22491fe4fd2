"""Running a module on a large data set a few rows at a time, where that changes no number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import Node
from nn.modules.costs import counting
from nn.modules.holdings import Holder, contents
from nn.modules.inputs import as_batch, each, output_nodes

LARGE = 1 << 22
"""Below about this many numbers in all the layers' outputs, the rows go through together."""
ENTRIES_IN_A_CHUNK = 1 << 19
"""For the largest array that a chunk makes, so that it stays in the processor's cache."""
FEWEST_ROWS, ROWS_TRIED = 32, 7


def chunks_for(module: Holder, inputs: Sequence[np.ndarray]) -> int | None:
    """The rows in a chunk, or None if there are few rows or they may depend on each other.

    The first axis need not be a batch, and a user's `forward` may mix its rows. So a few rows are
    tried, together and then apart.
    """
    x = inputs[0]
    if any(a.shape[:1] != x.shape[:1] for a in inputs) or len(x) < 4 * FEWEST_ROWS:
        return None
    places = math.prod(x.shape[1 : -1 if x.dtype.kind == "f" else None])
    units = sum(p.shape[-1] if p.shape else 1 for p in contents(module) if isinstance(p, Node))
    if x.size + len(x) * places * units < LARGE:
        return None
    rows = np.linspace(0, len(x) - 1, ROWS_TRIED, dtype=int)
    try:
        with counting() as cost:
            whole = _output_for(module, inputs, rows)
        if not _agree(
            whole, joined([_output_for(module, inputs, i) for i in (rows[:2], rows[2:])])
        ):
            return None
    except Exception:  # if the error is real, the run on all the rows shows it
        return None
    size = max(FEWEST_ROWS, ENTRIES_IN_A_CHUNK * ROWS_TRIED // cost.largest_array)
    return size if size < len(x) else None


def _output_for(module: Holder, inputs: Sequence[np.ndarray], rows: Any) -> Any:
    return output_nodes(module(*as_batch([x[rows] for x in inputs])))


def _agree(whole: Any, pieces: Any) -> bool:
    for a, b in zip(each(whole), each(pieces), strict=True):
        if a.shape != b.shape or a.shape[:1] != (ROWS_TRIED,):
            return False
        tolerance = 100 * np.finfo(a.dtype).eps * np.abs(a.peek()).max(initial=0)
        if not np.abs(a.peek() - b.peek()).max(initial=0) <= tolerance:
            return False
    return True


def joined(outputs: list[Any]) -> Any:
    """The outputs of the chunks, end to end."""
    columns = tuple([np.concatenate(column) for column in zip(*map(each, outputs))])
    return columns if isinstance(outputs[0], tuple) else columns[0]


def output_in_chunks(module: Holder, inputs: Sequence[np.ndarray], size: int) -> Any:
    """The output as nodes, behind which a loss can still find the scores."""
    starts = range(0, len(inputs[0]), size)
    return joined([_output_for(module, inputs, slice(i, i + size)) for i in starts])
