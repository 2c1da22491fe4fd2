"""How fast a playground runs in Chromium: `python -m benchmarks.playground`."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import nn
import viz

SECONDS = 5
COUNT = """async seconds => {
    const { trainer } = document.querySelector("[data-film]").glassgrad;
    const [start, epochs] = [performance.now(), trainer.epochs];
    let frames = 0;
    for (; performance.now() < start + 1000 * seconds; frames++) {
        await new Promise(requestAnimationFrame);
    }
    return [frames, trainer.epochs - epochs].map(n => 1000 * n / (performance.now() - start));
}"""


def main() -> None:
    X = np.random.default_rng(0).uniform(-2, 2, (400, 2))
    model = nn.MLP([2, 8, 8, 1], activation="tanh", output="sigmoid", seed=0)
    playground = viz.playground(model, X, 1 * (np.hypot(*X.T) < 1.4), seed=0)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = playground.save(Path(folder, "playground.html"))
        print(f"{path.stat().st_size / 1000:.0f} kB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for speed in "120 epochs/s", "fastest":
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.goto(path.as_uri())
            page.locator("#speed").select_option(label=speed)
            page.locator("#train").click()
            frames, epochs = page.evaluate(COUNT, SECONDS)
            print(f"{speed}: {frames:.0f} frames and {epochs:.0f} epochs a second")
            page.close()


if __name__ == "__main__":
    main()
