"""What a function's code can reach by name, and whose code can be trusted without a look."""

from __future__ import annotations

import dis
import functools
import sys
import types
from typing import NamedTuple

# Code in these packages gives the same answer to the same arguments, apart from IMPURE.
_PURE = {
    "abc", "autograd", "bisect", "builtins", "cmath", "collections", "contextlib", "copy",
    "dataclasses", "enum", "fractions", "functools", "heapq", "itertools", "math", "numbers",
    "numpy", "operator", "re", "statistics", "string", "types", "typing",
}  # fmt: skip
IMPURE = {
    "__import__", "breakpoint", "eval", "exec", "fromfile", "genfromtxt", "globals", "input",
    "load", "loadtxt", "memmap", "open", "print", "save", "savetxt", "savez",
}  # fmt: skip


@functools.lru_cache(maxsize=4096)
def is_pure(module: str | None) -> bool:
    name = (module or "builtins").lstrip("_")
    return name.partition(".")[0] in _PURE and not name.startswith("numpy.random")


def is_library_function(f: types.FunctionType) -> bool:
    return is_pure(f.__globals__.get("__name__", "__main__"))


def is_installed(x: object) -> bool:
    """Whether a module, function, class or instance belongs to a library that may keep state."""
    if isinstance(x, types.ModuleType):
        name = x.__name__
    else:
        name = (x if isinstance(x, type | types.FunctionType) else type(x)).__module__
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    standard = (name or "").partition(".")[0] in sys.stdlib_module_names
    return not is_pure(name) and (standard or "-packages" in file)


class Reads(NamedTuple):
    globals: tuple[str, ...]
    attributes: frozenset[str]
    imports: tuple[str, ...]
    rebinds: bool
    """Whether it assigns to a global or a nonlocal."""


@functools.lru_cache(maxsize=4096)
def reads(code: types.CodeType) -> Reads:
    """The names that a function, or a function defined inside it, uses."""
    used, imports, rebinds = [], [], False
    constants = [x for c in code.co_consts for x in (c if type(c) in (tuple, frozenset) else [c])]
    attributes = {*code.co_names, *[x for x in constants if isinstance(x, str)]}
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "STORE_GLOBAL", "LOAD_NAME"):
            used.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            imports.append(step.argval)
        to_nonlocal = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
        rebinds = rebinds or to_nonlocal or step.opname == "STORE_GLOBAL"
    for inner in (reads(c) for c in code.co_consts if isinstance(c, types.CodeType)):
        used += inner.globals
        imports += inner.imports
        attributes |= inner.attributes
        rebinds = rebinds or inner.rebinds
    return Reads(tuple(dict.fromkeys(used)), frozenset(attributes), tuple(imports), rebinds)
