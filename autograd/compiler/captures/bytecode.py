"""What each instruction of a function means for compiling, should it ever run."""

from __future__ import annotations

import dis
import functools
import re
from types import CodeType
from typing import NamedTuple

_KINDS = {
    "global": ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "DELETE_GLOBAL"),
    "variable": ("LOAD_DEREF", "LOAD_CLASSDEREF", "STORE_DEREF", "DELETE_DEREF"),
    "attribute": ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "STORE_ATTR", "DELETE_ATTR"),
    "import": ("IMPORT_NAME",),
    "reflection": ("MATCH_CLASS",),
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names}
_KIND_OF["IMPORT_FROM"] = "attribute"
_INSPECTORS = {"isinstance", "type", "isscalar", "hasattr", "id", "__class__"}


class Use(NamedTuple):
    """`kind` is a key of `_KINDS`, "inspection", or "identity" for an `is`."""

    kind: str
    name: str


@functools.lru_cache(maxsize=4096)
def uses(code: CodeType) -> dict[int, list[Use]]:
    """By each instruction's offset, for those that reach outside the frame or need care."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    found: dict[int, list[Use]] = {}
    for i, step in enumerate(steps):
        if kind := _KIND_OF.get(step.opname):
            found[step.offset] = [Use(kind, step.argval)]
        if _inspects(steps, i) and not _decides_a_branch(step, steps[i:]):
            found.setdefault(step.offset, []).append(Use("inspection", ""))
        elif step.opname == "IS_OP" and _inspects(steps, i):
            found.setdefault(step.offset, []).append(Use("identity", ""))
    for step in reversed(list(dis.get_instructions(code))):
        if step.opname == "EXTENDED_ARG" and step.offset + 2 in found:  # it runs as one with it
            found[step.offset] = found[step.offset + 2]
    return found


def _inspects(steps: list[dis.Instruction], i: int) -> bool:
    """Whether the instruction can tell a stand-in from the number or array that it stands for."""
    step = steps[i]
    if step.opname == "IS_OP":
        return steps[i - 1].argval is not None
    named = _KIND_OF.get(step.opname) in ("global", "attribute") and step.argval in _INSPECTORS
    return named and "self" not in (steps[i - 1].argval, steps[i + 1].argval)


def _decides_a_branch(step: dis.Instruction, later: list[dis.Instruction]) -> bool:
    """If so, another answer in the trace will show as another way through the code."""
    line = step.positions and step.positions.lineno
    spans = [x.positions for x in later if "JUMP" in x.opname and "_IF_" in x.opname]
    return any(x and (x.lineno or 0) <= (line or 0) <= (x.end_lineno or 0) for x in spans)


@functools.lru_cache(maxsize=4096)
def names(code: CodeType, kind: str) -> frozenset[str]:
    """All the names of one kind in a function, and in those that are defined inside it."""
    own = {use.name for listed in uses(code).values() for use in listed if use.kind == kind}
    return frozenset(own.union(*[names(x, kind) for x in code.co_consts if type(x) is CodeType]))


@functools.lru_cache(maxsize=4096)
def methods_asked_of(code: CodeType, variables: frozenset[str]) -> set[str]:
    """The attributes that a function asks, before any `if`, of those variables or of arithmetic on
    them alone, as in `(2 * x).tanh()`."""
    known, found = set(variables), set()
    stack: list[bool] = []  # whether each of the top items is made of those and of constants
    for step in dis.get_instructions(code):
        name, args = step.opname, step.argval if type(step.argval) is tuple else (step.argval,)
        if "_IF_" in name:
            break
        if moves := re.findall("(LOAD|STORE)_FAST", name):
            for move, variable in zip(moves, args):
                if move == "LOAD":
                    stack.append(variable in known)
                else:
                    (known.add if stack and stack.pop() else known.discard)(variable)
        elif name in ("LOAD_CONST", "LOAD_SMALL_INT"):
            stack.append(type(step.argval) in (int, float))
        elif name in ("BINARY_OP", "BINARY_SUBSCR"):
            stack[-2:] = [stack[-2:] == [True, True]]
        elif name != "UNARY_NEGATIVE":
            if _KIND_OF.get(name) == "attribute" and stack[-1:] == [True]:
                found.add(step.argval)
            stack = []
    return found
