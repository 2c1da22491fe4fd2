"""Activation functions beside their derivatives, which come from the engine."""

from __future__ import annotations

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from viz.plots.style import axes, colour


def activations(
    functions: Any = None, *, xlim: tuple[float, float] = (-4, 4), ax: Any = None
) -> Any:
    """One activation, by name or as a callable, or a list of them; by default all the named ones.

    One function gets one axes. A list gets an array of axes, a panel each, unless `ax` is a single
    axes for them to share. Softmax is shown for its first input, with a second held at 0.
    """
    single = isinstance(functions, str) or callable(functions)
    listed = [functions] if single else list(nn.ACTIVATIONS if functions is None else functions)
    layers = [nn.Activation(function) for function in listed]
    if ax is None:
        ax = axes(None) if single else _panels(len(layers))
    shared = np.ndim(ax) == 0
    panels = [ax] * len(layers) if shared else np.ravel(ax)
    if len(panels) < len(layers):
        raise ValueError(f"{len(layers)} functions need as many axes, or one, not {len(panels)}")
    x = np.linspace(*xlim, 800)
    for i, (layer, panel) in enumerate(zip(layers, panels)):
        value, slope = _value_and_slope(layer, x)
        alone = not shared or len(layers) == 1
        name = "f" if alone else layer.name
        panel.plot(x, _broken(value), color=colour(0 if alone else i), label=f"{name}(x)")
        panel.plot(x, _broken(slope), "--", color=colour(1 if alone else i), label=f"{name}′(x)")
        panel.grid(color="#eeeeee")
        if alone:
            panel.set_title("softmax([x, 0])[0]" if layer.name == "softmax" else layer.name)
    panels[0].legend(frameon=False)
    return ax


def _value_and_slope(layer: nn.Activation, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    def f(x: Any) -> Any:
        if layer.name == "softmax":
            return layer(np.stack([x, np.zeros(x.shape)], axis=1))[:, 0]
        return layer(x)

    return autograd.jvp(f, (x,), (np.ones_like(x),))


def _broken(y: np.ndarray) -> np.ndarray:
    """`y` with a gap at each jump, which would otherwise be drawn as a steep slope."""
    jumps = abs(np.diff(y, prepend=y[0])) > 0.25 * np.ptp(y[np.isfinite(y)]) + 1e-9
    return np.where(jumps, np.nan, y)


def _panels(count: int) -> np.ndarray:
    columns = min(count, 4)
    rows = math.ceil(count / columns)
    figure = plt.figure(figsize=(2.7 * columns, 2.2 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return np.array(panels)
