"""Finding the user's own names for nodes: variables, and paths through lists and objects."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from types import FunctionType, ModuleType

from autograd import Node
from viz.wording.modules import is_module
from viz.wording.notation import printable

MOST_ITEMS = 1000  # of one list or dict
MOST_VISITS = 5000  # from one variable
_OURS = ("autograd.", "nn.", "viz.")


def callers_variables() -> dict[str, object]:
    """The variables of whoever called the function that calls this, locals first."""
    frame = sys._getframe(2)
    local = dict(frame.f_locals)
    found = local | {name: x for name, x in frame.f_globals.items() if name not in local}
    # Notebooks keep past results in `_`, `_7` and `Out`.
    return {
        name: x
        for name, x in found.items()
        if str(name).isidentifier() and not name.startswith("_") and name != "Out"
    }


def paths(variables: Mapping[str, object]) -> tuple[dict[Node, str], dict[Node, str]]:
    """The path to each node in a list, tuple or dict, and to each that an object holds."""
    searches = [list(_search(name, x)) for name, x in variables.items()]
    in_containers: dict[Node, str] = {}
    in_objects: dict[Node, str] = {}
    # The largest holder names its nodes: the network, and not a loop's variable for one layer.
    for found in sorted(searches, key=lambda x: (-len(x), -sum(depth for _, _, depth in x))):
        for node, path, depth in found:
            (in_objects if depth else in_containers).setdefault(node, printable(path))
    return in_containers, in_objects


def _search(name: str, start: object) -> Iterator[tuple[Node, str, int]]:
    """Each node inside `start`, nearest first, with its path and its number of attributes."""
    queue, seen, visits = [(start, name, 0)], {id(start)}, 0
    for holder, path, depth in queue:
        for step, x in _inside(holder):
            if (visits := visits + 1) > MOST_VISITS:
                return
            if id(x) in seen:
                continue
            seen.add(id(x))
            found = path + step, depth + step.startswith(".")
            if issubclass(type(x), Node):
                yield x, *found  # type: ignore[misc]
            elif type(x) not in (float, int, str):
                queue.append((x, *found))


def _inside(x: object) -> Iterable[tuple[str, object]]:
    """It runs none of the objects' own code: no property, no `__getattr__` and no iterator."""
    if type(x) is list or type(x) is tuple:
        return [(f"[{n}]", item) for n, item in enumerate(x[:MOST_ITEMS])]
    if type(x) is dict:
        items = islice(x.items(), MOST_ITEMS)
        return [(f"[{key}]", item) for key, item in items if type(key) in (str, int, float, tuple)]
    if issubclass(type(x), (type, ModuleType, FunctionType, Node)) or is_module(x):
        return ()
    if str(type(x).__module__).startswith(_OURS):
        return ()
    try:
        attributes = object.__getattribute__(x, "__dict__")
    except AttributeError:
        return ()
    return [(f".{key}", item) for key, item in attributes.items() if str(key)[:1] != "_"]
