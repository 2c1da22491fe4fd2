"""The neuron view, against backpropagation worked out with plain NumPy."""

import math
import re
from types import SimpleNamespace

import numpy as np
import pygraphviz
import pytest

import nn
import viz
from autograd import Tensor, Value, no_grad

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(4, 3)), RANDOM.normal(size=(4, 2))
LABELS = np.array([1, 0, 0, 1])
HOT = np.eye(2)[LABELS]


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def softmax(z):
    return np.exp(z) / np.exp(z).sum(axis=-1, keepdims=True)


# The loss of the last sums, a phrase from the output's δ, and that δ for the whole batch.
LOSSES = {
    "mse": (lambda z: nn.mse(z, Y), "2·(ŷ₁ − y₁)", lambda z: (z - Y) / 4),
    "half": (lambda z: 0.5 * ((Y - z) ** 2).sum(), "(ŷ₁ − y₁)", lambda z: z - Y),
    "mae": (lambda z: nn.mae(z, Y), "sign(ŷ₁ − y₁)", lambda z: np.sign(z - Y) / 8),
    "mse of sigmoid": (
        lambda z: nn.mse(sigmoid(z), HOT),
        "ŷ₁ × (1 − ŷ₁)",
        lambda z: (sigmoid(z) - HOT) * sigmoid(z) * (1 - sigmoid(z)) / 4,
    ),
    "mse of softmax": (
        lambda z: nn.mse(z.softmax(), HOT),
        "Σ p·∂L/∂p",
        lambda z: (softmax(z) - HOT) * softmax(z).prod(axis=1, keepdims=True) / 2,
    ),
    "other": (
        lambda z: np.cosh(z.tanh() - Y).sum(),
        "∂L/∂ŷ₁",
        lambda z: np.sinh(np.tanh(z) - Y) / np.cosh(z) ** 2,
    ),
    **{
        name: (loss, "p₁ − y₁", lambda z: (softmax(z) - HOT) / 4)
        for name, loss in {
            "softmax": lambda z: nn.cross_entropy(z.softmax(), LABELS),
            "logits": lambda z: nn.cross_entropy(z, HOT, from_logits=True),
            "one-hot by hand": lambda z: -np.mean(np.sum(HOT * np.log(softmax(z)), axis=1)),
            "labels by hand": lambda z: -z.log_softmax()[np.arange(4), LABELS].mean(),
        }.items()
    },
    **{
        name: (loss, "p₁ − y₁", lambda z: (sigmoid(z) - HOT) / 8)
        for name, loss in {
            "sigmoid": lambda z: nn.binary_cross_entropy(z.sigmoid(), HOT),
            "sigmoid by hand": lambda z: (
                -np.mean(HOT * np.log(sigmoid(z)) + (1 - HOT) * np.log(1 - sigmoid(z)))
            ),
        }.items()
    },
}


@pytest.fixture
def net():
    """3-5-2 with tanh, written by hand."""
    random = np.random.default_rng(1)
    W, b, V, c = (Tensor(random.normal(size=s)) for s in [(3, 5), 5, (5, 2), 2])
    h = np.tanh(X @ W + b)
    return SimpleNamespace(W=W, b=b, V=V, c=c, h=h, z=h @ V + c)


def step_of(steps, kind, layer, unit):
    return next(x for x in steps if x.neuron == (layer, unit) and kind in x.title)


def worked_out(terms):
    """The value of some of a caption's numbers, read as a student would."""
    text = " ".join(f"{term.joint * bool(n)} {term.numbers}" for n, term in enumerate(terms))
    text = text.translate(
        str.maketrans({"−": "-", "×": "*", "·": "*", "[": "(", "]": ")", "²": "**2"})
    )
    text = re.sub(r"\|(.*?)\|", r"abs(\1)", re.sub(r"ln ([\d.e-]+)", r"ln(\1)", text))
    text = re.sub(r"(?<![a-z])\(([^()]*,[^()]*)\)", r"array([\1])", text)
    return eval(text, {"ln": math.log, "sign": np.sign, "array": np.array})


