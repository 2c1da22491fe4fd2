"""`Noise` is uniform, independent from draw to draw, and the same under `jit`."""

import numpy as np
import pytest
from scipy import stats

from autograd import Noise, jit


def test_it_is_uniform_and_uncorrelated():
    noise = Noise(0)
    draws = np.array([noise.uniform((200,)) for _ in range(200)])
    assert 0 <= draws.min() <= draws.max() < 1
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    for x in (draws, draws.T):
        assert abs(np.corrcoef(x[1:].ravel(), x[:-1].ravel())[0, 1]) < 4 / 200


def test_the_seed_decides_the_stream():
    first, again, other = (Noise(seed).uniform((5,)).tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(), (3,), (5, 37)])
def test_compiled_code_draws_the_same_stream(shape, dtype):
    eager, traced = Noise(0), Noise(0)
    fast = jit(lambda: traced.uniform(shape, dtype))
    for _ in range(3):
        np.testing.assert_array_equal(fast(), eager.uniform(shape, dtype), strict=True)
    assert (fast.compiled, fast.traces) == (True, 1)
