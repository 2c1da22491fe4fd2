"""Following the names that a function has used, to everything that it may have read.

The walk grows as the function runs: `observer.py` gives it each name just before that name is first
used. What it finds goes in a `Snapshot`. It looks only at types and namespaces, so it runs none of
the objects' own code. Nodes end the walk, because compiled code reads them afresh.
"""

from __future__ import annotations

import collections
import contextlib
import enum
import functools
import gc
import operator
import random
import re
import types
from typing import Any

import numpy as np

from autograd.compiler.captures.libraries import IMPURE, library_of
from autograd.compiler.captures.snapshot import MISSING, RANDOM, Snapshot, contents
from autograd.compiler.trace import Untraceable
from autograd.graph.node import Node
from autograd.graph.packing import Pack
from autograd.ops.op import BUILT_IN, Op

ATOMS = (
    int, float, complex, str, bytes, range, type(None), type(...), np.generic, np.dtype, enum.Enum,
)  # fmt: skip
_INERT = (
    *ATOMS, slice, Pack, np.finfo, np.errstate, re.Pattern, types.UnionType, types.GenericAlias,
    types.NotImplementedType, types.GetSetDescriptorType, types.MemberDescriptorType,
    type(vars(collections.namedtuple("Field", "x"))["x"]),
)  # fmt: skip
_CONTAINERS = (list, dict, set, collections.deque)
_SEE_THROUGH = {
    object, tuple, frozenset, *_CONTAINERS, types.SimpleNamespace, collections.OrderedDict,
    collections.defaultdict,
}  # fmt: skip
_WRAPPERS = (functools.partial, property, staticmethod, classmethod, types.MethodType, np.ufunc)
_CACHED = type(functools.cache(abs))
_CONTEXT = type(contextlib.contextmanager(lambda: iter(()))())
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_OF_NODES = {"label": "label", "trainable": "_trainable"}


