"""Finding the op where a NaN or an infinity began."""

from __future__ import annotations

import traceback
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from autograd.errors import NonFiniteError
from autograd.graph import forward_order
from autograd.modes import switched
from autograd.node import Node
from autograd.ops.elementwise import where
from autograd.reverse import Edge, backward_edges

_LIBRARIES = ("autograd", "nn", "numpy")
_made_at: WeakKeyDictionary[Node, traceback.FrameSummary] = WeakKeyDictionary()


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
    return bool(np.isfinite(x).all())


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
        if node in matters and not (node.op is where and _finite(node._data)):
            matters.update(x for x in node.inputs if isinstance(x, Node))
        elif node in matters:
            matters.update(x for x in node.inputs if isinstance(x, Node) and _finite(x._data))
    for node in order:
        if node in matters and not _finite(node._data):
            return Culprit(node, "forward", node._data)
    with switched(debugging=False):
        edges, gradients = backward_edges(root, 1.0)
    for edge in edges:
        if not _finite(edge.contribution):
            finite_upstream = _finite(edge.upstream)  # if not, finite contributions overflowed
            return Culprit(
                edge.node, "backward", edge.contribution if finite_upstream else edge.upstream
            )
    overflowed = (Culprit(x, "backward", g) for x, g in gradients.items() if not _finite(g))
    return next(overflowed, None)


def check_forward(node: Node) -> None:
    """Under `debug()`: note the line that made this node, and raise if the node is not finite."""
    frame, line = next(
        (frame, line)
        for frame, line in traceback.walk_stack(None)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
    )
    _made_at[node] = traceback.FrameSummary(frame.f_code.co_filename, line, "", lookup_line=False)
    if not _finite(node._data):
        _raise(Culprit(node, "forward", node._data))


def check_backward(edge: Edge) -> None:
    numbers = getattr(edge.contribution, "_data", edge.contribution)
    if not _finite(numbers):
        _raise(Culprit(edge.node, "backward", numbers))


def _raise(culprit: Culprit) -> None:
    place = _made_at.get(culprit.node)
    source = f"\n  {place.filename}, line {place.lineno}: {place.line}" if place else ""
    raise NonFiniteError(
        f"{culprit}{source}\nKeep the op's inputs in its range, for instance with np.clip"
    )
