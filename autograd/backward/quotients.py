"""Taking a cross-entropy's gradient back through a softmax or a sigmoid with no loss of precision.

The loss gives a probability p the gradient −y/p, and the activation's rule then multiplies by p. If
p has rounded to 0, that is inf × 0. So the loss hands back its numerator as well, and the
activation uses that in place of the product. What reaches the scores is p − y, exactly.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from autograd.backward.totals import Totals, conform
from autograd.graph.node import Node
from autograd.ops.losses import Loss


class Quotient(NamedTuple):
    """A contribution, `whole`, whose denominator an activation will cancel."""

    loss: Loss
    whole: Any
    numerator: Any
    rest: Any = None
    """Ordinary contributions to the same node, which go along with it."""

    def map(self, linear: Callable[[Any], Any]) -> Quotient:
        rest = None if self.rest is None else linear(self.rest)
        return Quotient(self.loss, linear(self.whole), linear(self.numerator), rest)

    def pulled(self, node: Any, out: Any, pull: Callable[[Any], Any]) -> Any:
        """The contribution from `node`, which has this gradient. `pull` runs its rule."""
        if node.op is not self.loss.activation:
            return self.map(pull)  # the op only moves entries, so the denominators move with them
        exact = self.loss.cancelled(self.numerator, out, **node.params)
        return exact if self.rest is None else exact + pull(self.rest)


def worked_out(g: Any, node: Node) -> Any:
    """A gradient or a contribution of any form, as plain numbers in the node's shape."""
    if type(g) is not Quotient:
        return conform(g, node)
    whole = conform(g.whole, node)
    return whole if g.rest is None else whole + conform(g.rest, node)


class QuotientTotals(Totals):
    """Totals that keep quotients apart, for as long as an activation may yet cancel them."""

    def __init__(self) -> None:
        super().__init__()
        self.losses: dict[int, Loss] = {}
        self.wholes, self.numerators = Totals(), Totals()

    def add(self, node: Node, contribution: Any) -> None:
        if type(contribution) is not Quotient:
            Totals.add(self, node, contribution)
            return
        loss, whole, numerator, rest = contribution
        may_cancel = node.op is not None and (node.op is loss.activation or node.op.moves)
        if may_cancel and self.losses.setdefault(node.order, loss) is loss:
            self.wholes.add(node, whole)
            self.numerators.add(node, numerator)
        else:
            Totals.add(self, node, whole)
        if rest is not None:
            Totals.add(self, node, rest)

    def pop(self, node: Node) -> Any:
        rest = Totals.pop(self, node)
        if node.order not in self.losses:
            return rest
        loss = self.losses.pop(node.order)
        return Quotient(loss, self.wholes.pop(node), self.numerators.pop(node), rest)
