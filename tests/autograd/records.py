"""One record for each op and each NumPy call. `test_ops.py` puts them through `checks.py`."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

import autograd
from autograd.ops import elementwise, indexing, shapes, windows
from autograd.ops.special import polygamma
from autograd.probabilities import binary_cross_entropy, cross_entropy
from tests.autograd.composed_records import COMPOSED
from tests.autograd.record import ABOVE_ONE, ANY, POSITIVE, UNIT, dominant, each, reductions, whole


def _added_at(x):
    total = np.zeros(4, x.dtype)
    np.add.at(total, np.arange(len(x)) % 2, x)
    return total


def _written(x, row):
    y = np.sin(x)
    y[0] = row
    y[:, [1, 1]] *= y[-1, 0]
    np.add.at(y, (-1, [0, 0, 2]), row[:3])
    return y


def _written_through_views(x, row):
    y = x * 2
    column = y.T[1]
    for line in y:
        line *= row
    y.reshape(-1)[::2] -= column[0]
    return y * column[:, None]


def _overlapped(x):
    n, k = x.shape
    return windows.overlap_add_op(x, shape=(n + k - 1,), axis=(0,), size=(k,), step=(1,))


def _filled(out, x):
    for i in range(1, len(x)):
        out[i] = np.sin(out[i - 1] + x[i])
    return out


def _of_tests(f):
    return lambda x, y: f(x > 0, y > 0)


def _of_integers(f):
    return lambda x: f(np.astype(x * 9, np.int64))


# fmt: off
RECORDS = [
    each(np.add), each(np.subtract), each(np.multiply), each(np.divide, ANY, POSITIVE),
    each(np.power, POSITIVE, ANY), each(np.float_power, POSITIVE, ANY),
    each(np.remainder, ANY, POSITIVE), each(np.floor_divide, ANY, POSITIVE),
    each(np.negative), each(np.positive), each(np.square), each(np.sqrt, POSITIVE),
    each(np.absolute), each(np.fabs), each(np.reciprocal, POSITIVE),
    each(np.exp), each(np.exp2), each(np.expm1), each(np.logaddexp),
    each(np.log, POSITIVE), each(np.log1p, POSITIVE), each(np.log2, POSITIVE),
    each(np.log10, POSITIVE),
    each(np.sin), each(np.cos), each(np.tan, UNIT), each(np.sinh), each(np.cosh), each(np.tanh),
    each(np.arcsin, UNIT), each(np.arccos, UNIT), each(np.arctan), each(np.arcsinh),
    each(np.arccosh, ABOVE_ONE), each(np.arctanh, UNIT), each(np.arctan2), each(np.hypot),
    each(np.deg2rad), each(np.radians), each(np.rad2deg), each(np.degrees),
    each(np.maximum), each(np.minimum), each(np.heaviside),
    each(np.sign), each(np.floor), each(np.ceil), each(np.rint), each(np.trunc),
    each(np.round, f=lambda x: np.round(x, 1)), each(np.around), each(np.copy),
    each(np.clip, ANY, (-2, -1), (1, 2)),
    each(np.where, ANY, ANY, ANY, f=lambda c, x, y: np.where(c > 0, x, y)),
    each("power", f=lambda x: x**3), each("power", POSITIVE, f=lambda x: x**-2),
    each("power", POSITIVE, f=lambda x: x**1.7), each("power", f=lambda x: 3.0**x),
    each("where", f=lambda x: autograd.where(x, x, 1.0), like=lambda x: np.where(x, x, 1.0)),
    each("sigmoid", f=autograd.sigmoid, like=special.expit),
    each("softplus", f=autograd.softplus, like=lambda x: np.logaddexp(0, x)),
    each("silu", f=autograd.silu, like=lambda x: x * special.expit(x)),
    each("gelu", f=autograd.gelu, like=lambda x: x * special.ndtr(x)),
    *[each(f, POSITIVE) for f in (special.gamma, special.gammaln)],
    each(special.gammaln, (-1.9, -1.1)),
    each("digamma", POSITIVE, f=special.digamma), each("digamma", (-0.9, -0.1), f=special.digamma),
    each("polygamma", POSITIVE, f=lambda x: polygamma(x, 2.0),
         like=lambda x: special.polygamma(2, x).astype(x.dtype)),
    *[each(f, POSITIVE, POSITIVE) for f in (special.beta, special.betaln)],
    *map(each, (special.erf, special.erfc, special.erfcx, special.ndtr, special.log_ndtr)),
    each(special.log_ndtr, (-60, 12)), each(special.expit), each(special.log_expit),
    *[each(f, (0.1, 0.9)) for f in (special.erfinv, special.erfcinv, special.ndtri, special.logit)],
    *[each(f, ANY, POSITIVE) for f in (special.xlogy, special.xlog1py)],
    each("relu", f=autograd.relu, like=lambda x: np.maximum(x, 0)),
    each("step", f=autograd.step, like=lambda x: np.heaviside(x, 0)),
    each("detach", f=lambda x: elementwise.detach(np.floor(x)), like=np.floor),
    each("kink", f=lambda x: elementwise.kink(x, 1.0), like=np.positive),
    each("known_log", POSITIVE, f=lambda x: elementwise.known_log(x, np.log(x)), like=np.log),
    each("patch", f=lambda x: elementwise.patch(x, x < 0), like=lambda x: np.where(x < 0, 1, x)),

    each(np.less), each(np.less_equal), each(np.greater), each(np.greater_equal),
    each(np.equal), each(np.not_equal), each(np.isnan), each(np.isinf), each(np.isfinite),
    each(np.logical_and), each(np.logical_or), each(np.logical_not),
    *[each(f, f=_of_tests(f)) for f in (np.bitwise_and, np.bitwise_or, np.bitwise_xor)],
    each(np.invert, f=lambda x: np.invert(x > 0)),
    whole(np.right_shift, "mn", _of_integers(lambda n: np.right_shift(n, 2))),
    whole("convert", "mn", _of_integers(lambda n: n)),
    whole(np.any, "mn", lambda x: np.any(x > 2, axis=0)),
    whole(np.all, "mn", lambda x: np.all(x > -2, axis=-1, keepdims=True)),
    whole(np.argmax, "mn", lambda x: np.argmax(x, axis=1)), whole(np.argmin, "mn"),

    *reductions(np.sum), *reductions(np.mean), *reductions(np.prod, domain=(0.7, 1.3)),
    *reductions(np.max), *reductions(np.min), whole(np.amax, "n"), whole(np.amin, "n"),
    *reductions(np.var), whole(np.var, "mn", lambda x: np.var(x, 1, ddof=1)),
    *reductions(np.std), whole(np.std, "mn", lambda x: np.std(x, 1, ddof=1)),
    *reductions(np.linalg.norm),
    *[whole(np.linalg.norm, "mn", lambda x, p=p: np.linalg.norm(x, p, 1)) for p in (1, 3, np.inf)],
    *reductions("logsumexp", autograd.logsumexp, special.logsumexp),
    whole("sum", "mn", np.add.reduce), whole("logsumexp", "mn", np.logaddexp.reduce),
    whole("softmax", "mn", autograd.softmax, lambda x: special.softmax(x, -1)),
    whole("softmax", "mn", lambda x: autograd.softmax(x, 0), lambda x: special.softmax(x, 0)),
    whole("log_softmax", "mn", autograd.log_softmax, lambda x: special.log_softmax(x, -1)),
    whole("cross_entropy", "mn,mn", lambda x, y: cross_entropy(autograd.softmax(x), y),
          lambda x, y: -np.mean(np.sum(y * special.log_softmax(x, -1), -1))),
    whole("cross_entropy", "mn,mn", lambda x, y: cross_entropy(autograd.softmax(x)[::-1], y, False),
          lambda x, y: -np.sum(y * special.log_softmax(x, -1)[::-1], -1)),
    whole("cross_entropy", "mn,mn", cross_entropy,
          lambda p, y: -np.mean(np.sum(y * np.log(p), -1)), POSITIVE),
    whole("binary_cross_entropy", "mn,mn",
          lambda x, y: binary_cross_entropy(autograd.sigmoid(x), y),
          lambda x, y: np.mean(np.logaddexp(0, x) - x * y)),
    whole("binary_cross_entropy", "mn,mn", lambda p, y: binary_cross_entropy(p, y, False),
          lambda p, y: -y * np.log(p) - (1 - y) * np.log(1 - p), (0.1, 0.9)),
    whole(np.cumsum, "mn"), whole(np.cumsum, "mn", lambda x: np.cumsum(x, 0)),

    whole(np.reshape, "kmn", lambda x: np.reshape(x, (x.shape[-1], -1))), whole(np.ravel, "mn"),
    whole(np.transpose, "mn"), whole(np.transpose, "kmn", lambda x: np.transpose(x, (1, 2, 0))),
    whole(np.swapaxes, "kmn", lambda x: np.swapaxes(x, 0, -1)), whole(np.matrix_transpose, "kmn"),
    whole(np.moveaxis, "kmn", lambda x: np.moveaxis(x, 0, -1)), whole(np.squeeze, "m1n"),
    whole(np.expand_dims, "mn", lambda x: np.expand_dims(x, (0, 2))),
    whole(np.broadcast_to, "m1n", lambda x: np.broadcast_to(x, (2, len(x), 2, x.shape[-1]))),
    whole(np.astype, "mn", lambda x: np.astype(np.astype(x, np.float64), x.dtype)),
    whole("as_value", "n", lambda x: x * shapes.as_value(x[0]), lambda x: x * x[0]),
    whole(np.atleast_1d, ""), whole(np.atleast_2d, "n"),
    whole(np.concatenate, "mn,kn", lambda x, y: np.concatenate([x, y, x])),
    whole(np.concatenate, "mn,k", lambda x, y: np.concatenate([x, y], axis=None)),
    whole(np.stack, "mn,mn", lambda x, y: np.stack([x, y, x], axis=-1)),
    whole(np.hstack, "mn,mk", lambda x, y: np.hstack([x, y])),
    whole(np.vstack, "mn,n", lambda x, y: np.vstack([x, y])),
    whole(np.column_stack, "mn,m", lambda x, y: np.column_stack([x, y])),
    whole(np.split, "mn", lambda x: np.hstack(np.split(x, [1, 2], axis=1)[::-1])),
    whole(np.array_split, "n", lambda x: np.hstack(np.array_split(x, 2)[::-1])),
    whole(np.flip, "mn"), whole(np.diff, "mn", lambda x: np.diff(x, 2)),
    whole(np.take, "mn", lambda x: np.take(x, [[0, -1], [0, 1]], axis=1)),
    whole(np.roll, "mn", lambda x: np.roll(x, 2, axis=1)), whole(np.diagonal, "mn"),
    whole(np.tile, "n", lambda x: np.tile(x, (2, 2))),
    whole(np.repeat, "mn", lambda x: np.repeat(x, 2, axis=0)),
    whole(np.fliplr, "mn"), whole(np.flipud, "mn"), whole(np.append, "mn,k"),
    whole(np.triu, "mn"), whole(np.tril, "kmn", lambda x: np.tril(x, -1)), whole(np.triu, "n"),
    whole(np.take_along_axis, "mn", lambda x: np.take_along_axis(x, np.eye(len(x), dtype=int), 1)),
    whole(np.sort, "mn"),
    whole(np.broadcast_to, "", lambda x: np.broadcast_to(x, 3)),
    whole("subtract", "mk,n", np.subtract.outer),
    whole("index", "kmn", lambda x: x[-1, ::-1, None, 1::2]),
    whole("index", "kmn", lambda x: x[[0, 0, 1], :, [1, 1, -1]]),
    whole("index", "mn", lambda x: x[..., np.arange(x.shape[1]) % 2 == 0]),
    whole("scatter", "n", lambda x: indexing.place([(np.arange(len(x)) % 2, x)], (4,)), _added_at),

    *[whole(np.matmul, pair) for pair in
      ("mk,kn", "n,n", "mn,n", "m,mn", "kmn,n", "m,kmn", "kmn,nk", "km,kmn", "k1mn,mnk")],
    *[whole(np.dot, pair) for pair in (",n", "n,n", "mn,nk", "kmn,knm")], whole(np.outer, "m,n"),
    *[whole(np.einsum, spelled, lambda *xs, how=how: np.einsum(how, *xs)) for how, spelled in
      [("ij,jk", "mn,nk"), ("...i,...i->...", "kmn,1n"), ("ii->i", "nn"), ("ijk->ki", "kmn"),
       ("i,ij,j", "m,mn,n"), ("bij,bjk->kbi", "kmn,knm")]],
    whole(np.trace, "nn"), whole(np.diag, "m", lambda x: np.diag(x, -1)), whole(np.diag, "mn"),
    *[whole(np.linalg.solve, pair, lambda a, b: np.linalg.solve(dominant(a), b)) for pair in
      ("mm,m", "mm,mn", "kmm,mk")],
    whole(np.linalg.inv, "mm", lambda a: np.linalg.inv(dominant(a))),
    whole(np.pad, "mn", lambda x: np.pad(x, ((1, 0), (2, 1)))),
    whole(np.pad, "mn", lambda x: np.pad(x, 1, constant_values=(2, -1))),
    whole(np.pad, "n,", lambda x, y: np.pad(x, (2, 1), constant_values=(y, 0))),
    *[whole(np.pad, "mn", lambda x, how=how: np.pad(x, 2, how)) for how in ("edge", "reflect")],
    whole(sliding_window_view, "kmn", lambda x: sliding_window_view(x, (2, 2), (2, 1))),
    whole("windows", "mn", lambda x: windows.windows(x, 2, 1, step=3),
          lambda x: sliding_window_view(x, 2, 1)[:, ::3]),
    whole("overlap_add", "nk", _overlapped, lambda x: sum(np.convolve(c, e) for c, e in
          zip(x.T, np.eye(x.shape[1], dtype=x.dtype)))),
    whole("write", "mn,n", _written), whole("write", "mn,n", _written_through_views),
    whole(np.zeros_like, "n", lambda x: _filled(np.zeros_like(x), x)),
    whole(np.ones_like, "n", lambda x: _filled(np.ones_like(x), x)),
    whole(np.empty_like, "n", lambda x: np.add(x, 1, out=np.empty_like(x))),
    whole(np.full_like, "mn,n", lambda x, y: np.full_like(x, y)),
    *COMPOSED,
]

# Calls whose answer is plain data, because it has no gradient to lose.
HARMLESS = {
    **{f: f for f in (np.shape, np.ndim, np.size)},
    **{f: f for f in (np.nonzero, np.count_nonzero)},
    **{f: lambda x, f=f: f(x, x[::-1]) for f in (np.allclose, np.isclose, np.array_equal)},
    **{f: lambda x, f=f: f(x[:, 1:]) for f in
       (np.diag_indices_from, np.triu_indices_from, np.tril_indices_from)},
    np.result_type: lambda x: np.result_type(x, np.float32),
}
# fmt: on
