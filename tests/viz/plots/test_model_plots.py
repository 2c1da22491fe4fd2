import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import Circle, PathPatch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import nn
from viz import plots

X = np.random.default_rng(0).normal(size=(30, 2))
Y = (X.sum(axis=1) > 0) * 1


def lines(ax):
    return {line.get_label(): line.get_xydata().T for line in ax.lines}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_plot_draws_on_the_axes_it_is_given_and_changes_nothing():
    model = nn.MLP([2, 3, 1], output="sigmoid", dropout=0.5, seed=0)
    history = nn.fit(model, X, Y, epochs=2)
    counter = model[2].noise.counter.data
    calls = [
        (plots.training_curves, history),
        (plots.fitted_curve, nn.Linear(1, 1), X[:, 0], Y),
        (plots.decision_boundary, model, X, Y),
        (plots.confusion_matrix, model.predict(X), Y),
        (plots.activations, ["relu", np.sin]),
        (plots.gradient_sizes, model, X, Y),
        (plots.relu_sparsity, model, X),
        (plots.neurons, model),
    ]
    for ax, (plot, *args) in zip(plt.subplots(2, 4)[1].flat, calls):
        assert plot(*args, ax=ax) is ax and ax.has_data()
    assert len(plt.get_fignums()) == 1
    assert model.training and model[2].noise.counter.data == counter
    assert not any(p.grad.any() for p in model.parameters())


def test_training_curves():
    history = nn.History(loss=[300, 2, 1], val_loss=[5, 3, 4], best_epoch=2)
    ax = plots.training_curves(history)
    assert lines(ax)["training"].tolist() == [[1, 2, 3], [300, 2, 1]]
    assert lines(ax)["validation"][1].tolist() == [5, 3, 4]
    assert lines(ax)["best: epoch 2"][0, 0] == 2 and ax.get_yscale() == "log"
    both = plots.training_curves({"a": nn.History(loss=[1, -1]), "b": history})
    assert legend(both) == ["a", "b", "b, validation"] and both.get_yscale() == "linear"


def test_fitted_curve_and_its_interval():
    frame = pd.DataFrame({"cost in $ or $$": range(9), "y": [2 * x + 1 for x in range(9)]})
    model = nn.LinearRegression(1, init=lambda *_: [[2]])
    data = frame.iloc[:, :1], frame.y
    ax = plots.fitted_curve(model, *data, interval=nn.PredictionInterval(model, *data))
    x, y = lines(ax)["model"]
    assert_allclose(y, 2 * x)
    band = ax.collections[0].get_paths()[0].vertices
    assert_allclose(abs(band[:, 1] - 2 * band[:, 0]), 1)
    assert "90% interval" in legend(ax)
    with pytest.raises(ValueError, match="X has 2 columns"):
        plots.fitted_curve(model, X, Y)


@pytest.mark.parametrize(
    "output, y, threshold, offset, names",
    [
        ("sigmoid", Y, None, 0, ["0", "1"]),
        ("sigmoid", np.array(["no", "yes"])[Y], expit(1), 1, ["no", "yes"]),
        (None, 2.0 * Y - 1, 0, 0, ["-1", "1"]),
        ("step", Y == 1, None, 0, ["0", "1"]),
    ],
)
def test_decision_boundary_is_where_the_model_puts_it(output, y, threshold, offset, names):
    model = nn.MLP([2, 1], output=output, init=lambda *_: [[1], [2]])
    ax = plots.decision_boundary(model, X, y, threshold)
    edge = ax.collections[0].get_paths()[0].vertices
    assert_allclose(edge @ [1, 2], offset, atol=0.03)
    assert legend(ax) == names
    assert_array_equal(ax.collections[-1].get_offsets(), X[Y == 1])


def test_decision_boundary_of_an_estimator_with_named_columns():
    frame = pd.DataFrame(X, columns=["a", "b"])
    y = np.array(["p", "q", "r"])[np.digitize(X[:, 0], [-0.5, 0.5])]
    ax = plots.decision_boundary(nn.Classifier(hidden=()).fit(frame, y), frame, y)
    assert (ax.get_xlabel(), ax.get_ylabel(), legend(ax)) == ("a", "b", ["p", "q", "r"])
    assert ax.images[0].get_array()[200, [0, -1]].tolist() == [0, 2]


