"""Prediction intervals from the errors that a model makes on data it was not trained on."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from nn.data.tables import check_rows, numbers
from nn.data.targets import aligned
from nn.settings import amount


class PredictionInterval:
    """prediction ± radius, where the radius is the ⌈(n + 1)·coverage⌉-th smallest of n errors.

    This is split conformal prediction. If new examples are drawn like the held-out ones, on average
    at least `coverage` of them fall inside, whatever the model and the shape of its errors. Each
    output gets its own radius.

    >>> from nn import LinearRegression
    >>> interval = PredictionInterval(LinearRegression(1), range(9), range(1, 10), coverage=0.8)
    >>> interval.predict([[5]])
    (array([[-8.]]), array([[8.]]))
    """

    def __init__(self, model: Any, X: Any, y: Any, coverage: float = 0.9) -> None:
        self.model, self.coverage = model, amount("coverage", coverage, below=1, zero=False)
        n = check_rows(X=X, y=y)
        rank = math.ceil(round((n + 1) * coverage, 9))
        if rank > n:
            raise ValueError(
                f"{n} held-out examples are too few for a coverage of {coverage}. Hold out at "
                f"least {math.ceil(round(coverage / (1 - coverage), 9))}, or ask for less"
            )
        prediction = numbers(model.predict(X), "the prediction")
        errors = abs(aligned(prediction, numbers(y, "y")) - prediction)
        self.radius = np.sort(errors, axis=0)[rank - 1]

    def predict(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper bounds, each shaped like the model's prediction."""
        prediction = self.model.predict(X)
        return prediction - self.radius, prediction + self.radius
