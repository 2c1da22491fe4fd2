"""Finding the op where a NaN or an infinity began."""

from __future__ import annotations

import math
import traceback
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.backward.general import BackwardPass, Edge
from autograd.backward.totals import Part
from autograd.errors import NonFiniteError
from autograd.graph.modes import collector_paused
from autograd.graph.node import Node
from autograd.graph.order import forward_order
from autograd.ops.elementwise import where

_LIBRARIES = ("autograd", "nn", "numpy")
_made_at: dict[int, traceback.FrameSummary] = {}  # by the id of each node made under debug()


@dataclass(frozen=True, repr=False, eq=False)
class Culprit:
    """Where a NaN or an infinity first appeared."""

    node: Node
    phase: str
    """Either "forward", if the node's value is the trouble, or "backward", if its derivative is."""
    numbers: Any
    """The value, or the contribution, that is not finite."""

    @property
    def op(self) -> Any:
        return self.node.op

    @property
    def inputs(self) -> tuple[Any, ...]:
        """The numbers that went into the op."""
        return self.node.operands

    def __repr__(self) -> str:
        node, bad = self.node, np.asarray(self.numbers)
        entry = tuple(map(int, np.argwhere(~np.isfinite(bad))[0]))
        made = f"{bad[entry]} at entry {list(entry)}" if entry else f"{bad[entry]}"
        if node.op is None:
            return f"the leaf {node.label or 'of shape ' + str(node.shape)} already holds {made}"
        shown = []
        for x, data in zip(node.inputs[:4], self.inputs):
            if node.op.elementwise and bad.shape == node.shape:
                data = np.broadcast_to(data, node.shape)[entry]
            numbers = np.array2string(
                np.asarray(data), threshold=8, formatter={"all": "{:g}".format}
            )
            shown.append(f"{x.label} = {numbers}" if getattr(x, "label", None) else numbers)
        call = f"{node.label + ' = ' if node.label else ''}{node.op.name}({', '.join(shown)})"
        subject = call if self.phase == "forward" else f"the derivative of {call}"
        return f"{subject} made {made} in the {self.phase} pass"


def _finite(x: Any) -> bool:
    return math.isfinite(x) if type(x) is float else bool(np.isfinite(x).all())


@collector_paused()
def find_nan(root: Node) -> Culprit | None:
    """The first op that made a NaN or an inf, forward or else backward, or None if none did.

    Trouble in a branch that `where` throws away is passed over. No `.grad` is changed.

    >>> from autograd import Value
    >>> find_nan(np.sqrt(np.sqrt(Value(1) - 2)))
    sqrt(-1) made nan in the forward pass
    """
    order = forward_order(root)
    matters = {root}
    for node in reversed(order):
        if node in matters:
            inputs = _selected_inputs(node) if node.op is where else node.inputs
            matters.update(x for x in inputs if isinstance(x, Node))
    for node in order:
        if node in matters and not _finite(node._data):
            return Culprit(node, "forward", node._data)
    culprits: list[Culprit | None] = []
    gradients = BackwardPass([root]).run(
        [(root, 1.0)], watch=lambda edge: culprits.append(_blame(edge))
    )
    # If every contribution is finite, their sum may still have overflowed.
    culprits += [Culprit(x, "backward", g) for x, g in gradients.items() if not _finite(g)]
    return next(filter(None, culprits), None)


def _selected_inputs(node: Node) -> list[Any]:
    """The branches of a `where`, less any whose NaNs and infs are all in entries that it drops."""
    condition, *branches = node.operands
    return [
        x
        for x, data, chosen in zip(
            node.inputs[1:], branches, (condition, np.logical_not(condition))
        )
        if _finite(data) or not _finite(np.where(chosen, data, 0))
    ]


def _blame(edge: Edge) -> Culprit | None:
    contribution = (
        edge.contribution.numbers if type(edge.contribution) is Part else edge.contribution
    )
    numbers = getattr(contribution, "_data", contribution)
    return None if _finite(numbers) else Culprit(edge.node, "backward", numbers)


def check_forward(node: Node) -> None:
    """Under `debug()`: note the line that made this node, and raise if the node is not finite."""
    frame, line = next(
        (frame, line)
        for frame, line in traceback.walk_stack(None)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
    )
    weakref.finalize(node, _made_at.pop, id(node), None)
    _made_at[id(node)] = traceback.FrameSummary(
        frame.f_code.co_filename, line, "", lookup_line=False
    )
    if not _finite(node._data):
        _raise(Culprit(node, "forward", node._data))


def check_backward(edge: Edge) -> None:
    if culprit := _blame(edge):
        _raise(culprit)


def _raise(culprit: Culprit) -> None:
    place = _made_at.get(id(culprit.node))
    source = f"\n  {place.filename}, line {place.lineno}: {place.line}" if place else ""
    raise NonFiniteError(
        f"{culprit}{source}\nKeep the op's inputs in its range, for instance with np.clip"
    )
