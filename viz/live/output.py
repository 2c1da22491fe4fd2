"""The player for one film, as HTML."""

from __future__ import annotations

from viz.canvas import svg
from viz.canvas.marks import PALETTES
from viz.live.bench import live_reel
from viz.player import frames, page
from viz.player.film import Film
from viz.wording.naming import Names

STYLES = ["player/frame.css", "player/player.css", "live/bench.css"]
PLAYER = page.Kind("player", "live/scripts/main.js", STYLES)
MOST_STILL_MARKS = 8000
MOST_TOLD_STEPS = 30


def document(film: Film, names: Names, predict: bool, theme: str | None) -> str:
    return page.document(player(film, names, predict, theme), film.description, theme)


def player(film: Film, names: Names, predict: bool, theme: str | None = None) -> str:
    """Its still shows the end of the pass, unless that is to be predicted."""
    scene = frames.still(film, 0 if predict else len(film.steps) - 1)
    if len(scene.marks) > MOST_STILL_MARKS:  # many heat maps would be most of the file
        scene = frames.still(film, 0)
    image = svg.image_tag(svg.document(scene, PALETTES[theme or "light"]), film.description)
    told = [f"{n}. {step}" for n, step in enumerate(film.steps[:1] if predict else film.steps, 1)]
    text = "\n\n".join(told if len(told) <= MOST_TOLD_STEPS else [told[0], "…", told[-1]])
    return page.embedded(
        PLAYER,
        live_reel(film, names.root, names[names.root], predict),
        page.Fallback(film.description, image, text),
    )
