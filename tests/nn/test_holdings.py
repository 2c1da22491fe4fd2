"""What a module holds: parameters, state, frozen layers, and what is refused."""

import copy
import warnings
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import autograd
import nn
from autograd import GradientError, Tensor, Value, no_grad

X = np.random.default_rng(0).normal(size=(24, 2))
Y = X @ [1.0, -2.0]
both_ways = pytest.mark.parametrize("jit", [False, True])


class Model(nn.Module):
    """A linear layer, with further attributes and a `forward` that the test gives."""

    def __init__(self, run=lambda self, x: self.layer(x), **attributes):
        self.layer, self.run = nn.Linear(2, 1, seed=0), run
        vars(self).update(attributes)

    def forward(self, x):
        return self.run(self, x)


def paths(model):
    return [path for path, _ in model.named_parameters()]


def test_a_forward_that_writes_to_a_parameter_never_changes_it():
    def run(self, x):
        out = self.layer.bias
        out += (x @ self.layer.weight).sum() + 1
        return out

    model = Model(run)
    for use in model.predict, model, model.summary, lambda x: nn.fit(model, x, Y):
        with pytest.raises(GradientError, match="in place"):
            use(X)
    assert model.layer.bias.data == 0


STORES = {
    "attribute": lambda self, h: setattr(self, "hidden", h),
    "detached": lambda self, h: setattr(self, "hidden", h.detach()),
    "new leaf": lambda self, h: setattr(self, "hidden", Tensor(h.data)),
    "appended": lambda self, h: self.log.append(h),
    "on a layer": lambda self, h: setattr(self.layer, "hidden", {"h": h}),
}


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("how", ["predict", "no_grad", "recording", "fit", "forward"])
def test_what_forward_stores_is_never_a_parameter(store, how, tmp_path):
    def run(self, x):
        h = self.layer(x)
        STORES[store](self, h)
        return h

    model = Model(run, log=[])
    uses = {"predict": model.predict, "no_grad": no_grad()(model), "recording": model}
    uses["forward"] = no_grad()(model.forward)
    for _ in range(2):
        uses.get(how, lambda x: nn.fit(model, x, Y, epochs=2))(X)
    assert paths(model) == paths(copy.deepcopy(model)) == ["layer.weight", "layer.bias"]
    assert nn.l2(1)(model).item() == pytest.approx(np.sum(model.layer.weight.data**2))
    nn.save(model, tmp_path / "m")
    assert_array_equal(nn.load(tmp_path / "m", into=Model(log=[])).predict(X), model.predict(X))


def test_a_forward_that_is_added_to_the_class_later_is_watched_too():
    class Late(Model):
        pass

    Late.forward = lambda self, x: vars(self).setdefault("hidden", self.layer(x))
    model = Late()
    model.predict(X)
    assert paths(model) == ["layer.weight", "layer.bias"]


def test_a_result_that_the_user_keeps_is_left_alone():
    model = Model()
    model.last_loss = nn.mse(model(X), Y)
    assert paths(model) == ["layer.weight", "layer.bias"]
    assert nn.fit(model, X, Y, epochs=1).steps == 1


def test_a_node_carried_from_call_to_call_keeps_its_gradient():
    def run(self, x):
        self.h = self.layer(x) if self.h is None else self.layer(x) + self.h
        return self.h

    model = Model(run, h=None)
    [model(X[i]) for i in range(3)][-1].sum().backward()
    assert_allclose(model.layer.weight.grad[:, 0], X[:3].sum(axis=0))


def test_a_computed_weight_is_refused_by_name(tmp_path):
    scaled = Model(W=Tensor(np.ones((2, 2))) * 0.1)
    tied = nn.Sequential(nn.Linear(2, 3), nn.Linear(3, 2))
    tied[1].weight = tied[0].weight.T
    for model, name in (scaled, "W is the result of multiply"), (tied, "layers.1.weight is"):
        for use in nn.Adam, lambda m: nn.fit(m, X, X), lambda m: nn.save(m, tmp_path / "m"):
            with pytest.raises(TypeError, match=name):
                use(model)
    masked = Model(lambda self, x: x @ self.masked)
    masked.masked = masked.layer.weight * np.array([[1.0], [0.0]])
    with pytest.raises(TypeError, match="masked is the result"):
        nn.fit(masked, X, Y)


def test_a_weight_made_in_forward_is_refused():
    def run(self, x):
        self.late = self.late or nn.Linear(1, 1)
        return self.late(self.layer(x))

    with pytest.raises(TypeError, match=r"late\.weight .* __init__"):
        nn.fit(Model(run, late=None), X, Y)


