"""Taking a cross-entropy's gradient back through a softmax or a sigmoid with no loss of precision.

The loss gives a probability p the gradient −y/p, and the activation's rule then multiplies by p. If
p has rounded to 0, that is inf × 0. So the loss hands back its numerator as well, and the
activation uses that in place of the product. What reaches the scores is p − y, exactly.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from autograd.backward.totals import Sparse, Totals, conform
from autograd.graph.node import Node
from autograd.ops.losses import Loss


class Quotient(NamedTuple):
    """A contribution whose denominator an activation will cancel."""

    loss: Loss
    numerator: Any
    terms: list[Callable[[], Any]]
    """Their results add up to the contribution with the division done, which is seldom needed."""
    rest: Any = None
    """Ordinary contributions to the same node, which go along with it."""

    def divided(self, node: Node) -> Any:
        totals = Totals()
        for term in self.terms:
            totals.add(node, term())
        return totals.pop(node)

    def map(self, linear: Callable[[Any], Any], node: Node) -> Quotient:
        divided, rest = linear(self.divided(node)), None if self.rest is None else linear(self.rest)
        return Quotient(self.loss, linear(self.numerator), [lambda: divided], rest)

    def pulled(self, node: Any, out: Any, pull: Callable[[Any], Any]) -> Any:
        """The contribution from `node`, which has this gradient. `pull` runs its rule."""
        if node.op is not self.loss.activation:
            return self.map(pull, node)  # the op only moves entries, and their denominators too
        exact = self.loss.cancelled(self.numerator, out, **node.params)
        return exact if self.rest is None else exact + pull(self.rest)


def worked_out(g: Any, node: Node) -> Any:
    """A gradient or a contribution of any form, as plain numbers in the node's shape."""
    if type(g) is not Quotient:
        return conform(g, node)
    return g.divided(node) if g.rest is None else g.divided(node) + conform(g.rest, node)


class QuotientTotals(Totals):
    """Totals that keep quotients apart, for as long as an activation may yet cancel them."""

    special = (Sparse, Quotient)

    def settled(self, node: Any, pieces: list[Any]) -> Any:
        if Quotient not in map(type, pieces):
            return super().settled(node, pieces)
        op, loss, numerators, terms = node.op, None, Totals(), []
        for piece in pieces:
            if type(piece) is not Quotient:
                self.add(node, piece)
            elif op and (op is piece.loss.activation or (op.moves and loss in (None, piece.loss))):
                loss = piece.loss
                numerators.add(node, piece.numerator)
                terms += piece.terms
                if piece.rest is not None:
                    self.add(node, piece.rest)
            else:
                self.add(node, worked_out(piece, node))
        rest = self.pop(node)
        return Quotient(loss, numerators.pop(node), terms, rest) if loss else rest
