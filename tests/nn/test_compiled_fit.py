"""Whatever the parts, a compiled run equals an eager one."""

import signal
import threading
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nn
from autograd import Tensor, Value
from nn.training import fitting, validation
from nn.training.fits import fits_of
from nn.training.validation import Validation

RNG = np.random.default_rng(0)
X, LABELS = RNG.normal(size=(12, 3)), np.arange(12) % 2


def both_ways(make, y=LABELS, X=X, optimizer=nn.Adam, rtol=1e-9, callback=None, **options):
    """Train twice, check that the runs agree, and return the history of the one with jit."""
    runs = []
    for jit in (False, True):
        model = make()
        made = optimizer(model)
        settings = {"epochs": 4, "batch_size": 6, "seed": 0, "jit": jit} | options
        callbacks = [partial(callback, made)] if callback else []
        history = nn.fit(model, X, y, optimizer=made, callbacks=callbacks, **settings)
        learned = [p.data for p in model.parameters()]
        runs.append(np.concatenate([history.loss, history.val_loss, *learned], axis=None))
    assert_allclose(runs[1], runs[0], rtol=rtol, atol=rtol)
    return history


def network(activation="tanh", output="softmax", outputs=2, **options):
    return lambda: nn.MLP([3, 5, outputs], activation, output, seed=0, **options)


class Scalar(nn.Module):
    def __init__(self):
        self.w, self.extra = [Value(0.1), Value(-0.2), Value(0.3)], {"bias": Tensor(0.0)}

    def forward(self, x):
        return sum(w * x[:, i] for i, w in enumerate(self.w)) + self.extra["bias"]


SINGLE = np.float32
CASES = {
    **{name: {"make": network(name)} for name in nn.ACTIVATIONS},
    "callable activation": {"make": network(lambda x: x * np.sin(x))},
    "dropout, odd batches": {"make": network(dropout=0.4, bias=False), "batch_size": 5},
    "float32": {"make": network("relu", dropout=0.2, dtype=SINGLE), "rtol": 1e-5},
    "rbf": {"make": lambda: nn.Sequential(nn.RBF(3, 4, seed=0), "gaussian", nn.Perceptron(4))},
    "recurrent": {"make": lambda: nn.Recurrent(1, 1, seed=0), "X": X[:, :, None]},
    "recurrent sequences": {
        "make": lambda: nn.Sequential(nn.Recurrent(1, 2, sequences=True, seed=0), "softmax"),
        "X": X[:, :, None],
        "y": X > 0,
    },
    "scalers": {
        "make": lambda: nn.Sequential(
            nn.ZScore(X), nn.Linear(3, 1, seed=0, dtype=SINGLE), nn.MinMax(LABELS).inverted()
        ),
        "rtol": 1e-5,
    },
    "values": {"make": Scalar, "penalty": nn.l2(0.1), "optimizer": partial(nn.Adam, clip_norm=0.1)},
    **{
        loss.__name__: {"make": network(output=None, outputs=1), "loss": loss}
        for loss in (nn.mse, nn.squared_distance, nn.mae, nn.hinge, nn.perceptron_loss)
    },
    "signs": {"make": network(output=None, outputs=1), "loss": nn.hinge, "y": 2 * LABELS - 1},
    "binary": {"make": network(output="sigmoid", outputs=1), "class_weight": [1, 2]},
    "logits": {"make": network(output=None), "loss": partial(nn.cross_entropy, from_logits=True)},
    "plain probabilities": {
        "make": network(output=lambda z: 0.5 * z.softmax() + 0.25),
        "loss": nn.cross_entropy,
    },
    "one-hot, weighted": {"make": network(), "y": np.eye(2)[LABELS], "sample_weight": range(12)},
    "validation": {"make": network(dropout=0.2), "validation": (X, LABELS), "patience": 2},
    "l1": {"make": network(), "penalty": nn.l1(0.1)},
    "l2": {"make": network(), "penalty": nn.l2(0.1)},
    "prior": {"make": network(), "penalty": lambda m: np.log1p(m[0].weight ** 2).sum()},
    **{
        name: {"make": network(), "optimizer": optimizer}
        for name, optimizer in {
            "sgd, step decay": partial(nn.SGD, lr=nn.StepDecay(0.1, 3), weight_decay=0.1),
            "nesterov, clipped": partial(nn.SGD, momentum=0.9, nesterov=True, clip_norm=0.1),
            "adagrad, clipped": partial(nn.Adagrad, clip_value=0.01),
            "rmsprop, exponential": partial(nn.RMSprop, lr=nn.ExponentialDecay(0.1, 3)),
            "adadelta": nn.Adadelta,
            "adamw, cosine": partial(nn.AdamW, lr=nn.Warmup(nn.CosineDecay(0.1, 6), 2)),
            "branching schedule": partial(nn.SGD, lr=lambda t: 0.1 if t < 3 else 0.01),
        }.items()
    },
}


