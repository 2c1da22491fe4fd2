"""Derivatives of NumPy code against HIPS autograd and JAX, and `minimize` against SciPy."""

from __future__ import annotations

import json
import subprocess
import tempfile
import timeit
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE
from typing import Any

import jax
import numpy as np
import scipy.optimize

import autograd
import nn
from benchmarks import problems
from benchmarks.race import Race, Row, Timed

RUNS_BEFORE = 20  # of `minimize` on one function, before its later runs are timed
CASES = [
    ("grad", "rosenbrock", (100, 10_000)),
    ("grad", "logistic", (1_000, 10_000)),
    ("grad", "pendulum", (100, 1_000, 10_000)),
    ("jacobian", "layer", (20, 200)),
    ("hessian", "rosenbrock", (10, 100)),
]


@contextmanager
def _hips() -> Iterator[Any]:
    """HIPS autograd has our import name, so it runs in an environment of its own."""
    with tempfile.TemporaryDirectory() as home:
        venv.create(home, with_pip=True)
        python = Path(home, "bin", "python")
        install = [python, "-m", "pip", "install", "autograd", f"numpy=={np.__version__}"]
        subprocess.run(install, check=True, capture_output=True)
        command = [python, "-I", problems.__file__]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
            yield process


def _ask(hips: Any, *request: Any) -> Timed:
    print(json.dumps(request), file=hips.stdin, flush=True)
    return Timed(*json.loads(hips.stdout.readline()))


def _ready(f: Any, x: Any) -> Any:
    return jax.block_until_ready(f(x))


def rows() -> Iterator[Row]:
    with _hips() as hips, jax.enable_x64():
        for transform, name, sizes in CASES:
            for size in sizes:
                f, x = getattr(problems, name)(np, size)
                ours, work = getattr(autograd, transform)(f), f"{transform}, {name} {size:,}"
                peer = partial(_ask, hips, transform, name, size)
                yield from Race(work, partial(ours, x), {"HIPS autograd": peer}, rounds=5).run()
                yield from _compiled(
                    work, ours, x, _in_jax(transform, name, size), name == "pendulum"
                )


def _in_jax(transform: str, name: str, size: int) -> Any:
    if name != "pendulum":
        return getattr(jax, transform)(getattr(problems, name)(jax.numpy, size)[0])

    def final_angle(parameters: Any) -> Any:
        def step(state: Any, _: None) -> Any:
            speed = state[1] - 0.01 * parameters[2] * jax.numpy.sin(state[0])
            return (state[0] + 0.01 * speed, speed), None

        return jax.lax.scan(step, tuple(parameters[:2]), length=size)[0][0]

    return jax.grad(final_angle)


def _compiled(work: str, ours: Any, x: Any, theirs: Any, loops: bool) -> Iterator[Row]:
    fast = autograd.jit(ours)
    runners = partial(fast, x), partial(_ready, jax.jit(theirs), jax.device_put(x))
    firsts = [timeit.timeit(run, number=1) for run in runners]
    peer = "JAX scan" if loops else "JAX jit"
    yield from Race(f"{work}: jit", runners[0], {peer: runners[1]}, rounds=5).run()
    assert fast.compiled, fast.reason
    if loops:
        yield Row(f"{work}: first jit call", firsts[0], peer, firsts[1])


def minimizing() -> Iterator[Row]:
    # From 0.5 the way to the minimum is short. From 0 it passes the variables one after another.
    for size, start in [(10, 0.5), (100, 0.5), (100, 0)]:
        f, x = problems.rosenbrock(np, size)[0], np.full(size, float(start))
        derivatives = {"jac": scipy.optimize.rosen_der, "hess": scipy.optimize.rosen_hess}
        solve = partial(
            scipy.optimize.minimize, f, x, method="trust-exact", tol=1e-8, **derivatives
        )
        by_hand = {"SciPy, derivatives by hand": lambda solve=solve: solve().x}
        without = {"SciPy, no derivatives": lambda f=f, x=x: scipy.optimize.minimize(f, x).x}
        work = f"minimize by Newton, rosenbrock {size} from {start}"
        race = partial(Race, tolerance=1e-4, rounds=5)

        def first_run(size: int = size, x: np.ndarray = x) -> np.ndarray:
            return nn.minimize(problems.rosenbrock(np, size)[0], x).x

        yield from race(f"{work}: first run", first_run, by_hand | (without if start else {})).run()
        for _ in range(RUNS_BEFORE):
            nn.minimize(f, x)
        yield from race(f"{work}: later runs", lambda f=f, x=x: nn.minimize(f, x).x, by_hand).run()
