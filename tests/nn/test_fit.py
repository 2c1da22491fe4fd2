import itertools
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nn
from autograd import Value, no_grad


def network(**options):
    return nn.MLP([4, 6, 3], "tanh", "softmax", seed=0, **options)


@pytest.mark.parametrize("batch_size", [None, 1, 7, 1000])
def test_batches_match_a_numpy_loop(batch_size, rng, weights):
    X, y = rng.normal(size=(20, 2)), rng.normal(size=20)
    A, w, curve, size = np.c_[X, np.ones(20)], np.zeros(3), [], batch_size or 20
    for _ in range(3):
        errors = []
        for i in range(0, 20, size):
            errors.append(A[i : i + size] @ w - y[i : i + size])
            w = w - 0.1 * 2 * errors[-1] @ A[i : i + size] / len(errors[-1])
        curve.append(np.mean(np.concatenate(errors) ** 2))
    model = nn.LinearRegression(2)
    options = {"epochs": 3, "batch_size": batch_size, "shuffle": False}
    history = nn.fit(model, X, y, optimizer=nn.SGD(model, 0.1), **options)
    assert_allclose(weights(model), w)
    assert_allclose(history.loss, curve)
    assert history.steps == 3 * -(-20 // size)


def test_the_seed_decides_the_run(blobs):
    def curves(seed):
        model = nn.Sequential(nn.Dropout(0.2), network())
        history = nn.fit(model, *blobs, epochs=3, validation=0.2, seed=seed)
        return history.loss + history.val_loss

    assert curves(1) == curves(1) != curves(2)


def test_two_fits_equal_one_long_one(blobs, weights):
    whole, halves = network(dropout=0.3), network(dropout=0.3)
    nn.fit(whole, *blobs, epochs=6, seed=0)
    optimizer = nn.Adam(halves)
    for _ in range(2):
        nn.fit(halves, *blobs, optimizer=optimizer, epochs=3, seed=0)
    assert_array_equal(weights(whole), weights(halves))


def test_data_as_people_hold_it(blobs):
    X, y = blobs[0], blobs[1] == 1
    frame = pd.DataFrame(X, columns=list("abcd"), index=range(100, 160))
    forms = [
        (X.tolist(), y.tolist()),
        (frame, pd.Series(y, frame.index)),
        (frame.astype({"a": object}), pd.DataFrame({"y": y * 1.0})),
        (np.asfortranarray(X), y[:, None].astype(np.uint8)),
    ]
    for kind, outputs in ((nn.LogisticRegression, 1), (nn.SoftmaxRegression, 2)):
        clean = nn.fit(kind(4, outputs), X, y * 1, epochs=2, seed=0).loss
        for form in forms:
            assert nn.fit(kind(4, outputs), *form, epochs=2, seed=0).loss == clean


def test_columns_are_read_by_name_after_fitting_a_frame(blobs):
    frame, model = pd.DataFrame(blobs[0], columns=list("abcd")), network()
    other = frame[list("dcba")].assign(note="text")
    history = nn.fit(model, frame, blobs[1], epochs=1, validation=(other, blobs[1]))
    assert_allclose(history.val_loss, nn.cross_entropy(model(blobs[0]), blobs[1]).item())
    assert_array_equal(model.predict(other), model.predict(blobs[0]))
    assert_allclose(model.predict(other.iloc[3]), model.predict(blobs[0][3]))
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        model.predict(frame.rename(columns={"b": "B"}))


def test_a_users_loss_gets_targets_shaped_like_the_output(blobs):
    X, y = blobs
    own = nn.fit(nn.LinearRegression(4), X, y, loss=lambda p, y: ((p - y) ** 2).mean(), seed=0)
    assert_allclose(own.loss, nn.fit(nn.LinearRegression(4), X, y, seed=0).loss)
    picked = nn.fit(
        network(), X, y, loss=lambda p, y: -np.log(p[np.arange(len(y)), y]).mean(), seed=0
    )
    assert_allclose(picked.loss, nn.fit(network(), X, y, seed=0).loss)


FRAME = pd.DataFrame(np.ones((3, 4)), columns=list("abcd"))
Y = [0, 1, 2]


@pytest.mark.parametrize(
    "X, y, options, message",
    [
        (FRAME.assign(c=[1, 2, np.nan]), Y, {}, "column 'c', row 2 has a missing value"),
        (FRAME.assign(c=pd.array([1, None, 3])), Y, {}, "column 'c', row 1 has a missing"),
        (FRAME.assign(b=["1", "2,5", "3"]), Y, {}, "column 'b', row 1 has the text '2,5'"),
        (FRAME.assign(d=pd.to_datetime(["2020"] * 3)), Y, {}, "column 'd', row 0 has the Time"),
        (FRAME.assign(a=[1, np.inf, 1]).set_axis([7, 8, 9]), Y, {}, r"row 1 \(index 8\) has inf"),
        ([[1, 2, 3, 4], [1, 2, None, 4], [1] * 4], Y, {}, "column 2, row 1 has a missing"),
        ([[1, 2, 3, 4], [1, 2], [1] * 4], Y, {}, "differ in length"),
        (np.ones((3, 4)) * 1j, Y, {}, "complex"),
        (FRAME, [0, 1], {}, "X has 3 rows but y has 2"),
        (FRAME, pd.Series(Y, [2, 0, 1]), {}, "different orders"),
        (FRAME, [0, 1, 3], {}, "from 0 to 2, but row 2 has 3"),
        (FRAME, [0, 1, 3], {"loss": lambda p, y: nn.cross_entropy(p, y)}, "has 3"),
        (FRAME, [0, np.nan, 1], {}, "row 1 has a missing"),
        (FRAME, ["a", "b", "c"], {}, "encode_labels"),
        (FRAME[:0], [], {}, "empty"),
        (FRAME[["a"]], Y, {}, "takes 4 features, but its input has 1"),
        (FRAME, None, {}, "y is missing"),
        (FRAME, Y, {"loss": nn.mse}, "cross_entropy"),
        (FRAME, Y, {"loss": lambda p, y: p}, "one number"),
        (FRAME, Y, {"validation": (FRAME, [0, 1, 9])}, "has 9"),
        (FRAME, Y, {"penalty": 0.1}, r"nn.l2\(0.1\)"),
        (dict(FRAME), Y, {}, "it is a dict"),
        (FRAME, Y, {"patience": 2}, "validation=0.2"),
        (FRAME, Y, {"sample_weight": [0, 0, 0]}, "every weight is zero"),
        (FRAME, Y, {"optimizer": nn.SGD(network())}, "none of this model's parameters"),
        (FRAME, Y, {"epochs": 1.5}, "epochs must be a whole number"),
    ],
)
def test_bad_input_is_refused_with_no_weight_changed(X, y, options, message, weights):
    model = network()
    with pytest.raises((TypeError, ValueError), match=message):
        nn.fit(model, X, y, batch_size=1, shuffle=False, **options)
    assert_array_equal(weights(model), weights(network()))


def test_a_step_output_needs_a_loss_that_can_see_behind_it():
    with pytest.raises(ValueError, match="perceptron_loss"):
        nn.fit(nn.Perceptron(1), [0, 1], [0, 1], loss=nn.mse)


def test_weights_count_like_repeated_rows(blobs, weights):
    X, y = blobs
    rows = np.repeat(np.arange(60), y + 1)
    expected = network()
    nn.fit(expected, X[rows], y[rows], batch_size=None, epochs=5)
    for options in ({"sample_weight": y + 1}, {"class_weight": [1, 2, 3]}):
        model = network()
        nn.fit(model, X, y, batch_size=None, epochs=5, **options)
        assert_allclose(weights(model), weights(expected))


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"sample_weight": [1, 1, 1, 3]},
        {"loss": partial(nn.binary_cross_entropy, class_weight={1: 3})},
    ],
)
def test_weights_hold_one_example_at_a_time(options):
    model = nn.LogisticRegression(1)
    nn.fit(
        model, [0] * 4, [0, 0, 0, 1], optimizer=nn.SGD(model), batch_size=1, epochs=50, **options
    )
    assert abs(model.predict(0).item() - 0.5) < 0.01


