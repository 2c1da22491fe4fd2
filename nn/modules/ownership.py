"""Telling a module's parameters from its other nodes, and refusing a weight that would not learn.

A parameter is a trainable leaf that the user gave the module. A leaf that is not trainable is
state. What `forward` stores is neither.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import wraps
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd import Node, Noise
from autograd.graph.modes import clock, mode
from autograd.graph.order import forward_order
from autograd.graph.versions import first_version
from nn.modules.calls import nodes_in
from nn.modules.holdings import (
    Holder,
    Member,
    contents,
    everything,
    has_weights_behind,
    is_record,
    members,
    named,
)

DEPTH_SEARCHED = 6
"""How far to look for a weight inside an object that is not a module."""

_running = threading.local()
_noting = threading.Lock()


def checked_members(module: Holder) -> list[Member]:
    """The module's members, if it holds no weight that they would leave out."""
    held = everything(module)
    given = members(module, held)
    for x in [module, *[m.value for m in given if isinstance(m.value, Holder)]]:
        if x._frozen == () and any(y.trainable for _, y in named(x, Node)):
            raise ValueError(
                f"this {type(x).__name__} was frozen before it had any weights, so they are not "
                "frozen. Set trainable = False after they are made"
            )
    if len(given) < len(held):
        leaves = {m.value for m in given if isinstance(m.value, Node)}
        for m in held:
            if not isinstance(m.value, Node):
                _check_other_object(m, leaves)
            elif m.value.op and not m.is_stored and _is_computed_weight(m.value, leaves):
                raise _computed(m)
    return given


def _is_computed_weight(node: Node, held: set[Node]) -> bool:
    """Whether it is made of weights alone, or of weights that the module does not hold.

    A result that the user keeps, such as a loss, is made of the module's weights and of data.
    """
    if first_version(node).op is None:  # a leaf, into which other weights were written
        return True
    graph = forward_order(node)
    weights = {x for x in graph if x.trainable}
    has_data = any(
        (x.op is None and x not in held) or any(isinstance(y, np.ndarray) for y in x.inputs)
        for x in graph
    )
    return bool(weights) and (weights.isdisjoint(held) or not has_data)


def _computed(m: Member) -> TypeError:
    return TypeError(
        f"{m.path} is the result of {m.value.op.name}, and not a leaf, so training would not "
        "change it and nn.save would not keep it. Do the arithmetic first, as in "
        "Tensor(0.1 * array). To tie it to another weight, compute it in forward, as in "
        "x @ self.encoder.weight.T. To keep a result, store its .data"
    )


def _check_other_object(m: Member, held: set[Node]) -> None:
    """Look inside an object that modules do not look into, such as a set or a plain class."""
    if isinstance(m.value, Holder | Noise | np.ndarray) or is_record(m.value):
        return
    level, seen = [m.value], set()
    for _ in range(DEPTH_SEARCHED):
        objects, level = level, []
        for x in objects:
            if isinstance(x, Node) and x.trainable and x not in held:
                raise TypeError(
                    f"{m.path} is a {type(m.value).__name__} with a trainable leaf inside, where "
                    "training and nn.save do not look. Keep the leaf in an nn.Module, a list, a "
                    "dict or a dataclass with no slots, or make it with trainable=False"
                )
            if id(x) not in seen:
                seen.add(id(x))
                level += _referred_to(x)


def _referred_to(x: object) -> list[object]:
    if isinstance(x, list | tuple | set | frozenset | dict):
        return list(x.values() if isinstance(x, dict) else x)
    if isinstance(x, Node | type | FunctionType | MethodType | ModuleType):
        return []
    if isinstance(x, Holder):
        return []  # such as a model that a logger refers to
    if type(x).__dictoffset__:
        return list(vars(x).values())
    return [getattr(x, name, None) for name in getattr(type(x), "__dataclass_fields__", ())]


def watched(forward: Callable[..., Any]) -> Callable[..., Any]:
    """A user's `forward` method, made to run through `watch` even when it is called directly."""

    @wraps(forward)
    def method(self: Holder, /, *inputs: Any, **options: Any) -> Any:
        return watch(self, forward, (self, *inputs), options)

    return method


def watch(
    module: Holder, forward: Callable[..., Any], inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Run a user's `forward`, and note what it does to the module."""
    if getattr(_running, "inside", False):  # an outer call is being watched already
        return forward(*inputs, **options)
    stateless = all(x.trainable for x in contents(module) if isinstance(x, Node))
    state = [] if stateless else [m for m in members(module) if _is_state(m)]
    start, _running.inside = next(clock), True
    try:
        output = forward(*inputs, **options)
    finally:
        _running.inside = False
        with _noting:
            problems = [problem for m in state if (problem := _keep_state(m))]
            held = [] if _are_all_given(module, start) else everything(module)
            held = [m for m in held if isinstance(m.value, Node)]
            _note_stored([m for m in held if m.value.order > start or m.is_stored])
    if problems:
        raise problems[0]
    if mode.recording and held:
        _check_old_nodes([m for m in held if m.value.order < start], output)
    return output


def _are_all_given(module: Holder, start: int) -> bool:
    """The usual case, which is quick to see: it holds only leaves that the user gave it."""
    for x in contents(module):
        if (x.op or x.order > start) if isinstance(x, Node) else getattr(x, "_stored", None):
            return False
    return True


def _is_state(m: Member) -> bool:
    return isinstance(m.value, Node) and not m.value.trainable


def _keep_state(m: Member) -> TypeError | None:
    """After `self.mean = new`, put the new numbers in the old leaf, which is the one saved."""
    leaf = m.value
    try:
        new = m.holder[m.key]
    except LookupError:
        return None
    if new is leaf and leaf.op is None:
        return None
    if new is not leaf and new is not None:
        m.holder[m.key] = leaf
        learned = getattr(new, "op", None) and has_weights_behind(new)
        if np.shape(new) == leaf.shape and not learned:
            leaf.data = new.data if isinstance(new, Node) else new
            return None
    elif leaf.op is not None:
        m.holder[m.key] = fresh = leaf.detach()
        fresh.trainable = False
    return TypeError(
        f"{m.path} is state, a leaf of shape {leaf.shape}, and forward made it something else, "
        f"which could not be saved or restored. Change its numbers: self.{m.key}.data = new.data. "
        "To carry a node and its gradient from call to call, start the attribute as None"
    )


def _note_stored(stored: list[Member]) -> None:
    by_owner: dict[int, tuple[Holder, list[Node]]] = {}
    for m in stored:
        by_owner.setdefault(id(m.owner), (m.owner, []))[1].append(m.value)
    for owner, nodes in by_owner.values():
        vars(owner)["_stored"] = nodes


def _check_old_nodes(old: list[Member], output: object) -> None:
    """Refuse a node that is used like a weight, in call after call, and is not a parameter."""
    computed = [m for m in old if m.value.op and not m.is_stored]
    late = [m for m in old if m.value.trainable and m.is_stored and m.holder is vars(m.owner)]
    used = set(forward_order(*nodes_in([output]))) if computed or late else set()
    for m in computed:
        if m.value in used and has_weights_behind(m.value):
            raise _computed(m)
    for m in late:
        if m.value in used:
            raise TypeError(
                f"forward made {m.path} in an earlier call and uses it again. What forward stores "
                "is never a parameter, so it would not be trained or saved. Make it in __init__, "
                "or if it is a constant, give it trainable=False"
            )
