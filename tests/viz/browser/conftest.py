"""Real browsers, and ways to read the player in one."""

import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from viz.live import output
from viz.player.reel import reel

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="session")
def installed():
    """Finds the first of some programs. Without one the test is skipped, but in CI it fails."""

    def installed(*names):
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            required = os.environ.get("GLASSGRAD_REQUIRE_BROWSER") == "1"
            (pytest.fail if required else pytest.skip)(f"there is no {names[0]} on PATH")
        return path

    return installed


@pytest.fixture(scope="module")
def browser(installed):
    path = installed("chromium", "chromium-browser", "google-chrome", "chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def new_tab(browser):
    """Makes a page that keeps its errors and the addresses that it asks for."""
    contexts = []

    def new_tab(width=1280, height=900, **options):
        size = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=size, reduced_motion="reduce", **options))
        page, errors, requests = contexts[-1].new_page(), [], []
        page.on("console", lambda x: errors.append(x.text) if x.type == "error" else None)
        page.on("pageerror", lambda x: errors.append(str(x)))
        page.on("dialog", lambda x: (errors.append("a dialog opened"), x.dismiss()))
        page.on("request", lambda x: requests.append(x.url))
        return SimpleNamespace(page=page, errors=errors, requests=requests)

    yield new_tab
    for context in contexts:
        context.close()


@pytest.fixture
def opened(new_tab, tmp_path, monkeypatch):
    """Saves something as a file and opens it. The page must make no error and no request."""
    tabs = []

    def opened(shown, *size, phone=False, theme=None, live=True, **options):
        path = tmp_path / f"{len(tabs)}.html"
        with monkeypatch.context() as patch:
            if not live:  # then every number and word in the page was worked out by Python
                patch.setattr(output, "live_reel", lambda film, *_: reel(film, False))
            shown.save(path, theme=theme)
        size = size or ((390, 780) if phone else ())
        tabs.append(new_tab(*size, has_touch=phone, is_mobile=phone, **options))
        page = tabs[-1].page
        page.goto(path.as_uri())
        page.wait_for_selector(".frame")
        page.evaluate("new Promise(x => requestAnimationFrame(() => requestAnimationFrame(x)))")
        return page

    yield opened
    for tab in tabs:
        assert tab.errors == []
        assert [url for url in tab.requests if not url.startswith(("file:", "data:"))] == []


@pytest.fixture
def card():
    return lambda player, name: player.locator(f'[data-name="{name}"]')


@pytest.fixture
def words(card):
    return lambda player, name: card(player, name).locator("text").all_text_contents()


@pytest.fixture(scope="session")
def survey():
    """A JavaScript function that measures every step."""
    return (Path(__file__).parent / "survey.js").read_text().partition("export default ")[2]


@pytest.fixture
def transcript():
    """Each step's caption, each part's words, colours and tip, and what a click on it says."""
    read = """() => {
        const host = document.querySelector("[data-film]");
        const player = host.glassgrad.player ?? host.glassgrad;
        const { caption } = player.ui;
        const lines = [];
        const texts = (x, selector) => [...x.querySelectorAll(selector)].map(x => x.textContent);
        for (let n = 0; n <= player.last; n++) {
            player.go(n);
            lines.push(texts(caption, "b, .term > *, p").join(" | "));
            for (const part of Object.values(player.film.parts)) {
                const tip = player.fill(part.looks.findLast(([from]) => from <= n)[2]);
                const colours = part.element.innerHTML.match(/var\\(--\\w+|dasharray/g) ?? [];
                lines.push([...texts(part.element, "text"), ...colours, tip].join(" | "));
            }
        }
        for (const key of Object.keys(player.film.parts)) {
            player.pick(key);
            lines.push(texts(caption, "b, .term > *, p").join(" | "));
        }
        return lines;
    }"""
    # A page brackets every negative number in a formula, and Python only those that need it.
    return lambda page: [re.sub("[()]", "", line) for line in page.evaluate(read)]


@pytest.fixture
def swipe():
    """Moves fingers over a page, each from one point to another, as a touch screen reports it."""

    def swipe(page, *fingers):
        session = page.context.new_cdp_session(page)
        for k in range(6):
            points = [
                {"id": n, "x": x + (to_x - x) * k / 5, "y": y + (to_y - y) * k / 5}
                for n, ((x, y), (to_x, to_y)) in enumerate(fingers)
            ]
            kind = "touchMove" if k else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    return swipe


@pytest.fixture
def drive(card, words):
    """Works every main control on a player of the five-node graph."""

    def drive(player, keyboard):
        counter = player.locator("#counter")
        expect(counter).to_have_text("1 / 11")
        assert words(player, "c") == ["c = a + b", "value", "∂e/∂c"]
        player.locator("#next").click()
        assert words(player, "c") == ["c = a + b", "value", "5", "∂e/∂c"]
        player.locator("#previous").click()
        expect(counter).to_have_text("1 / 11")
        player.locator("#slider").fill("8")
        assert words(player, "b") == ["b", "value", "2", "∂e/∂b", "5", "1 of 2 uses done"]
        keyboard.press("ArrowRight")
        assert words(player, "b") == ["b", "value", "2", "∂e/∂b", "8"]
        expect(player.locator("#terms")).to_contain_text("5 + 3 = 8")
        keys = ["ArrowLeft", "PageUp", "Home", "ArrowLeft", "PageDown", "End"]
        for key, at in zip(keys, [9, 8, 1, 1, 2, 11]):
            keyboard.press(key)
            expect(counter).to_have_text(f"{at} / 11")
        card(player, "b").click()
        expect(player.locator(".symbols")).to_have_text(["3·1", "5·1", "∂e/∂b"])
        expect(player.locator(".numbers")).to_have_text(["3", "5", "8"])
        lit = player.locator("[data-name]:not(.dim)")
        assert sorted(lit.evaluate_all("xs => xs.map(x => x.dataset.name)")) == [*"bcde"]
        keyboard.press("Escape")
        expect(player.locator(".dim")).to_have_count(0)

    return drive