def check_arithmetic(steps):
    checked = 0
    for step in steps:
        joints = [term.joint for term in step.terms]
        if "=" in joints and not any("…" in term.numbers for term in step.terms):
            end = joints.index("=")
            start = joints.index("→") if "→" in joints[:end] else 0
            left, right = worked_out(step.terms[start:end]), worked_out(step.terms[end : end + 1])
            np.testing.assert_allclose(left, right, 0.02, 0.01, err_msg=str(step))
            checked += 1
    assert checked > len(steps) / 2


@pytest.mark.parametrize("name", LOSSES)
def test_each_delta_and_gradient_is_the_textbooks(net, name):
    loss, phrase, delta_of = LOSSES[name]
    steps = viz.steps(loss(net.z), depth="neurons", example=2)
    h, last = net.h.data, delta_of(net.z.data)
    first = last @ net.V.data.T * (1 - h**2)
    for layer, (inputs, deltas) in enumerate([(X, first), (h, last)]):
        for unit, delta in enumerate(deltas.T):
            assert step_of(steps, "δ", layer, unit).total == pytest.approx(delta[2])
            weights = step_of(steps, "weights", layer, unit)
            np.testing.assert_allclose(weights.contribution, delta[2] * inputs[2])
            np.testing.assert_allclose(weights.total, delta @ inputs)
    assert phrase in str(step_of(steps, "δ", 1, 0))
    assert "× (1 − (a¹₁)²)" in str(step_of(steps, "δ", 0, 0))
    check_arithmetic(steps)
    assert not net.W.grad.any()


def test_a_neuron_is_worked_in_numbers():
    W, b = Tensor([[0.15, 0.25], [0.2, 0.3]]), Tensor([0.35, 0.35])
    loss = nn.mse(sigmoid(np.array([0.05, 0.1]) @ W + b), [0.01, 0.99])
    step = viz.steps(loss, depth="neurons")[1]
    assert (
        " ".join(str(step).splitlines()[3].split())
        == "0.15·0.05 + 0.2·0.1 + 0.35 = 0.3775 → 0.5933"
    )
    assert "ŷ₁ = σ(z¹₁)" in str(step)


def test_a_small_classifier_is_a_short_story(texts):
    model = nn.MLP([2, 3, 2], "tanh", "softmax", seed=0)
    loss = nn.cross_entropy(model([[0.5, -1.2]]), [1])
    steps = viz.steps(loss, depth="neurons")
    assert [x.phase for x in steps] == ["start", *["forward"] * 7, *["backward"] * 10, "done"]
    shown = set(texts(viz.draw(loss, depth="neurons").svg))
    assert {f"{p:.4g}" for p in model.predict([0.5, -1.2])} | {"y₂ = 1", "cross-entropy"} <= shown
    assert "share" not in shown
    check_arithmetic(steps)


@pytest.mark.parametrize(
    "forward",
    [
        lambda x, W, b, v: np.tanh(b + x @ W) @ v,
        lambda x, W, b, v: np.tanh(Tensor(x).dot(W) + b.reshape(1, -1)) @ v[:, None].detach(),
        lambda x, W, b, v: np.tanh(x @ Tensor(W.data.T).T + b) @ v + Value(0),
        lambda x, W, b, v: v @ np.tanh(Tensor(W.data.T) @ x.T + b.reshape(-1, 1)),
    ],
)
def test_the_same_network_written_in_other_ways(net, forward):
    v = net.V.data[:, 0]
    steps = viz.steps(
        nn.mse(forward(X, net.W, net.b, Tensor(v)), Y[:, 0]), depth="neurons", example=-1
    )
    h = net.h.data
    delta = (h @ v - Y[:, 0]) / 2 * v[3] * (1 - h[:, 3] ** 2)
    assert step_of(steps, "δ", 0, 3).total == pytest.approx(delta[-1])
    np.testing.assert_allclose(step_of(steps, "weights", 0, 3).total, delta @ X)