def test_a_weight_that_only_a_function_refers_to_gets_a_warning():
    branch = nn.Linear(1, 1)
    model = nn.Sequential(nn.Linear(2, 1), lambda x: x + branch(x))
    with pytest.warns(UserWarning, match="does not hold it"):
        nn.fit(model, X, Y, epochs=1)
    branch.trainable = False
    with warnings.catch_warnings(action="error"):
        nn.fit(model, X, Y, epochs=1)


def test_freezing_before_there_are_weights_is_refused():
    model = nn.Module()
    model.trainable = False
    model.layer = nn.Linear(1, 1)
    with pytest.raises(ValueError, match="frozen before it had any weights"):
        model.parameters()


@dataclass
class Record:
    gain: Value


class Plain:
    def __init__(self, gain):
        self.deep = [{"gain": gain}]


def test_leaves_in_records_are_parameters_and_those_out_of_reach_are_refused(tmp_path):
    def make(gain):
        return Model(
            a=Record(Value(gain)), b=SimpleNamespace(g=Value(gain)), c=deque([Value(gain)])
        )

    assert paths(make(1))[2:] == ["a.gain", "b.g", "c.0"]
    nn.save(make(5), tmp_path / "m")
    assert nn.load(tmp_path / "m", into=make(1)).a.gain.data == 5
    for hidden in Plain(Value(1)), {Value(1)}:
        with pytest.raises(TypeError, match=r"extra is a (Plain|set) with a trainable leaf"):
            Model(extra=hidden).parameters()
    model = Model(extra=Plain(Value(1, trainable=False)))
    model.optimizer = nn.Adam(model)
    assert len(model.parameters()) == 2


def by_data(self, new):
    self.mean.data = 0.9 * self.mean.data + 0.1 * new


def in_place(self, new):
    self.mean *= 0.9
    self.mean += 0.1 * new


def unrecorded(self, new):
    with no_grad():
        in_place(self, new)


def rebound(self, new):
    self.mean = 0.9 * self.mean + 0.1 * new


RUNNING = {
    "state by .data": (by_data, True),
    "state in place": (unrecorded, True),
    "state rebound": (rebound, True),
    "array in place": (in_place, False),
    "array rebound": (rebound, False),
}


class Centred(nn.Module):
    def __init__(self, kind):
        self.update, is_state = RUNNING[kind]
        self.layer = nn.Linear(2, 1, seed=0)
        self.mean = Tensor([0.0], trainable=False) if is_state else np.zeros(1)

    def forward(self, x):
        h = self.layer(x + 3)
        if self.training:
            self.update(self, h.data.mean(axis=0))
        return h - self.mean


@pytest.mark.parametrize("kind", RUNNING)
def test_running_statistics_compile_and_come_back_with_the_best_weights(kind, tmp_path):
    curves = []
    for jit in False, True:
        model = Centred(kind)
        history = nn.fit(
            model, X, Y, optimizer=nn.AdamW(model, 0.3), validation=(X, 0.3 * Y), patience=3,
            batch_size=8, seed=0, jit=jit,
        )  # fmt: skip
        assert (history.compiled, history.stopped) == (jit, "early stopping"), history.reason
        assert nn.mse(model.predict(X), 0.3 * Y).item() == pytest.approx(min(history.val_loss))
        nn.save(model, tmp_path / "m")
        loaded = nn.load(tmp_path / "m", into=Centred(kind))
        assert_array_equal(loaded.predict(X), model.predict(X))
        assert type(model.mean) is type(Centred(kind).mean) and len(model.parameters()) == 2
        curves.append(history.val_loss)
    assert_allclose(*curves)


@both_ways
@pytest.mark.parametrize("kind", RUNNING)
def test_running_statistics_come_back_after_divergence(kind, jit):
    model, seen = Centred(kind), []
    optimizer = nn.SGD(model, 0.01)

    def spoil(model, history):
        seen.append(model.predict(X))
        optimizer.lr = 0.01 if history.epochs < 2 else 1e200

    with pytest.raises(nn.DivergenceError), np.errstate(all="ignore"):
        nn.fit(model, X, Y, optimizer=optimizer, batch_size=8, callbacks=spoil, jit=jit)
    assert_array_equal(model.predict(X), seen[1])


@pytest.mark.parametrize("update", [in_place, rebound])
def test_state_that_would_keep_a_graph_is_refused(update):
    def run(self, x):
        update(self, self.layer(x).mean(axis=0))
        return self.layer(x)

    model = Model(run, mean=Tensor([0.0], trainable=False))
    with pytest.raises(TypeError, match=r"self\.mean\.data = "):
        model(X)
    assert model.mean.op is None and not model.mean.trainable


