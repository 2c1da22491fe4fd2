"""Models and optimisers as plain data (JSON), and back. This is format version 1 of saved files.

Only the classes named here can be built from a description, so a file can run no code.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from nn.modules import models
from nn.modules.activations import Activation
from nn.modules.layers import RBF, Dropout, Linear
from nn.modules.models import Sequential
from nn.modules.module import Module
from nn.modules.recurrent import Recurrent
from nn.modules.scaling import Affine, MinMax, UnitNorm, ZScore
from nn.optimizers.optimizer import Optimizer
from nn.optimizers.schedules import SCHEDULES
from nn.optimizers.update_rules import OPTIMIZERS

Description = dict[str, Any]

# The names are written out because they are part of the format: a class may be renamed, but the
# name under which it was saved may not.
CHAINS: dict[str, Any] = {
    "Sequential": Sequential,
    "MLP": models.MLP,
    "LinearRegression": models.LinearRegression,
    "LogisticRegression": models.LogisticRegression,
    "SoftmaxRegression": models.SoftmaxRegression,
    "Perceptron": models.Perceptron,
}
LAYERS: dict[str, Any] = {
    "Linear": Linear,
    "RBF": RBF,
    "Recurrent": Recurrent,
    "Dropout": Dropout,
    "Activation": Activation,
    "Affine": Affine,
    "ZScore": ZScore,
    "MinMax": MinMax,
    "UnitNorm": UnitNorm,
}
_NAMES = {kind: name for name, kind in (CHAINS | LAYERS).items()}
_OPTIONS = (
    "weight_decay",
    "clip_norm",
    "clip_value",
    "momentum",
    "nesterov",
    "rho",
    "betas",
    "eps",
)


class NeedsCodeError(ValueError):
    """The description names something that only the user's own code can supply."""


def describe(module: Any) -> Description:
    """A module's type and its constructor's arguments.

    >>> describe(Sequential(Dropout(0.2)))
    {'type': 'Sequential', 'layers': [{'type': 'Dropout', 'rate': 0.2}]}
    """
    name = _NAMES.get(type(module))
    if name is None:
        return {"type": "custom", "name": type(module).__name__}
    if name in CHAINS:
        chain = {"type": name, "layers": [describe(layer) for layer in module.layers]}
        attached = {  # such as `model.scaler = ZScore(X)`
            key: describe(x) if isinstance(x, Module) else _describe_array(x)
            for key, x in vars(module).items()
            if isinstance(x, Module | np.ndarray)
        }
        return chain | ({"attached": attached} if attached else {})
    found: Description = {"type": name}
    if name in ("Linear", "RBF", "Recurrent"):
        weight = module.centres if name == "RBF" else module.weight
        found |= {"inputs": weight.shape[0], "outputs": weight.shape[1], "dtype": weight.dtype.name}
    if name in ("Activation", "Recurrent"):
        activation = module if name == "Activation" else module.activation
        if not isinstance(activation.function, str):
            return {"type": "custom", "name": activation.name}
        found["function" if name == "Activation" else "activation"] = activation.function
    if name == "Linear":
        found["bias"] = module.bias is not None
    extras = {"Recurrent": ["sequences"], "Dropout": ["rate"], "MinMax": ["low", "high"]}
    return found | {key: getattr(module, key) for key in extras.get(name, ())}


def build(description: Description) -> Module:
    """The module that was described, with weights yet to be filled in."""
    settings = dict(description)
    name = settings.pop("type")
    if name == "custom":
        raise NeedsCodeError(settings["name"])
    if name in ("Linear", "Recurrent"):
        settings["init"] = "zeros"  # random weights would take longer than reading the file
    if name in LAYERS:
        return LAYERS[name](**settings)
    chain = object.__new__(CHAINS[name])  # its layers may have been edited since it was made
    Sequential.__init__(chain, [build(layer) for layer in settings["layers"]])
    for key, x in settings.get("attached", {}).items():
        vars(chain)[key] = np.array(x.get("text", 0)) if x["type"] == "array" else build(x)
    return chain


def _describe_array(array: np.ndarray) -> Description:
    """Numbers are saved with the weights. Text, such as the names of classes, has to go here."""
    text = array.dtype.kind in "UO" and all(isinstance(x, str) for x in array.flat)
    if not text and array.dtype.kind not in "fiub":
        return {"type": "custom", "name": f"array of {array.dtype}"}
    return {"type": "array"} | ({"text": array.tolist()} if text else {})


def describe_optimizer(optimizer: Optimizer) -> Description:
    name = type(optimizer).__name__
    if OPTIMIZERS.get(name) is not type(optimizer):
        raise TypeError(
            f"{name} is your own optimiser, and a saved file holds no code. Save the model "
            "without it, or keep both with pickle.dump((model, optimizer), file)"
        )
    options = {key: getattr(optimizer, key) for key in _OPTIONS if hasattr(optimizer, key)}
    return {"type": name, "lr": _describe_rate(optimizer.schedule or optimizer.lr), **options}


def build_optimizer(description: Description, parameters: list[Any]) -> Optimizer:
    settings = dict(description)
    kind, lr = OPTIMIZERS[settings.pop("type")], _build_rate(settings.pop("lr"))
    return kind(parameters, lr, **settings)


def _describe_rate(lr: Any) -> Any:
    if not callable(lr):
        return lr
    if SCHEDULES.get(type(lr).__name__) is not type(lr):
        raise TypeError(
            "the schedule is your own function, and a saved file holds no code. Set optimizer.lr "
            f"to a number, save, and set it back after loading; or use {', '.join(SCHEDULES)}"
        )
    return {"type": type(lr).__name__, **vars(lr), "lr": _describe_rate(lr.lr)}


def _build_rate(lr: Any) -> Any:
    if not isinstance(lr, dict):
        return lr
    settings = lr | {"lr": _build_rate(lr["lr"])}
    return SCHEDULES[settings.pop("type")](**settings)
