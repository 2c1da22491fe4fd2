"""Running a compiled function over a data set, with its state kept in native memory throughout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.compiler.runtime.machine import Machine
from autograd.compiler.variants import Variant
from autograd.engine import Engine
from autograd.graph.modes import mode

CYCLES_PER_CALL = 20e6  # then it returns to Python, which can handle Ctrl-C


def run(jitted: Any, arrays: Sequence[np.ndarray], order: Any, batch_size: int) -> np.ndarray:
    arrays = [np.require(x, np.asarray(x).dtype.newbyteorder("="), ["C", "A"]) for x in arrays]
    order = np.require(order, np.int64, ["C", "A"])
    if (
        not arrays
        or order.ndim != 2
        or batch_size < 1
        or any(x.dtype.kind not in "fiub" for x in arrays)
    ):
        raise ValueError(
            "over_batches needs arrays of numbers, an order of shape (epochs, rows), and a "
            "batch_size of at least 1"
        )
    if order.size and order.view(np.uint64).max() >= min(map(len, arrays)):  # negatives are huge
        raise IndexError(f"order must hold row numbers from 0 to {min(map(len, arrays)) - 1}")
    whole, rest = divmod(order.shape[1], batch_size)
    results = np.empty((len(order), whole + bool(rest)))
    ahead = np.zeros(min(batch_size, order.shape[1]), np.int64)  # which `CopyRows` will read
    loop = _Loop(jitted, arrays, np.append(order, ahead), results.ravel())
    try:
        if not rest:
            loop.run(0, 0, results.size, batch_size)
        for epoch in range(len(order) if rest else 0):
            row, batch = epoch * order.shape[1], epoch * (whole + 1)
            loop.run(row, batch, whole, batch_size)
            loop.run(row + whole * batch_size, batch + whole, 1, rest)
    finally:
        loop.finish()
    return results


class _Loop:
    def __init__(
        self, jitted: Any, arrays: list[np.ndarray], order: np.ndarray, results: np.ndarray
    ) -> None:
        self.jitted, self.arrays, self.order, self.results = jitted, arrays, order, results
        self.data = [x.ctypes.data for x in arrays]
        self.addresses = order.ctypes.data, results.ctypes.data
        self.kind = "batched", mode.recording, *[(x.shape[1:], x.dtype) for x in arrays]
        self.variants: dict[int, list[Variant]] = {}  # by batch size, while no Python code has run
        self.machines: dict[Variant, Machine] = {}
        self.holder: Machine | None = None  # the machine whose state is newer than the nodes'
        self.reason = ""

    def run(self, row: int, batch: int, count: int, size: int) -> None:
        while count:
            done = self._natively(row, batch, count, size) or self._afresh(row, batch, size)
            row, batch, count = row + done * size, batch + done, count - done

    def _natively(self, row: int, batch: int, count: int, size: int) -> int:
        """Run batches until a guard fails, and return how many that was."""
        if size not in self.variants:
            usable = not mode.nested and type(mode.engine) is Engine
            self.variants[size] = self.jitted.variants((size, self.kind)) if usable else []
        for variant in self.variants[size]:
            if done := self._run_variant(variant, row, batch, count):
                return done
        return 0

    def _run_variant(self, variant: Variant, row: int, batch: int, count: int) -> int:
        if variant not in self.machines:
            self.machines[variant] = variant.machine()
        machine = self.machines[variant]
        if not self._hand_to(machine):
            return 0
        turn = min(count, int(CYCLES_PER_CALL / variant.program.cycles) + 1)
        done = machine.run_batches(
            self.data, self.addresses[0] + 8 * row, self.addresses[1] + 8 * batch, turn
        )
        if done:
            self.jitted.latest = variant
            self.jitted.native_calls += done
        return done

    def _hand_to(self, machine: Machine) -> bool:
        if self.holder is not machine:
            if self.holder and self.holder.program.state_layout == machine.program.state_layout:
                machine.state()[:] = self.holder.state()
            else:
                self._store()
                if not machine.load_captured():
                    return False
            self.holder = machine
        return True

    def _store(self) -> None:
        if self.holder:
            self.holder.store_state()
            self.holder = None

    def _afresh(self, row: int, batch: int, size: int) -> int:
        """One batch that no variant covers: compile a new one for it, or run it eagerly."""
        self._store()
        self.variants.clear()
        args = tuple(x[self.order[row : row + size]] for x in self.arrays)
        ran_natively = False

        def run_new(variant: Variant) -> list[float] | None:
            nonlocal ran_natively
            ran_natively = bool(self._run_variant(variant, row, batch, 1))
            return [self.results[batch]] if ran_natively else None

        result = self.jitted.uncovered((size, self.kind), (args, {}), [], run_new, batched=True)
        if not ran_natively:
            self.holder = None
            self.reason = self.reason or self.jitted.reason
            self.results[batch] = np.asarray(result).item()
        return 1

    def finish(self) -> None:
        self._store()
        for variant, machine in self.machines.items():
            variant.idle.append(machine)
        self.jitted.reason = self.reason
