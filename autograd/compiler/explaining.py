"""A compiled program as text, for a learner to read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from autograd.compiler.lowering import REDUCTIONS
from autograd.compiler.plan import Place, PlanStep, PythonCall
from autograd.compiler.program import Program
from autograd.compiler.tensors.expressions import Expression
from autograd.compiler.tensors.fusion import Group
from autograd.compiler.variants import Variant

MOST_STEPS, MOST_GUARDS = 200, 20
_NAMES = {combine: name for name, combine in REDUCTIONS.items()}


class ProgramText(str):
    """Text that shows as itself in a notebook or at a prompt."""

    def __repr__(self) -> str:
        return str(self)


def explain(name: str, variant: Variant | None, reason: str, last_trace: str) -> ProgramText:
    lines = [f"{name} did not run as native code in its last call: {reason}."] if reason else []
    if variant:
        program = variant.program
        lines += _Listing(program).lines(name)
        lines += ["", "Guards, which each call checks:", *_guards(variant)]
        lines += ["", f"It was last traced because {last_trace}."]
    return ProgramText("\n".join(lines))


def _shape(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape)) or "one number"


def _count(n: int, thing: str) -> str:
    return f"{n:,} {thing}" + "s" * (n != 1)


def _guards(variant: Variant) -> Iterator[str]:
    program = variant.program
    yield "  the arguments have these shapes and dtypes"
    asked = Counter(program.conditions)
    for condition, times in list(asked.items())[:MOST_GUARDS]:
        yield f"  {condition}" + f" ({times:,} times)" * (times > 1)
    if len(asked) > MOST_GUARDS:
        yield f"  and {_count(len(asked) - MOST_GUARDS, 'other condition')}"
    if program.checks_indices:
        yield "  each index is within its axis"
    if names := variant.snapshot.names():
        more = f" and {len(names) - MOST_GUARDS} more" * (len(names) > MOST_GUARDS)
        yield f"  these are unchanged: {', '.join(names[:MOST_GUARDS])}{more}"


class _Listing:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.names: dict[Expression, str] = {}
        self.inputs: dict[Place, str] = {}
        for i, place in enumerate(program.arguments.places):
            self.inputs[place] = f"argument{i}"
        for i, (port, place) in enumerate(zip(program.ports, program.captured.places)):
            name = port.node.label or f"captured{i}"
            self.inputs[place] = name if port.field == "data" else f"{name}.grad"

    def lines(self, name: str) -> Iterator[str]:
        steps = list(zip(self.program.steps, self.program.threads))
        calls = sum(isinstance(step.kernel, PythonCall) for step, _ in steps)
        kernels = _count(len(steps) - calls, "kernel")
        yield f"{name} is compiled to {kernels} and {_count(calls, 'call')} back to Python."
        yield from ("", "Inputs:")
        arrays = {place: name for place, name in self.inputs.items() if place.shape}
        shown = self.inputs if len(self.inputs) - len(arrays) <= MOST_GUARDS else arrays
        yield from (f"  {name}: {_shape(x.shape)}, {x.dtype}" for x, name in shown.items())
        if len(shown) < len(self.inputs):
            yield f"  {_count(len(self.inputs) - len(shown), 'single number')}"
        for i, (step, threads) in enumerate(steps[:MOST_STEPS], 1):
            title, *rest = self._step(step)
            yield from ("", f"{i}. {title}" + f", on {threads} threads" * (threads > 1))
            yield from (f"     {line}" for line in rest)
        if len(steps) > MOST_STEPS:
            yield from ("", f"… and {_count(len(steps) - MOST_STEPS, 'more step')}")

    def _step(self, step: PlanStep) -> Iterator[str]:
        group = step.source
        if isinstance(group, Counter):
            yield "A kernel that runs a list of ops on single numbers"
            yield from (f"{n:,} × {name}" for name, n in group.most_common())
        elif not isinstance(group, Group):
            yield group
        else:
            in_python = group.root.kind == "call"
            yield "A call to Python" if in_python else f"A kernel over {_shape(group.shape)}"
            for x in (*group.inner, *group.outer):
                formula = self._formula(x)
                self.names[x] = f"t{len(self.names) + 1}"
                kept = ", stored" * (x in group.stored)
                line = formula if x.kind == "check" else f"{self.names[x]} = {formula}"
                yield f"{line:48} {_shape(x.shape)}{kept}"

    def _formula(self, x: Expression) -> str:
        args = [self._name(arg) for arg in x.args]
        if x.kind == "reduce":
            return f"{_NAMES[x.detail[0]]}({args[0]}, axis={x.detail[1]})"
        if x.kind == "put":
            where = args[2] if x.detail[0] is None else f"its {_shape(x.detail[0].shape)} part"
            return f"{args[0]}, with {args[1]} {'added' if x.detail[1] else 'written'} at {where}"
        if x.kind == "check":
            return f"stop unless {args[0]}"
        name: Any = x.detail.op.name if x.kind == "call" else x.detail or x.kind
        return f"{name}({', '.join(args)})"

    def _name(self, x: Expression) -> str:
        if x.kind == "view":
            return f"{self._name(x.args[0])} as {_shape(x.shape)}"
        if x.kind == "literal":
            return f"{x.detail:g}"
        if x.kind == "stored" and x.place not in self.inputs:
            constant = x.place.buffer.contents
            return f"constants of {_shape(x.shape)}" if x.shape else f"{constant.item():g}"
        return self.names.get(x) or self.inputs.get(x.place, "new memory")
