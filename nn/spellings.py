"""PyTorch's names, each with what to write here. They are for error messages, and not aliases."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import cache, wraps
from typing import Any


def _each(names: str, advice: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), advice)


_ACTIVATIONS = {
    "ReLU": "relu", "LeakyReLU": "leaky_relu", "GELU": "gelu", "SiLU": "silu", "Tanh": "tanh",
    "Sigmoid": "sigmoid", "Softmax": "softmax", "Softplus": "softplus", "Identity": "none",
}  # fmt: skip

OF_THE_PACKAGE = {
    **{
        theirs: f'"{ours}" in a Sequential, or nn.Activation("{ours}")'
        for theirs, ours in _ACTIVATIONS.items()
    },
    **_each("LogSoftmax NLLLoss", '"softmax" at the end of the model, and nn.cross_entropy'),
    **_each("BatchNorm1d BatchNorm2d", "nn.BatchNorm(features), with the features last"),
    **_each("ModuleList ModuleDict ParameterList ParameterDict", "a plain list or dict"),
    **_each("TransformerEncoderLayer TransformerEncoder Transformer", "nn.TransformerBlock"),
    **_each("functional F", "functions such as autograd.relu, np.tanh and nn.cross_entropy"),
    "Parameter": "autograd.Tensor(array), which is a parameter in any attribute of a module",
    "Buffer": "autograd.Tensor(array, trainable=False)",
    "RNN": "nn.Recurrent",
    "MultiheadAttention": "nn.Attention(width, heads)",
    "Dropout2d": "nn.Dropout, which drops single entries and not whole channels",
    "AdaptiveAvgPool2d": "x.mean(axis=(1, 2)) for the mean over each image",
    "MSELoss": "nn.mse(prediction, target)",
    "L1Loss": "nn.mae(prediction, target)",
    "CrossEntropyLoss": "nn.cross_entropy(scores, labels, from_logits=True)",
    "BCELoss": "nn.binary_cross_entropy(probabilities, target)",
    "BCEWithLogitsLoss": "nn.binary_cross_entropy(scores, target, from_logits=True)",
    "optim": "nn.SGD, nn.Adam and the like",
    "init": 'a layer\'s init="he" or init="glorot", or assign to weight.data',
    "utils": "an optimiser's clip_norm= to clip gradients, and nn.fit to make batches",
}

OF_MODULES = {
    **_each("requires_grad requires_grad_", "module.trainable = False, or True"),
    **_each(
        "to cuda cpu", "nothing for the device, which is the CPU, and dtype= for the precision"
    ),
    **_each("float double", "dtype=np.float32 or np.float64 when you make the layers"),
    **_each("children modules named_children", ".named_modules()"),
    **_each("register_parameter add_module", "a plain attribute: self.name = ..."),
    **_each("in_features out_features", "inputs, outputs = layer.weight.shape"),
    **_each("in_channels out_channels", "inputs, outputs = layer.weight.shape[-2:]"),
    "apply": "a loop over .named_modules()",
    "register_buffer": "self.name = Tensor(array, trainable=False)",
    "state_dict": "nn.save(model, path), or dict(model.named_parameters())",
    "load_state_dict": "nn.load(path, into=model)",
}

OF_KEYWORDS = {
    **_each("in_features in_channels input_size", "inputs"),
    **_each("out_features out_channels hidden_size", "outputs"),
    **_each("embedding_dim embed_dim d_model", "width"),
    **_each("num_features normalized_shape", "features"),
    **_each("num_heads nhead", "heads"),
    "kernel_size": "size",
    "num_embeddings": "count",
    "nonlinearity": "activation",
    "p": "rate",
    "padding_idx": "ignore_index= in the loss, and mask= in any attention layer",
    "bidirectional": "a second layer, and give it x[:, ::-1]",
    "is_causal": "causal",
    "batch_first": "nothing, since the batch is always first",
    "num_layers": "several layers in a Sequential, with sequences=True in all but the last",
    "device": "nothing, since the device is always the CPU",
}


def misspelt(owner: str, name: str, table: Mapping[str, str]) -> AttributeError:
    return AttributeError(f"{owner} has no {name}, which is PyTorch's name. Write {table[name]}")


_signature = cache(inspect.signature)


def checking_arguments(init: Callable[..., None]) -> Callable[..., None]:
    """A layer's `__init__`, with errors that list its arguments and translate PyTorch's."""

    @wraps(init)
    def checked(self: object, *arguments: Any, **keywords: Any) -> None:
        signature, layer = _signature(init), type(self).__name__
        try:
            signature.bind(self, *arguments, **keywords)
        except TypeError as error:
            problem = f"{layer}: {error}"
        else:
            problem = ""
        if theirs := [name for name in keywords if name in OF_KEYWORDS]:
            problem = str(misspelt(layer, theirs[0], OF_KEYWORDS))
        if problem:
            ours = ", ".join(list(signature.parameters)[1:])
            raise TypeError(f"{problem}. Its arguments are {ours}")
        init(self, *arguments, **keywords)

    return checked
