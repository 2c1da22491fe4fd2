"""An `nn.Sequential` in PyTorch and in JAX, with the same weights and each peer's best layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from torch.nn import functional

import nn

Layer = Callable[[Any], Any]


def _margins(layer: Any) -> tuple[int, ...]:
    return tuple(k // 2 for k in layer.size) if layer.padding == "same" else layer.padding


def _activation_name(layer: Any) -> str:
    return next(name for name in ("relu", "tanh", "softmax") if name in repr(layer))


class Torch:
    """Images are (batch, channels, height, width) in shape, and channels-last in memory."""

    def __init__(self, model: Any) -> None:
        self.weights: list[torch.Tensor] = []
        self.training = True
        self.layers = [self._layer(layer) for layer in model.layers]

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        x = x.permute(0, 3, 1, 2) if x.ndim == 4 else x
        for layer in self.layers:
            x = layer(x)
        return x

    def _weight(self, array: np.ndarray, **options: Any) -> torch.Tensor:
        self.weights.append(torch.tensor(array).contiguous(**options).requires_grad_())
        return self.weights[-1]

    def _layer(self, layer: Any) -> Layer:
        match layer:
            case nn.Linear():
                w, b = self._weight(layer.weight.data.T), self._weight(layer.bias.data)
                return lambda x: functional.linear(x, w, b)
            case nn.Conv2d():
                filters = layer.weight.data.transpose(3, 2, 0, 1)
                w = self._weight(filters, memory_format=torch.channels_last)
                b = self._weight(layer.bias.data)
                return lambda x: functional.conv2d(x, w, b, layer.stride, _margins(layer))
            case nn.MaxPool2d():
                return lambda x: functional.max_pool2d(x, layer.size, layer.stride)
            case nn.Flatten():
                return lambda x: (x.permute(0, 2, 3, 1) if x.ndim == 4 else x).flatten(1)
            case nn.Embedding():
                w = self._weight(layer.weight.data)
                return lambda x: functional.embedding(x, w)
            case nn.LayerNorm():
                w, b = self._weight(layer.weight.data), self._weight(layer.bias.data)
                return lambda x: functional.layer_norm(x, w.shape, w, b)
            case nn.BatchNorm():
                w, b = self._weight(layer.weight.data), self._weight(layer.bias.data)
                mean, var = torch.zeros_like(w), torch.ones_like(w)
                return lambda x: functional.batch_norm(x, mean, var, w, b, self.training)
            case nn.LSTM():
                return self._lstm(layer)
            case nn.TransformerBlock():
                return self._block(layer)
        return {"relu": torch.relu, "tanh": torch.tanh, "softmax": lambda x: x}[
            _activation_name(layer)
        ]

    def _lstm(self, layer: Any) -> Layer:
        theirs = torch.nn.LSTM(len(layer.weight), len(layer.recurrent_weight), batch_first=True)
        ours = layer.weight.data.T, layer.recurrent_weight.data.T, layer.bias.data, 0.0
        for weight, numbers in zip(theirs.parameters(), ours):
            weight.data[...] = torch.tensor(numbers)
        theirs.bias_hh_l0.requires_grad = False
        self.weights += list(theirs.parameters())[:3]
        return lambda x: theirs(x)[0][:, -1]

    def _block(self, block: Any) -> Layer:
        parts, heads = _parts(block), block.attention.heads
        norm1, norm2, output, expand, contract = map(self._layer, parts[:5])
        w = self._weight(np.hstack([x.weight.data for x in parts[5:]]).T)
        b = self._weight(np.hstack([x.bias.data for x in parts[5:]]))

        def run(x: torch.Tensor) -> torch.Tensor:
            qkv = functional.linear(norm1(x), w, b).unflatten(-1, (3, heads, -1))
            mixed = functional.scaled_dot_product_attention(
                *qkv.permute(2, 0, 3, 1, 4), is_causal=True
            )
            x = x + output(mixed.transpose(1, 2).flatten(2))
            return x + contract(functional.gelu(expand(norm2(x))))

        return run


def _parts(block: Any) -> list[Any]:
    """The two normalisations, the attention's output, the MLP, and then query, key and value."""
    held, attention = list(vars(block).values()), block.attention
    norms = [x for x in held if isinstance(x, nn.LayerNorm)]
    mlp = [x for x in held if isinstance(x, nn.Linear)]
    return [*norms, attention.output, *mlp, attention.query, attention.key, attention.value]


def in_jax(model: Any) -> tuple[list[Any], Callable[[list[Any], Any], Any]]:
    """The weights, and a function from weights and a batch to the scores."""
    parameters = model.parameters()

    def scores(weights: list[Any], x: Any) -> Any:
        of = dict(zip(map(id, parameters), weights))
        for layer in model.layers:
            x = _jax_layer(layer, lambda p: of[id(p)], x)
        return x

    return [jnp.asarray(p.data) for p in parameters], scores


def _jax_layer(layer: Any, of: Callable[[Any], Any], x: Any) -> Any:
    match layer:
        case nn.Linear():
            return x @ of(layer.weight) + of(layer.bias)
        case nn.Conv2d():
            margins, names = [(n, n) for n in _margins(layer)], ("NHWC", "HWIO", "NHWC")
            convolve = jax.lax.conv_general_dilated
            y = convolve(x, of(layer.weight), layer.stride, margins, dimension_numbers=names)
            return y + of(layer.bias)
        case nn.MaxPool2d() if layer.size == layer.stride:  # quicker than reduce_window
            (batch, height, width, channels), (m, n) = x.shape, layer.size
            x = x[:, : height // m * m, : width // n * n]
            return x.reshape(batch, height // m, m, width // n, n, channels).max((2, 4))
        case nn.MaxPool2d():
            size, stride = (1, *layer.size, 1), (1, *layer.stride, 1)
            return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, size, stride, "VALID")
        case nn.Flatten():
            return x.reshape(len(x), -1)
        case nn.Embedding():
            return of(layer.weight)[x]
        case nn.LayerNorm() | nn.BatchNorm():
            axis = -1 if isinstance(layer, nn.LayerNorm) else tuple(range(x.ndim - 1))
            mean, var = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
            return (x - mean) * jax.lax.rsqrt(var + 1e-5) * of(layer.weight) + of(layer.bias)
        case nn.LSTM():

            def step(state: Any, driven: Any) -> Any:
                i, f, g, o = jnp.split(driven + state[0] @ of(layer.recurrent_weight), 4, -1)
                c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
                return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

            zeros = jnp.zeros((len(x), len(layer.recurrent_weight)), x.dtype)
            driven = x.swapaxes(0, 1) @ of(layer.weight) + of(layer.bias)
            return jax.lax.scan(step, (zeros, zeros), driven)[0][0]
        case nn.TransformerBlock():
            norm1, norm2, output, expand, contract, *qkv = _parts(layer)
            h, shape = _jax_layer(norm1, of, x), (*x.shape[:2], layer.attention.heads, -1)
            q, k, v = [_jax_layer(part, of, h).reshape(shape) for part in qkv]
            mixed = jax.nn.dot_product_attention(q, k, v, is_causal=True)
            x = x + _jax_layer(output, of, mixed.reshape(x.shape))
            h = jax.nn.gelu(_jax_layer(expand, of, _jax_layer(norm2, of, x)), approximate=False)
            return x + _jax_layer(contract, of, h)
    return {"relu": jax.nn.relu, "tanh": jnp.tanh, "softmax": lambda x: x}[_activation_name(layer)](
        x
    )
