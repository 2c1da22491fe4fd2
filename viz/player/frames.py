"""A film as still pictures."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable

from viz.canvas import captions, legend, sizes
from viz.canvas.marks import NARROWEST, Rect, Scene, moved
from viz.player.film import Film, Part


def still(film: Film, n: int, focus: Iterable[Part] = (), width: float = NARROWEST) -> Scene:
    """The picture after step `n`, with its legend, in the middle of at least this width."""
    width, height = max(film.size[0], width), film.size[1]
    marks = [mark for part in focus for mark in film.glow(part)]
    marks += [mark for part in film.parts for mark in film.paint(part, n)]
    below, height = legend.paint(film.legend, (), height, width)
    return Scene(width, height, moved(marks, (width - film.size[0]) / 2, 0) + below)


def captioned(film: Film, size: str) -> list[Scene]:
    """A picture of each step with its caption, all of one size."""
    unbroken = max(map(captions.width, film.steps))
    width = max(film.size[0], NARROWEST, min(unbroken, sizes.space(size).width))
    picture, caption = _heights(film, width)
    height, scale = picture + caption, 1.0
    if size == "slide":
        # The narrowest page on which all fits. A wider one also gives a lower caption.
        shape = sizes.SCREEN[1] / sizes.SCREEN[0]
        low = math.ceil(width)
        widths = range(max(low, round(sizes.SCREEN[0] / sizes.LARGEST)), 1_000_000)
        width = widths[bisect_left(widths, True, key=lambda x: sum(_heights(film, x)) <= x * shape)]
        height = width * shape
        picture, caption = _heights(film, width)
        scale = max(sizes.SCREEN[0] / width, 1)
    scenes = []
    for n, step in enumerate(film.steps):
        marks = moved(
            still(film, n, film.focus(n), width).marks, 0, (height - picture - caption) / 2
        )
        words, _ = captions.paint(step, f"{n + 1} / {len(film.steps)}", width)
        marks += moved([Rect(0, 0, width, caption, "wash"), *words], 0, height - caption)
        scenes.append(Scene(width, height, marks, scale))
    return scenes


def _heights(film: Film, width: float) -> tuple[float, float]:
    """Of the picture with its legend, and of the tallest caption."""
    caption = max(captions.paint(step, "", width)[1] for step in film.steps)
    return legend.paint(film.legend, (), film.size[1], width)[1], caption
