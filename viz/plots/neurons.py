"""A network as circles and lines, on Matplotlib's axes."""

from __future__ import annotations

from typing import Any

from matplotlib.patches import Circle, FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

import nn
from viz.canvas import marks, sizes
from viz.neurons.still import model_alone
from viz.plots.style import axes, literal

PALETTE = marks.PALETTES["light"]
WIDTH, POINTS_AN_INCH = 640, 96
"""In the picture's points, which are then as large as in `viz.draw(model)`."""


def neurons(model: nn.Module, *, ax: Any = None) -> Any:
    """`viz.draw(model)`, on axes. A line's width is a weight's size, and its colour the sign.

    Where there is room, each line has its weight and each unit its bias.
    """
    width = WIDTH if ax is None else ax.get_window_extent().width * POINTS_AN_INCH / ax.figure.dpi
    scene = model_alone(model, sizes.Space(width)).scene()
    ax = axes(ax, (scene.width / POINTS_AN_INCH, scene.height / POINTS_AN_INCH))
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()
    # Text and lines are sized in printer's points, which must match the axes as they will be.
    ax.figure.draw_without_rendering()
    scale = ax.get_window_extent().width * 72 / ax.figure.dpi / scene.width
    for mark in scene.marks:
        if isinstance(mark, marks.Text):
            side = {"start": "left", "middle": "center", "end": "right"}[mark.anchor]
            font = {"size": 0.9 * mark.size * scale, "weight": "bold" if mark.bold else "normal"}
            ax.text(mark.x, mark.y, literal(mark.text), color=PALETTE[mark.fill], ha=side, **font)
        else:
            ax.add_patch(_patch(mark, scale))
    return ax


def _patch(mark: marks.Rect | marks.Curve | marks.Polygon, scale: float) -> Any:
    if isinstance(mark, marks.Polygon):
        return Polygon(mark.points, facecolor=PALETTE[mark.fill])
    style: dict[str, Any] = {"edgecolor": PALETTE.get(mark.stroke, "none")}
    style["linestyle"] = "--" if mark.dashed else "-"
    if isinstance(mark, marks.Curve):
        path = Path(mark.points, [Path.MOVETO, *[Path.CURVE4] * (len(mark.points) - 1)])
        return PathPatch(path, fill=False, linewidth=mark.width * scale, **style)
    style |= {"facecolor": PALETTE.get(mark.fill, "none"), "linewidth": scale}
    if 2 * mark.radius == mark.width == mark.height:
        return Circle(mark.middle, mark.radius, **style)
    rounded = f"round,pad=0,rounding_size={mark.radius}"
    return FancyBboxPatch((mark.x, mark.y), mark.width, mark.height, boxstyle=rounded, **style)
