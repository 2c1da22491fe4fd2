"""What a playground takes and refuses. The page itself is tested in `browser/`."""

import base64
import math
import re

import numpy as np
import pandas as pd
import pytest

import autograd
import nn
import viz

X = np.random.default_rng(0).normal(size=(400, 2))
Y = (X[:, 0] * X[:, 1] > 0) * 1


def test_a_network_of_two_hidden_layers_makes_a_small_file(tmp_path):
    model = nn.MLP([2, 8, 8, 1], activation="tanh", output="sigmoid", seed=0)
    assert viz.playground(model, X, Y).save(tmp_path / "x.html").stat().st_size < 300_000


def test_a_seed_makes_the_same_page():
    model = nn.MLP([2, 3, 1], seed=0)
    first, again, other = (viz.playground(model, X, Y, seed=n)._repr_html_() for n in (0, 0, 1))
    assert first == again != other


def test_later_training_does_not_change_the_page():
    model = nn.MLP([2, 3, 1], seed=0)
    playground = viz.playground(model, X, Y)
    before = playground._repr_html_()
    nn.fit(model, X, Y, optimizer=nn.SGD(model.parameters(), 0.1), epochs=2, seed=0)
    assert playground._repr_html_() == before


def test_column_names_stay_text(awkward, texts):
    table = pd.DataFrame(X[:9], columns=[awkward, "b"])
    html = viz.playground(nn.MLP([2, 1]), table, Y[:9])._repr_html_()
    assert awkward in texts(base64.b64decode(re.search('base64,([^"]+)"', html)[1]))


SMALL = nn.MLP([2, 3, 1], seed=0)
RANDOM, NOISE = np.random.default_rng(0), autograd.Noise(0)


def erf(x):
    return np.vectorize(math.erf)(x)


OPAQUE = autograd.primitive(erf, lambda g, out, x: g * np.exp(-x * x) * 2 / math.sqrt(math.pi))


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (nn.MLP([2, 64, 64, 1]), {}, ValueError, "2,000 weights, and this has 4,417.*nn.fit"),
        (nn.MLP([2, 16, 16, 1]), {"batch_size": None}, ValueError, "batch_size=148 or less"),
        (SMALL, {"X": np.zeros((6000, 2)), "y": np.zeros(6000)}, ValueError, "5,000 rows"),
        (SMALL, {"y": Y[:5]}, ValueError, "400"),
        (SMALL, {"batch_size": 0}, ValueError, "batch_size"),
        (SMALL, {"optimizer": nn.SGD}, TypeError, "must be one like"),
        (SMALL, {"optimizer": nn.SGD(nn.MLP([2, 1]).parameters())}, ValueError, "would not learn"),
        (np.sin, {}, TypeError, "trains an nn.Module"),
        (nn.Sequential(SMALL, OPAQUE), {}, ValueError, "plain arithmetic.*uses erf.*nn.fit"),
        (nn.Sequential(SMALL, lambda x: x + RANDOM.normal()), {}, ValueError, "from one call"),
        (nn.Sequential(SMALL, lambda x: x + NOISE.normal(x.shape)), {}, ValueError, "elsewhere"),
    ],
)
def test_refusals(model, options, error, message):
    with pytest.raises(error, match=message):
        viz.playground(model, **({"X": X, "y": Y} | options))