class Walk:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.attributes: set[str] = set()
        self.variables: set[str] = set()
        self.reflects = False
        """Whether the code computes names as it runs, and so may read any attribute."""
        self.functions: dict[int, list[Any]] = collections.defaultdict(list)
        """Those that have been reached, by the id of their code."""
        self._ran: set[int] = set()
        self._nodes: list[Node] = []
        self._namespaces: dict[int, tuple[Any, Any]] = {}
        self._seen: dict[int, Any] = {id(MISSING): MISSING}

    def visit(self, *roots: Any) -> None:
        waiting = list(roots)
        while waiting:
            x = waiting.pop()
            if id(x) not in self._seen and not _is_inert(type(x)):
                self._seen[id(x)] = x
                waiting += self._inside(x, type(x))

    def add_attributes(self, names: Any) -> None:
        if new := set(names) - self.attributes:
            self.attributes |= new
            for owner, namespace in list(self._namespaces.values()):
                if not namespace.keys().isdisjoint(new) or owner is np:
                    self.visit(*self._entries(owner, namespace, new))
            for node in self._nodes if not new.isdisjoint(_OF_NODES) else ():
                self._watch_node(node)

    def add_variable(self, name: str) -> None:
        if name not in self.variables:
            self.variables.add(name)
            for f in [f for code in self._ran for f in self.functions[code]]:
                self.visit(*self._of_running(f))

    def add_code(self, code: types.CodeType) -> None:
        self._ran.add(id(code))
        for f in list(self.functions[id(code)]):
            self.visit(*self._of_running(f))

    def reflect(self) -> None:
        if not self.reflects:
            self.reflects = True
            for owner, namespace in list(self._namespaces.values()):
                self.visit(*self._entries(owner, namespace, ()))

    def list_modules(self) -> None:
        """`nn` is listing what its modules hold. It looks at no array's numbers in doing so."""
        waiting = [owner for owner, _ in self._namespaces.values() if _holds_parameters(owner)]
        listed = set()
        for x in waiting:
            if id(x) in listed:
                continue
            listed.add(id(x))
            if issubclass(type(x), Node):
                self.visit(x)
            elif type(x) in (list, tuple, dict):
                waiting += x if type(x) is tuple else self.snapshot.watch_container(x)
            elif _holds_parameters(x):
                self.visit(x)
                own = vars(x)
                waiting += [self.snapshot.watch_entry(own, own, name) for name in list(own)]

    def _entries(self, owner: Any, namespace: Any, names: Any) -> list[Any]:
        """Watch the entries of a namespace that have these names, and return their values."""
        if type(owner) is types.ModuleType and library_of(namespace.get("__name__")):
            if owner is np and "random" in names:  # which may not be loaded yet
                raise Untraceable(RANDOM)
            return [namespace[name] for name in namespace.keys() & names if name[:2] != "__"]
        found = namespace.keys() & names
        if self.reflects:
            found |= {name for name in namespace if not name.startswith(("__", "_abc_"))}
        place = owner if issubclass(type(owner), type) else namespace
        return [self.snapshot.watch_entry(place, namespace, name) for name in found]

    def _add_namespace(self, owner: Any, always: Any = ()) -> list[Any]:
        if id(owner) in self._namespaces:
            return []
        namespace = vars(owner)
        self._namespaces[id(owner)] = owner, namespace
        if not (type(owner) is types.ModuleType and library_of(namespace.get("__name__"))):
            self.snapshot.watch_for_new_names(namespace)
        return self._entries(owner, namespace, self.attributes.union(always))

    def _add_class(self, kind: type) -> list[Any]:
        """Python calls special methods with no name in the code."""
        found = []
        for cls in kind.__mro__:
            if not _is_native(cls) and library_of(cls.__module__) in ("", "nn"):
                methods = [name for name, x in vars(cls).items() if _is_special_method(name, x)]
                found += self._add_namespace(cls, methods)
        return found

    def _inside(self, x: Any, kind: type) -> list[Any]:
        if kind is np.ndarray:
            self.snapshot.watch_array(x)
            return list(x.flat) if x.dtype == object else []
        if issubclass(kind, _GENERATORS) and kind is not random.SystemRandom:
            self.snapshot.watch_generator(x)
            return []
        if issubclass(kind, types.ModuleType):
            return self._add_namespace(x)
        if issubclass(kind, type):  # code that names a class may call it
            if _is_native(x) and not issubclass(x, (BaseException, np.random.Generator)):
                _check_pure(x)
            return self._add_class(x)
        if kind is types.FunctionType:
            return self._inside_function(x)
        if issubclass(kind, Op):
            return [] if BUILT_IN.get(x.name) is x else [x.value, x.rules]
        if issubclass(kind, Node):
            self._nodes.append(x)
            self._watch_node(x)
        if issubclass(kind, (Node, enum.Enum)):
            return self._add_class(kind) + (self._add_namespace(x) if kind.__dictoffset__ else [])
        if kind is _CONTEXT and "func" in vars(x):  # as a decorator, it starts afresh each time
            return [x.func, x.args, x.kwds]
        if kind is _CACHED:
            self.snapshot.watch_cache(x)
            return [x.__wrapped__]
        if kind in (operator.attrgetter, operator.methodcaller):
            self.reflect()
        if kind in (*_WRAPPERS, operator.attrgetter, operator.methodcaller, operator.itemgetter):
            return [y for y in gc.get_referents(x) if not _is_workings(y, kind)]
        if callable(x) and _is_native(kind):  # a function or a method that is written in C
            owner = getattr(x, "__self__", None)
            if owner is None or type(owner) is types.ModuleType:
                _check_pure(x)
                return []
            return [owner]
        return self._inside_object(x, kind)

    def _watch_node(self, node: Node) -> None:
        for name in self.attributes & _OF_NODES.keys():
            self.snapshot.watch_name(node, _OF_NODES[name], _slot, node, _OF_NODES[name])

    def _inside_function(self, f: Any) -> list[Any]:
        if library_of(f.__globals__.get("__name__", "")):  # such as what `grad` returns
            return list(map(contents, f.__closure__ or ()))
        self.functions[id(f.__code__)].append(f)
        return self._add_namespace(f) + (self._of_running(f) if id(f.__code__) in self._ran else [])

    def _of_running(self, f: Any) -> list[Any]:
        own = [name for name in ("__code__", "__defaults__", "__kwdefaults__") if getattr(f, name)]
        found = [self.snapshot.watch_attribute(f, name) for name in own]
        for name, cell in zip(f.__code__.co_freevars, f.__closure__ or ()):
            if name in self.variables or name == "__class__":
                found.append(self.snapshot.watch_cell(cell, name))
        return found[1:]

    def _inside_object(self, x: Any, kind: type) -> list[Any]:
        bases = [c for c in kind.__mro__ if c not in _SEE_THROUGH and c.__module__ != "typing"]
        if kind.__module__ == "typing":
            return []
        if kind.__name__ == "Jitted" and library_of(kind.__module__):
            return [x.f]
        if any(map(_is_native, bases)):
            raise Untraceable(f"it uses a {kind.__name__}, whose changes cannot be seen")
        found = self._add_class(kind)
        if issubclass(kind, (tuple, frozenset)):
            found += (tuple if issubclass(kind, tuple) else frozenset).__iter__(x)
        if issubclass(kind, _CONTAINERS):
            found += self.snapshot.watch_container(x)
        if kind.__dictoffset__:
            # A library's methods are not observed, so they may read any attribute.
            unseen = any(library_of(c.__module__) not in ("", "nn", "abc") for c in bases)
            found += self._add_namespace(x, vars(x) if unseen else ())
            self.snapshot.watch_attribute(x, "__dict__")
            self.snapshot.watch_name(x, "__class__", type, x)
        for cls in [*bases, *[collections.defaultdict] * issubclass(kind, collections.defaultdict)]:
            slots = [n for n, d in vars(cls).items() if type(d) is types.MemberDescriptorType]
            found += [self.snapshot.watch_name(x, name, _slot, x, name) for name in slots]
        return found


