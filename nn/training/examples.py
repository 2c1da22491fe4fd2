"""Training data, checked against the model and the loss before any weight changes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from autograd import Node
from autograd.graph.modes import clock
from autograd.graph.order import forward_order
from nn.data.tables import check_rows, column_keys, integers, numbers, plain
from nn.data.targets import checked_weights
from nn.modules.holdings import contents, precision
from nn.modules.inputs import as_batch, each, further_input, output_nodes, several, takes_integers
from nn.modules.layers import RBF, Linear
from nn.modules.models import Sequential
from nn.modules.module import Module, in_mode
from nn.training.checkpoints import Checkpoint
from nn.training.objectives import Objective, Sum, check_takes_weights, is_built_in
from nn.training.step import Form, Loss


class Reader:
    """Turns (X, y) into the arrays that a step takes. It learns their form from the first ones."""

    def __init__(
        self,
        model: Module,
        loss: Loss | Sequence[Loss | None] | None,
        X: Any,
        y: Any,
        class_weight: Any = None,
    ) -> None:
        tables = several(model, X)
        self.model, self.dtype, self.as_ids = model, precision(model), takes_integers(model)
        self.columns = model.expected_columns() or column_keys(tables[0])
        self.held = {x for x in contents(model) if isinstance(x, Node)}
        self.further_columns = [column_keys(x) for x in tables[1:]]
        check_rows(**_named("X", tables))
        try:
            self._try_a_few_rows(tables)
        except IndexError:  # as in `self.table[x]`, which floats cannot do
            if self.as_ids or integers(plain(tables[0]), self.columns) is None:
                raise
            self.as_ids = True
            self._try_a_few_rows(tables)
        self._choose_losses(loss, y, class_weight)
        self.form = Form(len(tables), len(self.objectives))
        check_rows(**_named("X", tables), **_named("y", self._tables_of(y)))
        self.first_inputs, self.width = self.inputs[0], each(self.output)[0].size // self.rows
        self.kind, self.class_weight = self.objectives[0].kind, self.objectives[0].class_weight

    def _try_a_few_rows(self, tables: Sequence[Any]) -> None:
        self.inputs = self._inputs(tables, "X")
        # Not as many rows as there are features, so that the two cannot be confused.
        self.rows = 3 if self.inputs[0].shape[-1] == 2 else 2
        batch = as_batch([x.take(range(self.rows), axis=0, mode="wrap") for x in self.inputs])
        state, self.began = Checkpoint(self.model), next(clock)
        try:
            with in_mode(self.model, training=False):
                self.output = output_nodes(self.model(*batch))
        finally:
            state.restore()

    def _choose_losses(self, loss: Any, y: Any, class_weight: Any) -> None:
        outputs, listed = each(self.output), isinstance(loss, list | tuple)
        for_each = listed or loss is None or is_built_in(loss)
        paired = type(y) is tuple and len(y) > 1 and all(np.ndim(x) for x in y)
        objective = partial(Objective, rows=self.rows)
        if len(outputs) > 1 and for_each:
            given = loss if listed else [loss] * len(outputs)
            if not paired or not len(y) == len(given) == len(outputs):
                raise ValueError(
                    f"the model has {len(outputs)} outputs, and each needs a target and a loss. "
                    "Pass y as a tuple (y1, y2, …), with a list of losses if the default ones do "
                    "not suit. Or pass your own loss(outputs, y)"
                )
            self.objectives = [objective(p, loss=f, y=t) for p, f, t in zip(outputs, given, y)]
            self.loss: Loss = Sum([x.loss for x in self.objectives])
        elif paired and not for_each and (len(outputs) > 1 or len(y) != len(self.inputs[0])):
            matched = outputs if len(outputs) == len(y) else [outputs] * len(y)
            self.objectives = [
                objective(p, loss=loss, y=t, shared=True) for p, t in zip(matched, y)
            ]
            self.loss = loss
        else:
            self.objectives = [objective(self.output, loss=loss, y=y, class_weight=class_weight)]
            self.loss = self.objectives[0].loss
        weighted = class_weight is not None or any(
            x.class_weight is not None for x in self.objectives
        )
        if weighted and len(self.objectives) > 1:
            raise ValueError(
                "class_weight weights whole rows, so it cannot serve several targets. Write your "
                "own loss for that output: lambda p, t: nn.cross_entropy(p, t, class_weight=...)"
            )

    def reaches(self, parameters: list[Any]) -> bool:
        """Whether the output for the rows that were tried depends on any of these."""
        return not set(parameters).isdisjoint(forward_order(*each(self.output)))

    def outside_weights(self) -> list[Node]:
        """The trainable leaves behind that output, that the model did not hold or make."""
        graph = forward_order(*each(self.output))
        return [x for x in graph if x.trainable and x.order < self.began and x not in self.held]

    def read(self, X: Any, y: Any, prefix: str = "", whole: bool = True) -> list[np.ndarray]:
        """Inputs, targets and any weights, for a `whole` data set or for a piece of a stream."""
        tables = _as_many(X, self.form.inputs, f"{prefix}X")
        check_rows(**_named(f"{prefix}X", tables), **_named(f"{prefix}y", self._tables_of(y)))
        return [*self._inputs(tables, f"{prefix}X"), *self.targets(y, f"{prefix}y", whole=whole)]

    def _inputs(self, tables: Sequence[Any], name: str) -> list[np.ndarray]:
        (name, X), *others = _named(name, tables).items()
        further = [
            further_input(x, name, self.dtype, columns)
            for (name, x), columns in zip(others, self.further_columns)
        ]
        ids = integers(plain(X), self.columns) if self.as_ids else None
        if ids is not None:
            return [np.ascontiguousarray(ids), *further]
        x = numbers(X, name, self.dtype, self.columns)
        # A layer would take a flat batch for one example. Users' modules get X as it was given.
        flat = x.ndim == 1 and isinstance(self.model, Sequential | Linear | RBF) and not self.as_ids
        return [x[:, None] if flat else x, *further]

    def _tables_of(self, y: Any, name: str = "y") -> Sequence[Any]:
        return _as_many(y, len(self.objectives), name)

    def targets(
        self, y: Any, name: str = "y", sample_weight: Any = None, whole: bool = True
    ) -> list[np.ndarray]:
        """The targets, and then a weight for each row unless all rows count the same."""
        tables = _named(name, self._tables_of(y, name)).items()
        arrays = [
            x.targets(table, name, whole) for x, (name, table) in zip(self.objectives, tables)
        ]
        if sample_weight is None and self.class_weight is None:
            return arrays
        check_takes_weights(self.loss)
        weights = np.ones(len(arrays[0]))
        if sample_weight is not None:
            weights *= checked_weights(numbers(sample_weight, "sample_weight"), len(weights))
        if self.class_weight is not None:
            weights *= self.objectives[0].class_weights(arrays[0], whole)
        if whole and not weights.any():
            raise ValueError("every weight is zero, so there is nothing to learn from")
        weights = weights / weights.mean() if whole else weights
        return [*arrays, weights.astype(each(self.output)[0].dtype)]


def _named(name: str, tables: Sequence[Any]) -> dict[str, Any]:
    return {f"{name}[{i}]" if len(tables) > 1 else name: x for i, x in enumerate(tables)}


def _as_many(data: Any, count: int, name: str) -> Sequence[Any]:
    if count > 1 and not (isinstance(data, tuple) and len(data) == count):
        raise ValueError(f"{name} must be a tuple of {count} tables, as in the first training data")
    return data if count > 1 else [data]
