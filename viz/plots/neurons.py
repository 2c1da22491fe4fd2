"""A network as circles and lines."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

import nn
from viz.plots.style import BLUE, GREY, RED, axes, literal

MOST_UNITS = 10
"""A wider layer shows its first and last few units, and a gap."""
MOST_LABELS = 12
"""With more weights than this between two layers, their numbers would collide."""


def neurons(model: nn.Module, *, ax: Any = None) -> Any:
    """The model's Linear layers. A line's width is a weight's size, and its colour the sign.

    Where there is room, each line has its weight and each unit its bias.
    """
    layers, captions = _linear_layers(model)
    widths = [layers[0].weight.shape[0], *[layer.weight.shape[1] for layer in layers]]
    columns = [_column(width) for width in widths]
    top = max(heights[0] for _, heights in columns)
    ax = axes(ax, (max(4.5, 2.1 * len(widths)), max(3.6, 1.9 + 1.1 * top)))
    largest = max(abs(layer.weight.data).max() for layer in layers) or 1.0
    for x, (layer, (rows, left), (cols, right)) in enumerate(zip(layers, columns, columns[1:])):
        weights = layer.weight.data[np.ix_(rows, cols)].ravel()
        ends = np.array([[(x, a), (x + 1, b)] for a in left for b in right])
        inks = [BLUE if w > 0 else RED if w < 0 else GREY for w in weights]
        thickness = 0.3 + 3 * abs(weights) / largest
        ax.add_collection(LineCollection(list(ends), colors=inks, linewidths=thickness, alpha=0.7))
        if len(weights) <= MOST_LABELS:
            # Labels sit near the side with more units, where each fan has fewer lines.
            share = (
                0.5
                if min(len(left), len(right)) == 1
                else 0.27
                if len(left) >= len(right)
                else 0.73
            )
            box = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none"}
            for (start, end), w, ink in zip(ends, weights, inks):
                _write(ax, start + share * (end - start), _number(w), color=ink, bbox=box)

    names = model.expected_columns()
    for x, (units, heights) in enumerate(columns):
        ax.scatter([x] * len(units), heights, s=720, fc="white", ec="#333333", zorder=3)
        for unit, y in zip(units, heights):
            if x == 0:
                _write(ax, (x, y), f"$x_{{{unit + 1}}}$")
                if names and len(names) == widths[0]:
                    offset = {"xytext": (-18, 0), "textcoords": "offset points"}
                    ax.annotate(literal(names[unit]), (x, y), ha="right", va="center", **offset)
            elif layers[x - 1].bias is not None:
                _write(ax, (x, y), _number(layers[x - 1].bias.data[unit]))
        if len(units) < widths[x]:
            _write(ax, (x, 0), "⋮", size=14)
        kind = "input" if x == 0 else "output" if x == len(layers) else "unit"
        caption = f"{widths[x]} {kind}{'s' * (widths[x] > 1)}\n{captions[x]}".strip()
        ax.text(x, -top - 0.55, caption, ha="center", va="top", color=GREY)
    key = [
        Line2D([], [], color=BLUE, label="positive weight"),
        Line2D([], [], color=RED, label="negative weight"),
        Line2D([], [], marker="o", mfc="white", color="#333333", ls="", ms=9, label="bias inside"),
    ]
    ax.legend(handles=key, loc="upper center", ncols=3, frameon=False, fontsize="small")
    ax.set(xlim=(-0.3, len(layers) + 0.3), ylim=(-top - 1.2, top + 1.1))
    ax.set_axis_off()
    return ax


def _linear_layers(model: nn.Module) -> tuple[list[nn.Linear], list[str]]:
    """The layers in order, and for each column of units, what is applied to it."""
    layers, captions = [], [""]
    for module in _flattened(model):
        if isinstance(module, nn.Linear):
            layers.append(module)
            captions.append("")
        elif isinstance(module, nn.RBF | nn.Recurrent):
            raise ValueError(f"a neuron diagram cannot show {module!r}. Use viz.draw(model(x))")
        else:
            name = module.name if isinstance(module, nn.Activation) else type(module).__name__
            captions[-1] = f"{captions[-1]}, {name}".removeprefix(", ")
    shapes = [layer.weight.shape for layer in layers]
    if not layers or any(a[1] != b[0] for a, b in pairwise(shapes)):
        raise ValueError(
            "a neuron diagram needs Linear layers that feed one another in a row. "
            "For any other model, use viz.draw(model(x))"
        )
    return layers, captions


def _flattened(model: nn.Module) -> list[Any]:
    if isinstance(model, nn.Sequential):
        return [module for layer in model for module in _flattened(layer)]
    inside = [module for _, module in model.named_modules()[1:] if isinstance(module, nn.Linear)]
    return inside or [model]


def _column(width: int) -> tuple[np.ndarray, np.ndarray]:
    """The units to show, and the height of each."""
    if width <= MOST_UNITS:
        return np.arange(width), (width - 1) / 2 - np.arange(width)
    return np.r_[:4, width - 4 : width], np.r_[4:0:-1, -1:-5:-1]


def _number(x: float) -> str:
    return (f"{x:.2f}" if abs(x) < 10 else f"{x:.3g}").replace("-", "−")


def _write(ax: Any, place: Any, text: str, size: float = 8, **style: Any) -> None:
    ax.text(*place, text, ha="center", va="center", size=size, zorder=4, **style)
