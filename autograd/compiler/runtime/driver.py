"""The native loop that runs a table of steps, batch after batch, with helper threads if any.

A step is five words: a kernel, its pointers, its number of parts, how many threads may share them,
and its period. Each helper has a mailbox. The driver posts a share there, does its own, and then
takes back any share that has not been picked up, so a helper that is late or asleep costs nothing.

A step whose kernel is 0 is Python's. The driver notes the `NEXT` step and returns, and is called
again afterwards. A callback would lose any Ctrl-C that came just as it began.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from autograd.compiler.llvm.assembly import BOOL, FLOAT, INDEX, Function, Vector
from autograd.compiler.plan import ALIGNMENT

STEPS, COUNT, MAILBOXES, ROWS, BATCH_BYTES, RESULT, RESULTS, DONE, NEXT = range(9)  # its arguments
MAILBOX_WORDS = 16  # two cache lines: state, kernel, pointers, start, stop
IDLE, POSTED, TAKEN = range(3)
PATIENCE = 3_000_000  # polls before a helper goes back to sleep: a millisecond or two


def _word(f: Function, pointer: str, i: int) -> Vector:
    return f.load(f.offset(pointer, INDEX, i), INDEX)


def _call(f: Function, job: str, start: Vector, stop: Vector) -> Vector:
    """Call the kernel at `job[0]` on the pointers at `job[1]`."""
    kernel, args = (f.emit(f"load ptr, ptr {f.offset(job, INDEX, i)}") for i in range(2))
    return f.value(f"call i32 {kernel}(ptr {args}, {start}, {stop})", np.dtype(np.int32))


def _state(f: Function, mailbox: str) -> Vector:
    return f.value(f"load atomic i64, ptr {mailbox} acquire, align 8", INDEX)


def _set_state(f: Function, mailbox: str, state: int) -> None:
    f.do(f"store atomic i64 {state}, ptr {mailbox} release, align 8")


def _run_if_unclaimed(f: Function, mailbox: str) -> None:
    def run() -> None:
        _call(f, f.offset(mailbox, INDEX, 1), _word(f, mailbox, 3), _word(f, mailbox, 4))
        _set_state(f, mailbox, IDLE)

    outcome = f.emit(f"cmpxchg ptr {mailbox}, i64 {POSTED}, i64 {TAKEN} acq_rel acquire")
    f.when(f.value(f"extractvalue {{i64, i1}} {outcome}, 1", BOOL), run)


@dataclass(frozen=True)
class Driver:
    """Runs the steps for each batch from `start` to `stop`, and returns how many it left."""

    def write(self, f: Function) -> None:
        steps, mailboxes, result, results = map(f.argument, (STEPS, MAILBOXES, RESULT, RESULTS))
        stop = Vector(f, "%stop", INDEX)
        alone = _word(f, "%args", MAILBOXES).compare("eq", 0)

        def step(batch: Vector, i: Vector) -> None:
            job = f.offset(steps, INDEX, i * 5)
            in_python = _word(f, job, 0).compare("eq", 0)
            f.store(f.offset("%args", INDEX, NEXT), f.constant(0).replace(in_python, i + 1))
            f.fail_unless(in_python.op("xor", 1), (stop - batch).convert("trunc", np.int32))
            due = (_word(f, "%args", DONE) + 1).op("and", _word(f, job, 4) - 1).compare("eq", 0)
            f.when(due, lambda: run(batch, job))

        def run(batch: Vector, job: str) -> None:
            parts, threads = _word(f, job, 2), _word(f, job, 3).replace(alone, 1)

            def edge(thread: Vector) -> Vector:
                return (parts * thread).op("udiv", threads)

            def post(thread: Vector) -> None:
                mailbox = f.offset(mailboxes, INDEX, thread * MAILBOX_WORDS)
                words = _word(f, job, 0), _word(f, job, 1), edge(thread), edge(thread + 1)
                for j, x in enumerate(words, 1):
                    f.store(f.offset(mailbox, INDEX, j), x)
                _set_state(f, mailbox, POSTED)

            def collect(thread: Vector) -> None:
                mailbox = f.offset(mailboxes, INDEX, thread * MAILBOX_WORDS)
                _run_if_unclaimed(f, mailbox)
                f.do("br label %wait")
                f.start_block("wait")
                f.do(f"br {_state(f, mailbox).compare('eq', IDLE)}, label %collected, label %wait")
                f.start_block("collected")

            def shared() -> None:
                f.loop(1, threads, post)
                _call(f, job, f.constant(0), edge(f.constant(1)))
                f.loop(1, threads, collect)

            def single() -> None:
                status = _call(f, job, f.constant(0), parts)
                f.fail_unless(status.compare("eq", 0), (stop - batch).convert("trunc", np.int32))

            f.when(threads.compare("gt", 1), shared)
            f.when(threads.compare("eq", 1), single)

        def one_batch(batch: Vector) -> None:
            first, count = _word(f, "%args", NEXT), _word(f, "%args", COUNT)
            f.store(f.offset("%args", INDEX, NEXT), f.constant(0))
            f.when(first.compare("lt", count), lambda: f.loop(first, count, partial(step, batch)))
            f.store(f.offset(results, FLOAT, batch), f.load(result, FLOAT))
            rows = _word(f, "%args", ROWS) + _word(f, "%args", BATCH_BYTES)
            f.store(f.offset("%args", INDEX, ROWS), rows)
            f.store(f.offset("%args", INDEX, DONE), _word(f, "%args", DONE) + 1)

        f.loop(Vector(f, "%start", INDEX), stop, one_batch)


@dataclass(frozen=True)
class Helper:
    """Serves the mailbox `%args` until it has been empty for a while."""

    def write(self, f: Function) -> None:
        f.do("br label %poll")
        f.start_block("poll")
        f.do("%idle = phi i64 [0, %entry], [%longer, %polled]")
        posted = _state(f, "%args").compare("eq", POSTED)
        f.when(posted, lambda: _run_if_unclaimed(f, "%args"))
        f.do("br label %polled")
        f.start_block("polled")
        f.do(f"%longer = select {posted}, i64 0, {Vector(f, '%idle', INDEX) + 1}")
        f.do(f"br {Vector(f, '%longer', INDEX).compare('lt', PATIENCE)}, label %poll, label %rest")
        f.start_block("rest")


@dataclass(frozen=True)
class CopyRows:
    """Copies rows to a batch. `args` are the batch, the data, and a pointer to the row numbers.

    It asks for the start of the next batch's rows too, so it reads twice `rows` of those numbers.
    """

    row_bytes: int
    rows: int

    def write(self, f: Function) -> None:
        batch, data, rows = f.argument(0), f.argument(1), f.emit(f"load ptr, ptr {f.argument(2)}")
        byte = np.dtype(np.uint8)
        f.declarations.add("declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)")

        def row(i: Vector) -> str:
            return f.offset(data, byte, f.load(f.offset(rows, INDEX, i), INDEX) * self.row_bytes)

        def copy(i: Vector) -> None:
            f.prefetch(row(i + self.rows), to_write=False)
            source = row(i)
            target = f.offset(batch, byte, i * self.row_bytes)
            arguments = f"ptr {target}, ptr {source}, i64 {self.row_bytes}, i1 0"
            f.do(f"call void @llvm.memcpy.p0.p0.i64({arguments})")

        f.loop(Vector(f, "%start", INDEX), Vector(f, "%stop", INDEX), copy)


@dataclass(frozen=True)
class FlushTiny:
    """Sets numbers that are nearly subnormal to 0, in an array that is padded to whole blocks.

    State that decays, like a dead unit's momentum, would otherwise stick among the subnormals,
    where many processors are a hundred times slower.
    """

    dtype: np.dtype

    def write(self, f: Function) -> None:
        array, lanes = f.argument(0), ALIGNMENT // self.dtype.itemsize

        def flush(block: Vector) -> None:
            place = f.offset(array, self.dtype, block * lanes)
            x = f.load(place, self.dtype, lanes)
            tiny = x.intrinsic("fabs").compare("lt", np.finfo(self.dtype).tiny * 1024)
            f.store(place, x.replace(tiny, 0))

        f.loop(Vector(f, "%start", INDEX), Vector(f, "%stop", INDEX), flush)
