import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import expit, ndtr, softmax

import nn
from autograd import Tensor, Value

FORMULAS = {
    "none": lambda x: x,
    "sigmoid": expit,
    "tanh": np.tanh,
    "arctan": np.arctan,
    "gaussian": lambda x: np.exp(-(x**2)),
    "step": lambda x: x > 0,
    "relu": lambda x: np.where(x > 0, x, 0),
    "leaky_relu": lambda x: np.where(x > 0, x, x / 100),
    "gelu": lambda x: x * ndtr(x),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "softplus": lambda x: np.logaddexp(0, x),
    "exp": np.exp,
    "softmax": softmax,
}


@pytest.mark.parametrize("name", nn.ACTIVATIONS)
def test_activation_matches_its_formula(name):
    x = np.linspace(-3, 3, 7)
    assert_allclose(nn.Activation(name).predict(x), FORMULAS[name](x))


def test_activation_by_any_spelling_or_callable():
    assert nn.Activation("Leaky ReLU").name == "leaky_relu"
    assert_allclose(nn.Sequential(np.sin, lambda x: x.relu()).predict([1, -1]), [np.sin(1), 0])
    with pytest.raises(ValueError, match=r"no activation called 'rleu'.*relu"):
        nn.MLP([2, 2], activation="rleu")


def test_every_form_of_input_gives_the_same_output():
    model, rows = nn.MLP([2, 3, 2], "tanh", seed=0), [[1, 0], [0, 1], [1, 1]]
    expected = np.tanh(rows @ model[0].weight.data) @ model[2].weight.data
    mixed = pd.DataFrame({"a": [True, False, True], "b": pd.array([0, 1, 1], "Int64")})
    values = [[Value(x) for x in row] for row in rows]
    for X in (rows, np.array(rows, bool), np.asfortranarray(rows), mixed, Tensor(rows), values):
        assert_allclose(model.predict(X), expected)
    for x in (rows[0], tuple(rows[0]), mixed.iloc[0], values[0], Tensor(rows[0])):
        assert_allclose(model.predict(x), expected[0])


def test_gradients_reach_a_list_of_values():
    layer, x = nn.Linear(2, 1, seed=0), [Value(1), Value(2)]
    layer(x).backward()
    assert_allclose([v.grad for v in x], layer.weight.data[:, 0])


def test_one_input_takes_a_number_or_a_flat_batch():
    layer = nn.Linear(1, 2, seed=0)
    assert_allclose(layer.predict(3), 3 * layer.weight.data[0])
    assert_allclose(layer.predict([1, 2, 3]), np.outer([1, 2, 3], layer.weight.data))


def test_wrong_number_of_features_names_both():
    with pytest.raises(ValueError, match="takes 2 features, but its input has 3"):
        nn.Linear(2, 5)(np.ones((4, 3)))


def test_linear_without_bias():
    layer = nn.Linear(2, 3, bias=False)
    assert layer.parameters() == [layer.weight]
    assert not layer.predict([0, 0]).any()


def test_float32_stays_float32():
    model = nn.Sequential(nn.MLP([2, 3, 2], "leaky_relu", dropout=0.5, dtype=np.float32), "softmax")
    assert model(np.ones((4, 2))).dtype == model.predict([1, 2]).dtype == np.float32


def test_rbf_gives_distances_and_a_finite_gradient_at_a_centre(rng):
    layer, X = nn.RBF(3, 4, seed=0), rng.normal(size=(5, 3))
    assert_allclose(layer.predict(X), cdist(X, layer.centres.data.T))
    layer(layer.centres.data[:, 0]).sum().backward()
    assert_array_equal(layer.centres.grad[:, 0], 0)


def test_dropout_keeps_the_mean_and_rests_in_eval():
    layer, x = nn.Dropout(0.3, seed=0), np.ones(20_000)
    first, second = layer(x).data, layer(x).data
    assert abs((first == 0).mean() - 0.3) < 0.01 and abs(first.mean() - 1) < 0.02
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03
    assert_array_equal(layer.predict(x), x)
    assert layer.training
    assert_array_equal(layer.eval()(x).data, x)
    assert_array_equal(nn.Dropout(0.3, seed=0).eval().train()(x).data, first)


