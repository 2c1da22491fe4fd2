"""Inside models of images and text: filters, feature maps and attention weights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

import nn
from autograd.graph.modes import read_only
from nn.modules.summaries import LayerCall, layer_calls
from nn.settings import count
from viz.plots.style import axes, literal

MOST_TILES, MOST_LABELS = 64, 40
Layer = nn.Module | str | None
"""A layer of the model, or its path. None is the first that suits."""


def filters(
    model: nn.Module, layer: Layer = None, *, channel: int | None = None, ax: Axes | None = None
) -> Axes:
    """A convolution's weights, with a tile for each output channel.

    With three input channels they are shown as red, green and blue. Otherwise, or if `channel` is
    given, a tile has the weights for one input channel. A `Conv1d` has all its channels in a tile.
    """
    kinds = nn.Conv1d, nn.Conv2d
    found = [(path, x) for path, x in model.named_modules() if isinstance(x, kinds)]
    path, convolution = found[_place(found, layer, "convolution")]
    tiles, title = np.moveaxis(convolution.weight.peek(), -1, 0), f"{path} filters"
    limit, inputs = np.abs(tiles).max() or 1, tiles.shape[-1]
    if tiles.ndim == 3:
        tiles, title = tiles.swapaxes(1, 2), f"{title}: input channels down, time across"
    elif inputs == 3 and channel is None:
        tiles, title = 0.5 + tiles / (2 * limit), f"{title}, in colour (grey is 0)"
    else:
        tiles = tiles[..., _index("channel", channel or 0, inputs)]
        title += f", for input channel {channel or 0} of {inputs}" * (inputs > 1)
    return _mosaic(ax, tiles, title, "weight", signed=True)


def feature_maps(
    model: nn.Module, X: Any, layer: Layer = None, *, example: int = 0, ax: Axes | None = None
) -> Axes:
    """A layer's output for one image of the batch `X`, with a tile for each channel."""
    calls = [x for x in layer_calls(model, X) if getattr(x.output, "ndim", 0) in (3, 4)]
    if layer is None:
        calls = [x for x in calls if isinstance(x.layer, nn.Conv2d)]
    call = _call(calls, layer, "layer that gives images")
    maps = np.moveaxis(_one(call.output.peek(), example), -1, 0)
    title = f"{call.path} {call.layer!r}, by channel"
    return _mosaic(ax, maps, title, "output", signed=bool(maps.min() < 0))


