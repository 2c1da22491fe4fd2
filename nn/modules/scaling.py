"""Rescaling each column. A scaler is a layer: put it in a `Sequential` and it is saved with it."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from autograd import Node
from nn.data.tables import as_node, check_rows, column_keys, numbers
from nn.data.targets import checked_weights
from nn.modules.module import Module


class Affine(Module):
    """(x − centre) · scale + shift, with one number of each kind, or one for each column.

    >>> fahrenheit = Affine(scale=1.8, shift=32)
    >>> fahrenheit.transform([0, 100]), fahrenheit.inverse([212])
    (array([ 32., 212.]), array([100.]))
    """

    fitted = True

    def __init__(self, scale: Any = 1.0, shift: Any = 0.0, centre: Any = 0.0) -> None:
        # Arrays, not Tensors, so that training leaves them alone.
        self.scale = numbers(scale, "scale", float).copy()
        self.shift = numbers(shift, "shift", float).copy()
        self.centre = numbers(centre, "centre", float).copy()
        if not self.scale.all():
            raise ValueError("a scale of 0 cannot be undone. Use 1 for a column to leave as it is")

    def forward(self, x: Any) -> Any:
        return self._scaled(as_node(x))

    def transform(self, X: Any) -> np.ndarray:
        """The rescaled data, as an array. float32 stays float32."""
        X = numbers(X, columns=self.feature_names)
        return np.asarray(self._scaled(X), X.dtype)

    def inverse(self, X: Any) -> np.ndarray:
        """Rescaled data, back in the original units."""
        return self.inverted().transform(X)

    def inverted(self) -> Affine:
        """The layer that undoes this one. At the end of a model, it undoes the targets' scaling."""
        self._check_fitted()
        return Affine(1 / self.scale, shift=self.centre, centre=self.shift)

    def _scaled(self, x: Any) -> Any:
        self._check_fitted()
        columns = max(self.scale.size, self.shift.size, self.centre.size)
        known = self.scale.ndim or self.shift.ndim or self.centre.ndim
        if known and x.shape[-1:] != (columns,) and (columns > 1 or x.ndim > 1):
            raise ValueError(
                f"this {type(self).__name__} has {columns} columns, but its input has shape "
                f"{x.shape}. Give it the columns that it was fitted to"
            )
        if isinstance(x, Node) and x.dtype != self.scale.dtype:
            x = x.astype(self.scale.dtype)
        return (x - self.centre) * self.scale + self.shift

    def _check_fitted(self) -> None:
        if not self.fitted:
            name = type(self).__name__
            raise ValueError(f"this {name} has seen no data. Make it with {name}(X_train)")


class Scaler(Affine):
    """An `Affine` whose numbers are measured on the training data: `ZScore(X)` or `.fit(X)`.

    A constant column has no spread to divide by, so it is only moved.
    """

    def __init__(self, X: Any = None) -> None:
        super().__init__()
        self.fitted = False
        if X is not None:
            self.fit(X)

    def fit(self, X: Any, sample_weight: Any = None) -> Self:
        rows, names, data = check_rows(X=X), column_keys(X), numbers(X)
        weights = np.ones(rows)
        if sample_weight is not None:
            weights = checked_weights(numbers(sample_weight, "sample_weight"), rows)
            data, weights = data[weights > 0], weights[weights > 0]
        if data.ndim > 2:  # sequences: each time step is a row
            weights = np.repeat(weights, data[0].size // data.shape[-1])
            data = data.reshape(-1, data.shape[-1])
        low, high = data.min(axis=0).astype(float), data.max(axis=0).astype(float)
        # Sums are taken in units of the largest entry, so that squares cannot overflow or vanish.
        unit = np.ldexp(1.0, np.frexp(np.maximum(abs(low), abs(high)))[1] - 1)
        centre, spread = self.measure(data / unit, weights)
        constant = spread <= 4 * np.finfo(float).eps  # or differing only by rounding
        self.centre = np.asarray(centre * unit)
        self.scale = np.asarray(1 / np.where(constant, 1, spread * unit))
        self.feature_names, self.fitted = names, True
        return self

    def measure(self, X: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        """For each column, what to subtract and what to divide by. It may overwrite `X`."""
        raise NotImplementedError


class ZScore(Scaler):
    """(x − mean) / standard deviation

    >>> ZScore([[1, 5], [3, 5]]).transform([[1, 5], [5, 6]])
    array([[-1.,  0.],
           [ 3.,  1.]])
    """

    def measure(self, X: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        first = np.array(X[0])
        X -= first  # a constant column is now exactly 0, however its mean would have rounded
        mean = weights @ X / weights.sum()
        X -= mean
        return first + mean, np.sqrt(weights @ np.square(X, out=X) / weights.sum())


class MinMax(Scaler):
    """(x − min) / (max − min), stretched to run from `low` to `high`.

    >>> MinMax([10, 20, 30], low=-1).transform([10, 25])
    array([-1. ,  0.5])
    """

    def __init__(self, X: Any = None, low: float = 0.0, high: float = 1.0) -> None:
        if not low < high:
            raise ValueError(f"low must be below high, but they are {low} and {high}")
        self.low, self.high = float(low), float(high)
        super().__init__(X)
        self.shift = np.array(self.low)

    def measure(self, X: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        return X.min(axis=0), np.ptp(X, axis=0) / (self.high - self.low)


class UnitNorm(Scaler):
    """x / ‖column‖: each column of the training data gets length 1.

    >>> UnitNorm([3, 4]).transform([3, 4])
    array([0.6, 0.8])
    """

    def measure(self, X: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        return np.zeros(X.shape[1:]), np.sqrt(weights @ np.square(X, out=X))
