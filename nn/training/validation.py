"""The loss on held-out data, which a long run measures so often that it is worth compiling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import autograd
from autograd import Node
from autograd.compiler.worth import worth_compiling
from autograd.graph.modes import read_only
from nn.modules.chunks import chunks_for, output_in_chunks
from nn.modules.costs import cost_of
from nn.modules.inputs import as_batch, each
from nn.training.examples import Reader
from nn.training.step import batch_loss, loss_of

OPS_IN_A_LOSS = 15


class Validation:
    """Call it for the model's present loss on the data, as `predict` would run it."""

    def __init__(self, reader: Reader, arrays: Sequence[np.ndarray]) -> None:
        model, loss, form = reader.model, reader.loss, reader.form

        def measure(*batch: np.ndarray) -> Node:
            with read_only():
                return batch_loss(model, loss, *form.grouped(as_batch(batch)))

        self.reader, self.arrays, self.measure = reader, arrays, measure
        self.inputs = arrays[: form.inputs]
        self.cost = cost_of(*each(reader.output))
        self.jitted: Any = None

    def worth_compiling(self, epochs: float) -> bool:
        arithmetic = self.cost.arithmetic * len(self.arrays[0]) / self.reader.rows
        return worth_compiling(epochs, self.cost.ops + OPS_IN_A_LOSS, arithmetic)

    def __call__(self, compiled: bool = False) -> float:
        reader = self.reader
        with read_only():
            size = chunks_for(reader.model, self.inputs)
            if size and not all(x.is_mean_of_rows for x in reader.objectives):
                output = output_in_chunks(reader.model, self.inputs, size)
                _, *targets = reader.form.grouped(as_batch(self.arrays))
                return loss_of(output, reader.loss, *targets).item()
        if compiled and not self.jitted:
            self.jitted = autograd.jit(self.measure)
        total, rows = 0.0, len(self.arrays[0])
        for start in range(0, rows, size or rows):
            batch = [x[start : start + (size or rows)] for x in self.arrays]
            value = self.jitted(*batch) if compiled else self.measure(*batch).peek()
            total += np.asarray(value).item() * (len(batch[0]) / rows)
        return total