def test_a_share_stands_beside_its_total(net, texts):
    loss = nn.mse(net.z[:, :], Y) + 0.1 * (net.V**2).sum()
    shown = texts(viz.draw(loss, depth="neurons", example=1).svg)
    loss.backward()
    row = net.V.data[4, 1], net.h.data[1, 4] * net.z.grad[1, 1], net.V.grad[4, 1]
    assert "|".join(f"{x:.3g}".replace("-", "−") for x in row) in "|".join(shown)
    steps = viz.steps(loss, depth="neurons")
    assert "penalty" in str(steps)
    check_arithmetic(steps)


def test_neurons_that_pass_little_are_pointed_out(texts):
    def flags(activation, x):
        model = nn.MLP([1, 3, 1], activation, init=lambda *shape: np.ones(shape[:2]))
        model[0].bias.data = [-9, -1.5, 0]
        loss = nn.mse(model(x), np.zeros(len(x)))
        found = [
            x for x in texts(viz.draw(loss, depth="neurons").svg) if "ReLU" in x or x == "saturated"
        ]
        return found, str(viz.steps(loss, depth="neurons"))

    assert flags("relu", [1.0])[0] == ["ReLU off", "ReLU off"]
    found, told = flags("relu", [1.0, 2.0])
    assert found == ["dead ReLU", "ReLU off"] and "0 for every example" in told
    found, told = flags("sigmoid", [1.0])
    assert found == ["saturated"] and "slope is almost 0" in told


def test_wide_layers_are_shortened_and_their_sums_still_hold(texts):
    model = nn.MLP([50, 20, 10], "leaky_relu", "softmax", dropout=0.3, seed=0, dtype=np.float32)
    loss = nn.cross_entropy(model(RANDOM.normal(size=(8, 50))), [6] * 8)
    shown = texts(viz.draw(loss, depth="neurons").svg)
    assert {"46 more", "16 more", "y₇ = 1", "hidden: leaky_relu, dropout"} <= set(shown)
    steps = viz.steps(loss, depth="neurons")
    assert len(steps) < 30
    check_arithmetic(steps)


def test_a_model_alone(texts):
    model = nn.Sequential(nn.Linear(2, 3, seed=0), "tanh", nn.Dropout(seed=0), nn.Linear(3, 1))
    model.feature_names = ["age", "<b>"]
    with no_grad():
        drawing = viz.draw(model)
    weights = {f"{w:.4g}".replace("-", "−") for w in model[0].weight.data.flat}
    assert weights | {"age", "<b>", "hidden: tanh"} <= set(texts(drawing.svg))
    assert len(pygraphviz.AGraph(string=drawing.source).edges()) == 9 + 4
    assert model.training and "2-3-1" in repr(drawing)


def test_a_worksheet_and_a_result_with_no_loss(net, texts):
    loss = nn.mse(net.z, Y)
    whole = set(texts(viz.draw(loss, depth="neurons").svg))
    sheet = set(texts(viz.draw(loss, depth="neurons", values="blank", gradients="blank").svg))
    assert f"{loss.item():.3g}" in whole - sheet and sheet < whole and "δ¹₁" in sheet
    drawing = viz.draw(net.z, depth="neurons")
    assert "seed=" in drawing.notes[0] and "δ¹₁" not in texts(drawing.svg)
    assert (
        viz.steps(net.z, depth="neurons", seed=HOT)[-3].total
        == 1 * step_of(viz.steps((net.z * HOT).sum(), depth="neurons"), "δ", 0, 4).total
    )


def test_the_update_follows(net):
    steps = viz.steps(nn.mse(net.z, Y), depth="neurons", optimizer=nn.SGD([net.V], lr=0.1))
    assert steps[-1].phase == "update" and steps[-1].value < steps[-1].before
    assert "data-film" in steps._repr_html_()


@pytest.mark.parametrize(
    ("build", "reason", "depth"),
    [
        (lambda n: Value(2) * 3, "no matrix product", "ops"),
        (lambda n: (n.z + n.h[:, :2]).sum(), "follow one another", "ops"),
        (lambda n: (n.h.softmax() @ n.V).sum(), "each neuron's sum alone", "ops"),
        (lambda n: nn.mse(n.z - n.z.mean(axis=0), Y), "not an activation", "ops"),
        (lambda n: nn.Recurrent(3, 2)(X).sum(), "", "layers"),
        (lambda n: nn.Linear(3, 2)(np.ones((2, 4, 3))).sum(), "one row for each example", "layers"),
        (lambda n: nn.Sequential(nn.Linear(3, 2), nn.RBF(2, 2))(X).sum(), "", "layers"),
    ],
)
def test_other_graphs_are_sent_to_another_depth(net, build, reason, depth):
    root = build(net)
    for view in viz.draw, viz.steps:
        with pytest.raises(ValueError, match=f'{reason}.*Use depth="{depth}"'):
            view(root, depth="neurons")
        assert view(root, depth=depth)


