"""Products of arrays, beyond `@` and `einsum`."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from autograd.ops import linalg, shapes, windows
from autograd.ops.composed.registry import COMPOSED, implements
from autograd.ops.indexing import along, as_array, concatenate, stack

COMPOSED |= {
    np.vdot: lambda a, b: np.ravel(as_array(a)) @ np.ravel(as_array(b)),
    np.vecdot: lambda x, y, axis=-1: np.sum(as_array(x) * as_array(y), axis),
    np.linalg.matmul: linalg.matmul,
    np.linalg.outer: linalg.outer,
    np.linalg.trace: lambda x, offset=0: linalg.trace(x, offset, -2, -1),
}


@implements(np.tensordot, np.linalg.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = as_array(a), as_array(b)
    m, n = np.ndim(a), np.ndim(b)
    pair = (range(m - axes, m), range(axes)) if isinstance(axes, int | np.integer) else axes
    of_a, of_b = map(normalize_axis_tuple, pair, (m, n))
    if [np.shape(a)[i] for i in of_a] != [np.shape(b)[i] for i in of_b]:
        raise ValueError(
            f"tensordot sums axes {of_a} of shape {np.shape(a)} against axes {of_b} of shape "
            f"{np.shape(b)}, but their lengths differ. Choose axes that match"
        )
    right = [of_a[of_b.index(i)] if i in of_b else m + i for i in range(n)]
    return linalg.einsum(a, range(m), b, right)


@implements(np.inner)
def inner(a: Any, b: Any) -> Any:
    a, b = as_array(a), as_array(b)
    return tensordot(a, b, (-1, -1)) if np.ndim(a) and np.ndim(b) else a * b


@implements(np.kron)
def kron(a: Any, b: Any) -> Any:
    a, b = as_array(a), as_array(b)
    ndim = max(np.ndim(a), np.ndim(b))
    m, n = [(1,) * (ndim - np.ndim(x)) + np.shape(x) for x in (a, b)]
    a = np.reshape(a, tuple(chain(*[(length, 1) for length in m])))
    b = np.reshape(b, tuple(chain(*[(1, length) for length in n])))
    return shapes.reshape(a * b, tuple([i * j for i, j in zip(m, n)]))


@implements(np.cross, np.linalg.cross)
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Any:
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = np.moveaxis(as_array(a), axisa, 0), np.moveaxis(as_array(b), axisb, 0)
    if len(a) == len(b) == 2:
        return a[0] * b[1] - a[1] * b[0]
    if not {len(a), len(b)} <= {2, 3}:
        raise ValueError(f"a cross product takes vectors of length 3, not {len(a)} and {len(b)}")
    a, b = [[*x, 0.0] for x in (a, b)]
    return stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))], axisc)


@implements(np.correlate)
def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = np.atleast_1d(as_array(a)), np.atleast_1d(as_array(v))
    if a.ndim != 1 or v.ndim != 1 or not a.size * v.size:
        raise ValueError(
            f"this takes two vectors, not shapes {a.shape} and {v.shape}. Use .ravel()"
        )
    if len(a) < len(v):
        return correlate(v, a, mode)[::-1]
    n = len(v)
    margins = {"valid": (0, 0), "same": (n // 2, (n - 1) // 2), "full": (n - 1, n - 1)}
    if mode not in margins:
        raise ValueError(f'mode must be "valid", "same" or "full", not {mode!r}')
    return windows.correlate_op(windows.pad(a, margins[mode]), v)


@implements(np.convolve)
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    a, v = sorted([np.atleast_1d(as_array(x)) for x in (a, v)], key=len, reverse=True)
    return correlate(a, v[::-1], mode)


@implements(np.cumprod)
def cumprod(x: Any, axis: int | None = None) -> Any:
    """Each round doubles the number of entries in each product. Nothing divides, so 0 is safe."""
    x, axis = (shapes.flatten(x), 0) if axis is None else (np.atleast_1d(x).copy(), axis)
    reach = 1
    while reach < x.shape[axis]:
        longer = along(x, axis, slice(reach, None)) * along(x, axis, slice(-reach))
        x, reach = concatenate([along(x, axis, slice(reach)), longer], axis), 2 * reach
    return x
