"""Where a run's batches come from: a data set in memory, or a stream.

Each source runs some epochs of a step and gives their mean losses.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sized
from itertools import chain, islice
from typing import Any

import numpy as np

from nn.data.tables import plain
from nn.settings import count
from nn.training.examples import Reader

ROWS_AT_ONCE = 1 << 18
"""A limit on the shuffled row numbers that are held at one time."""
KEEP_EVERY = 50
"""A stream cannot be replayed, so this is the most steps that a divergence can cost."""


class DataSet:
    """Some rows of arrays in memory, met once in every epoch."""

    repeats = True

    def __init__(
        self,
        arrays: list[np.ndarray],
        rows: np.ndarray,
        batch_size: int | None,
        rng: np.random.Generator | None,
        smallest_batch: int = 1,
    ) -> None:
        """A last batch with fewer rows than `smallest_batch` is left out of each epoch."""
        self.arrays, self.rows = arrays, rows
        self.batch_size = min(batch_size or len(rows), len(rows))
        self.rng = rng if self.batch_size < len(rows) else None  # order cannot change a full batch
        last = len(rows) % self.batch_size
        self.used = len(rows) - (last if last < smallest_batch else 0)
        self.sizes = np.diff([*range(0, self.used, self.batch_size), self.used])
        self.most_epochs = max(1, ROWS_AT_ONCE // len(rows))
        self.order = np.empty((0, len(rows)), int)

    def draw(self, epochs: int) -> bool:
        """Settle the order of the next epochs."""
        if len(self.order) != epochs:
            self.order = np.empty((epochs, len(self.rows)), int)
        self.order[:] = self.rows
        if self.rng is not None:
            self.rng.permuted(self.order, axis=1, out=self.order)
        return True

    def run(self, step: Any, epochs: slice, keep: Callable[[], None]) -> tuple[np.ndarray, str]:
        """The mean loss of each of those drawn epochs, and why they ran eagerly if they did."""
        losses = step.over_batches(self.arrays, self.order[epochs, : self.used], self.batch_size)
        with np.errstate(all="ignore"):
            means = (losses * self.sizes).sum(axis=1) / self.used
        return means, "" if step.compiled else step.reason or "some batches ran eagerly"


class Stream:
    """Pairs (X, y) from an iterable, one step each. Only the current pair is in memory.

    An epoch is one pass, or `steps_per_epoch` pairs.
    """

    repeats = False
    most_epochs = 1

    def __init__(self, pairs: Any, epochs: int | None, steps_per_epoch: int | None) -> None:
        if hasattr(pairs, "shape") or not isinstance(pairs, Iterable):
            raise TypeError("y is missing. Call fit(model, X, y), or pass an iterable of (X, y)")
        self.source, self.pairs, self.restarts = pairs, iter(pairs), epochs is not None
        self.steps_per_epoch = None
        self.expected_steps = len(pairs) * (epochs or 1) if isinstance(pairs, Sized) else math.inf
        if steps_per_epoch is not None:
            self.steps_per_epoch = count("steps_per_epoch", steps_per_epoch)
            self.expected_steps = steps_per_epoch * epochs if epochs else self.expected_steps
        self.waiting: list[Any] = []
        self.taken = 0
        self.reader: Reader

    def first(self) -> tuple[Any, Any]:
        if (pair := self.peek()) is None:
            raise ValueError("the stream is empty. An iterator can be used only once")
        return pair

    def peek(self) -> tuple[Any, Any] | None:
        """The next batch, which is left to be taken."""
        self.waiting = self.waiting or list(islice(self.pairs, 1))
        return _batch_of(self.waiting[0]) if self.waiting else None

    def draw(self, epochs: int) -> bool:
        """Whether there is anything left. A list or the like starts again; an iterator cannot."""
        if self.peek() is None and self.restarts:
            self.pairs = iter(self.source)
        return self.peek() is not None

    def run(self, step: Any, epochs: slice, keep: Callable[[], None]) -> tuple[np.ndarray, str]:
        total, rows, reason = 0.0, 0, ""
        pairs, self.waiting = chain(self.waiting, self.pairs), []
        for pair in islice(pairs, self.steps_per_epoch):
            batch = self.reader.read(*_batch_of(pair), f"item {self.taken}'s ", whole=False)
            self.taken += 1
            total, rows = total + float(step(*batch)) * len(batch[0]), rows + len(batch[0])
            reason = reason or step.reason
            if not np.isfinite(total):
                break
            if self.taken % KEEP_EVERY == 0:
                keep()
        return np.array([total / rows]), reason


def _batch_of(pair: Any) -> tuple[Any, Any]:
    """A pair is one example if its x is flat or its y is one number, and otherwise a batch."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(
            "with no y, X must yield pairs (X, y), but it yielded a "
            f"{type(pair).__name__}. Call fit(model, X, y), or use zip(X, y)"
        )
    if any(isinstance(x, tuple) and x and getattr(x[0], "shape", ()) for x in pair):
        return pair[0], pair[1]  # several inputs or targets, which are always batches
    x, y = map(plain, pair)
    if np.ndim(x) > 1 and np.ndim(y) > 0:
        return x, y
    return x.to_frame().T if hasattr(x, "to_frame") else [x], [y]
