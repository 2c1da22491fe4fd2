"""Products of sliding windows and long sums, whose kernels change with every size."""

import numpy as np
import pytest

import autograd
from autograd.ops.windows import windows
from tests.autograd.checks import assert_same, compiled


def two_convolutions(seed):
    """A function of an image batch and two filters, with sizes drawn from the seed."""
    rng = np.random.default_rng(seed)
    batch, height, width = rng.choice([1, 3, 16, 37, 64]), *rng.integers(9, 20, 2)
    channels, sizes = rng.choice([1, 2, 5, 16, 33], 3), rng.integers(1, 4, (3, 2))
    steps, margin = rng.integers(1, 3, (3, 2)), rng.integers(0, 3)
    pool = rng.choice([np.max, np.mean])

    def f(x, first, second):
        x = np.pad(x, [(0, 0), (margin, 1), (0, margin), (0, 0)])
        x = np.tanh(
            np.einsum("...cij,ijco->...o", windows(x, sizes[0], (1, 2), step=steps[0]), first)
        )
        x = pool(windows(x, np.minimum(sizes[1], 2), (1, 2), step=steps[1]), axis=(-2, -1))
        x = windows(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), sizes[2], (1, 2), step=steps[2])
        return np.sin(np.einsum("...cij,ijco->...o", x, second).reshape(batch, -1)).sum()

    shapes = (
        (batch, height, width, channels[0]),
        (*sizes[0], *channels[:2]),
        (*sizes[2], *channels[1:]),
    )
    return f, [rng.normal(size=shape) / 3 for shape in shapes]


@pytest.mark.parametrize("seed", range(12))
def test_convolutions_and_pooling_of_any_size(seed):
    f, arguments = two_convolutions(seed)
    both = autograd.value_and_grad(f, (0, 1, 2))
    assert_same(compiled(both, *arguments), both(*arguments))


@pytest.mark.parametrize("length", [2049, 4096, 10_007])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_long_sum_is_cut_into_chunks_with_nothing_left_out(length, dtype):
    def f(x, y):
        return x.T @ y, x.sum(0), (x * y[:, :1]).max(0)

    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=(length, n)).astype(dtype) for n in (19, 35))
    fast = autograd.jit(f)
    assert_same(fast(x, y), f(x, y))
    assert "a chunk of the terms" in fast.explain()


@pytest.mark.parametrize("side", [8, 9])
@pytest.mark.parametrize("step", [2, 3])
def test_a_relus_gradient_joins_the_poolings_kernel(side, step):
    def f(x):
        pooled = windows(autograd.relu(x), (2, 2), (1, 2), step=step).max(axis=(-2, -1))
        return np.sum(pooled**2)

    x = np.random.default_rng(0).normal(size=(5, side, side, 19)).round(1)  # with ties
    fast = autograd.jit(autograd.grad(f))
    assert_same(fast(x), autograd.grad(f)(x))
    (line,) = [line for line in fast.explain().splitlines() if "greater(" in line]
    assert f"5×{side}×{side}×19 " not in line + " "


@pytest.mark.parametrize("rows", [256, 1000, 1531])
def test_a_sum_over_a_batch_is_begun_as_soon_as_its_terms_exist(rows):
    def f(x, w):
        h = np.tanh(x @ w)
        later = np.exp(h @ w) @ w
        return (x.T @ h) * later.max(), later

    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(rows, 70)), rng.normal(size=(70, 70)) / 20
    fast = autograd.jit(f)
    assert_same(fast(x, w), f(x, w))
    text = fast.explain()
    assert text.index("tanh") < text.index("a chunk of the terms") < text.index("exp")
