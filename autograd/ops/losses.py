"""The cross-entropies, as ops on probabilities.

A probability that has rounded to 0 or 1 has lost its logarithm. So these ops take the logarithms as
further inputs, which pass no gradient. `autograd/probabilities.py` finds them from the scores.

Each sums along `axis`, which is the last one or none. With `mean=True`, it then takes the mean of
those sums.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.ops.elementwise import known_log, patch, sigmoid
from autograd.ops.op import Op, declare, shape_of
from autograd.ops.reductions import Axis, kept, softmax_op, softmax_rule_after_product, sum_op


@dataclass(eq=False, repr=False, slots=True, kw_only=True)
class Loss(Op):
    """An op whose rule for p divides by the factor that `activation`'s rule multiplies by."""

    activation: Op
    numerator: Callable[..., Any]
    """The rule for p without that division, from `g`, `p` and `y`."""
    cancelled: Callable[..., Any]
    """The activation's rule without that multiplication, from the numerator and its `out`."""


def _share(p: Any, axis: Axis, mean: bool) -> float:
    """Each sum's share in the result."""
    return 1 / math.prod(shape_of(p)[: axis[0] if axis else None]) if mean else 1.0


def _upstream(g: Any, p: Any, axis: Axis, mean: bool) -> Any:
    """The gradient of each term."""
    return g * _share(p, axis, mean) if mean else kept(g, p, axis)


def _combined(terms: Any, axis: Axis, mean: bool) -> Any:
    everything = tuple(range(len(shape_of(terms))))
    total = sum_op(terms, axis=everything if mean else axis, keepdims=False)
    return total * -_share(terms, axis, mean)


def _times(y: Any, log: Any) -> Any:
    """y·log. A term with y = 0 is 0, even if its logarithm is infinite."""
    return y * np.where(y == 0, 0, log)


def _over(y: Any, p: Any) -> Any:
    return y / patch(p, (y == 0) & (p == 0))


# fmt: off
cross_entropy_op = declare("cross_entropy",
    lambda p, y, log_p, **how: _combined(_times(y, log_p), **how),
    lambda g, out, p, y, log_p, **how: -_upstream(g, p, **how) * _over(y, p),
    lambda g, out, p, y, log_p, **how: -_upstream(g, p, **how) * known_log(p, log_p),
    None,
    kind=Loss, shown=2, activation=softmax_op,
    numerator=lambda g, p, y, **how: -_upstream(g, p, **how) * y,
    cancelled=softmax_rule_after_product)

binary_cross_entropy_op = declare("binary_cross_entropy",
    lambda p, y, log_p, log_q, **how: _combined(_times(y, log_p) + _times(1 - y, log_q), **how),
    lambda g, out, p, y, log_p, log_q, **how:
        _upstream(g, p, **how) * (_over(1 - y, 1 - p) - _over(y, p)),
    lambda g, out, p, y, log_p, log_q, **how:
        _upstream(g, p, **how) * (known_log(1 - p, log_q) - known_log(p, log_p)),
    None,
    None,
    kind=Loss, shown=2, activation=sigmoid,
    numerator=lambda g, p, y, **how: _upstream(g, p, **how) * (p - y),
    cancelled=lambda numerator, out: numerator)
# fmt: on
