"""Running a module on a large data set a few rows at a time, where that changes no number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import autograd
from autograd import Node
from autograd.compiler.worth import worth_compiling
from autograd.graph.modes import mode, switched
from autograd.graph.order import forward_order
from autograd.graph.recording import constant
from nn.modules.holdings import Holder, is_ours
from nn.modules.inputs import each, output_nodes

LARGE = 1 << 22
"""Below about this many numbers in all the layers' outputs, the rows go through together."""
ENTRIES_IN_A_CHUNK = 1 << 19
"""For the largest array that a chunk makes, so that it stays in the processor's cache."""
FEWEST_ROWS, ROWS_TRIED = 32, 7


class Cost(NamedTuple):
    """Of one forward pass. The last two are for each row."""

    ops: int
    arithmetic: float
    largest_array: float


def cost_of(output: Any, rows: int) -> Cost:
    """From the graph of the output for that many rows."""
    results = [x for x in forward_order(*each(output)) if x.op]
    arithmetic = 0
    for node in results:
        if node.op.name in ("matmul", "einsum"):  # type: ignore[union-attr]
            # For (n, k) @ (k, m) this is n·k·m.
            arithmetic += math.isqrt(math.prod(map(np.size, node.operands)) * node.size)
        arithmetic += node.size
    return Cost(len(results), arithmetic / rows, max([x.size for x in results] or [1]) / rows)


def as_batch(arrays: Sequence[Any]) -> list[Any]:
    """Floats become Tensors, so that models and losses get the same things compiled or not."""
    return [constant(a) if type(a) is np.ndarray and a.dtype.kind == "f" else a for a in arrays]


class Chunks(NamedTuple):
    parts: list[slice]
    cost: Cost

    def worth_compiling(self, passes: float = 1) -> bool:
        arithmetic = self.cost.arithmetic * self.parts[0].stop
        return worth_compiling(passes * len(self.parts), self.cost.ops, arithmetic)


def chunks_for(module: Holder, inputs: Sequence[Any], held: list[Any]) -> Chunks | None:
    """How to cut up the rows, or None if they are few or may depend on each other."""
    x = inputs[0]
    if any(type(a) is not np.ndarray or not a.ndim or len(a) != len(x) for a in inputs):
        return None
    if len(x) < 4 * FEWEST_ROWS or mode.engine.observed:
        return None
    places = math.prod(x.shape[1 : -1 if x.dtype.kind == "f" else None])
    units = sum(p.shape[-1] if p.shape else 1 for p in held if isinstance(p, Node))
    if x.size + len(x) * places * units < LARGE:
        return None
    rows = np.linspace(0, len(x) - 1, ROWS_TRIED, dtype=int)
    try:
        with switched(recording=True):
            whole = _run(module, inputs, rows)
        if not _agree(whole, joined([_run(module, inputs, i) for i in (rows[:2], rows[2:])])):
            return None
    except (ValueError, TypeError, IndexError):  # the first axis is not a batch
        return None
    cost = cost_of(whole, ROWS_TRIED)
    size = max(FEWEST_ROWS, int(ENTRIES_IN_A_CHUNK / cost.largest_array))
    return Chunks([slice(i, i + size) for i in range(0, len(x), size)], cost)


def _run(module: Holder, inputs: Sequence[np.ndarray], rows: Any) -> Any:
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


def output_in_chunks(module: Holder, inputs: Sequence[np.ndarray], chunks: Chunks) -> Any:
    """The output as nodes, behind which a loss can still find the scores."""
    return joined([_run(module, inputs, part) for part in chunks.parts])


def predicted(module: Holder, inputs: Sequence[Any], held: list[Any]) -> Any:
    """The output as an array, or a tuple of arrays."""

    def run(*arrays: Any) -> Any:
        return output_nodes(module(*as_batch(arrays)))

    chunks = chunks_for(module, inputs, held)
    if chunks is None:
        return _arrays(run(*inputs))
    # A user's forward may not compile, and it would then be slower and cause a warning.
    ours = all(is_ours(x) for x in held if isinstance(x, Holder))
    fast = autograd.jit(run) if ours and chunks.worth_compiling() else run
    size = chunks.parts[0].stop
    outputs = []
    for part in chunks.parts:
        batch = [x[part] for x in inputs]
        outputs.append(_arrays((fast if len(batch[0]) == size else run)(*batch)))
    return joined(outputs)


def _arrays(output: Any) -> Any:
    if isinstance(output, tuple):
        return tuple(map(_arrays, output))
    return np.array(output.peek()) if isinstance(output, Node) else output