def test_recurrent_follows_its_equation(rng):
    layer, X = nn.Recurrent(2, 3, sequences=True, seed=0), rng.normal(size=(4, 5, 2))
    layer.bias.data = [1, 0, -1]
    h, states = np.zeros((4, 3)), []
    for t in range(5):
        h = np.tanh(X[:, t] @ layer.weight.data + h @ layer.recurrent_weight.data + [1, 0, -1])
        states.append(h)
    assert_allclose(layer.predict(X), np.stack(states, axis=1))
    layer.sequences = False
    assert_allclose(layer.predict(X[0]), h[0])
    assert_allclose(layer(X[:, 2:], state=layer(X[:, :2])).data, h)


def test_recurrent_learns_to_remember(rng):
    X = rng.normal(size=(200, 4, 1))
    model = nn.Sequential(nn.Recurrent(1, 8, seed=0), nn.Linear(8, 1, seed=1))
    nn.fit(model, X, X[:, 0, 0], optimizer=nn.Adam(model, 0.02), epochs=28, seed=0)
    assert nn.r2(model.predict(X), X[:, 0, 0]) > 0.95


def test_initial_weights_are_seeded_and_have_the_right_variance(weights):
    model = nn.MLP([200, 300, 100], seed=0)
    assert_allclose([model[0].weight.data.var(), model[2].weight.data.var()], [0.01, 0.005], 0.03)
    assert_array_equal(weights(model), weights(nn.MLP([200, 300, 100], seed=0)))
    assert not np.array_equal(weights(model), weights(nn.MLP([200, 300, 100], seed=1)))


class Nested(nn.Module):
    def __init__(self):
        self.hidden = nn.Linear(2, 3)
        self.gains = [Value(1), {"deep": (Tensor([1, 2]),)}]
        self.tied, self.constant = self.hidden.weight, np.ones(2)
        self.hidden.parent = self


def test_parameters_are_found_anywhere_and_once():
    model = Nested()
    paths = [path for path, _ in model.named_parameters()]
    assert paths == ["hidden.weight", "hidden.bias", "gains.0", "gains.1.deep.0"]
    assert model.named_modules() == [("", model), ("hidden", model.hidden)]
    assert model.summary().splitlines()[-1].split() == ["total", "12"]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_model_and_optimiser_carry_on_independently(clone, blobs, weights):
    model = nn.MLP([4, 5, 3], "leaky_relu", "softmax", dropout=0.2, seed=0)
    optimizer = nn.Adam(model, nn.StepDecay(0.1, 3))
    nn.fit(model, *blobs, optimizer=optimizer, epochs=2, jit=True)
    nn.fit(model, *blobs, optimizer=optimizer, epochs=2, jit=False)
    twin, its_optimizer = clone((model, optimizer))
    before = weights(model)
    nn.fit(twin, *blobs, optimizer=its_optimizer, epochs=2)
    assert_array_equal(weights(model), before)
    nn.fit(model, *blobs, optimizer=optimizer, epochs=2)
    assert_array_equal(weights(model), weights(twin))


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: nn.Linear(0, 2), "inputs must be a whole number"),
        (lambda: nn.Dropout(1), "below 1"),
        (lambda: nn.MLP([3]), "sizes lists"),
        (lambda: nn.SoftmaxRegression(3), "one output for each class"),
        (lambda: nn.Recurrent(2, 2)([1, 2]), "time axis"),
        (lambda: nn.Linear(2, 2).predict([[1, np.nan]]), "column 1, row 0"),
    ],
)
def test_mistakes_are_explained(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_module_that_is_a_list_keeps_its_layers():
    class Stack(nn.Module, list):
        pass

    model = nn.Module()
    model.body = Stack([nn.Linear(2, 2)])
    assert [path for path, _ in model.named_parameters()] == ["body.0.weight", "body.0.bias"]


def test_a_module_that_is_a_list_gives_its_layers_their_kind_of_input():
    class Chain(nn.Module, list):
        def forward(self, x):
            self.seen = x.dtype
            return self[0](x)

    for layer, dtype in (nn.Linear(1, 1, dtype="f"), "f"), (nn.Embedding(2, 1), int):
        chain = Chain([layer])
        chain([1])
        assert chain.seen == np.dtype(dtype)
