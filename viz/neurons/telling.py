"""Each step through a network in symbols, numbers and a sentence or two."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograd import Node
from autograd.ops.reductions import mean_op
from viz.calculus.passes import Term
from viz.neurons.network import Network
from viz.neurons.readings import Numbers
from viz.neurons.script import Symbols
from viz.wording.notation import factor, number

MOST_TERMS = 4


class Words(NamedTuple):
    title: str
    terms: list[Term]
    sentence: str
    question: str = ""


class Teller:
    """What the captions of the forward and the backward pass share."""

    def __init__(
        self, network: Network, numbers: Numbers, units: list[list[int]], digits: int
    ) -> None:
        self.network, self.numbers, self.units, self.digits = network, numbers, units, digits
        self.names = Symbols(network)
        self.last = len(network.layers)

    def number(self, x: float) -> str:
        return number(x, self.digits)

    def factor(self, x: float) -> str:
        return factor(x, self.digits)

    def spelled_out(self, column: int) -> list[int]:
        """The units of a column that get a term of their own in a sum."""
        whole = self.network.widths[column] <= MOST_TERMS
        return self.units[column][: MOST_TERMS if whole else MOST_TERMS - 1]

    def the_rest(self, column: int, products: np.ndarray) -> list[Term]:
        """One term for all the units that are not written out."""
        rest = np.delete(np.arange(len(products)), self.spelled_out(column))
        if not rest.size:
            return []
        return [Term("+", f"{rest.size:,} more", "…", self.factor(products[rest].sum()))]

    def row(self, xs: Sequence[float | None]) -> str:
        """Several numbers, in brackets. None stands for some that are left out."""
        return row(["…" if x is None else self.number(x) for x in xs])

    def scaled(self, scale: float) -> list[Term]:
        """The factor that makes a sum into a mean."""
        if abs(scale - 1) < 1e-4:
            return []
        loss, n = self.network.loss, round(1 / scale)
        if loss and not loss.whole:
            return [Term("×", "this example's part of the mean", "its weight", self.number(scale))]
        if not n or abs(n * scale - 1) > 1e-4:
            return [Term("×", "scale", self.number(scale), self.number(scale))]
        examples = self.network.examples
        # Two outputs and the ½ that many books write give the same factor, so ask the graph.
        is_half = n == 2 and not any(map(_takes_a_mean, self.network.order))
        mean = n in (examples, examples * self.network.widths[-1]) and not is_half
        return [
            Term("/", "for the mean", "n", str(n)) if mean else Term("/", "scale", str(n), str(n))
        ]


def _takes_a_mean(node: Node) -> bool:
    return bool(node.op is mean_op or node.params.get("mean")) and np.size(node.operands[0]) > 1


def row(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def summed(terms: list[Term], bracketed: bool = False) -> list[Term]:
    """Terms as a sum that opens an equation, in brackets if something follows that needs them."""
    terms = [terms[0]._replace(joint=""), *terms[1:]]
    if bracketed and len(terms) > 1:
        first, last = terms[0], terms[-1]
        terms[0] = first._replace(symbols=f"[{first.symbols}", numbers=f"[{first.numbers}")
        terms[-1] = last._replace(symbols=f"{last.symbols}]", numbers=f"{last.numbers}]")
    return terms
