"""Taking very long wires round the outside of a picture.

Graphviz threads a wire through every rank that it crosses. A weight that is used at each of 60 time
steps makes thousands of such crossings, which take it many seconds and hide the boxes behind wires.
"""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

from viz.graphs.diagram import Box, Diagram, Wire

MOST_CROSSINGS = 800
LONGEST_INSIDE = 6


def least_span(wire: Wire) -> int:
    """In ranks. Labels and constants have a rank of their own between two ranks of boxes."""
    return 1 if wire.source.kind == "constant" else 2


def plan(diagram: Diagram) -> tuple[dict[Wire, int], dict[Wire, int]]:
    """How many ranks each wire must span, and a lane, counted outwards, for those that go round."""
    spans = {wire: least_span(wire) for wire in diagram.wires}
    uses: dict[Box, list[Wire]] = {box: [] for box in diagram.boxes}
    for wire in diagram.wires:
        uses[wire.source].append(wire)
    users = {box: [wire.target for wire in wires] for box, wires in uses.items()}
    rank: dict[Box, int] = {}
    try:
        for box in TopologicalSorter(users).static_order():  # each as late as it can be
            rank[box] = min((rank[wire.target] - spans[wire] for wire in uses[box]), default=0)
    except CycleError:  # layers that feed each other have no such order
        return spans, {}
    exact = {wire: rank[wire.target] - rank[wire.source] for wire in spans}
    if sum(exact.values()) - sum(spans.values()) <= MOST_CROSSINGS:
        return spans, {}
    # The wires from one box share a lane, and the shortest lanes lie innermost.
    long = sorted((wire for wire in exact if exact[wire] > LONGEST_INSIDE), key=exact.__getitem__)
    lanes = {box: n for n, box in enumerate(dict.fromkeys(wire.source for wire in long))}
    return exact, {wire: lanes[wire.source] for wire in long}
