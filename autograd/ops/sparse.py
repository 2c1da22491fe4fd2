"""A constant SciPy sparse matrix on either side of `@`."""

from __future__ import annotations

from typing import Any

from autograd.ops.op import declare

# fmt: off
sparse_product = declare("sparse_matmul", lambda x, matrix: matrix @ x,
    lambda g, out, x, matrix: sparse_product(g, matrix=matrix.T),
    linear=True)
# fmt: on


def is_sparse(x: object) -> bool:
    return hasattr(type(x), "tocsr")


def matmul(x: Any, y: Any) -> Any:
    """The op keeps a copy of the matrix, which its owner may go on to change."""
    if is_sparse(x):
        return sparse_product(y, matrix=x.copy())
    return sparse_product(x.T, matrix=y.T.copy()).T
