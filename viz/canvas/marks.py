"""The few marks that every picture is made of, and the colours they can have.

Lengths are in points, from the top left. A colour is a name in a palette, so that one picture
serves both themes.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

Point = tuple[float, float]

MARGIN = 24
NARROWEST = 340

# Blue and orange stay distinct under every common kind of colour blindness. No two names share a
# light colour, since `svg.adaptive` finds each by its colour.
PALETTES = {
    "light": {
        "paper": "#ffffff", "card": "#fefefe", "wash": "#f3f5f8", "ink": "#1b2230",
        "muted": "#5f6978", "line": "#a9b2bf", "positive": "#1f74d0", "negative": "#dd6b0d",
        "alarm": "#b3127c", "focus": "#ffd84d", "parameter": "#e4f2e7",
    },
    "dark": {
        "paper": "#15181e", "card": "#20252e", "wash": "#1b1f27", "ink": "#eef1f6",
        "muted": "#a3adbc", "line": "#5c6675", "positive": "#58a6ff", "negative": "#ff9a42",
        "alarm": "#ff7ac8", "focus": "#7d6410", "parameter": "#1f3328",
    },
}  # fmt: skip


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str = ""
    stroke: str = ""
    radius: float = 0
    opacity: float = 1
    """Of the fill."""
    dashed: bool = False

    @property
    def middle(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def grown(self, by: float) -> Rect:
        return Rect(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)


class Curve(NamedTuple):
    points: list[Point]
    """A start, then three points for each cubic Bézier piece."""
    stroke: str
    width: float = 1
    dashed: bool = False


class Polygon(NamedTuple):
    points: list[Point]
    fill: str


class Text(NamedTuple):
    x: float
    y: float
    """Of the baseline."""
    text: str
    size: float = 12
    fill: str = "ink"
    anchor: str = "start"
    bold: bool = False


Mark = Rect | Curve | Polygon | Text


class Scene(NamedTuple):
    width: float
    height: float
    marks: list[Mark]
    scale: float = 1
    """Pixels to the point."""


def straight(start: Point, end: Point) -> list[Point]:
    """A line, as the points of a `Curve`."""
    return [start, start, end, end]


def moved(marks: Iterable[Mark], dx: float, dy: float) -> list[Mark]:
    return [
        mark._replace(x=mark.x + dx, y=mark.y + dy)
        if isinstance(mark, Rect | Text)
        else mark._replace(points=[(x + dx, y + dy) for x, y in mark.points])
        for mark in marks
    ]


def badge(text: str, x: float, y: float, colour: str) -> list[Mark]:
    """A few words on a small coloured tag, with its middle at a point."""
    width = text_width(text, 10, True) + 10
    return [
        Rect(x - width / 2, y - 7, width, 14, colour, radius=7),
        Text(x, y + 3.5, text, 10, "paper", "middle", bold=True),
    ]


def strength(x: float, top: float) -> float:
    """From 0 to 1: how large a number is next to the largest in the picture."""
    return np.sqrt(np.minimum(abs(x) / top, 1)) if top and np.isfinite(x) else 0.0


def sign_colour(x: float) -> str:
    return "alarm" if not np.isfinite(x) else "positive" if x > 0 else "negative" if x else "line"


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, bold: bool = False) -> float:
    """A generous guess. Measuring a real font would give each machine its own layout."""
    return size * sum(_letter_width(c) * (1.08 if bold and c.isalpha() else 1) for c in text)


def _letter_width(c: str) -> float:
    if c in " .,":
        return 0.3
    if c in ":;'|!/\\()[]ijltfrI":
        return 0.34
    if c in "⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉·′":
        return 0.42
    if c in "mwMW@%…→" or unicodedata.east_asian_width(c) in "WF":
        return 1.0
    return 0.74 if c.isupper() or c == "&" else 0.58 if c.isascii() or c in "∂−×ᵀŷδ" else 0.75


def wrapped(text: str, size: float, width: float) -> list[str]:
    """`text` in lines no wider than `width`, where spaces allow."""
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
