"""The network as a playground shows it: lines for weights, and a window into each neuron."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Any

from viz.canvas.marks import Mark, Rect, Text, badge
from viz.canvas.sizes import Space
from viz.neurons.layout import Room
from viz.neurons.network import Network
from viz.neurons.picture import Picture
from viz.neurons.readings import Numbers
from viz.neurons.script import Neuron, Part, Weight
from viz.player.reel import themed
from viz.wording.notation import number

WIDTH = 380
RADIUS = 21
HEAVY = 3.0
"""A weight of this size has the widest line. The scale is fixed, so that growth can be seen."""


class Overview(Picture):
    """With `windows`, each circle is left open, for the page to show a neuron's response in."""

    def __init__(self, network: Network, numbers: Numbers, windows: bool) -> None:
        super().__init__(network, numbers, Space(WIDTH), values=False, gradients=False)
        self.windows = windows
        self._tops = (max(HEAVY, self._tops[0]), *self._tops[1:])
        self.neurons = [part for part in self.parts if isinstance(part, Neuron) and part.column]

    def _room(self, numbers: Numbers) -> Room:
        return super()._room(numbers)._replace(weight=0, radius=RADIUS)

    def window(self, part: Neuron) -> Rect:
        return self.layout.circle(part.column, part.unit)

    def outputs(self, numbers: Numbers) -> list[Any]:
        """What each of `neurons` outputs."""
        return [numbers.outputs(part.column)[part.unit] for part in self.neurons]

    def marks(self, part: Part, numbers: Numbers, peaks: Sequence[Any]) -> list[Mark]:
        """`peaks` has the size of each neuron's largest output on the training rows."""
        if not (isinstance(part, Neuron) and part.column):
            return self.paint(part, numbers, lambda event: False)
        at = self.window(part)._replace(stroke="ink")
        x, y = at.middle
        marks: list[Mark] = [at]
        marks += [Text(x, y + 4, part.name, 12, anchor="middle")] * (not self.windows)
        relu = self.network.layers[part.column - 1].activation == "relu"
        if relu and peaks[self.neurons.index(part)] == 0:
            marks += badge("dead", x, y, "ink")
        return marks

    def markup(self, part: Part, numbers: Numbers, peaks: Sequence[Any]) -> str:
        """As SVG, with a weight or a bias to be seen by pointing."""
        title = ""
        if isinstance(part, Weight):
            title = f"{self.names.w(*part)} = {number(self.weight_numbers(part, numbers)[0])}"
        elif isinstance(part, Neuron) and part.column:
            bias = numbers.layers[part.column - 1].bias
            title = part.name + (f", bias {number(bias[part.unit])}" if bias.size else "")
        return f"<title>{escape(title)}</title>" * bool(title) + themed(
            self.marks(part, numbers, peaks)
        )
