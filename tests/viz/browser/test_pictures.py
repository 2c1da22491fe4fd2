"""Pictures measured in a browser, with its real fonts: can they be read where they are shown?"""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import nn
import viz
from autograd import Tensor, Value

MEASURE = (Path(__file__).parent / "measure_text.js").read_text().partition("export default ")[2]
TAGS = re.compile(r"\d+(st|nd|rd|th)|.*ReLU.*|saturated|\d of \d .* done")
IN_A_HEAT_MAP = re.compile(r"[−±]?(0\.0*)?(\d\.?\d?|\d{3,5})(e−?\d+)?")
"""Its entries and its scale have two digits. A card's own numbers have four."""


def network(sizes, examples, activation="tanh", output=None):
    random = np.random.default_rng(0)
    model = nn.MLP(sizes, activation, output, seed=1)
    X, y = random.normal(size=(examples, sizes[0])), np.arange(examples) % 2
    losses = {"softmax": nn.cross_entropy, "sigmoid": nn.binary_cross_entropy, None: nn.mse}
    return losses[output](model(X), y)


def sigmoid_neuron():
    w1, x1, w2, x2, b = map(Value, [0.8, 0.5, 0.3, -1.2, 0.1], ["w1", "x1", "w2", "x2", "b"])
    return ((w1 * x1 + w2 * x2 + b).sigmoid() - 1) ** 2


def attention_head():
    random = np.random.default_rng(0)
    X = Tensor(random.normal(size=(4, 3)), "X")
    Q, K, V = (X @ Tensor(random.normal(size=(3, 2)), f"W{name}") for name in "qkv")
    return ((Q @ K.T / np.sqrt(2)).softmax() @ V).sum()


def chain():
    x = Value(0.5)
    for _ in range(39):
        x = x.sin()
    return x


def tangle():
    """Forty cards, wide and long at once."""
    xs = [Value(n / 7 - 0.4) for n in range(6)]
    for _ in range(4):
        xs = [a * b if n % 2 else a - b for n, (a, b) in enumerate(zip(xs, xs[1:] + xs[:1]))]
    return sum(xs[1:], xs[0]).tanh().exp()


def convolutional():
    layers = nn.Conv2d(1, 4, 3, seed=0), nn.BatchNorm(4), "relu", nn.MaxPool2d(2), nn.Flatten()
    model = nn.Sequential(*layers, nn.Linear(36, 3, seed=0), "softmax")
    return nn.cross_entropy(model(np.random.default_rng(0).random((2, 8, 8, 1))), [0, 2])


def written_in_place():
    x = Tensor([1.0, -2.0, 3.0], "x")
    out = np.zeros_like(x)
    out[0], out[1:] = x[0] ** 2, x[1:] * 3
    np.add.at(out, [0, 0, 2], x)
    out[out < 0] = 0
    return out.sum()


def wide_letters():
    return Value(-0.00012345, "交叉熵损失值") * Value(-0.00012345, "WWMMWW")


XOR = lambda: network([2, 2, 1], 4, output="sigmoid")  # noqa: E731
CLASSIFIER = lambda: network([2, 3, 2], 1, "relu", "softmax")  # noqa: E731
REGRESSION = lambda: network([3, 4, 4, 1], 5)  # noqa: E731
WIDE = lambda: network([2, 8, 8, 1], 32, "relu")  # noqa: E731


@pytest.fixture
def check(new_tab):
    page = new_tab(1920, 1080).page

    def check(svg, size, depth="neurons"):
        page.set_content(f'<body style="margin:0">{svg}')
        width, height, texts = page.evaluate(MEASURE).values()
        main, least = (20, 14) if size == "slide" else (11, 8)
        assert (width, height) == (1920, 1080) if size == "slide" else width <= 828
        for text in texts:
            small = TAGS.fullmatch(text["text"]) or (
                depth != "neurons" and IN_A_HEAT_MAP.fullmatch(text["text"])
            )
            assert text["size"] >= (least if small else main) - 0.01, text
            assert text["left"] > 0 and text["right"] < width and 0 < text["top"] < height
        for a, b in combinations(texts, 2):
            apart = a["right"] <= b["left"] or b["right"] <= a["left"]
            assert apart or a["bottom"] <= b["top"] or b["bottom"] <= a["top"], (a, b)
        return texts

    return check


@pytest.mark.parametrize(
    ("build", "depth"),
    [
        *[(x, "ops") for x in (WIDE, sigmoid_neuron, attention_head, chain, tangle, wide_letters)],
        *[(x, "neurons") for x in (XOR, CLASSIFIER, REGRESSION, WIDE)],
        (lambda: network([784, 256, 10], 16, "relu", "softmax"), "neurons"),
        (WIDE, "layers"),
        (convolutional, "layers"),
        (written_in_place, "ops"),
        (CLASSIFIER, "scalars"),
    ],
)
def test_a_picture_fits_a_notebooks_column(check, build, depth):
    assert check(viz.draw(build(), depth=depth).svg, "column", depth)


@pytest.mark.parametrize(
    ("build", "depth"),
    [
        *[(x, "ops") for x in (sigmoid_neuron, attention_head, wide_letters)],
        *[(x, "neurons") for x in (XOR, CLASSIFIER, REGRESSION)],
        (CLASSIFIER, "layers"),
    ],
)
def test_a_picture_fills_a_slide(check, build, depth):
    texts = check(viz.draw(build(), depth=depth, size="slide").svg, "slide", depth)
    across = max(x["right"] for x in texts) - min(x["left"] for x in texts)
    assert across > 0.75 * 1920 or texts[0]["size"] > 30


@pytest.mark.parametrize("size", ["column", "slide"])
@pytest.mark.parametrize(
    ("build", "depth"),
    [
        *[(x, "ops") for x in (sigmoid_neuron, attention_head)],
        *[(x, "neurons") for x in (XOR, CLASSIFIER, REGRESSION)],
    ],
)
def test_every_step_can_be_read(check, tmp_path, build, depth, size):
    for frame in viz.steps(build(), depth=depth, size=size).save(tmp_path / "step.svg"):
        check(frame.read_text("utf-8"), size, depth)


@pytest.mark.parametrize("sizes", [[2, 3, 1], [3, 4, 4, 1], [784, 100, 10]])
def test_a_model_alone_can_be_read(check, sizes):
    check(viz.draw(nn.MLP(sizes, seed=0)).svg, "column")
