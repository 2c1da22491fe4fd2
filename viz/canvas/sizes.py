"""The places where a picture is shown, and how much of it can be read there."""

from __future__ import annotations

import math
from typing import NamedTuple

from viz.canvas.marks import Scene, moved

SIZES = ("column", "slide", "row")
COLUMN = 824
"""A notebook's column has about 830 pixels, and there a point is a pixel."""
PHONE = 364
"""What the player can show at once on a screen 390 pixels wide, less room for the highlights."""
SCREEN = 1920, 1080
SMALLEST_TEXT = 11
"""Of names and values, in points."""
LEAST_ON_SLIDE = 14
"""In pixels."""
READABLE, LARGEST = 20 / SMALLEST_TEXT, 3.2
"""Scales for a slide: the least that a whole room can read, and the most that looks right."""


class Space(NamedTuple):
    """What a layout should fit in, in points."""

    width: float
    height: float = math.inf


def space(size: str, captioned: bool = False) -> Space:
    if size == "slide":
        below = 150 if captioned else 36  # for the legend, and a step's caption
        return Space(round(SCREEN[0] / READABLE), SCREEN[1] / READABLE - below)
    return Space(COLUMN if size == "column" else math.inf)


def slide_scale(width: float, height: float) -> float:
    return min(SCREEN[0] / width, SCREEN[1] / height, LARGEST)


def on_slide(scene: Scene) -> Scene:
    """In the middle of a 16:9 page. The page grows past a screen before text falls under 11 px."""
    scale = slide_scale(scene.width, scene.height)
    width, height = SCREEN[0] / scale, SCREEN[1] / scale
    marks = moved(scene.marks, (width - scene.width) / 2, (height - scene.height) / 2)
    return Scene(width, height, marks, max(scale, 1))


def text_on_slide(slide: Scene) -> float:
    """The size of its names and values, in pixels, when it fills a screen."""
    return SMALLEST_TEXT * SCREEN[0] / slide.width
