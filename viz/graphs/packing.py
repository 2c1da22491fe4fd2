"""Packing one row of a graph into the least breadth, with its wires as straight as that allows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise

from viz.graphs.routing import Link, Spot

BETWEEN_BOXES, BESIDE_WIRE = 16, 8
SWEEPS = 12


def _spacing(a: Spot, b: Spot) -> float:
    """From the middle of one to the middle of the next."""
    thin = a.is_label or b.is_label
    return (a.breadth + b.breadth) / 2 + (BESIDE_WIRE if thin else BETWEEN_BOXES)


def breadth(rank: Sequence[Spot]) -> float:
    """The least that these spots need, side by side."""
    ends = (rank[0].breadth + rank[-1].breadth) / 2 if rank else 0
    return ends + sum(_spacing(a, b) for a, b in pairwise(rank))


def by_rank(
    spots: Sequence[Spot], links: Sequence[Link]
) -> tuple[list[list[Spot]], list[list[Spot]]]:
    """Each rank in order, with a spot for each wire that crosses it; and the spots of each link."""
    ranks: list[list[Spot]] = [[] for _ in range(1 + max(spot.rank for spot in spots))]
    ways = []
    for link in links:
        crossings = zip(link.ranks[1:-1], link.across[1:-1])
        ways.append(
            [link.start, *[Spot(n, y, 0, 0, is_label=True) for n, y in crossings], link.end]
        )
    for spot in [*spots, *[spot for way in ways for spot in way[1:-1]]]:
        ranks[spot.rank].append(spot)
    return [sorted(rank, key=lambda spot: spot.across) for rank in ranks], ways


def pack(spots: Sequence[Spot], links: Sequence[Link]) -> float:
    """Move the spots and links into a band that starts at 0, and return its breadth."""
    ranks, ways = by_rank(spots, links)
    band = max(map(breadth, ranks))
    before: dict[Spot, list[Spot]] = defaultdict(list)
    after: dict[Spot, list[Spot]] = defaultdict(list)
    for a, b in [pair for way in ways for pair in pairwise(way)]:
        after[a].append(b)
        before[b].append(a)
    for rank in ranks:
        _settle(rank, [band / 2] * len(rank), band)
    for sweep in range(SWEEPS):
        for rank in ranks[:: -1 if sweep % 2 else 1]:
            near = [before[spot] + after[spot] or [spot] for spot in rank]
            _settle(rank, [sum(x.across for x in xs) / len(xs) for xs in near], band)
    for rank in ranks:  # a label lines up with what it comes from, so its wire bends only once
        wanted = [before[x][0].across if x.is_label and before[x] else x.across for x in rank]
        _settle(rank, wanted, band)
    for link, way in zip(links, ways):
        link.across = [spot.across for spot in way]
    return band


def _settle(rank: list[Spot], wanted: list[float], band: float) -> None:
    """Put each spot as near to where it is wanted as its order and the band allow."""
    if not rank:
        return
    offsets = list(accumulate([rank[0].breadth / 2, *[_spacing(a, b) for a, b in pairwise(rank)]]))
    # Spots that would overlap join into a group, which moves to the mean of their wanted places.
    groups: list[list[float]] = []
    for wish, offset in zip(wanted, offsets):
        groups.append([wish - offset])
        while len(groups) > 1 and _mean(groups[-2]) > _mean(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    shifts = [_mean(group) for group in groups for _ in group]
    spare = band - breadth(rank)
    for spot, offset, shift in zip(rank, offsets, shifts):
        spot.across = offset + min(max(shift, 0), spare)


def _mean(xs: list[float]) -> float:
    return sum(xs) / len(xs)
