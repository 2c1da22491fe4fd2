"""Gradient clipping: a limit on the size of a step, for when gradients explode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.ops.elementwise import maximum, sqrt
from autograd.ops.shapes import as_value, astype


def clip_by_norm(gradients: Sequence[Any], limit: float) -> list[Any]:
    """g · min(1, limit / ‖g‖), with one norm over all the gradients, so the direction is kept.

    >>> clip_by_norm([3.0, 4.0], limit=2.5)
    [1.5, 2.0]
    """
    # The squares of exploding gradients overflow float32. A bare number keeps it in the product.
    squares = [np.square(astype(g, float)).sum() if np.ndim(g) else g * g for g in gradients]
    factor = limit / maximum(sqrt(as_value(sum(squares))), limit)
    return [g * factor for g in gradients]


def clip_by_value(gradients: Sequence[Any], limit: float) -> list[Any]:
    """Each entry held between −limit and limit.

    >>> clip_by_value([np.array([-3.0, 0.5])], limit=1)
    [array([-1. ,  0.5])]
    """
    return [np.clip(g, -limit, limit) for g in gradients]