@both_ways
def test_state_is_never_trained_decayed_or_penalised(jit):
    model = Model(lambda self, x: self.layer(x) * self.gain, gain=Tensor([2.0], trainable=False))
    optimizer = nn.SGD([*model.parameters(), model.gain], 0.01, weight_decay=0.1)
    nn.fit(model, X, Y, optimizer=optimizer, penalty=nn.l2(0.1), epochs=3, jit=jit)
    assert model.gain.data == 2


@both_ways
def test_freezing_holds_with_an_optimiser_that_exists(jit, weights):
    model = nn.Sequential(nn.Linear(2, 3, seed=0), nn.BatchNorm(3), nn.Linear(3, 1, seed=1))
    optimizer = nn.AdamW(model, 0.1)

    def train():
        leaves = [model[0].weight, model[1].weight, model[1].running_mean, model[2].weight]
        before = [x.data.copy() for x in leaves]
        assert nn.fit(model, X, Y, optimizer=optimizer, epochs=2, jit=jit).compiled == jit
        return [not np.array_equal(x.data, old) for x, old in zip(leaves, before)]

    assert train() == [True] * 4
    model[:2].trainable = False
    assert train() == [False, False, False, True]
    assert paths(model) == ["layers.2.weight", "layers.2.bias"] and not model[0].trainable
    model.trainable = True
    assert train() == [True] * 4 and not model[1].running_mean.trainable
    model.trainable = False
    with pytest.raises(ValueError, match="frozen"):
        train()
    with pytest.raises(AttributeError, match="trainable = False"):
        model[0].requires_grad = False


def test_frozen_layers_are_saved_as_frozen(tmp_path):
    model = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm(3), nn.Linear(3, 1))
    optimizer = nn.Adam(model)
    model[:2].trainable = model[2].bias.trainable = False
    nn.save(model, tmp_path / "m", optimizer)
    loaded, _ = nn.load(tmp_path / "m", optimizer=True)
    assert paths(loaded) == ["layers.2.weight"] and not loaded[1].trainable
    loaded.trainable = True
    assert len(loaded.parameters()) == 5


@both_ways
def test_a_layer_that_the_loss_does_not_reach_is_not_decayed(jit):
    def run(self, x):
        with no_grad():
            h = self.first(x)
        return self.layer(h)

    model = Model(run, first=nn.Linear(2, 2, seed=0))
    before = model.first.weight.data.copy()
    optimizer = nn.SGD(model, 0.1, weight_decay=0.1)
    assert nn.fit(model, X, Y, optimizer=optimizer, epochs=5, jit=jit).compiled == jit

    def step():
        optimizer.zero_grad()
        loss = nn.mse(model(X), Y)
        loss.backward()
        optimizer.step()
        return loss

    step = autograd.jit(step) if jit else step
    step(), step()
    assert not jit or step.compiled
    assert_array_equal(model.first.weight.data, before)


def test_a_step_with_no_gradient_is_refused_but_a_gradient_of_zero_is_not():
    model = nn.LinearRegression(2)
    optimizer = nn.SGD(model)
    nn.mse(model.predict(X), Y).backward()
    with pytest.raises(ValueError, match="no parameter has a gradient"):
        optimizer.step()
    nn.mse(model(X), 0 * Y).backward()
    optimizer.step()
    assert optimizer.steps == 1


def test_an_optimiser_that_is_out_of_date_is_refused():
    model = nn.MLP([2, 3, 1], seed=0)
    optimizer = nn.Adam(model)
    model[2] = nn.Linear(3, 1)
    with pytest.raises(ValueError, match=r"lacks layers\.2\.weight"):
        nn.fit(model, X, Y, optimizer=optimizer)
    model[0].trainable = False
    optimizer = nn.Adam(model)
    nn.fit(model, X, Y, optimizer=optimizer, epochs=1)
    model[0].trainable = True
    with pytest.raises(ValueError, match=r"layers\.0\.weight was frozen when"):
        nn.fit(model, X, Y, optimizer=optimizer)


def test_an_optimiser_may_hold_some_layers_and_a_weight_of_the_loss():
    model, scale = nn.MLP([2, 3, 1], seed=0), Value(1)
    optimizer = nn.Adam([*model[2].parameters(), scale])
    nn.fit(model, X, Y, loss=lambda p, t: nn.mse(scale * p, t), optimizer=optimizer, epochs=1)
    assert scale.data != 1


