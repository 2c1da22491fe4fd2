"""Nested lists, tuples and dicts, taken apart into their leaves and put back together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any


def leaves(tree: Any) -> list[Any]:
    if isinstance(tree, dict):
        tree = tree.values()
    elif not isinstance(tree, list | tuple):
        return [tree]
    return [leaf for branch in tree for leaf in leaves(branch)]


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: map_leaves(function, branch) for key, branch in tree.items()}
    if not isinstance(tree, list | tuple):
        return function(tree)
    branches = [map_leaves(function, branch) for branch in tree]
    return getattr(tree, "_make", type(tree))(branches)  # named tuples have `_make`


def with_leaves(tree: Any, new: Iterable[Any]) -> Any:
    """The form of `tree` around new leaves."""
    supply = iter(new)
    return map_leaves(lambda _: next(supply), tree)


def matching(tree: Any, other: Any, what: str) -> Iterator[Any]:
    """The part of `other` that stands where each leaf of `tree` does. Dicts match by key."""
    if isinstance(tree, dict):
        if not isinstance(other, dict) or tree.keys() != other.keys():
            raise ValueError(f"{what} must be a dict with the keys {list(tree)}")
        for key in tree:
            yield from matching(tree[key], other[key], what)
    elif isinstance(tree, list | tuple):
        if isinstance(other, dict) or not hasattr(other, "__len__") or len(tree) != len(other):
            raise ValueError(f"{what} must be a list or tuple of {len(tree)}, one for each value")
        for branch, other_branch in zip(tree, other):
            yield from matching(branch, other_branch, what)
    else:
        yield other


def paths(tree: Any, root: str) -> list[str]:
    """How a user would write each leaf, such as `params['w'][0]`."""
    if not isinstance(tree, dict | list | tuple):
        return [root]
    items = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return [path for key, branch in items for path in paths(branch, f"{root}[{key!r}]")]
