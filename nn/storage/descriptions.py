"""Models and optimisers as plain data (JSON), and back. docs/saving.md has the format.

Only the classes named here can be built from a description, so a file can run no code.
"""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from nn.modules import models
from nn.modules.activations import Activation
from nn.modules.attention import Attention, TransformerBlock
from nn.modules.convolution import (
    AvgPool2d,
    Conv1d,
    Conv2d,
    Convolution,
    Flatten,
    MaxPool2d,
    Pooling,
)
from nn.modules.layers import RBF, Dropout, Embedding, Linear
from nn.modules.models import Sequential
from nn.modules.module import Module
from nn.modules.normalization import BatchNorm, LayerNorm
from nn.modules.recurrent import GRU, LSTM, Recurrence, Recurrent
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
    "LSTM": LSTM,
    "GRU": GRU,
    "Conv1d": Conv1d,
    "Conv2d": Conv2d,
    "MaxPool2d": MaxPool2d,
    "AvgPool2d": AvgPool2d,
    "Flatten": Flatten,
    "Embedding": Embedding,
    "BatchNorm": BatchNorm,
    "LayerNorm": LayerNorm,
    "Attention": Attention,
    "TransformerBlock": TransformerBlock,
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
    activation = getattr(module, "activation", module)
    if isinstance(activation, Activation) and not isinstance(activation.function, str):
        return {"type": "custom", "name": activation.name}
    if isinstance(module, Attention | TransformerBlock) and not _has_its_own_parts(module):
        return {"type": "custom", "name": f"changed {name}"}
    return {"type": name, **_arguments(module)}


def _has_its_own_parts(layer: Module) -> bool:
    """Whether none of the layers inside has been replaced or changed since it was made."""
    if type(getattr(getattr(layer, "attention", layer), "query", None)) is not Linear:
        return False
    fresh = type(layer)(**_arguments(layer), init="zeros")  # type: ignore[call-arg]
    ours, made = [[describe(x) for _, x in m.named_modules()[1:]] for m in (layer, fresh)]
    return ours == made


def _arguments(layer: Any) -> Description:
    def attributes(*names: str) -> Description:
        return {name: getattr(layer, name) for name in names}

    def weighted(inner: Any = layer, **others: Any) -> Description:
        return {**others, "dtype": inner.weight.dtype.name, "bias": inner.bias is not None}

    match layer:
        case Linear() | Convolution():
            found = weighted(inputs=layer.weight.shape[-2], outputs=layer.weight.shape[-1])
            more = () if isinstance(layer, Linear) else ("size", "stride", "padding")
            return found | attributes(*more)
        case Recurrence():
            found = weighted(inputs=len(layer.weight), outputs=len(layer.recurrent_weight))
            if isinstance(layer, Recurrent):
                found["activation"] = layer.activation.function
            return found | attributes("sequences")
        case BatchNorm():
            return weighted(features=layer.weight.size) | attributes("eps", "momentum")
        case LayerNorm():
            return weighted(features=layer.weight.size) | attributes("eps")
        case Attention():
            return weighted(layer.query) | attributes("width", "heads", "causal")
        case TransformerBlock():
            return _arguments(layer.attention)
        case Embedding():
            rows, width = layer.weight.shape
            return {"count": rows, "width": width, "dtype": layer.weight.dtype.name}
        case RBF():
            inputs, outputs = layer.centres.shape
            return {"inputs": inputs, "outputs": outputs, "dtype": layer.centres.dtype.name}
        case Pooling():
            return attributes("size", "stride")
        case Activation():
            return attributes("function")
        case Dropout():
            return attributes("rate")
        case MinMax():
            return attributes("low", "high")
    return {}


def build(description: Description) -> Module:
    """The module that was described, with weights yet to be filled in."""
    settings = dict(description)
    name = settings.pop("type")
    if name == "custom":
        raise NeedsCodeError(settings["name"])
    if name in LAYERS and "init" in inspect.signature(LAYERS[name]).parameters:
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
