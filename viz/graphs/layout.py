"""Where each box goes. Graphviz sees only sizes, so no font or label can move anything.

Graphviz chooses the ranks and the order within each. The wires are then routed here, since its
own squeeze past each other and enter boxes from any side.
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from viz.canvas import child
from viz.canvas.marks import MARGIN, Point, Rect
from viz.graphs import detours, routing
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


def lay_out(diagram: Diagram, sizes: Mapping[str, Point], direction: str) -> Layout:
    """Place everything that has a size. A label is a small box on its wire, so none can overlap."""
    stops = {
        wire.key: [wire.source.key, *[wire.key] * (wire.key in sizes), wire.target.key]
        for wire in diagram.wires
    }
    # Everything is worked out from left to right, and turned upright at the end if need be.
    lying = {key: (w, h) if direction == "LR" else (h, w) for key, (w, h) in sizes.items()}
    spans, lanes = detours.plan(diagram)
    spots, crossings = _read(_graphviz(lying, stops, spans, lanes), lying)
    for key in stops.keys() & spots.keys():
        spots[key].is_label = True
    top = min(spot.across - spot.breadth / 2 for spot in spots.values())
    links = {}
    for wire in diagram.wires:
        legs = list(pairwise(stops[wire.key]))
        if wire in lanes:
            a, b = legs[0]
            ranks = routing.ranks_between(spots[a], spots[b])
            crossings.setdefault((a, b), []).append(
                [top - MARGIN - LANE * lanes[wire]] * len(ranks)
            )
        links[wire.key] = [Link(spots[a], spots[b], crossings[a, b].pop()) for a, b in legs]
    length, routes = routing.route(list(spots.values()), links)
    sides = [x.across + sign * x.breadth / 2 for x in spots.values() for sign in (-1, 1)]
    sides += [across for route in routes.values() for _, across in route]
    low, breadth = min(sides), max(sides) - min(sides)

    def placed(along: float, across: float) -> Point:
        x, y = (along, across - low) if direction == "LR" else (across - low, length - along)
        return MARGIN + x, MARGIN + y

    rects = {}
    for key, spot in spots.items():
        (x, y), (w, h) = placed(spot.along, spot.across), sizes[key]
        rects[key] = Rect(x - w / 2, y - h / 2, w, h)
    width, height = (length, breadth) if direction == "LR" else (breadth, length)
    routes = {key: [placed(*point) for point in route] for key, route in routes.items()}
    return Layout(round(width) + 2 * MARGIN, round(height) + 2 * MARGIN, rects, routes)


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
        # Heavier edges come out shorter and straighter: the main line before what hangs off it,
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
