"""Penalties on large weights. `fit` adds `penalty(model)` to the loss, for any such function."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograd import Node
from nn.modules.module import Module
from nn.settings import amount


def l2(strength: float) -> Callable[[Any], Any]:
    """strength · Σ w², which adds 2·strength·w to each weight's gradient.

    It takes a model, whose biases and RBF centres it leaves alone, or a list of parameters.

    >>> from autograd import Tensor
    >>> l2(0.5)([Tensor([3, -4])]).item()
    12.5
    """
    return partial(_total, np.square, amount("strength", strength))


def l1(strength: float) -> Callable[[Any], Any]:
    """strength · Σ |w|, which pulls the weights that matter least to 0. It takes what `l2` takes.

    >>> from autograd import Tensor
    >>> l1(0.5)([Tensor([3, -4])]).item()
    3.5
    """
    return partial(_total, np.abs, amount("strength", strength))


def _total(size: Callable[[Any], Any], strength: float, weights: Any) -> Any:
    if isinstance(weights, Module):
        named = weights.named_parameters()
        weights = [p for path, p in named if {"bias", "centres"}.isdisjoint(path.split("."))]
    elif isinstance(weights, Node):
        weights = [weights]
    return strength * sum([size(w).sum() if w.shape else size(w) for w in weights])
