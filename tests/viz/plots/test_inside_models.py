import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import correlate2d

import nn
from viz import plots

RNG = np.random.default_rng(0)
X, IMAGES, IDS = RNG.normal(size=(40, 3)), RNG.normal(size=(4, 6, 6, 1)), RNG.integers(0, 5, (4, 3))


def notes(ax):
    return [
        [float(word.replace("−", "-")) for word in x.get_text().split()[1::2]] for x in ax.texts
    ]


def convnet():
    return nn.Sequential(
        nn.Conv2d(1, 3, 3, seed=0), nn.BatchNorm(3), "relu", nn.Conv2d(3, 10, 2, seed=1),
        nn.Flatten(), nn.Dropout(0.5), nn.Linear(90, 2, seed=2), "softmax",
    )  # fmt: skip


def test_histograms_show_each_hidden_activation():
    model = nn.MLP([3, 8, 8, 1], "tanh", seed=0)
    ax = plots.activation_histograms(model, X)
    outputs = [model[:n].predict(X) for n in (2, 4)]
    assert_allclose(notes(ax), [[h.mean(), h.std()] for h in outputs], rtol=0.05)
    heights, edges, _ = ax.patches[0].get_data()
    counts = np.histogram(outputs[0], edges)[0]
    assert_allclose(heights / heights.max(), counts / counts.max())
    gradient = 2 * (model.predict(X) - X[:, :1]) / len(X) @ model[4].weight.data.T
    ax = plots.gradient_histograms(model, X, X[:, 0], layers=["layers.3"])
    assert_allclose(notes(ax), [[gradient.mean(), gradient.std()]], rtol=0.05)


def test_histograms_see_batch_norm_as_training_does():
    ax = plots.activation_histograms(convnet().eval(), 50 * IMAGES, layers=["layers.1"])
    assert_allclose(notes(ax), [[0, 1]], atol=1e-6)


def test_update_sizes_are_the_optimisers():
    model = nn.Linear(3, 1, seed=0)
    ax = plots.update_sizes(model, X, X[:, 0], optimizer=nn.SGD(model, 0.1), batch_size=40, steps=2)
    gradient = 2 * X.T @ (model.predict(X) - X[:, :1]) / len(X)
    expected = 0.1 * np.linalg.norm(gradient) / np.linalg.norm(model.weight.data)
    assert ax.lines[0].get_ydata()[0] == pytest.approx(expected)


def test_filters_and_feature_maps():
    model = convnet()
    first, second = model[0].weight.data, model[3].weight.data
    assert_array_equal(plots.filters(model).images[2].get_array(), first[:, :, 0, 2])
    assert plots.filters(model, "layers.3").images[9].get_array().shape == (2, 2, 3)
    shown = plots.filters(model, model[3], channel=1).images[9].get_array()
    assert_array_equal(shown, second[:, :, 1, 9])
    expected = correlate2d(IMAGES[1, :, :, 0], first[:, :, 0, 2], "valid")
    assert_allclose(plots.feature_maps(model, IMAGES, example=1).images[2].get_array(), expected)
    assert_allclose(plots.feature_maps(model[:1], IMAGES[1]).images[2].get_array(), expected)


def test_attention_weights():
    blocks = [nn.TransformerBlock(4, 2, causal=True, seed=i) for i in range(2)]
    model = nn.Sequential(nn.Embedding(5, 4, seed=0), *blocks)
    ax = plots.attention_weights(model, IDS, "layers.2", example=1, tokens="a $")
    expected = blocks[1].attention.weights(blocks[1].first_norm(model[:2](IDS))).data[1]
    assert_allclose([image.get_array() for image in ax.images], expected)
    assert [x.get_text() for x in ax.get_yticklabels()] == ["a", "␣", r"\$"]


@pytest.mark.parametrize(
    "plot",
    [
        lambda model: plots.activation_histograms(model, IMAGES),
        lambda model: plots.gradient_histograms(model, IMAGES, [0, 1, 0, 1]),
        lambda model: plots.update_sizes(model, IMAGES, [0, 1, 0, 1], steps=2),
        lambda model: plots.feature_maps(model, IMAGES, "layers.2"),
        plots.filters,
    ],
)
def test_looking_changes_nothing(plot):
    model = convnet()
    before = pickle.dumps(model)
    plot(model).figure.canvas.draw()
    assert pickle.dumps(model) == before


def test_a_wrong_choice_names_the_right_ones():
    with pytest.raises(ValueError, match=r"Choose from 'layers\.0', 'layers\.3'"):
        plots.filters(convnet(), "layers.1")
    with pytest.raises(ValueError, match="no attention layer"):
        plots.attention_weights(convnet(), IMAGES)
    with pytest.raises(ValueError, match="example must be from 0 to 3"):
        plots.feature_maps(convnet(), IMAGES, example=4)
