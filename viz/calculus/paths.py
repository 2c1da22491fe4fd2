"""Counting the paths through a graph and finding the largest, without listing them all.

A chain of 100 diamonds has 2¹⁰⁰ paths. But the largest paths to a node all extend the largest paths
to the nodes just before it, so it is enough to carry a few along each edge.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from autograd import Node
from viz.wording.notation import counted, factor, number

LONGEST_PRODUCT = 8


class Trail(NamedTuple):
    """A path so far. It shares its beginning with other paths, so extending it is quick."""

    size: float
    """The logarithm of the product's size, which still ranks paths after the product underflows."""
    node: Node
    local: float
    previous: Any


class Path(NamedTuple):
    """One route through the graph."""

    nodes: list[Node]
    locals: list[float]
    """The local derivative on each edge between those nodes."""

    @property
    def product(self) -> float:
        return math.prod(self.locals)

    def factors(self) -> list[str]:
        """The local derivatives as text. A long path leaves out its ones, and then its middle."""
        short = len(self.locals) <= LONGEST_PRODUCT
        return abridged([factor(x) for x in self.locals if short or x != 1]) or ["1"]


class Routes(NamedTuple):
    number: int
    largest: list[Trail]

    def paths(self) -> list[Path]:
        """The largest paths, in the order in which their nodes were made if none is left out."""
        paths = [_unwound(trail) for trail in self.largest]
        if len(paths) == self.number:
            paths.sort(key=lambda path: [node.order for node in path.nodes])
        return paths


def routes(
    start: Node, edges: Iterable[tuple[Node, Node, float]], most: int, only: Node | None = None
) -> dict[Node, Routes]:
    """The routes from `start` to each node, or to `only` that one.

    Edges are (from, to, local derivative), and those into a node come before those out of it.
    With `only`, the edges out of a node must also come together.
    """
    found = {start: Routes(1, [Trail(0.0, start, 1.0, None)])}
    last = start
    for source, target, local in edges:
        if only is not None and source is not last and last is not only:
            found.pop(last, None)  # counts can have thousands of digits
        last = source
        if source not in found:
            continue
        size = math.inf if math.isnan(local) else math.log(abs(local)) if local else -math.inf
        count, trails = found.get(target, (0, []))
        trails = trails + [Trail(x.size + size, target, local, x) for x in found[source].largest]
        count += found[source].number
        if count > most:
            trails = sorted(trails, key=lambda x: -math.inf if math.isnan(x.size) else -x.size)[
                :most
            ]
        found[target] = Routes(count, trails)
    return found


def _unwound(trail: Trail) -> Path:
    nodes, locals_ = [trail.node], []
    while trail.previous is not None:
        locals_.append(trail.local)
        trail = trail.previous
        nodes.append(trail.node)
    return Path(nodes[::-1], locals_[::-1])


def abridged(items: list[Any], gap: Any = "…") -> list[Any]:
    """A long list with its middle left out."""
    half = LONGEST_PRODUCT // 2
    return items if len(items) <= LONGEST_PRODUCT + 1 else [*items[:half], gap, *items[-half:]]


def how_many(count: int) -> str:
    """A number of paths, however large.

    >>> how_many(2), how_many(2**100)
    ('2 paths', 'about 1.27e30 paths')
    """
    if count < 10**15:
        return counted(count, "path")
    exponent, fraction = divmod(math.log10(count), 1)
    return f"about {10**fraction:.3g}e{exponent:.0f} paths"


def path_sum(paths: list[Path], count: int, total: float) -> str:
    """The chain rule in numbers, as in `3·1 + 5·1 = 8`."""
    terms = " + ".join(["·".join(path.factors()) for path in paths] + ["…"] * (count > len(paths)))
    return number(total) if terms in ("", factor(total)) else f"{terms} = {number(total)}"
