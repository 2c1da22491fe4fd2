"""Training data, checked against the model and the loss before any weight changes."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import numpy as np

from autograd import no_grad
from autograd.graph.order import forward_order
from autograd.probabilities import activations_behind
from nn.data.encoding import flat_labels
from nn.data.tables import as_node, check_rows, column_names, integers, numbers, plain
from nn.data.targets import TEXT_LABELS, checked_weights, class_shares, weights_by_class
from nn.modules.layers import RBF, Linear
from nn.modules.models import MLP, Sequential
from nn.modules.module import Module, in_mode, precision
from nn.scoring import losses
from nn.scoring.losses import SIGMOID, SOFTMAX, STEP
from nn.training.step import Loss, as_batch

_ON_SIGNS = (losses.hinge, losses.perceptron_loss)
_ON_CLASSES = (losses.cross_entropy, losses.binary_cross_entropy, *_ON_SIGNS)


class Reader:
    """Turns (X, y) into the arrays that a step takes. It learns their form from the first ones."""

    def __init__(
        self, model: Module, loss: Loss | None, X: Any, y: Any, class_weight: Any = None
    ) -> None:
        self.model, self.dtype = model, precision(model)
        self.columns = model.expected_columns() or column_names(X)
        self.target_columns = column_names(y)
        check_rows(X=X, y=y)
        self.first_inputs = x = self._inputs(X, "X")
        # Try a few rows: not as many as there are features, so that the two cannot be confused.
        rows = 3 if x.shape[-1] == 2 else 2
        with in_mode(model, training=False):
            batch = as_batch([x.take(range(rows), axis=0, mode="wrap")])
            self.output = as_node(model(*batch), "the model's output")
        self._choose_loss(loss, class_weight)
        if self.built_in and self.output.shape[:1] != (rows,):
            raise ValueError(
                f"for a batch of {rows} examples the model gave shape {self.output.shape}, and not "
                "a row for each. In forward, examples lie along the first axis: feature i is "
                "x[..., i], and not x[i]"
            )
        self.width = self.output.size // rows

    def _choose_loss(self, loss: Any, class_weight: Any) -> None:
        loss = _suited_loss(self.output) if loss is None else loss
        if not callable(loss):
            raise TypeError(f"loss must be a function such as nn.mse, not {loss!r}")
        self.kind = loss.func if isinstance(loss, partial) else loss
        self.built_in = getattr(self.kind, "__module__", None) == losses.__name__
        if self.output.op is STEP and self.built_in and self.kind not in _ON_SIGNS:
            raise ValueError(
                "the model ends in a step, whose slope is 0, so this loss could teach it nothing. "
                'Use loss=nn.perceptron_loss or nn.hinge, or end the model with "sigmoid"'
            )
        if self.kind is losses.squared_distance and self.output.ndim == 1:
            loss = losses.mse  # a flat prediction would be taken for one example, not for a batch
        if self.built_in and "class_weight" in getattr(loss, "keywords", ()):
            # Left in the loss they would be relative to each batch, and cancel in a batch of one.
            options = dict(loss.keywords)
            given = options.pop("class_weight")
            class_weight = given if class_weight is None else class_weight
            loss = partial(self.kind, **options)
        self.loss, self.class_weight = loss, class_weight

    def reaches(self, parameters: list[Any]) -> bool:
        """Whether the output for the rows that were tried depends on any of these."""
        return not set(parameters).isdisjoint(forward_order(self.output))

    def read(self, X: Any, y: Any, prefix: str = "", whole: bool = True) -> list[np.ndarray]:
        """Inputs, targets and any weights, for a `whole` data set or for a piece of a stream."""
        check_rows(**{f"{prefix}X": X, f"{prefix}y": y})
        return [self._inputs(X, f"{prefix}X"), *self.targets(y, f"{prefix}y", whole=whole)]

    def _inputs(self, X: Any, name: str) -> np.ndarray:
        ids = integers(plain(X), self.columns)
        if ids is not None and not isinstance(self.model, MLP | Linear | RBF):
            x = np.ascontiguousarray(ids)
            if any(module.takes_integers for _, module in self.model.named_modules()):
                return x
        else:
            x = numbers(X, name, self.dtype, self.columns)
        # A layer would take a flat batch for one example. Users' modules get X as it was given.
        flat = x.ndim == 1 and isinstance(self.model, Sequential | Linear | RBF)
        return x[:, None] if flat else x

    def targets(
        self, y: Any, name: str = "y", sample_weight: Any = None, whole: bool = True
    ) -> list[np.ndarray]:
        """The targets, and then a weight for each row unless all rows count the same."""
        targets = numbers(y, name, self.output.dtype, self.target_columns, for_text=TEXT_LABELS)
        shape = (len(targets), *self.output.shape[1:])
        if self.kind in _ON_CLASSES:
            # Have all the labels looked at now, beside a prediction that is harmless.
            harmless = np.broadcast_to(self.output.dtype.type(0.5), shape)
            if self.kind is losses.cross_entropy:
                class_shares(harmless, targets)
                targets = targets.astype(np.int32) if targets.size < harmless.size else targets
            elif whole:
                with no_grad():
                    self.kind(harmless, targets)
        elif not self.built_in and targets.size == len(targets) * self.width:
            targets = targets.reshape(shape)  # (n, 1) − (n,) would broadcast to (n, n) in silence
        elif not self.built_in and np.asarray(plain(y)).dtype.kind in "iu":
            targets = targets.astype(np.int64)  # labels, which the loss may index with
        if sample_weight is None and self.class_weight is None:
            return [targets]
        return [targets, self._weights(targets, sample_weight, whole).astype(self.output.dtype)]

    def _weights(self, y: np.ndarray, sample_weight: Any, whole: bool) -> np.ndarray:
        if not self.built_in:
            try:
                inspect.signature(self.loss).bind(None, None, sample_weight=None)
            except TypeError:
                raise TypeError("to be weighted, the loss must take sample_weight") from None
        weights = np.ones(len(y))
        if sample_weight is not None:
            weights *= checked_weights(numbers(sample_weight, "sample_weight"), len(y))
        if self.class_weight is not None:
            weights *= self._class_weights(y, whole)
        if whole and not weights.any():
            raise ValueError("every weight is zero, so there is nothing to learn from")
        return weights / weights.mean() if whole else weights

    def _class_weights(self, y: np.ndarray, whole: bool) -> np.ndarray:
        one_hot = y.ndim == 2 and y.shape[1] > 1 and np.allclose(y.sum(axis=1), 1)
        labels = y.argmax(axis=1) if one_hot else flat_labels(y, "y, to be weighted by class,")
        if self.kind in _ON_SIGNS:
            labels = labels > 0
        classes = max(self.width, 2)
        if not np.isin(labels, range(classes)).all():
            raise ValueError(
                f"class_weight needs labels from 0 to {classes - 1}. Use sample_weight instead"
            )
        labels = labels.astype(int)
        if whole and isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return 1 / np.bincount(labels)[labels]
        return weights_by_class(self.class_weight, classes)[labels]


def _suited_loss(output: Any) -> Loss:
    """The loss that goes with the model's last activation."""
    suited: dict[Any, Loss] = {
        SOFTMAX: losses.cross_entropy,
        SIGMOID: losses.binary_cross_entropy,
        STEP: losses.perceptron_loss,
    }
    found = (loss for op, loss in suited.items() if activations_behind(output, op))
    return next(found, losses.mse)
