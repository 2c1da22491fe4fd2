"""The records of the functions in `ops/composed/`, and of the factorisations that they use."""

import numpy as np
from numpy import linalg
from scipy import sparse

from autograd.ops import decompositions
from tests.autograd.record import POSITIVE, dominant, each, reductions, whole


def flat(*parts):
    return np.concatenate([np.ravel(x) for x in parts])


def mask(x):
    return np.arange(x.size).reshape(x.shape) % 4 != 1


def holed(x):
    return np.where(mask(x), x, np.nan)


def rising(x):
    return np.cumsum(abs(x) + 0.25) - 2


def apart(a):
    """A matrix whose eigenvalues and singular values are positive and far from each other."""
    m, n = a.shape[-2:]
    return a / max(m, n) + np.eye(m, n, dtype=a.dtype) * (np.arange(n, dtype=a.dtype) + 1) * 3


def upright(vectors):
    """Each column has two signs that would do, so take the one with a positive first entry."""
    return vectors * np.sign(vectors[..., :1, :])


def factorised(subject, spelled, f=None, like=None):
    f = f or subject
    like = like or f
    return [
        whole(subject, one, lambda a: f(apart(a)), lambda a: like(apart(a)), unrolls=False)
        for one in spelled.split()
    ]


def svd(a, **options):
    u, s, vh = linalg.svd(a, **options)
    return flat(upright(u), s, upright(vh.mT))


def lstsq(a, b):
    x, squares, _, s = linalg.lstsq(apart(a), b)
    return flat(x, squares, s)


def band(n, dtype):
    return sparse.csr_matrix((np.eye(n + 1, n) + 2 * np.eye(n + 1, n, -1)).astype(dtype))


def copied(x, y):
    target = np.sin(x)
    np.copyto(target, y, where=mask(x))
    return target


def with_diagonal(x, y):
    x = np.sin(x)
    np.fill_diagonal(x, y)
    x.flat[1::3] *= y
    return x


def alike(x, value):
    """NumPy computes some functions in float64 whatever they are given."""
    return np.astype(value, x.dtype)


def many(subject, spelled, *functions):
    return [whole(subject, spelled, f) for f in functions]


