"""The worked examples of a first course, from a linear model to vanishing gradients."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import nn

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def test_two_output_linear_model():
    model = nn.LinearRegression(3, 2)
    model.weight.data, model.bias.data = [[1, 4], [2, 5], [3, 6]], [-46, -108]
    assert_array_equal(model.predict([3, 10, 9]), [4, 8])


def test_squared_distance_sums_over_outputs_where_mse_averages():
    assert nn.squared_distance([4, 8], [6, 8.5]).item() == 4.25
    assert nn.squared_distance([[4, 8]] * 3, [[6, 8.5]] * 3).item() == 4.25
    assert nn.mse([4, 8], [6, 8.5]).item() == 2.125


def test_softmax():
    found = nn.Activation("softmax").predict([4, 8, 3])
    assert_allclose(found, [0.017868, 0.975559, 0.006573], atol=1e-6)


def test_accuracy():
    assert nn.accuracy([0, 1, 0, 1, 0, 0, 0, 1], [0, 1, 1, 0, 0, 0, 1, 0]) == 0.5


def test_updates_in_each_epoch():
    seen = []
    history = nn.fit(
        nn.Linear(1, 1),
        range(8),
        range(8),
        epochs=3,
        batch_size=2,
        callbacks=lambda model, history: seen.append(history.steps),
    )
    assert (seen, history.steps, len(history.loss)) == ([4, 8, 12], 12, 3)


def test_shapes_through_a_network():
    model = nn.MLP([3, 4, 5, 2])
    assert [layer.weight.shape for layer in model[::2]] == [(3, 4), (4, 5), (5, 2)]
    assert [model[:i](np.ones((7, 3))).shape for i in (2, 4, 5)] == [(7, 4), (7, 5), (7, 2)]


def test_layers_with_no_activation_are_one_layer(rng):
    stack, single = nn.MLP([3, 4, 5, 2], activation=None, seed=0), nn.Linear(3, 2)
    for layer in stack:
        layer.bias.data = rng.normal(size=layer.bias.shape)
    single.weight.data = np.linalg.multi_dot([layer.weight.data for layer in stack])
    single.bias.data = stack.predict([0, 0, 0])
    X = rng.normal(size=(9, 3))
    assert_allclose(stack.predict(X), single.predict(X))


def test_xor_needs_a_hidden_layer():
    def score(model):
        nn.fit(model, *XOR, optimizer=nn.Adam(model, lr=0.1), epochs=200)
        return nn.accuracy(model.predict(XOR[0]), XOR[1])

    assert score(nn.LogisticRegression(2, init="glorot", seed=0)) <= 0.75
    assert score(nn.MLP([2, 4, 1], "tanh", "sigmoid", seed=0)) == 1


def test_gradients_vanish_with_depth_through_sigmoids_but_not_relus(rng):
    X, y = rng.normal(size=(64, 64)), rng.normal(size=64)

    def first_gradient(activation, depth):
        model = nn.MLP([64] * depth + [1], activation, seed=0)
        nn.mse(model(X), y).backward()
        return np.linalg.norm(model[0].weight.grad)

    sigmoid, relu = ([first_gradient(a, d) for d in (4, 8, 12)] for a in ("sigmoid", "relu"))
    assert sigmoid[0] > 50 * sigmoid[1] > 2500 * sigmoid[2]
    assert min(relu) > relu[0] / 10


def test_scaling_gives_the_same_line_in_far_fewer_steps(rng):
    x = rng.uniform(5, 15, size=30)
    y = 3 * x + 7 + rng.normal(size=30)
    best = np.polyval(np.polyfit(x, y, 1), x)

    def steps_needed(model, lr):
        history = nn.fit(model, x, y, optimizer=nn.SGD(model, lr), epochs=20_000)
        assert_allclose(model.predict(x), best[:, None], rtol=1e-4)
        return np.argmax(np.array(history.loss) < np.mean((best - y) ** 2) + 1e-6)

    raw = steps_needed(nn.LinearRegression(1), lr=0.008)
    assert 50 * steps_needed(nn.Sequential(nn.ZScore(x), nn.LinearRegression(1)), lr=0.3) < raw
    with pytest.raises(nn.DivergenceError):
        steps_needed(nn.LinearRegression(1), lr=0.3)


@pytest.mark.parametrize(
    "kind, loss, factor",
    [(nn.LinearRegression, nn.mse, 2), (nn.LogisticRegression, nn.binary_cross_entropy, 1)],
)
def test_gradient_of_the_slope_has_the_textbook_form(kind, loss, factor, rng):
    x, y, model = rng.normal(size=9), rng.integers(2, size=9), kind(1, init="he", seed=0)
    loss(model(x), y).backward()
    assert_allclose(model.weight.grad, np.mean(factor * (model.predict(x)[:, 0] - y) * x))


def test_perceptron_follows_rosenblatts_rule():
    X, y, w, b = np.array(XOR[0]), [0, 0, 0, 1], np.zeros(2), 0
    for x, label in list(zip(X, y)) * 10:
        error = label - (x @ w + b > 0)
        w, b = w + error * x, b + error
    model = nn.Perceptron(2)
    nn.fit(model, X, y, optimizer=nn.SGD(model, lr=1), epochs=10, batch_size=1, shuffle=False)
    assert [*model.weight.data[:, 0], *model.bias.data] == [*w, b]
    assert model.predict(X).ravel().tolist() == y


def test_digits_reach_96_percent_compiled_and_match_eager():
    X, y = load_digits(return_X_y=True)
    train, (X_test, y_test) = nn.split(X / 16, y, test=0.25, seed=0)
    curves = {}
    for jit in (False, True):
        model = nn.MLP([64, 64, 10], output="softmax", seed=0)
        history = nn.fit(model, *train, epochs=40, seed=0, jit=jit)
        curves[jit] = history.loss
        assert history.compiled == jit
    assert nn.accuracy(model.predict(X_test), y_test) >= 0.96
    assert_allclose(curves[True], curves[False], rtol=1e-6)


def test_importing_and_eager_training_load_only_numpy():
    script = (
        "import sys, nn; nn.fit(nn.Linear(1, 1), [1], [1], jit=False, epochs=1);"
        "heavy = {'sklearn', 'tqdm', 'safetensors', 'pandas', 'llvmlite', 'viz', 'scipy'};"
        "print(sorted(heavy & set(sys.modules)), 'autograd.compiler.jitted' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] False\n"