def test_a_schedule_that_has_reached_zero_is_refused():
    model = nn.LinearRegression(2)
    optimizer = nn.Adam(model, nn.CosineDecay(0.1, 5))
    nn.fit(model, X, Y, optimizer=optimizer, epochs=5)
    with pytest.raises(ValueError, match="rate is 0 after the optimiser's 5"):
        nn.fit(model, X, Y, optimizer=optimizer, epochs=5)
    with pytest.warns(UserWarning, match="run for 60 steps"):
        optimizer = nn.Adam(model, nn.CosineDecay(0.1, 5))
        nn.fit(model, X, Y, optimizer=optimizer, epochs=5, batch_size=2)


class Normalised(nn.Optimizer):
    def rule(self, p, g, lr, t):
        g /= np.linalg.norm(g)
        p -= lr * g
        return (p,)


@both_ways
def test_a_rule_gets_one_parameter_and_may_write_to_it(jit):
    model = nn.Linear(2, 1, seed=0)
    before = model.weight.data.copy()
    earlier = (model.weight * model.weight).sum()
    history = nn.fit(model, X, Y, optimizer=Normalised(model, 0.1), epochs=1, jit=jit)
    assert history.compiled == jit
    assert_allclose([np.linalg.norm(model.weight.data - before), abs(model.bias.item())], 0.1)
    assert_allclose(autograd.gradients(earlier, [model.weight])[0], 2 * before)


def test_a_penalty_on_the_networks_own_derivative_learns_the_same_either_way():
    x = np.linspace(0, 1, 8)[:, None]

    def penalty(model):
        return np.mean((autograd.grad(lambda x: model(x).sum())(x) - 1) ** 2)

    curves = []
    for jit in False, True:
        model = nn.MLP([1, 6, 1], "tanh", seed=0)
        optimizer = nn.Adam(model, 0.05)
        history = nn.fit(model, [0], [0], penalty=penalty, optimizer=optimizer, jit=jit)
        assert history.compiled == jit and abs(model.predict([1]).item() - 1) < 0.05
        curves.append(history.loss)
    assert_allclose(*curves, rtol=1e-6)


@pytest.mark.parametrize(
    "mistake, repair",
    [
        (lambda: nn.ReLU, '"relu"'),
        (lambda: nn.BatchNorm2d, r"nn\.BatchNorm\("),
        (lambda: nn.CrossEntropyLoss, "from_logits"),
        (lambda: nn.Linear(1, 1).state_dict(), r"nn\.save"),
        (lambda: nn.Conv2d(1, 1, kernel_size=3), "Write size"),
        (lambda: nn.LSTM(1, 1, 2), "sequences must be True or False"),
    ],
)
def test_pytorchs_spellings_name_ours(mistake, repair):
    with pytest.raises((AttributeError, TypeError, ValueError), match=repair):
        mistake()


def zero_a_row(table):
    table[0] = 0


def scale_rows(table):
    table[[1, 2]] *= 3


def copy_the_mean(table):
    table[0] = table.mean(axis=0)


@pytest.mark.parametrize("write", [zero_a_row, scale_rows, copy_the_mean])
def test_a_frozen_weight_that_is_written_to_stays_in_the_model(write, tmp_path):
    model = nn.Sequential(nn.Embedding(5, 4, seed=0), nn.Flatten(), nn.Linear(4, 1, seed=0))
    table, ids = model[0].weight, np.arange(5)[:, None]
    expected = table.data.copy()
    model[0].trainable = False
    write(table)
    write(expected)
    nn.save(model, tmp_path / "model")
    assert np.array_equal(nn.load(tmp_path / "model")[0].weight.data, expected)
    model[0].trainable = True
    assert model.parameters()[0] is table
    nn.fit(model, ids, np.ones(5), epochs=3)
    assert (table.data != expected).all()


def test_a_frozen_weight_into_which_another_is_written_is_refused():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    model[0].trainable = False
    model[0].weight[0] = model[1].weight[0]
    with pytest.raises(TypeError, match=r"layers\.0\.weight is the result of write"):
        model.parameters()


def test_state_that_was_written_to_is_updated_once_in_each_compiled_call():
    class Counting(nn.Module):
        def __init__(self):
            self.count = Tensor(np.zeros(2), trainable=False)

        def forward(self, x):
            self.count.data = self.count.data + 1
            return x * self.count

    model = Counting()
    model.count[0] = 10
    fast = autograd.jit(lambda x: model(x))
    assert [fast(np.ones(2)).tolist() for _ in range(3)] == [[11, 1], [12, 2], [13, 3]]
