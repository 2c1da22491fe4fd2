"""Penalties on large weights. `fit` adds `penalty(model)` to the loss, for any such function."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograd import Node
from nn.modules.holdings import contents
from nn.modules.module import Module
from nn.modules.normalization import Normalization
from nn.settings import amount

LEFT_OUT = frozenset({"bias", "recurrent_bias", "centres"})


def l2(strength: float) -> Callable[[Any], Any]:
    """strength · Σ w², which adds 2·strength·w to each weight's gradient.

    It takes a model, or a list of parameters. In a model, it leaves out the biases, the RBF centres
    and the normalisation layers.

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
        scales = {x.weight for x in contents(weights) if isinstance(x, Normalization)}
        named = [(path.split("."), p) for path, p in weights.named_parameters()]
        weights = [p for names, p in named if LEFT_OUT.isdisjoint(names) and p not in scales]
    elif isinstance(weights, Node):
        weights = [weights]
    return strength * sum([size(w).sum() if w.shape else size(w) for w in weights])