def test_confusion_matrix():
    ax = plots.confusion_matrix([0, 1, 1, 1], [0, 0, 0, 1], names=["cat", "dog"])
    assert ax.images[0].get_array().tolist() == [[1, 2], [0, 1]]
    assert {t.get_position(): t.get_text() for t in ax.texts}[1, 0] == "2"
    assert [label.get_text() for label in ax.get_yticklabels()] == ["cat", "dog"]


def test_activations_come_with_their_derivatives():
    panels = dict(zip(nn.ACTIVATIONS, plots.activations(), strict=True))
    for name in ("sigmoid", "softmax"):
        x, slope = lines(panels[name])["f′(x)"]
        assert_allclose(slope, expit(x) * expit(-x))
    assert np.isnan(lines(panels["step"])["f(x)"][1]).sum() == 1
    x, slope = lines(plots.activations(np.sin))["f′(x)"]
    assert_allclose(slope, np.cos(x))


def test_gradient_sizes_are_those_of_backward():
    model = nn.MLP([2, 4, 4, 1], "sigmoid", seed=0)
    shown = lines(plots.gradient_sizes({"deep": model}, X, Y))["deep"][1]
    nn.mse(model(X), Y).backward()
    assert_allclose(shown, [np.sqrt(np.mean(layer.weight.grad**2)) for layer in model[::2]])


def test_relu_sparsity():
    model = nn.MLP([1, 4, 1])
    model[0].weight.data = [[1, 1, -1, 0]]
    bars = plots.relu_sparsity(nn.Sequential(model), [-1, 1, 2, 3]).patches
    assert [bar.get_height() for bar in bars] == [9 / 16, 1 / 4]
    with pytest.raises(ValueError, match="no ReLU"):
        plots.relu_sparsity(nn.Linear(2, 1), X)


def test_neurons_show_each_weight_and_shorten_wide_layers():
    model = nn.LogisticRegression(2, init=lambda *_: [[0.5], [-2]])
    model.bias.data = [3]
    ax = plots.neurons(model)
    assert {"0.5", "−2", "3", "output: sigmoid"} <= {t.get_text() for t in ax.texts}
    thin, thick = [x.get_linewidth() for x in ax.patches if isinstance(x, PathPatch)][1:4:2]
    assert thin < thick
    wide = plots.neurons(nn.Linear(784, 3))
    assert sum(isinstance(x, Circle) for x in wide.patches) == 8 + 3
    assert "776 more" in {t.get_text() for t in wide.texts}
    with pytest.raises(ValueError, match=r"viz\.draw"):
        plots.neurons(nn.RBF(2, 2))


@pytest.mark.parametrize("name", ["_a", "__best"])
def test_a_name_may_start_with_an_underscore(name):
    model = nn.MLP([2, 2, 1], seed=0)
    history = nn.fit(model, X, X[:, 0], epochs=2)
    for ax in (
        plots.training_curves({name: history, "b": history}),
        plots.gradient_sizes({name: model, "b": model}, X, X[:, 0]),
        plots.loss_curve(np.square, {name: [1.0, 0.5], "b": [2.0, 1.0]}),
        plots.decision_boundary(model, X, X[:, 0] > 0, threshold=0, names=[name, "b"]),
    ):
        assert {name, "b"} <= {
            text.get_text().split(",")[0] for text in ax.get_legend().get_texts()
        }


@pytest.mark.parametrize("wrong", [nn.Linear(1, 1), {"a": [0.5, 0.2]}])
def test_training_curves_say_what_they_take(wrong):
    with pytest.raises(TypeError, match=r"history = nn\.fit"):
        plots.training_curves(wrong)


def test_the_sparsity_legend_clears_the_tallest_bars():
    model = nn.MLP([2, 4, 4, 1], init="zeros")
    ax = plots.relu_sparsity(model, X, ax=plt.subplots(figsize=(5, 3), layout="constrained")[1])
    ax.figure.draw_without_rendering()
    assert {bar.get_height() for bar in ax.patches} == {1}
    key = ax.get_legend().get_window_extent()
    assert not any(key.overlaps(bar.get_window_extent()) for bar in ax.patches)
