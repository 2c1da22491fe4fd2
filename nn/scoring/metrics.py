"""Scores for a trained model. Like the losses, each takes the prediction first, then the target."""

from __future__ import annotations

from typing import Any

import numpy as np

from nn.data.encoding import encode_labels, flat_labels
from nn.data.tables import check_rows, numbers, plain
from nn.data.targets import aligned


def accuracy(
    prediction: Any, target: Any, threshold: float | None = None, *, ignore_index: int | None = None
) -> float:
    """The share of examples whose class is right.

    A prediction is a label, a row with a score for each class, or the probability of the second of
    two classes, which is chosen at `threshold` (0.5) and above. A target is a label or one-hot.
    In a prediction of shape (batch, time, classes), each step whose label is not `ignore_index` is
    an example.

    >>> accuracy([0.2, 0.7, 0.9], [0, 0, 1]), accuracy([0.2, 0.7, 0.9], [0, 0, 1], threshold=0.8)
    (0.6666666666666666, 1.0)
    """
    if ignore_index is not None:
        prediction, target = map(np.asarray, _one_row_each(prediction, target))
        check_rows(prediction=prediction, target=target)
        kept = flat_labels(target, "the target") != ignore_index
        prediction, target = prediction[kept], target[kept]
    predicted, true = as_labels(prediction, target, threshold)
    return float(np.mean(predicted == true))


def confusion_matrix(
    prediction: Any, target: Any, threshold: float | None = None, *, classes: Any = None
) -> np.ndarray:
    """Entry [i, j] counts the examples of class i that were predicted to be of class j.

    The classes are those that occur, or that have a column, in sorted order, unless given.

    >>> confusion_matrix(prediction=[0, 1, 1], target=[0, 0, 1])
    array([[1, 1],
           [0, 1]])
    """
    return counts_and_classes(prediction, target, threshold, classes)[0]


def counts_and_classes(
    prediction: Any, target: Any, threshold: float | None, classes: Any
) -> tuple[np.ndarray, np.ndarray]:
    prediction, target = _one_row_each(prediction, target)
    predicted, true = as_labels(prediction, target, threshold)
    if classes is None and (width := max(_width(prediction), _width(target))) > 1:
        classes = np.arange(width)
    codes, classes = encode_labels(np.concatenate([true, predicted]), classes)
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    return counts, classes


def r2(prediction: Any, target: Any) -> float:
    """1 − Σ (target − prediction)² / Σ (target − its mean)², averaged over the outputs.

    A constant target scores 1 if it is predicted exactly, and otherwise 0.

    >>> r2(prediction=[1, 2, 4], target=[1, 2, 3])
    0.5
    """
    check_rows(prediction=plain(prediction), target=plain(target))
    prediction = numbers(prediction, "the prediction", float)
    target = aligned(prediction, numbers(target, "the target", float))
    unexplained = np.square(target - prediction).sum(axis=0)
    varies = np.ptp(target, axis=0) > 0
    total = np.where(varies, np.square(target - target.mean(axis=0)).sum(axis=0), 1)
    return float(np.mean(np.where(varies, 1 - unexplained / total, unexplained == 0)))


def as_labels(prediction: Any, target: Any, threshold: float | None) -> tuple[Any, Any]:
    """The predicted and the true label of each example."""
    prediction, target = _one_row_each(prediction, target)
    check_rows(prediction=prediction, target=target)
    width = _width(prediction)
    if _width(target) > 1:
        target = numbers(target, "the target")
        if not (np.isin(target, (0, 1)).all() and (target.sum(axis=1) == 1).all()):
            raise ValueError(
                "the target's rows must be one-hot. Pass the prediction first; and if an example "
                "can have several classes, score each column alone"
            )
        target = target.argmax(axis=1)
    true = flat_labels(target, "the target")
    if true.dtype.kind == "f" and np.any(true % 1):
        raise ValueError(
            "the target must hold classes, but it has fractions. Pass the prediction first; and "
            "for regression, use nn.r2"
        )
    if width > 1:
        scores = numbers(prediction, "the prediction")
        if threshold is not None and width != 2:
            raise ValueError(f"a threshold needs two classes, but there are {width}. Leave it out")
        predicted = scores.argmax(axis=1) if threshold is None else 1 * (scores[:, 1] >= threshold)
        if not _is_text(true) and not np.isin(true, range(width)).all():
            raise ValueError(
                f"the prediction has {width} columns, so labels must run from 0 to {width - 1}. "
                "Number them with nn.encode_labels"
            )
    else:
        predicted = _from_one_column(flat_labels(prediction, "the prediction"), true, threshold)
    if _is_text(predicted) != _is_text(true):
        raise ValueError(
            "of the prediction and the target, one is text and the other numbers. Number the "
            "labels with nn.encode_labels, or name the predictions with nn.from_one_hot"
        )
    return predicted, true


def _one_row_each(prediction: Any, target: Any) -> tuple[Any, Any]:
    """From (batch, time, classes) to (batch·time, classes), and likewise for images."""
    prediction, target = plain(prediction), plain(target)
    *places, classes = shape = np.shape(prediction) or (1,)
    if len(places) < 2:
        return prediction, target
    if np.shape(target) not in (shape, (*places,), (*places, 1)):
        raise ValueError(
            f"the prediction has shape {shape}, so the target must be labels of shape "
            f"{(*places,)} or one-hot rows of the same shape, but it has shape {np.shape(target)}"
        )
    prediction = np.reshape(prediction, (-1, classes))
    return prediction, np.reshape(target, (len(prediction), -1))


def _from_one_column(predicted: np.ndarray, true: np.ndarray, threshold: float | None) -> Any:
    if _is_text(predicted) or _is_text(true):
        return predicted
    signed = np.any(true == -1) and np.isin(true, (-1, 1)).all()
    if threshold is None:
        if not np.any(predicted % 1) and not (signed and np.isin(predicted, (0, 1)).all()):
            return predicted
        if predicted.min() < 0 or predicted.max() > 1:
            raise ValueError(
                "the predictions are neither labels nor probabilities. For raw scores, pass "
                "threshold=0"
            )
    if not signed and not np.isin(true, (0, 1)).all():
        raise ValueError(
            "one score for each example can only choose between the labels 0 and 1, or −1 and 1. "
            "Number two classes with nn.encode_labels, or give each class a column"
        )
    return np.where(predicted >= (0.5 if threshold is None else threshold), 1, -1 if signed else 0)


def _width(table: Any) -> int:
    shape = np.shape(plain(table))
    return shape[1] if len(shape) == 2 else 1


def _is_text(labels: np.ndarray) -> bool:
    return isinstance(labels[0], str | bytes)
