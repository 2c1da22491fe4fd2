"""Neural networks on top of `autograd`: layers, losses, optimisers, data and training."""

from nn.activations import ACTIVATIONS, Activation, gaussian, leaky_relu
from nn.history import DivergenceError, History
from nn.layers import RBF, Dropout, Linear, Recurrent
from nn.losses import binary_cross_entropy, cross_entropy, hinge, mae, mse
from nn.models import MLP, Sequential
from nn.module import Module
from nn.training import fit
from nn.update_rules import SGD, Adam

__all__ = [
    "ACTIVATIONS", "MLP", "RBF", "SGD", "Activation", "Adam", "DivergenceError", "Dropout",
    "History", "Linear", "Module", "Recurrent", "Sequential", "binary_cross_entropy",
    "cross_entropy", "fit", "gaussian", "hinge", "leaky_relu", "mae", "mse",
]  # fmt: skip