def test_the_validation_share_is_stratified_and_not_trained_on():
    seen = {True: [], False: []}
    model = nn.LogisticRegression(1)

    def loss(p, y):
        seen[model.training] += y.data.ravel().tolist()
        return nn.mse(p, y)

    nn.fit(model, range(100), [0] * 80 + [1] * 20, loss=loss, validation=0.2, epochs=1)
    assert len(seen[False]) == 22  # the loss is first tried on two rows
    assert sorted(seen[False][2:]) == [0] * 16 + [1] * 4
    assert sorted(seen[True]) == [0] * 64 + [1] * 16


@pytest.mark.parametrize("epochs, stopped, ran", [(40, "finished", 40), (99, "early stopping", 42)])
@pytest.mark.parametrize("jit", [False, True])
def test_early_stopping_restores_the_best_epoch(epochs, stopped, ran, jit):
    model = nn.LinearRegression(1)  # its bias climbs by exactly 1 an epoch, past the best, 37
    history = nn.fit(
        model,
        [0],
        [100],
        loss=nn.mae,
        optimizer=nn.SGD(model, lr=1),
        validation=([0], [37]),
        epochs=epochs,
        patience=5,
        jit=jit,
    )
    assert (history.best_epoch, history.stopped, history.epochs) == (37, stopped, ran)
    assert model.bias.item() == 37
    assert history.val_loss == [abs(37 - epoch) for epoch in range(1, ran + 1)]


