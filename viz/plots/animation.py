"""Optimisers' paths, drawn step by step."""

from __future__ import annotations

import base64
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation

from nn.settings import amount, count
from viz.plots.landscapes import PATH


class PathAnimation(FuncAnimation):
    """A Matplotlib animation that also shows itself in a notebook."""

    ax: Any
    frames: int
    dpi: float

    def __repr__(self) -> str:
        return f"<animation of optimisers' paths, {self.frames} frames>"

    def save(self, filename: Any, writer: Any = None, *args: Any, **options: Any) -> None:
        """Write a film. A GIF needs only Pillow; other formats need ffmpeg."""
        gif = Path(filename).suffix.lower() == ".gif"
        super().save(filename, writer or ("pillow" if gif else None), *args, **options)

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "paths.gif")
            self.save(file, dpi=self.dpi)
            data = base64.b64encode(file.read_bytes()).decode()
        plt.close(self.ax.figure)  # or the notebook would add a still copy
        return f'<img alt="optimisers\' paths over a loss" src="data:image/gif;base64,{data}">'


def animate(ax: Any, *, frames: int = 40, interval: float = 120, dpi: float = 80) -> PathAnimation:
    """Set the paths of a `loss_curve`, `loss_contour` or `loss_surface` moving, side by side.

    `.save("paths.gif")` writes it. A long run is sampled more thickly at its start, where most of
    the movement is. `interval` is in milliseconds. `dpi` sets its size in a notebook, and `save`
    takes its own.
    """
    lines = [line for line in ax.lines if (line.get_gid() or "").startswith(PATH)]
    if not lines:
        raise ValueError(
            "these axes have no paths. Call animate(loss_contour(f, nn.minimize(...)))"
        )
    dpi = amount("dpi", dpi, zero=False)
    solid = ax.name == "3d"
    tracks = [np.array(line.get_data_3d() if solid else line.get_data()) for line in lines[::2]]
    last = max(track.shape[1] for track in tracks) - 1
    frames = min(count("frames", frames, least=2), last + 1)
    steps = np.arange(frames) + np.rint(np.linspace(0, 1, frames) ** 3 * (last + 1 - frames))

    def show(step: int) -> list[Any]:
        for track, trail, head in zip(tracks, lines[::2], lines[1::2]):
            so_far = track[:, : step + 1]
            for line, data in ((trail, so_far), (head, so_far[:, -1:])):
                (line.set_data_3d if solid else line.set_data)(*data)
        ax.set_title(f"step {step}", loc="right")
        return lines

    # Lay the figure out once, with the legend pinned, so that nothing jumps between frames.
    show(last)
    ax.figure.draw_without_rendering()
    ax.figure.set_layout_engine(None)
    if legend := ax.get_legend():
        corner = legend.get_window_extent().transformed(ax.transAxes.inverted()).p0
        legend.set_loc(tuple(corner))
    animation = PathAnimation(ax.figure, show, steps.astype(int).tolist(), interval=interval)
    animation.ax, animation.frames, animation.dpi = ax, frames, dpi
    return animation
