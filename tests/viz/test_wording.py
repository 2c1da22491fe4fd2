"""Pictures name things as the user would, and show nothing of the engine's own workings."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

import autograd
import nn
import viz
from autograd import Tensor, Value


def test_a_networks_parts_have_the_textbooks_names(texts):
    model = nn.MLP([2, 3, 1], "tanh", seed=0)
    shown = texts(viz.draw(nn.mse(model([[1, 2], [3, 4]]), [0, 1])).svg)
    titles = {"x", "W¹", "b²", "z¹ = s¹ + b¹", "a¹ = tanh(z¹)", "ŷ = s² + b²", "error = ŷ − y"}
    assert titles | {"y [2×1]", "G × (1 − (a¹)²)", "parameter"} <= set(shown)
    assert not [text for text in shown if "data" in text]


def test_targets_are_not_data_in_a_network_written_by_hand(texts):
    out = np.ones((2, 3)) @ Tensor([1, 2, 3])
    assert "target [2]" in texts(viz.draw(nn.mse(out, [0, 1])).svg)
    assert "y [2]" in texts(viz.draw(nn.cross_entropy(out.softmax(), [0, 1])).svg)


def test_a_parameters_path_is_there_on_hover(xor):
    for depth, path in ("ops", "hidden.weight, a parameter"), ("neurons", "hidden.weight[1, 2]"):
        film = viz.steps(xor.loss, depth=depth, model=xor.model)._film
        assert any(path in film.detail(part, 0) for part in film.parts)


class Neuron:
    def __init__(self, inputs):
        self.w, self.b = [Value(0.5) for _ in range(inputs)], Value(0)

    def __call__(self, xs):
        return sum((w * x for w, x in zip(self.w, xs)), self.b).tanh()


class Stranger:
    def __getattribute__(self, name):
        raise AssertionError(f"viz asked a stranger for {name}")


def test_values_in_plain_objects_are_named_by_their_paths(texts):
    net = SimpleNamespace(layers=[[Neuron(2), Neuron(2)], [Neuron(2)]])
    net.itself, stranger = net, Stranger()
    neuron, params = net.layers[1][0], [w for x in net.layers[0] for w in x.w]
    out = neuron([x([1.0, 2.0]) for x in net.layers[0]])
    shown = set(texts(viz.draw(out).svg))
    assert (
        {"net.layers[0][1].w[0]", "net.layers[1][0].b"} <= shown and params and stranger is not None
    )


@pytest.mark.parametrize(
    "build",
    [
        lambda x: nn.mse(x, [1, 2, 3], sample_weight=[1, 0, 2]),
        lambda x: np.linalg.norm(x, 3),
        lambda x: nn.binary_cross_entropy(x / 4, [0, 1, 1]),
    ],
)
@pytest.mark.parametrize("depth", ["ops", "scalars"])
def test_our_guards_are_not_shown(build, depth):
    x = Tensor([1.0, 2.0, 3.0])
    out = build(x)
    steps = viz.steps(out, depth=depth)
    told = str(steps) + viz.draw(out, depth=depth).source + repr(viz.explain(out, x, entry=1))
    assert not re.search("patch|kink", told) and "data-film" in steps._repr_html_()
    found = viz.explain(out, x, entry=1)
    assert sum(path.product for path in found.paths) == pytest.approx(found.total)
    for node, total in steps.totals.items():
        if arrivals := [step.contribution for step in steps if step.node is node and step.uses]:
            np.testing.assert_allclose(sum(arrivals), total, atol=1e-12)


@pytest.mark.parametrize(("inputs", "last"), [(5, "∂out/∂xs[4]"), (9, "and 3 more")])
def test_the_last_step_leaves_nothing_out_in_silence(inputs, last):
    xs = [Value(n) for n in range(inputs)]
    assert viz.steps(sum(xs))[-1].terms[-1].symbols == last


@pytest.mark.parametrize(("power", "worked"), [(2, "(2 × 2 = 4)"), (3, "(3 × 3² = 27)")])
def test_a_factor_that_equals_the_input_is_not_a_square(power, worked):
    assert viz.steps(Value(power) ** power)[-2].terms[1].numbers == worked


def test_a_long_rule_is_whole(tmp_path, texts):
    def rule(g, out, x):
        return g * sum(np.sin(x * n) for n in range(2, 16))

    y = autograd.primitive(np.sin, rule, name="wave", elementwise=True)(Tensor([1.0, 2.0], "x"))
    steps = viz.steps(y.sum())
    assert "…" not in str(steps[-2]) and "sin(x × 15)" in str(steps[-2])
    frame = steps.save(tmp_path / "step.svg")[-2].read_text("utf-8")
    assert steps[-2].terms[1].symbols in " ".join(x for x in texts(frame) if x != "→")
    assert int(re.search(r'width="(\d+)"', frame)[1]) <= 830


def test_stored_gradients_show_a_forgotten_zero_grad(five, texts):
    assert "before backward()" in viz.draw(five.e, gradients="stored").notes[0]
    five.e.backward()
    assert "each is the true one" in viz.draw(five.e, gradients="stored").notes[0]
    five.e.backward()
    drawing = viz.draw(five.e, gradients="stored")
    assert "2 nodes: a and b" in drawing.notes[0] and "zero_grad()" in drawing.notes[0]
    assert "b|value|2|.grad|16|should be 8" in "|".join(texts(drawing.svg))
    assert five.b.grad == 16


def test_stored_gradients_mark_a_slip_made_by_hand(texts):
    x = Value(2)
    y = x.sin()
    z = y * 3
    z.grad, y.grad, x.grad = 1, 3, -1.248
    assert "each is the true one" in viz.draw(z, gradients="stored").notes[0]
    x.grad = 1.248
    drawing = viz.draw(z, gradients="stored")
    assert drawing.notes == [".grad is not the true gradient in 1 node: x."]
    assert [text for text in texts(drawing.svg) if "should" in text] == ["should be −1.248"]


def test_stored_gradients_of_arrays_and_layers(xor, texts):
    xor.loss.backward()
    wrong = xor.model.hidden.weight.grad.copy()
    wrong[1, :2] += 1
    xor.model.hidden.weight.grad = wrong
    assert "2 of 6 differ" in texts(viz.draw(xor.loss, gradients="stored").svg)
    assert (
        texts(viz.draw(xor.loss, gradients="stored", depth="layers").svg).count(".grad differs")
        == 1
    )
    with pytest.raises(ValueError, match='Use depth="ops"'):
        viz.draw(xor.loss, gradients="stored", depth="neurons")
