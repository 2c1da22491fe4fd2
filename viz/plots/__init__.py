"""Matplotlib charts of training, models and functions.

Each takes `ax`, makes a figure if it is not given, and returns the axes that it drew on. None of
them changes a weight, a `.grad` or a model's mode.
"""

from viz.plots.animation import animate
from viz.plots.functions import activations
from viz.plots.histograms import activation_histograms, gradient_histograms, update_sizes
from viz.plots.images import attention_weights, feature_maps, filters
from viz.plots.landscapes import loss_contour, loss_curve, loss_surface
from viz.plots.layers import gradient_sizes, relu_sparsity
from viz.plots.neurons import neurons
from viz.plots.predictions import decision_boundary, fitted_curve
from viz.plots.results import confusion_matrix, training_curves

__all__ = [
    "activation_histograms", "activations", "animate", "attention_weights", "confusion_matrix",
    "decision_boundary", "feature_maps", "filters", "fitted_curve", "gradient_histograms",
    "gradient_sizes", "loss_contour", "loss_curve", "loss_surface", "neurons", "relu_sparsity",
    "training_curves", "update_sizes",
]  # fmt: skip
