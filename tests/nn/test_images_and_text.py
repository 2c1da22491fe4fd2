"""Each layer against its equation written with loops, and through all that a layer must do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, ndtr, softmax

import autograd
import nn
import viz
from autograd import Tensor
from nn.training.step import make_step


def conv(layer, x, stride, margins):
    x, w = np.pad(x, [*margins, (0, 0)]), layer.weight.data
    size = w.shape[:-2]
    y = np.zeros([(n - k) // s + 1 for n, k, s in zip(x.shape, size, stride)] + [w.shape[-1]])
    for place in np.ndindex(y.shape[:-1]):
        for offset in np.ndindex(size):
            y[place] += x[tuple(np.multiply(place, stride) + offset)] @ w[offset]
    return y if layer.bias is None else y + layer.bias.data


def pool(reduce, size, stride):
    def run(layer, x):
        rows, columns = [range(0, n - size + 1, stride) for n in x.shape[:2]]
        return [[reduce(x[i : i + size, j : j + size], (0, 1)) for j in columns] for i in rows]

    return run


def layer_norm(layer, x):
    rows = [(row - row.mean()) / np.sqrt(row.var() + 1e-5) for row in x]
    return rows * layer.weight.data + layer.bias.data


def batch_norm(layer, x):
    scaled = (x - layer.running_mean.data) / np.sqrt(layer.running_var.data + 1e-5)
    return scaled * layer.weight.data + layer.bias.data


def lstm(layer, x):
    h = c = np.zeros(3)
    for row in x:
        total = row @ layer.weight.data + h @ layer.recurrent_weight.data + layer.bias.data
        c = expit(total[3:6]) * c + expit(total[:3]) * np.tanh(total[6:9])
        h = expit(total[9:]) * np.tanh(c)
    return h


def gru(layer, x):
    states = [np.zeros(3)]
    for row in x:
        a = row @ layer.weight.data + layer.bias.data
        b = states[-1] @ layer.recurrent_weight.data + layer.recurrent_bias.data
        r, z = expit(a + b)[:3], expit(a + b)[3:6]
        states.append((1 - z) * np.tanh(a[6:] + r * b[6:]) + z * states[-1])
    return states[1:]


def attention(layer, x):
    q, k, v = [part.predict(x) for part in (layer.query, layer.key, layer.value)]
    y = np.zeros_like(x)
    for t in range(len(x)):
        seen = slice(t + 1 if layer.causal else None)
        for head in slice(0, 2), slice(2, 4):
            y[t, head] = softmax(k[seen, head] @ q[t, head] / np.sqrt(2)) @ v[seen, head]
    return layer.output.predict(y)


def block(layer, x):
    h = x + attention(layer.attention, layer_norm(layer.first_norm, x))
    wide = layer.expand.predict(layer_norm(layer.second_norm, h))
    return h + layer.contract.predict(wide * ndtr(wide))


IMAGE, SEQUENCE = (5, 6, 2), (5, 4)
LAYERS = {
    "conv1d": (nn.Conv1d, (4, 2, 3, 2, 1), SEQUENCE, lambda m, x: conv(m, x, [2], [(1, 1)])),
    "conv2d": (nn.Conv2d, (2, 3, 3), IMAGE, lambda m, x: conv(m, x, [1, 1], [(0, 0)] * 2)),
    "same": (
        nn.Conv2d, (2, 3, (2, 3), (1, 2), "same"), IMAGE,
        lambda m, x: conv(m, x, [1, 2], [(0, 1), (0, 1)]),
    ),
    "max": (nn.MaxPool2d, (2,), IMAGE, pool(np.max, 2, 2)),
    "mean": (nn.AvgPool2d, (3, 1), IMAGE, pool(np.mean, 3, 1)),
    "flatten": (nn.Flatten, (), IMAGE, lambda m, x: x.ravel()),
    "embedding": (nn.Embedding, (7, 3), (5,), lambda m, x: [m.weight.data[i] for i in x]),
    "layer norm": (nn.LayerNorm, (4,), SEQUENCE, layer_norm),
    "batch norm": (nn.BatchNorm, (2,), IMAGE, batch_norm),
    "lstm": (nn.LSTM, (4, 3), SEQUENCE, lstm),
    "gru": (nn.GRU, (4, 3, True), SEQUENCE, gru),
    "attention": (nn.Attention, (4, 2), SEQUENCE, attention),
    "block": (nn.TransformerBlock, (4, 2, True), SEQUENCE, block),
}  # fmt: skip
each_layer = pytest.mark.parametrize("name", LAYERS)


def made(name, **options):
    kind, arguments, shape, _ = LAYERS[name]
    rng, layer = np.random.default_rng(0), kind(*arguments, **options)
    for p in layer.parameters():
        p.data = rng.normal(size=p.shape) / 2
    return layer, rng.integers(0, 7, (6, 5)) if name == "embedding" else rng.normal(
        size=(6, *shape)
    )


def in_a_model(name):
    layer, X = made(name)
    before = [] if name == "embedding" else [nn.Linear(X.shape[-1], X.shape[-1], seed=0)]
    head = nn.Linear(layer.predict(X)[0].size, 2, seed=0)
    return nn.Sequential(*before, layer, nn.Flatten(), head, "softmax"), X, np.arange(6) % 2


@each_layer
def test_the_value_follows_the_equation(name):
    layer, X = made(name)
    assert_allclose(layer.predict(X), [LAYERS[name][3](layer, x) for x in X], atol=1e-12)
    if name != "flatten":
        assert_allclose(layer.predict(X[0]), layer.predict(X)[0], atol=1e-12)
    if layer.parameters():
        assert made(name, dtype=np.float32)[0](X).dtype == np.float32


@each_layer
def test_the_gradient_matches_finite_differences(name):
    model, X, y = in_a_model(name)
    assert autograd.check_grad(lambda m: nn.cross_entropy(m(X[:2]), y[:2]), model)


@each_layer
def test_it_compiles_and_resumes_from_a_file_bit_for_bit(name, tmp_path, weights):
    curves = []
    for jit in False, True:
        model, X, y = in_a_model(name)
        optimizer, options = nn.Adam(model, 0.01, eps=1e-4), {"batch_size": 3, "jit": jit}
        nn.fit(model, X, y, optimizer=optimizer, epochs=2, seed=0, **options)
        nn.save(model, tmp_path / "m", optimizer)
        loaded, its_optimizer = nn.load(tmp_path / "m", optimizer=True)
        resumed = nn.fit(loaded, X, y, optimizer=its_optimizer, epochs=2, **options)
        history = nn.fit(model, X, y, optimizer=optimizer, epochs=2, **options)
        assert history.compiled == jit and resumed.loss == history.loss
        assert_array_equal(weights(loaded), weights(model))
        assert_array_equal(loaded.predict(X), model.predict(X))
        assert repr(loaded) == repr(model)
        curves.append(history.loss)
    assert_allclose(*curves)


@each_layer
def test_it_is_one_row_of_the_summary_and_one_block_of_a_picture(name):
    model, X, y = in_a_model(name)
    rows = model.summary(X).splitlines()
    assert len(rows) == len(model) + 2 and repr(model[-4]) in rows[-5]
    assert rows[-5].endswith("×".join(map(str, model[:-3].predict(X).shape)))
    text = viz.draw(nn.cross_entropy(model(X), y), depth="layers").svg
    assert f"layers.{len(model) - 4}: {type(model[-4]).__name__}<" in text
    assert text.count(">layers.") == len(model)


@each_layer
def test_it_compiles_with_no_call_back_to_python(name):
    model, X, y = in_a_model(name)
    step = autograd.jit(make_step(model, nn.cross_entropy, None, nn.Adam(model)))
    step(X, y)
    assert " 0 calls back to Python" in str(step.explain())


def test_batch_norm_in_training():
    layer, X = made("batch norm")
    rows = X.reshape(-1, 2)
    scaled = (X - rows.mean(axis=0)) / np.sqrt(rows.var(axis=0) + 1e-5)
    assert_allclose(layer(X).data, scaled * layer.weight.data + layer.bias.data)
    assert_allclose(layer.running_mean.data, 0.1 * rows.mean(axis=0))
    assert_allclose(layer.running_var.data, 0.9 + 0.1 * rows.var(axis=0, ddof=1))
    assert nn.l2(1)(nn.Sequential(layer, nn.Linear(2, 1, init="zeros"))).item() == 0


@pytest.mark.parametrize("jit", [False, True])
def test_batch_norm_never_gets_a_last_batch_of_one_row(jit):
    X = np.arange(5.0)[:, None]
    assert nn.fit(nn.BatchNorm(1), X, X, batch_size=2, epochs=3, jit=jit).steps == 6
    with pytest.raises(ValueError, match="larger batch"):
        nn.fit(nn.BatchNorm(1), X, X, batch_size=1, jit=jit)


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_a_sequence_can_be_continued(name):
    layer, X = made(name)
    layer.sequences = False
    assert_allclose(layer(X[:, 2:], layer.states(X[:, :2])[-1]).data, layer.predict(X))


def test_attention_ignores_masked_keys_and_takes_a_context():
    layer, X = made("attention")
    mask = np.tile(np.arange(5) < 3, (6, 1))
    assert_allclose(layer(X, mask=mask).data, layer(X, Tensor(X[:, :3])).data)
    assert np.isfinite(layer(X, mask=mask & False).data).all()


def test_a_block_with_a_changed_part_is_not_rebuilt_wrongly(tmp_path):
    layer, _ = made("block")
    layer.second_norm.eps = 0.5
    nn.save(layer, tmp_path / "m")
    with pytest.raises(ValueError, match="into=model"):
        nn.load(tmp_path / "m")


@pytest.mark.parametrize(
    "layer, x, message",
    [
        (nn.Conv2d(3, 4, 3), np.ones((2, 3, 8, 8)), r"channels first.*moveaxis\(X, 1, -1\)"),
        (nn.Conv2d(3, 4, 3), np.ones((3, 8, 8)), r"moveaxis\(X, 0, -1\)"),
        (nn.Conv1d(3, 4, 3), np.ones((2, 3, 8)), "channels first"),
        (nn.BatchNorm(3), np.ones((2, 3, 8, 8)), "channels first"),
        (nn.Conv2d(1, 4, 3), np.ones((2, 8, 8)), r"X\[\.\.\., None\]"),
        (nn.Conv2d(1, 4, 3), np.ones((2, 64)), "too few axes"),
        (nn.Conv2d(1, 4, 5), np.ones((2, 4, 4, 1)), "only 4×4"),
        (nn.Embedding(5, 2), [1, -1], "row 1 has -1"),
        (nn.Embedding(5, 2), [5], "from 0 to 4"),
        (nn.Embedding(5, 2), [0.5], "whole numbers"),
        (nn.Attention(4), np.ones((2, 3)), "takes sequences"),
    ],
)
def test_input_of_the_wrong_form_is_explained(layer, x, message):
    with pytest.raises(ValueError, match=message):
        layer.predict(x)
