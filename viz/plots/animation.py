"""Optimisers' paths, drawn step by step."""

from __future__ import annotations

import base64
import io
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import AbstractMovieWriter, FuncAnimation, writers
from matplotlib.colors import to_rgb
from PIL import Image

from nn.settings import amount, count
from viz.plots.landscapes import PATH

GIF = "glassgrad-gif"


@writers.register(GIF)
class _GifWriter(AbstractMovieWriter):
    """A GIF has 256 colours. Chosen by area, they would leave out those of thin lines and dots."""

    @classmethod
    def isAvailable(cls) -> bool:
        return True

    def setup(self, fig: Any, outfile: Any, dpi: float | None = None) -> None:
        super().setup(fig, outfile, dpi)
        self.images: list[Image.Image] = []

    def grab_frame(self, **options: Any) -> None:
        pixels = io.BytesIO()
        self.fig.savefig(pixels, **{**options, "format": "rgba", "dpi": self.dpi})
        self.images.append(
            Image.frombytes("RGBA", self.frame_size, pixels.getvalue()).convert("RGB")
        )

    def finish(self) -> None:
        lines = {to_rgb(line.get_color()) for ax in self.fig.axes for line in ax.lines}
        # Quantizing takes the mean of similar colours, which would tint the flat areas.
        counted = self.images[0].getcolors(1 << 24) or []
        flat = np.array([colour for _, colour in sorted(counted, reverse=True)[:32]]) / 255
        kept = np.reshape([*flat, *sorted(lines)][:128], (-1, 3)) * 255
        by_area = self.images[-1].quantize(256 - len(kept)).getpalette() or []
        palette = np.rint([*kept, *np.reshape(by_area, (-1, 3))][:256])
        first, *rest = (_in_colours(image, palette) for image in self.images)
        first.save(
            self.outfile, save_all=True, append_images=rest, duration=int(1000 / self.fps), loop=0
        )


def _in_colours(image: Image.Image, palette: np.ndarray) -> Image.Image:
    """Each pixel in the nearest colour. Pillow's own search is rough, and turns white to grey."""
    pixels = np.array(image).reshape(-1, 3)
    _, first, places = np.unique(
        pixels @ [1 << 16, 1 << 8, 1], return_index=True, return_inverse=True
    )
    nearest = np.argmin(np.sum(palette**2, axis=1) - 2.0 * pixels[first] @ palette.T, axis=1)
    result = Image.frombytes("P", image.size, nearest[places].astype(np.uint8).tobytes())
    result.putpalette(palette.astype(np.uint8).tobytes())
    return result


class PathAnimation(FuncAnimation):
    """A Matplotlib animation that also shows itself in a notebook."""

    ax: Any
    frames: int
    dpi: float

    def __repr__(self) -> str:
        return f"<animation of optimisers' paths, {self.frames} frames>"

    def save(self, filename: Any, writer: Any = None, *args: Any, **options: Any) -> None:
        """Write a video. A GIF needs only Pillow; other formats need ffmpeg."""
        gif = Path(filename).suffix.lower() == ".gif"
        super().save(filename, writer or (GIF if gif else None), *args, **options)

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "paths.gif")
            self.save(file, dpi=self.dpi)
            data = base64.b64encode(file.read_bytes()).decode()
        plt.close(self.ax.figure)  # or the notebook would add a still copy
        return f'<img alt="optimisers\' paths over a loss" src="data:image/gif;base64,{data}">'


def animate(ax: Any, *, frames: int = 40, interval: float = 120, dpi: float = 80) -> PathAnimation:
    """Animate the paths of a `loss_curve`, `loss_contour` or `loss_surface`, all together.

    `.save("paths.gif")` writes it. A long run is sampled more densely at its start, where most of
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
