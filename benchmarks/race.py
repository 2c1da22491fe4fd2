"""Timing runners side by side, after checking that they agree."""

from __future__ import annotations

import gc
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from autograd.transforms import trees

ROUNDS, SECONDS_A_TURN = 7, 0.1
SETTLE = 0.12  # seconds for the last runner's spinning threads to stop


class Row(NamedTuple):
    work: str
    ours: float
    peer: str
    theirs: float
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


class Timed(NamedTuple):
    """The result of a runner that keeps its own time, because it runs in another process."""

    result: Any
    seconds: float


@dataclass
class Race:
    work: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    steps: int = 1
    """Times are divided by this."""
    tolerance: float = 1e-9
    rounds: int = ROUNDS

    def run(self) -> list[Row]:
        runners = {"": self.ours, **self.peers}
        expected = _numbers(self.ours())
        for name, runner in self.peers.items():
            scale = np.abs(expected).max(initial=0)
            np.testing.assert_allclose(
                _numbers(runner()),
                expected,
                0,
                self.tolerance * scale,
                err_msg=f"{self.work}: {name}",
            )
        gc.collect()
        gc.freeze()  # so that a collection costs only what the runner itself left behind
        calls = {name: _calls_in_a_turn(runner) for name, runner in runners.items()}
        times: dict[str, list[float]] = {name: [] for name in runners}
        for _ in range(self.rounds):
            for name, runner in runners.items():
                time.sleep(SETTLE)
                times[name].append(_time(runner, calls[name]) / self.steps)
        gc.unfreeze()
        median = {name: statistics.median(seconds) for name, seconds in times.items()}
        return [Row(self.work, median[""], name, median[name]) for name in self.peers]


def _numbers(result: Any) -> np.ndarray:
    result = result.result if isinstance(result, Timed) else result
    return np.concatenate([np.asarray(x, float).ravel() for x in trees.leaves(result)])


def _calls_in_a_turn(runner: Callable[[], Any]) -> int:
    calls = 1
    while (seconds := _time(runner, calls) * calls) < SECONDS_A_TURN / 10:
        calls *= 10
    return max(1, round(calls * SECONDS_A_TURN / seconds))


def _time(runner: Callable[[], Any], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        result = runner()
        if type(result) is Timed:
            return result.seconds
    gc.collect()
    return (time.perf_counter() - start) / calls
