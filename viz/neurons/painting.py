"""Painting the parts of a network. A number that is None is left blank."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from viz.canvas.marks import (
    Curve,
    Mark,
    Point,
    Polygon,
    Rect,
    Text,
    badge,
    sign_colour,
    straight,
    strength,
)
from viz.neurons.layout import EDGE, GAP_ROW, ROW, Layout
from viz.neurons.script import Delta, Neuron, Weight
from viz.wording.notation import compact

SIZE, LARGE = 11, 12
OVERHANG = 9
"""The most that a δ's label reaches to the left of its circle."""
Number = float | None


def line(corners: Sequence[Point], colour: str, width: float, dashed: bool = False) -> Curve:
    points = [corners[0], *[p for a, b in pairwise(corners) for p in straight(a, b)[1:]]]
    return Curve(points, colour, width, dashed)


class Painter:
    def __init__(self, layout: Layout, digits: int) -> None:
        self.layout, self.digits = layout, digits

    def _number(
        self, x: Number, at: Point, size: float = SIZE, anchor: str = "middle"
    ) -> list[Mark]:
        return [] if x is None else [Text(*at, compact(x, self.digits), size, "ink", anchor)]

    def headings(
        self, titles: Sequence[str], cells: Sequence[Sequence[str]], note: str
    ) -> list[Mark]:
        """A title for each column, and over each stack of weights, what its numbers are."""
        layout, marks = self.layout, list[Mark]()
        for column, title in enumerate(titles):
            y: float = EDGE + 11
            if column:
                middle = (layout.stack_left(column) + layout.x(column) + layout.room.radius) / 2
                middle = middle if layout.room.weight else layout.x(column)
                marks.append(Text(middle, y, title, LARGE, anchor="middle", bold=True))
            else:
                x = layout.x(0) - layout.room.input_radius
                marks.append(Text(x, y, title, LARGE, bold=True))
                marks += [Text(x, y + 17, note, SIZE, "muted")] * bool(note)
            if column and layout.room.weight:
                first = layout.label_of(
                    column, layout.units[column - 1][0], layout.units[column][0]
                )
                above = first._replace(y=first.y - first.height - 2)
                for cell, text in zip(self.cells(above), cells[column - 1]):
                    marks.append(
                        Text(cell.middle[0], cell.middle[1] + 4, text, SIZE, "muted", "middle")
                    )
            for (x, y), count in layout.ellipses(column):
                marks.append(Text(x, y + 4, f"{count:,} more", SIZE, "muted", "middle"))
        return marks

    def cells(self, at: Rect) -> list[Rect]:
        """The places for a weight and its gradients."""
        room = self.layout.room
        if self.layout.stacked:
            half = at.height / 2
            cells, x, y = [Rect(at.x, at.y, at.width, half)], at.x, at.y + half
            widths = [w * at.width / sum(room.gradients) for w in room.gradients]
        else:
            cells, x, y = [Rect(at.x, at.y, room.weight, at.height)], at.x + room.weight, at.y
            widths = list(room.gradients)
        for width in widths:
            cells.append(Rect(x, y, width, cells[0].height))
            x += width
        return cells

    def weight(
        self, part: Weight, w: float, gradients: Sequence[Number], shown_by: Number, top: float
    ) -> list[Mark]:
        """The edge's colour and width follow `shown_by`, next to `top`, the largest of its kind."""
        layout = self.layout
        colour, width, flat = "line", 1.2, False
        if shown_by is not None:
            colour, width = sign_colour(shown_by), 1 + 2.2 * strength(shown_by, top)
            flat = colour == "line"
        corners = layout.edge(*part)
        if not layout.room.weight:
            return [line(corners, colour, 0.6 * width, flat)]
        marks: list[Mark] = [line(corners[-2:], colour, 0.7 * width, flat)]
        at = layout.label_of(*part)
        first, *others = self.cells(at)
        if part.source is not None:
            marks.append(line(corners[:3], colour, width, flat))
            if layout.follows_gap(part.column - 1, part.source):
                dots = [at.middle[0] + dx for dx in (-7, -1, 5)]
                marks += [Rect(x, at.y - GAP_ROW / 2 - 1.5, 2, 2, "muted", radius=1) for x in dots]
        for cell, g in zip(others, gradients):
            if g is None:
                marks.append(cell.grown(-0.5)._replace(fill="wash", radius=3))
            else:
                depth = 0.14 + 0.26 * strength(g, top)
                marks.append(cell._replace(fill=sign_colour(g), radius=3, opacity=depth))
        marks.append(at._replace(stroke="line", radius=4))
        if part.source is None:
            marks.append(Text(at.x - 3, first.middle[1] + 4, "b", SIZE, "muted", "end"))
        for cell, x in zip([first, *others], [w, *gradients]):
            if layout.stacked:
                marks += self._number(x, (cell.middle[0] + 3 * (cell is first), cell.middle[1] + 4))
            else:
                marks += self._number(x, (cell.x + cell.width - 3, cell.middle[1] + 4), SIZE, "end")
        return marks

    def circle(self, part: Neuron, reached: bool, grey: bool = False) -> Rect:
        at = self.layout.circle(part.column, part.unit)
        return at._replace(fill="wash" if grey else "card", stroke="ink" if reached else "line")

    def plain(self, part: Neuron, text: str) -> list[Mark]:
        """A circle with one thing in it."""
        x, y = self.layout.centre(part.column, part.unit)
        return [self.circle(part, True), Text(x, y + 4, text, LARGE, anchor="middle")]

    def given(self, part: Neuron, value: Number, feature: str) -> list[Mark]:
        x, y = self.layout.centre(0, part.unit)
        marks = self.plain(part, part.name)
        if value is not None:
            marks[1:] = [Text(x, y - 4, part.name, LARGE, "muted", "middle")]
            marks += self._number(value, (x, y + 11), LARGE)
        below = y + self.layout.room.input_radius + 13
        return marks + [Text(x, below, feature, SIZE, anchor="middle")] * bool(feature)

    def neuron(
        self, part: Neuron, names: tuple[str, str], z: Number, a: Number, flag: str
    ) -> list[Mark]:
        (x, y), r = self.layout.centre(part.column, part.unit), self.layout.room.radius
        marks: list[Mark] = [
            self.circle(part, z is not None, bool(flag)),
            line([(x - r + 0.5, y), (x + r - 0.5, y)], "line", 0.7),
            Text(x, y - r + 14, names[0], SIZE, "muted", "middle"),
            *self._number(z, (x, y - 4), LARGE),
            Text(x, y + r - 7, names[1], SIZE, "muted", "middle"),
            *self._number(a, (x, y + 13), LARGE),
        ]
        return marks + (badge(flag, x + 4, y - r - 5, "ink") if flag else [])

    def delta_place(self, part: Delta) -> Rect:
        (x, y), r = self.layout.centre(part.column, part.unit), self.layout.room.radius
        width = self.layout.room.delta
        return Rect(x - min(width / 2, r + OVERHANG), y + r + 2, width, ROW)

    def delta(self, part: Delta, name: str, delta: Number, top: float) -> list[Mark]:
        at = self.delta_place(part)
        marks: list[Mark] = [at._replace(fill="wash", radius=ROW / 2)]
        if delta is not None:
            depth = 0.16 + 0.3 * strength(delta, top)
            marks.append(at._replace(fill=sign_colour(delta), radius=ROW / 2, opacity=depth))
        marks.append(Text(at.x + 5, at.y + 12, name, SIZE, "muted" if delta is None else "ink"))
        return marks + self._number(delta, (at.x + at.width - 5, at.y + 12), SIZE, "end")

    def band(self) -> Rect:
        """A frame around the outputs of a softmax."""
        column = len(self.layout.units) - 1
        units = self.layout.units[column]
        first, last = (self.layout.circle(column, unit).grown(4) for unit in (units[0], units[-1]))
        bottom = last.y + last.height + self.layout.room.under
        left, right = first.x, first.x + first.width
        if self.layout.room.under:  # the δs are inside it too
            delta = self.delta_place(Delta(column, units[-1])).grown(2)
            left, right = min(left, delta.x), max(right, delta.x + delta.width)
        return Rect(left, first.y, right - left, bottom - first.y, "", "line", 12, 1, True)

    def target(self, unit: int, name: str, y: float) -> list[Mark]:
        at = self.layout.target(unit)
        text = f"{name} = {compact(y, self.digits)}"
        return [
            at._replace(fill="wash", stroke="muted", radius=4),
            Text(at.middle[0], at.y + 15, text, LARGE, anchor="middle"),
        ]

    def ways_to_loss(self) -> list[list[Point]]:
        """From each output, past its target, to the loss."""
        layout, loss = self.layout, self.layout.loss
        column, ways = len(layout.units) - 1, []
        for unit in layout.units[column]:
            (x, y), target = layout.centre(column, unit), layout.target(unit)
            way = [(x + layout.room.radius, y)]
            if loss.y > layout.target(layout.units[column][-1]).y + 22:
                way += [(target.middle[0], y), (target.middle[0], loss.y - 5)]
            else:
                way += [(target.x + target.width, y), (loss.x - 10, loss.middle[1])]
                way += [(loss.x - 5, loss.middle[1])]
            ways.append(way)
        return ways

    def loss(self, kind: str, value: Number) -> list[Mark]:
        at, ways = self.layout.loss, self.ways_to_loss()
        x, (end_x, end_y) = at.middle[0], ways[0][-1]
        if end_y < at.y:
            head = [(end_x, at.y), (end_x - 3.5, at.y - 7), (end_x + 3.5, at.y - 7)]
        else:
            head = [(at.x, end_y), (at.x - 7, end_y - 3.5), (at.x - 7, end_y + 3.5)]
        marks: list[Mark] = [
            *[line(way, "line", 1.2) for way in ways],
            Polygon(head, "line"),
            at._replace(fill="card", stroke="line" if value is None else "ink", radius=8),
            Text(x, at.y + 18, "loss L", LARGE, anchor="middle", bold=True),
            *[Text(x, at.y + 33, kind, SIZE, "muted", "middle")] * bool(kind),
        ]
        return marks + self._number(value, (x, at.y + (53 if kind else 46)), 14)
