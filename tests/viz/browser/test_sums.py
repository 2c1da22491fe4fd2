"""The sums behind a node's gradient, and behind one entry of it."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import autograd
import viz
from autograd import Tensor, Value


def value(text):
    return float(text.replace("−", "-").strip("()"))


@pytest.mark.parametrize(("paths", "seed"), [(5, None), (9, 2.0)])
def test_the_terms_of_a_click_add_up_to_the_total(opened, card, paths, seed):
    x = Value(0.7, "x")
    y = sum((x * k).sin() for k in range(1, paths + 1))
    page = opened(viz.steps(y, seed=seed))
    card(page, "x").press("Enter")
    expect(page.locator("#title")).to_contain_text(f"{paths} paths")
    *terms, total = map(value, page.locator(".numbers").all_text_contents())
    expected = [(seed or 1) * k * np.cos(0.7 * k) for k in range(1, paths + 1)]
    assert [total, sum(terms)] == pytest.approx([sum(expected)] * 2, abs=0.01)
    assert len(terms) == min(paths, 7)


def test_a_click_behind_a_tensor_gives_the_sum_over_its_edges(opened, card):
    k, v = Value(2, "k"), Tensor([1.0, 2.0], "v")
    page = opened(viz.steps((k * v).sum() + k * 5))
    card(page, "k").press("Enter")
    assert sorted(page.locator(".numbers").all_text_contents()) == ["3", "5", "8"]
    card(page, "v").press("Enter")
    expect(page.locator("#sentence")).to_contain_text("Point at an entry")


def read_sum(page):
    """The tip's heading, its (upstream, local) pairs, and each line's result."""
    heading, _, *lines = page.locator("#tip").text_content().splitlines()
    pairs = [re.search(r"(\S+) × (\S+)", line) for line in lines]
    results = [value(line.rpartition("= ")[2]) for line in lines]
    return heading, [tuple(map(value, pair.groups())) for pair in pairs if pair], results


def test_pointing_at_an_entry_shows_its_sum(opened, card, dense):
    page = opened(viz.steps(dense.loss))
    card(page, "W").focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#tip")).to_be_hidden()  # no gradient has come yet
    page.keyboard.press("End")
    page.locator("#fit").click()
    cell = card(page, "W").locator("rect").last.bounding_box()
    page.mouse.move(cell["x"] + cell["width"] / 2, cell["y"] + cell["height"] / 2)
    heading, pairs, results = read_sum(page)
    upstream, X = 1 - dense.h.data**2, dense.X.data
    assert heading == "∂loss/∂W at [1,2]"
    assert np.allclose(pairs, np.transpose([upstream[:, 2], X[:, 1]]), rtol=1e-3)
    assert results[-1] == pytest.approx(upstream[:, 2] @ X[:, 1], rel=1e-3)


@pytest.mark.parametrize("forward", [False, True])
def test_every_entrys_terms_add_up_for_any_op(opened, card, forward):
    x = Tensor([[0.5, -1.0, 0.0], [2.0, 0.3, 1.5]], "x")
    wide = np.random.default_rng(0).normal(size=(3, 11))
    y = x.softmax() * x[0] + np.where(x > 0, x.sqrt(), 0.0) + (x @ wide) ** 2 @ wide.T
    y.label = "y"
    ones = np.ones((2, 3))
    steps = viz.steps(y, seed=ones, **({"mode": "forward", "wrt": x} if forward else {}))
    page = opened(steps)
    page.keyboard.press("End")
    card(page, "y" if forward else "x").focus()
    for total in (steps.totals[y] if forward else autograd.gradients(y, [x], ones)[0]).flat:
        page.keyboard.press("ArrowDown")
        _, pairs, (*terms, shown) = read_sum(page)
        assert shown == pytest.approx(total, rel=1e-3)
        assert sum(terms) == pytest.approx(total, abs=1e-3 * np.abs(terms).sum())
        assert len(terms) - len(pairs) == (0 if forward else 1)  # the many small ones, together
