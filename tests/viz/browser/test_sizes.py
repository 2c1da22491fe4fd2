"""Every step can be read, on a phone, in a notebook's column and on a projector."""

import numpy as np
import pytest

import nn
import viz
from autograd import Value

SCREENS = [(390, 780, 11), (830, 900, 11), (1280, 720, 14)]


def sigmoid_neuron(**_):
    w0, x0, w1, x1, b = map(Value, (2, -1, -3, -2, -3), ("w0", "x0", "w1", "x1", "b"))
    return viz.steps(1 / (1 + (-(w0 * x0 + w1 * x1 + b)).exp()))


def scalar_network(xor, **_):
    return viz.steps(((xor.model([[0.5, 1.0]]) - 1) ** 2).sum(), depth="scalars", model=xor.model)


def xor_network(**_):
    model = nn.MLP([2, 2, 1], "tanh", "sigmoid", seed=0)
    loss = nn.binary_cross_entropy(model([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0])
    return viz.steps(loss, depth="neurons", example=1)


def classifier(**_):
    model = nn.MLP([2, 3, 2], output="softmax", seed=0)
    loss = nn.cross_entropy(model([[0.5, -1.0], [1.0, 2.0]]), [1, 0])
    return viz.steps(loss, depth="neurons")


def regression(**_):
    model = nn.MLP([3, 4, 4, 1], activation="tanh", seed=0)
    return viz.steps(nn.mse(model([[0.5, -1.0, 2.0]]), [1.0]), depth="neurons")


@pytest.mark.parametrize(
    "make", [sigmoid_neuron, scalar_network, xor_network, classifier, regression]
)
def test_each_step_is_in_view_and_large_enough(opened, survey, xor, make):
    steps = make(xor=xor)
    page = opened(steps)
    for width, height, least in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        page.reload()
        page.wait_for_selector("#caption[style]")
        found = page.evaluate(survey)
        assert found["steps"] == len(steps) and found["pointed"] >= len(steps) - 2
        assert found["outOfView"] == found["cutOff"] == found["overlaps"] == []
        assert found["numbers"] >= least and found["smallest"] >= 8
        assert found["heights"] == 1, "the picture jumps"


@pytest.mark.parametrize("make", [xor_network, classifier, regression])
def test_a_phone_shows_a_delta_with_those_ahead(opened, make):
    steps = make()
    page = opened(steps, phone=True)
    hidden = [n for n, x in enumerate(steps) if x.terms and "δ ahead" in x.terms[0].role]
    assert hidden
    for n in hidden:
        page.locator("#slider").fill(str(n))
        stage = page.locator("#stage").bounding_box()
        lit = [x.bounding_box() for x in page.locator("#glows > .lit > rect:only-child").all()]
        deltas = [box for box in lit if box["width"] > 2 * box["height"]]  # and not the circle
        assert len(deltas) >= 2
        for box in deltas:
            for start, length in ("x", "width"), ("y", "height"):
                assert 0 <= box[start] - stage[start] <= stage[length] - box[length], n


def test_a_phone_says_that_there_is_more_to_see(opened, five):
    assert "Drag" in opened(classifier(), phone=True).locator("#hint:visible").inner_text()
    assert "Drag" not in opened(viz.steps(five.e)).locator("#hint").inner_text()


@pytest.mark.parametrize("rows", [1, 5])
def test_a_projector_shows_the_whole_of_a_small_network(opened, rows):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    loss = nn.mse(nn.MLP([3, 4, 4, 1], "tanh", seed=0)(X), np.ones(rows))
    page = opened(viz.steps(loss, depth="neurons"), 1920, 1080)
    stage, parts = (page.locator(name).bounding_box() for name in ("#stage", "#parts"))
    for start, length in ("x", "width"), ("y", "height"):
        assert 0 <= parts[start] - stage[start] <= stage[length] - parts[length]
    sizes = page.locator("#parts text").evaluate_all(
        "texts => texts.map(x => x.getAttribute('font-size') * x.getScreenCTM().a)"
    )
    assert min(sizes) >= 20


def test_long_rules_wrap_on_a_phone(opened, survey, dense):
    found = opened(viz.steps(dense.loss), phone=True).evaluate(survey)
    assert found["outOfView"] == found["cutOff"] == found["overlaps"] == []


def test_text_stays_inside_its_card(opened, dense):
    page = opened(viz.steps(dense.loss * Value(-1.234e-100, "WWW重みWWW")))
    page.keyboard.press("End")
    spills = page.locator("[data-name]").evaluate_all(
        "cards => cards.map(x => x.getBBox().width - x.firstChild.getBBox().width)"
    )
    assert len(spills) == 9 and max(spills) < 0.1
