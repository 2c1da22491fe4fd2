"""A program's memory, and running the program in it. Each thread at work has its own."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from weakref import ref

import numpy as np

from autograd.compiler.llvm import native
from autograd.compiler.plan import ALIGNMENT, Buffer, Inputs, Place
from autograd.compiler.program import Program
from autograd.compiler.runtime import driver
from autograd.compiler.runtime.threads import ThreadChoice
from autograd.compiler.trace import Port
from autograd.engine import Engine
from autograd.graph.versions import note_write

# Giving up Python's lock and taking it back would cost a short program more than it runs for.
_HOLDING_THE_LOCK = ctypes.PYFUNCTYPE(
    ctypes.c_int32, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64
)
_SHORT = 20_000  # cycles
_EAGER = Engine()


class Memory:
    """The arena, and the arrays outside it that a run reads or writes directly."""

    def __init__(self, nbytes: int) -> None:
        raw = np.zeros(nbytes + ALIGNMENT + 8, np.uint8)
        self.arena = raw[-raw.ctypes.data % ALIGNMENT :]
        self.borrowed: dict[Buffer, np.ndarray] = {}

    def array(self, place: Place) -> np.ndarray:
        buffer, size = place.buffer, place.dtype.itemsize
        if 0 in place.shape:
            return np.empty(place.shape, place.dtype)
        outside = self.borrowed.get(buffer, buffer.contents)
        memory = self.arena[buffer.start :] if outside is None else outside
        strides = [stride * size for stride in place.strides]
        return np.ndarray(place.shape, place.dtype, memory, place.byte_offset, strides)


class Machine:
    def __init__(self, program: Program) -> None:
        self.program, self.memory = program, Memory(program.plan.arena_bytes)
        for place, contents in program.plan.preset:
            self.memory.array(place)[...] = contents
        self._link()
        self._pointed_at: dict[Buffer, ref[np.ndarray]] = {}  # finding an address is slow
        self._thread_choice = ThreadChoice() if max(program.threads, default=1) > 1 else None
        self._pack_captured, self._captured_slots = self._ports(program.captured)
        self._pack_arguments, self._argument_slots = self._ports(program.arguments)
        self._python_steps = {
            i: (step.kernel, list(map(self._slot, step.places)))
            for i, step in enumerate(program.steps)
            if callable(step.kernel)
        }
        self._numbers_read = program.ports[: program.captured.numbers]
        self._arrays_read = program.ports[program.captured.numbers :]
        # Those that nothing can change, and that the arena still holds from the last call.
        self._copied: list[np.ndarray | None] = [None] * len(self._arrays_read)
        count, outputs = program.numbers_out, program.plan.outputs
        start = (outputs[0].buffer.start or 0) + outputs[0].byte_offset if count else 0
        self._unpack = partial(
            struct.Struct(f"{count}d").unpack_from, self.memory.arena.data, start
        )
        self._result_slots = list(zip(map(self._slot, outputs[count:]), program.array_dtypes))
        self._fresh = [place for place in outputs[count:] if place.buffer.borrowed]
        self._header[[driver.RESULT, driver.RESULTS]] = self.memory.arena.ctypes.data + start

    def _link(self) -> None:
        """Write the driver's table of steps, and every kernel's pointers."""
        program, base = self.program, self.memory.arena.ctypes.data
        places = [place for step in program.steps for place in step.places]
        self._pointers = np.zeros(len(places) + 1, np.int64)
        self._borrowers: dict[Buffer, list[tuple[int, int]]] = {}
        for i, place in enumerate(places):
            buffer = place.buffer
            if buffer.borrowed:
                self._borrowers.setdefault(buffer, []).append((i, place.byte_offset))
            elif buffer.contents is not None:
                self._pointers[i] = buffer.contents.ctypes.data + place.byte_offset
            else:
                self._pointers[i] = base + (buffer.start or 0) + place.byte_offset
        table, pointers = [], self._pointers.ctypes.data
        for step, threads in zip(program.steps, program.threads):
            address = 0 if callable(step.kernel) else program.code[step.kernel].address
            table.append((address, pointers, step.parts, threads, step.period))
            pointers += 8 * len(step.places)
        self._table, self._header = np.array(table, np.int64), np.zeros(9, np.int64)
        self._header[[driver.STEPS, driver.COUNT]] = self._table.ctypes.data, len(table)
        header, entry = self._header.ctypes.data, program.code[driver.Driver()].address
        self._point(program.rows.buffer, header + 8 * driver.ROWS)
        self._drive = partial(native.KERNEL(entry), ctypes.c_void_p(header))
        self._once: Callable[[], int] | None = None
        if not table:
            self._once = int
        elif program.cycles < _SHORT and not program.calls_python:
            span = ctypes.c_int64(0), ctypes.c_int64(1)
            self._once = partial(_HOLDING_THE_LOCK(entry), *self._drive.args, *span)

    def _point(self, buffer: Buffer, address: int) -> None:
        for i, offset in self._borrowers.get(buffer, ()):
            self._pointers[i] = address + offset

    def _borrow(self, place: Place, array: np.ndarray) -> None:
        self.memory.borrowed[place.buffer] = array
        self._point(place.buffer, array.ctypes.data)

    def _slot(self, place: Place) -> Any:
        return place if place.buffer.borrowed else self.memory.array(place)

    def _ports(self, inputs: Inputs) -> tuple[Callable[..., None], list[Any]]:
        pack = struct.Struct(f"{inputs.numbers}d").pack_into
        slots = list(map(self._slot, inputs.places[inputs.numbers :]))
        return partial(pack, self.memory.arena.data, inputs.start), slots

    def _load(self, slots: list[Any], arrays: Sequence[np.ndarray]) -> None:
        for slot, array in zip(slots, arrays):
            if type(slot) is not Place:
                slot[...] = array
            elif slot.buffer in self._pointed_at and self._pointed_at[slot.buffer]() is array:
                self.memory.borrowed[slot.buffer] = array
            else:
                array = np.require(array, requirements=["C", "A"])
                self._pointed_at[slot.buffer] = ref(array)
                self._borrow(slot, array)

    def load_captured(self) -> bool:
        """Read the captured nodes afresh. False if one is no longer the kind of array it was."""
        self._pack_captured(
            *[x._numbers if field == "data" else x._grad for x, field in self._numbers_read]
        )
        for leaf in self.program.leaves:
            if leaf.op is not None:  # it has been written to, and now has a graph behind it
                return False
        for node, answer in self.program.assumed:
            if _EAGER.has_gradient(node) != answer:
                return False
        for i, (node, field) in enumerate(self._arrays_read):
            if node._numbers is self._copied[i] and node._sealed:
                continue
            array = _EAGER.read(node, "peek" if field == "data" else field)
            slot = self._captured_slots[i]
            if array.shape != slot.shape or array.dtype != slot.dtype:
                return False
            self._load([slot], [array])
            fixed = field == "data" and node.op is None and node._sealed and not node._view
            kept = fixed and type(slot) is not Place and not self.program.data_sets
            self._copied[i] = array if kept else None
        return True

    def _run(self, batches: int) -> int:
        """Run up to that many batches, and return how many were done. A failed guard stops it."""

        def drive(mailboxes: int, batches: int) -> int:
            header = self._header
            header[driver.MAILBOXES], header[driver.NEXT] = mailboxes, 0
            left = self._drive(0, batches)
            while after := header.item(driver.NEXT):
                function, slots = self._python_steps[after - 1]
                try:
                    function(*[self.memory.array(x) if type(x) is Place else x for x in slots])
                except Exception:  # like a failed guard: running the function again will raise it
                    break
                left = self._drive(batches - left, batches)
            return batches - left

        return self._thread_choice.run(batches, drive) if self._thread_choice else drive(0, batches)

    def call(self, numbers: Sequence[float], arrays: Sequence[np.ndarray]) -> Any:
        """The numbers and arrays that come out, or None if a guard failed and nothing changed."""
        program = self.program
        if (program.ports or program.assumed) and not self.load_captured():
            return None
        self._pack_arguments(*numbers)
        if arrays:
            self._load(self._argument_slots, arrays)
        for place in self._fresh:
            self._borrow(place, np.empty(place.shape, place.dtype))
        failed = self._once() if self._once else not self._run(1)
        made: Any = ()
        if self._result_slots and not failed:
            made = [
                self.memory.borrowed[slot.buffer] if type(slot) is Place else slot.astype(dtype)
                for slot, dtype in self._result_slots
            ]
        if self.memory.borrowed:
            self.memory.borrowed.clear()
        if failed:
            return None
        numbers = self._unpack()
        if program.written:
            self._assign(program.written[::-1], reversed(numbers), reversed(made))
        return numbers, made

    def _assign(self, ports: Sequence[Port], numbers: Any, arrays: Any) -> None:
        for node, field in ports:
            if (id(node), field) in self.program.cleared:
                next(arrays if type(node._numbers) is np.ndarray else numbers)
                _EAGER.write(node, field, 0)
                continue
            if type(node._numbers) is not np.ndarray:
                setattr(node, "_numbers" if field == "data" else "_grad", next(numbers))
                continue
            if (id(node), field) in self.program.in_place:
                _EAGER.read(node, field)[...] = next(arrays)
            elif field == "data":
                _EAGER.write(node, field, next(arrays), copy=False)
            else:
                node._grad = next(arrays)
            if (id(node), field) in self.program.seen_by_views:
                note_write(node)

    def run_batches(self, data: Sequence[int], rows: int, results: int, count: int) -> int:
        """Run up to `count` batches, given by address, and return how many were done."""
        program = self.program
        for place, address in zip(program.data_sets, data):
            self._point(place.buffer, address)
        header = self._header
        header[driver.ROWS], header[driver.RESULTS] = rows, results
        header[driver.BATCH_BYTES] = 8 * program.arguments.places[0].shape[0]
        return self._run(count)

    def state(self) -> np.ndarray:
        """The bytes of all that a batched program carries from one batch to the next."""
        return self.memory.arena[: self.program.captured.end]

    def store_state(self) -> None:
        """Give the nodes what the batches have made of them."""
        program = self.program
        places = {
            (id(x), field): p for (x, field), p in zip(program.ports, program.captured.places)
        }
        found = [self.memory.array(places[id(x), field]) for x, field in program.written]
        count = sum(type(x._numbers) is not np.ndarray for x, _ in program.written)
        self._assign(program.written, map(float, found[:count]), map(np.copy, found[count:]))