def _slot(x: Any, name: str) -> Any:
    try:
        return object.__getattribute__(x, name)
    except AttributeError:
        return MISSING


def _is_inert(kind: type) -> bool:
    """Whether there is nothing in an instance to watch. A user's enum may have methods."""
    if issubclass(kind, enum.Enum):
        return bool(library_of(kind.__module__))
    return issubclass(kind, _INERT) and not issubclass(kind, np.void)


def _is_special_method(name: str, x: object) -> bool:
    special = name.startswith("__") and not name.startswith("__annotate")  # which is for type hints
    return special and type(x) in (types.FunctionType, staticmethod, classmethod)


def _is_workings(x: object, wrapper: type) -> bool:
    """Whether something that a wrapper refers to is no part of what it wraps."""
    return x is wrapper or (wrapper is np.ufunc and type(x) is not types.FunctionType)


def _holds_parameters(x: object) -> bool:
    kind = type(x)
    ours = any(library_of(cls.__module__) == "nn" for cls in kind.__mro__)
    return bool(kind.__dictoffset__) and (ours or "__dataclass_fields__" in vars(kind))


def _is_native(cls: type) -> bool:
    """Whether a class is written in C, and so may keep state that Python cannot see."""
    made_by_python = cls.__flags__ & (1 << 9) and not cls.__flags__ & (1 << 8)
    return not made_by_python or isinstance(vars(cls).get("__new__"), types.BuiltinFunctionType)


def _check_pure(f: Any) -> None:
    module, name = getattr(f, "__module__", None), getattr(f, "__name__", type(f).__name__)
    if "random" in (module or ""):
        raise Untraceable(RANDOM)
    if name in IMPURE or not library_of(module):
        raise Untraceable(f"it calls {name}, which may not do the same thing each time")
