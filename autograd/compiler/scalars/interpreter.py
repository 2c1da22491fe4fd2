"""The native kernel that runs any scalar program. It is compiled once.

A program is the first slot to fill, then runs of `opcode, count, terms, operands…`. Each op reads
the slots that its operands name and fills the next free slot.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.compiler.llvm import arithmetic
from autograd.compiler.llvm.assembly import FLOAT, INDEX, Function, Vector

SIDE_BY_SIDE = 4  # sums that run together, so that no addition waits for the one before it
WORD = np.dtype(np.uint32)
_BINARY = (
    "add",
    "subtract",
    "multiply",
    "divide",
    "power",
    "maximum",
    "minimum",
    "arctan2",
    "hypot",
)
_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_ARITY = {
    **dict.fromkeys([*arithmetic.ON_FLOATS, "copy", "check"], 1),
    **dict.fromkeys([*_BINARY, *_COMPARISONS, "move"], 2),
    "where": 3,
}
OPCODES = {name: i for i, name in enumerate(["stop", "sum", "sums", *_ARITY])}


@dataclass(frozen=True)
class Interpreter:
    def write(self, f: Function) -> None:
        code, slots = f.argument(0), f.argument(1)

        def word(position: Vector) -> Vector:
            return f.load(f.offset(code, WORD, position), WORD).convert("zext", INDEX)

        def read(position: Vector) -> Vector:
            return f.load(f.offset(slots, FLOAT, word(position)), FLOAT)

        def product(position: Vector) -> Vector:
            # One load fetches both operands. Which of them comes first does not matter.
            both = f.value(f"load i64, ptr {f.offset(code, WORD, position)}, align 4", INDEX)
            x, y = both.op("and", 0xFFFFFFFF), both.op("lshr", 32)
            return f.load(f.offset(slots, FLOAT, x), FLOAT) * f.load(
                f.offset(slots, FLOAT, y), FLOAT
            )

        def sums(together: int, at: Vector, free: Vector) -> list[Vector]:
            def add_terms(_: Vector, at: Vector, *totals: Vector) -> list[Vector]:
                return [at + 2 * together, *[t + product(at + 2 * i) for i, t in enumerate(totals)]]

            firsts = [product(at + 2 * i) for i in range(together)]
            at, *totals = f.loop(1, terms, add_terms, [at + 2 * together, *firsts])
            for i, total in enumerate(totals):
                f.store(f.offset(slots, FLOAT, free + i), total)
            return [at, free + together]

        def one(name: str, at: Vector, free: Vector) -> list[Vector]:
            if name in ("sum", "sums"):
                return sums(1 if name == "sum" else SIDE_BY_SIDE, at, free)
            xs = [read(at + i) for i in range(_ARITY[name])]
            if name == "check":
                f.fail_unless(xs[0].compare("ne", 0))
            elif name == "move":
                f.store(f.offset(slots, FLOAT, word(at)), xs[1])
            else:
                xs[0] = xs[0].compare("ne", 0) if name == "where" else xs[0]
                result = arithmetic.cast(arithmetic.apply(name, FLOAT, *xs), FLOAT)
                f.store(f.offset(slots, FLOAT, free), result)
                free = free + 1
            return [at + len(xs), free]

        arrivals: list[Any] = [(f.constant(1), word(f.constant(0)), f.block)]
        f.do("br label %next")
        f.start_block("next")
        phis = len(f.lines)
        at, free = Vector(f, "%at", INDEX), Vector(f, "%free", INDEX)
        opcode, count, terms, operands = word(at), word(at + 1), word(at + 2), at + 3
        cases = " ".join(f"i64 {i}, label %on_{name}" for name, i in OPCODES.items() if i)
        f.do(f"switch {opcode}, label %on_stop [{cases}]")
        for name in list(OPCODES)[1:]:
            f.start_block(f"on_{name}")
            after = f.loop(
                0, count, lambda _, *state, name=name: one(name, *state), [operands, free]
            )
            arrivals.append((after[0], after[1], f.block))
            f.do("br label %next")
        for i, variable in enumerate((at, free)):
            sources = ", ".join(f"[{arrival[i].name}, %{arrival[2]}]" for arrival in arrivals)
            f.lines.insert(phis, f"{variable.name} = phi i64 {sources}")
        f.start_block("on_stop")
