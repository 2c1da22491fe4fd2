"""Routing wires from left to right: straight through each rank, and in an S-bend across each gap.

Boxes stand only in ranks, so a bend never touches one, and a gap can be as wide as its bends need.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, pairwise

from viz.canvas.marks import Point, straight

ARROW = 9  # the room left for an arrowhead
NARROWEST_GAP, WIDEST_GAP = 16, 150
PORT_SPACING = 16


@dataclass(eq=False)
class Spot:
    """The place of a box or a label. `along` is the way the graph runs."""

    rank: int
    across: float
    length: float
    breadth: float
    along: float = 0
    is_label: bool = False


class Link:
    """A wire's way from one spot to the next."""

    def __init__(self, start: Spot, end: Spot, crossings: list[float]) -> None:
        self.start, self.end = start, end
        self.way = 1 if end.rank > start.rank else -1  # layers that feed each other make loops
        self.ranks = [start.rank, *ranks_between(start, end), end.rank]
        self.across = [start.across, *crossings, end.across]
        """Where it is in each of those ranks."""


def ranks_between(start: Spot, end: Spot) -> range:
    way = 1 if end.rank > start.rank else -1
    return range(start.rank + way, end.rank, way)


def route(
    spots: list[Spot], wires: dict[str, list[Link]], room: float
) -> tuple[float, dict[str, list[Point]]]:
    """Set each spot's `along`, and return the whole length and a curve for each wire.

    The bends get steeper if that brings the length within `room`.
    """
    links = [link for chain in wires.values() for link in chain]
    _spread_ports(links)
    lengths = [0.0] * (1 + max(spot.rank for spot in spots))
    for spot in spots:
        lengths[spot.rank] = max(lengths[spot.rank], spot.length)
    gaps = [0.0] * len(lengths)
    for link in links:
        for (a, b), (here, there) in zip(pairwise(link.ranks), pairwise(link.across)):
            wanted = min(NARROWEST_GAP + 0.35 * abs(there - here), WIDEST_GAP)
            gaps[min(a, b)] = max(gaps[min(a, b)], wanted)
    arrows = {chain[-1].end.rank for chain in wires.values()}
    margins = [ARROW * (rank in arrows) for rank in range(len(lengths))]
    extra = [max(gap - NARROWEST_GAP, 0) for gap in gaps]
    over = sum(margins) + sum(lengths) + sum(gaps) - room
    if 0 < over <= sum(extra):
        gaps = [gap - x * over / sum(extra) for gap, x in zip(gaps, extra)]
    starts = [0, *accumulate(map(sum, zip(margins, lengths, gaps)))]
    spans = [(x, x + margin + n) for x, margin, n in zip(starts, margins, lengths)]
    for spot in spots:
        spot.along = spans[spot.rank][1] - lengths[spot.rank] / 2
    return starts[-1], {key: _curve(chain, spans) for key, chain in wires.items()}


def _spread_ports(links: list[Link]) -> None:
    """Give each wire its own place on the side of a box, in an order that does not cross."""
    sides: dict[tuple[Spot, int], list[tuple[Link, int, float]]] = defaultdict(list)
    for link in links:
        sides[link.start, link.way].append((link, 0, link.across[1]))
        sides[link.end, -link.way].append((link, -1, link.across[-2]))
    for (spot, _), ports in sides.items():
        reach = 0 if spot.is_label else spot.breadth / 2 - 10
        spacing = min(PORT_SPACING, 2 * reach / max(len(ports) - 1, 1))
        ports.sort(key=lambda port: port[2])
        # Each as near as it can be to where it comes from, so that most run straight.
        lowest = spot.across - reach
        for n, (link, end, wanted) in enumerate(ports):
            highest = spot.across + reach - spacing * (len(ports) - 1 - n)
            link.across[end] = max(lowest, min(highest, wanted))
            lowest = link.across[end] + spacing


def _curve(chain: list[Link], spans: list[Point]) -> list[Point]:
    first, last = chain[0], chain[-1]
    points = [(first.start.along + first.way * first.start.length / 2, first.across[0])]
    for link in chain:
        for (a, b), (here, there) in zip(pairwise(link.ranks), pairwise(link.across)):
            if link.way > 0:
                leave, enter = spans[a][1], spans[b][0]
            else:
                leave, enter = spans[a][0], spans[b][1] + ARROW
            if abs(there - here) > 0.1 or link.way < 0:
                bend = (leave + enter) / 2
                points += straight(points[-1], (leave, here))[1:]
                points += [(bend, here), (bend, there), (enter, there)]
    end = last.end.along - last.way * (last.end.length / 2 + ARROW - 1)
    return points + straight(points[-1], (end, last.across[-1]))[1:]
