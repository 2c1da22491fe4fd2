"""`np.linalg`, on the ops in `decompositions.py`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from autograd.ops import decompositions as ops
from autograd.ops import linalg, reductions, shapes
from autograd.ops.composed.registry import COMPOSED, implements
from autograd.ops.elementwise import identity, where
from autograd.ops.indexing import as_array


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


class SVDResult(NamedTuple):
    U: Any
    S: Any
    Vh: Any


COMPOSED |= {
    np.linalg.det: ops.det,
    np.linalg.slogdet: lambda a: SlogdetResult(ops.sign_of_det(a), ops.logdet(a)),
    np.linalg.cholesky: lambda a, upper=False: ops.cholesky(a.mT).mT if upper else ops.cholesky(a),
    np.linalg.eigvalsh: lambda a, UPLO="L": ops.eigenvalues(a, triangle=UPLO.upper()),
    np.linalg.svdvals: lambda x: ops.singular_values(x, full=False),
    np.linalg.matrix_norm: lambda x, keepdims=False, ord="fro": norm(x, ord, (-2, -1), keepdims),
}


@implements(np.linalg.eigh)
def eigh(a: Any, UPLO: str = "L") -> EighResult:
    parts = ops.eigenvalues, ops.eigenvectors
    return EighResult(*[part(a, triangle=UPLO.upper()) for part in parts])


def _mirrored(a: Any) -> Any:
    """With `hermitian=True`, NumPy reads the lower triangle alone."""
    return np.tril(a) + np.tril(a, -1).mT


@implements(np.linalg.svd)
def svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    a = _mirrored(a) if hermitian else a
    if not compute_uv:
        return ops.singular_values(a, full=False)
    parts = ops.left_vectors, ops.singular_values, ops.right_vectors
    return SVDResult(*[part(a, full=bool(full_matrices)) for part in parts])


@implements(np.linalg.pinv)
def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = 1e-15) -> Any:
    a = _mirrored(a) if hermitian else a
    rtol = max(a.shape[-2:]) * np.finfo(a.dtype).eps if rtol is None else rtol
    return ops.pinv(a, rcond=float(rtol if rcond is None else rcond))


@implements(np.linalg.lstsq)
def lstsq(a: Any, b: Any, rcond: float | None = None) -> tuple[Any, Any, Any, Any]:
    """The x that brings a @ x nearest to b, the squared distances, a's rank and singular values."""
    a, b = as_array(a) * 1.0, as_array(b)
    eps = float(np.finfo(a.dtype).eps)
    rcond = eps * max(a.shape) if rcond is None else eps if rcond < 0 else rcond
    x, s = pinv(a, rcond) @ b, ops.singular_values(a, full=False)
    rank = np.sum(s > rcond * s[0])
    squares = np.atleast_1d(np.sum((b - a @ x) ** 2, axis=0))
    return x, squares if len(a) > a.shape[1] == rank else squares[:0], rank, s


@implements(np.linalg.matrix_power)
def matrix_power(a: Any, n: int) -> Any:
    np.linalg.matrix_power(np.zeros((0, *a.shape)), n)  # NumPy checks the shape and the exponent
    if n == 0:
        return a._writable(np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape).copy())
    result = a = a if n > 0 else linalg.inv(a)
    for bit in bin(abs(n))[3:]:
        result = result @ result @ a if bit == "1" else result @ result
    return result


@implements(np.linalg.multi_dot)
def multi_dot(arrays: Sequence[Any]) -> Any:
    """The product of a chain, in the order that takes the fewest multiplications."""
    chain = [as_array(x) for x in arrays]
    sizes = [x.shape[0] if x.ndim == 2 or i else 1 for i, x in enumerate(chain)]
    sizes.append(chain[-1].shape[1] if chain[-1].ndim == 2 else 1)

    @cache
    def best(i: int, j: int) -> tuple[int, int]:
        """The cost of chain[i:j], and where to cut it."""
        cuts = range(i + 1, j)
        costs = [best(i, k)[0] + best(k, j)[0] + sizes[i] * sizes[k] * sizes[j] for k in cuts]
        return min(zip(costs, cuts), default=(0, 0))

    def product(i: int, j: int) -> Any:
        return chain[i] if j == i + 1 else product(i, best(i, j)[1]) @ product(best(i, j)[1], j)

    return identity(product(0, len(chain)))


@implements(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: shapes.Axes = None, keepdims: bool = False) -> Any:
    """A vector's or a matrix's norm. Its gradient at 0 is 0."""
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    if len(axes) > 2 and ord not in (None, "fro", "f"):
        raise ValueError(
            f"a norm with ord={ord!r} runs over one axis or two, not {len(axes)}. "
            "Name them with axis=, or take all entries as one vector with x.ravel()"
        )
    if ord is None or len(axes) != 2 or ord in ("fro", "f"):
        return reductions.vector_norm(x, axis, keepdims, 2 if len(axes) > 1 else ord)
    m = shapes.moveaxis(x, axes, (-2, -1))
    if ord in (2, -2, "nuc"):
        lengths = ops.singular_values(m, full=False)
    elif ord in (1, -1, np.inf, -np.inf):
        lengths = abs(m).sum(-2 if abs(ord) == 1 else -1)
    else:
        raise ValueError(f'a matrix norm takes ord="fro", "nuc", ±1, ±2 or ±inf, not {ord!r}')
    found = lengths.sum(-1) if ord == "nuc" else lengths.max(-1) if ord > 0 else lengths.min(-1)
    found = where(lengths.max(-1) == 0, 0.0, found)
    return shapes.expand_dims(found, axes) if keepdims else found
