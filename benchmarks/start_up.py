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

from benchmarks.layer_jobs import JOBS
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
) -> Row:
    turns = [(_timed(*ours), _timed(*theirs)) for _ in range(5)]
    mine, others = map(statistics.median, zip(*turns))
    return Row(work, mine, peer, others)


def _seconds(program: str, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [Path(sys.executable).with_name(program), *arguments], check=True, capture_output=True
    )
    return time.perf_counter() - start


def rows() -> Iterator[Row]:
    for package in ("autograd", "nn", "viz"):  # as installing them does
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    ours, theirs = [("import time, numpy", f"import {name}") for name in ("autograd", "jax")]
    yield _row("import autograd, after NumPy", ours, "JAX", theirs)
    fit, jax_fit = "job.fit(X, y, 1, True)", "train(X, y, 1)"
    first = _row(
        "First fit, 64-64-10, one epoch", (_SET_UP, fit), "JAX scan", (_SET_UP + _JAX, jax_fit)
    )
    yield first
    ragged = statistics.median(_timed(_SET_UP, "job.fit(X[5:], y[5:], 1, True)") for _ in range(5))
    yield first._replace(work="The same, with a short last batch", ours=ragged)
    for sizes, batch in ((64, 64, 10), 32), ((784, 256, 10), 128):
        set_up = _SET_UP.replace("(64, 64, 10), 32", f"{sizes}, {batch}")
        once = f"job.fit(X[:{batch}], y[:{batch}], 1, True)"
        work = f"Fixed cost of a later fit, {'-'.join(map(str, sizes))}"
        yield _row(work, (f"{set_up}{once}\n{once}", once), "the first", (set_up, once))
    tiny = "job.fit(X[:64], y[:64], 20, {})"
    yield _row(
        "A fit of 40 steps, by default",
        (_SET_UP, tiny.format(None)),
        "jit=False",
        (_SET_UP, tiny.format(False)),
    )
    for i, job in enumerate(JOBS):
        set_up = f"import time, nn\nfrom benchmarks.layer_jobs import JOBS\njob = JOBS[{i}]\n"
        set_up += "X, y = job.data(job.batch)\n"
        step = "nn.fit(job.model(), X, y, epochs=1, batch_size=job.batch, jit={})"
        ours, eager = (set_up, step.format(True)), (set_up, step.format(False))
        yield _row(f"First step, {job.name}", ours, "jit=False", eager)
    with tempfile.TemporaryDirectory() as folder:
        arguments = "c = a + b; d = b + 1; e = c * d", "a=3", "b=2", "-o", f"{folder}/graph.svg"
        command = statistics.median(_seconds("glassgrad", *arguments) for _ in range(5))
    floor = statistics.median(_seconds("python", "-c", "import numpy") for _ in range(5))
    yield Row("The command, with its picture", command, "starting Python with NumPy", floor)
