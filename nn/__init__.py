"""Neural networks on top of `autograd`: layers, losses, optimisers, data and training.

No derivative is written here. To see how training works, read `module.py`, `layers.py`,
`update_rules.py` and `step.py`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nn import summaries  # noqa: F401 (modules call back into it)
from nn.activations import ACTIVATIONS, Activation, gaussian, leaky_relu
from nn.clipping import clip_by_norm, clip_by_value
from nn.encoding import encode_labels, from_one_hot, one_hot
from nn.history import DivergenceError, History
from nn.initialization import glorot, he
from nn.intervals import PredictionInterval
from nn.layers import RBF, Dropout, Linear, Recurrent
from nn.losses import (
    binary_cross_entropy,
    cross_entropy,
    hinge,
    mae,
    mse,
    perceptron_loss,
    squared_distance,
)
from nn.metrics import accuracy, confusion_matrix, r2
from nn.minimizing import Minimum, minimize
from nn.models import (
    MLP,
    LinearRegression,
    LogisticRegression,
    Perceptron,
    Sequential,
    SoftmaxRegression,
)
from nn.module import Module
from nn.optimizer import Optimizer
from nn.penalties import l1, l2
from nn.saving import load, save
from nn.scaling import Affine, MinMax, UnitNorm, ZScore
from nn.schedules import CosineDecay, ExponentialDecay, StepDecay, Warmup
from nn.splitting import split
from nn.training import fit
from nn.update_rules import SGD, Adadelta, Adagrad, Adam, AdamW, RMSprop

if TYPE_CHECKING:
    from nn.estimators import Classifier as Classifier
    from nn.estimators import Regressor as Regressor


def __getattr__(name: str) -> Any:
    if name not in ("Classifier", "Regressor"):
        raise AttributeError(f"module 'nn' has no attribute {name!r}")
    try:
        from nn import estimators  # scikit-learn loads only for those who use it
    except ModuleNotFoundError as error:
        raise ImportError(f"nn.{name} needs scikit-learn: pip install scikit-learn") from error
    return getattr(estimators, name)


__all__ = [
    "ACTIVATIONS", "MLP", "RBF", "SGD", "Activation", "Adadelta", "Adagrad", "Adam", "AdamW",
    "Affine", "CosineDecay", "DivergenceError", "Dropout", "ExponentialDecay", "History", "Linear",
    "LinearRegression", "LogisticRegression", "MinMax", "Minimum", "Module", "Optimizer",
    "Perceptron", "PredictionInterval", "RMSprop", "Recurrent", "Sequential", "SoftmaxRegression",
    "StepDecay", "UnitNorm", "Warmup", "ZScore", "accuracy", "binary_cross_entropy", "clip_by_norm",
    "clip_by_value", "confusion_matrix", "cross_entropy", "encode_labels", "fit", "from_one_hot",
    "gaussian", "glorot", "he", "hinge", "l1", "l2", "leaky_relu", "load", "mae", "minimize", "mse",
    "one_hot", "perceptron_loss", "r2", "save", "split", "squared_distance",
]  # fmt: skip
