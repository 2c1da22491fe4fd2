"""Where each box and wire goes. Graphviz sees only sizes, so no font or label can move anything."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from viz.canvas import child
from viz.canvas.marks import Point, Rect, straight
from viz.diagram import Diagram

MARGIN = 24


@dataclass
class Layout:
    width: float
    height: float
    rects: dict[str, Rect]
    """Of each box, and of each wire's label."""
    routes: dict[str, list[Point]]
    """Of each wire, up to the base of its arrowhead."""


def lay_out(diagram: Diagram, sizes: Mapping[str, Point], direction: str) -> Layout:
    """Place everything that has a size. A label is a small box on its wire, so none can overlap."""
    lines = [
        f"digraph {{ rankdir={direction} ranksep=0.28 nodesep=0.24 nslimit=4 mclimit=0.7",
        'node [shape=box fixedsize=true label=""] edge [arrowsize=0.8]',
    ]
    lines += [f"{key} [width={w / 72:.3f} height={h / 72:.3f}]" for key, (w, h) in sizes.items()]
    front, back = ("w", "e") if direction == "LR" else ("s", "n")
    for wire in diagram.wires:
        source, label, target = wire.source.key, wire.key, wire.target.key
        if label in sizes:
            lines.append(f"{source} -> {label}:{front} [arrowhead=none]")
            lines.append(f"{label}:{back} -> {target} [weight=2]")
        else:
            lines.append(
                f"{source} -> {target} [minlen={1 if wire.source.kind == 'constant' else 2}]"
            )
    (plain,) = child.run([child.Job("\n".join([*lines, "}"]), "dot", "plain", {})])
    (_, _, width, height), *rows = map(str.split, plain.decode().replace("\\\n", "").splitlines())

    def point(x: str, y: str) -> Point:
        return MARGIN + 72 * float(x), MARGIN + 72 * (float(height) - float(y))

    rects: dict[str, Rect] = {}
    pieces: dict[tuple[str, str], list[list[Point]]] = {}
    for kind, *fields in rows:
        if kind == "node":
            (x, y), (w, h) = point(*fields[1:3]), sizes[fields[0]]
            rects[fields[0]] = Rect(x - w / 2, y - h / 2, w, h)
        elif kind == "edge":
            numbers = fields[3 : 3 + 2 * int(fields[2])]
            piece = list(map(point, numbers[::2], numbers[1::2]))
            pieces.setdefault((fields[0], fields[1]), []).append(piece)
    routes = {}
    for wire in diagram.wires:
        source, label, target = wire.source.key, wire.key, wire.target.key
        if label in sizes:
            first, second = pieces[source, label].pop(), pieces[label, target].pop()
            routes[label] = first + straight(first[-1], second[0])[1:-1] + second
        else:
            routes[label] = pieces[source, target].pop()
    return Layout(72 * float(width) + 2 * MARGIN, 72 * float(height) + 2 * MARGIN, rects, routes)
