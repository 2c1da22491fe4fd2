"""Determinants and matrix factorisations. Each works on a stack of matrices too.

Where a derivative does not exist, as for the vectors of a repeated eigenvalue, the rules give NaN.
As in NumPy, `cholesky` and `eigh` read only one triangle, so only that gets a gradient.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from autograd.ops.elementwise import detach, op, where
from autograd.ops.linalg import inv
from autograd.ops.op import declare
from autograd.ops.reductions import max_, prod_rule, sum_
from autograd.ops.shapes import expand_dims


@lru_cache(maxsize=1)
def _decomposed(f: Any, numbers: bytes, dtype: Any, shape: Any, *options: Any) -> Any:
    return f(np.frombuffer(numbers, dtype).reshape(shape), *options)


def _part(f: Any, i: int) -> Callable[..., np.ndarray]:
    """Each part of a factorisation is an op, but one call of `f` serves them all."""
    return lambda a, **how: _decomposed(f, a.tobytes(), a.dtype, a.shape, *how.values())[i].copy()


def _eye(a: Any, n: int) -> np.ndarray:
    return np.eye(n, dtype=a.dtype)


def _per_matrix(x: Any) -> Any:
    return expand_dims(x, (-2, -1))


def _lower_half(a: Any) -> Any:
    """The lower triangle, with half of the diagonal."""
    n = a.shape[-1]
    return a * (np.tri(n, dtype=a.dtype) - _eye(a, n) / 2)


def _folded(g: Any, triangle: str = "L") -> Any:
    """From the gradient of a symmetric matrix to that of the triangle that stands for it."""
    lower = _lower_half(g + g.mT)
    return lower if triangle == "L" else lower.mT


def _rounding(values: Any) -> Any:
    """How far rounding may have moved eigenvalues or singular values."""
    unit = float(np.finfo(values.dtype).eps) * (values.shape[-1] + 8)
    return max_(abs(detach(values)), -1, keepdims=True) * unit


def _tied(values: Any) -> Any:
    """For each pair of different positions, whether their values are equal, to rounding."""
    close = abs(values[..., None, :] - values[..., None]) <= _rounding(values)[..., None]
    return close & ~np.eye(values.shape[-1], dtype=bool)


def _over_gaps(values: Any, power: int = 1) -> Any:
    """1 / (values[j]^power − values[i]^power) at [i, j]. It is 0 if i = j, and NaN at ties."""
    eye, powers = _eye(values, values.shape[-1]), values**power
    gaps = powers[..., None, :] - powers[..., None] + eye
    return (1 - eye) / gaps * where(_tied(values), np.nan, _eye(values, 1))


def _over(s: Any) -> Any:
    """1 / s for singular values, and NaN for one that is 0 to rounding."""
    return 1 / (s * where(s <= _rounding(s), np.nan, _eye(s, 1)[0]))


def _on_diagonal(g: Any, values: Any) -> Any:
    """diag(g). Values that tie have a derivative only if the result treats them alike."""
    spread = must_be_zero(g[..., None, :] - g[..., None], abs(g)[..., None])
    trouble = where(_tied(values), spread, 0.0)
    return (g + sum_(trouble, -1))[..., None] * _eye(values, values.shape[-1]) + trouble


def _eigenvalues_rule(g: Any, w: Any, a: Any, triangle: str) -> Any:
    v = eigenvectors(a, triangle=triangle)
    return _folded(v @ _on_diagonal(g, w) @ v.mT, triangle)


def _eigenvectors_rule(g: Any, v: Any, a: Any, triangle: str) -> Any:
    w = eigenvalues(a, triangle=triangle)
    return _folded(v @ (_over_gaps(w) * (v.mT @ g)) @ v.mT, triangle)


def _singular_values_rule(g: Any, s: Any, a: Any, full: bool) -> Any:
    k, scale = s.shape[-1], max_(abs(g), -1, keepdims=True)
    g = where(s <= _rounding(s), must_be_zero(g, scale), g)  # like abs, s has a kink at 0
    u, vh = left_vectors(a, full=full)[..., :k], right_vectors(a, full=full)[..., :k, :]
    return u @ _on_diagonal(g, s) @ vh


def _vectors_rule(g: Any, u: Any, s: Any, vh: Any) -> Any:
    """For the left singular vectors. Transposed, it serves the right ones too."""
    k = s.shape[-1]
    (g, g_rest), (u, u_rest), vh = *[(x[..., :k], x[..., k:]) for x in (g, u)], vh[..., :k, :]
    c = u.mT @ g
    result = u @ (_over_gaps(s, 2) * (c - c.mT) * s[..., None, :])
    if u.shape[-2] > k:
        outside = g - u @ c
        if u_rest.shape[-1]:
            outside = outside - u_rest @ (g_rest.mT @ u)
        if u_rest.shape[-1] > 1:  # any basis is valid for these, so they have no derivative
            outside = outside + sum_(must_be_zero(g_rest, 0.0), (-2, -1), keepdims=True)
        result = result + outside * _over(s)[..., None, :]
    return result @ vh


def _cofactors(a: np.ndarray) -> np.ndarray:
    """det(a)·inv(a)ᵀ, found from the singular values so that it holds for a singular matrix too."""
    finite = np.isfinite(a).all((-2, -1), keepdims=True)
    u, s, vh = np.linalg.svd(np.where(finite, a, 0))
    others = prod_rule(np.linalg.det(u @ vh), None, s, (s.ndim - 1,), False)
    return np.where(finite, (u * others[..., None, :]) @ vh, np.nan)


def _cofactors_rule(g: Any, c: Any, a: Any) -> Any:
    regular = 1 + 0 * _over(singular_values(detach(a), full=False))[..., -1]  # or else NaN
    scaled = sum_(g * c, (-2, -1), keepdims=True) * c - c @ g.mT @ c
    return scaled * _per_matrix(regular / det(a))


def _cholesky_rule(g: Any, lower: Any, a: Any) -> Any:
    inverse = inv(lower)
    return _folded(inverse.mT @ _lower_half(lower.mT @ g) @ inverse)


def _pinv_rule(g: Any, p: Any, a: Any, rcond: float) -> Any:
    """With full rank, one of a·p and p·a is the identity. With less, pinv is not continuous."""
    if a.shape[-2] < a.shape[-1]:
        return _pinv_rule(g.mT, p.mT, a.mT, rcond).mT
    rank = sum_(p.mT * a, (-2, -1), keepdims=True)
    weighted = g.mT @ (p @ p.mT)
    result = weighted - a @ (p @ weighted) - p.mT @ (g @ p.mT)
    return result * where(rank < a.shape[-1] - 0.5, np.nan, _eye(a, 1))


# fmt: off
# 0 where x is 0, to rounding on the given scale, and NaN elsewhere: x × ∞, with 0 × ∞ = 0.
must_be_zero = op("must_be_zero",
    lambda x, scale: np.where(abs(x) <= scale * np.finfo(x.dtype).eps ** 0.5, 0 * x, np.nan),
    lambda g, out, x, scale: must_be_zero(g, 0.0),
    None)

det = declare("det", np.linalg.det, lambda g, out, a: _per_matrix(g) * cofactors(a))
cofactors = declare("cofactors", _cofactors, _cofactors_rule)
sign_of_det = declare("sign_of_det", _part(np.linalg.slogdet, 0), None)
logdet = declare("logdet", _part(np.linalg.slogdet, 1),
    lambda g, out, a: _per_matrix(g) * inv(a).mT)

cholesky = declare("cholesky", np.linalg.cholesky, _cholesky_rule)

eigenvalues = declare("eigenvalues", _part(np.linalg.eigh, 0), _eigenvalues_rule)
eigenvectors = declare("eigenvectors", _part(np.linalg.eigh, 1), _eigenvectors_rule)

singular_values = declare("singular_values", _part(np.linalg.svd, 1), _singular_values_rule)
left_vectors = declare("left_vectors", _part(np.linalg.svd, 0),
    lambda g, u, a, full:
        _vectors_rule(g, u, singular_values(a, full=full), right_vectors(a, full=full)))
right_vectors = declare("right_vectors", _part(np.linalg.svd, 2),
    lambda g, vh, a, full:
        _vectors_rule(g.mT, vh.mT, singular_values(a, full=full), left_vectors(a, full=full).mT).mT)
pinv = declare("pinv", np.linalg.pinv, _pinv_rule)

FACTORISATIONS = {det, cofactors, sign_of_det, logdet, cholesky, eigenvalues, eigenvectors,
                  singular_values, left_vectors, right_vectors, pinv}
# fmt: on
