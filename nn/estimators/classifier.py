"""`Classifier`: an estimator for classes."""

from __future__ import annotations

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from nn.data.encoding import encode_labels, flat_labels
from nn.data.tables import numbers
from nn.data.targets import checked_weights
from nn.estimators.network import Network
from nn.scoring import losses


class Classifier(ClassifierMixin, Network):
    """A network that predicts classes, which may be text. `hidden=()` is logistic regression.

    Its settings are those of `Network`, and `class_weight`: "balanced", or a dict by label.

    >>> X, y = [[0], [1], [2], [3]], ["low", "low", "high", "high"]
    >>> Classifier(hidden=()).fit(X, y).predict([[0.5], [9]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        hidden: Any = (100,),
        *,
        activation: Any = "relu",
        alpha: Any = "auto",
        dropout: float = 0.0,
        lr: Any = "auto",
        epochs: int = 200,
        batch_size: int | None = 200,
        tol: float = 1e-4,
        patience: int | None = 10,
        validation: float | None = None,
        class_weight: Any = None,
        random_state: Any = None,
        jit: bool | None = None,
    ) -> None:
        super().__init__(
            hidden, activation=activation, alpha=alpha, dropout=dropout, lr=lr, epochs=epochs,
            batch_size=batch_size, tol=tol, patience=patience, validation=validation,
            random_state=random_state, jit=jit,
        )  # fmt: skip
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._learn(X, y, sample_weight, None, first=True, one_pass=False)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One more pass, over these rows. The first call needs all the `classes`."""
        first = not hasattr(self, "model_")
        if first and classes is None:
            raise ValueError("the first partial_fit needs classes=, a list of all the labels")
        if not first and classes is not None and set(classes) != set(self.classes_):
            raise ValueError(
                f"classes is {classes}, but the first call had {self.classes_}. Leave it out"
            )
        if self.class_weight == "balanced":
            raise ValueError(
                '"balanced" needs all the labels, which partial_fit never sees. Give class_weight '
                "as a dict, which sklearn.utils.compute_class_weight can help to make"
            )
        return self._learn(X, y, sample_weight, classes, first, one_pass=True)

    def _learn(
        self, X: Any, y: Any, sample_weight: Any, classes: Any, first: bool, one_pass: bool
    ) -> Self:
        if hasattr(y, "iloc"):
            flat_labels(y, "y")  # its error names a missing label's row
        X, y = self._checked(X, y, reset=first)
        check_classification_targets(y)
        y = column_or_1d(y)
        if first:
            self.classes_ = encode_labels(y if classes is None else classes)[1]
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {y[0]}. A classifier needs two or more")
        X, labels, weights = self._weighted(X, encode_labels(y, self.classes_)[0], sample_weight)
        binary = len(self.classes_) == 2
        if first:
            loss = losses.binary_cross_entropy if binary else losses.cross_entropy
            outputs = 1 if binary else len(self.classes_)
            self._start(X, weights, outputs, partial(loss, from_logits=True))
        if self.class_weight is not None:
            weights = np.ones(len(X)) if weights is None else weights
            weights = weights * self._by_class(labels, weights)[labels]
        self._train(X, labels, weights, one_pass)
        self.model_ = self._with_scaler("sigmoid" if binary else "softmax")
        vars(self.model_)["classes"] = self.classes_  # so that nn.save keeps their names
        return self

    def _by_class(self, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.class_weight == "balanced":
            totals = np.bincount(labels, weights, len(self.classes_))
            return totals.sum() / (len(totals) * np.where(totals, totals, 1))
        if not isinstance(self.class_weight, dict):
            raise ValueError(
                f'class_weight must be "balanced" or a dict from label to weight, not '
                f"{self.class_weight!r}"
            )
        classes = self.classes_.tolist()
        # In a fold of a cross-validation, a rare class may be absent.
        if (unknown := self.class_weight.keys() - classes) and classes - self.class_weight.keys():
            raise ValueError(f"class_weight has the keys {unknown}, but the classes are {classes}")
        listed = [self.class_weight.get(label, 1.0) for label in classes]
        return checked_weights(numbers(listed, "class_weight"), len(classes), "class_weight")

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        p = self._outputs(X)
        return np.hstack([1 - p, p]) if p.shape[1] == 1 else p

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