# fmt: off
COMPOSED = [
    each(np.logaddexp2), each(np.fmax), each(np.fmin), each(np.conjugate), each(np.real),
    each(np.imag), each(np.angle), each(np.angle, f=lambda x: np.angle(x, deg=True)),
    whole(np.fmax, "mn,n", lambda x, y: np.fmax(holed(x), y)),
    whole(np.sinc, "mn"), whole(np.sinc, "mn", domain=(-0.12, 0.12)),
    whole(np.select, "mn,n", lambda x, y: np.select([x > 1, x > -1], [x * x, y], y * 2)),
    whole(np.nan_to_num, "mn", lambda x: np.nan_to_num(holed(x), nan=2.0)),
    whole(np.polyval, "k,mn"), whole(np.polyval, "1,n"),

    whole(np.atleast_3d, "mn"), whole(np.atleast_3d, "n,m", lambda *xs: flat(*np.atleast_3d(*xs))),
    *[whole(f, "kmn", lambda x, f=f: flat(*f(x, [1])[::-1]))
      for f in (np.hsplit, np.vsplit, np.dsplit)],
    whole(np.dstack, "mn,mn", lambda x, y: np.dstack([x, y])),
    whole(np.block, "mm,mn,n", lambda a, b, c: np.block([[a, b], [a[0], c]])),
    whole(np.broadcast_arrays, "m1,n", lambda x, y: np.stack(np.broadcast_arrays(x, y))),
    *many(np.meshgrid, "m,n", lambda x, y: np.stack(np.meshgrid(x, y)),
          lambda x, y: np.multiply(*np.meshgrid(x, y, indexing="ij", sparse=True))),
    whole(np.rollaxis, "kmn", lambda x: np.rollaxis(x, 2, 1)),
    whole(np.rot90, "mn"), whole(np.rot90, "kmn", lambda x: np.rot90(x, -1, (2, 0))),
    whole(np.delete, "mn", lambda x: np.delete(x, 1, axis=1)),
    *many(np.sort, "mn", lambda x: np.sort(x, 0, kind="stable"), lambda x: np.sort(x, None)),
    whole(np.partition, "mn", lambda x: np.partition(x, [1, 2])[:, :3]),
    whole(np.argsort, "mn"), whole(np.argpartition, "mn", lambda x: np.argpartition(x, 1)[:, 1]),
    whole(np.searchsorted, "n,mk", lambda a, v: np.searchsorted(rising(a), v, side="right")),
    whole(np.copyto, "mn,n", copied), whole(np.fill_diagonal, "mm,", with_diagonal),
    whole(np.vecdot, "mn,n"),

    whole(np.tensordot, "kmn,mn"), whole(np.tensordot, "m,n", lambda x, y: np.tensordot(x, y, 0)),
    whole(np.tensordot, "kmn,n1k", lambda x, y: np.tensordot(x, y, ([2, 0], [0, -1]))),
    whole(linalg.tensordot, "mn,nk", lambda x, y: linalg.tensordot(x, y, axes=1)),
    whole(np.inner, "kmn,mn"), whole(np.inner, ",n"), whole(np.vdot, "mn,nm"),
    whole(np.kron, "mk,n"), whole(np.kron, "km,kk"), whole(linalg.matmul, "mn,n"),
    whole(linalg.outer, "m,n"), whole(linalg.trace, "kmm"),
    whole(np.cross, "mn,n", lambda x, y: np.cross(x[:, :3], y[:3])),
    whole(linalg.cross, "nm,nm", lambda x, y: linalg.cross(x[:3], y[:3], axis=0)),
    *many(np.einsum, "kmn,nk", lambda x, y: np.einsum(x, [..., 1], y, [1, 30]),
          lambda x, y: np.einsum(x, [0, 1, 2], y, [2, 0], [2, 1])),
    *[whole(f, pair, lambda x, y, f=f, mode=mode: f(x, y, mode))
      for f in (np.convolve, np.correlate) for pair in ("n,m", "m,n")
      for mode in ("valid", "same", "full")],
    whole(np.cumprod, "mk", domain=(0.7, 1.3)),
    whole(np.cumprod, "mn", lambda x: np.cumprod(x * mask(x), axis=1)),
    whole("sparse_matmul", "nm", lambda x: band(len(x), x.dtype) @ x, unrolls=False),
    whole("sparse_matmul", "mn", lambda x: x @ band(x.shape[1], x.dtype).T, unrolls=False),
    whole("sparse_matmul", "n", lambda x: sparse.csc_array(band(len(x), x.dtype)).dot(x),
          unrolls=False),

    whole(np.diff, "mn,m1", lambda x, y: np.diff(x, prepend=y, append=x[0, 0])),
    *many(np.gradient, "mn", lambda x: np.stack(np.gradient(x)),
          lambda x: np.gradient(x, 0.5, axis=1, edge_order=2)),
    whole(np.gradient, "nm,n", lambda y, x: np.gradient(y, rising(x), axis=0, edge_order=2)),
    whole(np.trapezoid, "mn,n"), whole(np.trapezoid, "nm", lambda y: np.trapezoid(y, dx=2, axis=0)),
    whole(np.linspace, ",", lambda a, b: np.linspace(a, b, 4)),
    whole(np.linspace, "m,", lambda a, b: flat(*np.linspace(a, b, 3, False, True, axis=1))),
    *many(np.interp, "mn,n,n", lambda x, xp, fp: alike(x, np.interp(x, rising(xp), fp)),
          lambda x, xp, fp: alike(x, np.interp(x, xp, fp, period=3))),

    *[whole(f, "mn", lambda x, f=f: f(x, 1, where=mask(x)))
      for f in (np.sum, np.mean, np.prod, np.var, np.std)],
    *[whole(f, "mn", lambda x, f=f: f(x, 0, initial=0.5, where=mask(x))) for f in (np.max, np.min)],
    *[whole(f, "mn", lambda x, f=f: f(holed(x), axis=1))
      for f in (np.nansum, np.nanmean, np.nanvar, np.nanstd)],
    whole(np.std, "mn,", lambda x, y: np.std(x, mean=y, correction=1)), whole(np.ptp, "mn"),
    *reductions(np.median), whole("middle", "n", np.median),
    whole(np.average, "mn"),
    whole(np.average, "kmn,nk", lambda x, w: flat(*np.average(x, (2, 0), w, True)),
          domain=POSITIVE),
    whole(np.cov, "mn", lambda x: alike(x, np.cov(x))),
    whole(np.cov, "nm,n,n", lambda x, y, w: alike(x, np.cov(x, y, False, aweights=w)),
          domain=POSITIVE),
    whole(np.corrcoef, "n,n", lambda x, y: alike(x, np.corrcoef(x, y))),

    *factorised(linalg.det, "mm kkk"), *factorised("cofactors", "kk", decompositions.cofactors,
                                                   lambda a: linalg.det(a) * linalg.inv(a).T),
    *factorised(linalg.slogdet, "mm kmm", lambda a: linalg.slogdet(a).logabsdet),
    *factorised("logdet", "kk", decompositions.logdet, lambda a: np.log(linalg.det(a))),
    *factorised("sign_of_det", "mm", lambda a: np.multiply(*linalg.slogdet(a[::-1]))),
    *factorised(linalg.cholesky, "nn kmm"),
    *factorised(linalg.cholesky, "mm", lambda a: linalg.cholesky(a, upper=True)),
    *factorised(linalg.eigvalsh, "nn kmm"),
    *factorised("eigenvalues", "mm", lambda a: flat(*linalg.eigh(a, "U")) ** 2),
    *factorised(linalg.eigh, "kmm", lambda a: linalg.eigh(a)[1] ** 2),
    *factorised("eigenvectors", "nn", lambda a: (v := linalg.eigh(a)[1]) * v[0]),
    *factorised(linalg.svd, "mm mn kmk", lambda a: svd(a, full_matrices=False)),
    *factorised("left_vectors", "mm", lambda a: svd(a[:, 1:])),
    *factorised("right_vectors", "mm", lambda a: svd(a[:-1])),
    *factorised("singular_values", "mn", lambda a: linalg.svd(a, compute_uv=False)),
    *factorised(linalg.svdvals, "knm"), *factorised(linalg.pinv, "mn nm kmm"),
    *[whole(linalg.lstsq, pair, lstsq, unrolls=False) for pair in ("nm,n", "nm,nk", "mn,m")],
    *[record for p in (2, -2, "nuc")
      for record in factorised(linalg.norm, "mn", lambda a, p=p: linalg.norm(a, p))],
    *[whole(linalg.norm, "kmn", lambda a, p=p: linalg.norm(a, p, (2, 0), True))
      for p in (1, -1, np.inf, -np.inf, "fro")],
    whole(linalg.matrix_norm, "kmn"),
    whole(linalg.vector_norm, "mn", lambda x: linalg.vector_norm(x, ord=3)),
    *many(linalg.matrix_power, "kmm", lambda a: linalg.matrix_power(a / 3, 5),
          lambda a: linalg.matrix_power(dominant(a) / 6, -2)),
    whole(linalg.multi_dot, "m,mn,nk,k", lambda *xs: linalg.multi_dot(xs)),
    whole("must_be_zero", "mn", lambda x: decompositions.must_be_zero(np.floor(x) * 0, 1.0),
          lambda x: np.zeros_like(x)),
]
# fmt: on
