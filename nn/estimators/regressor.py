"""`Regressor`: an estimator for numbers."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from nn.data.tables import numbers
from nn.estimators.network import Network
from nn.modules.scaling import ZScore
from nn.scoring import losses


class Regressor(RegressorMixin, Network):
    """A network that predicts one number or several. `hidden=()` is linear regression.

    Its settings are described under `Network`.

    >>> Regressor(hidden=()).fit([[0], [1], [2]], [100, 300, 500]).predict([[10]]).round(3)
    array([2100.])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._learn(X, y, sample_weight, first=True, one_pass=False)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One more pass, over these rows."""
        return self._learn(X, y, sample_weight, not hasattr(self, "model_"), one_pass=True)

    def _learn(self, X: Any, y: Any, sample_weight: Any, first: bool, one_pass: bool) -> Self:
        if hasattr(y, "iloc"):
            numbers(y, "y")  # its error names the row
        X, y = self._checked(X, y, multi_output=True, y_numeric=True, reset=first)
        flat = y.ndim == 1
        X, y, weights = self._weighted(X, numbers(y, "y", float).reshape(len(y), -1), sample_weight)
        if first:
            self.flat_, self._of_targets = flat, ZScore().fit(y, weights)
            self._start(X, weights, y.shape[1], losses.mse)
        self._train(X, self._of_targets.transform(y), weights, one_pass)
        self.model_ = self._with_scaler(self._of_targets.inverted())
        return self

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        return outputs[:, 0] if self.flat_ else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
