"""Neural networks on top of `autograd`: layers, losses, optimisers, data and training.

No derivative is written here. To see how training works, read `modules/module.py`,
`modules/layers.py`, `optimizers/update_rules.py` and `training/step.py`.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nn.data.encoding import encode_labels, from_one_hot, one_hot
from nn.data.splitting import split
from nn.modules.activations import ACTIVATIONS, Activation, gaussian, leaky_relu
from nn.modules.attention import Attention, TransformerBlock
from nn.modules.convolution import AvgPool2d, Conv1d, Conv2d, Flatten, MaxPool2d
from nn.modules.initialization import glorot, he
from nn.modules.layers import RBF, Dropout, Embedding, Linear
from nn.modules.models import (
    MLP,
    LinearRegression,
    LogisticRegression,
    Perceptron,
    Sequential,
    SoftmaxRegression,
)
from nn.modules.module import Module
from nn.modules.normalization import BatchNorm, LayerNorm
from nn.modules.recurrent import GRU, LSTM, Recurrent
from nn.modules.scaling import Affine, MinMax, UnitNorm, ZScore
from nn.optimizers.clipping import clip_by_norm, clip_by_value
from nn.optimizers.minimizing import Minimum, minimize
from nn.optimizers.optimizer import Optimizer
from nn.optimizers.schedules import CosineDecay, ExponentialDecay, StepDecay, Warmup
from nn.optimizers.update_rules import SGD, Adadelta, Adagrad, Adam, AdamW, RMSprop
from nn.scoring.intervals import PredictionInterval
from nn.scoring.losses import (
    binary_cross_entropy,
    cross_entropy,
    hinge,
    mae,
    mse,
    perceptron_loss,
    squared_distance,
)
from nn.scoring.metrics import accuracy, confusion_matrix, r2
from nn.scoring.penalties import l1, l2
from nn.spellings import OF_THE_PACKAGE, misspelt
from nn.storage.saving import load, save
from nn.training.fitting import fit
from nn.training.history import DivergenceError, History

if TYPE_CHECKING:
    from nn.estimators import Classifier as Classifier
    from nn.estimators import Regressor as Regressor


def __getattr__(name: str) -> Any:
    if name in OF_THE_PACKAGE:
        raise misspelt("nn", name, OF_THE_PACKAGE)
    if name not in ("Classifier", "Regressor"):
        raise AttributeError(f"module 'nn' has no attribute {name!r}")
    try:  # scikit-learn loads only for those who use it
        module = import_module("nn.estimators")
    except ModuleNotFoundError as error:
        raise ImportError(f"nn.{name} needs scikit-learn: pip install scikit-learn") from error
    return getattr(module, name)


__all__ = [
    "ACTIVATIONS", "GRU", "LSTM", "MLP", "RBF", "SGD", "Activation", "Adadelta", "Adagrad", "Adam",
    "AdamW", "Affine", "Attention", "AvgPool2d", "BatchNorm", "Conv1d", "Conv2d", "CosineDecay",
    "DivergenceError", "Dropout", "Embedding", "ExponentialDecay", "Flatten", "History",
    "LayerNorm", "Linear", "LinearRegression", "LogisticRegression", "MaxPool2d", "MinMax",
    "Minimum", "Module", "Optimizer", "Perceptron", "PredictionInterval", "RMSprop", "Recurrent",
    "Sequential", "SoftmaxRegression", "StepDecay", "TransformerBlock", "UnitNorm", "Warmup",
    "ZScore", "accuracy", "binary_cross_entropy", "clip_by_norm", "clip_by_value",
    "confusion_matrix", "cross_entropy", "encode_labels", "fit", "from_one_hot", "gaussian",
    "glorot", "he", "hinge", "l1", "l2", "leaky_relu", "load", "mae", "minimize", "mse", "one_hot",
    "perceptron_loss", "r2", "save", "split", "squared_distance",
]  # fmt: skip
