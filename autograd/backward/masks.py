"""Keeping NaN out of the gradient when it comes from a branch that `where` did not select.

An unselected entry has gradient 0, but 0 × NaN is NaN. Treating every 0 × NaN as 0 would hide real
trouble, as in sqrt(x)**2 at 0. So, in graphs that have a `where` and only there, the backward pass
also works out which entries are *live*: those that reach the root through selected branches.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from autograd.backward.totals import Totals, conform, unbroadcast
from autograd.graph.modes import mode
from autograd.graph.node import Node
from autograd.ops import logic
from autograd.ops.elementwise import where
from autograd.ops.op import BUILT_IN, shape_of
from autograd.ops.reductions import kept
from autograd.ops.shapes import astype


class Liveness:
    def __init__(self, roots: Iterable[Node]) -> None:
        self.all_live = set(roots)
        self.live_uses = Totals()  # for each entry, how many live entries it feeds
        self.masks: dict[Node, Any] = {}

    def mask(self, node: Any) -> Any:
        """Which entries of a node with a finished gradient are live, or None for all of them."""
        if node not in self.masks:
            uses = self.live_uses.pop(node)
            mask = None if node in self.all_live else uses > 0
            if isinstance(mask, Node):
                # Masking a product costs more products, so compiled code bets on not needing to.
                if node.op.product and mask._data.all() and mode.tracer.branch(mask.all()):
                    mask = None
            elif mask is True or (mask is not False and np.all(mask)):
                mask = None
            self.masks[node] = mask
        return self.masks[node]

    def pull(
        self,
        pull: Callable[..., Any],
        node: Any,
        i: int,
        x: Node,
        g: Any,
        out: Any,
        inputs: Sequence[Any],
    ) -> Any:
        """The contribution from `node` to its input `x`, with nothing from entries not live."""
        op, mask = node.op, self.mask(node)
        if mask is None and op is not where:
            self.all_live.add(x)
            return pull(node, i, g, out, inputs)
        ones = conform(1.0 if mask is None else where(mask, 1.0, 0.0), node)
        if op is where or (op.linear and not op.elementwise):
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
            axis = node.params.get("axis") if BUILT_IN.get(op.name) is op else None
            if axis is None:
                mask = mask if not node.shape else logic.any_(mask)
            elif node.shape == x.shape:
                mask = logic.any_(mask, axis=axis, keepdims=True)
            else:
                mask = kept(mask, x, axis)
            uses, contribution = (
                astype(mask, x.dtype),
                where(mask, pull(node, i, g, out, inputs), 0.0),
            )
        if x.op is not None and x not in self.all_live:
            self.live_uses.add(x, uses)
        return contribution
