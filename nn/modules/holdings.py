"""Finding what a module holds: other modules, leaves, noise sources and arrays."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from autograd import Node, Noise, Tensor
from autograd.graph.order import forward_order
from autograd.graph.versions import first_version
from autograd.graph.writes import make_leaf_again


class Holder:
    """The part of `Module` that the code below it needs."""

    takes_integers = False
    """Whether integer inputs should reach it, and any module that holds it, as integers."""
    _stored: Sequence[Node] = ()
    """The nodes that `forward` left in its attributes. They are neither parameters nor state."""
    _frozen: Sequence[Node] | None = None
    """If it is frozen, a list of the leaves that were its parameters, or () if it had no leaves."""
    _lent: Mapping[str, Tensor] = {}
    """Leaves that stand in for array attributes while `fit` runs compiled code."""

    def forward(self, *inputs: Any, **options: Any) -> Any:
        raise NotImplementedError

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        raise NotImplementedError

    def input_precision(self) -> np.dtype:
        """The dtype in which plain data reaches `forward`."""
        return precision(self)

    def expected_columns(self) -> list[Any] | None:
        raise NotImplementedError


class Member(NamedTuple):
    """Something that a module holds, and where: it is `holder[key]`."""

    path: str
    value: Any
    holder: Any
    key: Any
    first_path: str
    """Differs from `path` when the same object was met before, as with tied weights."""
    owner: Holder
    """The innermost module that it is in."""

    @property
    def is_stored(self) -> bool:
        return any(x is self.value for x in self.owner._stored)


OUR_NOTES = frozenset({"_stored", "_frozen", "_lent", "_fits", "_native"})
"""The attributes in which `nn` keeps its own notes on a module."""
_CONTAINERS = (list, tuple, dict, deque)
_KEPT = (Holder, Node, Noise, np.ndarray)
_ATOMS = {int, float, bool, str, type(None)}


def is_record(x: object) -> bool:
    """Whether it is one of the other things that a module looks into, such as a dataclass."""
    fields = hasattr(type(x), "__dataclass_fields__") and type(x).__dictoffset__
    return not isinstance(x, Holder) and bool(fields or isinstance(x, (SimpleNamespace, deque)))


def _inside(x: object) -> Any:
    """The dict or sequence of what `x` holds, or None."""
    if isinstance(x, _CONTAINERS) or (type(x) is np.ndarray and x.dtype == object):
        return x
    return vars(x) if isinstance(x, Holder) or is_record(x) else None


def _items(holder: Any) -> Iterable[tuple[Any, Any]]:
    # A copy, since `forward` may be storing something in another thread.
    return list(holder.items()) if isinstance(holder, dict) else enumerate(list(holder))


def everything(module: Holder) -> list[Member]:
    """All that is in the module's attributes but numbers and text, in order of definition."""
    found: list[Member] = []
    _collect(vars(module), "", module, {id(module): ""}, found)
    return found


def _collect(
    holder: Any, prefix: str, owner: Holder, first_paths: dict[int, str], found: list[Member]
) -> None:
    for key, value in _items(holder):
        if type(value) in _ATOMS or key in OUR_NOTES:
            continue
        path, inside = f"{prefix}{key}", None if isinstance(value, Node) else _inside(value)
        new, is_module = id(value) not in first_paths, isinstance(value, Holder)
        first_path = first_paths.setdefault(id(value), path)
        if inside is None or is_module or is_record(value):
            found.append(Member(path, value, holder, key, first_path, owner))
        if new and inside is not None:
            _collect(inside, f"{path}.", value if is_module else owner, first_paths, found)


def members(module: Holder, among: list[Member] | None = None) -> list[Member]:
    """The modules, leaves, noise sources and arrays that the module was given."""
    held = [m for m in (everything(module) if among is None else among) if _was_given(m)]
    for m in held:
        if isinstance(x := m.value, Tensor) and x.op and not has_weights_behind(x):
            make_leaf_again(x)  # as after `frozen.weight[0] = 0`, which is recorded like any write
    return [m for m in held if not (isinstance(m.value, Node) and m.value.op)]


def _was_given(m: Member) -> bool:
    if not isinstance(m.value, Node):
        return isinstance(m.value, _KEPT)
    return first_version(m.value).op is None and not (m.owner._stored and m.is_stored)


def has_weights_behind(node: Node) -> bool:
    return any(x.trainable for x in forward_order(node))


def named(module: Holder, kind: type) -> list[tuple[str, Any]]:
    """Each member of one kind, once, with its path."""
    found = members(module)
    return [
        (m.path, m.value) for m in found if isinstance(m.value, kind) and m.path == m.first_path
    ]


def contents(module: Holder) -> Iterator[Any]:
    """The module and the modules, nodes and arrays in it. It is much quicker than `members`."""
    waiting: list[Any] = [module]
    seen = set()
    while waiting:
        x = waiting.pop()
        if type(x) in _ATOMS or id(x) in seen:
            continue
        seen.add(id(x))
        if issubclass(type(x), _KEPT):
            yield x
        if isinstance(x, Holder):
            waiting.extend(_values(vars(x)))
            if issubclass(type(x), _CONTAINERS):  # a module may be a list too
                waiting.extend(_values(x))
        elif not isinstance(x, Node) and (inside := _inside(x)) is not None:
            waiting.extend(_values(inside))


def _values(holder: Any) -> Iterable[Any]:
    if not isinstance(holder, dict):
        return holder
    if OUR_NOTES.isdisjoint(holder):
        return holder.values()
    return [x for key, x in _items(holder) if key not in OUR_NOTES]


def precision(module: Holder) -> np.dtype:
    """The widest dtype of the module's own numbers, or float64 if it has none."""
    narrow = []
    for x in contents(module):
        if issubclass(type(x), (Tensor, np.ndarray)) and x.dtype.kind == "f":
            if x.dtype.itemsize >= 8:
                return x.dtype
            narrow.append(x.dtype)
    return max(narrow, default=np.dtype(float))


def is_ours(module: Holder) -> bool:
    """Whether its `forward` is one of `nn`'s own, which store nothing."""
    home = getattr(type(module).forward, "__module__", "")
    return home.startswith("nn.modules.") and home != "nn.modules.module"  # where it only raises
