"""How some Python state stood at one moment: to see whether it has changed, or to put it back."""

from __future__ import annotations

import pickle
import random
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import is_
from typing import Any

import numpy as np

MISSING = object()
RANDOM = "it draws random numbers (those from autograd.Noise do compile)"


class Snapshot:
    def __init__(self) -> None:
        self._lookups: list[tuple[Callable[..., Any], str, Any]] = []
        self._owners: list[Any] = []
        self._watched: set[tuple[int, str]] = set()
        self._namespaces: list[tuple[Any, Any, tuple[str, ...]]] = []
        self._containers: list[tuple[Any, Any]] = []
        self._views: list[Any] = []  # live views of the containers, which are checked in one pass
        self._lengths: list[int] = []
        self._items: list[Any] = []
        self._arrays: list[tuple[np.ndarray, np.ndarray]] = []
        self.generators: list[Any] = []

    def watch_name(self, owner: Any, name: str, get: Callable[..., Any] | None = None) -> Any:
        """Watch a key of a dict, or an attribute of anything else, and return its value."""
        get = get or (owner.get if type(owner) is dict else partial(getattr, owner))
        try:
            found = get(name, MISSING)
        except ValueError:  # a closure's cell that is still empty
            found, get = MISSING, lambda name, default: contents(owner)
        if (id(owner), name) not in self._watched:
            self._watched.add((id(owner), name))
            self._lookups.append((get, name, found))
            self._owners.append(owner)
        return found

    def watch_for_new_names(self, owner: Any) -> None:
        self._namespaces.append((owner, vars(owner), tuple(vars(owner).keys())))

    def watch_container(self, container: Any) -> list[Any]:
        """Watch a list, set, deque or dict, and return what is in it."""
        views = [container, container.values()] if isinstance(container, dict) else [container]
        self._containers.append((container, _shallow_copy(container)))
        items = [*chain(*views)]
        self._views += views
        self._lengths += map(len, views)
        self._items += items
        return items

    def watch_array(self, array: np.ndarray) -> None:
        self._arrays.append((array, array.copy(order="K")))

    def arrays(self) -> list[np.ndarray]:
        return [array for array, _ in self._arrays]

    def generator_states(self) -> list[Any]:
        return list(map(_state, self.generators))

    def unchanged(self) -> bool:
        """Generators are not checked: code that never drew from them cannot depend on them."""
        for get, name, found in self._lookups:
            if get(name, MISSING) is not found:
                return False
        for _, namespace, names in self._namespaces:
            if (namespace or names) and tuple(namespace) != names:
                return False
        if self._views and not (
            list(map(len, self._views)) == self._lengths
            and all(map(is_, chain.from_iterable(self._views), self._items))
        ):
            return False
        return not self._arrays or all(_same_bits(*pair) for pair in self._arrays)

    def undo(self, generator_states: list[Any]) -> str:
        """Put back whatever has changed, and say what that was."""
        reason = ""
        for (get, name, found), owner in zip(self._lookups, self._owners):
            if get(name, MISSING) is not found:
                reason = "it rebinds a variable or an attribute outside itself"
                _rebind(owner, name, found)
        for owner, namespace, names in self._namespaces:
            for name in namespace.keys() - names:
                reason = "it adds an attribute to something outside itself"
                _rebind(owner if isinstance(owner, type) else namespace, name, MISSING)
        for container, copy in self._containers:
            now, before = _flat(container), _flat(copy)
            if len(now) != len(before) or not all(map(is_, now, before)):
                reason = "it changes a list, a set or a dict outside itself"
                container.clear()
                (container.update if isinstance(container, dict | set) else container.extend)(copy)
        for array, copy in self._arrays:
            if not _same_bits(array, copy):
                reason = "it changes an array in place"
                array[...] = copy
        for generator, state in zip(self.generators, generator_states):
            if pickle.dumps(_state(generator)) != pickle.dumps(state):
                reason = RANDOM
                _set_state(generator, state)
        return reason


def contents(cell: Any) -> Any:
    """What a closure's cell holds, or MISSING while it is still empty."""
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _shallow_copy(container: Any) -> Any:
    return dict(container) if isinstance(container, dict) else list(container)


def _flat(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else list(container)


def _rebind(owner: Any, name: str, x: Any) -> None:
    if type(owner) is dict:
        owner.pop(name) if x is MISSING else owner.update({name: x})
    else:
        delattr(owner, name) if x is MISSING else setattr(owner, name, x)


def _same_bits(array: np.ndarray, copy: np.ndarray) -> bool:
    if array.shape != copy.shape or array.dtype != copy.dtype:
        return False
    if array.nbytes < 1 << 16 or array.dtype.kind not in "fiub" or array.itemsize > 8:
        return array.tobytes() == copy.tobytes()
    bits = f"u{array.itemsize}"  # so that NaN equals itself
    return bool((array.view(bits) == copy.view(bits)).all())


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if isinstance(generator, random.Random) else generator.get_state()


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.set_state(state)
