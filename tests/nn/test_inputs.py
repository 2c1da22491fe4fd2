"""What goes into a model and comes out: `predict`, integers, names, and several of each."""

import pickle
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import autograd
import nn
from autograd import Tensor
from nn.modules import chunks, predicting

RNG = np.random.default_rng(0)
X = RNG.normal(size=(24, 2))
Y = X @ [1.0, -2.0]
IDS = RNG.integers(0, 5, (24, 3))
both_ways = pytest.mark.parametrize("jit", [False, True])


class Function(nn.Module):
    def __init__(self, f, **attributes):
        vars(self).update(attributes, f=f)

    def forward(self, x):
        return self.f(self, x)


def test_predict_is_right_from_many_threads_and_leaves_training_on():
    model = nn.Sequential(nn.MLP([2, 16, 4], dropout=0.5, seed=0), nn.BatchNorm(4))
    dropout, expected = nn.Dropout(0.5, seed=0), model.predict(X)
    model.layers.append(dropout)

    def job(i):
        return np.array_equal(model.predict(X), expected) if i % 4 else dropout.training

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(job, range(400)))
    finally:
        sys.setswitchinterval(interval)


def test_predict_comes_to_be_compiled_and_sees_every_change(monkeypatch):
    monkeypatch.setattr(predicting, "worth_compiling", lambda runs, *_: runs >= 2)
    model = nn.MLP([2, 3, 1], dropout=0.5, seed=0)
    for i in range(8):
        model[0].weight.data += 0.1
        model.layers[1] = nn.Activation("tanh") if i == 5 else model.layers[1]
        hidden = model[1](X @ model[0].weight.data).data
        assert_allclose(model.predict(X), hidden @ model[3].weight.data)
    assert model._native.jitted.native_calls == 5
    assert_allclose(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    seen = []
    noting = Function(lambda self, x: seen.append(1) or x + 1)
    assert all(np.array_equal(noting.predict(X), X + 1) for _ in range(8)) and len(seen) == 8


def test_a_repeated_predict_checks_its_input_and_follows_the_models_precision(monkeypatch):
    monkeypatch.setattr(predicting, "worth_compiling", lambda runs, *_: runs >= 1)
    model = Function(lambda self, x: x / 3 @ self.weight, weight=Tensor(np.eye(2, dtype="f")))
    x, searches = X.astype("f"), []
    for _ in range(3):
        model.predict(x)
    with monkeypatch.context() as patch:
        patch.setattr("nn.modules.holdings.precision", searches.append)
        assert_allclose(model.predict(x), x / 3, rtol=1e-6)
    assert not searches
    with pytest.raises(ValueError, match="row 0 has a missing value"):
        model.predict(x * np.float32("nan"))
    model.weight = Tensor(np.eye(2))
    for _ in range(3):
        assert_allclose(model.predict(x), x.astype(float) / 3, rtol=1e-14)


def test_a_compiled_model_knows_predict_from_training():
    dropout = nn.Dropout(0.5, seed=0)
    fast = autograd.jit(lambda x: dropout(x))
    model = Function(lambda self, x: fast(x.data))
    for _ in range(2):
        assert not np.array_equal(model(X), X)
        assert_array_equal(model.predict(X), X)


@pytest.mark.parametrize("loss", [None, lambda p, t: np.sqrt(nn.mse(p[:, 0], t))])
def test_predict_and_validation_need_little_memory(loss):
    model = nn.MLP([2, 512, 2], output="softmax", seed=0)
    many, labels = np.tile(X, (2000, 1)), np.tile(Y > 0, 2000)
    nn.fit(model, X, Y > 0, epochs=1, jit=True)  # so that the compiler is loaded
    tracemalloc.start()
    try:
        history = nn.fit(model, X, Y > 0, loss=loss, epochs=1, validation=(many, labels))
        predicted, (_, peak) = model.predict(many), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50e6  # one layer's output for all the rows is 197 MB
    assert_allclose(predicted, np.tile(model.predict(X), (2000, 1)))
    assert history.val_loss[0] == pytest.approx((loss or nn.cross_entropy)(model(X), Y > 0).item())


@pytest.mark.parametrize(
    "model, shape",
    [
        (nn.GRU(2, 3, sequences=True, seed=0), (200, 2)),
        (nn.LSTM(2, 3, seed=0), (200, 2)),
        (nn.Attention(2, causal=True, seed=0), (200, 2)),
        (nn.Conv2d(2, 3, 3, padding="same", seed=0), (200, 4, 2)),
        (nn.Conv1d(2, 3, 9, seed=0), (200, 2)),
        (nn.Linear(200, 3, seed=0), (200,)),
        (Function(lambda self, x: x - x.mean(axis=0)), (200, 2)),
        (Function(lambda self, x: (x + 1, x.sum())), (200, 2)),
    ],
    ids=repr,
)
def test_rows_that_depend_on_each_other_are_not_cut_apart(model, shape, monkeypatch):
    monkeypatch.setattr(chunks, "LARGE", 0)
    monkeypatch.setattr(chunks, "ENTRIES_IN_A_CHUNK", 1)
    x = np.random.default_rng(0).normal(size=shape)
    found, expected = model.predict(x), model(x)
    for a, b in zip(found, expected) if isinstance(found, tuple) else [(found, expected)]:
        assert_array_equal(a, b.data)


def test_validation_in_chunks_counts_only_the_labels_that_are_kept(monkeypatch):
    monkeypatch.setattr(chunks, "LARGE", 0)
    monkeypatch.setattr(chunks, "ENTRIES_IN_A_CHUNK", 1)
    model = nn.Sequential(nn.Embedding(5, 5, seed=0), "softmax")
    loss, ids = partial(nn.cross_entropy, ignore_index=0), np.sort(np.tile(IDS, (8, 1)), axis=0)
    history = nn.fit(model, IDS, IDS, loss=loss, validation=(ids, ids), epochs=1)
    assert history.val_loss[0] == pytest.approx(loss(model(ids), ids).item())


@both_ways
@pytest.mark.parametrize("form", [np.asarray, np.uint8, np.ndarray.tolist, pd.DataFrame])
def test_integers_can_look_rows_up(form, jit):
    model = Function(lambda self, ids: self.table[ids].sum(axis=1), table=Tensor(np.zeros(5)))
    history = nn.fit(
        model, form(IDS), IDS.sum(axis=1), optimizer=nn.SGD(model, 0.2), epochs=250, jit=jit
    )
    assert history.compiled == jit
    assert_allclose(model.table.data, range(5), atol=1e-4)
    assert_allclose(model.predict(form(IDS)), model(form(IDS)).data)


def test_integers_that_are_only_numbers_become_floats():
    model = Function(lambda self, x: (x - 128).tanh() * self.w, w=Tensor(1, dtype=np.float32))
    found = model.predict(np.uint8([0, 255]))
    assert found.tolist() == [-1, 1] and found.dtype == np.float32
    assert_array_equal(autograd.jit(lambda x: model(x))(np.uint8([0, 255])), found)


@pytest.mark.parametrize("columns", [["size", 1], [2019, 2020], [0, 1], [("a", 1), ("a", 2)]])
def test_columns_are_read_by_any_kind_of_name(columns, tmp_path):
    frame, model = pd.DataFrame(X, columns=columns), nn.Linear(2, 1, seed=0)
    nn.fit(model, frame, Y, epochs=1)
    nn.save(model, tmp_path / "m")
    for reader in model, nn.load(tmp_path / "m"):
        assert_array_equal(reader.predict(frame.iloc[:, ::-1]), model.predict(X))
    assert_allclose(nn.ZScore(frame).transform(frame.iloc[:, ::-1]), nn.ZScore(X).transform(X))
    assert_array_equal(model.predict(pd.DataFrame(X)), model.predict(X))


@both_ways
@pytest.mark.parametrize("y", [Y, Y[:, None]], ids=["flat", "column"])
@pytest.mark.parametrize(
    "outputs, error",
    [(1, lambda p, t: p - t), (1, lambda p, t: p[:, 0] - t), (2, lambda p, t: p[:, 0] - t)],
)
def test_an_own_loss_never_compares_every_row_with_every_other(outputs, error, y, jit):
    model = nn.LinearRegression(2, outputs)
    optimizer = nn.SGD(model, 0.3)
    nn.fit(model, X, y, loss=lambda p, t: np.mean(error(p, t) ** 2), optimizer=optimizer, jit=jit)
    assert_allclose(model.weight.data[:, 0], [1, -2], atol=1e-6)


def test_a_loss_that_broadcasts_whatever_the_targets_shape_is_refused():
    with pytest.raises(ValueError, match="every prediction against every target"):
        nn.fit(nn.Linear(2, 1), X, Y, loss=lambda p, t: np.mean((p - t.ravel()) ** 2))
    assert nn.fit(nn.Linear(2, 1), X, Y, loss=lambda p, t: abs(p - t.T).mean(), epochs=1).steps


class Two(nn.Module):
    def __init__(self):
        self.ids, self.number = nn.Embedding(5, 2, seed=0), nn.Linear(2, 1, seed=0)

    def forward(self, x, ids):
        return self.number(x), self.ids(ids).softmax()


def own(outputs, targets):
    return nn.mse(outputs[0], targets[0]) + nn.cross_entropy(outputs[1], targets[1])


@both_ways
@pytest.mark.parametrize("loss", [None, [nn.mse, None], own])
def test_several_inputs_and_outputs(loss, jit):
    model, data = Two(), ((X, IDS[:, 0]), (Y, IDS[:, 0] % 2))
    first = own(model(*data[0]), data[1]).item()
    optimizer = nn.Adam(model, 0.1)
    history = nn.fit(model, *data, loss=loss, optimizer=optimizer, validation=data, jit=jit)
    assert history.compiled == jit and history.loss[0] == pytest.approx(first)
    number, classes = model.predict(*data[0])
    assert nn.r2(number, Y) > 0.999 and nn.accuracy(classes, data[1][1]) == 1
    assert_array_equal(model.predict(data[0])[0], number)
    assert model.summary(data[0]).endswith("24×1, 24×2")


def test_several_with_a_share_weights_and_a_stream():
    data = (X, IDS[:, 0]), (Y, IDS[:, 0] % 2)
    assert nn.fit(Two(), *data, validation=0.25, sample_weight=range(24), epochs=2).val_loss
    assert_allclose(nn.fit(Two(), [data], epochs=3).loss, nn.fit(Two(), *data, epochs=3).loss)
    with pytest.raises(ValueError, match="2 outputs, and each needs a target"):
        nn.fit(Two(), data[0], Y)
    with pytest.raises(ValueError, match=r"X\[0\] has 24 rows but X\[1\] has 3"):
        nn.fit(Two(), (X, IDS[0]), data[1])
    history = nn.fit(Two(), data[0], Y, loss=lambda p, t: nn.mse(p[0], t) + p[1].mean(), epochs=1)
    assert history.steps == 1


@both_ways
@pytest.mark.parametrize("ignored", [-100, 0])
def test_ignore_index_leaves_places_out_of_the_mean(ignored, jit):
    model = nn.Sequential(nn.Embedding(5, 5, seed=0), "softmax")
    labels, p = np.where(IDS == 0, ignored, IDS), model.predict(IDS)
    expected = -np.log(p[IDS > 0][np.arange((IDS > 0).sum()), IDS[IDS > 0]]).mean()
    assert nn.accuracy(p, labels, ignore_index=ignored) == np.mean((p.argmax(-1) == IDS)[IDS > 0])
    padding, loss = model[0].weight.data[0].copy(), partial(nn.cross_entropy, ignore_index=ignored)
    history = nn.fit(model, IDS, labels, loss=loss, epochs=2, jit=jit)
    assert history.compiled == jit and history.loss[0] == pytest.approx(expected)
    assert_array_equal(model[0].weight.data[0], padding)
    assert loss(p[:1], np.full((1, 3), ignored)).item() == 0
    with pytest.raises(ValueError, match="has 7"):
        loss(p[:1], [[1, 7, ignored]])


def test_scores_and_class_weights_on_sequences():
    model = nn.Sequential(nn.Embedding(5, 5, seed=0), "softmax")
    p, weights = model.predict(IDS), [1, 2, 3, 4, 5]
    assert nn.accuracy(p, IDS) == nn.accuracy(p, np.eye(5)[IDS]) == np.mean(p.argmax(-1) == IDS)
    assert nn.confusion_matrix(p, IDS).sum() == IDS.size
    flat = nn.cross_entropy(p.reshape(-1, 5), IDS.ravel(), class_weight=weights).item()
    assert nn.fit(model, IDS, IDS, class_weight=weights, epochs=1).loss[0] == pytest.approx(flat)