def test_validation_is_exact_at_extreme_logits_and_has_no_dropout():
    model = nn.Sequential(nn.Dropout(0.5), nn.Linear(1, 2, init=lambda *_: [[0, 1]]), "softmax")
    options = {"optimizer": nn.SGD(model, lr=0), "validation": ([5000], [0]), "epochs": 2}
    assert nn.fit(model.eval(), [1], [0], **options).val_loss == [5000, 5000]
    assert not model[0].training


def test_a_callback_can_stop_the_run(blobs):
    history = nn.fit(network(), *blobs, callbacks=[lambda model, history: history.epochs == 3])
    assert (history.epochs, history.stopped) == (3, "callback")


@pytest.mark.parametrize("jit", [False, True])
@pytest.mark.parametrize("lr", [1.1, 1e200])
def test_divergence_names_the_epoch_and_keeps_the_weights_before_it(jit, lr):
    model = nn.LinearRegression(1)
    with pytest.raises(nn.DivergenceError, match="Lower the learning rate") as caught:
        nn.fit(model, [0], [1], optimizer=nn.SGD(model, lr), epochs=5000, jit=jit)
    good = 57 if lr == 1.1 else 1  # the error is multiplied by 1 − 2·lr in each epoch
    assert f"in epoch {good + 1}:" in str(caught.value)
    assert (caught.value.history.epochs, caught.value.history.steps) == (good, good)
    assert_allclose(model.bias.item(), 1 - (1 - 2 * lr) ** good)


def test_a_nan_gradient_in_the_last_step_is_caught(weights):
    model = nn.LinearRegression(1)
    with pytest.raises(nn.DivergenceError, match="epoch 1"):
        nn.fit(model, [0], [0], loss=lambda p, y: np.sqrt(nn.mse(p, y)), epochs=1)
    assert_array_equal(weights(model), [0, 0])


def test_progress_bar_only_when_asked_or_watched(blobs, capsys):
    nn.fit(network(), *blobs, epochs=2)
    assert tuple(capsys.readouterr()) == ("", "")
    history = nn.fit(network(), *blobs, epochs=2, validation=0.2, progress=True)
    shown = capsys.readouterr().err
    assert "2/2" in shown and f"val_loss={history.val_loss[-1]:.4g}" in shown


def test_a_data_set_is_copied_at_most_once():
    X, y = np.ones((20_000, 100)), np.zeros(20_000)
    for dtype, copies in ((np.float64, 0), (np.float32, 0.5)):
        tracemalloc.start()
        model = nn.LinearRegression(100, dtype=dtype)
        nn.fit(model, X, y, epochs=1, batch_size=200, validation=0.01, jit=False)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < (copies + 0.2) * X.nbytes


@pytest.mark.parametrize("jit", [False, True])
def test_a_stream_equals_the_same_batches_in_memory(jit, blobs, weights):
    X, y = blobs
    batches = [(X[i : i + 25], y[i : i + 25]) for i in (0, 25, 50)]
    for stream, batch_size, epochs in ((zip(X, y), 1, None), (batches, 25, 2)):
        online, stored = network(), network()
        history = nn.fit(online, stream, epochs=epochs, jit=jit)
        expected = nn.fit(stored, X, y, epochs=epochs or 1, batch_size=batch_size, shuffle=False)
        assert_allclose(weights(online), weights(stored))
        assert_allclose(history.loss, expected.loss)
        assert (history.steps, history.compiled) == (expected.steps, jit)


