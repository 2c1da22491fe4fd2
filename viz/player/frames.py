"""A film as still pictures."""

from __future__ import annotations

from collections.abc import Iterable

from viz.canvas import captions, legend
from viz.canvas.marks import NARROWEST, Scene
from viz.player.film import Film, Part


def still(film: Film, n: int, focus: Iterable[Part] = ()) -> Scene:
    """The picture after step `n`, with its legend."""
    width, height = max(film.size[0], NARROWEST), film.size[1]
    marks = [mark for part in focus for mark in film.glow(part)]
    marks += [mark for part in film.parts for mark in film.paint(part, n)]
    below, height = legend.paint(film.key, (), height, width)
    return Scene(width, height, marks + below)


def captioned(film: Film) -> list[Scene]:
    """A picture of each step with its caption, all of one size."""
    width = max(film.size[0], NARROWEST, *map(captions.width, film.steps))
    scenes = []
    for n, step in enumerate(film.steps):
        _, height, marks = still(film, n, film.focus(n))
        caption = captions.paint(step, f"{n + 1} / {len(film.steps)}", height, width)
        scenes.append(Scene(width, height + captions.HEIGHT, marks + caption))
    return scenes
