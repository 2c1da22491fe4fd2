"""Three likelihoods in plain NumPy and SciPy: their gradients, against PyTorch's and `jax.jit`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np
import scipy.special
import torch

import autograd
from benchmarks.race import Race, Row

Problem = tuple[Callable[..., Any], list[np.ndarray]]
OURS = SimpleNamespace(
    np=np, array=np.asarray, gammaln=scipy.special.gammaln, logsumexp=autograd.logsumexp,
    solve_lower=np.linalg.solve,
)  # fmt: skip
JAX = SimpleNamespace(
    np=jax.numpy, array=jax.numpy.asarray, gammaln=jax.scipy.special.gammaln,
    logsumexp=jax.nn.logsumexp, solve_lower=partial(jax.scipy.linalg.solve_triangular, lower=True),
)  # fmt: skip
TORCH = SimpleNamespace(
    np=torch, array=torch.tensor, gammaln=torch.lgamma, logsumexp=torch.logsumexp,
    solve_lower=torch.linalg.solve,
)  # fmt: skip


def gaussian_process(library: Any, n: int) -> Problem:
    xp, rng = library.np, np.random.default_rng(0)
    X = rng.normal(size=(n, 3))
    y, eye = library.array(np.sin(X.sum(1, keepdims=True))), library.array(np.eye(n))
    distances = library.array(((X[:, None] - X) ** 2).sum(-1))

    def loss(logs: Any) -> Any:
        scale, length, noise = xp.exp(logs[0])
        lower = xp.linalg.cholesky(scale * xp.exp(-distances / (2 * length**2)) + noise * eye)
        return xp.sum(library.solve_lower(lower, y) ** 2) / 2 + xp.sum(xp.log(xp.diag(lower)))

    return loss, [np.array([0.1, 0.2, -2.0])]


def mixture(library: Any, n: int, k: int = 4, d: int = 5) -> Problem:
    xp, rng = library.np, np.random.default_rng(0)
    X, eye = library.array(rng.normal(size=(n, d))), library.array(np.eye(d))

    def loss(parameters: Any) -> Any:
        scores, means, roots = parameters
        covariances, centred = roots @ roots.mT + eye / 10, X - means[:, None]
        distances = xp.sum((centred @ xp.linalg.inv(covariances)) * centred, -1)
        logs = scores - library.logsumexp(scores, 0) - xp.linalg.slogdet(covariances)[1] / 2
        return -xp.mean(library.logsumexp(logs[:, None] - distances / 2, 0))

    return loss, [rng.normal(size=shape) for shape in (k, (k, d), (k, d, d))]


def negative_binomial(library: Any, n: int) -> Problem:
    xp, rng = library.np, np.random.default_rng(0)
    X, y = library.array(rng.normal(size=(n, 8))), library.array(rng.poisson(5, n) * 1.0)

    def loss(parameters: Any) -> Any:
        scores, r = X @ parameters[0], xp.exp(parameters[1])
        counts = library.gammaln(y + r) - library.gammaln(r) - library.gammaln(y + 1)
        return -xp.mean(counts + r * xp.log(r) + y * scores - (y + r) * xp.log(r + xp.exp(scores)))

    return loss, [rng.normal(size=8) / 4, np.array([0.5])]


def _race(problem: Callable[[Any, int], Problem], n: int) -> list[Row]:
    loss, point = problem(OURS, n)
    ours, theirs = autograd.jit(autograd.grad(loss)), jax.jit(jax.grad(problem(JAX, n)[0]))
    on_device, in_torch = jax.device_put(point), problem(TORCH, n)[0]

    def by_torch() -> Any:
        leaves = [torch.tensor(x, requires_grad=True) for x in point]
        return list(torch.autograd.grad(in_torch(leaves), leaves))

    peers = {"JAX jit": lambda: jax.block_until_ready(theirs(on_device)), "PyTorch": by_torch}
    work = f"{problem.__name__.replace('_', ' ')}, {n:,} points: jit"
    found = Race(work, partial(ours, point), peers, rounds=5).run()
    assert ours.compiled, ours.reason
    return found


def rows() -> Iterator[Row]:
    cases = {gaussian_process: (50, 400), mixture: (300, 10_000), negative_binomial: (300, 10_000)}
    with jax.enable_x64():
        for problem, sizes in cases.items():
            for n in sizes:
                yield from _race(problem, n)
