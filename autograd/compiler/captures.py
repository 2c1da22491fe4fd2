"""Everything besides its arguments that a function can read, so that compiled code is never stale.

The walk follows globals, closures, attributes and containers into a `Snapshot`, which is checked
before each call. Nodes end the walk, because compiled code reads them afresh.
"""

from __future__ import annotations

import collections
import enum
import functools
import random
import re
import sys
import types
from typing import Any

import numpy as np

from autograd.compiler.bytecode import IMPURE, is_library_function, is_pure, reads
from autograd.compiler.snapshot import MISSING, Snapshot
from autograd.compiler.tracer import Untraceable, bare_leaf
from autograd.modes import Mode
from autograd.node import Node
from autograd.op import BUILT_IN, Op

MOST_FUNCTIONS = 1000

ATOMS = (
    int,
    float,
    complex,
    str,
    bytes,
    range,
    type(None),
    type(...),
    np.generic,
    np.dtype,
    enum.Enum,
)
_INERT = (
    *ATOMS, slice, Node, Mode, np.ufunc, np.finfo, np.errstate, re.Pattern, types.UnionType,
    types.GenericAlias, types.GetSetDescriptorType, types.MemberDescriptorType,
    type(vars(collections.namedtuple("Field", "x"))["x"]),
)  # fmt: skip
_CONTAINERS = (list, dict, set, collections.deque)
_SEE_THROUGH = {
    object, tuple, frozenset, *_CONTAINERS, types.SimpleNamespace, collections.OrderedDict,
    collections.defaultdict,
}  # fmt: skip
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_NOT_CALLED = {
    *_CONSTRUCTORS,
    "__repr__",
    "__del__",
    "__init_subclass__",
    "__getstate__",
    "__setstate__",
}


def lift_arrays(f: Any, snapshot: Snapshot, lifted: dict[int, Any], copies: dict[int, Any]) -> Any:
    """A copy of `f` whose global and closure arrays are Tensors that share their memory.

    NumPy would fold `A.T` or `A * 2` into a constant. On a Tensor they are traced, so `A` is read
    afresh on each call. Arrays that this cannot reach are compared with a copy instead.
    """
    if type(f) is np.ndarray and f.ndim and f.dtype.kind in "fiu" and f.dtype.isnative:
        return lifted.setdefault(id(f), bare_leaf(f))
    if not isinstance(f, types.FunctionType) or id(f) in copies:
        return copies.get(id(f), f)
    copies[id(f)] = f
    library = is_library_function(f)
    if len(copies) > MOST_FUNCTIONS // 10 or (not library and reads(f.__code__).rebinds):
        return f
    places: list[tuple[Any, str]] = [(cell, "cell_contents") for cell in f.__closure__ or ()]
    places += [] if library else [(f.__globals__, name) for name in reads(f.__code__).globals]
    old = [Snapshot().watch_name(*place) for place in places]
    new = [lift_arrays(x, snapshot, lifted, copies) for x in old]
    if all(x is y for x, y in zip(old, new)):
        return f
    for place in [*places, (f, "__code__")]:
        snapshot.watch_name(*place)
    cells = [
        cell if x is y else types.CellType(y) for cell, x, y in zip(f.__closure__ or (), old, new)
    ]
    names = {
        name: y
        for (owner, name), x, y in zip(places, old, new)
        if owner is f.__globals__ and x is not y
    }
    copy = types.FunctionType(
        f.__code__, f.__globals__ | names, f.__name__, f.__defaults__, tuple(cells)
    )
    copy.__kwdefaults__ = f.__kwdefaults__
    copies[id(f)] = copy
    return copy


