"""Everything besides its arguments that a function can read, so that compiled code is never stale.

The walk follows globals, closures, attributes and containers into a `Snapshot`, which is checked
before each call. Nodes end the walk, because compiled code reads them afresh.
"""

from __future__ import annotations

import builtins
import collections
import enum
import functools
import operator
import random
import re
import sys
import types
from typing import Any

import numpy as np

from autograd.compiler.captures.bytecode import (
    IMPURE,
    is_installed,
    is_library_function,
    is_pure,
    reads,
)
from autograd.compiler.captures.snapshot import MISSING, RANDOM, Snapshot, contents
from autograd.compiler.tracer import Untraceable
from autograd.graph.modes import Mode
from autograd.graph.node import Node
from autograd.ops.op import BUILT_IN, Op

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
    types.GenericAlias, types.NotImplementedType, types.GetSetDescriptorType,
    types.MemberDescriptorType, type(vars(collections.namedtuple("Field", "x"))["x"]),
)  # fmt: skip
_CONTAINERS = (list, dict, set, collections.deque)
_SEE_THROUGH = {
    object, tuple, frozenset, *_CONTAINERS, types.SimpleNamespace, collections.OrderedDict,
    collections.defaultdict,
}  # fmt: skip
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_REFLECTION = {
    "getattr",
    "setattr",
    "vars",
    "__dict__",
    "attrgetter",
    "asdict",
    "astuple",
    "deepcopy",
}
_OPAQUE = "it uses a {}, whose changes cannot be seen"
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_NOT_CALLED = {
    *_CONSTRUCTORS,
    "__repr__",
    "__del__",
    "__init_subclass__",
    "__getstate__",
    "__setstate__",
    "__annotate_func__",
}


