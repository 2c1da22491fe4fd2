"""Painting an array as a small grid of colours."""

from __future__ import annotations

import numpy as np

from viz.canvas.marks import Mark, Rect, Text, sign_colour, text_width
from viz.wording.notation import largest, number

MOST_ROWS, MOST_COLUMNS = 6, 8


def heat_map(x: np.ndarray, area: Rect) -> list[Mark]:
    """Colour gives each entry's sign and depth its size. Entries are printed too if they fit."""
    marks: list[Mark] = [area]
    if not x.any():  # a grid of zeros would look like one that is not reached yet
        words = "all 0" if x.size else "empty"
        return [area, Text(area.middle[0], area.middle[1] + 4, words, 11, anchor="middle")]
    grid = _grid(x.astype(float))
    width, height, top = area.width / grid.shape[1], area.height / grid.shape[0], largest(x)
    texts = [number(entry, 2) for entry in grid.flat] if grid.size == x.size and height > 10 else []
    size = _text_size(texts, width, height)
    printed = bool(texts and size)
    for n, ((row, column), entry) in enumerate(np.ndenumerate(grid)):
        cell = Rect(area.x + column * width, area.y + row * height, width, height).grown(-0.4)
        if entry:
            depth = abs(entry) / top if np.isfinite(entry) else 1
            opacity = 0.1 + (0.45 if printed else 0.85) * depth
            marks.append(cell._replace(fill=sign_colour(entry), opacity=opacity))
        if printed:
            x_at, y_at = cell.middle
            marks.append(Text(x_at, y_at + 0.35 * size, texts[n], size, anchor="middle"))
    return marks


def _text_size(texts: list[str], width: float, height: float) -> float:
    """The largest at which each entry fits its cell, or 0 if none can be read."""
    widest = max((text_width(text, 1) for text in texts), default=0)
    roomy = [size for size in (11, 10) if size * widest < width - 1.5 and size + 2 < height]
    return roomy[0] if roomy else 8.5 * (8.5 * widest < width)


def cells(shape: tuple[int, ...], area: Rect) -> list[tuple[tuple[int, ...], Rect]]:
    """Each cell of a heat map, with the index of the entry that it shows."""
    grid = _grid(np.arange(np.prod(shape)).reshape(shape))
    width, height = area.width / grid.shape[1], area.height / grid.shape[0]
    return [
        (
            tuple(map(int, np.unravel_index(entry, shape))),
            Rect(area.x + column * width, area.y + row * height, width, height),
        )
        for (row, column), entry in np.ndenumerate(grid)
    ]


def _grid(x: np.ndarray) -> np.ndarray:
    """The entries that are shown. The last axis goes across, unless it is an image's one channel.

    >>> _grid(np.zeros((1, 4, 5, 1))).shape, _grid(np.zeros((4, 1))).shape
    ((4, 5), (4, 1))
    """
    rows = x.reshape(-1, x.shape[-2 if x.ndim > 3 and x.shape[-1] == 1 else -1])
    return sampled(sampled(rows, MOST_ROWS).T, MOST_COLUMNS).T


def sampled(x: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rows, evenly spread. A NaN or an inf takes the place of its neighbours.

    >>> sampled(np.array([[1.0], [2.0], [3.0], [np.nan]]), 2).ravel()
    array([ 1., nan])
    """
    if len(x) <= most:
        return x
    parts, columns = np.array_split(x, most), np.arange(x.shape[1])
    return np.array([part[np.isfinite(part).argmin(0), columns] for part in parts])
