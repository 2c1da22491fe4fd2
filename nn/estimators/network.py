"""What the two estimators share: their settings, their checks and their training."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from nn.data.tables import by_name, check_rows, column_keys, column_names, numbers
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


class Learner(NamedTuple):
    """What `partial_fit` continues with."""

    scaler: ZScore
    network: MLP
    optimizer: Adam
    loss: Any
    seed: int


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
        if options.get("reset", True):
            self._columns = column_keys(X)
        elif column_names(X) is None:  # scikit-learn checks only names that are text
            X = by_name(X, "X", self._columns)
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

    def _start(self, X: Any, weights: Any, outputs: int, loss: Any) -> None:
        hidden = [self.hidden] if np.ndim(self.hidden) == 0 else list(self.hidden)
        seed = int(check_random_state(self.random_state).randint(2**31))
        scaler = ZScore().fit(X, weights)
        scaler.feature_names = self._columns
        sizes, dtype = [X.shape[1], *hidden, outputs], X.dtype if hidden else float
        network = MLP(
            sizes, self.activation, dropout=self.dropout, init="glorot", seed=seed, dtype=dtype
        )
        suited = min(max(0.1 / max(hidden or [1]), 1e-3), 1e-2)
        optimizer = Adam(network, suited if self.lr == "auto" else self.lr)
        self._learner = Learner(scaler, network, optimizer, loss, seed)
        self._penalty: tuple[float, Any] = 0.0, None

    def _train(self, X: Any, y: Any, weights: Any, one_pass: bool) -> None:
        scaler, network, optimizer, loss, seed = self._learner
        X = scaler.transform(X.astype(network[0].weight.dtype, copy=False))
        linear, squared = len(network) == 1, loss is losses.mse
        auto = 1e-4 if not linear else 0.0 if squared else 1.0
        alpha = auto if self.alpha == "auto" else amount("alpha", self.alpha)
        # scikit-learn penalises a sum of losses, and halves a squared error. Ours is a mean.
        total = len(X) if weights is None else weights.sum()
        strength = alpha / (y.shape[1] if squared else 2) / total
        self.history_: Any
        if linear and not one_pass:
            loss = partial(loss, sample_weight=weights)
            self.history_ = solve_layer(network[0], X, y, loss, strength, steps=2000)
            if not self.history_.converged:
                problem = f"the fit did not converge: {self.history_.message}. Raise alpha"
                warnings.warn(problem, ConvergenceWarning, stacklevel=4)
            return
        rows = min(count("batch_size", self.batch_size or len(X)), len(X))
        if linear:  # its alpha is for all the data, of which only so many rows have been seen
            strength /= 1 + optimizer.steps * rows / len(X)
        else:
            strength *= len(X) / rows
        if strength != self._penalty[0]:  # the same function again keeps its compiled step
            self._penalty = strength, l2(strength) if strength else None
        stopping = {
            "epochs": self.epochs,
            "validation": self.validation,
            "patience": self.patience if self.validation else None,
            "min_delta": self.tol,
            "callbacks": [self._has_converged] if self.patience and not self.validation else [],
        }
        self.history_ = fit(
            network,
            X,
            y,
            loss=loss,
            optimizer=optimizer,
            batch_size=rows,
            penalty=self._penalty[1],
            sample_weight=weights,
            seed=seed,
            jit=False if linear else self.jit,
            progress=False,
            **({"epochs": 1} if one_pass else stopping),
        )

    def _with_scaler(self, last: Any) -> Sequential:
        return Sequential(self._learner.scaler, *self._learner.network, last).eval()

    def _has_converged(self, model: Any, history: History) -> bool:
        patience = count("patience", self.patience)
        earlier, recent = history.loss[:-patience], history.loss[-patience:]
        return bool(earlier) and min(recent) > min(earlier) - self.tol

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        return self.model_.predict(self._checked(X, reset=False))
