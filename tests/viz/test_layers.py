"""One block for each call of a module."""

import numpy as np
import pygraphviz
import pytest

import nn
import viz
from autograd import Tensor, Value

X = np.random.default_rng(0).normal(size=(3, 25))


def titles(root, **options):
    graph = pygraphviz.AGraph(string=viz.draw(root, depth="layers", **options).source)
    return [node.attr["label"].split("<br/>")[0] for node in graph.nodes()]


def forward_steps(root):
    steps = viz.steps(root, depth="layers")
    return [x.title.removeprefix("Forward pass: ") for x in steps if x.phase == "forward"]


class Slicing(nn.Module):
    def __init__(self, inner):
        self.last = nn.Linear(25, 1, seed=0) if inner else Tensor(np.ones(25))

    def forward(self, x):
        x = np.stack([x[:, n] * n for n in range(25)], axis=1)
        return x @ self.last if isinstance(self.last, Tensor) else self.last(x).tanh()


def test_a_layer_that_is_used_three_times_is_three_blocks():
    model = nn.Sequential(*[nn.Linear(25, 25, seed=0), "tanh"] * 2, "relu")
    model.layers.append(model[0])
    out = model(X).sum()
    blocks = ["0: Linear", "1: tanh", "0: Linear", "3: tanh", "4: relu", "0: Linear"]
    assert titles(out) == ["X", *[f"layers.{x}" for x in blocks], "root = sum(z³)"]
    steps = viz.steps(out, depth="layers")
    shares = [
        x.contribution[model[0].weight] for x in steps if "Backward pass: layers.0" in x.title
    ]
    assert not model[0].weight.grad.any()
    out.backward()
    assert len(shares) == 3 and "∂out/∂W¹ += Xᵀ @ G" in str(steps[-2])
    np.testing.assert_allclose(sum(shares), model[0].weight.grad)
    np.testing.assert_array_equal(steps.totals[model[0].bias], model[0].bias.grad)


@pytest.mark.parametrize(
    ("inner", "blocks"),
    [(False, ["model: Slicing"]), (True, ["model: Slicing", "last: Linear", "a¹"])],
)
def test_what_a_module_does_before_its_first_weight_is_inside_it(inner, blocks):
    model = Slicing(inner)
    out = model(X).sum()
    assert len(titles(out)) == len(blocks) + 2
    steps = viz.steps(out, depth="layers")
    assert [x.title[14:] for x in steps if x.phase == "forward"] == [*blocks, "out"]


def test_a_layer_stays_whole_though_it_calls_an_activation():
    cell = nn.Recurrent(5, 2, seed=0)
    state = cell(X.reshape(3, 5, 5))
    out = cell(np.ones((3, 2, 5)), state=state * 2).sum()
    assert forward_steps(out) == ["recurrent: Recurrent", "v1", "recurrent: Recurrent", "root"]


def test_a_state_that_a_module_keeps_belongs_to_the_call_that_made_it():
    class Counter(nn.Module):
        def __init__(self):
            self.rate, self.total = Value(2), 0

        def forward(self, x):
            self.total = self.total + self.rate * x
            return self.total

    counter = Counter()
    out = [counter(Value(n)) for n in range(3)][-1]
    assert forward_steps(out) == ["counter: Counter"] * 3


def test_a_call_with_several_outputs():
    class Split(nn.Module):
        def __init__(self):
            self.w = Tensor([1.0, 2.0])

        def forward(self, x):
            y = x * self.w
            return y.sin(), y.cos()

    model = Split()
    a, b = model([0.5, 1.0])
    out = (a * b).sum()
    steps = viz.steps(out, depth="layers", optimizer=nn.SGD(model.parameters(), lr=0.1))
    out.backward()
    (step,) = [x for x in steps if x.title == "Backward pass: model: Split"]
    np.testing.assert_allclose(step.contribution[model.w], model.w.grad)
    assert "2 outputs, from 3 ops" in viz.draw(out, depth="layers").svg
    assert steps[-1].phase == "update" and "data-film" in steps._repr_html_()


def test_frames_fill_in_one_block_at_a_time(xor, tmp_path, texts):
    frames = viz.steps(xor.loss, depth="layers").save(tmp_path / "step.svg")
    xor.loss.backward()
    largest = max([*xor.model.hidden.weight.grad.flat, *xor.model.hidden.bias.grad], key=abs)
    shown = [f"{largest:.4g}".replace("-", "−") in texts(x.read_text("utf-8")) for x in frames]
    assert shown == [False] * (len(frames) - 2) + [True] * 2
