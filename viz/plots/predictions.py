"""A model's predictions over its data. The model is anything with `predict`."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

import nn
from nn.data.tables import check_rows, column_names, numbers
from nn.scoring.metrics import as_labels
from viz.plots.style import GREY, axes, colour, legend, literal, padded


def fitted_curve(
    model: Any, X: Any, y: Any, *, interval: nn.PredictionInterval | None = None, ax: Any = None
) -> Any:
    """The data and the fitted line or curve of a model with one input, with any interval."""
    points, names = _columns(model, X, y, 1)
    targets = numbers(y, "y").reshape(len(points), -1)
    grid = np.linspace(*padded(points, 0.03), 300)
    inputs = _like(X, grid[:, None], names)
    ax = axes(ax)
    if interval is not None:
        low, high = (np.reshape(bound, (len(grid), -1)) for bound in interval.predict(inputs))
        for j in range(low.shape[1]):
            label = None if j else f"{100 * interval.coverage:g}% interval"
            ax.fill_between(grid, low[:, j], high[:, j], fc=colour(j), alpha=0.15, label=label)
    several = targets.shape[1] > 1
    for j, column in enumerate(targets.T):
        ink = colour(j) if several else GREY
        ax.scatter(points, column, s=14, color=ink, alpha=0.7, lw=0, label=None if j else "data")
    for j, curve in enumerate(np.reshape(model.predict(inputs), (len(grid), -1)).T):
        ax.plot(grid, curve, color=colour(j), lw=2, label=f"output {j}" if several else "model")
    ax.set(xlabel=_name(names[0] if names else getattr(X, "name", None), "x"))
    ax.set(ylabel=_name(getattr(y, "name", None), "y"))
    legend(ax, frameon=False)
    return ax


def decision_boundary(
    model: Any, X: Any, y: Any, threshold: float | None = None, *, names: Any = None, ax: Any = None
) -> Any:
    """The region that a model with two inputs gives to each class, under the data.

    `threshold` is as in `nn.accuracy`. `names[i]` is what to call the class numbered i.
    """
    points, columns = _columns(model, X, y, 2)
    xs, ys = (np.linspace(*padded(column, 0.1), 400) for column in points.T)
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    output = np.asarray(model.predict(_like(X, grid, columns)))
    labels = np.asarray(y)
    if labels.dtype.kind in "OU" and output.dtype.kind not in "OU":
        labels, classes = nn.encode_labels(
            y
        )  # text labels, beside a model trained on their numbers
        names = classes if names is None else names
    # The targets tell `as_labels` which labels are in use, so any of them can be used for the grid.
    predicted, _ = as_labels(output, np.resize(labels, (len(grid), *labels.shape[1:])), threshold)
    true = as_labels(np.resize(output, (len(labels), *output.shape[1:])), labels, threshold)[1]
    codes, classes = nn.encode_labels(np.concatenate([true, predicted]))
    regions = codes[len(true) :].reshape(len(ys), len(xs))

    ax = axes(ax, (5.2, 4.4))
    shades = ListedColormap([colour(i) for i in range(len(classes))])
    extent = xs[0], xs[-1], ys[0], ys[-1]
    limits = {"vmin": -0.5, "vmax": len(classes) - 0.5, "interpolation": "nearest"}
    ax.imshow(regions, shades, extent=extent, origin="lower", aspect="auto", alpha=0.17, **limits)
    for i, label in enumerate(classes.tolist()):
        if 0 < np.mean(regions == i) < 1:
            ax.contour(xs, ys, regions == i, [0.5], colors=GREY, linewidths=0.8)
        if isinstance(label, float) and label.is_integer():
            label = int(label)
        style = {"color": colour(i), "marker": "os^DvP*"[i % 7], "ec": "white", "lw": 0.5}
        name = literal(label if names is None else names[max(label, 0)])
        ax.scatter(*points[codes[: len(true)] == i].T, s=30, label=name, zorder=3, **style)
    ax.set(xlabel=_name(columns and columns[0], "x₁"), ylabel=_name(columns and columns[1], "x₂"))
    legend(ax, framealpha=0.9)
    return ax


def _columns(model: Any, X: Any, y: Any, wanted: int) -> tuple[np.ndarray, list[str] | None]:
    """The points to draw, and the names of their columns, in the order that the model reads."""
    rows, names = check_rows(X=X, y=y), column_names(X)
    if names and isinstance(model, nn.Module):
        names = model.expected_columns() or names
    points = numbers(X, columns=names).reshape(rows, -1)
    if points.shape[1] != wanted:
        raise ValueError(
            f"this plot has room for {wanted} of a model's inputs, but X has {points.shape[1]} "
            f"columns. Train a model on {wanted} of them"
        )
    return points, names


def _like(X: Any, grid: np.ndarray, names: list[str] | None) -> Any:
    """The grid as a DataFrame if X is one, since a model may look for its columns by name."""
    return type(X)(dict(zip(names, grid.T))) if names else grid


def _name(given: Any, default: str) -> str:
    return literal(given) if isinstance(given, str) else default
