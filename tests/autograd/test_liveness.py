"""The branch that `where` did not select adds nothing, however far back its NaN began."""

import numpy as np
import pytest

import autograd
from autograd import grad, hessian, jit, jvp
from tests.autograd.checks import assert_same, slope

ROWS = np.array([[1.0, 2.0, 0.5], [-1.0, -2.0, -3.0], [3.0, 0.7, 1.5]])
W = np.array([[0.5, -1.0], [2.0, 0.3], [1.0, 0.7]])

# Each works row by row, and makes NaN or inf of a negative row.
BRANCHES = {
    "chain": lambda x, w: np.tanh(np.sqrt(x)) * np.log(x),
    "broadcast factor": lambda x, w: np.sqrt(x) * w[:, 0],
    "overflow": lambda x, w: np.exp(-400 * x) * w[0, 0],
    "sum": lambda x, w: np.sqrt(x).sum(1, keepdims=True) ** 2,
    "product": lambda x, w: np.sin(np.sqrt(x) @ w),
    "einsum": lambda x, w: np.einsum("ij,jk->ik", np.log(x), w),
    "softmax": lambda x, w: autograd.softmax(np.sqrt(x) * w[:, 1]),
    "max": lambda x, w: np.log(x).max(1)[:, None],
    "std": lambda x, w: np.log(x).std(1, keepdims=True),
    "cumsum": lambda x, w: np.cumsum(np.sqrt(x), 1),
    "views": lambda x, w: np.hstack([np.sqrt(x.T).T[:, ::-1], x[:, [0, 0]]]),
    "inner where": lambda x, w: np.where(x < 1.2, np.sqrt(x), np.log(x - 1.1)),
}


def total(branch):
    return lambda x, w: np.sum(np.sin(np.where(x[:, :1] > 0, branch(x, w), 0.0)))


@pytest.mark.parametrize("name", BRANCHES)
def test_a_dropped_row_is_as_good_as_absent(name):
    f, kept = total(BRANCHES[name]), ROWS[[0, 2]]
    by_x, by_w = grad(lambda x, w: np.sum(np.sin(BRANCHES[name](x, w))), (0, 1))(kept, W)
    expected = np.insert(by_x, 1, 0, axis=0), by_w
    assert_same(grad(f, (0, 1))(ROWS, W), expected)
    assert_same(jvp(f, (ROWS, W), (ROWS, W))[1], np.sum(by_x * kept) + np.sum(by_w * W))
    fast = jit(grad(f, (0, 1)))
    fast(abs(ROWS), W)
    assert_same(fast(ROWS, W), expected)
    assert fast.compiled, fast.reason


@pytest.mark.parametrize("name", BRANCHES)
def test_second_derivatives_are_clean_too(name):
    def f(x):
        return total(BRANCHES[name])(x, W)

    expected = slope(grad(f), [ROWS], [ROWS])
    assert_same(np.tensordot(hessian(f)(ROWS), ROWS), expected, 1e-6)
    assert_same(jvp(grad(f), [ROWS], [ROWS])[1], expected, 1e-6)


def test_a_nan_that_is_selected_or_used_elsewhere_is_not_hidden():
    def used_elsewhere(x):
        root = np.sqrt(x)
        return np.sum(np.where(x > 0, root, 0.0) + 0 * root)

    x = np.array([-1.0, 4.0])
    assert_same(grad(used_elsewhere)(x), np.array([np.nan, 0.25]))
    assert np.isnan(grad(lambda x: np.where(x < 1, np.sqrt(x) ** 2, x))(0.0))
