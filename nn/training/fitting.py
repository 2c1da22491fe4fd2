"""`fit`: check the data, build the step, and run it."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from autograd.graph.modes import switched
from nn.data.splitting import split_rows
from nn.data.tables import check_rows
from nn.modules.module import Module, in_mode
from nn.optimizers.optimizer import Optimizer
from nn.optimizers.update_rules import Adam
from nn.settings import amount, count
from nn.training.batches import DataSet, Stream
from nn.training.examples import Reader
from nn.training.history import History
from nn.training.progress import Progress
from nn.training.run import Callback, Run
from nn.training.shuffling import carried_on
from nn.training.step import Loss, Penalty, step_for
from nn.training.validation import Validation


@switched(recording=True)  # under an outer no_grad(), every gradient would be 0
def fit(
    model: Module,
    X: Any,
    y: Any = None,
    *,
    loss: Loss | None = None,
    optimizer: Optimizer | None = None,
    epochs: int | None = None,
    batch_size: int | None = 32,
    shuffle: bool = True,
    steps_per_epoch: int | None = None,
    penalty: Penalty | None = None,
    sample_weight: Any = None,
    class_weight: Any = None,
    validation: Any = None,
    patience: int | None = None,
    min_delta: float = 0.0,
    callbacks: Callback | Sequence[Callback] = (),
    seed: Any = None,
    jit: bool | None = None,
    progress: bool | None = None,
) -> History:
    """Train `model` in place on the rows of X and y, or with no y, on a stream of (X, y) pairs.

    Args:
        loss: `loss(prediction, target)`. By default, the one that suits the model's last
            activation: a cross-entropy after a softmax or a sigmoid, and otherwise `mse`.
        optimizer: Adam by default. Passing the same one again carries the run on.
        epochs: Passes over the data: 100 by default, or for a stream, one.
        batch_size: Rows in each step. None is the full batch.
        steps_per_epoch: For a stream, how many of its pairs count as an epoch.
        penalty: `penalty(model)` is added to the loss, as with `nn.l2(0.01)`.
        class_weight: A list, a dict or "balanced".
        validation: A pair (X, y), or the share of the rows to set aside.
        patience: Stop after this many epochs in which the validation loss has not fallen by more
            than `min_delta`. However the run ends, the best epoch's weights are restored.
        callbacks: After each epoch, `callback(model, history)` is called. True stops the run.
        seed: Decides the shuffling, the validation rows and the dropout.
        jit: Whether to compile the step. By default it does, unless the run is tiny.
        progress: Whether to show a bar. By default it does for slow runs that someone is watching.

    >>> from nn import SGD, LinearRegression
    >>> model = LinearRegression(1)
    >>> history = fit(model, [0, 1, 2], [1, 3, 5], optimizer=SGD(model.parameters(), lr=0.3))
    >>> model.predict([10]).round(3), history.steps
    (array([21.]), 100)
    """
    by_default = optimizer is None and epochs is None and y is not None
    optimizer = _checked_optimizer(model, optimizer)
    batch_size = None if batch_size is None else count("batch_size", batch_size)
    patience = None if patience is None else count("patience", patience)
    epochs = None if epochs is None else count("epochs", epochs, least=0)
    min_delta = amount("min_delta", min_delta)
    callbacks = [callbacks] if callable(callbacks) else list(callbacks)
    if penalty is not None and not callable(penalty):
        raise TypeError(f"penalty must be a function of the model, such as nn.l2({penalty!r})")
    paired = isinstance(validation, tuple | list) and len(validation) == 2
    share = 0.0 if paired else amount("validation, if not a pair (X, y),", validation or 0, below=1)
    if patience and not (paired or share):
        raise ValueError("patience watches the validation loss. Add validation=0.2 or (X, y)")
    shuffling = carried_on(optimizer.shuffling, seed)

    source: DataSet | Stream
    if y is None:
        if share or sample_weight is not None:
            raise ValueError(
                "a share for validation and sample_weight need a data set: fit(model, X, y). "
                "With a stream, use validation=(X, y) and class_weight"
            )
        source = Stream(X, epochs, steps_per_epoch)
        reader = source.reader = Reader(model, loss, *source.first(), class_weight)
        limit = math.inf if epochs is None else epochs
        steps, rows = source.expected_steps, len(reader.first_inputs)
    else:
        if steps_per_epoch is not None:
            raise ValueError("steps_per_epoch is for streams. Leave it out, and set batch_size")
        reader = Reader(model, loss, X, y, class_weight)
        if sample_weight is not None:
            check_rows(X=X, sample_weight=sample_weight)
        arrays = [reader.first_inputs, *reader.targets(y, "y", sample_weight)]
        kept = np.arange(len(arrays[0]))
        if share:
            kept, aside = split_rows(
                arrays[1], {"validation": share}, None, True, shuffling.split_seed
            )
            kept.sort()
            held_out = [a[aside] for a in arrays]
            held_out[2:] = [w / (w.mean() or 1) for w in held_out[2:]]  # any weights, to mean 1
        source = DataSet(arrays, kept, batch_size, shuffling.rng if shuffle else None)
        limit = 100 if epochs is None else epochs
        steps, rows = limit * len(source.sizes), source.batch_size
    if paired:
        held_out = reader.read(validation[0], validation[1], prefix="the validation ")
    validate = None
    if paired or share:
        validate = Validation(model, reader.loss, held_out)
        if paired:
            validate()  # any mistake in it shows now, and not after an epoch

    # Counting the optimiser's earlier steps, a loop of tiny fits comes to be compiled too.
    step = step_for(model, reader.loss, penalty, optimizer).runner(
        jit, optimizer.steps + steps, rows
    )
    run = Run(model, optimizer, step, source, validate, patience, min_delta, callbacks)
    if reader.columns is not None:
        model.feature_names = reader.columns
    if seed is not None and shuffling is not optimizer.shuffling:
        shuffling.seed_noise(model)
    optimizer.shuffling = shuffling
    with in_mode(model, training=True), closing(Progress(progress, limit)) as bar:
        history = run.train(limit, bar)
    if history.steps and not reader.reaches(optimizer.parameters) and not run.furthest_move():
        raise ValueError(
            "no weight changed, because the model's output does not depend on its parameters in "
            "the graph. In forward, use them as they are, with no .data, .item() or predict()"
        )
    if by_default and history.stopped == "finished":
        _warn_if_cut_short(history, run.furthest_move(), optimizer.lr)
    return history


def _warn_if_cut_short(history: History, moved: float, lr: float) -> None:
    """Adam moves a weight by about `lr` a step at most. One that never slowed has far to go."""
    if moved > 0.9 * lr * history.steps and history.loss[-1] > 0.9 * history.loss[0] > 0:
        warnings.warn(
            f"the loss fell only from {history.loss[0]:.4g} to {history.loss[-1]:.4g}, because "
            f"{history.steps} steps at the default rate of {lr:g} are too few. Raise epochs, pass "
            "optimizer=nn.Adam(model.parameters(), lr=0.1), or scale X and y with nn.ZScore",
            stacklevel=4,
        )


def _checked_optimizer(model: Module, optimizer: Optimizer | None) -> Optimizer:
    if not isinstance(model, Module):
        raise TypeError(f"fit trains an nn.Module, not a {type(model).__name__}. Subclass Module")
    if optimizer is None:
        return Adam(model.parameters())
    if not isinstance(optimizer, Optimizer):
        raise TypeError(
            f"optimizer must be one like nn.Adam(model.parameters()), not {optimizer!r}"
        )
    if set(optimizer.parameters).isdisjoint(model.parameters()):
        raise ValueError(
            "the optimiser holds none of this model's parameters, so the model would not change. "
            "Make a new one from model.parameters() whenever you make, load or copy a model"
        )
    return optimizer
