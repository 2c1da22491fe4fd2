"""Where each box goes. Graphviz sees only sizes, so no font or label can move anything.

Graphviz chooses the ranks and the order within each. The wires are then routed here, since its
own run too close together and enter boxes from any side.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from viz.canvas import child
from viz.canvas.marks import MARGIN, Point, Rect
from viz.graphs import detours, routing, wrapping
from viz.graphs.diagram import Diagram, Wire
from viz.graphs.routing import Link, Spot

LANE = 9


@dataclass
class Layout:
    width: float
    height: float
    rects: dict[str, Rect]
    """Of each box, and of each wire's label."""
    routes: dict[str, list[Point]]
    """Of each wire, as the points of a `Curve`."""
    cuts: int = 0
    """How many times a wire goes on to the next row."""


class Ranks:
    """All that has a size, in order. A label is a small box on its wire, so none can overlap.

    Everything is computed from left to right, and turned upright at the end if necessary.
    """

    def __init__(self, diagram: Diagram, sizes: Mapping[str, Point], direction: str) -> None:
        self._sizes, self._direction = sizes, direction
        stops = {
            wire.key: [wire.source.key, *[wire.key] * (wire.key in sizes), wire.target.key]
            for wire in diagram.wires
        }
        lying = {key: (w, h) if direction == "LR" else (h, w) for key, (w, h) in sizes.items()}
        spans, lanes = detours.plan(diagram)
        spots, crossings = _read(_graphviz(lying, stops, spans, lanes), lying)
        for key in stops.keys() & spots.keys():
            spots[key].is_label = True
        top = min(spot.across - spot.breadth / 2 for spot in spots.values())
        self._spots, self._links = spots, dict[str, list[Link]]()
        for wire in diagram.wires:
            legs = list(pairwise(stops[wire.key]))
            if wire in lanes:
                a, b = legs[0]
                ranks = routing.ranks_between(spots[a], spots[b])
                lane = top - MARGIN - LANE * lanes[wire]
                crossings.setdefault((a, b), []).append([lane] * len(ranks))
            self._links[wire.key] = [
                Link(spots[a], spots[b], crossings[a, b].pop()) for a, b in legs
            ]
        links = [link for chain in self._links.values() for link in chain]
        self._wraps = not lanes and all(link.way > 0 for link in links)

    def in_one_row(self, width: float = math.inf) -> Layout:
        """Its gaps close up if that makes it fit in `width`."""
        spots, links = copy.deepcopy((self._spots, self._links))
        room = width - 2 * MARGIN if self._direction == "LR" else math.inf
        _, routes = routing.route(list(spots.values()), links, room)
        return self._placed({key: (x.along, x.across) for key, x in spots.items()}, routes, 0)

    def wrapped(self, widths: Sequence[float]) -> list[Layout]:
        """In as many rows as each width needs."""
        rooms = [width - 2 * MARGIN for width in reversed(widths) if self._wraps]
        starts = {wrapping.breaks(self._spots, self._links, room): room for room in rooms}
        return [
            self._placed(*wrapping.wrapped(self._spots, self._links, rows, room))
            for rows, room in starts.items()
        ]

    def _placed(
        self, middles: dict[str, Point], routes: dict[str, list[Point]], cuts: int
    ) -> Layout:
        def turned(along: float, across: float) -> Point:
            return {"LR": (along, across), "TB": (across, along), "BT": (across, -along)}[
                self._direction
            ]

        rects = {}
        for key, middle in middles.items():
            (x, y), (w, h) = turned(*middle), self._sizes[key]
            rects[key] = Rect(x - w / 2, y - h / 2, w, h)
        routes = {key: [turned(*point) for point in route] for key, route in routes.items()}
        points = [point for route in routes.values() for point in route]
        points += [p for x, y, w, h, *_ in rects.values() for p in [(x, y), (x + w, y + h)]]
        (left, right), (top, bottom) = [(min(xs), max(xs)) for xs in zip(*points)]
        dx, dy = MARGIN - left, MARGIN - top
        return Layout(
            math.floor(right + dx + 0.01) + MARGIN,
            math.floor(bottom + dy + 0.01) + MARGIN,
            {key: at._replace(x=at.x + dx, y=at.y + dy) for key, at in rects.items()},
            {key: [(x + dx, y + dy) for x, y in route] for key, route in routes.items()},
            cuts,
        )


def _graphviz(
    sizes: Mapping[str, Point],
    stops: dict[str, list[str]],
    spans: dict[Wire, int],
    outside: Container[Wire],
) -> str:
    lines = [
        "digraph { rankdir=LR splines=polyline nodesep=0.26 nslimit=2 mclimit=0.7",
        'node [shape=box fixedsize=true label=""] edge [arrowhead=none]',
        *[f"{key} [width={w / 72:.3f} height={h / 72:.3f}]" for key, (w, h) in sizes.items()],
    ]
    for wire, span in spans.items():
        source, *label, target = stops[wire.key]
        # Heavier edges come out shorter and straighter: the main line before its branches,
        # and a label beside the op that it describes.
        weight = 1 if wire in outside or wire.source.kind == "constant" else 2
        if wire not in outside:
            first = [*label, target][0]
            lines.append(f"{source} -> {first} [minlen={span - len(label)} weight={weight}]")
        if label:
            lines.append(f"{label[0]} -> {target} [weight={2 * weight - 1}]")
    (plain,) = child.run([child.Job("\n".join([*lines, "}"]), "dot", "plain", {})])
    return plain.decode()


def _read(
    plain: str, sizes: Mapping[str, Point]
) -> tuple[dict[str, Spot], dict[tuple[str, str], list[list[float]]]]:
    """From Graphviz's answer: each box's place, and where each edge crosses the ranks between."""
    rows = [line.split() for line in plain.replace("\\\n", "").splitlines()]
    middles = {row[1]: (float(row[2]), -72 * float(row[3])) for row in rows if row[0] == "node"}
    ranks = sorted({x for x, _ in middles.values()})
    spots = {key: Spot(ranks.index(x), y, *sizes[key]) for key, (x, y) in middles.items()}
    crossings: dict[tuple[str, str], list[list[float]]] = {}
    for _, a, b, count, *numbers in (row for row in rows if row[0] == "edge"):
        corners = np.array(numbers[: 2 * int(count)], float).reshape(-1, 2)[::3]
        xs, ys = corners[corners[:, 0].argsort()].T
        between = [ranks[n] for n in routing.ranks_between(spots[a], spots[b])]
        crossings.setdefault((a, b), []).append((-72 * np.interp(between, xs, ys)).tolist())
    return spots, crossings
