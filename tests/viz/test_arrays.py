"""Graphs of arrays, with writes, views and losses, are told as the user wrote them."""

import numpy as np
import pytest

import nn
import viz
from autograd import Tensor, Value
from autograd.backward.values import results_behind
from viz.calculus.replay import replayed
from viz.wording.symbols import Symbol


def equation(steps, title):
    (step,) = [step for step in steps if step.title == title]
    return [(term.symbols, term.numbers) for term in step.terms]


def test_a_write_says_where_each_piece_goes(texts):
    x = Tensor([1.0, 2.0, 3.0])
    out, first, rest = np.zeros_like(x), x[0], x[1:]
    out[0], out[1:] = first, rest
    loss = (out * out).sum()
    steps = viz.steps(loss)
    assert equation(steps, "Forward pass: out")[0][1] == "(0, 0, 0) with [0] ← 1, [1:] ← (2, 3)"
    assert equation(steps, "Backward pass: out → rest")[1] == (
        "d(rest) = G[1:]",
        "(2, 4, 6)[1:] = (4, 6)",
    )
    assert equation(steps, "Backward pass: first → x")[-1][1] == "(0, 4, 6) + (2, 0, 0) = (2, 4, 6)"
    assert {"zeros with [1:] ← G", "G with [0], [1:] ← 0"} <= set(texts(viz.draw(loss).svg))


def test_repeated_indices_add_up_and_a_mask_writes_one_number():
    x = Tensor([1.0, 2.0, 4.0])
    t = np.zeros_like(x)
    np.add.at(t, [0, 0, 2], x)
    t[t > 2] = 0
    told = str(viz.steps(t.sum()))
    assert "zeros with [[0, 0, 2]] += x" in told and "t#2 with [[0, 2]] ← 0" in told


def test_a_write_through_a_view_is_a_write_to_its_base():
    x = Tensor([1.0, 2.0, 3.0])
    u = x + 1
    tail = u[1:]
    tail *= 2
    assert equation(viz.steps(u.sum()), "Forward pass: u")[0][1] == "(2, 3, 4) with [1:] ← (6, 8)"


@pytest.mark.parametrize("label", [None, "h"])
def test_each_version_of_a_written_tensor_has_its_name(label, texts):
    x = Tensor([1.0, 2.0])
    h = x * 2
    h.label = label
    h += 1
    h *= x
    loss = h.sum()
    assert {"h#1 = x × 2", "h#2 = h#1 + 1", "h = h#2 × x"} <= set(texts(viz.draw(loss).svg))
    assert "h#1 is what h holds until it is next written to" in viz.steps(loss)[1].sentence


def test_longer_arrays_are_told_by_their_shapes():
    x = Tensor(np.arange(5.0))
    y = x * 2
    steps = viz.steps(y.sum())
    assert "x of shape [5]" in steps[0].sentence
    assert equation(steps, "Forward pass: y")[0] == ("x × 2", "[5] × 2")


def test_both_passes_follow_the_order_in_which_nodes_were_made():
    a, b = Value(3), Value(2)
    d = b + 1  # made first, though it is the second operand
    c = a + b
    e = c * d
    for root in e, replayed(e, {})[e]:
        steps = viz.steps(root)
        assert [step.value for step in steps if step.phase == "forward"] == [3, 5, 15]
        givers = list(dict.fromkeys(step.source for step in steps if step.edge))
        assert givers == results_behind(root)


@pytest.mark.parametrize("depth", ["ops", "layers"])
@pytest.mark.parametrize(
    ("output", "width", "loss_of"),
    [("softmax", 2, nn.cross_entropy), ("sigmoid", 1, nn.binary_cross_entropy)],
)
def test_a_cross_entropy_reads_p_minus_y(depth, output, width, loss_of, texts):
    model, X, y = nn.MLP([2, width], output=output, seed=0), [[1, 2], [3, -1]], [1, 0]
    loss = loss_of(model(X), y)
    (step,) = [x for x in viz.steps(loss, depth=depth) if "(p − y) / 2" in str(x)]
    (found,) = step.contribution.values() if depth == "layers" else [step.contribution]
    errors = model.predict(X) - (np.eye(2)[y] if width == 2 else np.c_[y])
    np.testing.assert_allclose(found, errors / 2)
    shown = texts(viz.draw(loss, depth=depth).svg)
    assert {f"p = {output}(z¹)", f"loss = {loss_of.__name__}(p, y)"} <= set(shown)
    assert "p − y" not in str(viz.steps(loss, depth=depth, seed=3))


def test_a_rule_has_no_factor_of_one_and_no_term_of_zero():
    p = Value(0.25)
    steps = viz.steps(nn.binary_cross_entropy(p, 1))
    assert steps[-2].terms[1].symbols == "(∂L/∂p = −1 / p)"
    q = Tensor([[0.5, 0.5]])
    assert "dq = −G × (y / q)" in str(viz.steps(nn.cross_entropy(q, [1])))


def test_a_minus_sign_keeps_the_brackets_that_matter():
    a, b = Symbol("a", 7.0), Symbol("b", 2.0)
    assert [(-x).text for x in (a / b, a // b, a + b)] == ["−a / b", "−(a // b)", "−(a + b)"]


def parameters_in(loss, **options):
    boxes = viz.steps(loss, **options)._film.diagram.boxes
    return {box.node for box in boxes if box.is_parameter}


def test_only_trainable_weights_look_like_parameters():
    X, W, b = Tensor(np.ones((3, 2)), trainable=False), Tensor(np.ones((1, 2))), Tensor([0.0])
    assert parameters_in((X @ W.T + b).sum()) == {W, b}
    layer = nn.Linear(2, 1, seed=0)
    layer.weight.trainable = False
    loss = layer([[1, 2]]).sum()
    assert parameters_in(loss) == {layer.bias}
    assert len(viz.steps(loss, depth="layers")._film.diagram.boxes) == 3  # x, the layer, the sum


def test_other_layers_have_names_and_one_wire_between_them(texts):
    layers = nn.Conv2d(1, 2, 3, seed=0), nn.BatchNorm(2), "relu", nn.MaxPool2d(2), nn.Flatten()
    model = nn.Sequential(*layers, nn.Linear(8, 1, seed=0))
    loss = nn.mse(model(np.random.default_rng(0).random((2, 6, 6, 1))), [0, 1])
    shown = texts(viz.draw(loss, depth="layers").svg)
    assert {"W¹: weight [3×3×1×2]", "a¹ = relu(norm¹)", "ŷ = flat¹ @ W² + b²"} <= set(shown)
    assert not [text for text in shown if "edges" in text]
