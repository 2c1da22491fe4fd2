"""The player's controls, in a saved file."""

import pytest
from playwright.sync_api import expect

import viz
from autograd import Value

LIGHT, DARK = "rgb(255, 255, 255)", "rgb(21, 24, 30)"
FOCUSED = "document.activeElement.shadowRoot?.activeElement?.dataset.name"


def places(player):
    frames = player.locator("[data-name] > rect:first-child").all()
    return [x.bounding_box() for x in [*frames, player.locator("#caption")]]


def test_buttons_keys_slider_and_a_click(opened, drive, words, five):
    page = opened(viz.steps(five.e))
    before = places(page)
    drive(page, page.keyboard)
    page.wait_for_timeout(50)
    assert places(page) == before
    five.e.backward()
    assert all(float(words(page, x.label)[-1]) == x.grad for x in vars(five).values())


def test_play_runs_to_the_end_and_stops(opened, five):
    page = opened(viz.steps(five.e))
    page.clock.install()
    page.keyboard.press(" ")
    expect(page.locator("#play")).to_have_text("Pause")
    page.clock.run_for(60_000)
    expect(page.locator("#counter")).to_have_text("11 / 11")
    expect(page.locator("#play")).to_have_text("Play")


def test_the_keyboard_alone_reaches_every_node_and_its_sum(opened, five):
    page = opened(viz.steps(five.e))
    page.keyboard.press("End")
    reached = []
    while len(reached) < 30 and "e" not in reached:
        page.keyboard.press("Tab")
        reached.append(page.evaluate(FOCUSED))
    assert sorted(filter(None, reached)) == [*"abcde"]
    page.keyboard.press("Shift+Tab")
    expect(page.locator("#tip")).to_contain_text("∂e/∂d: 5")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("1 path from d to e")
    page.keyboard.press("Escape")
    expect(page.locator("#title")).to_have_text("Done")
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement === document.body")
    page.keyboard.press("ArrowLeft")  # a saved page takes keys wherever the focus is
    expect(page.locator("#counter")).to_have_text("10 / 11")


def test_forward_mode_plays_on_the_same_picture(opened, words, five):
    def cards(page):
        return page.locator("[data-name]").evaluate_all("xs => xs.map(x => x.getBBox().x)")

    in_reverse = cards(opened(viz.steps(five.e)))
    page = opened(viz.steps(five.e, mode="forward", wrt=five.b))
    page.keyboard.press("End")
    assert cards(page) == in_reverse
    assert words(page, "e")[-2:] == ["∂e/∂b", "8"] and words(page, "a")[-2:] == ["∂a/∂b", "0"]


def chain(length):
    y = Value(1, "x")
    for _ in range(length):
        y = y.sin()
    y.label = "y"
    return y


def test_a_large_graph_opens_at_its_start_and_can_be_moved(opened, card):
    page = opened(viz.steps(chain(12), direction="BT"), 1280, 720)
    expect(card(page, "x")).to_be_in_viewport(ratio=1)
    expect(card(page, "y")).not_to_be_in_viewport()
    near = card(page, "x").bounding_box()
    page.mouse.move(100, 300), page.mouse.down(), page.mouse.move(150, 280), page.mouse.up()
    assert card(page, "x").bounding_box()["x"] == pytest.approx(near["x"] + 50, abs=1)
    expect(page.locator(".dim")).to_have_count(0)
    page.locator("#in").click()
    assert card(page, "x").bounding_box()["height"] > near["height"]
    page.locator("#fit").click()
    for name in "xy":
        expect(card(page, name)).to_be_in_viewport(ratio=1)


def test_fingers_drag_pinch_and_tap(opened, card, swipe):
    page = opened(viz.steps(chain(12), direction="BT"), phone=True)
    stage, before = page.locator("#stage").bounding_box(), card(page, "v1").bounding_box()
    y = stage["y"] + stage["height"] / 2
    swipe(page, [(30, y), (30, y + 60)])
    assert card(page, "v1").bounding_box()["y"] == pytest.approx(before["y"] + 60, abs=1)
    swipe(page, [(170, y), (150, y)], [(210, y), (230, y)])
    assert card(page, "v1").bounding_box()["width"] == pytest.approx(2 * before["width"], rel=0.02)
    page.locator("#fit").tap()
    card(page, "x").tap()
    expect(page.locator("#tip")).to_contain_text("x, an input")
    expect(page.locator("#tip")).to_be_in_viewport(ratio=1)


def test_it_follows_the_theme_unless_one_was_chosen(opened, five):
    page = opened(viz.steps(five.e))
    expect(page.locator(".frame")).to_have_css("background-color", LIGHT)
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".frame")).to_have_css("background-color", DARK)
    for theme, browsers, colour in ("dark", "light", DARK), ("light", "dark", LIGHT):
        page = opened(viz.steps(five.e), theme=theme, color_scheme=browsers)
        expect(page.locator(".frame")).to_have_css("background-color", colour)


def test_labels_stay_text(opened, awkward):
    page = opened(viz.steps(Value(1, awkward).exp()))
    assert awkward in page.locator("#parts text").all_text_contents()
    expect(page.locator("#sentence")).to_contain_text(awkward)


def test_without_scripts_the_picture_stays(new_tab, five):
    page = new_tab(java_script_enabled=False).page
    page.set_content(viz.steps(five.e)._repr_html_())
    assert page.locator("img").evaluate("image => image.naturalWidth") > 500
    assert page.locator("body").inner_text().strip() == ""
