"""Cutting a long graph into rows where it is narrowest, as text wraps.

The wires that are cut turn down at the end of a row, run back under it, and turn into the next.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from viz.canvas.marks import Point, straight
from viz.graphs import packing, routing
from viz.graphs.routing import ARROW, NARROWEST_GAP, Link, Spot

LANE, CORNER, CLEARANCE = 7, 6, 16
CUT_COST = 45
"""How much height it is worth to cut one wire fewer."""
EMPTY_ROW_COST = 500
"""Of a row with no box, where the wires go out and straight back."""

Links = Mapping[str, list[Link]]


class Wrapped(NamedTuple):
    middles: dict[str, Point]
    routes: dict[str, list[Point]]
    cuts: int
    """How many times a wire goes on to the next row."""


def breaks(spots: Mapping[str, Spot], wires: Links, width: float) -> tuple[int, ...]:
    """The first rank of each row. A row is wider than `width` only if it has just one rank."""
    links = [link for chain in wires.values() for link in chain]
    ranks, _ = packing.by_rank([*spots.values()], links)
    lengths = [max(spot.length for spot in rank) + NARROWEST_GAP + ARROW for rank in ranks]
    breadths = list(map(packing.breadth, ranks))
    cut = [sum(x.start.rank < n <= x.end.rank for x in links) for n in range(len(ranks) + 1)]
    best: list[tuple[float, tuple[int, ...]]] = [(0, ())]
    for end in range(1, len(ranks) + 1):
        options: list[tuple[float, tuple[int, ...]]] = []
        for start in reversed(range(end)):
            over = sum(lengths[start:end]) + _turn(cut[start]) + _turn(cut[end]) - width
            if over > NARROWEST_GAP + ARROW and options:
                break
            cost = max(breadths[start:end]) + 2 * CLEARANCE + (LANE + CUT_COST) * cut[start]
            if all(spot.is_label for rank in ranks[start:end] for spot in rank):
                cost += EMPTY_ROW_COST
            uneven = (over / width) ** 2 * CLEARANCE if width < math.inf else 0
            options.append((best[start][0] + cost + uneven, (*best[start][1], start)))
        best.append(min(options))
    return best[-1][1]


def _turn(wires: int) -> float:
    """The room at the end of a row for this many wires to turn."""
    return LANE * wires + CORNER + NARROWEST_GAP if wires else 0


def wrapped(
    spots: Mapping[str, Spot], wires: Links, starts: tuple[int, ...], width: float
) -> Wrapped:
    middles: dict[str, Point] = {}
    routes: dict[str, list[Point]] = {}
    arriving: list[str] = []
    top, cuts, previous_end = 0.0, 0, 0.0
    for start, end in zip(starts, [*starts[1:], math.inf]):
        mine, pieces, leaving = _row(spots, wires, start, end, arriving)
        links = [link for chain in pieces.values() for link in chain]
        everything = list(dict.fromkeys(x for link in links for x in (link.start, link.end)))
        everything = everything or [*mine.values()]
        breadth = packing.pack(everything, links)
        left = LANE * len(arriving) + CORNER * bool(arriving)
        room = width - left - LANE * len(leaving) - CORNER * bool(leaving)
        length, curves = routing.route(everything, pieces, room)
        middles |= {key: (left + x.along, top + x.across) for key, x in mine.items()}
        for key, curve in curves.items():
            curve = [(left + x, top + y) for x, y in curve]
            if key in arriving:  # the top wire turns outermost, and comes back innermost
                n = arriving.index(key)
                down = previous_end + LANE * (len(arriving) - 1 - n)
                back, up = top - CLEARANCE - LANE * n, left - CORNER - LANE * n
                corners = [(down, routes[key][-1][1]), (down, back), (up, back), (up, curve[0][1])]
                curve = [*routes[key], *_rounded([routes[key][-1], *corners, curve[0]]), *curve[1:]]
            routes[key] = curve
        arriving, cuts, previous_end = leaving, cuts + len(leaving), left + length + CORNER
        top += breadth + 2 * CLEARANCE + LANE * (len(leaving) - 1)
    return Wrapped(middles, routes, cuts)


def _row(
    spots: Mapping[str, Spot], wires: Links, start: int, end: float, arriving: list[str]
) -> tuple[dict[str, Spot], dict[str, list[Link]], list[str]]:
    """Copies of what lies in some ranks, and the wires that go on past them, from the top down.

    A wire that is cut ends at a spot of its own, in a rank before the first or after the last.
    """
    mine = {
        k: replace(x, rank=x.rank - start + 1) for k, x in spots.items() if start <= x.rank < end
    }
    copies = {spots[key]: copy for key, copy in mine.items()}
    pieces: dict[str, list[Link]] = {}
    leaving = []
    for key, chain in wires.items():
        for link in chain:
            if link.end.rank < start or link.start.rank >= end:
                continue
            at = dict(zip(link.ranks, link.across))
            first = copies.get(link.start) or Spot(0, arriving.index(key), 0, 0, is_label=True)
            last = copies.get(link.end)
            if last is None:
                last = Spot(int(end) - start + 1, 0, 0, 0, is_label=True)
                leaving.append((at[int(end) - 1], at[int(end)], key, last))
            between = [at[n + start - 1] for n in routing.ranks_between(first, last)]
            pieces.setdefault(key, []).append(Link(first, last, between))
    leaving.sort(key=lambda x: x[:2])
    for n, (*_, spot) in enumerate(leaving):
        spot.across = n
    return mine, pieces, [key for _, _, key, _ in leaving]


def _rounded(corners: list[Point]) -> list[Point]:
    """The rest of a curve that starts at the first point, and turns at each of the others."""
    points = [corners[0]]
    for before, corner, after in zip(corners, corners[1:], corners[2:]):
        points += straight(points[-1], _towards(corner, before))[1:]
        points += [corner, corner, _towards(corner, after)]
    return [*points, *straight(points[-1], corners[-1])[1:]][1:]


def _towards(start: Point, end: Point) -> Point:
    share = CORNER / max(math.dist(start, end), CORNER)
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
