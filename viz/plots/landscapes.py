"""A loss as a curve, a contour map or a surface, with the paths that optimisers took over it.

`f` is the function given to `nn.minimize`. `paths` is one of its results, a list of them or a dict
of named ones; an array of points works too. Without `xlim` and `ylim`, the view fits the paths.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

import autograd
from autograd.transforms import trees
from nn import Minimum
from nn.modules.inputs import as_batch
from nn.optimizers.minimizing import FlatForm
from viz.plots.style import GREY, axes, colour, legend, literal, padded

Function = Callable[[Any], Any]
Limits = tuple[float, float] | None

PATH = "path"
"""Marks the lines that `animate` moves."""
_UNNAMED = {1: ["x"], 2: ["x[0]", "x[1]"]}


def loss_curve(f: Function, paths: Any = (), *, xlim: Limits = None, ax: Any = None) -> Any:
    """A function of one variable."""
    land = _Landscape(f, paths, [xlim])
    x = np.linspace(*land.limits[0], 300)
    heights = land.heights(x[:, None])
    ax = axes(ax)
    ax.plot(x, heights, color=GREY)
    ax.set(xlim=land.limits[0], ylim=padded(heights[np.isfinite(heights)], 0.05))
    ax.set(xlabel=land.names[0], ylabel="loss")
    return land.draw_paths(ax, with_heights=True)


def loss_contour(
    f: Function,
    paths: Any = (),
    *,
    xlim: Limits = None,
    ylim: Limits = None,
    colorbar: bool = True,
    ax: Any = None,
) -> Any:
    """A function of two variables, from above. Darker is higher."""
    land = _Landscape(f, paths, [xlim, ylim])
    x, y, z = land.grid(150)
    # Levels that enclose set shares of the area show a narrow valley as well as its steep sides.
    levels = np.unique(np.nanquantile(z, np.linspace(0, 1, 15) ** 2))
    ax = axes(ax, (6, 4.6))
    if len(levels) > 1:
        greys = [str(shade) for shade in np.linspace(1, 0.72, len(levels) - 1)]
        bands = ax.contourf(x, y, z, levels, colors=greys)
        ax.contour(x, y, z, levels[1:], colors="#999999", linewidths=0.5, linestyles="solid")
        if colorbar:
            ax.figure.colorbar(bands, ax=ax, label="loss", format="%.3g")
    ax.set(xlim=land.limits[0], ylim=land.limits[1], xlabel=land.names[0], ylabel=land.names[1])
    return land.draw_paths(ax, with_heights=False)


def loss_surface(
    f: Function, paths: Any = (), *, xlim: Limits = None, ylim: Limits = None, ax: Any = None
) -> Any:
    """A function of two variables, in three dimensions."""
    if ax is not None and ax.name != "3d":
        raise ValueError('a surface needs 3D axes. Make them with add_subplot(projection="3d")')
    land = _Landscape(f, paths, [xlim, ylim])
    x, y, z = land.grid(40)
    ax = axes(ax, (6, 5), projection="3d")
    ax.computed_zorder = False  # paths lie on the surface, and must not sink into it
    ax.plot_surface(x, y, z, color="#e8e8e8", edgecolor="#aaaaaa", linewidth=0.2, alpha=0.6)
    ax.set(xlim=land.limits[0], ylim=land.limits[1], zlim=padded(z[np.isfinite(z)], 0.01))
    ax.set(xlabel=land.names[0], ylabel=land.names[1], zlabel="loss")
    ax.yaxis.labelpad = ax.zaxis.labelpad = 10
    ax.set_box_aspect(None, zoom=0.85)
    ax.locator_params(nbins=5)
    return land.draw_paths(ax, with_heights=True)


class _Landscape:
    def __init__(self, f: Function, paths: Any, limits: list[Limits]) -> None:
        if isinstance(paths, Minimum | np.ndarray):
            paths = [paths]
        if isinstance(paths, Mapping):
            named = list(paths.items())
        else:
            named = [(getattr(p, "method", f"path {i + 1}"), p) for i, p in enumerate(paths)]
        self.paths = [(name, _points(path)) for name, path in named]
        size = len(limits)
        if any(points.shape[1] != size for _, points in self.paths):
            raise ValueError(
                f"this plot shows {size} of a function's variables, but a path has another number. "
                "Use loss_curve for one, and loss_contour or loss_surface for two"
            )
        found = [path.x for _, path in named if isinstance(path, Minimum)]
        form: Any = found[0] if found else np.zeros(2) if size == 2 else 0.0
        layout = FlatForm(form)
        # A map takes thousands of points, so it is worth compiling.
        self.height = autograd.jit(lambda batch: f(layout.tree(as_batch([batch])[0][0])))
        keyed = isinstance(form, dict) and len(form) == size
        self.names = list(map(literal, form)) if keyed else _UNNAMED[size]
        if not self.paths and None in limits:
            raise ValueError("with no paths to set the view, give xlim (and ylim), as in (-2, 2)")
        self.limits = [
            given or padded(self._in_view()[:, i], 0.2) for i, given in enumerate(limits)
        ]

    def _in_view(self) -> np.ndarray:
        """The points worth framing. A path that diverged would shrink all the rest to a dot."""
        kept = []
        for _, points in self.paths:
            first, last = self.heights(points[[0, -1]])
            kept.append(points if last <= first else points[:4])
        return np.concatenate(kept)

    def heights(self, points: np.ndarray) -> np.ndarray:
        rows = np.arange(len(points))[None]
        with np.errstate(all="ignore"):
            heights = self.height.over_batches([points], rows, 1)[0] if len(points) else rows[0]
        return np.where(np.isfinite(heights), heights, np.nan)

    def grid(self, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        x, y = np.meshgrid(*[np.linspace(*limits, side) for limits in self.limits])
        return x, y, self.heights(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)

    def draw_paths(self, ax: Any, with_heights: bool) -> Any:
        low, high = np.transpose(self.limits)
        widths = _widths([(points - low) / (high - low) for _, points in self.paths])
        for i, (name, points) in enumerate(self.paths):
            steps = len(points) - 1
            # Far outside the view a line shows nothing, and huge numbers overflow the renderer.
            near = np.all(abs(points - low) <= 1e3 * (high - low), axis=1)
            points = points[np.logical_and.accumulate(near)]
            track = [*points.T, self.heights(points)] if with_heights else list(points.T)
            style = {"color": colour(i), "zorder": 3, "marker": "o" if steps <= 60 else ""}
            label = f"{literal(name)}, {steps} steps"
            ax.plot(
                *track, markersize=3, linewidth=widths[i], label=label, gid=f"{PATH} {i}", **style
            )
            head = {"marker": "o", "markeredgecolor": "white", "zorder": 4}
            head["markersize"] = 5.6 + widths[i]
            ax.plot(*[along[-1:] for along in track], gid=f"{PATH} {i} end", **style | head)
        if self.paths:
            legend(ax, framealpha=0.9).set_zorder(5)
        return ax


def _widths(paths: list[np.ndarray]) -> list[float]:
    """A path is drawn wider than any later one that would hide it. The view is from 0 to 1."""
    marks = []
    for points in paths:
        points = np.clip(np.nan_to_num(points), -1, 2)
        along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
        evenly = np.linspace(0, along[-1], 300)
        marks.append(np.column_stack([np.interp(evenly, along, x) for x in points.T]))
    widths = [1.4] * len(paths)
    for under, over in reversed([*combinations(range(len(paths)), 2)]):
        gaps = np.linalg.norm(marks[under][:, None] - marks[over], axis=-1).min(axis=1)
        if np.mean(gaps < 0.005) > 1 / 3:
            widths[under] = max(widths[under], min(widths[over] + 4, 13.4))
    return widths


def _points(path: Any) -> np.ndarray:
    points = path.path if isinstance(path, Minimum) else path
    return np.array([np.concatenate(trees.leaves(point), axis=None) for point in points], float)
