"""A film as the data that `scripts/player.js` plays: each look of each part, and each caption."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from autograd import Node
from viz.calculus.passes import Step
from viz.canvas import legend, svg
from viz.canvas.marks import PALETTES, Mark
from viz.player import entry_sums, page
from viz.player.chains import Chains
from viz.player.film import Film, Part
from viz.player.graph_film import GraphFilm

THEMED = {name: f"var(--{name})" for name in PALETTES["light"]}
WORDS = {
    "hint": "← → to step · click a node for its sum",
    "pan": "Drag the picture to see the rest, or press Fit",
    "back": "Esc to go back",
    "secret": "Its sum would show the answer. It appears after you have revealed that step.",
}

Writer = Callable[[Callable[[Any], Any]], Any]
"""Runs a function of a film, and returns what it wrote. A live page's runs it on other numbers."""


def themed(marks: Iterable[Mark]) -> str:
    """SVG whose colours follow the page's theme."""
    return svg.elements(marks, THEMED)


def reel(film: Film, predict: bool, write: Writer | None = None) -> dict[str, Any]:
    write = write or (lambda say: say(film))
    parts: dict[str, dict[str, Any]] = {
        part.key: {"glow": themed(film.glow(part)), "looks": [], "name": getattr(part, "name", "")}
        for part in film.parts
    }
    steps = []
    for n in range(len(film.steps)):
        for part in film.changed(n):
            look = n, write(partial(_look, part, n)), write(partial(_detail, part, n))
            parts[part.key]["looks"].append(look)
        focus = [part.key for part in film.focus(n)]
        steps.append(
            {"phase": film.steps[n].phase, "focus": focus, "caption": write(partial(_step, n))}
        )
    of_graph = isinstance(_passes(film), GraphFilm)
    entries = [*film.legend, *[("partial", "not final yet")] * of_graph]
    return {
        "template": page.read("player/player.html"),
        "words": WORDS,
        "size": film.size,
        "legend": [
            (icon and themed([legend.icon_mark(icon, 1, 7)]), meaning) for icon, meaning in entries
        ],
        "parts": parts,
        "flows": _add_sums(film, parts, write) if of_graph else [],
        "steps": steps,
        "predict": predict,
    }


def _passes(film: Film) -> Any:
    """A film without any update that follows it."""
    return getattr(film, "passes", film)


def _add_sums(whole: Film, parts: dict[str, Any], write: Writer) -> list[tuple[str, str, str]]:
    """Give each node the sum behind its derivative. Returns the flows that light its paths."""
    film = _passes(whole)
    chains = Chains(film)
    for node, box in film.diagram.box_of.items():
        caption = write(partial(_chain, chains, node))
        parts[box.key]["chain"] = {"final": chains.final(node), "caption": caption}
    for key, cells in entry_sums.gradient_cells(film).items():
        wiped = [(n, "") for n, *_ in parts[key]["looks"] if n >= len(film.steps)]  # by an update
        parts[key]["cells"] = [
            {"place": [round(x, 1) for x in cell[:4]], "sums": sums + wiped} for cell, sums in cells
        ]
    return chains.flows


def _look(part: Part, n: int, film: Film) -> str:
    return themed(film.paint(part, n))


def _detail(part: Part, n: int, film: Film) -> str:
    return film.detail(part, n)


def _step(n: int, film: Film) -> dict[str, Any]:
    return _caption(film.tell(n))


def _chain(chains: Chains, node: Node, film: Film) -> dict[str, Any]:
    return _caption(chains.tell(_passes(film), node))


def _caption(step: Step) -> dict[str, Any]:
    return {name: getattr(step, name) for name in ("title", "terms", "sentence", "question")}
