"""What is paid once in each process: imports, the first compile, and the command."""

from __future__ import annotations

import compileall
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.race import Row

_SET_UP = """
import time
from benchmarks.jobs import Job
job = Job((64, 64, 10), 32)
X, y = job.data()
"""
_JAX = "from benchmarks.jax_training import jnp, trainer; jnp.zeros(1); train = trainer(job)\n"


def _timed(set_up: str, code: str) -> float:
    """The seconds that `code` takes in a new process."""
    program = f"{set_up}\nstart = time.perf_counter()\n{code}\nprint(time.perf_counter() - start)"
    root = Path(__file__).parents[1]
    return float(subprocess.check_output([sys.executable, "-c", program], cwd=root))


def _row(
    work: str,
    ours: tuple[str, str],
    peer: str,
    theirs: tuple[str, str],
    target: float | None = None,
) -> Row:
    turns = [(_timed(*ours), _timed(*theirs)) for _ in range(5)]
    mine, others = map(statistics.median, zip(*turns))
    return Row(work, mine, peer, others, target)


def _seconds(program: str, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [Path(sys.executable).with_name(program), *arguments], check=True, capture_output=True
    )
    return time.perf_counter() - start


def rows() -> Iterator[Row]:
    for package in ("autograd", "nn", "viz"):  # as installing them does
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    extra = statistics.median(_timed("import time, numpy", "import autograd") for _ in range(9))
    yield Row("import autograd, after NumPy", extra, "the limit", 0.05, 1)
    fit, jax_fit = "job.fit(X, y, 1, True)", "train(X, y, 1)"
    first = _row(
        "First fit, 64-64-10, one epoch", (_SET_UP, fit), "JAX scan", (_SET_UP + _JAX, jax_fit)
    )
    yield from (first, first._replace(peer="the limit", theirs=0.3, target=1))
    ragged = statistics.median(_timed(_SET_UP, "job.fit(X[5:], y[5:], 1, True)") for _ in range(5))
    yield Row("The same, with a short last batch", ragged, "the limit", 0.3, 1)
    yield _row("Second fit of that shape", (_SET_UP + fit, fit), "the first", (_SET_UP, fit))
    tiny = "job.fit(X[:64], y[:64], 20, {})"
    yield _row(
        "A fit of 40 steps, by default",
        (_SET_UP, tiny.format(None)),
        "jit=False",
        (_SET_UP, tiny.format(False)),
    )
    with tempfile.TemporaryDirectory() as folder:
        arguments = "c = a + b; d = b + 1; e = c * d", "a=3", "b=2", "-o", f"{folder}/graph.svg"
        command = statistics.median(_seconds("glassgrad", *arguments) for _ in range(5))
    floor = statistics.median(_seconds("python", "-c", "import numpy") for _ in range(5))
    yield Row("The command, with its picture", command, "starting Python with NumPy", floor)
