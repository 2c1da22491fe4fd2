"""With "predict first" on, nothing tells a number before it is revealed."""

import base64
import re

import pytest
from playwright.sync_api import expect

import viz
from autograd import Value


def test_numbers_are_hidden_until_asked_for(opened, card, words, five):
    page = opened(viz.steps(five.e))
    page.locator("#predict").check()
    page.locator("#slider").fill("9")
    assert page.locator(".numbers").all_text_contents() == ["?"] * 4
    assert len({round(x.bounding_box()["width"]) for x in page.locator(".numbers").all()}) == 1
    card(page, "b").hover()
    expect(page.locator("#tip")).to_contain_text("∂e/∂b: 5")
    assert "8" not in page.locator("#caption").text_content() and "8" not in words(page, "b")
    page.get_by_role("button", name="Reveal").click()
    assert page.locator(".numbers").all_text_contents() == ["3", "1", "3", "5 + 3 = 8"]
    assert "8" in words(page, "b")


@pytest.mark.parametrize("forward", [False, True])
def test_a_click_tells_only_what_has_been_revealed(opened, card, five, forward):
    options = {"mode": "forward", "wrt": five.b} if forward else {}
    page = opened(viz.steps(five.e, predict=True, **options))
    for name in "ae":  # in forward mode, no path reaches a
        card(page, name).click()
        expect(page.locator("#sentence")).to_contain_text("would show the answer")
        expect(page.locator("#title")).to_have_text(name)
        expect(page.locator(".term")).to_have_count(0)
        expect(page.locator(".lit")).to_have_count(1)
    page.keyboard.press("End")
    card(page, "e" if forward else "b").click()
    expect(page.locator(".numbers")).to_have_text(["3", "5", "8"])


def test_no_answer_is_in_what_shows_before_or_without_scripts(texts):
    x = Value(7, "x")
    for predict in True, False:
        html = viz.steps(x**3, predict=predict)._repr_html_()
        (still,) = re.findall('base64,([^"]+)"', html)
        seen = " ".join(texts(base64.b64decode(still))) + html.rpartition("<pre")[2]
        assert ("343" in seen, "147" in seen) == (not predict, not predict)


def test_blanks_are_not_sized_to_their_answers(opened):
    y = Value(1, "x")
    for slope in [1, -12.34, 0.5, 1e-7] * 3:
        y = y * slope
    page = opened(viz.steps(y, predict=True))
    blanks = page.locator("#parts > :not([data-name])", has_text="×").locator("rect")
    widths = blanks.evaluate_all("xs => xs.map(x => x.getAttribute('width'))")
    assert len(widths) == 12 and len(set(widths)) == 1
