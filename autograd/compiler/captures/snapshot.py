"""How some Python state stood at one moment, to see whether it has changed since."""

from __future__ import annotations

import pickle
import random
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import attrgetter, is_
from typing import Any

import numpy as np

MISSING = object()
RANDOM = "it draws random numbers (those from autograd.Noise do compile)"
_layout = attrgetter("shape", "dtype")


class Snapshot:
    def __init__(self) -> None:
        self._owners: dict[tuple[int, str], Any] = {}  # by id, and the name that is watched there
        self._lookups: list[tuple[Callable[[], Any], Any, str]] = []
        self._namespaces: list[tuple[Any, tuple[str, ...]]] = []
        self._containers: list[tuple[Any, Any]] = []
        self._views: list[Any] = []  # live views of the containers, which are checked in one pass
        self._lengths: list[int] = []
        self._items: list[Any] = []
        self._layouts: list[tuple[np.ndarray, Any]] = []
        self._arrays: list[tuple[np.ndarray, np.ndarray]] = []
        self._caches: dict[Any, Any] = {}
        self._generators: list[tuple[Any, bytes]] = []

    def watch_name(self, owner: Any, name: str, get: Callable[..., Any], *arguments: Any) -> Any:
        """Watch `get(*arguments)`, which is that entry or attribute of `owner`, and return it."""
        found = get(*arguments)
        if (id(owner), name) not in self._owners:
            self._owners[id(owner), name] = owner
            self._lookups.append((partial(get, *arguments), found, name))
        return found

    def watch_entry(self, owner: Any, namespace: Any, name: str) -> Any:
        return self.watch_name(owner, name, namespace.get, name, MISSING)

    def watch_attribute(self, owner: Any, name: str) -> Any:
        """For one that is always there."""
        return self.watch_name(owner, name, object.__getattribute__, owner, name)

    def watch_cell(self, cell: Any, name: str) -> Any:
        return self.watch_name(cell, name, contents, cell)

    def watch_for_new_names(self, namespace: Any) -> None:
        self._namespaces.append((namespace, tuple(namespace)))

    def watch_container(self, container: Any) -> list[Any]:
        """Watch a list, set, deque or dict, and return what is in it."""
        mapping = isinstance(container, dict)
        views: Any = [dict.keys(container), dict.values(container)] if mapping else [container]
        items = [*chain(*views)]
        self._containers.append((container, items))
        self._views += views
        self._lengths += map(len, views)
        self._items += items
        return items

    def watch_array(self, array: np.ndarray) -> None:
        self._arrays.append((array, np.array(array, order="K")))

    def watch_layout(self, array: np.ndarray) -> None:
        """For an array whose numbers are read afresh."""
        self._layouts.append((array, _layout(array)))

    def watch_cache(self, cached: Any) -> None:
        self._caches[cached] = cached.cache_info()

    def watch_generator(self, generator: Any) -> None:
        self._generators.append((generator, _state(generator)))

    def names(self) -> list[str]:
        """Those of the watched names that hold numbers or data, for a learner to read."""
        data = (int, float, str, np.ndarray, list, dict, tuple, set)
        found = {name for _, x, name in self._lookups if isinstance(x, data) and name[0] != "_"}
        return sorted(found)

    def arrays(self) -> list[np.ndarray]:
        return [array for array, _ in self._arrays]

    def change(self) -> str:
        """What has changed, or "". Code that drew from no generator cannot depend on one."""
        for look, found, name in self._lookups:
            if look() is not found:
                return f"the value of `{name}`"
        for namespace, names in self._namespaces:
            if (namespace or names) and tuple(namespace) != names:
                return "the attributes of an object"
        if self._views and not (
            list(map(len, self._views)) == self._lengths
            and all(map(is_, chain.from_iterable(self._views), self._items))
        ):
            return "the contents of a list, a set or a dict"
        for array, layout in self._layouts:
            if _layout(array) != layout:
                return "the shape or dtype of an array"
        for array, copy in self._arrays:
            if not _same_bits(array, copy):
                return f"the numbers in an array of shape {copy.shape}"
        for cached, (hits, misses, *_) in self._caches.items():
            if (now := cached.cache_info()).misses != misses or now.hits < hits:
                return "the contents of a cache"
            self._caches[cached] = now  # so that clearing it shows as fewer hits
        return ""

    def side_effect(self) -> str:
        """What the run that filled this snapshot did outside itself, or ""."""
        if any(_state(generator) != state for generator, state in self._generators):
            return RANDOM
        change = self.change()
        return change and f"it changes {change}, outside itself"

    def take_back_stand_ins(self) -> None:
        """An assignment that changed nothing in the real run may store a node in the trace."""
        for (look, found, name), owner in zip(self._lookups, self._owners.values()):
            if look() is not found:
                if isinstance(owner, dict):
                    owner[name] = found
                else:
                    setattr(owner, name if hasattr(owner, name) else "cell_contents", found)
        for container, items in self._containers:
            if isinstance(container, dict):
                container.update(zip(items, items[len(items) // 2 :]))
            elif isinstance(container, list):
                container[:] = items


def contents(cell: Any) -> Any:
    """What a closure's cell holds, or MISSING while it is still empty."""
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _same_bits(array: np.ndarray, copy: np.ndarray) -> bool:
    if array.shape != copy.shape or array.dtype != copy.dtype:
        return False
    if array.nbytes < 1 << 16 or array.dtype.kind not in "fiub" or array.itemsize > 8:
        return array.tobytes() == copy.tobytes()
    bits = f"u{array.itemsize}"  # so that NaN equals itself
    return bool((array.view(bits) == copy.view(bits)).all())


def _state(generator: Any) -> bytes:
    if isinstance(generator, np.random.Generator):
        bits = generator.bit_generator
        return pickle.dumps((bits.state, getattr(bits.seed_seq, "n_children_spawned", 0)))
    legacy = isinstance(generator, random.Random)
    return pickle.dumps(generator.getstate() if legacy else generator.get_state())
