"""scikit-learn estimators that do their own scaling. They need the extra `sklearn`."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from nn.data.encoding import encode_labels, flat_labels
from nn.data.tables import check_rows, numbers
from nn.data.targets import checked_weights
from nn.modules.models import MLP, Sequential
from nn.modules.scaling import ZScore
from nn.optimizers.update_rules import Adam
from nn.scoring import losses
from nn.scoring.penalties import l2
from nn.settings import amount, count
from nn.training.convex import solve_layer
from nn.training.fitting import fit
from nn.training.history import History


class Network(BaseEstimator):
    """What the two estimators share.

    Args:
        hidden: The widths of the hidden layers. With `()` the model is linear and is run to
            convergence, and of the settings below only `alpha` applies.
        alpha: The L2 penalty, on z-scored data, as in scikit-learn. "auto" is 1e-4 for a network,
            1 for logistic regression and 0 for linear regression.
        lr, epochs, batch_size: For Adam. A narrow network needs larger steps, so "auto" is 0.1
            over the widest layer's width, held between 0.001 and 0.01.
        tol, patience: Stop when the loss has not fallen by `tol` for `patience` epochs.
        validation: The share of rows to hold out. If given, their loss is the one watched.

    Attributes:
        model_: The trained `nn.Sequential`, with its scalers, so it takes raw data. A
            classifier's also has `.classes`.
        history_: The network's `History`, or the linear model's `Minimum`.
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
        random_state: Any = None,
        jit: bool | None = None,
    ) -> None:
        self.hidden, self.activation, self.alpha, self.dropout = hidden, activation, alpha, dropout
        self.lr, self.epochs, self.batch_size = lr, epochs, batch_size
        self.tol, self.patience, self.validation = tol, patience, validation
        self.random_state, self.jit = random_state, jit

    def _checked(self, X: Any, *y: Any, **options: Any) -> Any:
        if hasattr(X, "iloc") and y and hasattr(y[0], "iloc"):
            check_rows(X=X, y=y[0])
        try:
            return validate_data(self, X, *y, dtype=[np.float64, np.float32], **options)
        except (TypeError, ValueError):
            if hasattr(X, "iloc"):
                numbers(X)  # its error names the column and the row
            raise

    def _weighted(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
        """The rows that count, with their weights."""
        if sample_weight is None:
            return X, y, None
        weights = numbers(sample_weight, "sample_weight", float)
        weights = checked_weights(weights if weights.ndim else np.full(len(X), weights), len(X))
        if not weights.any():
            raise ValueError("every sample weight is zero, so there is nothing to learn from")
        return X[weights > 0], y[weights > 0], weights[weights > 0]

    def _train(self, X: Any, y: Any, weights: Any, outputs: int, loss: Any) -> list[Any]:
        """The layers, from raw inputs to raw scores."""
        hidden = [self.hidden] if np.ndim(self.hidden) == 0 else list(self.hidden)
        seed = int(check_random_state(self.random_state).randint(2**31))
        scaler = ZScore().fit(X, weights)
        if hasattr(self, "feature_names_in_"):
            scaler.feature_names = self.feature_names_in_.tolist()
        X = scaler.transform(X if hidden else X.astype(float, copy=False))
        sizes = [X.shape[1], *hidden, outputs]
        model = MLP(
            sizes, self.activation, dropout=self.dropout, init="glorot", seed=seed, dtype=X.dtype
        )
        squared = loss is losses.mse
        auto = 1e-4 if hidden else 0.0 if squared else 1.0
        alpha = auto if self.alpha == "auto" else amount("alpha", self.alpha)
        # scikit-learn penalises a sum of losses, and halves a squared error. Ours is a mean.
        total = len(X) if weights is None else weights.sum()
        strength = alpha / (outputs if squared else 2)
        self.history_: Any
        if hidden:
            rows = min(count("batch_size", self.batch_size or len(X)), len(X))
            suited = min(max(0.1 / max(hidden), 1e-3), 1e-2)
            self.history_ = fit(
                model,
                X,
                y,
                loss=loss,
                optimizer=Adam(model.parameters(), suited if self.lr == "auto" else self.lr),
                epochs=self.epochs,
                batch_size=rows,
                penalty=l2(strength * len(X) / (total * rows)) if alpha else None,
                sample_weight=weights,
                validation=self.validation,
                patience=self.patience if self.validation else None,
                min_delta=self.tol,
                callbacks=[self._levelled_off] if self.patience and not self.validation else [],
                seed=seed,
                jit=self.jit,
                progress=False,
            )
            if self.history_.stopped == "interrupted":
                raise KeyboardInterrupt  # Ctrl-C should end a whole search, not one fit in it
        else:
            loss = partial(loss, sample_weight=weights)
            self.history_ = solve_layer(model[0], X, y, loss, strength / total, steps=2000)
            if not self.history_.converged:
                problem = f"the fit did not converge: {self.history_.message}. Raise alpha"
                warnings.warn(problem, ConvergenceWarning, stacklevel=3)
        return [scaler, *model]

    def _levelled_off(self, model: Any, history: History) -> bool:
        patience = count("patience", self.patience)
        earlier, recent = history.loss[:-patience], history.loss[-patience:]
        return bool(earlier) and min(recent) > min(earlier) - self.tol

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        return self.model_.predict(self._checked(X, reset=False))


class Classifier(ClassifierMixin, Network):
    """A network that predicts classes, which may be text. `hidden=()` is logistic regression.

    Its settings are described under `Network`.

    >>> X, y = [[0], [1], [2], [3]], ["low", "low", "high", "high"]
    >>> Classifier(hidden=()).fit(X, y).predict([[0.5], [9]]).tolist()
    ['low', 'high']
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if hasattr(y, "iloc"):
            flat_labels(y, "y")  # its error names a missing label's row
        X, y = self._checked(X, y)
        check_classification_targets(y)
        labels, self.classes_ = encode_labels(column_or_1d(y))
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {y[0]}. A classifier needs two or more")
        binary = len(self.classes_) == 2
        loss = losses.binary_cross_entropy if binary else losses.cross_entropy
        layers = self._train(
            *self._weighted(X, labels, sample_weight),
            outputs=1 if binary else len(self.classes_),
            loss=partial(loss, from_logits=True),
        )
        self.model_ = Sequential(*layers, "sigmoid" if binary else "softmax").eval()
        vars(self.model_)["classes"] = self.classes_  # so that nn.save keeps their names
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        p = self._outputs(X)
        return np.hstack([1 - p, p]) if p.shape[1] == 1 else p

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class Regressor(RegressorMixin, Network):
    """A network that predicts one number or several. `hidden=()` is linear regression.

    Its settings are described under `Network`.

    >>> Regressor(hidden=()).fit([[0], [1], [2]], [100, 300, 500]).predict([[10]]).round(3)
    array([2100.])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if hasattr(y, "iloc"):
            numbers(y, "y")  # its error names the row
        X, y = self._checked(X, y, multi_output=True, y_numeric=True)
        self.flat_ = y.ndim == 1
        X, y, weights = self._weighted(X, numbers(y, "y", float).reshape(len(y), -1), sample_weight)
        scaler = ZScore().fit(y, weights)
        layers = self._train(X, scaler.transform(y), weights, y.shape[1], losses.mse)
        self.model_ = Sequential(*layers, scaler.inverted()).eval()
        return self

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        return outputs[:, 0] if self.flat_ else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
