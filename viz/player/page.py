"""The player as HTML that needs no kernel and no network."""

from __future__ import annotations

import base64
import gzip
import json
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import Any

from viz.canvas import legend, svg
from viz.canvas.marks import PALETTES, Mark
from viz.player import details, frames
from viz.player.film import Film
from viz.player.graph_film import GraphFilm

THEMED = {name: f"var(--{name})" for name in PALETTES["light"]}


def player(film: Film, predict: bool) -> str:
    """A still picture, and a script that puts the player in its place wherever scripts run."""
    # Packed, the data is a tenth of the size, and no label in it can be taken for markup.
    text = json.dumps(_data(film, predict), ensure_ascii=False, separators=(",", ":"))
    packed = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
    scene = frames.still(film, 0 if predict else len(film.steps) - 1)
    still = svg.image_tag(svg.document(scene, PALETTES["light"]), film.description)
    script = _file("camera.js") + _file("player.js")  # in a block, so that it can run many times
    return (
        f'<div class="glassgrad-player" tabindex="0" role="group" '
        f'aria-label="{escape(film.description)}" data-lm-suppress-shortcuts="true" '
        f'data-film="{packed}">{still}</div>\n<script>{{\n{script}}}</script>'
    )


def document(body: str, title: str, scheme: str) -> str:
    """A whole page. `scheme` is "light", "dark", or "light dark" to follow the browser."""
    before, _, after = _file("page.html").partition("{player}")
    return before.replace("{scheme}", scheme).replace("{title}", escape(title)) + body + after


def _file(name: str) -> str:
    return files("viz.player").joinpath(name).read_text(encoding="utf-8")


def _themed(marks: Iterable[Mark]) -> str:
    return svg.elements(marks, THEMED)


def _data(film: Film, predict: bool) -> dict[str, Any]:
    parts: dict[str, dict[str, Any]] = {
        part.key: {"glow": _themed(film.glow(part)), "looks": [], "name": getattr(part, "name", "")}
        for part in film.parts
    }
    for n in range(len(film.steps)):
        for part in film.changed(n):
            parts[part.key]["looks"].append((n, _themed(film.paint(part, n)), film.detail(part, n)))
    flows = []
    if isinstance(film, GraphFilm):
        box_of, wire_of = film.diagram.box_of, film.diagram.wire_of
        for node, paths in details.on_click(film.narrator, film.steps).items():
            parts[box_of[node].key]["paths"] = paths
        # Each flow is a wire and the boxes that it goes from and to, in the order of the pass.
        flows = [
            (wire_of[step.edge].key, box_of[step.source].key, box_of[step.node].key)
            for step in film.steps
            if step.uses and step.edge and step.source is not None
        ]
    steps = [
        {"focus": [part.key for part in film.focus(n)], "terms": step.terms}
        | {name: getattr(step, name) for name in ("phase", "title", "sentence", "question")}
        for n, step in enumerate(film.steps)
    ]
    key = [*film.key, ("partial", "not final yet")]
    return {
        "template": _file("player.html"),
        "style": _file("player.css"),
        "palettes": PALETTES,
        "size": film.size,
        "key": [(_themed([legend.icon_mark(icon, 1, 7)]), meaning) for icon, meaning in key],
        "parts": parts,
        "flows": flows,
        "steps": steps,
        "predict": predict,
    }
