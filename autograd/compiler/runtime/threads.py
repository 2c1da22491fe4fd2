"""The helper threads that share large kernels. One program at a time has them."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from autograd.compiler.llvm import native
from autograd.compiler.runtime.driver import MAILBOX_WORDS, Helper

MOST_THREADS = 8
FIRST_TRIAL, RAREST_TRIAL = 8, 256  # runs between trials of the way that was slower
TRIAL_SHARE = 4  # a trial is this many times shorter than other runs
WARM_UP = 4  # runs; a helper that has slept may take this long to be given a core of its own


@cache
def thread_count() -> int:
    """One for each core. joblib and similar tools set OMP_NUM_THREADS when they fill the cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, MOST_THREADS, int(limit) if limit.isdigit() else MOST_THREADS))


class _Team:
    def __init__(self) -> None:
        self.mailboxes = np.zeros((thread_count(), MAILBOX_WORDS), np.int64)
        self.code = native.compile_kernels([Helper()])[Helper()]
        self.busy = threading.Lock()
        self.calls = [threading.Event() for _ in self.mailboxes[1:]]
        for mailbox, call in zip(self.mailboxes[1:], self.calls):
            threading.Thread(
                target=self._serve, args=(mailbox, call), name="glassgrad", daemon=True
            ).start()

    def _serve(self, mailbox: np.ndarray, call: threading.Event) -> None:
        serve = native.KERNEL(self.code.address)
        while call.wait():
            call.clear()
            serve(mailbox.ctypes.data, 0, 0)


_team = cache(_Team)


@contextmanager
def helpers() -> Iterator[int]:
    """The address of the awakened helpers' mailboxes, or 0 if another program has them."""
    team = _team()
    if not team.busy.acquire(blocking=False):
        yield 0
        return
    try:
        for call in team.calls:
            call.set()
        yield team.mailboxes.ctypes.data
    finally:
        team.busy.release()


_blas = cache(lambda: ThreadpoolController().select(user_api="blas"))


def one_blas_thread() -> AbstractContextManager[object]:
    """After a product, NumPy's threads spin for a tenth of a second on the cores that ours need."""
    return _blas().limit(limits=1)


class ThreadChoice:
    """Whether a program runs quicker with helpers. On a busy machine, waiting for them is slower.

    The results are the same either way, so it tries both, and again less and less often. The
    first trials come soon, because NumPy's own threads may still be spinning after other work.
    """

    def __init__(self) -> None:
        self.helped, self.wait, self.runs = False, FIRST_TRIAL, FIRST_TRIAL  # a trial comes first
        self.streak = 0  # of runs with helpers
        self.seconds = {True: 0.0, False: 0.0}  # for each batch, with helpers and without

    def run(self, batches: int, drive: Callable[[int, int], int]) -> int:
        """Run up to that many batches, and return how many were done.

        `drive` does the same, given the mailboxes' address and the number.
        """
        helped = self._choose()
        if helped != self.helped or not self.seconds[helped]:
            batches = -(-batches // TRIAL_SHARE)
        start = time.perf_counter()
        with helpers() if helped else nullcontext(0) as mailboxes:
            done = drive(mailboxes, batches)
        took = (time.perf_counter() - start) / max(1, done)
        self.streak = self.streak + 1 if helped else 0
        # Accept a quicker time at once, and a slower one gradually, after the helpers have started.
        before, trust = self.seconds[helped] or took, 0 if 0 < self.streak < WARM_UP else 0.25
        self.seconds[helped] = min(took, before + trust * (took - before))
        return done

    def _choose(self) -> bool:
        helped = self.seconds[True] < 0.9 * self.seconds[False]
        if helped != self.helped:
            self.helped, self.wait, self.runs = helped, FIRST_TRIAL, 0
        self.runs += 1
        if self.runs <= self.wait:
            return helped
        if helped or self.runs == self.wait + WARM_UP:
            self.wait, self.runs = min(2 * self.wait, RAREST_TRIAL), 0
        return not helped
