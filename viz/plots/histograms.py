"""Checks on training, layer by layer: the spread of outputs and gradients, and the updates.

Each plot runs a copy of the model in training mode, so batch normalisation acts as in `fit`.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

import autograd
import nn
from autograd.graph.modes import switched
from nn.modules.inputs import as_batch, each, output_nodes, several
from nn.modules.summaries import LayerCall, calls_during, owner_of, shown_modules
from nn.settings import count
from nn.training.examples import Reader
from nn.training.refusals import checked_optimizer
from nn.training.step import Loss, batch_loss, make_step
from viz.plots.style import BLUE, COLOURS, GREY, RED, axes, colour, legend, literal

BINS, MOST_LAYERS = 61, 24
USUAL_UPDATE = 1e-3


def activation_histograms(
    model: nn.Module, X: Any, *, layers: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """A histogram of each activation's outputs, or of those of the `layers` with these paths."""
    twin = copy.deepcopy(model).train()
    with autograd.no_grad(), calls_during(twin) as calls:
        twin(*several(twin, X))
    chosen = _chosen(twin, calls, layers)
    return _ridges(ax, chosen, [_output(x).data for x in chosen], "output", BLUE)


def gradient_histograms(
    model: nn.Module,
    X: Any,
    y: Any,
    *,
    loss: Loss | None = None,
    layers: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The same for the loss's gradient with respect to those outputs."""
    twin = copy.deepcopy(model).train()
    with switched(recording=True):
        reader = Reader(twin, loss, X, y)
        with calls_during(twin) as calls:
            value = batch_loss(twin, reader.loss, *reader.form.grouped(as_batch(reader.read(X, y))))
    chosen = _chosen(twin, calls, layers)
    gradients = autograd.gradients(value, [_output(x) for x in chosen])
    return _ridges(ax, chosen, gradients, "gradient of the loss at the output", RED)


def update_sizes(
    model: nn.Module,
    X: Any,
    y: Any,
    *,
    optimizer: nn.Optimizer | None = None,
    loss: Loss | None = None,
    steps: int = 50,
    batch_size: int = 32,
    seed: int | None = 0,
    ax: Axes | None = None,
) -> Axes:
    """‖change‖ / ‖weights‖ for each layer, in each step of a short run on a copy."""
    twin, optimizer = copy.deepcopy((model, checked_optimizer(model, optimizer)))
    layers = _weights_by_layer(twin.train())
    sizes = np.zeros((count("steps", steps), len(layers)))
    with switched(recording=True), np.errstate(all="ignore"):
        reader, rng = Reader(twin, loss, X, y), np.random.default_rng(seed)
        arrays, step = reader.read(X, y), make_step(twin, reader.loss, None, optimizer, reader.form)
        for row in sizes:
            rows = rng.permutation(len(arrays[0]))[: count("batch_size", batch_size)]
            before = [_joined(weights) for weights in layers.values()]
            step(*[a[rows] for a in arrays])
            for i, (old, weights) in enumerate(zip(before, layers.values())):
                row[i] = np.linalg.norm(_joined(weights) - old) / np.linalg.norm(old)
    ax = axes(ax, (7, 4))
    for i, (path, curve) in enumerate(zip(layers, sizes.T)):
        dashes = ("-", "--", ":")[i // len(COLOURS) % 3]
        ax.plot(range(1, steps + 1), curve, dashes, color=colour(i), label=literal(path))
    ax.axhline(USUAL_UPDATE, color=GREY, linestyle="--", linewidth=1, label="a usual size")
    ax.set_yscale("log", nonpositive="mask")
    ax.set(xlabel="step", ylabel="size of the update / size of the weights")
    legend(ax, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def _weights_by_layer(model: nn.Module) -> dict[str, list[autograd.Node]]:
    """Biases and the like start at 0 or 1, so they count only in a model with no matrix."""
    modules, named = shown_modules(model), model.named_parameters()
    layers: dict[str, list[autograd.Node]] = {}
    for path, p in [(path, p) for path, p in named if p.ndim > 1] or named:
        layers.setdefault(owner_of(path, modules) or path.partition(".")[0], []).append(p)
    return layers


def _joined(weights: list[autograd.Node]) -> np.ndarray:
    return np.concatenate([p.peek() for p in weights], axis=None, dtype=float)


def _output(call: LayerCall) -> autograd.Node:
    return each(output_nodes(call.output))[0]


def _chosen(
    model: nn.Module, calls: list[LayerCall], paths: Sequence[str] | None
) -> list[LayerCall]:
    if paths is not None:
        paths, known = [paths] if isinstance(paths, str) else paths, [x.path for x in calls]
        if unknown := [path for path in paths if path not in known]:
            listed = ", ".join(filter(None, dict.fromkeys(known)))
            raise ValueError(f"no layer at {unknown[0]!r} was called. Choose from {listed}")
        chosen = [x for x in calls if x.path in paths]
    else:
        shown = [id(x) for x in shown_modules(model).values()]
        inner = [x for x in calls[:-1] if id(x.layer) in shown]
        inner = [x for x in inner if not isinstance(x.layer, nn.Sequential)]
        activations = [x for x in inner if isinstance(x.layer, nn.Activation)]
        chosen = [x for x in activations if x.output is not calls[-1].output] or inner or calls[-1:]
    if not 0 < len(chosen) <= MOST_LAYERS:
        raise ValueError(
            f"there are {len(chosen)} outputs to show, and the plot takes from 1 to {MOST_LAYERS}. "
            "Pass layers=[...], with some of the paths in model.summary()"
        )
    return chosen


def _ridges(
    ax: Axes | None, calls: list[LayerCall], arrays: list[Any], what: str, tint: str
) -> Axes:
    """One above the other, on one axis, with the first layer at the top."""
    finite = [np.ravel(x)[np.isfinite(np.ravel(x))].astype(float) for x in arrays]
    ends = np.ravel([np.percentile(x, [0.5, 99.5]) for x in finite if x.size] or [np.zeros(2)])
    edges = np.histogram_bin_edges(ends, BINS)
    ax = axes(ax, (7, 1.2 + 0.55 * len(calls)))
    for i, (x, whole) in enumerate(zip(finite, arrays)):
        heights = np.histogram(x, edges)[0]
        ax.stairs(
            0.85 * heights / (heights.max() or 1) - i, edges, baseline=-i, fill=True, color=tint
        )
        ax.axhline(-i, color=GREY, linewidth=0.5)
        note = f"mean {x.mean():.2g}\nstd {x.std():.2g}" if x.size else ""
        note += "\nsome are not finite" * (x.size < np.size(whole))
        place = {"xycoords": ax.get_yaxis_transform(), "fontsize": 9, "va": "center"}
        ax.annotate(note.strip().replace("-", "−"), (1.02, 0.4 - i), **place)
    names = [f"{x.path}\n{getattr(x.layer, 'name', type(x.layer).__name__)}" for x in calls]
    ax.set_yticks(0.4 - np.arange(len(calls)), [literal(name.strip()) for name in names])
    ax.tick_params(axis="y", length=0)
    ax.ticklabel_format(axis="x", scilimits=(-3, 4))
    ax.spines["left"].set_visible(False)
    ax.set(xlabel=what, ylim=(0.9 - len(calls), 1))
    return ax
