"""`t += v` and `t[key] = v`, with NumPy's meaning: aliases and views see the change."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.errors import GradientError
from autograd.graph import versions
from autograd.graph.conversion import as_floats, holds_nodes, stack_nested
from autograd.graph.modes import mode, switched
from autograd.graph.node import Node
from autograd.graph.pending import Pending
from autograd.graph.recording import constant
from autograd.graph.tensor import Tensor, new_tensor
from autograd.ops import elementwise, indexing, shapes
from autograd.ops.op import Op, Params, shape_of

SMALL_PART = 8
"""Reading less than one entry in this many leaves a Tensor's pending writes pending."""

_UPDATE = "To update a parameter, write `p.data -= step`, or do it under `with autograd.no_grad():`"


def in_place(x: Any, operate: Callable[[Any, Any], Any], other: Any) -> Any:
    """`x += other` and the like. An array is changed, and a number is replaced by a new one."""
    result = operate(x, other)
    if isinstance(x, Tensor) and _is_array(x):
        if result.shape != x.shape:
            raise ValueError(
                f"the result has shape {result.shape}, so it cannot be written into a Tensor of "
                f"shape {x.shape}. Write `x = x + y` in place of `x += y`"
            )
        _overwrite(x, result if result.dtype == x.dtype else result.astype(x.dtype))
        return x
    # `total = bias; total += w * x` is arithmetic. With a plain number, it may be an update.
    if x.op is None and not result.shape and _is_update(x, other):
        if not mode.recording and x.order < mode.unrecorded_since:
            x.data = result.data
            return x
        if mode.recording and x.trainable and x._grad:
            raise GradientError(
                f"`p -= step` makes a new Value, and would leave the leaf as it is. {_UPDATE}. "
                "For a new Value, write `x = x - step`"
            )
    return result


def _is_update(x: Node, other: Any) -> bool:
    return mode.engine.is_plain(other) and not mode.engine.is_plain(x)


def _is_array(t: Tensor) -> bool:
    """As in NumPy, an op whose result is one number gives a scalar, which cannot be written to."""
    if t.shape or t._view or t._history:
        return True
    made_under_no_grad = not mode.recording and t.order > mode.unrecorded_since
    return t.op is None and not mode.engine.is_plain(t) and not (made_under_no_grad and t.trainable)


def _overwrite(t: Tensor, result: Tensor) -> None:
    """Replace all of `t`'s entries."""
    if t._view:
        assign(t, ..., result)
        return
    if _updates_a_leaf(t):
        mode.engine.write(t, "data", result.peek(), copy=False)
    else:
        _retire_base(t)
        versions.become(t, result)
    _wrote(t)


def assign(t: Tensor, key: Any, value: Any) -> None:
    """`t[key] = value`."""
    indices: list[Any] = []
    frozen = indexing.frozen(key, indices)
    base = t._view.base if t._view else t
    if _updates_a_leaf(base):
        whole = base.data
        (t._view.of(whole) if t._view else whole)[key] = _numbers_of(value)
        _wrote(base)
        return
    if not indices and _is_same_view(value, t, frozen):  # the last step of `t[1:] += v`
        return
    value = _as_source(value, base)
    if indices:
        _overwrite(t, _written_at_traced_indices(t, indexing.filled(frozen, indices), value))
        return
    history = versions.history_of(base)
    pending = history.pending
    if pending is None:
        pending = Pending(base, base._numbers)
    view = t._view.of(pending.entries) if t._view else pending.entries
    if not view.flags.writeable:
        raise ValueError(
            "this Tensor is a read-only view, as it would be in NumPy. Write to a .copy() of it"
        )
    pending.write(view, frozen, value, _place_in_base(t, frozen))
    if history.pending is None:
        _retire_base(base)
        history.pending, base.op, base._sealed, base._checked = pending, indexing.write, False, 0
    _wrote(base)


def _is_same_view(value: Any, t: Tensor, key: indexing.Key) -> bool:
    view = getattr(value, "_view", None)
    if view is None or view.earlier is not t._view or view.op is not indexing.index:
        return False
    same_base = view.base is (t._view.base if t._view else t)
    return same_base and view.recorded and indexing.is_basic(key) and view.params["key"] == key


def _updates_a_leaf(base: Tensor) -> bool:
    """Whether a write changes a leaf's numbers. Otherwise it is recorded, or it is refused here."""
    name = f"the leaf {base.label}" if base.label else f"a leaf of shape {base.shape}"
    if versions.first_version(base).order < mode.read_only_before:
        raise GradientError(
            f"this writes in place to {name if base.op is None else 'a Tensor'}, which must not "
            "change here. Write `out = out + x` in place of `out += x`, or work on a .copy()"
        )
    if base.op is not None or mode.engine.is_plain(base):
        return False
    if mode.recording and base.trainable:
        raise GradientError(
            f"this writes in place to {name}, which is trainable, so it would stop being a leaf. "
            f"{_UPDATE}. To compute with it, write `x = x + y`, work on a .copy(), or make it with "
            "trainable=False"
        )
    return not mode.recording


