"""Derivatives of NumPy code against HIPS autograd and JAX, and `minimize` against SciPy."""

from __future__ import annotations

import json
import subprocess
import tempfile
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

CASES = [
    ("grad", "rosenbrock", (100, 10_000)),
    ("grad", "logistic", (1_000, 10_000)),
    ("grad", "pendulum", (100, 1_000)),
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
                yield from Race(
                    work, partial(ours, x), {"HIPS autograd": (peer, None)}, rounds=5
                ).run()
                if size == 1_000 and name == "pendulum":
                    continue  # JAX takes minutes to compile it
                fast = autograd.jit(ours)
                theirs = jax.jit(
                    getattr(jax, transform)(getattr(problems, name)(jax.numpy, size)[0])
                )
                peers = {"JAX jit": (partial(_ready, theirs, jax.device_put(x)), None)}
                yield from Race(f"{work}: jit", partial(fast, x), peers, rounds=5).run()
                assert fast.compiled, fast.reason
    yield from minimizing()


def minimizing() -> Iterator[Row]:
    # From 0.5 the way to the minimum is short. From 0 it passes the variables one after another.
    for size, start, jit in [(10, 0.5, None), (100, 0.5, None), (100, 0.5, True), (100, 0, None)]:
        f, x = problems.rosenbrock(np, size)[0], np.full(size, float(start))
        derivatives = {"jac": scipy.optimize.rosen_der, "hess": scipy.optimize.rosen_hess}
        solve = partial(
            scipy.optimize.minimize, f, x, method="trust-exact", tol=1e-8, **derivatives
        )
        target = 1 if size == 100 else None
        peers = {"SciPy, derivatives by hand": (lambda solve=solve: solve().x, target)}
        if start and not jit:
            peers["SciPy, no derivatives"] = lambda f=f, x=x: scipy.optimize.minimize(f, x).x, None
        yield from Race(
            f"minimize by Newton, rosenbrock {size} from {start}" + ": jit" * bool(jit),
            lambda f=f, x=x, jit=jit: nn.minimize(f, x, method="newton", jit=jit).x,
            peers,
            tolerance=1e-4,
            rounds=3,
        ).run()
