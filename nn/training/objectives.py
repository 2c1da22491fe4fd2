"""The loss for a model's output, and the targets and weights in the form that this loss needs."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from autograd import Node, no_grad
from autograd.graph.modes import read_only, switched
from autograd.graph.order import forward_order
from autograd.probabilities import activations_behind
from nn.data.encoding import flat_labels
from nn.data.tables import column_keys, numbers, plain
from nn.data.targets import TEXT_LABELS, check_labels, class_shares, weights_by_class
from nn.modules.inputs import as_batch, each
from nn.scoring import losses
from nn.scoring.losses import SIGMOID, SOFTMAX, STEP
from nn.training.step import Loss

_ON_SIGNS = (losses.hinge, losses.perceptron_loss)


class Objective:
    """A loss and one table of targets. `output` is the model's for a few `rows`, as a graph.

    `shared` means that the loss is the user's own, and takes other tables with this one.
    """

    def __init__(
        self,
        output: Any,
        rows: int,
        loss: Loss | None,
        y: Any,
        class_weight: Any = None,
        shared: bool = False,
    ) -> None:
        loss = _suited_loss(output) if loss is None else loss
        if not callable(loss):
            raise TypeError(f"loss must be a function such as nn.mse, not {loss!r}")
        self.output, self.rows, self.columns = output, rows, column_keys(y)
        self.kind = loss.func if isinstance(loss, partial) else loss
        self.built_in = is_built_in(loss)
        options = dict(getattr(loss, "keywords", {})) if self.built_in else {}
        self.ignore_index = options.get("ignore_index")
        self.shared = shared
        self.flat: bool | None = None
        """Whether the user's own loss needs its targets flat, once that is known."""
        if self.built_in:
            self._check_output()
        if self.kind is losses.squared_distance and output.ndim == 1:
            loss = losses.mse  # a flat prediction would be taken for one example, not for a batch
        given = options.pop("class_weight", None)
        class_weight = given if class_weight is None else class_weight
        if class_weight is not None and self.kind is losses.cross_entropy and output.ndim > 2:
            # A row has many labels, so it has no one weight.
            loss, class_weight = partial(self.kind, **options, class_weight=class_weight), None
        elif given is not None:
            # Left in the loss they would be relative to each batch, and cancel in a batch of one.
            loss = partial(self.kind, **options)
        self.loss, self.class_weight = loss, class_weight
        relative = self.ignore_index is not None or "class_weight" in getattr(loss, "keywords", ())
        self.is_mean_of_rows = self.built_in and not relative

    def _check_output(self) -> None:
        if self.output.op is STEP and self.kind not in _ON_SIGNS:
            raise ValueError(
                "the model ends in a step, whose slope is 0, so it could not learn from this loss. "
                'Use loss=nn.perceptron_loss or nn.hinge, or end the model with "sigmoid"'
            )
        if self.output.shape[:1] != (self.rows,):
            raise ValueError(
                f"for a batch of {self.rows} examples the model gave shape {self.output.shape}, "
                "and not a row for each. In forward, examples lie along the first axis: feature i "
                "is x[..., i], and not x[i]"
            )

    def targets(self, y: Any, name: str, whole: bool) -> np.ndarray:
        first = each(self.output)[0]
        targets = numbers(y, name, first.dtype, self.columns, for_text=TEXT_LABELS)
        if not self.built_in:
            return self._for_own_loss(targets, np.asarray(plain(y)).dtype.kind in "iu")
        # Check all the labels now, against a prediction that is always valid.
        valid = np.broadcast_to(first.dtype.type(0.5), (len(targets), *first.shape[1:]))
        if self.kind is losses.cross_entropy:
            if targets.size * first.shape[-1] != valid.size or first.ndim < 2:
                class_shares(valid, targets, self.ignore_index)
                return targets
            if first.shape[-1] > 1:
                check_labels(targets, first.shape[-1], self.ignore_index)
            class_shares(valid[:1], targets[:1], self.ignore_index)  # which checks the shapes
            if whole and np.all(targets == self.ignore_index):
                raise ValueError(f"every label in {name} is ignore_index, so nothing would count")
            return targets.astype(np.int32)
        if whole and self.kind in (losses.binary_cross_entropy, *_ON_SIGNS):
            with no_grad():
                self.kind(valid, targets)
        return targets

    def _for_own_loss(self, targets: np.ndarray, are_integers: bool) -> np.ndarray:
        """In the output's shape where the sizes agree, or flat if the loss needs that."""
        n, first = len(targets), each(self.output)[0]
        if not isinstance(self.output, tuple) and targets.size * self.rows == n * first.size:
            targets = targets.reshape(n, *first.shape[1:])
        elif are_integers:
            targets = targets.astype(np.int64)  # labels, which the loss may index with
        if targets.size != n or self.shared:
            return targets
        if self.flat is None:
            shapes = [targets.shape[1:], (), (1,)]
            sample = np.resize(targets, self.rows)
            fine = (x for x in shapes if self._lines_up(sample.reshape(-1, *x), x is shapes[0]))
            if (shape := next(fine, None)) is None:
                raise ValueError(
                    "the loss combines a column, of shape (n, 1), with a flat array, (n,), which "
                    "broadcasts every prediction against every target. Give both one shape, as in "
                    "p.ravel() - t.ravel(). If you mean all the pairs, write the flat one as "
                    "t[None, :]"
                )
            self.flat = not shape
        return targets.reshape(n) if self.flat else targets.reshape(n, 1)

    def _lines_up(self, sample: np.ndarray, if_it_fails: bool) -> bool:
        """Whether the loss avoids (n, 1) − (n,), which would broadcast to (n, n) in silence."""
        try:
            with np.errstate(all="ignore"), read_only(), switched(recording=True):
                value = self.loss(self.output, *as_batch([sample]))
        except Exception:  # if the error is real, the first step shows it
            return if_it_fails
        from_output = set(each(self.output))
        for node in forward_order(value, known=from_output) if isinstance(value, Node) else ():
            predicted = [isinstance(x, Node) and x in from_output for x in node.inputs]
            if node.op and any(predicted):
                from_output.add(node)
                shapes = set(map(np.shape, node.operands))
                mixed = {(self.rows,), (self.rows, 1)} <= shapes
                if node.op.elementwise and mixed and not all(predicted):
                    return False
        return True

    def class_weights(self, y: np.ndarray, whole: bool) -> np.ndarray:
        """The weight of each row's class."""
        one_hot = y.ndim == 2 and y.shape[1] > 1 and np.allclose(y.sum(axis=1), 1)
        labels = y.argmax(axis=1) if one_hot else flat_labels(y, "y, to be weighted by class,")
        if self.kind in _ON_SIGNS:
            labels = labels > 0
        classes = max(each(self.output)[0].size // self.rows, 2)
        kept = labels != self.ignore_index
        if not np.isin(labels[kept], range(classes)).all():
            raise ValueError(
                f"class_weight needs labels from 0 to {classes - 1}. Use sample_weight instead"
            )
        labels, weights = labels[kept].astype(int), np.zeros(len(y))
        if whole and isinstance(self.class_weight, str) and self.class_weight == "balanced":
            weights[kept] = 1 / np.bincount(labels)[labels]
        else:
            weights[kept] = weights_by_class(self.class_weight, classes)[labels]
        return weights


@dataclass
class Sum:
    """The loss of several outputs: the sum of a loss for each."""

    parts: Sequence[Loss]

    def __call__(self, outputs: Sequence[Node], targets: Sequence[Any], **weights: Any) -> Node:
        first, *rest = [f(p, y, **weights) for f, p, y in zip(self.parts, outputs, targets)]
        return sum(rest, first)


def is_built_in(loss: object) -> bool:
    kind = loss.func if isinstance(loss, partial) else loss
    return getattr(kind, "__module__", None) == losses.__name__


def check_takes_weights(loss: Loss) -> None:
    for part in loss.parts if isinstance(loss, Sum) else [loss]:
        try:
            inspect.signature(part).bind(None, None, sample_weight=None)
        except TypeError:
            raise TypeError("to be weighted, the loss must take sample_weight") from None


def _suited_loss(output: Node) -> Loss:
    """The loss that goes with the model's last activation."""
    suited: dict[Any, Loss] = {
        SOFTMAX: losses.cross_entropy,
        SIGMOID: losses.binary_cross_entropy,
        STEP: losses.perceptron_loss,
    }
    found = (loss for op, loss in suited.items() if activations_behind(output, op))
    return next(found, losses.mse)
