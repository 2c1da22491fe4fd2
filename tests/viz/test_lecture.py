"""Slides and a worksheet for a lecture on a 2-2-2 network."""

import numpy as np
import pytest

import nn
import viz

X, Y = [0.05, 0.1], [0.01, 0.99]


@pytest.fixture
def model():
    return nn.MLP([2, 2, 2], activation="sigmoid", output="sigmoid", seed=0)


@pytest.mark.parametrize(
    ("loss", "formula"),
    [
        (nn.squared_distance, "L = Σ (ŷ − y)²"),
        (lambda p, y: 0.5 * nn.squared_distance(p, y), "L = Σ (ŷ − y)² / 2"),
        (lambda p, y: 3 * nn.mae(p, y), "L = 1.5 × Σ |ŷ − y|"),
        (nn.binary_cross_entropy, "L = Σ [−y·ln p − (1 − y)·ln(1 − p)] / 2"),
    ],
)
def test_a_worksheet_gives_the_formula_of_its_loss(model, texts, loss, formula):
    sheet = viz.draw(loss(model(X), Y), depth="neurons", values="blank", gradients="blank")
    assert formula in texts(sheet.svg)


def test_a_half_is_not_called_a_mean(model):
    half, mean = 0.5 * nn.squared_distance(model(X), Y), nn.mse(model(X), Y)
    assert np.isclose(half.item(), mean.item())
    assert "for the mean" not in str(viz.steps(half, depth="neurons"))
    assert "for the mean" in str(viz.steps(mean, depth="neurons"))


def test_the_update_calls_the_loss_what_the_picture_does(model):
    cost = nn.mse(model(X), Y)
    text = str(viz.steps(cost, depth="neurons", optimizer=nn.SGD(model, lr=0.5)))
    assert "lowers L," in text and "cost" not in text


def test_the_steps_are_the_pages_of_one_pdf(model, tmp_path):
    steps = viz.steps(nn.mse(model(X), Y), depth="neurons", size="slide")
    (path,) = steps.save(tmp_path / "slides.pdf", pages=True)
    assert f"/Count {len(steps)}".encode() in path.read_bytes()
    with pytest.raises(ValueError, match=r"Use \.pdf"):
        steps.save(tmp_path / "slides.png", pages=True)