def test_mistakes_name_their_repair(net):
    loss = nn.mse(net.z, Y)
    for options, repair in [
        ({"depth": "neurons", "example": 4}, "from 0 to 3"),
        ({"depth": "neurons", "example": 1.5}, "whole number"),
        ({"example": 1}, 'Add depth="neurons"'),
        ({"depth": "neurons", "direction": "BT"}, "Leave direction out"),
    ]:
        with pytest.raises(ValueError, match=repair):
            viz.draw(loss, **options)
    with pytest.raises(ValueError, match=r"viz\.draw\(model\(x\), depth=\"layers\"\)"):
        viz.draw(nn.RBF(2, 2))
    with pytest.raises(ValueError, match=r"viz\.draw\(model\(X\), depth='layers'\)"):
        viz.draw(nn.Linear(2, 2), depth="layers")


def test_a_formula_that_fits_one_example_by_chance_is_not_shown():
    model = nn.MLP([2, 2, 1], activation="tanh", output="sigmoid", seed=0)
    for x in [1.0, -2.0], [-1.0, 2.0]:
        told = str(viz.steps(nn.binary_cross_entropy(model([x]), [0]), depth="neurons"))
        assert "p − y" in told and "absolute error" not in told
    root_of_mean = nn.mse(model([[1.0, 2.0], [0.0, 1.0]]), [0, 1]).sqrt()
    assert "squared error" not in str(viz.steps(root_of_mean, depth="neurons"))


def by_hand(activation):
    W, w = Tensor([[1.0, -1.0], [0.5, 0.5]]), Tensor([0.3, 0.7])
    return nn.mse(activation(np.array([[2.0, 1.0]]) @ W) @ w, [1.0])


def test_an_activation_with_no_name_is_written_out():
    steps = viz.steps(by_hand(lambda z: np.maximum(z, 0.1 * z)), depth="neurons")
    assert "f(z) = maximum(z, 0.1 × z)" in steps[1].sentence


def test_a_relu_written_in_place_is_a_relu():
    def relu(z):
        z[z < 0] = 0
        return z

    written, plain = (viz.steps(by_hand(f), depth="neurons") for f in (relu, Tensor.relu))
    assert str(written) == str(plain) and "ReLU is off" in str(written)


def test_a_layer_that_is_not_recognised_is_not_taken_for_the_input():
    W, b, w = Tensor(np.ones((2, 3))), Tensor(np.zeros(3)), Tensor(np.ones(3))
    hidden = np.tanh(np.einsum("bi,ij->bj", np.ones((1, 2)), W) + b)
    with pytest.raises(ValueError, match=r'comes from other weights\. Use depth="ops"'):
        viz.draw(nn.mse(hidden @ w, [1.0]), depth="neurons")


def test_an_activation_keeps_its_name_when_its_model_is_gone(texts):
    layers = [nn.Linear(2, 2, seed=0), "tanh", nn.Dropout(0.5, seed=0), nn.Linear(2, 1, seed=0)]
    loss = nn.mse(nn.Sequential(*layers)([[1, 2]]), [0])
    assert "hidden: tanh, dropout" in texts(viz.draw(loss, depth="neurons").svg)


def test_a_class_weight_is_not_told_as_the_size_of_the_batch():
    p = nn.MLP([2, 2], output="softmax", seed=0)(np.ones((4, 2)))
    steps = viz.steps(nn.cross_entropy(p, [0, 1, 1, 0], class_weight={0: 1, 1: 3}), depth="neurons")
    scale = next(step for step in steps if step.phase == "backward").terms[1]
    assert (scale.symbols, scale.numbers) == ("its weight", "0.125")
