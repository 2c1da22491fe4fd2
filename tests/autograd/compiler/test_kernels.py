"""What kernels do besides plain loops: whole rows at indices, transposing, and several results."""

import numpy as np
import pytest

import autograd
from autograd import jit, value_and_grad
from tests.autograd.checks import assert_same, compiled

RNG = np.random.default_rng(0)
KEYS = {
    "rows": lambda i, j: i,
    "rows of a slice": lambda i, j: (i, slice(1, None)),
    "every other column": lambda i, j: (i, ..., slice(None, None, 2)),
    "backwards": lambda i, j: (i, ..., slice(None, None, -1)),
    "one column": lambda i, j: (i, ..., slice(2, 3)),
    "two indices": lambda i, j: (i, j),
    "a middle axis": lambda i, j: (slice(None), j),
    "the last axis": lambda i, j: (..., j),
    "apart": lambda i, j: (i, None, j),
    "a new last axis": lambda i, j: (i, ..., None),
}


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize("shape", [(7, 5, 3), (7, 40, 37), (7, 4, 64)])
def test_reading_adding_and_writing_at_computed_indices(key, shape):
    def f(table, i, j):
        picked, changed, filled = table[key(i, j)], table * 2, table * 3
        changed[key(i, j)] = np.cos(picked)
        filled[key(i, j)] = table[0, 0, 0]
        return np.sum(np.sin(picked)) + np.sum(changed**2) + np.sum(filled**2)

    table, i, j = RNG.normal(size=shape), RNG.integers(-7, 7, (6, 9)), RNG.integers(-3, 3, (6, 9))
    assert_same(compiled(f, table, i, j), f(table, i, j))
    assert_same(compiled(value_and_grad(f), table, i, j), value_and_grad(f)(table, i, j))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("k", "n"), [(16, 16), (17, 33), (31, 75), (100, 8), (7, 130), (64, 4)])
def test_a_product_with_a_transposed_matrix(k, n, dtype):
    x, w = RNG.normal(size=(50, k)).astype(dtype), RNG.normal(size=(n, k)).astype(dtype)
    assert_same(compiled(lambda x, w: x @ w.T, x, w), x @ w.T)


def test_the_first_kernel_that_needs_an_array_stores_it_for_the_others():
    def f(x, w):
        z = x @ w
        return (np.tanh(z) @ w) * z

    x, w, fast = RNG.normal(size=(40, 32)), RNG.normal(size=(32, 32)), jit(f)
    assert_same(fast(x, w), f(x, w))
    assert "compiled to 2 kernels" in fast.explain()


def test_a_condition_that_is_true_everywhere_costs_nothing():
    x, fast = RNG.normal(size=100), jit(lambda x: autograd.where(np.ones(100, bool), x * x, x))
    assert_same(fast(x), x * x)
    assert "where" not in fast.explain()


@pytest.mark.parametrize(
    "f",
    [
        lambda x: np.ones_like(x).sum() + x[0, 0],
        lambda x: x * 2 if np.ones_like(x).any() else x,
        lambda x: x @ x.T[:, :64] if np.ones_like(x)[0, 0] > 0 else x,
    ],
    ids=["a long sum", "a guard", "a guard beside threads"],
)
def test_a_kernel_that_reads_no_array(f):
    x = RNG.normal(size=(4096, 512))
    assert_same(compiled(f, x), f(x))
