"""A network's picture: which parts it has, and how each looks once some events have happened."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from viz.canvas.marks import Mark, text_width
from viz.canvas.sizes import PHONE, Space
from viz.neurons import painting
from viz.neurons.activations import SOFTMAX
from viz.neurons.layout import MOST_UNITS, ROW, Layout, Room, narrowest, shown_units
from viz.neurons.network import Network
from viz.neurons.painting import LARGE, SIZE, Painter
from viz.neurons.readings import Numbers
from viz.neurons.script import (
    BAND,
    HEADINGS,
    LOSS,
    Delta,
    Event,
    Neuron,
    Part,
    Symbols,
    Target,
    Weight,
)
from viz.neurons.trouble import trouble
from viz.wording.notation import compact, largest, number, printable, raised, shortened

MOST_ALONE = 10
"""The units in a column of a network that has no values to show."""

Known = Callable[[Event], bool]


class Picture:
    """Without `values`, it is the network alone. Without `gradients`, colours show the weights."""

    def __init__(
        self,
        network: Network,
        numbers: Numbers,
        space: Space,
        values: bool = True,
        gradients: bool = True,
        captioned: bool = False,
    ) -> None:
        self.network, self.values, self.gradients = network, values, gradients
        self.names, self._shares = Symbols(network), gradients and network.in_shares
        widths, most = network.widths, MOST_UNITS if values or gradients else MOST_ALONE
        self.units = [shown_units(width, most) for width in widths]
        if numbers.y.size:
            self.units[-1] = shown_units(widths[-1], most, int(numbers.y.argmax()))
        self.digits = 4 if len(widths) <= 3 and max(widths) <= 3 else 3
        self._features = [shortened(printable(name), 16) for name in network.features]
        self._tops = (
            max(largest(x.weight) for x in numbers.layers),
            max(largest(x) for y in numbers.layers for x in (y.weight_gradient, y.bias_gradient)),
            max(largest(x.delta) for x in numbers.layers),
        )
        biased = [bool(x.bias.size) for x in numbers.layers]
        room = self._room(numbers)
        # A caption gives each share beside its total, so a crowded picture can leave them out.
        if (
            captioned
            and self._shares
            and narrowest(room, len(biased)) + 20 * len(biased) > space.width
        ):
            self._shares, room = False, room._replace(gradients=room.gradients[1:])
        self.layout = Layout(self.units, biased, room, space, PHONE if captioned else math.inf)
        self._painter = Painter(self.layout, self.digits)
        last = len(widths) - 1
        self.parts: list[Part] = [
            *[BAND] * (values and network.layers[-1].activation == SOFTMAX),
            *[LOSS] * self.layout.room.loss,
            *[
                w
                for c in range(1, last + 1)
                for j in self.units[c]
                for w in self.weights_into(c, j)
            ],
            *[self.neuron(c, j) for c, units in enumerate(self.units) for j in units],
            *[Delta(c, j) for c in range(1, last + 1) for j in self.units[c] if gradients],
            *[Target(j) for j in self.units[-1] if self.layout.room.target],
            HEADINGS,
        ]

    def neuron(self, column: int, unit: int) -> Neuron:
        return Neuron(column, unit, self.names.a(column, unit))

    def weights_into(self, column: int, unit: int) -> list[Weight]:
        biased = self.network.layers[column - 1].product.bias and self.layout.room.weight
        return [Weight(column, i, unit) for i in [*self.units[column - 1], *[None] * bool(biased)]]

    def _room(self, numbers: Numbers) -> Room:
        """The same for each number of a kind, so that a blank's size reveals nothing."""

        def widest(xs: Iterable[float], size: float) -> float:
            return max(text_width(compact(x, self.digits), size) for x in xs)

        longest = widest([-1 / 30], SIZE)  # no number is written longer, whatever its value
        cells = [longest + 5] * (1 + self._shares)
        given = widest([0.25, *numbers.x[self.units[0]]], LARGE) if self.values else 0
        input_radius = max(20, math.hypot(given / 2 + 1, 11))
        features = [text_width(x, SIZE) for x in self._features]
        room = Room(
            input_radius,
            31 if self.values else 22,
            longest + 6,
            tuple(cells) if self.gradients else (),
            (ROW + 4) * self.gradients,
            max([0, *[max(1, x / 2 - input_radius) for x in features]]),
        )
        names = [self.names.of("δ", c, units[-1]) for c, units in enumerate(self.units) if c]
        room = room._replace(delta=longest + max(text_width(x, SIZE) for x in names) + 11)
        if max(map(len, self.units)) > MOST_UNITS:
            room = room._replace(weight=0)
        if self.values and numbers.y.size:
            name = text_width(f"{self.names.y(self.units[-1][-1])} = ", LARGE)
            room = room._replace(target=name + widest(numbers.y[self.units[-1]], LARGE) + 10)
        return room._replace(loss=self.values and self.network.loss is not None)

    @property
    def legend(self) -> list[tuple[str, str]]:
        """The legend."""
        shows = "gradient" if self.gradients else "weight"
        entries = [("positive", f"positive {shows}"), ("negative", "negative"), ("line", "zero")]
        entries.append(("width", "its size"))
        if self.values:
            entries.append(("", "z: weighted sum"))
            entries += [("", "a: activation")] * (len(self.units) > 2)
        if self.gradients:
            entries.append(("", f"δ = {self.names.slope('z')}"))
        if self._shares and self.layout.room.weight:
            entries.append(("", "share: this example's part"))
        if not self.layout.room.weight and any(x.product.bias for x in self.network.layers):
            entries.append(("", "biases are inside the circles"))
        return entries

    def paint(self, part: Part, numbers: Numbers, known: Known) -> list[Mark]:
        if isinstance(part, Weight):
            return self._weight(part, numbers, known(Event("weights", part.column, part.unit)))
        if isinstance(part, Neuron):
            return self._neuron(part, numbers, known)
        if isinstance(part, Delta):
            reached = known(Event("delta", *part))
            delta = numbers.layers[part.column - 1].delta[part.unit] if reached else None
            return self._painter.delta(part, self.names.of("δ", *part), delta, self._tops[2])
        if isinstance(part, Target):
            return self._painter.target(part.unit, self.names.y(part.unit), numbers.y[part.unit])
        if part == LOSS:
            formula = self.network.loss and self.network.loss.formula
            value = numbers.loss[0] if known(Event("loss")) else None
            return self._painter.loss(formula.name if formula else "", value)
        return [self._painter.band()] if part == BAND else self._headings()

    def weight_numbers(self, part: Weight, numbers: Numbers) -> tuple[float, float, float]:
        """The weight, this example's share of its gradient, and its whole gradient."""
        layer, i, j = numbers.layers[part.column - 1], part.source, part.unit
        if i is None:
            return layer.bias[j], layer.delta[j], layer.bias_gradient[j]
        share = layer.delta[j] * numbers.outputs(part.column - 1)[i]
        return layer.weight[i, j], share, layer.weight_gradient[i, j]

    def _weight(self, part: Weight, numbers: Numbers, reached: bool) -> list[Mark]:
        w, share, total = self.weight_numbers(part, numbers)
        if not self.gradients:
            return self._painter.weight(part, w, [], w, self._tops[0])
        if not reached:
            return self._painter.weight(part, w, [None, None], None, 0)
        gradients = [share, total] if self._shares else [total]
        return self._painter.weight(part, w, gradients, gradients[0], self._tops[1])

    def output_event(self, column: int, unit: int) -> Event:
        """When a neuron's output becomes known."""
        softmax = self.network.layers[column - 1].activation == SOFTMAX
        return Event("softmax") if softmax else Event("neuron", column, unit)

    def _neuron(self, part: Neuron, numbers: Numbers, known: Known) -> list[Mark]:
        column, unit, name = part
        if not column:
            feature = self._features[unit] if self._features else ""
            return self._painter.given(part, numbers.x[unit] if self.values else None, feature)
        mine = numbers.layers[column - 1]
        names = self.names.of("z", column, unit), name
        if not self.values:
            bias_inside = mine.bias.size and not self.layout.room.weight
            return self._painter.plain(part, number(mine.bias[unit], 2) if bias_inside else name)
        if not known(Event("neuron", column, unit)):
            return self._painter.neuron(part, names, None, None, "")
        a = mine.a[unit] if known(self.output_event(column, unit)) else None
        flag = trouble(self.network, numbers, column, unit)
        return self._painter.neuron(part, names, mine.z[unit], a, flag)

    def _headings(self) -> list[Mark]:
        network, last = self.network, len(self.units) - 1
        whole = "total" if network.in_shares else "gradient"
        titles, cells = ["input"], []
        for column, layer in enumerate(network.layers, 1):
            kind = "output" if column == last else "hidden" if last == 2 else f"layer {column}"
            titles.append(shortened(": ".join(filter(None, [kind, layer.activation])), 30))
            weights = f"W{raised(column)}"
            cells.append([weights, *(["share", "total"] if self._shares else [whole])])
        note = f"example {network.example}, in a batch of {network.examples:,}" * (
            network.examples > 1
        )
        return self._painter.headings(titles, cells, note if self.values else "")

    def glow(self, part: Part) -> list[Mark]:
        layout = self.layout
        if isinstance(part, Weight):
            corners = layout.edge(*part)
            if not layout.room.weight:
                return [painting.line(corners, "focus", 7)]
            # It shows through the weight, since the next label in the stack would hide a rim.
            cell = self._painter.cells(layout.label_of(*part))[0]._replace(fill="focus", radius=4)
            lines = [corners[:3]] * (part.source is not None) + [corners[-2:]]
            return [cell, *[painting.line(x, "focus", 6) for x in lines]]
        if isinstance(part, Neuron):
            at = layout.circle(part.column, part.unit).grown(5)
            return [at._replace(fill="focus", radius=at.width / 2)]
        if isinstance(part, Delta):
            return [self._painter.delta_place(part).grown(4)._replace(fill="focus", radius=12)]
        if isinstance(part, Target) or part == LOSS:
            at = layout.target(part.unit) if isinstance(part, Target) else layout.loss
            return [at.grown(4)._replace(fill="focus", radius=8)]
        return []

    @property
    def description(self) -> str:
        return "a " + "-".join(map(str, self.network.widths)) + " network"
