"""Training a single layer all the way to its minimum, which it has because its loss is convex."""

from __future__ import annotations

from typing import Any

import numpy as np

from nn.modules.layers import Linear
from nn.optimizers.minimizing import Minimum, minimize
from nn.training.step import Loss


def solve_layer(
    layer: Linear, X: np.ndarray, y: np.ndarray, loss: Loss, strength: float, steps: int
) -> Minimum:
    """Set `layer` to minimise loss(X @ weight + bias, y) + strength · Σ weight², for centred X.

    >>> from nn import mse
    >>> layer = Linear(1, 1)
    >>> solve_layer(layer, np.array([[-1.0], [1.0]]), np.array([1.0, 5.0]), mse, 0, 99).converged
    True
    >>> layer.predict([2]).round(6)
    array([7.])
    """
    # Search along X's principal axes, each scaled by its spread. Correlated columns would otherwise
    # make a long thin valley. An axis with no spread says nothing about y, and its weight stays 0.
    triangle = np.linalg.qr(X, mode="r") if len(X) > X.shape[1] else X
    _, spreads, axes = np.linalg.svd(triangle / np.sqrt(len(X)), full_matrices=False)
    kept = spreads > 1e-11 * spreads[0]
    stretch = 1 / np.sqrt(spreads[kept] ** 2 + 20 * strength)
    basis = axes[kept].T * stretch
    Z = np.column_stack([X @ basis, np.ones(len(X))])
    costs = np.append(strength * stretch**2, 0)[:, None]

    def objective(u: Any) -> Any:
        return loss(Z @ u, y) + (costs * np.square(u)).sum()

    start = np.zeros((Z.shape[1], layer.weight.shape[1]))
    found = minimize(objective, start, "lbfgs", steps=steps, gtol=1e-9, jit=False)
    layer.weight.data, layer.bias.data = basis @ found.x[:-1], found.x[-1]
    return found