class Walk:
    """Puts all that can be reached from some roots in a snapshot, or only the user's own part."""

    def __init__(self, roots: list[Any], snapshot: Snapshot, own_only: bool = False) -> None:
        self.snapshot = snapshot
        self.reason = ""
        """Why no snapshot can show that the function would do the same again, if that is so."""
        self.names: set[str] = set()
        self._namespaces: dict[int, tuple[Any, set[str]]] = {}  # with the names visited so far
        self._functions = 0
        seen: dict[int, Any] = {id(MISSING): MISSING}
        while roots and self._functions <= MOST_FUNCTIONS:
            while roots:
                x = roots.pop()
                if isinstance(x, str):
                    self.names.add(x)  # it may be handed to getattr
                elif id(x) not in seen and not _is_inert(type(x)):
                    seen[id(x)] = x
                    if own_only and not isinstance(x, _GENERATORS) and is_installed(x):
                        continue
                    try:
                        roots += self._inside(x)
                    except Untraceable as why:
                        self.reason = self.reason or str(why)
                    except Exception:
                        self.reason = self.reason or _OPAQUE.format(type(x).__name__)
            for owner, visited in self._namespaces.values():
                roots += self._named_in(owner, visited)
        if snapshot.generators and "spawn" in self.names:
            self.reason = RANDOM

    def _watch_namespace(self, owner: Any) -> None:
        if id(owner) not in self._namespaces:
            if not _is_library_module(owner):
                self.snapshot.watch_for_new_names(owner)
            self._namespaces[id(owner)] = owner, set()

    def _named_in(self, owner: Any, visited: set[str]) -> list[Any]:
        """Code can reach only the attributes that it names, unless it works names out."""
        namespace = vars(owner)
        if not namespace:
            return []
        names = (namespace.keys() & self.names) - {"__wrapped__"}
        if _is_library_module(owner):
            names |= {"random"} & self.names if owner is np else set()  # loaded on first use
            names = {name for name in names - visited if not name.startswith("__")}
            visited |= names
            return [getattr(owner, name) for name in names]
        holds_code = isinstance(owner, type | types.ModuleType | types.FunctionType)
        if isinstance(owner, type):
            names |= {
                n for n, x in namespace.items() if n[:2] == "__" and callable(x)
            } - _NOT_CALLED
        if self.names & _REFLECTION and holds_code:
            # All its data; but of its functions, only those with a name such as f"layer{i}".
            names |= {
                name
                for name, x in namespace.items()
                if not name.startswith(("__", "_abc_"))
                and (not _is_code(x) or name.rstrip("0123456789") in self.names)
            }
        elif not holds_code and (self.names & _REFLECTION or _has_unread_code(owner)):
            names = set(namespace)
        names -= visited
        visited |= names
        place = owner if isinstance(owner, type) else namespace
        return [self.snapshot.watch_name(place, name, namespace.get) for name in names]

    def _inside(self, x: Any) -> list[Any]:
        if isinstance(x, np.ndarray) and not getattr(x, "__dict__", None):
            self.snapshot.watch_array(x)
            return list(x.flat) if x.dtype == object else []
        if isinstance(x, _GENERATORS) and not isinstance(x, random.SystemRandom):
            self.snapshot.generators.append(x)
            return []
        if isinstance(x, types.ModuleType):
            self._watch_namespace(x)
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
        if isinstance(x, Node | enum.Enum):
            self._watch_class(type(x))
            if hasattr(x, "__dict__"):
                self._watch_namespace(x)
            return []
        if isinstance(x, operator.attrgetter | operator.methodcaller):
            return re.findall(r"\w+", repr(x))
        wrapper = is_pure(type(x).__module__) and (
            hasattr(x, "__wrapped__") or hasattr(x, "pyfunc")
        )
        if callable(x) and (_is_native(type(x)) or wrapper):
            return self._inside_callable(x)
        return self._inside_object(x)

    def _watch_class(self, cls: type) -> list[type]:
        own = [c for c in cls.__mro__ if not is_pure(c.__module__) and not _is_native(c)]
        for c in own:
            self._watch_namespace(c)
        return own

    def _inside_function(self, f: types.FunctionType) -> list[Any]:
        cells = f.__closure__ or ()
        if is_library_function(f):  # such as what `grad` returns: only its closure matters
            if f.__name__ in IMPURE and not cells:
                _check_pure(f)
            return list(map(contents, cells))
        self._functions += 1
        if self._functions > MOST_FUNCTIONS:
            raise Untraceable(f"it can reach more than {MOST_FUNCTIONS} functions")
        used, watch = reads(f.__code__), self.snapshot.watch_name
        self.names |= used.attributes
        watch(f, "__code__")
        self._watch_namespace(f)
        found = [watch(f, name) for name in ("__defaults__", "__kwdefaults__") if getattr(f, name)]
        found += [watch(cell, "cell_contents") for cell in cells]
        for name in used.globals:
            x = watch(f.__globals__, name, f.__globals__.get)
            found.append(getattr(builtins, name, None) if x is MISSING else x)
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
            raise Untraceable(_OPAQUE.format(kind.__name__))
        self._watch_class(kind)
        found = list(x) if isinstance(x, tuple | frozenset) else []
        if isinstance(x, _CONTAINERS):
            found += self.snapshot.watch_container(x)
        if isinstance(x, collections.defaultdict):
            found.append(self.snapshot.watch_name(x, "default_factory"))
        if hasattr(x, "__dict__"):
            self._watch_namespace(x)
            self.snapshot.watch_name(x, "__dict__")
            self.snapshot.watch_name(x, "__class__")
        for cls in bases:
            slots = [n for n, d in vars(cls).items() if type(d) is types.MemberDescriptorType]
            slots = [name for name in slots if getattr(kind, name) is vars(cls)[name]]
            found += [self.snapshot.watch_name(x, name) for name in slots]
        return found


def _is_inert(kind: type) -> bool:
    """Whether there is nothing in an instance to watch. A user's subclass may have more to it."""
    if issubclass(kind, (Node, enum.Enum)):
        return is_pure(kind.__module__)
    return issubclass(kind, _INERT) and not issubclass(kind, np.void)


def _is_library_module(x: Any) -> bool:
    return isinstance(x, types.ModuleType) and is_pure(x.__name__)


def _is_code(x: Any) -> bool:
    return isinstance(x, (type, types.ModuleType, types.BuiltinFunctionType)) or hasattr(
        x, "__get__"
    )


def _has_unread_code(x: Any) -> bool:
    """Whether an object has methods from a library, which may read any of its attributes."""
    return any(
        is_pure(c.__module__) and c.__module__ not in ("abc", "typing") and c not in _SEE_THROUGH
        for c in type(x).__mro__
    )


def _is_native(cls: type) -> bool:
    """Whether a class is written in C, and so may keep state that Python cannot see."""
    made_by_python = cls.__flags__ & (1 << 9) and not cls.__flags__ & (1 << 8)
    return not made_by_python or isinstance(vars(cls).get("__new__"), types.BuiltinFunctionType)


def _check_pure(f: Any) -> None:
    module, name = getattr(f, "__module__", None), getattr(f, "__name__", type(f).__name__)
    if "random" in (module or ""):
        raise Untraceable(RANDOM)
    if name in IMPURE or not is_pure(module):
        raise Untraceable(f"it calls {name}, which may not do the same thing each time")
