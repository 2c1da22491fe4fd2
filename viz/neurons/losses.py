"""Recognising a network's loss, however it was written.

A loss counts as one of the textbook's only if both its value and its gradient, as the engine found
them, agree with the textbook's formula, and its gradient still does for other outputs. So a
formula that is shown is true of the graph, and stays true when its weights are changed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

import autograd
from autograd import Node, log_softmax, sigmoid, softmax, softplus
from autograd.ops import elementwise, indexing
from viz.calculus.derivatives import operands_seen
from viz.calculus.replay import replayed
from viz.wording.notation import number
from viz.wording.textbook import is_cross_entropy

Array = np.ndarray
MOST_TARGETS, MOST_SUMS = 8, 16


class Formula(NamedTuple):
    """A loss for each entry, and its slope, from the outputs and the targets."""

    name: str
    written: str
    """One term of its sum, where {} stands for the output."""
    terms: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]
    activation: str = ""
    """If it has one, it takes the sums z, and its slope is p − y."""


SQUARED = Formula(
    "squared error", "({} − y)²", lambda a, y: np.square(a - y), lambda a, y: 2 * (a - y)
)
ABSOLUTE = Formula(
    "absolute error", "|{} − y|", lambda a, y: abs(a - y), lambda a, y: np.sign(a - y)
)
CATEGORICAL = Formula(
    "cross-entropy",
    "−y·ln {}",
    lambda z, y: -y * np.where(y == 0, 0, log_softmax(z)),
    lambda z, y: softmax(z) - y,
    "softmax",
)
BINARY = Formula(
    "cross-entropy",
    "[−y·ln {0} − (1 − y)·ln(1 − {0})]",
    lambda z, y: y * softplus(-z) + (1 - y) * softplus(z),
    lambda z, y: sigmoid(z) - y,
    "sigmoid",
)


class Loss(NamedTuple):
    formula: Formula | None = None
    target: tuple[Node, int] | None = None
    """The node and the input at which the targets come in."""
    factor: float = 1.0
    """The gradient is the formula's slope times this, such as 1/4 for a mean of four."""
    whole: bool = False
    """Whether the loss is the formula's sum times `factor`, plus at most a penalty."""
    penalised: bool = False

    def written(self, output: str) -> str:
        """The whole loss as an equation, or "" if that is not known.

        >>> Loss(SQUARED, factor=0.5, whole=True).written("ŷ")
        'L = Σ (ŷ − y)² / 2'
        """
        if not (self.formula and self.whole):
            return ""
        total, n = f"Σ {self.formula.written.format(output)}", round(1 / self.factor)
        if abs(n * self.factor - 1) > 1e-4:
            total = f"{number(self.factor)} × {total}"
        elif n > 1:
            total = f"{total} / {n}"
        return f"L = {total}" + " + penalty" * self.penalised


def target_at(node: Node, i: int, size: int) -> Array:
    """The targets, flat. Picking each row's class, as in p[rows, y], stands for one-hot rows."""
    if node.op is not indexing.index:
        return np.broadcast_to(np.ravel(operands_seen(node)[i]), size) * 1.0
    (picked,) = autograd.gradients(node, node.inputs[:1], np.ones(node.shape))
    return np.ravel(picked)


def targets(head: list[Node]) -> Iterator[tuple[Node, int]]:
    """Where something that could be the targets meets the nodes from the last sums on."""
    inside, size = set(head), head[0].size
    for node in head[1:]:
        if node.op is indexing.index:
            if node.size < np.size(node.operands[0]) == size:
                yield node, 0
            continue
        for i, x in enumerate(node.inputs):
            outside = not (isinstance(x, Node) and x in inside)
            entries = np.size(node.operands[i])
            if outside and (entries == size or (entries == 1 and node.op is elementwise.subtract)):
                yield node, i


@np.errstate(all="ignore")
def recognised(
    head: list[Node], output: Node, rows: Array, example: int, gradients: Mapping[Node, object]
) -> Loss | None:
    """The loss that the nodes of `head` make of `output`, if it has a formula here."""
    if output not in gradients:
        return None
    a, g = np.ravel(output.data)[rows], np.ravel(np.asarray(gradients[output]))[rows]
    sums = [node for node in reversed(head[1:]) if node.size == 1][:MOST_SUMS]
    formulas = [SQUARED, ABSOLUTE, *[CATEGORICAL, BINARY] * (output is head[0])]
    for target in islice(targets(head), MOST_TARGETS):
        y = target_at(*target, output.size)[rows]
        for formula in formulas:
            total, slope = formula.terms(a, y).sum(), formula.slope(a, y)
            for node in sums if total else ():
                factor = node.item() / total * np.asarray(gradients.get(node, 0.0)).item()
                agrees = factor > 0 and _agree(g, factor * slope)
                if agrees and _agrees_elsewhere(
                    head[-1], output, rows, y, formula, factor, gradients
                ):
                    penalised = not _agree(head[-1].item(), factor * total)
                    return Loss(formula, target, float(factor), True, penalised)
        if is_cross_entropy(target[0]) and output is head[0]:  # with a weight for each example
            formula = BINARY if "binary" in str(target[0].op) else CATEGORICAL
            slope = formula.slope(a, y)[example]
            factor = g[example] @ slope / (slope @ slope)
            if factor > 0 and _agree(g[example], factor * slope):
                return Loss(formula, target, float(factor))
    return None


def _agrees_elsewhere(
    root: Node,
    output: Node,
    rows: Array,
    y: Array,
    formula: Formula,
    factor: float,
    seeds: Mapping[Node, object],
) -> bool:
    """At one point, and above all for one example, a wrong formula can fit by chance."""
    other = np.random.default_rng(0).uniform(-4, 4, output.shape).astype(output.dtype)
    twins = replayed(root, {output: other})
    (g,) = autograd.gradients(twins[root], [twins[output]], seeds[root])
    return _agree(np.ravel(g)[rows], factor * formula.slope(np.ravel(other)[rows], y))


def unrecognised(head: list[Node]) -> Loss:
    """With its targets, where there is no doubt which they are."""
    sure = (x for x in targets(head) if x[0].op is elementwise.subtract or is_cross_entropy(x[0]))
    return Loss(target=next((x for x in sure if np.ndim(x[0].operands[x[1]])), None))


def _agree(found: Array | float, expected: Array | float) -> bool:
    return bool(np.allclose(found, expected, 1e-4, 1e-5 * np.max(np.abs(expected))))
