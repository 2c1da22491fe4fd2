"""Planning a program on scalars, which may have millions of ops: too many to hand to LLVM.

They become data for the interpreter in `interpreter.py`. Chains of `total + x * y` are joined into
sums of products, and ops at the same depth in the graph are sorted into runs of one kind, so that
the interpreter spends its time in tight loops. Results match eager Values bit for bit.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from autograd.compiler.llvm.assembly import BOOL, FLOAT, INDEX
from autograd.compiler.plan import Buffer, Place, Plan, PlanStep, constant_place
from autograd.compiler.scalars.interpreter import OPCODES, SIDE_BY_SIDE, Interpreter
from autograd.compiler.strided import Strided

_LOGIC = {"and": "minimum", "or": "maximum", "xor": "not_equal"}  # truth is 1.0 or 0.0 here


class NotScalar(Exception):
    """The program needs something that only the tensor back end has."""


class ScalarBackend:
    """Here a number is the index of its slot, and a small array is an array of such indices."""

    def __init__(self, input_bytes: int) -> None:
        self.inputs = input_bytes // 8
        self.code: list[Any] = [None] * self.inputs  # each slot's (op, *slots), if it is computed
        self.constants: dict[Any, int] = {}
        self.values: dict[int, float] = {}
        self.zero, self.one, self.minus_one = map(self.number, (0.0, 1.0, -1.0))

    def stored(self, place: Place) -> Any:
        if place.dtype != FLOAT or place.buffer.start is None:
            raise NotScalar
        first = place.buffer.start // 8 + place.offset
        return (
            first + np.arange(math.prod(place.shape)).reshape(place.shape) if place.shape else first
        )

    def number(self, x: float) -> int:
        key = x if x else repr(x)  # 0.0 and -0.0 differ
        if key not in self.constants:
            self.constants[key] = len(self.code)
            self.values[len(self.code)] = x
            self.code.append(None)
        return self.constants[key]

    def constant(self, x: Any, dtype: np.dtype) -> Any:
        if type(x) is float and dtype is FLOAT:
            return self.number(x)
        if dtype == INDEX:
            return _Positions(np.asarray(x))
        return _each(self.number, np.shape(x), np.asarray(x).astype(_checked(dtype)).astype(float))

    def scalar(self, *instruction: Any) -> int:
        if self.one in instruction and instruction[0] == "multiply":
            return instruction[2] if instruction[1] == self.one else instruction[1]
        self.code.append(instruction)
        return len(self.code) - 1

    def map(self, name: str, dtype: np.dtype, shape: tuple[int, ...], *args: Any) -> Any:
        _checked(dtype)
        if name == "copy" or (name == "cast" and dtype == FLOAT):
            return np.broadcast_to(args[0], shape) if shape else args[0]
        if name in ("cast", "not"):
            name, args = "equal" if name == "not" else "not_equal", (args[0], self.zero)
        name = "maximum" if name == "add" and dtype == BOOL else _LOGIC.get(name, name)
        return _each(partial(self.scalar, name), shape, *args)

    def view(self, x: Any, view: Strided) -> Any:
        return _unwrapped(np.ravel(x)[view.positions(np.shape(x))])

    def reshape(self, x: Any, shape: tuple[int, ...]) -> Any:
        return _unwrapped(np.reshape(x, shape))

    def reduce(self, name: str, x: Any, axes: tuple[int, ...], shape: tuple[int, ...]) -> Any:
        if not np.size(x):
            return self.constant(np.full(shape, name == "multiply"), FLOAT)
        rows = np.moveaxis(x, axes, range(-len(axes), 0)).reshape(math.prod(shape), -1).tolist()
        return self.reshape([reduce(partial(self.scalar, name), row) for row in rows], shape)

    def take(self, x: Any, positions: _Positions, shape: tuple[int, ...]) -> Any:
        return _unwrapped(np.ravel(x)[positions.array])

    def assemble(self, shape: tuple[int, ...], dtype: np.dtype, pieces: Any, add: bool) -> Any:
        _checked(dtype)
        whole = [self.zero] * math.prod(shape)
        for where, piece in pieces:
            positions = where.array if isinstance(where, _Positions) else where.positions(shape)
            slots = np.broadcast_to(piece, positions.shape).ravel().tolist()
            for i, slot in zip(positions.ravel().tolist(), slots):
                fresh = whole[i] == self.zero or not add
                whole[i] = slot if fresh else self.scalar("add", whole[i], slot)
        return self.reshape(np.array(whole, int), shape)

    def call(self, *arguments: Any) -> Any:
        raise NotScalar

    def plan(self, input_bytes: int, guards: Any, numbers: Any, arrays: Any, carried: Any) -> Plan:
        groups = [guards, numbers, *arrays, *[new for _, new in carried]]
        wanted = [slot for group in groups for slot in np.ravel(group).tolist()]
        slot_of = np.arange(len(self.code))
        slot_of[list(self.values)] = range(self.inputs, self.inputs + len(self.values))
        runs = self._runs(wanted)
        computed = [slot for run in runs.values() for slot in run]
        first = self.inputs + len(self.values)
        slot_of[computed] = range(first, first + len(computed))
        program: list[Any] = [[first]]
        for (_, name, terms), run in runs.items():
            operands = slot_of[[slot for i in run for slot in self.code[i][1:]]].reshape(
                len(run), -1
            )
            together = len(run) - len(run) % SIDE_BY_SIDE if terms else 0
            if together:
                mixed = operands[:together].reshape(-1, SIDE_BY_SIDE, terms, 2).swapaxes(1, 2)
                program += [[OPCODES["sums"], together // SIDE_BY_SIDE, terms], mixed.ravel()]
            if together < len(run):
                program += [
                    [OPCODES[name], len(run) - together, terms],
                    operands[together:].ravel(),
                ]
        results = slot_of[wanted[len(guards) :]]
        start = first + len(computed)
        old = [slot for x, _ in carried for slot in np.ravel(x).tolist()]
        moves = np.column_stack([old, range(start + len(results) - len(old), start + len(results))])
        for name, operands in (
            ("check", slot_of[wanted[: len(guards)]]),
            ("copy", results),
            ("move", moves),
        ):
            if len(operands):
                program += [[OPCODES[name], len(operands), 0], operands.ravel()]
        code = np.concatenate([*program, [OPCODES["stop"], 0, 0]]).astype(np.uint32)
        slots = Buffer(8 * (start + len(results)), start=0)
        outputs = []
        for x in [*numbers, *arrays]:
            strides = np.empty(np.shape(x), np.int8).strides
            outputs.append(Place(slots, FLOAT, np.shape(x), strides, start))
            start += np.size(x)
        counts: Counter[str] = Counter()
        for (_, name, terms), run in runs.items():
            counts[f"sum of {terms} products" if terms else name] += len(run)
        places = [constant_place(code), Place(slots, FLOAT, (), ())]
        step = PlanStep(Interpreter(), places, cycles=len(code), source=counts)
        constants = Place(slots, FLOAT, (len(self.values),), (1,), self.inputs)
        return Plan(
            [step], outputs, slots.nbytes, [(constants, np.array(list(self.values.values())))]
        )

    def _runs(self, wanted: Sequence[int]) -> dict[tuple[int, str, int], list[int]]:
        """The slots to compute, in order, by (depth, op, number of terms)."""
        code, uses = self.code, [0] * len(self.code)
        for slot in wanted:
            uses[slot] = 2  # as if used twice, so that no sum absorbs it
        for slot in range(len(code) - 1, -1, -1):
            if uses[slot] and code[slot]:
                for x in code[slot][1:]:
                    uses[x] += 1
        depth = [0] * len(code)
        for slot, instruction in enumerate(code):
            if not instruction or not uses[slot]:
                code[slot] = None
            elif instruction[0] in ("add", "subtract"):
                self._join(slot, uses, depth)
            else:
                depth[slot] = 1 + max([depth[x] for x in instruction[1:]])
        runs = defaultdict(list)
        for slot, instruction in enumerate(code):
            if instruction:
                terms = len(instruction) // 2 if instruction[0] == "sum" else 0
                runs[depth[slot], instruction[0], terms].append(slot)
        return dict(sorted(runs.items()))

    def _join(self, slot: int, uses: list[int], depth: list[int]) -> None:
        """Rewrite x ± y as a sum of products, taking in the sum and products that only it uses."""
        code = self.code
        name, x, y = code[slot]
        left, right = code[x] if uses[x] == 1 else None, code[y] if uses[y] == 1 else None
        if name == "add" and right and right[0] == "sum" and not (left and left[0] == "sum"):
            x, y, left, right = y, x, right, left
        if left and left[0] in ("sum", "multiply"):
            terms, ready, code[x] = left if left[0] == "sum" else ["sum", *left[1:]], depth[x], None
        else:
            terms, ready = ["sum", x, self.one], depth[x] + 1
        if name == "add" and right and right[0] == "multiply":
            terms += right[1:]
            code[y], depth[slot] = None, max(ready, depth[y])
        else:
            terms += [y, self.one if name == "add" else self.minus_one]
            depth[slot] = max(ready, depth[y] + 1)
        code[slot] = terms


class _Positions:
    """Constant indices, which are real positions and not slots."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array


def _checked(dtype: np.dtype) -> np.dtype:
    if dtype != FLOAT and dtype != BOOL:
        raise NotScalar
    return dtype


def _unwrapped(slots: Any) -> Any:
    return slots if slots.ndim else int(slots)


def _each(make: Callable[..., int], shape: tuple[int, ...], *args: Any) -> Any:
    if any(type(x) is _Positions for x in args):
        raise NotScalar
    if not shape:
        return make(*[x if type(x) is int else x.item() for x in args])
    columns = [np.broadcast_to(x, shape).ravel().tolist() for x in args]
    return np.array(list(map(make, *columns)), int).reshape(shape)
