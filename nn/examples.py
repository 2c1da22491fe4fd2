"""Training data, checked against the model and the loss before any weight changes."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import numpy as np

from autograd import no_grad
from nn import losses
from nn.encoding import flat_labels
from nn.layers import RBF, Linear
from nn.logits import SIGMOID, SOFTMAX, STEP, scores_behind
from nn.models import Sequential
from nn.module import Module, in_mode, precision
from nn.step import Loss, as_batch
from nn.tables import as_node, check_rows, column_names, numbers, plain
from nn.targets import checked_weights, weights_by_class

_ON_SIGNS = (losses.hinge, losses.perceptron_loss)
_ON_CLASSES = (losses.cross_entropy, losses.binary_cross_entropy, *_ON_SIGNS)


class Reader:
    """Turns (X, y) into the arrays that a step takes. It learns their form from the first ones."""

    def __init__(self, model: Module, loss: Loss | None, X: Any, y: Any) -> None:
        self.model, self.dtype = model, precision(model)
        self.columns = model.expected_columns() or column_names(X)
        self.target_columns = column_names(y)
        check_rows(X=X, y=y)
        self.first_inputs = self._inputs(X, "X")
        with in_mode(model, training=False):
            output = as_node(model(*as_batch([self.first_inputs[:2]])), "the model's output")
        self.output = output.detach()
        self.loss = _suited_loss(output) if loss is None else loss
        if not callable(self.loss):
            raise TypeError(f"loss must be a function such as nn.mse, not {loss!r}")
        self.kind = getattr(self.loss, "func", self.loss)  # inside any functools.partial
        if output.op is STEP and self.kind not in _ON_SIGNS:
            raise ValueError(
                "the model ends in a step, whose slope is 0, so this loss could teach it nothing. "
                'Use loss=nn.perceptron_loss or nn.hinge, or end the model with "sigmoid"'
            )
        if self.kind is losses.squared_distance and output.ndim == 1:
            # A flat prediction would be taken for one example, but here it is a batch.
            self.loss = self.kind = losses.mse

    def read(self, X: Any, y: Any, prefix: str = "") -> list[np.ndarray]:
        check_rows(**{f"{prefix}X": X, f"{prefix}y": y})
        return [self._inputs(X, f"{prefix}X"), self.targets(y, f"{prefix}y")]

    def _inputs(self, X: Any, name: str) -> np.ndarray:
        x = numbers(X, name, self.dtype, self.columns)
        # A layer would take a flat batch for one example. Users' modules get X as it was given.
        flat = x.ndim == 1 and isinstance(self.model, Sequential | Linear | RBF)
        return x[:, None] if flat else x

    def targets(self, y: Any, name: str = "y") -> np.ndarray:
        if self.kind in _ON_CLASSES:
            name += " (nn.encode_labels turns text labels into numbers)"
        targets = numbers(y, name, self.output.dtype, self.target_columns)
        if self.kind in _ON_CLASSES:
            self._check_labels(targets)
        if self.kind is losses.cross_entropy and targets.size < len(targets) * self._width:
            return targets.astype(np.int32)
        if getattr(self.kind, "__module__", None) != losses.__name__:
            return self._for_own_loss(y, targets)
        return targets

    @property
    def _width(self) -> int:
        return self.output.size // self.output.shape[0] if self.output.shape else 1

    def _for_own_loss(self, y: Any, targets: np.ndarray) -> np.ndarray:
        """A user's loss gets targets shaped like the output, and labels still as integers."""
        if targets.size == len(targets) * self._width:
            # Against an output of shape (n, 1), a flat y would broadcast to (n, n) in silence.
            return targets.reshape(len(targets), *self.output.shape[1:])
        given = np.asarray(plain(y))
        return given.astype(np.int64) if given.dtype.kind in "iu" else targets

    def _check_labels(self, targets: np.ndarray) -> None:
        """Have the loss look at all the labels at once, beside a prediction that is harmless."""
        shape = (len(targets), *self.output.shape[1:])
        even = np.full(shape, 1 / shape[-1], self.output.dtype)
        with no_grad():
            self.kind(even, targets)

    def weights(self, y: np.ndarray, sample_weight: Any, class_weight: Any) -> np.ndarray | None:
        """One weight for each row, with mean 1, or None if all rows count the same."""
        if isinstance(self.loss, partial) and "class_weight" in self.loss.keywords:
            # Left in the loss they would be relative to each batch, and cancel in a batch of one.
            options = dict(self.loss.keywords)
            given = options.pop("class_weight")
            class_weight = given if class_weight is None else class_weight
            self.loss = partial(self.kind, **options)
        if sample_weight is None and class_weight is None:
            return None
        options = dict(inspect.signature(self.loss).parameters)
        if "sample_weight" not in options and not any(
            option.kind is option.VAR_KEYWORD for option in options.values()
        ):
            raise TypeError("to be weighted, the loss needs an argument called sample_weight")
        weights = np.ones(len(y))
        if sample_weight is not None:
            weights *= checked_weights(numbers(sample_weight, "sample_weight"), len(y))
        if class_weight is not None:
            weights *= self._class_weights(y, class_weight)
        if not weights.any():
            raise ValueError("every weight is zero, so there is nothing to learn from")
        return (weights / weights.mean()).astype(self.output.dtype)

    def _class_weights(self, y: np.ndarray, class_weight: Any) -> np.ndarray:
        one_hot = y.ndim == 2 and y.shape[1] > 1 and np.allclose(y.sum(axis=1), 1)
        labels = y.argmax(axis=1) if one_hot else flat_labels(y, "y, to be weighted by class,")
        if self.kind in _ON_SIGNS:
            labels = labels > 0
        classes = max(self._width, 2)
        if not np.isin(labels, range(classes)).all():
            raise ValueError(
                f"class_weight needs labels from 0 to {classes - 1}. Use sample_weight instead"
            )
        labels = labels.astype(int)
        if isinstance(class_weight, str) and class_weight == "balanced":
            return 1 / np.bincount(labels)[labels]
        return weights_by_class(class_weight, classes)[labels]


def _suited_loss(output: Any) -> Loss:
    """The loss that goes with the model's last activation."""
    suited: dict[Any, Loss] = {
        SOFTMAX: losses.cross_entropy,
        SIGMOID: losses.binary_cross_entropy,
        STEP: losses.perceptron_loss,
    }
    found = (loss for op, loss in suited.items() if scores_behind(output, op) is not None)
    return next(found, losses.mse)
