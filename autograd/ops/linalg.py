"""Matrix products and linear systems."""

from __future__ import annotations

import string
from collections import Counter
from itertools import permutations
from typing import Any

import numpy as np

from autograd.ops.elementwise import multiply
from autograd.ops.indexing import as_array, diagonal, place
from autograd.ops.op import declare, shape_of
from autograd.ops.reductions import sum_
from autograd.ops.shapes import broadcast_to, expand_dims, outline, ravel, reshape, swapaxes


def _matmul_left(g: Any, out: Any, x: Any, y: Any) -> Any:
    if y.ndim == 1:
        return g * y if x.ndim == 1 else expand_dims(g, -1) * y
    if x.ndim == 1:
        return y @ g if y.ndim == 2 else (y @ expand_dims(g, -1))[..., 0]
    return g @ y.mT


def _matmul_right(g: Any, out: Any, x: Any, y: Any) -> Any:
    if x.ndim == 1:
        return g * x if y.ndim == 1 else expand_dims(x, -1) * expand_dims(g, -2)
    if y.ndim == 1:
        return x.mT @ g if x.ndim == 2 else (x.mT @ expand_dims(g, -1))[..., 0]
    if y.ndim == 2 < x.ndim and 0 not in (*x.shape, *y.shape):
        # One product over all the rows, not one for each batch and then a sum.
        x, g = reshape(x, (-1, y.shape[0])), reshape(g, (-1, y.shape[1]))
    return x.mT @ g


def _contract(x: Any, y: Any, terms: tuple[str, str, str]) -> Any:
    large = np.size(x) * np.size(y) > 1 << 20  # worth NumPy's search for a BLAS call
    return np.einsum("{},{}->{}".format(*terms), x, y, optimize=bool(large))


