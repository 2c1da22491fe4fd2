"""The helper threads that share large kernels. One program at a time has them."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import numpy as np

from autograd.compiler.llvm import native
from autograd.compiler.runtime.driver import MAILBOX_WORDS, Helper

MOST_THREADS = 8


@cache
def thread_count() -> int:
    """One for each core. joblib and its kin set OMP_NUM_THREADS when they fill the cores."""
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


class Pace:
    """Whether a program runs quicker with helpers. On a busy machine, waiting for them is slower.

    The results are the same either way, so it tries both, and every so often looks again.
    """

    def __init__(self) -> None:
        self.runs = 0  # since it last looked
        self.seconds = {True: 0.0, False: 0.0}  # for each batch, with helpers and without

    def run(self, batches: int, drive: Callable[[int], int]) -> int:
        """`drive` takes the mailboxes' address, and returns how many batches it left undone."""
        self.runs += 1
        helped = self.seconds[True] <= 0.9 * self.seconds[False]
        quick, slow = sorted(self.seconds.values())
        if quick and self.runs >= 16 + 50 * (slow / quick - 1):  # so that looking costs under 2%
            self.runs, helped = 0, not helped
        start = time.perf_counter()
        with helpers() if helped else nullcontext(0) as mailboxes:
            left = drive(mailboxes)
        took = (time.perf_counter() - start) / max(1, batches - left)
        # One bad run is soon forgotten, so believe good news at once and bad news slowly.
        before = self.seconds[helped] or took
        self.seconds[helped] = min(took, 0.75 * before + 0.25 * took)
        return left