@pytest.mark.parametrize("name", CASES)
def test_it_compiles_and_matches(name):
    history = both_ways(**CASES[name])
    assert (history.reason, history.compiled) == ("", True)


class Branching(Scalar):
    def forward(self, x):
        return super().forward(x) * (2 if x.mean() > 0 else -1)


class Noisy(Scalar):
    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)

    def forward(self, x):
        return super().forward(x + self.rng.normal(size=x.shape))


class Counting(Scalar):
    calls = 0

    def forward(self, x):
        self.calls += 1
        return super().forward(x) / self.calls


def test_a_model_that_branches_on_data():
    assert both_ways(Branching, epochs=10).epochs == 10


@pytest.mark.parametrize("kind, cause", [(Noisy, "random"), (Counting, "`calls`")])
def test_the_history_says_when_and_why_it_ran_eagerly(kind, cause):
    history = both_ways(kind)
    assert not history.compiled and cause in history.reason
    assert list(history.eager_epochs) == [1, 2, 3, 4]


def test_changes_made_by_a_callback_take_effect():
    def meddle(optimizer, model, history):
        optimizer.lr *= 2
        model[0].weight.data *= 0.9
        model[0].bias.data = np.ones(5)
        if history.epochs == 2:
            model.layers[1], model[2].rate = nn.Activation("relu"), 0.5
        if history.epochs == 3:
            model[2].eval()

    assert both_ways(network(dropout=0.1), callback=meddle).compiled


def test_results_do_not_depend_on_how_many_epochs_run_at_once():
    def curve(callbacks):
        options = {"epochs": 300, "batch_size": 4, "seed": 0, "callbacks": callbacks}
        return nn.fit(network(dropout=0.2)(), X, LABELS, **options).loss

    assert curve([]) == curve([lambda *_: None])


def test_by_default_only_a_tiny_run_is_eager():
    assert "less time than compiling" in nn.fit(network()(), X, LABELS, epochs=5).reason
    assert nn.fit(network()(), X, LABELS, epochs=500).compiled


@pytest.mark.parametrize("jit", [False, True])
def test_ctrl_c_is_raised_with_the_history_and_a_usable_model(jit):
    model = network()()
    optimizer = nn.Adam(model, 0.01)
    first = nn.fit(model, X, LABELS, optimizer=optimizer, epochs=1, jit=jit)
    finished = threading.Event()

    def press():
        while optimizer.steps < 50:
            if finished.wait(0.01):
                return
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    try:
        with pytest.raises(KeyboardInterrupt) as raised:
            nn.fit(model, X, LABELS, optimizer=optimizer, epochs=10**9, jit=jit)
    finally:
        finished.set()
        signal.signal(signal.SIGINT, previous)
    history = raised.value.history
    assert history.stopped == "interrupted" and history.steps == optimizer.steps - 1
    assert nn.cross_entropy(model(X), LABELS).item() < first.loss[0]


def test_later_fits_reuse_the_trace_and_see_what_changed_in_between():
    runs = []
    for jit in (False, True):
        model = network(dropout=0.1)()
        optimizer = nn.Adam(model)
        train = partial(nn.fit, model, X, LABELS, optimizer=optimizer, epochs=2, seed=0, jit=jit)
        curve = train().loss + train().loss
        assert not jit or fits_of(model, optimizer).compiled.jitted.traces == 1
        model[2].rate, optimizer.betas = 0.5, (0.5, 0.5)
        runs.append(curve + train().loss + train(penalty=nn.l2(1)).loss)
    assert_allclose(*runs)


def test_many_tiny_fits_come_to_be_compiled():
    model = network()()
    optimizer = nn.Adam(model)
    histories = [nn.fit(model, X, LABELS, optimizer=optimizer, epochs=80) for _ in range(3)]
    assert [history.compiled for history in histories] == [False, False, True]


@pytest.mark.parametrize("case", ["plain", "weighted share", "early stopping", "callback"])
def test_a_long_run_compiles_its_validation_and_matches(case, monkeypatch):
    def meddle(optimizer, model, history):
        model[0].weight.data *= 0.9
        if history.epochs == 5:
            model.layers[1] = nn.Activation("relu")

    made = []
    monkeypatch.setattr(validation, "worth_compiling", lambda epochs, *_: epochs >= 3)
    monkeypatch.setattr(fitting, "Validation", lambda *x: made.append(Validation(*x)) or made[-1])
    options = {
        "plain": {},
        "weighted share": {"validation": 0.25, "class_weight": [1, 3]},
        "early stopping": {"patience": 6},
        "callback": {"callback": meddle},
    }[case]
    both_ways(network(dropout=0.3), **{"validation": (X, LABELS), "epochs": 8} | options)
    assert made[0].jitted is None and made[1].jitted.compiled