def _halves(a: Any) -> tuple[slice, slice] | None:
    """If a large matrix is triangular, as a Cholesky factor is: the half that can be solved first,
    and the other. That takes far less work than LAPACK's general method."""
    n = a.shape[-1]
    if type(a) is np.ndarray and a.ndim > 1 and a.shape[-2] == n > 32:
        for first, second in permutations([slice(n // 2), slice(n // 2, n)]):
            if not a[..., first, second].any():
                return first, second
    return None


def _solve(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if a.shape[-1] < 100 or b.shape[-2] != a.shape[-1] or not (halves := _halves(a)):
        return np.linalg.solve(a, b)
    first, second = halves
    x = _solve(a[..., first, first], b[..., first, :])
    y = _solve(a[..., second, second], b[..., second, :] - a[..., second, first] @ x)
    return np.concatenate([y, x] if first.start else [x, y], axis=-2)


def _inverse(a: np.ndarray) -> np.ndarray:
    if not (halves := _halves(a)):
        return np.linalg.inv(a)
    (first, second), result = halves, np.zeros_like(a)
    x = result[..., first, first] = _inverse(a[..., first, first])
    y = result[..., second, second] = _inverse(a[..., second, second])
    result[..., second, first] = -y @ a[..., second, first] @ x
    return result


# fmt: off
matmul = declare("matmul", np.matmul, _matmul_left, _matmul_right, symbol="@", product=True)
# Every letter is in at least two of the three terms, and at most once in each.
einsum_op = declare("einsum", _contract,
    lambda g, out, x, y, terms: einsum_op(g, y, terms=(terms[2], terms[1], terms[0])),
    lambda g, out, x, y, terms: einsum_op(x, g, terms=(terms[0], terms[2], terms[1])),
    product=True)
solve_op = declare("solve", _solve,
    lambda g, out, a, b: -solve_op(a.mT, g) @ out.mT,
    lambda g, out, a, b: solve_op(a.mT, g))
inv = declare("inv", _inverse, lambda g, out, a: -out.mT @ g @ out.mT)
# fmt: on


def dot(x: Any, y: Any) -> Any:
    x, y = as_array(x), as_array(y)
    if not shape_of(x) or not shape_of(y):
        return multiply(x, y)
    if y.ndim <= 2 or x.ndim == 1:
        return matmul(x, y)
    left, right = string.ascii_lowercase[: x.ndim - 1], string.ascii_uppercase[: y.ndim - 1]
    return einsum(f"{left}z,{right[:-1]}z{right[-1]}->{left}{right}", x, y)


def outer(x: Any, y: Any) -> Any:
    return multiply(reshape(as_array(x), (-1, 1)), ravel(as_array(y)))


def solve(a: Any, b: Any) -> Any:
    """The x for which a @ x = b."""
    a, b = as_array(a), as_array(b)
    return solve_op(a, b[:, None])[..., 0] if b.ndim == 1 else solve_op(a, b)


def trace(x: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    """The sum of a diagonal."""
    return sum_(diagonal(x, offset, axis1, axis2), axis=-1)


def diag(x: Any, k: int = 0) -> Any:
    if x.ndim != 1:
        return diagonal(x, k)
    i, n = np.arange(len(x)), len(x) + abs(k)
    return place([((i + max(-k, 0), i + max(k, 0)), x)], (n, n))


def matrix_transpose(x: Any) -> Any:
    return swapaxes(x, -1, -2)


def einsum(subscripts: Any, *operands: Any, optimize: Any = None) -> Any:
    """`np.einsum`, as a chain of products of two arrays each, from left to right."""
    if not isinstance(subscripts, str):
        return einsum(*_from_sublists(subscripts, *operands))
    arrays = [as_array(x) for x in operands]
    # NumPy checks the subscripts, on one entry of each array.
    np.einsum(subscripts, *[np.ones((1,) * len(shape_of(x))) for x in arrays])
    terms, result = _spelled_out(subscripts, [len(shape_of(x)) for x in arrays])
    sizes: dict[str, int] = {}
    for term, x in zip(terms, arrays):
        for letter, n in zip(term, shape_of(x)):
            if sizes.setdefault(letter, n) == 1:
                sizes[letter] = n
            elif n not in (1, sizes[letter]):
                raise ValueError(
                    f"in einsum {subscripts!r}, axis {letter} has length {sizes[letter]} in one "
                    f"place and {n} in another: make them equal"
                )
    for i, term in enumerate(terms):
        full = tuple(sizes[letter] for letter in term)
        if outline(arrays[i]).shape != full:
            arrays[i] = broadcast_to(arrays[i], full)
        arrays[i], terms[i] = _alone(
            arrays[i], term, "".join([result, *terms[:i], *terms[i + 1 :]])
        )
    x, term = arrays[0], terms[0]
    for i in range(1, len(terms)):
        later = "".join([result, *terms[i + 1 :]])
        joint = "".join(c for c in dict.fromkeys(later) if c in term + terms[i])
        x, term = einsum_op(x, arrays[i], terms=(term, terms[i], joint)), joint
    return x if term == result else x.transpose([term.index(letter) for letter in result])


def _from_sublists(*arguments: Any) -> tuple[Any, ...]:
    """From `x, [0, 1], y, [1, 2], [0, 2]` to `"AB,BC->AC", x, y`."""
    letters: dict[Any, str] = {
        **dict(enumerate(string.ascii_uppercase + string.ascii_lowercase)),
        ...: "...",
    }
    pairs = len(arguments) // 2 * 2
    terms = ["".join([letters[i] for i in axes]) for axes in arguments[1::2] + arguments[pairs:]]
    subscripts = "->".join([",".join(terms[: pairs // 2]), *terms[pairs // 2 :]])
    return subscripts, *arguments[:pairs:2]


def _spelled_out(subscripts: str, ndims: list[int]) -> tuple[list[str], str]:
    """The input terms and the result, with `...` and an unstated result written as letters."""
    left, arrow, result = subscripts.replace(" ", "").partition("->")
    terms = left.split(",")
    if not arrow:
        once = sorted(c for c, n in Counter(left).items() if n == 1 and c.isalpha())
        result = "..." + "".join(once)
    hidden = [ndim - len(term.replace("...", "")) for term, ndim in zip(terms, ndims)]
    spare = "".join(c for c in string.ascii_letters if c not in subscripts)[: max(hidden)]
    terms = [term.replace("...", spare[len(spare) - n :]) for term, n in zip(terms, hidden)]
    return terms, result.replace("...", spare)


def _alone(x: Any, term: str, needed: str) -> tuple[Any, str]:
    """Do what involves no other array: take diagonals, and sum over letters of its own."""
    letters = term
    while twice := next((c for c in letters if letters.count(c) > 1), ""):
        i, j = letters.index(twice), letters.rindex(twice)
        x, letters = (
            diagonal(x, 0, i, j),
            letters[:i] + letters[i + 1 : j] + letters[j + 1 :] + twice,
        )
    own = [i for i, letter in enumerate(letters) if letter not in needed]
    return sum_(x, own) if own else x, "".join(c for c in letters if c in needed)