class Walk:
    """Puts all that can be reached from some roots in a snapshot, or raises `Untraceable`."""

    def __init__(self, roots: list[Any], snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.names: set[str] = set()
        self.namespaces: dict[Any, set[str]] = {}  # modules and classes, with the names visited
        self.functions = 0
        seen: dict[int, Any] = {id(MISSING): MISSING}
        while roots:
            while roots:
                x = roots.pop()
                if isinstance(x, str):
                    self.names.add(x)  # it may be handed to getattr
                elif not isinstance(x, _INERT) and id(x) not in seen:
                    seen[id(x)] = x
                    roots += self._inside(x)
            for owner, visited in self.namespaces.items():
                roots += self._named_in(owner, visited)

    def _named_in(self, owner: Any, visited: set[str]) -> list[Any]:
        """Of a module or a class, code can reach only what it names, and a class's operators."""
        namespace = vars(owner)
        names = self.names & namespace.keys()
        if isinstance(owner, type):
            names |= {
                n for n, x in namespace.items() if n[:2] == "__" and callable(x)
            } - _NOT_CALLED
        elif owner is np and "random" in self.names:
            names.add("random")  # NumPy loads it on first use
        names -= visited
        visited |= names
        if not isinstance(owner, type) and is_pure(owner.__name__):
            return [getattr(owner, name) for name in names if not name.startswith("__")]
        return [self.snapshot.watch_name(owner, name, namespace.get) for name in names]

    def _inside(self, x: Any) -> list[Any]:
        if isinstance(x, np.ndarray):
            self.snapshot.watch_array(x)
            return list(x.flat) if x.dtype == object else []
        if isinstance(x, _GENERATORS) and not isinstance(x, random.SystemRandom):
            self.snapshot.watch_generator(x)
            return []
        if isinstance(x, types.ModuleType):
            self.namespaces.setdefault(x, set())
            return []
        if isinstance(x, type):  # code that names a class may call it
            if _is_native(x) and not issubclass(x, (BaseException, *_GENERATORS[:1])):
                _check_pure(x)
            return [vars(c).get(name) for c in self._watch_class(x) for name in _CONSTRUCTORS]
        if isinstance(x, types.FunctionType):
            return self._inside_function(x)
        if isinstance(x, Op):
            return [] if BUILT_IN.get(x.name) is x else [x.value, x.rules]
        if isinstance(x, functools.partial):
            return [x.func, x.args, x.keywords]
        if isinstance(x, property):
            return [x.fget, x.fset]
        if isinstance(x, staticmethod | classmethod):
            return [x.__func__]
        if isinstance(x, types.MethodType):
            return [x.__self__, x.__func__]
        if callable(x) and (_is_native(type(x)) or is_pure(type(x).__module__)):
            return self._inside_callable(x)
        return self._inside_object(x)

    def _watch_class(self, cls: type) -> list[type]:
        own = [c for c in cls.__mro__ if not is_pure(c.__module__) and not _is_native(c)]
        for c in own:
            self.namespaces.setdefault(c, set())
        return own

    def _inside_function(self, f: types.FunctionType) -> list[Any]:
        cells = f.__closure__ or ()
        if is_library_function(f):  # such as what `grad` returns: only its closure matters
            if f.__name__ in IMPURE and not cells:
                _check_pure(f)
            return [Snapshot().watch_name(cell, "cell_contents") for cell in cells]
        self.functions += 1
        if self.functions > MOST_FUNCTIONS:
            raise Untraceable(f"it can reach more than {MOST_FUNCTIONS} functions")
        used, watch = reads(f.__code__), self.snapshot.watch_name
        self.names |= used.attributes
        watch(f, "__code__")
        found = [f.__defaults__, f.__kwdefaults__, *[watch(c, "cell_contents") for c in cells]]
        found += [watch(vars(f), name) for name in vars(f) if name != "__wrapped__"]
        for name in used.globals:
            x = watch(f.__globals__, name, f.__globals__.get)
            found.append(f.__builtins__.get(name) if x is MISSING else x)
        for name in used.imports:
            if name not in sys.modules:
                raise Untraceable(f"it imports {name or 'a module'} as it runs")
            found += [sys.modules[name], sys.modules[name.partition(".")[0]]]
        return found

    def _inside_callable(self, f: Any) -> list[Any]:
        """A callable whose code cannot be read, or need not be."""
        for attribute in ("__wrapped__", "pyfunc"):  # lru_cache, jit, np.vectorize and the like
            if hasattr(f, attribute):
                return [getattr(f, attribute)]
        owner = getattr(f, "__self__", None)
        if owner is None or isinstance(owner, types.ModuleType):
            _check_pure(f)
            return []
        return [owner]

    def _inside_object(self, x: Any) -> list[Any]:
        kind = type(x)
        if kind.__module__ == "typing":
            return []
        bases = [c for c in kind.__mro__ if c not in _SEE_THROUGH and c.__module__ != "typing"]
        if any(map(_is_native, bases)):
            raise Untraceable(f"it uses a {kind.__name__}, whose changes cannot be seen")
        self._watch_class(kind)
        found = list(x) if isinstance(x, tuple | frozenset) else []
        if isinstance(x, _CONTAINERS):
            found += self.snapshot.watch_container(x)
        if hasattr(x, "__dict__"):
            found += self.snapshot.watch_container(vars(x), keys=False)
        for cls in bases:
            slots = [n for n, d in vars(cls).items() if type(d) is types.MemberDescriptorType]
            found += [self.snapshot.watch_name(x, name) for name in slots]
        return found


def _is_native(cls: type) -> bool:
    """Whether a class is written in C, and so may keep state that Python cannot see."""
    made_by_python = cls.__flags__ & (1 << 9) and not cls.__flags__ & (1 << 8)
    return not made_by_python or isinstance(vars(cls).get("__new__"), types.BuiltinFunctionType)


def _check_pure(f: Any) -> None:
    module, name = getattr(f, "__module__", None), getattr(f, "__name__", type(f).__name__)
    if "random" in (module or ""):
        raise Untraceable("it draws random numbers (those from autograd.Noise do compile)")
    if name in IMPURE or not is_pure(module):
        raise Untraceable(f"it calls {name}, which may not do the same thing each time")
