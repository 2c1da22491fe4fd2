"""A diagram laid out once, on which any moment of a pass can be painted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from viz.canvas import legend
from viz.canvas.marks import NARROWEST, Curve, Mark, Point, Rect, Scene, text_width
from viz.canvas.sizes import Space
from viz.graphs import cards, wires
from viz.graphs.diagram import Box, Diagram, Wire
from viz.graphs.fitting import Detail, fitted
from viz.wording.notation import largest

Part = Box | Wire
State = Mapping[Part, Any]
"""A `Reading` for each box and a `Flow` for each wire."""


class Board:
    def __init__(
        self,
        diagram: Diagram,
        direction: str | None,
        space: Space,
        numbers: Iterable[Any],
        blanks: bool = True,
    ) -> None:
        """`numbers` are the gradients and contributions to come, which set the scale.

        With `blanks`, all local derivatives get the same room, which then reveals nothing.
        """
        self.diagram = diagram
        self.parts: list[Part] = [*diagram.wires, *diagram.boxes]
        self.top = max((largest(x) for x in numbers if x is not None), default=0.0)
        self._room = wires.room_for_any(diagram.wires) if blanks else 0
        self.layout, self.detail = fitted(diagram, self._sizes, direction, space)
        self.width = max(self.layout.width, NARROWEST)

    def _sizes(self, detail: Detail) -> dict[str, Point]:
        diagram, sizes = self.diagram, {}
        # Forward mode's headings pair a node with any other. Both modes get the same room.
        widest = max((box.name for box in diagram.boxes), key=lambda name: text_width(name, 11))
        for box in diagram.boxes:
            heading = f"∂{box.name}/∂{widest}" if diagram.spelled_out else "tangent"
            sizes[box.key] = cards.size(box, heading, detail > Detail.FULL)
        labels = {wire.key: wires.size(wire, detail, self._room) for wire in diagram.wires}
        return sizes | {key: size for key, size in labels.items() if size}

    def paint(self, part: Part, shown: Any) -> list[Mark]:
        at = self.layout.rects.get(part.key)
        if isinstance(part, Box):
            at, compact = self.layout.rects[part.key], self.detail > Detail.FULL
            return cards.paint(part, at, shown or cards.Reading(), self.top, compact)
        route = self.layout.routes[part.key]
        return wires.paint(part, route, at, shown or wires.Flow(), self.top, self.detail)

    def maps(self, box: Box) -> dict[str, Rect]:
        """Where a Tensor's card has its "value" and its "gradient"."""
        return cards.maps(box, self.layout.rects[box.key], self.detail > Detail.FULL)

    def glow(self, part: Part) -> list[Mark]:
        """What goes behind a part to point it out."""
        marks: list[Mark] = []
        if isinstance(part, Wire):
            marks.append(Curve(self.layout.routes[part.key], "focus", 11))
        if at := self.layout.rects.get(part.key):
            marks.append(at.grown(5)._replace(fill="focus", radius=13))
        return marks

    def scene(self, state: State, key: Sequence[tuple[str, str]], notes: Sequence[str]) -> Scene:
        marks = [mark for part in self.parts for mark in self.paint(part, state.get(part))]
        below, height = legend.paint(key, notes, self.layout.height, self.width)
        return Scene(self.width, height, marks + below)

    def legend(self, quantity: str) -> list[tuple[str, str]]:
        """The legend's entries, for a picture whose colours show `quantity`, if there is one."""
        diagram, entries = self.diagram, []
        if quantity:
            entries += [
                ("positive", f"positive {quantity}"),
                ("negative", "negative"),
                ("line", "zero"),
            ]
            if any(box.kind in ("tensor", "block") for box in diagram.boxes):
                entries.append(("muted", "both signs"))
            entries.append(("width", "size of contribution"))
        derivatives = [wire for wire in diagram.wires if wire.has_derivative]
        if any(wire.prefix for wire in derivatives):
            entries.append(("label", "local derivative"))
        rules = [
            wire.label for wire in derivatives if "G" in wire.label and self.detail < Detail.BARE
        ]
        if rules:
            sums = ", Σ undoes broadcasting" * any("Σ" in rule for rule in rules)
            entries.append(("label", f"rule: G is the upstream gradient{sums}"))
        if any(box.is_parameter for box in diagram.boxes):
            entries.append(("parameter", "parameter"))
        has_small = self.detail or any(box.block and box.outputs for box in diagram.boxes)
        if has_small and all(box.has_value and box.has_gradient for box in diagram.boxes):
            entries.append(("", f"on a card: value, then {quantity or 'gradient'}"))
        return entries
