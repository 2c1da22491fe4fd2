"""What happens in each layer: how much gradient reaches it, and how many of its units are off."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

import autograd
import nn
from nn.modules.holdings import members
from nn.modules.inputs import as_batch
from nn.modules.module import in_mode
from nn.modules.summaries import layer_outputs
from nn.training.examples import Reader
from nn.training.step import batch_loss
from viz.plots.style import BLUE, RED, axes, colour, legend, literal


def gradient_sizes(
    model: nn.Module | Mapping[str, nn.Module], X: Any, y: Any, *, loss: Any = None, ax: Any = None
) -> Any:
    """The root mean square of the loss's gradient over each layer's weights, on a log scale.

    Pass a dict of named models to compare them. The loss is the one that `nn.fit` would use.
    """
    models = model if isinstance(model, Mapping) else {"": model}
    curves = {name: _sizes(one, X, y, loss) for name, one in models.items()}
    ax = axes(ax)
    for i, (name, sizes) in enumerate(curves.items()):
        ax.plot(range(1, len(sizes) + 1), sizes, "o-", color=colour(i), label=literal(name))
    if any(max(sizes) > 0 for sizes in curves.values()):
        ax.set_yscale("log", nonpositive="mask")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="layer, counting from the input", ylabel="gradient size (root mean square)")
    if isinstance(model, Mapping):
        legend(ax, frameon=False)
    return ax


def _sizes(model: nn.Module, X: Any, y: Any, loss: Any) -> list[float]:
    layers: dict[str, list[Any]] = {}
    for path, p in model.named_parameters():
        owner, _, name = path.rpartition(".")
        if name != "bias":
            in_layer = owner and not name.isdigit()  # otherwise it is a user's loose weight
            layers.setdefault(owner if in_layer else path, []).append(p)
    reader = Reader(model, loss, X, y)
    with in_mode(model, training=False):
        value = batch_loss(model, reader.loss, *reader.form.grouped(as_batch(reader.read(X, y))))
    weights = [p for layer in layers.values() for p in layer]
    found = dict(zip(weights, autograd.gradients(value, weights)))
    joined = [np.concatenate([found[p] for p in layer], axis=None) for layer in layers.values()]
    return [float(np.sqrt(np.mean(np.square(g, dtype=float)))) for g in joined]


def relu_sparsity(model: nn.Module, X: Any, *, ax: Any = None) -> Any:
    """For each ReLU layer, the share of outputs that are 0, and of units that are 0 on all of X."""
    outputs = layer_outputs(model, X)
    zeros = [
        np.atleast_2d(outputs[path] == 0).reshape(-1, outputs[path].shape[-1])
        for path, layer in _in_order(model, outputs)
        if isinstance(layer, nn.Activation) and layer.name == "relu"
    ]
    if not zeros:
        raise ValueError(
            'there is no ReLU layer to look at. Use an MLP or a Sequential with "relu"'
        )
    ax, places = axes(ax), np.arange(1, len(zeros) + 1)
    ax.bar(places - 0.2, [z.mean() for z in zeros], 0.4, color=BLUE, label="outputs that are 0")
    dead = [z.all(axis=0).mean() for z in zeros]
    ax.bar(places + 0.2, dead, 0.4, color=RED, label="dead units: 0 for every example")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(
        xlabel="ReLU layer, counting from the input", ylabel="share", xticks=places, ylim=(0, 1.25)
    )
    ax.set_yticks(np.linspace(0, 1, 6))  # above 100% no bar can reach the legend
    legend(ax, frameon=False, loc="upper left", borderaxespad=0.2, labelspacing=0.2)
    return ax


def _in_order(model: nn.Module, outputs: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The module at each path that has an output. One that is used twice appears twice."""
    at = {member.path: member.value for member in members(model)} | {"": model}
    return [(path, at.get(path)) for path in outputs]