def attention_weights(
    model: nn.Module,
    X: Any,
    layer: Layer = None,
    *,
    example: int = 0,
    tokens: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """For one sequence of the batch `X`, how much each position takes from each, by head."""
    if isinstance(layer, nn.TransformerBlock):
        layer = layer.attention
    calls = [x for x in layer_calls(model, X) if isinstance(x.layer, nn.Attention)]
    if any(x.path == f"{layer}.attention" for x in calls):
        layer = f"{layer}.attention"
    call = _call(calls, layer, "attention layer")
    with read_only():
        weights = _one(call.layer.weights(*call.inputs, **call.options).peek(), example)
    heads, queries, keys = weights.shape
    if tokens is not None and len(tokens) != queries:
        raise ValueError(
            f"there are {queries} positions but {len(tokens)} tokens. Give one for each"
        )
    columns = heads if heads < 3 else math.ceil(math.sqrt(heads))
    ax = axes(ax, (7.5, 1.5 + 5.5 * min(1, math.ceil(heads / columns) / columns)))
    corners, images = _tiles(ax, weights, columns, "head ", cmap="Blues", vmin=0, vmax=1)
    words = range(queries) if tokens is None else tokens
    names = [literal(x).replace(" ", "␣").replace("\n", "↵") for x in words]
    key_names = names if keys == queries else list(map(str, range(keys)))
    lefts, tops = [sorted(set(x)) for x in zip(*corners)]
    long_words = max(map(len, key_names)) > 2
    ax.set_xticks(*_ticks(lefts, key_names), rotation=90 if long_words else 0, fontsize=9)
    ax.set_yticks(*_ticks(tops, names), fontsize=9)
    ax.tick_params(length=0)
    ax.set(xlabel="key: the position that is looked at", ylabel="query: the position that looks")
    return _finished(ax, images[0], f"{call.path} weights", "weight")


def _ticks(starts: list[float], names: list[str]) -> tuple[list[float], list[str]]:
    places = range(0, len(names), math.ceil(len(starts) * len(names) / MOST_LABELS))
    ticks = [start + i + 0.5 for start in starts for i in places]
    return ticks, [names[i] for i in places] * len(starts)


def _place(found: Sequence[tuple[str, Any]], layer: Layer, kind: str) -> int:
    if not found:
        raise ValueError(f"the model has no {kind}, so there is nothing to show")
    for i, (path, module) in enumerate(found):
        if layer is None or layer is module or layer == path:
            return i
    paths = ", ".join(dict.fromkeys(repr(path) for path, _ in found))
    raise ValueError(f"{layer!r} is not a {kind} in this model. Choose from {paths}")


def _call(calls: list[LayerCall], layer: Layer, kind: str) -> LayerCall:
    return calls[_place([(x.path, x.layer) for x in calls], layer, kind)]


def _index(name: str, index: int, length: int) -> int:
    if count(name, index, least=0) >= length:
        raise ValueError(f"{name} must be from 0 to {length - 1}, not {index}")
    return index


def _one(array: np.ndarray, example: int) -> np.ndarray:
    batch = array if array.ndim == 4 else array[None]
    return batch[_index("example", example, len(batch))]


def _mosaic(ax: Axes | None, tiles: np.ndarray, title: str, unit: str, signed: bool) -> Axes:
    title += f" (the first {MOST_TILES} of {len(tiles)})" * (len(tiles) > MOST_TILES)
    tiles = tiles[:MOST_TILES]
    rows = math.ceil(len(tiles) / 8)
    columns, limit = math.ceil(len(tiles) / rows), np.abs(tiles).max() or 1
    ax = axes(ax, (7.5, max(2.2, 0.7 + min(6.5, 7 * rows / columns))))
    scale = {"cmap": colormaps["RdBu" if signed else "Blues"], "vmin": -limit * signed}
    _, images = _tiles(ax, tiles, columns, "", vmax=limit, **scale)
    ax.set(xticks=[], yticks=[])
    return _finished(ax, images[0] if tiles.ndim == 3 else None, title, unit)


def _tiles(
    ax: Axes, tiles: np.ndarray, columns: int, prefix: str, **scale: Any
) -> tuple[list[tuple[float, float]], list[AxesImage]]:
    """Numbered tiles in rows, with one unit for each entry. It gives their corners and images."""
    height, width = tiles.shape[1:3]
    gap = 0.03 * columns * max(width, height)  # room for a line of text
    corners, images = [], []
    for i, tile in enumerate(tiles):
        left, top = i % columns * (width + gap / 2), i // columns * (height + 1.2 * gap)
        extent = left, left + width, top + height, top
        images.append(ax.imshow(tile, extent=extent, interpolation="nearest", **scale))
        xs, ys = np.array([0, 1, 1, 0, 0]) * width + left, np.array([0, 0, 1, 1, 0]) * height + top
        ax.plot(xs, ys, color="0.7", linewidth=0.6, clip_on=False)
        ax.text(left, top - gap / 8, f"{prefix}{i}", fontsize=9, va="bottom")
        corners.append((left, top))
    ax.set(xlim=(0, max(x for x, _ in corners) + width), ylim=(corners[-1][1] + height, -gap))
    ax.spines[:].set_visible(False)
    return corners, images


def _finished(ax: Axes, image: AxesImage | None, title: str, unit: str) -> Axes:
    ax.set_title(literal(title.strip()), fontsize=11)
    if image is not None:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.025, 1)), label=unit)
    return ax
