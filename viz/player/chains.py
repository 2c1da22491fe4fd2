"""What the player says when a node is clicked: its derivative as a sum, with no term left out."""

from __future__ import annotations

import math

import numpy as np

from autograd import Node
from autograd.ops import elementwise
from viz.calculus.derivatives import effective, is_scalar_edge
from viz.calculus.passes import Step, Term
from viz.calculus.paths import Path, abridged, how_many, routes
from viz.player.graph_film import GraphFilm
from viz.wording.notation import brief, counted, factor

MOST_TERMS = 6
MOST_NAMED = 5
"""A path through more nodes is numbered, and not written out."""


class _Local(float):
    """A local derivative that remembers its step, so that a path can be read with other numbers."""

    step: int


class Chains:
    """The paths of a film's pass. Which of them are listed is decided by its own numbers."""

    def __init__(self, film: GraphFilm) -> None:
        self._start = film.diagram.root if film.wrt is None else film.wrt
        self._seed = next(n for n, step in enumerate(film.steps) if step.phase == "seed")
        self._masked = any(node.op is elementwise.where for node in film.diagram.box_of)
        self._arrivals: dict[Node, list[int]] = {}
        self._behind_arrays = {self._start} if self._start.shape else set()
        self.flows: list[tuple[str, str, str]] = []
        """The keys of each wire and of the boxes that it goes from and to, in the pass's order."""
        box_of, wire_of, edges = film.diagram.box_of, film.diagram.wire_of, []
        for n, step in enumerate(film.steps):
            if not step.uses or step.edge is None or step.source is None:
                continue
            self._arrivals.setdefault(step.node, []).append(n)
            self.flows.append(
                (wire_of[step.edge].key, box_of[step.source].key, box_of[step.node].key)
            )
            if step.source in self._behind_arrays or not is_scalar_edge(*step.edge):
                self._behind_arrays.add(step.node)
            local = _Local(1 if step.node in self._behind_arrays else self._local(step))
            local.step = n
            edges.append((step.source, step.node, local))
        self._routes = routes(self._start, edges, MOST_TERMS)
        # A node that no path reaches is known to be 0 at once in forward mode, but else at the end.
        self._settled = len(film.steps) - 1 if film.wrt is None else self._seed

    def _local(self, step: Step) -> float:
        return effective(step.local, step.contribution) if self._masked else step.local

    def final(self, node: Node) -> int:
        """The step at which a node's derivative is known."""
        if node is self._start:
            return self._seed
        return self._arrivals.get(node, [self._settled])[-1]

    def tell(self, film: GraphFilm, node: Node) -> Step:
        """The sum for one node, with the numbers that `film` is showing."""
        narrator = film.narrator
        names, sought, total = narrator.names, narrator.sought(node), narrator.finals[node]
        low, high = (node, self._start) if film.wrt is None else (self._start, node)
        count = self._routes[node].number if node in self._routes else 0
        told = Step("done", node, title=f"{how_many(count)} from {names[low]} to {names[high]}")
        if node is self._start:
            told.title = f"The pass starts at {names[node]}"
            told.sentence = f"Nothing adds to it, so {sought} is the seed."
        elif not count:
            told.sentence = f"No path carries a {narrator.quantity} here, so {sought} is 0."
        elif node in self._behind_arrays:
            told.terms = self._contributions(film, node)
            told.sentence = (
                "These paths go through arrays, where each entry has paths of its own, so this "
                "sum has a term for each edge that arrives."
                + " Point at an entry, or press ↓, to see its sum in numbers."
                * bool(node.shape)
            )
        else:
            told.terms = self._products(film, node)
            told.sentence = "Multiply the local derivatives along each lit path, then add them up."
        told.terms.append(Term("=" * bool(told.terms), narrator.quantity, sought, brief(total)))
        return told

    def _products(self, film: GraphFilm, node: Node) -> list[Term]:
        found, seed = self._routes[node], film.steps[self._seed].total
        terms, rest = [], film.narrator.finals[node]
        for n, path in enumerate(found.paths()):
            steps = [film.record(x.step) for x in path.locals if isinstance(x, _Local)]
            factors = [seed] * bool(seed != 1) + [*map(self._local, steps)]
            product = math.prod(factors)
            worked = "·".join(abridged([factor(x) for x in factors]))
            terms.append(Term("+" * bool(n), _route(film, path, n), worked, factor(product)))
            rest = rest - product
        if others := found.number - len(terms):
            many = how_many(others).replace("path", "more path")
            terms.append(Term("+", many, "together", factor(rest)))
        return terms

    def _contributions(self, film: GraphFilm, node: Node) -> list[Term]:
        steps = [film.record(n) for n in self._arrivals[node]]
        names, terms = film.narrator.names, []
        for n, step in enumerate(steps[:MOST_TERMS]):
            assert step.source is not None
            giver = f"from {names[step.source]}"
            terms.append(Term("+" * bool(n), "contribution", giver, factor(step.contribution)))
        if others := steps[MOST_TERMS:]:
            rest = np.sum([step.contribution for step in others], axis=0)
            terms.append(Term("+", counted(len(others), "more edge"), "together", factor(rest)))
        return terms


def _route(film: GraphFilm, path: Path, n: int) -> str:
    names = [film.narrator.names[node] for node in path.nodes]
    if len(names) > MOST_NAMED:
        return f"path {n + 1}"
    return " → ".join(names[::-1] if film.wrt is None else names)