def test_an_endless_stream_trains_in_constant_memory(rng):
    stream = ((x, 2 * x[0]) for x in (rng.normal(size=1) for _ in itertools.count()))
    model, used = nn.LinearRegression(1), []
    tracemalloc.start()
    history = nn.fit(
        model,
        stream,
        optimizer=nn.SGD(model, 0.05),
        steps_per_epoch=200,
        epochs=4,
        callbacks=lambda *_: used.append(tracemalloc.get_traced_memory()[0]),
        jit=False,
    )
    tracemalloc.stop()
    assert history.steps == 800 and used[-1] - used[1] < 20_000
    assert_allclose(model.weight.item(), 2)


def test_a_bad_item_in_a_stream_is_named_and_earlier_learning_is_kept():
    model = nn.LinearRegression(1)
    with pytest.raises(ValueError, match="item 1's X"):
        nn.fit(model, [(1, 1), (np.nan, 1)], optimizer=nn.SGD(model, 0.25))
    assert model.weight.item() == 0.5
    with pytest.raises(ValueError, match="only once"):
        nn.fit(model, iter([]))


def test_a_stream_that_diverges_late_keeps_what_it_learned():
    model = nn.LinearRegression(1)
    stream = [(1, 2)] * 120 + [(1e200, 1)]
    with pytest.raises(nn.DivergenceError, match="from step 100"):
        nn.fit(model, stream, optimizer=nn.SGD(model, 0.1))
    assert_allclose(model.predict(1), 2)


def test_a_stream_takes_class_weights_and_says_when_it_runs_out():
    model, stream = nn.LogisticRegression(1), iter([(0, 1)])
    history = nn.fit(model, stream, optimizer=nn.SGD(model, 1), class_weight=[1, 3], epochs=2)
    assert (model.bias.item(), history.stopped) == (1.5, "stream ended")


class Neuron(nn.Module):
    def __init__(self, rule):
        self.w, self.rule = [Value(1), Value(2)], rule

    def forward(self, x):
        return self.rule(self.w, x)


@pytest.mark.parametrize(
    "rule, message",
    [
        (lambda w, x: sum(a * b for a, b in zip(w, x)), r"x\[..., i\]"),
        (lambda w, x: w[0].data * x[:, 0], "no weight changed"),
    ],
)
def test_a_forward_that_would_mislearn_in_silence_is_refused(rule, message):
    with pytest.raises(ValueError, match=message):
        nn.fit(Neuron(rule), [[1, 2], [3, 4]], [0, 1], epochs=2)


def test_it_learns_even_under_no_grad(blobs):
    with no_grad():
        inside = nn.fit(network(), *blobs, epochs=2, seed=0)
    assert inside.loss == nn.fit(network(), *blobs, epochs=2, seed=0).loss


@pytest.mark.filterwarnings("error")
def test_it_warns_only_when_the_defaults_fall_far_short():
    x, y = [0, 1, 2], [100, 300, 500]
    with pytest.warns(UserWarning, match="100 steps at the default rate") as caught:
        nn.fit(nn.LinearRegression(1), x, y)
    assert caught[0].filename == __file__
    nn.fit(nn.LinearRegression(1), x, y, epochs=100)
    nn.fit(nn.LinearRegression(1), x, [0.01, 0.03, 0.05])
    nn.fit(nn.LinearRegression(1), x, [1, -2, 1])  # it starts at its minimum


def test_dropout_that_a_callback_adds_is_off_for_validation(rng):
    X, y = rng.normal(size=(12, 4)), np.arange(12) % 3
    model = network()

    def add_dropout(model, history):
        if history.epochs == 1:
            model.layers.insert(2, nn.Dropout(0.5))

    history = nn.fit(model, X, y, validation=(X, y), epochs=2, callbacks=add_dropout)
    assert_allclose(history.val_loss[-1], nn.cross_entropy(model.predict(X), y).item())
