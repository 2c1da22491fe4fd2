"""A diagram laid out once, on which any moment of a pass can be painted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from viz.canvas import legend
from viz.canvas.marks import NARROWEST, Curve, Mark, Scene
from viz.canvas.sizes import Space
from viz.graphs import cards, wires
from viz.graphs.diagram import Box, Diagram, Wire
from viz.graphs.layout import lay_out
from viz.wording.notation import largest

Part = Box | Wire
State = Mapping[Part, Any]
"""A `Reading` for each box and a `Flow` for each wire."""


class Board:
    def __init__(
        self, diagram: Diagram, direction: str | None, space: Space, numbers: Iterable[Any]
    ) -> None:
        """`numbers` are the gradients and contributions to come, which set the scale."""
        self.diagram = diagram
        self.parts: list[Part] = [*diagram.wires, *diagram.boxes]
        self.top = max((largest(x) for x in numbers if x is not None), default=0.0)
        # Forward mode's headings pair a node with any other. Both modes get the same room.
        longest = "x" * max((len(box.name) for box in diagram.boxes), default=0)
        sizes = {}
        for box in diagram.boxes:
            heading = f"∂{box.name}/∂{longest}" if diagram.spelled_out else "tangent"
            sizes[box.key] = cards.size(box, heading)
        sizes |= {wire.key: size for wire in diagram.wires if (size := wires.size(wire))}
        self.layout = lay_out(diagram, sizes, direction or "LR")
        self.width = max(self.layout.width, NARROWEST)

    def paint(self, part: Part, shown: Any) -> list[Mark]:
        rects = self.layout.rects
        if isinstance(part, Box):
            return cards.paint(part, rects[part.key], shown or cards.Reading(), self.top)
        route = self.layout.routes[part.key]
        return wires.paint(part, route, rects.get(part.key), shown or wires.Flow(), self.top)

    def glow(self, part: Part) -> list[Mark]:
        """What goes behind a part to point it out."""
        marks: list[Mark] = []
        if isinstance(part, Wire):
            marks.append(Curve(self.layout.routes[part.key], "focus", 11))
        if at := self.layout.rects.get(part.key):
            marks.append(at.grown(5)._replace(fill="focus", radius=13))
        return marks

    def scene(
        self,
        state: State,
        key: Sequence[tuple[str, str]],
        notes: Sequence[str] = (),
        focus: Iterable[Part] = (),
    ) -> Scene:
        marks = [mark for part in focus for mark in self.glow(part)]
        marks += [mark for part in self.parts for mark in self.paint(part, state.get(part))]
        below, height = legend.paint(key, notes, self.layout.height, self.width)
        return Scene(self.width, height, marks + below)


def key_to(diagram: Diagram, quantity: str, labels: bool = True) -> list[tuple[str, str]]:
    """The legend's entries, for a picture whose colours show `quantity`, if they show anything."""
    entries = []
    if quantity:
        entries += [
            ("positive", f"positive {quantity}"),
            ("negative", "negative"),
            ("line", "zero"),
        ]
        if any(box.kind in ("tensor", "block") for box in diagram.boxes):
            entries.append(("muted", "both signs"))
        entries.append(("width", "size of contribution"))
    derivatives = [wire for wire in diagram.wires if wire.has_derivative and labels]
    if any(wire.prefix for wire in derivatives):
        entries.append(("label", "local derivative"))
    if any("G" in wire.label for wire in derivatives):
        entries.append(("label", "rule: G is the upstream gradient, Σ undoes broadcasting"))
    return entries