def _retire_base(base: Tensor) -> None:
    mode.engine.replacing(base)
    old = versions.retire(base)
    if old.op is None and not old._sealed:  # the user still holds that array
        old._numbers, old._sealed = old._numbers.copy(order="K"), old.dtype.kind == "f"


def _wrote(base: Tensor) -> None:
    versions.note_write(base)
    mode.engine.wrote(base)


def _numbers_of(value: Any) -> Any:
    return stack_nested(value).peek() if holds_nodes(value) else value


def _as_source(value: Any, base: Tensor) -> Any:
    """The value as a node or an array of the base's dtype, which later changes cannot reach."""
    if not holds_nodes(value):
        return as_floats(value, base.dtype)
    node = stack_nested(value)
    catch_up(node)
    if node.dtype != base.dtype:
        return node.astype(base.dtype)
    return node.copy() if node.op is None or not mode.recording else node


def _place_in_base(t: Tensor, key: indexing.Key) -> indexing.Key | None:
    view = t._view
    if view is None:
        return key if indexing.is_basic(key) else None
    sliced = view.earlier is None and view.op is indexing.index
    return view.params["key"] if sliced and len(key) == 1 and key[0] is ... else None


def _written_at_traced_indices(t: Tensor, key: indexing.Key, value: Any) -> Tensor:
    """Under `jit` the places are not known yet, so the write is an op on the whole Tensor."""
    if len(key) == 1 and key[0].dtype == bool and not shape_of(value):
        mask = key[0].reshape(key[0].shape + (1,) * (t.ndim - key[0].ndim))
        return elementwise.where(mask, value, t)
    places = indexing.getitem(constant(np.zeros(t.shape)), key)
    if mode.recording and any(shape_of(k) for k in key):
        # Of several writes to one entry, only the last counts.
        turns = np.arange(places.size, dtype=float).reshape(places.shape)
        last = indexing.overwrite(np.zeros(t.shape), [(key, turns)])[key] == turns
        value = elementwise.where(last, value, 0.0)
    return indexing.overwrite(t, [(key, value)])


def read_pending(op: Op, inputs: tuple[Any, ...], params: Params) -> Tensor | None:
    """A view or a few entries of a Tensor whose writes are pending, or None if it has none."""
    t = inputs[0]
    if not isinstance(t, Tensor) or len(inputs) > 1:
        return None
    base = t._view.base if t._view else t
    if base._history is None or base._history.pending is None:
        return None
    layout = op.value(versions.layout_of(t), **params)
    if view := versions.view_of(t, op, params, layout, mode.recording):
        node = new_tensor(op if view.recorded else None, layout, params=params)
        node._view, view.count, node._checked = view, -1, 0  # it is taken when it is first used
        return node
    entries = base._history.pending.entries
    entries = op.value(t._view.of(entries) if t._view else entries, **params)
    with switched(recording=mode.recording and (t._view is None or t._view.recorded)):
        return _few_entries(base, entries)


def _few_entries(base: Any, entries: Any) -> Tensor | None:
    if not 0 < entries.size * SMALL_PART <= math.prod(base.shape) + SMALL_PART - 1:
        return None
    found = base._history.pending.read(entries)
    if not isinstance(found, Node):
        found = constant(np.asarray(found))
    return found.copy() if isinstance(found, Tensor) else shapes.astype(found, base.dtype)


def catch_up(t: Any) -> None:
    """Make sure that a Tensor's own record has every write to it and to its base."""
    view, history = getattr(t, "_view", None), getattr(t, "_history", None)
    if view is None:
        if history and history.pending:
            pending, history.pending = history.pending, None
            with switched(recording=True):
                node = pending.whole()
            node._numbers = _laid_out(node._numbers, pending.entries)
            versions.become(t, node)
    elif not view.is_current():
        base, node = view.base, None
        with switched(recording=view.recorded):
            if pending := base._history.pending:
                node = _few_entries(base, view.of(pending.entries))
            if node is None:
                catch_up(base)
                node = view.of(base)
        versions.retire(t)
        versions.become(t, node)
        view.count = base._history.count


def make_leaf_again(t: Tensor) -> None:
    """End the record of the writes to a Tensor. The nodes that used it keep what they saw."""
    numbers = t.peek()
    versions.retire(t)
    versions.become(t, new_tensor(None, numbers))
    versions.note_write(t)


def _laid_out(numbers: np.ndarray, like: np.ndarray) -> np.ndarray:
    """A write keeps an array's order in memory, which decides whether a reshape is a view."""
    if like.flags.c_contiguous:
        return numbers
    result = np.empty_like(like, numbers.dtype)
    result[...] = numbers
    return result
