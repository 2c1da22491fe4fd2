"""The player inside a real JupyterLab, and in what it exports."""

import io
import json
import os
import secrets
import subprocess
import sys
import time

import nbconvert
import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

import viz

DARK = "rgb(21, 24, 30)"


@pytest.fixture
def lab(browser, tmp_path):
    """The address of a notebook with three outputs, in a JupyterLab of this test's own."""
    setup = "import viz\nfrom autograd import Value\na, b = Value(3), Value(2)\n"
    cells = [setup + "c = a + b; d = b + 1; e = c * d\nviz.steps(e)", "viz.steps(e)"]
    cells.append("import nn\nviz.playground(nn.MLP([1, 3, 1]), [0.0, 1.0], [1.0, 0.0])")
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


def test_two_players_and_a_playground_in_jupyterlab(lab, new_tab, drive, tmp_path):
    tab = new_tab(1200, 2400)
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
    expect(page.locator(".jp-OutputArea pre").first).to_be_hidden()

    drive(first, page.keyboard)
    expect(second.locator("#counter")).to_have_text("1 / 11")
    drive(second, page.keyboard)
    page.keyboard.press("Home")
    expect(first.locator("#counter")).to_have_text("11 / 11")
    page.keyboard.type("abdd")  # in a notebook, these would add and delete cells
    expect(page.locator(".jp-Cell")).to_have_count(3)

    page.keyboard.press("Control+s")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
    assert "glassgrad-player" in (tmp_path / "two.ipynb").read_text(encoding="utf-8")
    first.locator("#previous").click()
    page.keyboard.press("Escape")  # the keys are the notebook's again
    page.keyboard.press("a")
    expect(page.locator(".jp-Cell")).to_have_count(4)
    second.locator("#next").click()
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-InputPrompt").nth(2)).to_have_text("[4]:", timeout=60_000)
    expect(second.locator("#counter")).to_have_text("1 / 11")

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    second.locator("#next").click()
    expect(second.locator("#counter")).to_have_text("2 / 11")
    second.locator("#typed").press_sequentially("1")  # to a notebook, 1 makes a cell a heading
    expect(page.locator(".jp-MarkdownCell")).to_have_count(0)
    playground = page.locator(".glassgrad-playground")
    playground.locator("#step").click()
    expect(playground.locator("#status")).to_have_text("epoch 1, step 1")
    page.evaluate(
        "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
    )
    expect(first.locator(".frame")).to_have_css("background-color", DARK, timeout=60_000)
    expect(playground.locator(".frame")).to_have_css("background-color", DARK)
    assert tab.errors == []
    home = lab.partition("/lab")[0]
    assert [url for url in tab.requests if not url.startswith((home, "data:", "blob:"))] == []


@pytest.mark.parametrize("sanitized", [True, False])
def test_an_export_shows_the_player_or_the_steps_and_never_source(new_tab, five, sanitized):
    steps = viz.steps(five.e)
    output = nbformat.v4.new_output("display_data", {"text/html": steps._repr_html_()})
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=[output])])
    html, _ = nbconvert.HTMLExporter(sanitize_html=sanitized).from_notebook_node(notebook)
    page = new_tab(offline=True).page  # an export asks for MathJax, which this does not need
    page.route("**/*", lambda route: route.abort())
    page.set_content(html)
    if sanitized:
        seen = page.locator("body").inner_text()
        assert str(steps) in seen and len(seen) < len(str(steps)) + 200
    else:
        page.locator("#next").click()
        expect(page.locator("#counter")).to_have_text("2 / 11")


def test_drawings_in_jupyterlab_keep_their_size_and_follow_its_theme(lab, new_tab, tmp_path):
    notebook = nbformat.read(tmp_path / "two.ipynb", 4)
    notebook.cells[
        0
    ].source = "import nn, viz\nloss = nn.mse(nn.MLP([2, 8, 8, 1])([[1, 2]]), [0])\nviz.draw(loss)"
    notebook.cells[1].source = 'viz.draw(loss, size="row")'
    nbformat.write(notebook, tmp_path / "two.ipynb")
    page = new_tab(1200, 3200).page
    page.set_default_timeout(120_000)
    page.goto(lab)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")
    column, row = (page.locator(".jp-OutputArea img").nth(n) for n in range(2))
    row.wait_for()
    measure = """async (x) => (await x.decode(),
        [x.clientWidth / x.naturalWidth, x.parentNode.scrollWidth > x.parentNode.clientWidth])"""
    assert column.evaluate(measure) == [1, False] and row.evaluate(measure) == [1, True]

    def paper():
        return Image.open(io.BytesIO(column.screenshot())).convert("RGB").getpixel((4, 4))

    assert paper() == (255, 255, 255)
    page.evaluate(
        "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
    )
    page.wait_for_selector("body[data-jp-theme-light=false]", state="attached")
    page.wait_for_selector("#jupyterlab-splash", state="detached")
    assert f"rgb{paper()}" == DARK


@pytest.mark.parametrize("sanitized", [True, False])
def test_an_export_keeps_a_drawing(new_tab, five, sanitized):
    data, metadata = viz.draw(five.e)._repr_mimebundle_()
    output = nbformat.v4.new_output("display_data", data, metadata=metadata)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=[output])])
    html, _ = nbconvert.HTMLExporter(sanitize_html=sanitized).from_notebook_node(notebook)
    page = new_tab(offline=True).page
    page.route("**/*", lambda route: route.abort())
    page.set_content(html)
    assert page.locator(".jp-OutputArea img").evaluate("x => x.naturalWidth") > 500
    assert len(page.locator("body").inner_text()) < 50
