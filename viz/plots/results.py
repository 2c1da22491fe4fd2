"""How training went, and which classes get confused."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from nn import History
from nn.scoring.metrics import counts_and_classes
from viz.plots.style import GREY, axes, colour, legend, literal


def training_curves(
    history: History | Mapping[str, History], *, log: bool | None = None, ax: Any = None
) -> Any:
    """The training and validation loss by epoch, for one run or a dict of named runs.

    The scale is logarithmic if the losses span a factor of 100, unless `log` says otherwise.
    """
    runs = history if isinstance(history, Mapping) else {"": history}
    for run in runs.values():
        if not isinstance(run, History):
            raise TypeError(
                f"training_curves plots what nn.fit returns, not a {type(run).__name__}. "
                "Keep that result, as in history = nn.fit(model, X, y), and pass history"
            )
    if not runs or not all(run.loss for run in runs.values()):
        raise ValueError("there are no epochs to plot. Pass what nn.fit returned for one or more")
    ax = axes(ax)
    for i, (name, run) in enumerate(runs.items()):
        name, marker = literal(name), "o" if run.epochs == 1 else ""
        epochs = np.arange(1, run.epochs + 1)
        ax.plot(epochs, run.loss, color=colour(i), marker=marker, label=name or "training")
        if run.val_loss:
            style = {"color": colour(i if name else 1), "marker": marker, "linestyle": "--"}
            label = f"{name}, validation" if name else "validation"
            ax.plot(epochs[: len(run.val_loss)], run.val_loss, label=label, **style)
        if run.best_epoch and len(runs) == 1:
            ax.axvline(run.best_epoch, color=GREY, ls=":", label=f"best: epoch {run.best_epoch}")
    losses = np.concatenate([run.loss + run.val_loss for run in runs.values()])
    if log or (log is None and 0 < 100 * np.nanmin(losses) < np.nanmax(losses)):
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.set(xlabel="epoch", ylabel="loss")
    legend(ax, frameon=False)
    return ax


def confusion_matrix(
    prediction: Any,
    target: Any,
    threshold: float | None = None,
    *,
    names: Any = None,
    ax: Any = None,
) -> Any:
    """`nn.confusion_matrix` as a grid of counts. `names[i]` is what to call class i."""
    numbered = None if names is None else np.arange(len(names))
    counts, classes = counts_and_classes(prediction, target, threshold, numbered)
    labels = [literal(name) for name in (classes if names is None else names)]
    side = min(3 + 0.3 * len(labels), 12)
    ax = axes(ax, (side, side))
    ax.imshow(counts, cmap="Blues", vmin=0)
    if len(labels) <= 30:
        for (i, j), count in np.ndenumerate(counts):
            ink = "white" if count > 0.55 * counts.max() else "black" if count else "#bbbbbb"
            size = "medium" if len(labels) <= 6 else "small"
            ax.text(j, i, count, color=ink, ha="center", va="center", size=size)
        slanted = {"rotation": 40, "ha": "right"} if max(map(len, labels)) > 4 else {}
        ax.set_xticks(range(len(labels)), labels, rotation_mode="anchor", **slanted)
        ax.set_yticks(range(len(labels)), labels)
    ax.spines[:].set_visible(False)
    ax.set(xlabel="predicted", ylabel="true", title=f"accuracy {counts.trace() / counts.sum():.1%}")
    return ax
