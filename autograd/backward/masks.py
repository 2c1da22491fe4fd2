"""Keeping NaN out of the gradient when it comes from entries that the result does not use.

`where` drops one branch, and a write drops what it overwrites. A dropped entry has gradient 0, but
0 × NaN is NaN. Treating every 0 × NaN as 0 would hide a real error, as in sqrt(x)**2 at 0. So, in
graphs that drop entries and only there, the backward pass also finds which entries are *live*:
those that reach the root.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from autograd.backward.quotients import Quotient
from autograd.backward.totals import Totals, conform, unbroadcast
from autograd.graph.node import Node
from autograd.ops import indexing, logic
from autograd.ops.elementwise import where
from autograd.ops.op import BUILT_IN, shape_of
from autograd.ops.reductions import kept
from autograd.ops.shapes import astype


def drops_entries(node: Node) -> bool:
    """For an op that selects: whether what it leaves out was computed by other ops."""
    return node.op is not indexing.write or getattr(node.inputs[0], "op", None) is not None


class Masks:
    def __init__(self, roots: Iterable[Node], pull: Callable[..., Any]) -> None:
        self.unmasked = pull
        self.all_live = {root.order for root in roots}
        self.live_uses = Totals()  # for each entry, how many live entries it feeds
        self.latest: tuple[Any, Any] = None, None

    def mask(self, node: Any) -> Any:
        """Which entries of a node with a finished gradient are live, or None for all of them."""
        if self.latest[0] is not node:
            uses = self.live_uses.pop(node)
            mask = None if node.order in self.all_live else uses > 0
            if isinstance(mask, Node):
                # Masking a product costs more products, so compiled code assumes none, and checks.
                if node.op.product and mask._numbers.all() and mask.all():
                    mask = None
            elif mask is True or (mask is not False and np.all(mask)):
                mask = None
            self.latest = node, mask
        return self.latest[1]

    def pull(self, node: Any, i: int, g: Any, out: Any, inputs: Sequence[Any]) -> Any:
        """The contribution from `node` to its input `i`, with nothing from entries not live."""
        op, x, mask, pull = node.op, node.inputs[i], self.mask(node), self.unmasked
        if mask is None and not op.selects:
            self.all_live.add(x.order)
            return pull(node, i, g, out, inputs)
        ones = conform(1.0 if mask is None else where(mask, 1.0, 0.0), node)
        if op.selects or (op.linear and not op.elementwise):
            uses, contribution = pull(node, i, ones, out, inputs), pull(node, i, g, out, inputs)
        elif op.elementwise:
            uses, contribution = ones, pull(node, i, g, out, inputs)
            contribution = contribution if op.linear else where(mask, contribution, 0.0)
        elif op.product:
            uniform = [np.ones(shape_of(y), node.dtype) for y in inputs]
            reach = [
                unbroadcast(pull(node, j, ones, out, uniform), y.shape)
                for j, y in enumerate(uniform)
            ]
            live_inputs = [where(r > 0, y, 0.0) for r, y in zip(reach, inputs)]
            uses = reach[i]
            contribution = where(uses > 0, conform(pull(node, i, g, out, live_inputs), x), 0.0)
        else:  # each entry of the result depends on a whole axis, or on everything
            mask = _spread_back(mask, node, x)
            uses, contribution = astype(mask, x.dtype), pull(node, i, g, out, inputs)
            if type(contribution) is Quotient:
                contribution = contribution.map(lambda part: where(mask, part, 0.0), x)
            else:
                contribution = where(mask, contribution, 0.0)
        if x.op is not None and x.order not in self.all_live:
            self.live_uses.add(x, uses)
        return contribution


def _spread_back(mask: Any, node: Any, x: Node) -> Any:
    """The entries of `x` that feed the live entries of `node`."""
    axis = node.params.get("axis") if BUILT_IN.get(node.op.name) is node.op else None
    if axis is None:
        return logic.any_(mask) if node.shape else mask
    if node.shape == x.shape:
        return logic.any_(mask, axis=axis, keepdims=True)
    return kept(mask, x, axis)
