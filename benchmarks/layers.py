"""Networks for images and text against the quicker of PyTorch and JAX: `fit`, then `predict`.

A time for `fit` is that of a whole call, divided by its Adam steps. All runners start from the same
weights and see the same batches, and their first epoch's losses must agree.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch

import nn
from benchmarks.jax_training import update
from benchmarks.layer_jobs import JOBS, LENET, MLP, ODD_JOBS, LayerJob
from benchmarks.peer_layers import Torch, in_jax
from benchmarks.race import Race, Row, Timed

EPOCHS, FIRST_CALLS = 10, 100
WARM_UP = 0.5  # seconds


def _orders(job: LayerJob) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.permutation(job.batch * job.batches).reshape(-1, job.batch) for _ in range(EPOCHS)]


def _torch_fit(job: LayerJob, model: Any, X: np.ndarray, y: np.ndarray) -> float:
    network, losses = Torch(model), []
    optimizer = torch.optim.Adam(network.weights, fused=True)
    inputs, labels = torch.from_numpy(X), torch.from_numpy(y)
    for rows in torch.from_numpy(np.concatenate(_orders(job))):
        scores = network(inputs.index_select(0, rows)).flatten(0, -2)
        loss = torch.nn.functional.cross_entropy(scores, labels.index_select(0, rows).ravel())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses[: job.batches]))


def _jax_fit(job: LayerJob, model: Any, X: np.ndarray, y: np.ndarray, scan: bool) -> Any:
    """A function that trains from the start. It compiles once."""

    def loss(weights: Any, x: Any, y: Any) -> Any:
        logs = jax.nn.log_softmax(scores(weights, x))
        return -jnp.mean(jnp.sum(logs * jax.nn.one_hot(y, logs.shape[-1], dtype=logs.dtype), -1))

    @partial(jax.jit, donate_argnums=0)
    def step(state: Any, batch: Any) -> Any:
        weights, m, v, t = state
        value, gradients = jax.value_and_grad(loss)(weights, *batch)
        new = [update("Adam", *x, t + 1) for x in zip(weights, gradients, m, v)]
        return (*map(list, zip(*new)), t + 1), value

    epoch = jax.jit(lambda state, X, y, order: jax.lax.scan(step, state, (X[order], y[order])))
    scores = in_jax(model)[1]

    def train() -> float:
        with jax.enable_x64(job.dtype == "float64"):
            weights, losses = in_jax(model)[0], []
            moments = [list(map(jnp.zeros_like, weights)) for _ in range(2)]
            state = list(map(jnp.copy, weights)), *moments, jnp.zeros((), job.dtype)
            for order in _orders(job):
                for rows in [order] if scan else order:
                    state, value = (
                        epoch(state, X, y, rows) if scan else step(state, (X[rows], y[rows]))
                    )
                    losses.append(value)
            return float(np.hstack(losses)[: job.batches].mean())

    return train


def _fit(job: LayerJob) -> Row:
    (X, y), model = job.data(), job.model()

    def ours() -> float:
        fresh = job.model()
        options = {"epochs": EPOCHS, "batch_size": job.batch, "seed": 0, "jit": True}
        history = nn.fit(fresh, X, y, optimizer=nn.Adam(fresh.parameters(), lr=1e-3), **options)
        assert history.compiled, history.eager_epochs
        return history.loss[0]

    peers: dict[str, Callable[[], float]] = {
        "PyTorch": partial(_torch_fit, job, model, X, y),
        "JAX": _jax_fit(job, model, X, y, scan=False),
    }
    if len(job.example) < 3:  # inside a scan, JAX's convolutions are many times slower
        peers["JAX scan"] = _jax_fit(job, model, X, y, scan=True)
    race = Race(f"fit {job.name}, batch {job.batch}", ours, peers, EPOCHS * job.batches, 1e-2, 3)
    return min(race.run(), key=lambda row: row.theirs)


def _predict(job: LayerJob, rows: int) -> list[Row]:
    """A model in steady use, and for one row also a model's first calls, which are eager."""
    model, X = job.model(), job.data(rows)[0]
    network = Torch(model)

    def theirs() -> np.ndarray:
        with torch.inference_mode():  # in chunks that fit the cache, which is quicker
            chunks = torch.from_numpy(X).split(256 if X.ndim == 4 else 4096)
            found = [network(x).softmax(-1) for x in chunks]
            return (found[0] if len(found) == 1 else torch.cat(found)).numpy()

    def first_calls() -> Timed:
        fresh, start = job.model(), time.perf_counter()
        outputs = [fresh.predict(X) for _ in range(FIRST_CALLS)]
        return Timed(outputs[-1], (time.perf_counter() - start) / FIRST_CALLS)

    for runner in partial(model.predict, X), theirs:
        end = time.perf_counter() + WARM_UP
        while time.perf_counter() < end:
            runner()
    work, peers = f"predict {job.name}, {rows:,} row{'s' * (rows > 1)}", {"PyTorch": theirs}
    found = Race(work, partial(model.predict, X), peers, 1, 1e-4, 3).run()
    if rows == 1:
        found += Race(f"{work}, first {FIRST_CALLS} calls", first_calls, peers, 1, 1e-4, 3).run()
    return found


def fits() -> Iterator[Row]:
    return map(_fit, JOBS)


def odd_fits() -> Iterator[Row]:
    return map(_fit, ODD_JOBS)


def predictions() -> Iterator[Row]:
    for job in (MLP, LENET):
        for rows in (1, 100, 10_000, 100_000):
            yield from _predict(job, rows)
