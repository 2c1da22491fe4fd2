"""The training jobs in JAX, with each epoch in one `lax.scan`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.jobs import RATES, Job


def update(name: str, p: Any, g: Any, m: Any, v: Any, t: Any) -> tuple[Any, Any, Any]:
    lr = RATES[name]
    if name == "SGD":
        m = 0.9 * m + g
        return p - lr * m, m, v
    if name == "Adagrad":
        v = v + g * g
        return p - lr * g / (jnp.sqrt(v) + 1e-10), m, v
    if name == "RMSprop":
        v = 0.99 * v + 0.01 * g * g
        return p - lr * g / (jnp.sqrt(v) + 1e-8), m, v
    if name == "Adadelta":
        v = 0.9 * v + 0.1 * g * g
        d = g * jnp.sqrt((m + 1e-6) / (v + 1e-6))
        return p - lr * d, 0.9 * m + 0.1 * d * d, v
    p = p * (1 - lr * 0.01) if name == "AdamW" else p
    m, v, root = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g, jnp.sqrt(1 - 0.999**t)
    return p - lr * root / (1 - 0.9**t) * m / (jnp.sqrt(v) + 1e-8 * root), m, v


def trainer(job: Job) -> Callable[[np.ndarray, np.ndarray, int], list[float]]:
    """A function that trains from the start and returns each epoch's loss. It compiles once."""
    activation = {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid}[job.activation]

    def loss(weights: list[Any], x: Any, y: Any, key: Any) -> Any:
        *hidden, last = [
            lambda x, i=i: x @ weights[i] + weights[i + 1] for i in range(0, len(weights), 2)
        ]
        if job.gated:
            x = hidden[0](x)
            x = x + jnp.tanh(hidden[1](x)) * jax.nn.sigmoid(hidden[2](x))
        for i, layer in enumerate([] if job.gated else hidden):
            x = activation(layer(x))
            if job.dropout:
                keep = jax.random.bernoulli(jax.random.fold_in(key, i), 1 - job.dropout, x.shape)
                x = x * keep / (1 - job.dropout)
        if job.regression:
            return jnp.mean((last(x) - y) ** 2)
        wanted = jax.nn.one_hot(y, job.sizes[-1], dtype=x.dtype)
        return -jnp.sum(jax.nn.log_softmax(last(x)) * wanted) / len(x)

    def step(state: Any, batch: Any) -> Any:
        weights, m, v, t = state
        key = jax.random.fold_in(jax.random.key(0), t.astype("int32")) if job.dropout else None
        value, gradients = jax.value_and_grad(loss)(weights, *batch, key)
        new = [update(job.optimizer, *x, t + 1) for x in zip(weights, gradients, m, v)]
        return (*map(list, zip(*new)), t + 1), value

    @jax.jit
    def epoch(state: Any, X: Any, y: Any, order: Any) -> Any:
        state, losses = jax.lax.scan(step, state, (X[order], y[order]))
        return state, losses.mean()

    def train(X: np.ndarray, y: np.ndarray, epochs: int) -> list[float]:
        with jax.enable_x64(job.dtype == "float64"):
            weights = list(map(jnp.asarray, job.weights()))
            zeros = list(map(jnp.zeros_like, weights))
            state, data = (
                (weights, zeros, zeros, jnp.zeros((), job.dtype)),
                (jnp.asarray(X), jnp.asarray(y)),
            )
            rng, losses = np.random.default_rng(0), []
            for _ in range(epochs):
                order = rng.permutation(len(X)).astype(np.int32).reshape(-1, job.batch)
                state, value = epoch(state, *data, order)
                losses.append(value)
            return list(map(float, losses))

    return train
