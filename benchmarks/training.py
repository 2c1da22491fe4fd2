"""`nn.fit` against JAX when compiled, and against PyTorch when eager. Times are for one step.

Each time covers a whole call of `fit`, with its checks, tracing and shuffling. All runners start
from the same weights and see the same batches, and their first epochs' losses must agree.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch

import nn
from benchmarks.jax_training import trainer
from benchmarks.jobs import Job
from benchmarks.race import Race, Row

HEADLINE = [
    Job((2, 16, 16, 2), 32),
    Job((64, 64, 10), 32),
    Job((128, 128, 128, 10), 64),
    Job((784, 256, 10), 128),
]
OTHERS = [
    Job((4, 7, 3), 5),
    Job((13, 37, 21, 3), 19),
    Job((30, 100, 2), 50),
    Job((57, 91, 45, 11), 77),
    Job((300, 333, 111, 17), 100),
    Job((2, 16, 16, 2), 32, activation="tanh"),
    Job((64, 64, 10), 32, activation="tanh"),
    Job((20, 50, 50, 5), 40, activation="sigmoid"),
    Job((2, 16, 16, 2), 32, dtype="float64"),
    Job((64, 64, 10), 32, dtype="float64"),
    Job((8, 1), 32, regression=True),
    Job((10, 40, 40, 1), 24, regression=True, activation="tanh", dtype="float64"),
    Job((64, 64, 10), 32, dropout=0.2),
    *[
        Job((24, 48, 6), 32, optimizer=name)
        for name in ("SGD", "Adagrad", "RMSprop", "Adadelta", "AdamW")
    ],
    Job((16, 32, 4), 32, gated=True),
]
COMPARED = 2  # epochs; after that, rounding sends float32 runs their own ways


def _compiled(job: Job, seconds: float = 1) -> list[Row]:
    X, y = job.data()
    jax_train = trainer(job)
    jax_train(X, y, 1)
    start = time.perf_counter()
    jax_train(X, y, 3)
    epochs = max(COMPARED, math.ceil(3 * seconds / (time.perf_counter() - start)))

    def ours() -> list[float]:
        history = job.fit(X, y, epochs, jit=True)
        assert history.compiled, history.eager_epochs
        return history.loss[:COMPARED]

    peers = {"JAX scan": lambda: jax_train(X, y, epochs)[:COMPARED]}
    tolerance = 0.1 if job.dropout else 2e-3  # each draws its own dropout masks
    work = f"fit {job}" + f", {seconds:g} s of JAX's time" * (seconds != 1)
    return Race(work, ours, peers, epochs * len(X) // job.batch, tolerance, 5).run()


def _torch_train(job: Job, X: np.ndarray, y: np.ndarray, epochs: int) -> list[float]:
    weights = [torch.tensor(w, requires_grad=True) for w in job.weights()]
    optimizer = torch.optim.Adam(weights, fused=True)
    inputs, labels, rng, losses = (
        torch.from_numpy(X),
        torch.from_numpy(y),
        np.random.default_rng(0),
        [],
    )
    for _ in range(epochs):
        total = 0.0
        for rows in torch.from_numpy(rng.permutation(len(X))).split(job.batch):
            x = inputs.index_select(0, rows)
            for i in range(0, len(weights), 2):
                x = torch.addmm(weights[i + 1], x.relu() if i else x, weights[i])
            loss = torch.nn.functional.cross_entropy(x, labels.index_select(0, rows))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        losses.append(total * job.batch / len(X))
    return losses


def _own_loop(job: Job, X: np.ndarray, y: np.ndarray, epochs: int) -> list[float]:
    model, rng, losses = job.model(), np.random.default_rng(0), []
    optimizer = nn.Adam(model.parameters())
    for _ in range(epochs):
        total = 0.0
        for rows in rng.permutation(len(X)).reshape(-1, job.batch):
            loss = nn.cross_entropy(model(X[rows]), y[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        losses.append(total * job.batch / len(X))
    return losses


def _fit_eagerly(job: Job, X: np.ndarray, y: np.ndarray, epochs: int) -> list[float]:
    return job.fit(X, y, epochs, jit=False).loss


def _eager(work: str, train: Callable[..., list[float]], job: Job) -> list[Row]:
    (X, y), epochs = job.data(), 8
    return Race(
        work,
        lambda: train(job, X, y, epochs)[:COMPARED],
        {"PyTorch, fused Adam": lambda: _torch_train(job, X, y, epochs)[:COMPARED]},
        epochs * len(X) // job.batch,
        2e-3,
    ).run()


def compiled() -> Iterator[Row]:
    for job in HEADLINE:
        yield from _compiled(job)
    for job in HEADLINE[2:]:
        yield from _compiled(job, 0.15)


def eager() -> Iterator[Row]:
    for job in HEADLINE:
        yield from _eager(f"fit {job}, jit=False", _fit_eagerly, job)
    for job in HEADLINE:
        yield from _eager(f"Your own loop, {job}", _own_loop, job)


def others() -> Iterator[Row]:
    for job in OTHERS:
        yield from _compiled(job)
