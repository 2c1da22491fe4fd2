"""How a function curves around a point: from its Hessian, or measured from nearby gradients."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nn.optimizers.descent.points import Evaluate, Point

MOST_AXES = 30
"""With more variables than this, the curvature is measured along only this many directions."""


class Curvature(NamedTuple):
    diagonal: np.ndarray
    """The size of the second derivative in each variable."""
    values: np.ndarray
    """The second derivative along each axis, lowest first."""
    axes: np.ndarray
    """One direction in each row."""

    def step(self, gradient: np.ndarray) -> np.ndarray:
        """Newton's step, made to lead downhill along every axis."""
        least = 1e-14 * max(1.0, abs(self.values).max())
        return -(self.axes @ gradient / np.maximum(abs(self.values), least)) @ self.axes


def units_of(H: np.ndarray) -> np.ndarray:
    """For each variable, the length that makes its second derivative 1.

    In other units, a small eigenvalue could be lost in the rounding of the large ones.
    """
    return lengths(abs(H.diagonal()))


def lengths(diagonal: np.ndarray) -> np.ndarray:
    return np.where(diagonal > 1e-200, diagonal, 1) ** -0.5


def of_hessian(H: np.ndarray) -> Curvature:
    H = np.where(np.isfinite(H), H, 0)
    units = units_of(H)
    return _within(np.diag(units), H * units * units[:, None], abs(H.diagonal()))


def measured(evaluate: Evaluate, at: Point, sizes: np.ndarray) -> Curvature:
    """From differences of gradients, so that f needs no second derivative.

    `sizes` says how large each variable is.
    """

    def times(way: np.ndarray) -> np.ndarray:
        """H @ way."""
        share = 1e-6 / (abs(way) / sizes).max()
        change = evaluate(at.x + share * way).gradient - evaluate(at.x - share * way).gradient
        return np.where(np.isfinite(change), change, 0) / (2 * share)

    if len(sizes) <= MOST_AXES:
        H = np.array([times(way) for way in np.eye(len(sizes))])
        return of_hessian((H + H.T) / 2)
    # Moving every variable at once, with random signs, shows roughly how steep each one is.
    rng = np.random.default_rng(0)
    rates = [times(sizes * rng.choice([-1, 1], len(sizes))) / sizes for _ in range(3)]
    diagonal = np.mean(np.abs(rates), axis=0)
    # One difference moves all the variables, and each must move by more than its rounding.
    relative = lengths(diagonal) / sizes
    units = sizes * np.clip(relative, *np.median(relative) * np.array([1e-2, 1e2]))
    basis, products = _lanczos(lambda v: units * times(units * v), units * at.gradient, rng)
    return _within(basis * units, basis @ products.T, diagonal)


def _lanczos(
    times: Callable[[np.ndarray], np.ndarray], first: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal rows that come close to the extreme eigenvectors, and the matrix times each."""
    basis, products = np.zeros((2, MOST_AXES, len(first)))
    way = first
    for n in range(MOST_AXES):
        # At a saddle the gradient has no part in the way down, so every direction is mixed in.
        # Later, a trace of that keeps the rows going if the products give nothing new.
        way = way / (abs(way).max() or 1) + (1e-9 if n else 1e-3) * rng.normal(size=len(way))
        for _ in range(2):  # twice, since the first time cancels most of the digits
            way = way - basis @ way @ basis
        basis[n] = way / np.linalg.norm(way)
        way = products[n] = times(basis[n])
    return basis, products


def _within(basis: np.ndarray, H: np.ndarray, diagonal: np.ndarray) -> Curvature:
    """The curvature, given the Hessian `H` in terms of the rows of `basis`."""
    values, vectors = np.linalg.eigh(np.nan_to_num(H / 2 + H.T / 2))
    return Curvature(diagonal, values, vectors.T @ basis)
