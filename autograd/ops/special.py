"""The functions of `scipy.special` that have derivatives here, and GELU.

SciPy is imported only when one of its functions is computed, by which time the user has loaded it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.ops import error_function
from autograd.ops.elementwise import exp, log, log1p, op, patch, sigmoid, softplus

SLOPE_OF_ERF = 2 / math.sqrt(math.pi)


def _scipy(name: str) -> Callable[..., Any]:
    def value(*inputs: Any) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*inputs)

    return value


def _polygamma(x: Any, n: Any) -> Any:
    return _scipy("polygamma")(n, x).astype(x.dtype)


def _density(x: Any) -> Any:
    """The standard normal distribution's."""
    return exp(x * x / -2) / math.sqrt(2 * math.pi)


# fmt: off
gamma = op("gamma", _scipy("gamma"), lambda g, out, x: g * out * digamma(x))
gammaln = op("gammaln", _scipy("gammaln"), lambda g, out, x: g * digamma(x))
digamma = op("digamma", _scipy("digamma"), lambda g, out, x: g * polygamma(x, 1.0))
polygamma = op("polygamma", _polygamma, lambda g, out, x, n: g * polygamma(x, n + 1), None)
beta = op("beta", _scipy("beta"),
    lambda g, out, a, b: g * out * (digamma(a) - digamma(a + b)),
    lambda g, out, a, b: g * out * (digamma(b) - digamma(a + b)))
betaln = op("betaln", _scipy("betaln"),
    lambda g, out, a, b: g * (digamma(a) - digamma(a + b)),
    lambda g, out, a, b: g * (digamma(b) - digamma(a + b)))

erf = op("erf", error_function.erf, lambda g, out, x: g * SLOPE_OF_ERF * exp(-x * x))
erfc = op("erfc", error_function.erfc, lambda g, out, x: -g * SLOPE_OF_ERF * exp(-x * x))
erfinv = op("erfinv", _scipy("erfinv"), lambda g, out, x: g / SLOPE_OF_ERF * exp(out * out))
erfcinv = op("erfcinv", _scipy("erfcinv"), lambda g, out, x: -g / SLOPE_OF_ERF * exp(out * out))

ndtr = op("ndtr", error_function.normal_cdf, lambda g, out, x: g * _density(x))
ndtri = op("ndtri", _scipy("ndtri"), lambda g, out, p: g / _density(out))
erfcx = op("erfcx", _scipy("erfcx"), lambda g, out, x: g * (2 * x * out - SLOPE_OF_ERF))
# The slope is density / ndtr. Far to the left both round to 0, and erfcx gives their ratio.
log_ndtr = op("log_ndtr", _scipy("log_ndtr"),
    lambda g, out, x: g * math.sqrt(2 / math.pi) / erfcx(patch(x, x > 5) / -math.sqrt(2)) * (x <= 5)
        + g * _density(x) * (x > 5) / ndtr(patch(x, x <= 5)))
gelu = op("gelu", lambda x: x * error_function.normal_cdf(x),
    lambda g, out, x: g * (ndtr(x) + x * _density(x)))

logit = op("logit", _scipy("logit"), lambda g, out, p: g / (p * (1 - p)))
# x·log(y) and x·log(1 + y), which are 0 wherever x is.
xlogy = op("xlogy", lambda x, y: np.where((x == 0) & (y == y), 0, x * np.log(y)),
    lambda g, out, x, y: g * log(y),
    lambda g, out, x, y: g * x / patch(y, (x == 0) & (y == 0)))
xlog1py = op("xlog1py", lambda x, y: np.where((x == 0) & (y == y), 0, x * np.log1p(y)),
    lambda g, out, x, y: g * log1p(y),
    lambda g, out, x, y: g * x / patch(1 + y, (x == 0) & (y == -1)))

SCIPY_UFUNCS: dict[str, Callable[..., Any]] = {
    **{f.name: f for f in (gamma, gammaln, beta, betaln, erf, erfc, erfinv, erfcinv, erfcx, ndtr,
                           ndtri, log_ndtr, logit, xlogy, xlog1py)},
    "psi": digamma,
    "expm1": np.expm1,
    "log1p": log1p,
    "expit": sigmoid,
    "log_expit": lambda x: -softplus(-x),
}
"""By the name that SciPy's ufunc has."""
# fmt: on
