import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def blobs(rng):
    """60 points with 4 features, in three overlapping classes."""
    y = np.arange(60) % 3
    return rng.normal(size=(60, 4)) + 2 * np.eye(3, 4)[y], y


@pytest.fixture
def weights():
    """A function that copies all of a model's parameters into one flat array."""
    return lambda model: np.concatenate([p.data for p in model.parameters()], axis=None)
