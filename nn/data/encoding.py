"""Class labels as numbers and as one-hot rows, and back."""

from __future__ import annotations

from typing import Any

import numpy as np

from nn.data.tables import numbers, plain
from nn.data.targets import refuse
from nn.settings import count


def flat_labels(labels: Any, name: str = "the labels") -> np.ndarray:
    """Labels of any type as a flat array, with none missing."""
    given = plain(labels)
    array = np.atleast_1d(np.asarray(given))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must be one column, but the shape is {array.shape}")
    # In a list of text, NumPy would have turned NaN into the label "nan".
    cells = np.asarray(given, object).ravel() if array.dtype.kind in "OU" else array
    if cells.dtype == object:
        missing = np.array([not isinstance(x, str) and str(x) in _MISSING for x in cells], bool)
    else:
        missing = cells != cells
    if missing.any():
        raise ValueError(
            f"row {missing.argmax()} of {name} is missing (NaN). Drop such rows, or give them a "
            "class of their own"
        )
    return array


_MISSING = ("None", "nan", "<NA>", "NaT")


def encode_labels(labels: Any, classes: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """Each label's number, and the classes, sorted unless given: `classes[numbers]` is the labels.

    >>> encode_labels(["dog", "cat", "dog"])
    (array([1, 0, 1]), array(['cat', 'dog'], dtype='<U3'))
    """
    try:
        found, codes = np.unique(flat_labels(labels), return_inverse=True)
    except TypeError:
        raise TypeError("the labels mix text and numbers. Convert them all to one type") from None
    if classes is None:
        return codes, found
    classes = flat_labels(classes, "classes")
    places = {label: i for i, label in enumerate(classes.tolist())}
    if unknown := [label for label in found.tolist() if label not in places]:
        raise ValueError(
            f"the label {unknown[0]!r} is not among the classes {classes.tolist()}. "
            "Correct it, or add it to them"
        )
    return np.array([places[label] for label in found.tolist()], int)[codes], classes


def one_hot(labels: Any, classes: Any = None) -> np.ndarray:
    """A row for each label, with 1 in its class's column and 0 elsewhere.

    `classes` is their number or their list. Without it, whole numbers from 0 up are their own
    columns, and any other labels take the columns in sorted order.

    >>> one_hot([2, 0])
    array([[0., 0., 1.],
           [1., 0., 0.]])
    """
    labels = flat_labels(labels)
    numbered = labels.dtype.kind in "fiub" and np.all((labels >= 0) & (labels % 1 == 0))
    if classes is None and numbered:
        classes = int(labels.max(initial=0)) + 1
    if classes is not None and np.ndim(classes) == 0:
        classes = np.arange(count("classes", classes))
    codes, classes = encode_labels(labels, classes)
    return (codes[:, None] == np.arange(len(classes))).astype(float)


def from_one_hot(rows: Any, classes: Any = None) -> Any:
    """The class of each row's largest entry, for one-hot rows, probabilities or scores.

    With two `classes`, a single column is the probability of the second, which wins from 0.5 up.

    >>> from_one_hot([[0.1, 0.9], [1, 0]], classes=["cat", "dog"]).tolist()
    ['dog', 'cat']
    """
    rows = np.atleast_1d(numbers(rows, "the rows"))
    if rows.shape[-1] == 1 and classes is not None and len(classes) == 2:
        refuse(
            (rows < 0) | (rows > 1),
            rows,
            "a single column must be the probability of the second class, but row {row} holds "
            "{value}. Pass raw scores through autograd.sigmoid first",
        )
        return np.asarray(classes)[(rows[..., 0] >= 0.5).astype(int)]
    if rows.shape[-1] == 1:
        refuse(
            rows != 1,
            rows,
            "a single column has no largest entry to find, and row {row} holds {value}. "
            "For the probability of class 1, pass classes=[0, 1]",
        )
    if classes is None:
        return rows.argmax(axis=-1)
    if len(classes) != rows.shape[-1]:
        raise ValueError(
            f"there are {len(classes)} classes but {rows.shape[-1]} columns. List one for each"
        )
    return np.asarray(classes)[rows.argmax(axis=-1)]
