"""What a playground trains: the model, a copy of the optimiser, and data as `fit` reads it.

The model is the user's own, since a loss may refer to its weights, as a penalty does. It is only
ever trained under a trace, which puts every number back.
"""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

import nn
from autograd import Node, Noise
from nn.data.splitting import split_rows
from nn.data.targets import class_shares
from nn.modules.holdings import named
from nn.settings import amount, count
from nn.training.examples import Reader
from nn.training.shuffling import Shuffling

MOST_ROWS, MOST_DATA = 5_000, 50_000
MOST_WEIGHTS = 2_000
MOST_PRODUCTS = 50_000
"""Weights times the rows in a batch. A step takes about seven instructions for each."""
ON_SIGNS = (nn.hinge, nn.perceptron_loss)


class Lesson:
    def __init__(
        self,
        model: nn.Module,
        X: Any,
        y: Any,
        loss: Any,
        optimizer: nn.Optimizer | None,
        batch_size: int | None,
        validation: Any,
        seed: Any,
    ) -> None:
        _check(model, optimizer)
        weights = sum(p.size for p in model.parameters())
        _refuse_past(MOST_WEIGHTS, weights, "weights", "Use fewer or narrower layers")
        optimizer = optimizer or nn.Adam(model.parameters())
        self.model = model
        self.optimizer = copy.deepcopy(optimizer, {id(p): p for p in optimizer.parameters})
        self.reader = reader = Reader(self.model, loss, X, y)
        if reader.class_weight is not None:
            raise ValueError("a playground gives all rows the same weight. Leave out class_weight")
        if not reader.reaches(self.optimizer.parameters):
            raise ValueError(
                "the model's output does not depend on the optimiser's parameters, so it would not "
                "learn. Make the optimiser from model.parameters(), and use no .data in forward"
            )
        self.shuffling = Shuffling(seed)
        self.x, targets = reader.first_inputs, reader.targets(y)[0]
        self.training, self.validation = np.arange(len(self.x)), np.arange(0)
        if isinstance(validation, tuple | list) and len(validation) == 2:
            more_x, more_targets = reader.read(
                validation[0], validation[1], prefix="the validation "
            )
            self.validation = len(self.x) + np.arange(len(more_x))
            self.x, targets = (
                np.concatenate([self.x, more_x]),
                np.concatenate([targets, more_targets]),
            )
        elif share := amount("validation, if not a pair (X, y),", validation or 0, below=1):
            seed = self.shuffling.split_seed  # so the rows are those that `fit` uses for validation
            kept, self.validation = split_rows(targets, {"validation": share}, None, True, seed)
            self.training = np.sort(kept)
        self.targets, self.y = targets, self._for_the_loss(targets)
        rows = len(self.training)
        self.batch_size = rows if batch_size is None else min(count("batch_size", batch_size), rows)
        _refuse_past(MOST_ROWS, len(self.x), "rows", "Use a sample of them")
        _refuse_past(MOST_DATA, self.x.size + self.y.size, "numbers in X and y", "Use fewer rows")
        smaller = f"Pass batch_size={max(1, MOST_PRODUCTS // weights)} or less"
        _refuse_past(MOST_PRODUCTS, weights * self.batch_size, "weights × batch_size", smaller)

    def _for_the_loss(self, targets: np.ndarray) -> np.ndarray:
        """Labels in the form on which our losses do the same arithmetic for every batch."""
        if self.reader.kind is nn.cross_entropy:
            outputs = np.ones((len(targets), *self.reader.output.shape[1:]), self.reader.dtype)
            return np.asarray(class_shares(outputs, targets))
        if self.reader.kind in ON_SIGNS:
            return np.where(targets > 0, 1, -1).astype(targets.dtype)
        return targets

    @property
    def axes(self) -> int:
        """The number of inputs, if a chart can run along each, and otherwise 0."""
        return self.x[0].size if self.x[0].size <= 2 and self.x.dtype.kind == "f" else 0

    @property
    def weights(self) -> list[Node]:
        """Every leaf of the model, trained or not, and any other that the optimiser trains."""
        leaves = [leaf for _, leaf in named(self.model, Node)]
        return list(dict.fromkeys([*leaves, *self.optimizer.parameters]))

    @property
    def state(self) -> list[Node]:
        """All that a step can change: the `weights`, the optimiser's leaves, and dropout's."""
        optimizer = self.optimizer
        slots = [leaf for leaves in optimizer.state.values() for leaf in leaves]
        return [*self.weights, *slots, optimizer.count, *_counters(self.model)]

    def first_state(self) -> list[Any]:
        """The numbers of `state`, with dropout seeded as `fit` seeds it."""
        twin = copy.deepcopy(self.model)
        self.shuffling.seed_noise(twin)
        seeded = dict(zip(_counters(self.model), _counters(twin)))
        return [seeded.get(leaf, leaf).data for leaf in self.state]

    def sizes(self, rows: np.ndarray) -> set[int]:
        """Of the batches that some rows make."""
        return {min(self.batch_size, len(rows)), len(rows) % self.batch_size} - {0}


def _counters(model: nn.Module) -> list[Node]:
    return [noise.counter for _, noise in named(model, Noise)]


def _check(model: object, optimizer: object) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(
            f"a playground trains an nn.Module, not a {type(model).__name__}. Pass a model such as "
            "nn.MLP([2, 4, 1])"
        )
    if not isinstance(optimizer, nn.Optimizer | None):
        raise TypeError(
            f"optimizer must be one like nn.Adam(model.parameters()), not {optimizer!r}"
        )


def _refuse_past(most: int, found: int, what: str, repair: str) -> None:
    if found > most:
        raise ValueError(
            f"a playground trains in the browser, which limits it to {most:,} {what}, and this has "
            f"{found:,}. {repair}, or train with nn.fit"
        )
