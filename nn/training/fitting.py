"""`fit`: check the data, build the step, and run it."""

from __future__ import annotations

import math
import operator
import warnings
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

import autograd
from autograd import Node
from autograd.compiler.worth import worth_compiling
from autograd.graph.modes import always_recording
from nn.data.splitting import split_rows
from nn.data.tables import check_rows
from nn.modules.costs import cost_of
from nn.modules.inputs import as_batch, each
from nn.modules.module import Module, in_mode
from nn.modules.normalization import BatchNorm
from nn.optimizers.optimizer import Optimizer
from nn.settings import amount, count
from nn.training.batches import DataSet, Stream
from nn.training.examples import Reader
from nn.training.fits import Compiled, Fits, fits_of
from nn.training.history import History
from nn.training.lending import Lending
from nn.training.progress import Progress
from nn.training.refusals import (
    check_rate,
    check_up_to_date,
    checked_optimizer,
    warn_of_outside_weights,
)
from nn.training.run import Callback, Run
from nn.training.step import Eager, Loss, Penalty, loss_of, make_step
from nn.training.validation import OPS_IN_A_LOSS, Validation

OPS_IN_AN_UPDATE = 20


@always_recording()  # under an outer no_grad(), every gradient would be 0
def fit(
    model: Module,
    X: Any,
    y: Any = None,
    *,
    loss: Loss | Sequence[Loss | None] | None = None,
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

    For a model with several inputs or outputs, X or y is a tuple.

    Args:
        loss: `loss(prediction, target)`. By default, the one that suits the model's last
            activation: a cross-entropy after a softmax or a sigmoid, and otherwise `mse`. With
            several outputs it may be a list, and the losses are added.
        optimizer: Adam by default. Passing the same one again continues the run.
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
        progress: Whether to show a bar. By default it does for slow runs in a terminal or notebook.

    >>> from nn import SGD, LinearRegression
    >>> model = LinearRegression(1)
    >>> history = fit(model, [0, 1, 2], [1, 3, 5], optimizer=SGD(model.parameters(), lr=0.3))
    >>> model.predict([10]).round(3), history.steps
    (array([21.]), 100)
    """
    by_default = optimizer is None and epochs is None and y is not None
    given = optimizer is not None
    optimizer = checked_optimizer(model, optimizer)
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
    fits = fits_of(model, optimizer)
    shuffling = fits.shuffling_for(seed)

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
            check_rows(X=reader.first_inputs, sample_weight=sample_weight)
        arrays = [*reader.inputs, *reader.targets(y, "y", sample_weight)]
        kept = np.arange(len(arrays[0]))
        if share:
            kept, aside = split_rows(
                arrays[reader.form.inputs], {"validation": share}, None, True, shuffling.split_seed
            )
            kept.sort()
            held_out = [a[aside] for a in arrays]
            if len(arrays) > sum(reader.form):  # the weights, to a mean of 1
                held_out[-1] = held_out[-1] / (held_out[-1].mean() or 1)
        has_norm = any(isinstance(x, BatchNorm) and x.trainable for _, x in model.named_modules())
        rng = shuffling.rng if shuffle else None
        source = DataSet(arrays, kept, batch_size, rng, smallest_batch=2 if has_norm else 1)
        limit = 100 if epochs is None else epochs
        steps, rows = limit * len(source.sizes), source.batch_size
    if paired:
        held_out = reader.read(validation[0], validation[1], prefix="the validation ")
    validate = None
    if paired or share:
        validate = Validation(reader, held_out)
        if paired:
            validate()  # any mistake in it shows now, and not after an epoch

    def sample_loss() -> Node:
        first = reader.read(*source.first(), whole=False) if isinstance(source, Stream) else arrays
        few = as_batch([a.take(range(reader.rows), axis=0, mode="wrap") for a in first])
        value = loss_of(reader.output, reader.loss, *reader.form.grouped(few)[1:])
        return value if penalty is None else value + penalty(model)

    check_up_to_date(model, optimizer, fits.left_out, sample_loss)
    check_rate(optimizer, steps)
    warn_of_outside_weights(optimizer, reader.outside_weights())
    # Counting the optimiser's earlier steps, a loop of tiny fits is compiled too, in the end.
    step, lending = _step(reader, penalty, optimizer, fits, jit, optimizer.steps + steps, rows)
    run = Run(model, optimizer, step, lending, source, validate, patience, min_delta, callbacks)
    if reader.columns is not None:
        model.feature_names = reader.columns
    if seed is not None and shuffling is not fits.shuffling:
        shuffling.seed_noise(model)
    fits.shuffling = shuffling
    if given:
        fits.keep(model, optimizer)
    with in_mode(model, training=True), closing(Progress(progress, limit)) as bar:
        history = run.train(limit, bar)
    if history.steps and not reader.reaches(optimizer.parameters) and not run.furthest_move():
        raise ValueError(
            "no weight changed, because the model's output does not depend on its parameters in "
            "the graph. In forward, use them as they are, with no .data, .item() or predict()"
        )
    if by_default and history.stopped == "finished":
        _warn_if_too_short(history, run.furthest_move(), optimizer.lr)
    return history


def _step(
    reader: Reader,
    penalty: Penalty | None,
    optimizer: Optimizer,
    fits: Fits,
    jit: bool | None,
    steps: float,
    rows: int,
) -> tuple[Any, Lending]:
    """Compiled, unless the user says no or so many steps take less time than compiling."""
    model, cost = reader.model, cost_of(*each(reader.output))
    step = make_step(model, reader.loss, penalty, optimizer, reader.form)
    if jit is not None and not jit:
        return Eager(step, "jit=False"), Lending(model)
    # The backward pass costs about twice as much as the forward pass.
    ops = 3 * (cost.ops + OPS_IN_A_LOSS) + OPS_IN_AN_UPDATE
    if jit is None and not worth_compiling(steps, ops, 3 * cost.arithmetic * rows / reader.rows):
        return Eager(step, "so short a run takes less time than compiling"), Lending(model)
    parts = model, penalty, *reader.form, *getattr(reader.loss, "parts", [reader.loss])
    kept = fits.compiled
    if not (kept and len(kept.parts) == len(parts) and all(map(operator.is_, kept.parts, parts))):
        lending = Lending(model, [x[:rows] for x in reader.inputs])
        kept = fits.compiled = Compiled(autograd.jit(step), parts, lending)
    return kept.jitted, kept.lending


def _warn_if_too_short(history: History, moved: float, lr: float) -> None:
    """Adam moves a weight by about `lr` a step at most. One at that speed has not converged."""
    if moved > 0.9 * lr * history.steps and history.loss[-1] > 0.9 * history.loss[0] > 0:
        warnings.warn(
            f"the loss fell only from {history.loss[0]:.4g} to {history.loss[-1]:.4g}, because "
            f"{history.steps} steps at the default rate of {lr:g} are too few. Raise epochs, pass "
            "optimizer=nn.Adam(model.parameters(), lr=0.1), or scale X and y with nn.ZScore",
            stacklevel=4,
        )
