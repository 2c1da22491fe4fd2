"""Marks as PNG, PDF and GIF. Graphviz paints them, given as xdot operations on an empty graph."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from viz.canvas import child, svg
from viz.canvas.marks import PALETTES, Curve, Mark, Point, Polygon, Rect, Scene, Text

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_PIXELS = 40_000_000
LONGEST_SIDE = 30_000  # Cairo stops at 32,767 pixels
LONGEST_PAGE = 14_000  # and PDF readers at 14,400 points
MOST_GIF_PIXELS = 400_000_000  # in all frames together


def rendered(scenes: Sequence[Scene], suffix: str, theme: str, scale: float = 2) -> list[bytes]:
    """Each scene as the content of a file. One that is too large is scaled down, never cropped."""
    palette = PALETTES[theme]
    if suffix == ".svg":
        return [svg.document(scene, palette).encode() for scene in scenes]
    jobs = []
    for scene in scenes:
        side, area = max(scene.width, scene.height), scene.width * scene.height
        zoom = min(
            scale if scene.scale == 1 else scene.scale,
            LONGEST_SIDE / side,
            math.sqrt(MOST_PIXELS / area),
        )
        zoom = min(1, LONGEST_PAGE / side) if suffix == ".pdf" else zoom
        width, height = scene.width, scene.height
        marks = [Rect(0, 0, width, height, "paper"), *scene.marks]
        settings = {
            "_background": " ".join(_painted(mark, height, palette) for mark in marks),
            "viewport": f"{zoom * width:.0f},{zoom * height:.0f},{zoom},{width / 2},{height / 2}",
            "bgcolor": palette["paper"],
            "dpi": "72",
            "pad": "0",
            "margin": "0",
        }
        jobs.append(child.Job("graph {}", "nop2", suffix[1:], settings))
    return child.run(jobs)


def animation(scenes: Sequence[Scene], theme: str, seconds: float) -> bytes:
    """An endless GIF that rests on its last frame."""
    most = math.sqrt(MOST_GIF_PIXELS / sum(x.width * x.height for x in scenes))
    scenes, scale = [x._replace(scale=min(x.scale, max(most, 1))) for x in scenes], min(1.5, most)
    frames = map(_in_256_colours, rendered(scenes, ".png", theme, scale))
    durations = [1000 * seconds] * (len(scenes) - 1) + [3000 * seconds]
    gif = io.BytesIO()
    next(frames).save(gif, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
    return gif.getvalue()


def pages(scenes: Sequence[Scene], theme: str) -> bytes:
    """One PDF with a page for each scene. Each is an image, since Graphviz writes only one page."""
    import PIL.Image

    first, *others = (PIL.Image.open(io.BytesIO(png)) for png in rendered(scenes, ".png", theme))
    pdf, options = io.BytesIO(), {"resolution": 144, "quality": 92, "subsampling": 0}
    rest = [image.convert("RGB") for image in others]
    first.convert("RGB").save(pdf, "PDF", save_all=True, append_images=rest, **options)
    return pdf.getvalue()


def small(png: bytes) -> bytes:
    """The same picture in 256 colours, which takes under half the room."""
    file = io.BytesIO()
    _in_256_colours(png).save(file, "PNG")
    return file.getvalue()


def _in_256_colours(png: bytes) -> Image:
    import PIL.Image

    image = PIL.Image.open(io.BytesIO(png)).convert("RGB")
    return image.quantize(method=PIL.Image.Quantize.MAXCOVERAGE)


def _painted(mark: Mark, height: float, palette: Mapping[str, str]) -> str:
    def through(points: list[Point]) -> str:
        return f"{len(points)} " + " ".join(f"{x:.1f} {height - y:.1f}" for x, y in points)

    def pen(colour: str, width: float = 1, dashed: bool = False) -> str:
        style = (
            f"S {_string('dashed' if dashed else 'solid')} S {_string(f'setlinewidth({width})')}"
        )
        return f"c {_string(palette.get(colour, '#00000000'))} {style}"

    if isinstance(mark, Text):
        font = _string(svg.FONTS.replace(" ", "") + " Bold" * mark.bold)
        side = ("start", "middle", "end").index(mark.anchor) - 1
        place = f"{mark.x:.1f} {height - mark.y:.1f} {side} 0"
        return f"{pen(mark.fill)} F {mark.size} {font} T {place} {_string(mark.text or ' ')}"
    if isinstance(mark, Curve):
        return f"{pen(mark.stroke, mark.width, mark.dashed)} B {through(mark.points)}"
    if isinstance(mark, Polygon):
        return f"{pen('')} C {_string(palette[mark.fill])} P {through(mark.points)}"
    fill = f"{palette[mark.fill]}{round(255 * mark.opacity):02x}" if mark.fill else "#00000000"
    return f"{pen(mark.stroke, 1, mark.dashed)} C {_string(fill)} b {through(_outline(mark))}"


def _string(text: str) -> str:
    # A string is its length in bytes, then itself. Graphviz leaves some backslashes out of its
    # count and reads too far, so give it spaces to read.
    return f"{len(text.encode())} -{text}" + " " * text.count("\\")


def _outline(rect: Rect) -> list[Point]:
    """A rounded rectangle as Bézier pieces: a side, then a corner, four times."""
    left, top, right, bottom = rect.x, rect.y, rect.x + rect.width, rect.y + rect.height
    r, handle = rect.radius, 0.45 * rect.radius
    points = [(left + r, top)]
    for x, y, dx, dy in (
        (right, top, 1, 0),
        (right, bottom, 0, 1),
        (left, bottom, -1, 0),
        (left, top, 0, -1),
    ):
        start, end = (x - r * dx, y - r * dy), (x - r * dy, y + r * dx)
        handles = [(x - handle * dx, y - handle * dy), (x - handle * dy, y + handle * dx)]
        points += [points[-1], start, start, *handles, end]
    return points
