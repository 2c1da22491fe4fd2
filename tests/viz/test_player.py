"""The player in a real browser, as a saved file and inside JupyterLab."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

import viz
from autograd import Value

LIGHT, DARK = "rgb(255, 255, 255)", "rgb(21, 24, 30)"


@pytest.fixture
def opened(tab, tmp_path):
    def opened(steps):
        (path,) = steps.save(tmp_path / "steps.html")
        tab.page.goto(path.as_uri())
        tab.page.wait_for_selector("#next")
        return tab.page

    yield opened
    assert tab.errors == []
    assert [url for url in tab.requests if not url.startswith(("file:", "data:"))] == []


def card(player, name):
    return player.locator(f'[data-name="{name}"]')


def words(player, name):
    return card(player, name).locator("text").all_text_contents()


def places(player):
    frames = player.locator("[data-name] > rect:first-child").all()
    return [x.bounding_box() for x in [*frames, player.locator("#caption")]]


def drive(player, keyboard):
    """Work every main control on a player of the five-node graph."""
    counter = player.locator("#counter")
    expect(counter).to_have_text("1 / 11")
    assert words(player, "c") == ["c = a + b", "value", "∂e/∂c"]
    player.locator("#next").click()
    assert words(player, "c") == ["c = a + b", "value", "5", "∂e/∂c"]
    player.locator("#previous").click()
    expect(counter).to_have_text("1 / 11")
    player.locator("#slider").fill("8")
    assert words(player, "b") == ["b", "value", "2", "∂e/∂b", "3", "1 of 2 uses done"]
    keyboard.press("ArrowRight")
    assert words(player, "b") == ["b", "value", "2", "∂e/∂b", "8"]
    expect(player.locator("#terms")).to_contain_text("3 + 5 = 8")
    for key, at in ("ArrowLeft", 9), ("Home", 1), ("ArrowLeft", 1), ("End", 11):
        keyboard.press(key)
        expect(counter).to_have_text(f"{at} / 11")
    card(player, "b").click()
    expect(player.locator("#terms")).to_have_text("∂e/∂b = 3·1 + 5·1 = 8")
    lit = player.locator("[data-name]:not(.dim)").evaluate_all("xs => xs.map(x => x.dataset.name)")
    assert sorted(lit) == ["b", "c", "d", "e"]
    keyboard.press("Escape")
    expect(player.locator(".dim")).to_have_count(0)


def test_buttons_keys_slider_and_a_click(opened, five):
    page = opened(viz.steps(five.e))
    before = places(page)
    drive(page, page.keyboard)
    assert places(page) == before
    five.e.backward()
    assert all(float(words(page, x.label)[-1]) == x.grad for x in vars(five).values())


def test_play_runs_to_the_end_and_stops(opened, tab, five):
    tab.page.clock.install()
    page = opened(viz.steps(five.e))
    page.keyboard.press(" ")
    expect(page.locator("#play")).to_have_text("Pause")
    page.clock.run_for(60_000)
    expect(page.locator("#counter")).to_have_text("11 / 11")
    expect(page.locator("#play")).to_have_text("Play")


def test_predict_first_hides_numbers_until_asked(opened, five):
    page = opened(viz.steps(five.e))
    page.locator("#predict").check()
    page.locator("#slider").fill("9")
    assert page.locator(".numbers").all_text_contents() == ["?"] * 4
    card(page, "b").hover()
    expect(page.locator("#tip")).to_contain_text("∂e/∂b: 3")
    assert "8" not in page.locator("#caption").text_content() and "8" not in words(page, "b")
    page.get_by_role("button", name="Reveal").click()
    assert page.locator(".numbers").all_text_contents() == ["5", "1", "5", "3 + 5 = 8"]
    assert "8" in words(page, "b")


def test_forward_mode_plays_on_the_same_picture(opened, five):
    in_reverse = places(opened(viz.steps(five.e)))
    page = opened(viz.steps(five.e, mode="forward", wrt=five.b))
    page.keyboard.press("End")
    assert places(page) == in_reverse
    assert words(page, "e")[-2:] == ["∂e/∂b", "8"] and words(page, "a")[-2:] == ["∂a/∂b", "0"]


def test_the_view_follows_the_step_and_can_be_moved(opened, xor):
    steps = viz.steps(xor.loss, depth="scalars", model=xor.model)
    page = opened(steps)
    page.emulate_media(reduced_motion="reduce")
    weight = card(page, "hidden.weight[0,0]")
    arrival = next(n for n, x in enumerate(steps) if x.node.label == "hidden.weight[0,0]")
    page.locator("#slider").fill(str(arrival))
    expect(weight).to_be_in_viewport(ratio=1)
    near = weight.bounding_box()
    assert near["height"] > 60
    page.mouse.move(600, 300), page.mouse.down(), page.mouse.move(650, 320), page.mouse.up()
    assert weight.bounding_box()["x"] == pytest.approx(near["x"] + 50, abs=1)
    expect(page.locator(".dim")).to_have_count(0)
    page.locator("#in").click()
    assert weight.bounding_box()["height"] > near["height"]
    page.locator("#fit").click()
    expect(weight).to_be_in_viewport(ratio=1)
    expect(card(page, "out")).to_be_in_viewport(ratio=1)


def test_a_tall_graph_opens_large_enough_to_read(opened, tab):
    y = Value(1, "x")
    for _ in range(12):
        y = y.sin()
    tab.page.emulate_media(reduced_motion="reduce")
    tab.page.set_viewport_size({"width": 1200, "height": 720})
    page = opened(viz.steps(y, direction="BT"))
    expect(card(page, "x")).to_be_in_viewport(ratio=1)
    expect(card(page, "y")).not_to_be_in_viewport()
    assert card(page, "x").bounding_box()["height"] > 60


def test_text_stays_inside_its_card(opened, dense):
    page = opened(viz.steps(dense.loss * Value(-1.234e-100, "WWW重みWWW")))
    page.keyboard.press("End")
    spills = page.locator("[data-name]").evaluate_all(
        "cards => cards.map(x => x.getBBox().width - x.firstChild.getBBox().width)"
    )
    assert len(spills) == 9 and max(spills) < 0.1


def test_it_follows_the_theme(opened, five):
    page = opened(viz.steps(five.e))
    expect(page.locator(".player")).to_have_css("background-color", LIGHT)
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".player")).to_have_css("background-color", DARK)


def test_labels_stay_text(opened, awkward):
    page = opened(viz.steps(Value(1, awkward).exp()))
    assert awkward in page.locator("#parts text").all_text_contents()
    expect(page.locator("#sentence")).to_contain_text(awkward)


def test_without_scripts_the_picture_stays(browser, five):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.set_content(viz.steps(five.e)._repr_html_())
        assert page.locator("img").evaluate("image => image.naturalWidth") > 500
        expect(page.locator("#next")).to_have_count(0)


@pytest.fixture
def lab(browser, tmp_path):
    """The address of a notebook with two players, in a JupyterLab of this test's own."""
    setup = "import viz\nfrom autograd import Value\na, b = Value(3), Value(2)\n"
    cells = [setup + "c = a + b; d = b + 1; e = c * d\nviz.steps(e)", "viz.steps(e)"]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "two.ipynb")
    token = secrets.token_hex(16)
    folders = ["JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME", "JUPYTERLAB_SETTINGS"]
    env = {f"{name}_DIR": str(tmp_path / name) for name in [*folders, "JUPYTERLAB_WORKSPACES"]}
    options = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser",
        "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path,
        env={**os.environ, **env, "JUPYTER_TOKEN": token, "IPYTHONDIR": str(tmp_path / "ipython")},
    )
    try:
        runtime, deadline = tmp_path / "JUPYTER_RUNTIME", time.monotonic() + 120
        while not [*runtime.glob("jpserver-*-open.html")]:  # written after the server's details
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.1)
        port = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/two.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def test_two_players_in_jupyterlab(lab, tab):
    page = tab.page
    page.set_default_timeout(120_000)
    page.goto(lab)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    tab.errors.clear()  # those of JupyterLab's own start
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")
    first, second = (page.locator(".glassgrad-player").nth(n) for n in range(2))
    second.locator("#next").wait_for()
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")

    drive(first, page.keyboard)
    expect(second.locator("#counter")).to_have_text("1 / 11")
    drive(second, page.keyboard)
    page.keyboard.press("Home")
    expect(first.locator("#counter")).to_have_text("11 / 11")
    page.keyboard.type("abdd")  # in a notebook, these would add and delete cells
    expect(page.locator(".jp-Cell")).to_have_count(2)

    page.evaluate(
        "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
    )
    expect(first.locator(".player")).to_have_css("background-color", DARK, timeout=60_000)
    assert tab.errors == []
    home = lab.partition("/lab")[0]
    assert [url for url in tab.requests if not url.startswith((home, "data:", "blob:"))] == []
