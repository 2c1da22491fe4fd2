"""Finding the op where a NaN or an infinity began."""

from __future__ import annotations

import math
import traceback
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.backward.general import BackwardPass, Edge
from autograd.backward.quotients import Quotient
from autograd.backward.totals import Sparse
from autograd.engine import Engine
from autograd.errors import NonFiniteError
from autograd.graph.modes import collector_paused, mode, switched
from autograd.graph.node import Node
from autograd.graph.order import forward_order
from autograd.ops import indexing
from autograd.ops.elementwise import where
from autograd.ops.op import Op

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
    def op(self) -> Op | None:
        return self.node.op

    @property
    def inputs(self) -> tuple[Any, ...]:
        """The numbers that went into the op."""
        return self.node.operands

    def __repr__(self) -> str:
        node, bad = self.node, np.asarray(self.numbers)
        entry = tuple(
            map(int, np.argwhere(np.isnan(bad) if np.isnan(bad).any() else np.isinf(bad))[0])
        )
        made = f"{bad[entry]} at entry {list(entry)}" if entry else f"{bad[entry]}"
        if node.op is None:
            return f"the leaf {node.label or 'of shape ' + str(node.shape)} already holds {made}"
        shown = []
        for x, data in zip(node.inputs[: node.op.shown or 4], self.inputs):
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


def _is_at_fault(node: Node) -> bool:
    """Whether a node has a NaN, or an infinity of its own. One that it was given may be a mask."""
    numbers = node._numbers
    if _finite(numbers):
        return False
    if np.isnan(numbers).any():
        return True
    if node.op is None:
        return False
    given = [np.isinf(x) for x in node.operands[: node.op.shown]]
    if node.op.elementwise:
        return bool((np.isinf(numbers) & ~np.any(np.broadcast_arrays(*given), axis=0)).any())
    return not any(x.any() for x in given)


def find_nan(root: Node) -> Culprit | None:
    """The first op that made a NaN or an inf, forward or else backward, or None if none did.

    A NaN in entries that `where` or a write drops is ignored. So is an infinity that you
    wrote yourself, such as a mask's, unless it reaches the root. No `.grad` is changed.

    >>> from autograd import Value
    >>> find_nan(np.sqrt(np.sqrt(Value(1) - 2)))
    sqrt(-1) made nan in the forward pass
    """
    with collector_paused():
        return _first_culprit(root)


def _first_culprit(root: Node) -> Culprit | None:
    order = forward_order(root)
    matters = {root}
    for node in reversed(order):
        if node in matters:
            inputs = _selected_inputs(node) if node.op and node.op.selects else node.inputs
            matters.update(x for x in inputs if isinstance(x, Node))
    suspects = [node for node in order if node in matters and not _finite(node._numbers)]
    guilty = [node for node in suspects if _is_at_fault(node)]
    if guilty or not _finite(root._numbers):
        first = (guilty or suspects)[0]
        return Culprit(first, "forward", first._numbers)
    culprits: list[Culprit | None] = []
    gradients = BackwardPass([root]).run([(root, 1.0)], watch=lambda e: culprits.append(_blame(e)))
    # If every contribution is finite, their sum may still have overflowed.
    leaves = [(x, g) for x, g in gradients.items() if x.op is None]
    culprits += [Culprit(x, "backward", g) for x, g in leaves if not _finite(g)]
    return next(filter(None, culprits), None)


def _selected_inputs(node: Node) -> list[Any]:
    """The inputs of a `where` or a write, less any whose NaNs and infs are all dropped."""
    if node.op is indexing.write:
        kept = indexing.write.pull(0, node.operands[0], None, node.operands, node.params)
        return list(node.inputs[not _finite(node.operands[0]) and _finite(kept) :])
    condition, *branches = node.operands
    return [
        x
        for x, data, chosen in zip(
            node.inputs[1:], branches, (condition, np.logical_not(condition))
        )
        if _finite(data) or not _finite(where(chosen, data, 0.0))
    ]


def _blame(edge: Edge) -> Culprit | None:
    found = edge.contribution
    found = found.numerator if type(found) is Quotient else found
    found = found.numbers if type(found) is Sparse else found
    numbers = found.peek() if isinstance(found, Node) else getattr(found, "rows", found)
    return None if _finite(numbers) else Culprit(edge.node, "backward", numbers)


class Debugger(Engine):
    """An engine that checks every result and every contribution."""

    def keep(self, node: Node) -> Any:
        frame, line = next(
            (frame, line)
            for frame, line in traceback.walk_stack(None)
            if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
        )
        weakref.finalize(node, _made_at.pop, id(node), None)
        _made_at[id(node)] = traceback.FrameSummary(
            frame.f_code.co_filename, line, "", lookup_line=False
        )
        if _is_at_fault(node):
            _raise(Culprit(node, "forward", node._numbers))
        return super().keep(node)

    def watch(self, edge: Edge) -> None:
        if culprit := _blame(edge):
            _raise(culprit)


@contextmanager
def debug() -> Iterator[None]:
    """Raise `NonFiniteError`, with your source line, as soon as an op makes a NaN or an inf."""
    mode.engine.stop_tracing("it runs under debug()")
    with switched(engine=Debugger()):
        yield


def _raise(culprit: Culprit) -> None:
    place = _made_at.get(id(culprit.node))
    source = f"\n  {place.filename}, line {place.lineno}: {place.line}" if place else ""
    raise NonFiniteError(
        f"{culprit}{source}\nKeep the op's inputs in its range, for instance with np.clip"
    )
