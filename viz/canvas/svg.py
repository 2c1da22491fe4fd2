"""Marks as SVG text."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Mapping
from html import escape

from viz.canvas.marks import PALETTES, Curve, Mark, Point, Polygon, Rect, Scene, Text

FONTS = "Arial, Helvetica, sans-serif"


def elements(marks: Iterable[Mark], palette: Mapping[str, str]) -> str:
    return "".join(_element(mark, palette) for mark in marks)


def document(scene: Scene, palette: Mapping[str, str], style: str = "") -> str:
    width, height = round(scene.width * scene.scale), round(scene.height * scene.scale)
    view = width / scene.scale, height / scene.scale
    body = elements([Rect(0, 0, *view, "paper"), *scene.marks], palette)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {_n(view[0])} {_n(view[1])}" font-family="{FONTS}"'
        f"{style or '>'}{body}</svg>\n"
    )


def adaptive(scene: Scene) -> str:
    """A light picture that turns dark in a page whose colour scheme is dark."""
    light = PALETTES["light"]
    rules = "".join(
        f'.glassgrad [{paint}="{light[name]}"]{{{paint}:{dark}}}'
        for name, dark in PALETTES["dark"].items()
        for paint in ("fill", "stroke")
    )
    style = f' class="glassgrad"><style>@media (prefers-color-scheme:dark){{{rules}}}</style>'
    return document(scene, light, style)


def image_tag(svg: str, description: str) -> str:
    """An `<img>` that holds its own picture, which even an untrusted notebook shows."""
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    return f'<img alt="{escape(description)}" style="max-width:100%;height:auto" src="{source}">'


def _element(mark: Mark, palette: Mapping[str, str]) -> str:
    if isinstance(mark, Text):
        style = f' text-anchor="{mark.anchor}"' * (mark.anchor != "start")
        style += ' font-weight="bold"' * mark.bold
        return (
            f'<text x="{_n(mark.x)}" y="{_n(mark.y)}" font-size="{mark.size:g}" '
            f'fill="{palette[mark.fill]}"{style}>{escape(mark.text)}</text>'
        )
    if isinstance(mark, Polygon):
        return f'<path d="M{_points(mark.points)}z" fill="{palette[mark.fill]}"/>'
    style = f' stroke="{palette[mark.stroke]}"' if mark.stroke else ""
    style += ' stroke-dasharray="4 3"' * mark.dashed
    if isinstance(mark, Curve):
        path = f"M{_points(mark.points[:1])}C{_points(mark.points[1:])}"
        return f'<path d="{path}" fill="none" stroke-width="{_n(mark.width)}"{style}/>'
    style += f' rx="{_n(mark.radius)}"' * bool(mark.radius)
    style += f' fill-opacity="{mark.opacity:.2f}"' if mark.opacity < 1 else ""
    return (
        f'<rect x="{_n(mark.x)}" y="{_n(mark.y)}" width="{_n(mark.width)}" '
        f'height="{_n(mark.height)}" fill="{palette.get(mark.fill, "none")}"{style}/>'
    )


def _n(x: float) -> str:
    return f"{x:.1f}".removesuffix(".0")


def _points(points: list[Point]) -> str:
    return " ".join(f"{_n(x)},{_n(y)}" for x, y in points)
