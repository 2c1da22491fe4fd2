"""Losses: `loss(prediction, target)` is one number, a mean over the examples.

Examples lie along the first axis. With `sample_weight` or `class_weight` the mean is weighted,
Σ w·loss / Σ w, so a weight of 2 counts an example twice. The result is a node; `.item()` gives its
number.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd import Tensor, probabilities, relu
from autograd.graph.conversion import holds_nodes
from autograd.ops.elementwise import patch
from autograd.ops.elementwise import sigmoid as SIGMOID
from autograd.ops.elementwise import step as STEP
from autograd.ops.op import Op
from autograd.ops.reductions import softmax_op as SOFTMAX
from autograd.probabilities import activations_behind, scores_behind
from nn.data.tables import as_node
from nn.data.targets import aligned, checked_weights, class_shares, refuse, weights_by_class


def mse(prediction: Any, target: Any, *, sample_weight: Any = None) -> Any:
    """The mean of (prediction − target)² over every entry.

    >>> mse([4, 8], [6, 8.5]).item()
    2.125
    """
    return _average(np.square(_error(prediction, target)), sample_weight)


def squared_distance(prediction: Any, target: Any, *, sample_weight: Any = None) -> Any:
    """Σ (prediction − target)² over the outputs, on the last axis, averaged over the examples.

    A flat prediction is one example.

    >>> squared_distance([4, 8], [6, 8.5]).item()
    4.25
    """
    return _average(np.square(_error(prediction, target)).sum(axis=-1), sample_weight)


def mae(prediction: Any, target: Any, *, sample_weight: Any = None) -> Any:
    """The mean of |prediction − target| over every entry.

    >>> mae([4, 8], [6, 8.5]).item()
    1.25
    """
    return _average(abs(_error(prediction, target)), sample_weight)


def hinge(score: Any, target: Any, *, sample_weight: Any = None, class_weight: Any = None) -> Any:
    """The mean of max(0, 1 − y·score), where y is 1 for class 1, and −1 for class 0 (or −1).

    >>> hinge([2.0, 0.5], [1, -1]).item()
    0.75
    """
    score, y = _score_and_class(score, target)
    return _average(relu(1 - (2 * y - 1) * score), sample_weight, _binary(class_weight, y))


def perceptron_loss(
    score: Any, target: Any, *, sample_weight: Any = None, class_weight: Any = None
) -> Any:
    """The mean of (step(score) − y)·score: how far on the wrong side each mistake is.

    SGD on it, one example at a time, is the perceptron rule: weight += lr·(y − step(score))·x.

    >>> perceptron_loss([2.0, 0.5], [1, 0]).item()
    0.25
    """
    score, y = _score_and_class(score, target)
    return _average((score.step() - y) * score, sample_weight, _binary(class_weight, y))


def binary_cross_entropy(
    prediction: Any,
    target: Any,
    *,
    from_logits: bool = False,
    sample_weight: Any = None,
    class_weight: Any = None,
) -> Any:
    """The mean of −y·ln p − (1 − y)·ln(1 − p), for probabilities p and targets y from 0 to 1.

    >>> round(binary_cross_entropy([0.5, 1.0], [0, 1]).item(), 4)
    0.3466
    >>> binary_cross_entropy([-1000.0], [1], from_logits=True).item()
    1000.0
    """
    p = _predicted(prediction, from_logits)
    y = aligned(p, target)
    refuse(
        np.logical_not((y >= 0) & (y <= 1)),
        y,
        "binary_cross_entropy needs targets from 0 to 1, but row {row} has {value}. Number two "
        "classes 0 and 1 with nn.encode_labels, or use nn.cross_entropy for more",
    )
    p = p.sigmoid() if from_logits else p
    if not _is_output_of(SIGMOID, p):
        _check_range(p, "sigmoid")
    if sample_weight is None and class_weight is None:
        return probabilities.binary_cross_entropy(p, y)
    each = probabilities.binary_cross_entropy(p, y, mean=False)
    return _average(each, sample_weight, _binary(class_weight, y))


def cross_entropy(
    prediction: Any,
    target: Any,
    *,
    from_logits: bool = False,
    sample_weight: Any = None,
    class_weight: Any = None,
    ignore_index: int | None = None,
) -> Any:
    """The mean of −Σ y·ln p, for probabilities (batch, …, classes) and labels or one-hot rows.

    Places whose label is `ignore_index`, such as padding, are left out of the mean.

    >>> round(cross_entropy([[0.25, 0.75]], [1]).item(), 4)
    0.2877
    >>> cross_entropy([[1000.0, 0.0]], [1], from_logits=True).item()
    1000.0
    """
    p = _predicted(prediction, from_logits)
    y = class_shares(p, target, ignore_index)
    if from_logits:
        if (p == np.inf).any():  # a certain class rules out all the others
            certain = p == np.inf
            p = np.where(certain, 0, np.where(certain.any(axis=-1, keepdims=True), -np.inf, p))
        p = p.softmax()
    if not _is_output_of(SOFTMAX, p):
        _check_range(p, "softmax")
        total = p.sum(axis=-1)
        refuse(abs(total - 1) > 1e-3, total, _not_probabilities("sums to", "softmax"))
    if sample_weight is None and class_weight is None and ignore_index is None:
        return probabilities.cross_entropy(p, y)
    by_class = None if ignore_index is None else y.sum(axis=-1)
    if class_weight is not None:
        by_class = y @ weights_by_class(class_weight, p.shape[-1]).astype(p.dtype)
    return _average(probabilities.cross_entropy(p, y, mean=False), sample_weight, by_class)


def _not_probabilities(verb: str, activation: str) -> str:
    loss = "cross_entropy" if activation == "softmax" else "binary_cross_entropy"
    return (
        f"this loss takes probabilities, but row {{row}} of the prediction {verb} {{value}}. Pass "
        f'from_logits=True if these are raw scores, or end the model with "{activation}". In fit, '
        f"write loss=functools.partial(nn.{loss}, from_logits=True)"
    )


def _predicted(prediction: Any, infinite: bool = False) -> Any:
    if infinite and not holds_nodes(prediction):
        prediction = Tensor(prediction)  # a logit of −inf is how a class is ruled out
    prediction = as_node(prediction, "the prediction")
    if not prediction.size:
        raise ValueError("there are no examples, and the mean of none is undefined")
    return prediction


def _error(prediction: Any, target: Any) -> Any:
    prediction = _predicted(prediction)
    return prediction - aligned(prediction, target)


def _check_range(p: Any, activation: str) -> None:
    refuse((p < 0) | (p > 1), p, _not_probabilities("holds", activation))


def _is_output_of(activation: Op, p: Any) -> bool:
    """Whether that activation made `p`. Then it needs no checking, and the loss stays exact."""
    found = activations_behind(p, activation)
    if found and all(activations_behind(node.inputs[0], activation) for node in found):
        raise ValueError(
            f"{activation} is applied twice, which flattens the probabilities. Apply it once in "
            "the model, or not at all and pass from_logits=True, which applies it in the loss"
        )
    return bool(found)


def _score_and_class(score: Any, target: Any) -> tuple[Any, Any]:
    """A step has no slope to learn from, so these losses use the score behind it."""
    score = _predicted(score)
    behind = scores_behind(score, STEP)
    y = aligned(score, target)
    refuse(
        (y != 1) & (y != 0) & (y != -1),
        y,
        "this loss needs the labels 0 and 1, or −1 and 1, but row {row} has {value}. Number two "
        "classes with nn.encode_labels, or use nn.cross_entropy for more",
    )
    if np.any(y == 0):
        refuse(y == -1, y, "labels must be 0 and 1, or −1 and 1, but row {row} mixes in {value}")
    return score if behind is None else behind, relu(y)


def _binary(class_weight: Any, y: Any) -> Any:
    if class_weight is None:
        return None
    low, high = weights_by_class(class_weight, 2).tolist()
    return low + (high - low) * y


def _average(losses: Any, sample_weight: Any, weights: Any = None) -> Any:
    """The mean of `losses`, with a weight for each row, for each entry, for both or for neither."""
    if sample_weight is not None:
        by_row = checked_weights(sample_weight, losses.shape[0] if losses.shape else 1)
        by_row = by_row.reshape(losses.shape[:1] + (1,) * (losses.ndim - 1)).astype(losses.dtype)
        weights = by_row if weights is None else weights * by_row
    if weights is None:
        return losses.mean()
    mean_weight = weights.mean()
    return (patch(losses, weights == 0) * weights).mean() / patch(mean_weight, mean_weight == 0)
