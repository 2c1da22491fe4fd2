"""Setting examples aside, to judge a model on data that it has not seen."""

from __future__ import annotations

from typing import Any

import numpy as np

from nn.data.encoding import encode_labels
from nn.data.tables import check_rows, plain
from nn.settings import amount


def split(
    X: Any,
    y: Any,
    *,
    validation: float = 0.0,
    test: float = 0.2,
    stratify: bool | None = None,
    shuffle: bool = True,
    seed: Any = None,
) -> list[tuple[Any, Any]]:
    """(X, y) pairs for training, validation and test, leaving out any part whose share is 0.

    Rows are shuffled. If `y` holds classes, each part gets its share of each class; `stratify`
    overrules that guess. With `shuffle=False`, as for a time series, the parts follow one another.
    DataFrames stay DataFrames.

    >>> y = [0] * 80 + [1] * 20
    >>> train, (X_val, y_val), test = split(range(100), y, validation=0.2, test=0.1)
    >>> np.bincount(y_val)
    array([16,  4])
    """
    check_rows(X=X, y=y)
    shares = {"validation": validation, "test": test}
    parts = split_rows(y, shares, stratify, shuffle, seed)
    return [(_rows(X, rows), _rows(y, rows)) for rows in parts]


def split_rows(
    y: Any, shares: dict[str, float], stratify: bool | None, shuffle: bool, seed: Any
) -> list[np.ndarray]:
    """The row numbers for training, then for each named share that is not 0."""
    n = len(y)
    shares = {name: s for name, s in shares.items() if amount(name, s, below=1)}
    sizes = [max(1, round(n * share)) for share in shares.values()]
    if sum(sizes) >= n:
        raise ValueError(
            f"setting aside {shares} of {n} rows leaves none for training. Use smaller shares"
        )
    if not shuffle:
        if stratify:
            raise ValueError("a stratified split must be shuffled. Leave out shuffle=False")
        return np.split(np.arange(n), n - np.cumsum(sizes[::-1], dtype=int)[::-1])
    rng = np.random.default_rng(seed)
    classes = _classes(y, stratify)
    rest, parts = rng.permutation(n), []
    for size in sizes:
        chosen = _draw(classes[rest], size, rng)
        parts.append(rest[chosen])
        rest = rest[~chosen]
    return [rest, *parts]


def _draw(classes: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """A mask of `size` rows that has each class in proportion."""
    counts = np.bincount(classes)
    taken, remainder = np.divmod(counts * size, len(classes))
    # Extra rows go to the classes with the largest remainders, but last to one that would be empty.
    queue = np.lexsort((rng.random(len(counts)), -remainder, taken + 1 >= counts, counts == 0))
    taken[queue[: size - taken.sum()]] += 1
    rank = np.empty(len(classes), int)
    starts = np.repeat(counts.cumsum() - counts, counts)
    rank[np.argsort(classes, kind="stable")] = np.arange(len(classes)) - starts
    return rank < taken[classes]


def _classes(y: Any, stratify: bool | None) -> np.ndarray:
    """A class number for each row: all 0 if there is nothing to stratify by."""
    if stratify is not None and not isinstance(stratify, bool | np.bool_):
        raise TypeError("stratify is True, False or None. The classes are taken from y")
    cells = np.asarray(plain(y)).reshape(len(y), -1)
    numeric = cells.dtype.kind in "fiub"
    discrete = not numeric or bool(np.all(cells == np.floor(cells * 1.0)))
    if stratify or (stratify is None and discrete):
        if cells.shape[1] == 1:
            codes = encode_labels(cells)[0]
        elif stratify or (numeric and np.all(cells.sum(axis=1) == 1)):
            comparable = cells if numeric else cells.astype(str)
            codes = np.unique(comparable, axis=0, return_inverse=True)[1]
        else:
            codes = np.zeros(len(y), int)
        # Whole numbers that seldom repeat are measurements, not classes.
        if stratify or not numeric or 2 * (codes.max() + 1) <= len(y):
            return codes.ravel()
    return np.zeros(len(y), int)


def _rows(table: Any, rows: np.ndarray) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    return np.asarray(plain(table))[rows]
