"""Lining targets and weights up with predictions, so that a loss never broadcasts by accident."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from autograd import Node
from autograd.graph.conversion import holds_nodes
from nn.data.tables import as_node, numbers, plain

TEXT_LABELS = "If these are classes, number them: y, classes = nn.encode_labels(y)"


def as_target(target: Any, name: str = "the target") -> Any:
    """A node or an array. A node stays one, since a target may have a gradient of its own."""
    if isinstance(target, Node) or (type(target) is np.ndarray and target.dtype.kind in "fiub"):
        return target
    return as_node(target) if holds_nodes(target) else numbers(target, name, for_text=TEXT_LABELS)


def same_entries(a: tuple[int, ...], b: tuple[int, ...]) -> bool:
    """Whether two shapes differ only in axes of length 1, as (3,) and (3, 1) do."""
    return a == b or [n for n in a if n != 1] == [n for n in b if n != 1]


def aligned(prediction: Any, target: Any) -> Any:
    """The target in the prediction's shape and precision."""
    target = as_target(target)
    if target.shape != prediction.shape:
        if not same_entries(target.shape, prediction.shape):
            raise ValueError(
                f"the prediction has shape {prediction.shape} but the target has shape "
                f"{target.shape}. Give the model one output for each target column; for class "
                'labels and one output for each class, end it with "softmax" and use '
                "nn.cross_entropy"
            )
        target = target.reshape(prediction.shape)
    return target if target.dtype == prediction.dtype else target.astype(prediction.dtype)


def refuse(bad: Any, values: Any, problem: str) -> None:
    """Raise if any entry is `bad`, with the first such `{value}` and `{row}` put in `problem`."""
    if bad.any() if hasattr(bad, "any") else bad:
        mask = np.atleast_1d(plain(bad))
        place = tuple(np.argwhere(mask)[0])
        value = np.reshape(plain(values), mask.shape)[place]
        raise ValueError(problem.format(value=f"{value:g}", row=place[0]))


def class_shares(prediction: Any, target: Any, ignore_index: int | None = None) -> Any:
    """Labels or one-hot rows as rows that sum to 1, in the prediction's shape.

    The label `ignore_index` gets a row of zeros.
    """
    target = as_target(target)
    *batch, classes = prediction.shape or (1,)
    if classes < 2:
        raise ValueError(
            "cross_entropy needs one output for each class, but there is only one. "
            "Use nn.binary_cross_entropy, or give the model more outputs"
        )
    if target.size == prediction.size:
        if ignore_index is not None:
            raise ValueError(
                "ignore_index needs labels, and not one-hot rows. Use y.argmax(axis=-1)"
            )
        shares = aligned(prediction, target)
        problem = (
            "one-hot targets must be 0 or more and sum to 1, but row {row} %s {value}. If an "
            "example can have several classes, use nn.binary_cross_entropy"
        )
        refuse(~(shares >= 0), shares, problem % "holds")
        total = shares.sum(axis=-1)
        refuse(abs(total - 1) > 1e-3, total, problem % "sums to")
        return shares
    if not same_entries(target.shape, tuple(batch)):
        raise ValueError(
            f"the prediction has shape {prediction.shape}, so the target must be labels of shape "
            f"{tuple(batch)} or one-hot rows of the same shape, but it has shape {target.shape}"
            + ". The classes must be on the last axis"
            * (len(batch) > 1)
        )
    hits = target.reshape(*batch, 1) == np.arange(classes)
    if ignore_index is not None:
        check_labels(target, classes, ignore_index)
        hits = hits & (target.reshape(*batch, 1) != ignore_index)
    shares = hits.astype(prediction.dtype)
    if ignore_index is None and shares.sum() != target.size:  # one sum is the quickest check
        check_labels(target, classes)
    return shares


def check_labels(labels: Any, classes: int, ignore_index: int | None = None) -> None:
    wrong = np.logical_not((labels >= 0) & (labels < classes))
    if labels.dtype.kind == "f":
        wrong = wrong | (labels != np.floor(labels))
    refuse(
        wrong if ignore_index is None else wrong & (labels != ignore_index),
        labels,
        f"with {classes} outputs, labels must be whole numbers from 0 to {classes - 1}, but row "
        "{row} has {value}. Number the classes with nn.encode_labels, or add outputs. For a label "
        "that marks padding, give the loss an ignore_index",
    )


def weights_by_class(class_weight: Any, classes: int) -> np.ndarray:
    """A list of weights, or a dict from label to weight, as one weight for each class."""
    if isinstance(class_weight, str):
        raise ValueError(
            f"class_weight must be a list or a dict, not {class_weight!r}. "
            '"balanced" needs all the labels, so only nn.fit on a data set takes it'
        )
    if isinstance(class_weight, Mapping) or hasattr(class_weight, "iloc"):
        by_label = dict(class_weight.items())
        if classes == 2 and -1 in by_label and 0 not in by_label:
            by_label[0] = by_label.pop(-1)
        if unknown := [label for label in by_label if label not in range(classes)]:
            raise ValueError(
                f"class_weight has the keys {unknown}, but the classes are 0 to {classes - 1}"
            )
        class_weight = [by_label.get(label, 1.0) for label in range(classes)]
    return checked_weights(numbers(class_weight, "class_weight"), classes, "class_weight")


def checked_weights(weights: Any, length: int, name: str = "sample_weight") -> Any:
    """`weights` as a flat array or node of the given length, with none negative."""
    weights = as_target(weights, name)
    if not same_entries(weights.shape, (length,)):
        raise ValueError(f"{name} must hold {length} numbers, but its shape is {weights.shape}")
    refuse(
        np.logical_not(weights >= 0),
        weights,
        name + " must be 0 or more, but entry {row} is {value}",
    )
    return weights if weights.ndim == 1 else weights.reshape(length)
