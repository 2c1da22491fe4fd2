"""A network as one picture, for `draw`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from viz.canvas import legend
from viz.canvas.dot import digraph, label
from viz.canvas.marks import NARROWEST, PALETTES, Scene, Text, sign_colour
from viz.canvas.sizes import Space
from viz.neurons import network, readings
from viz.neurons.picture import Picture
from viz.neurons.readings import Numbers
from viz.neurons.script import HEADINGS, Delta, Event, Neuron, Weight

if TYPE_CHECKING:
    from nn import Module


class NeuronStill:
    """A `Still`. The kinds of event in `blank` have not happened, so their numbers are missing."""

    def __init__(
        self, picture: Picture, numbers: Numbers, blank: Collection[str], notes: Sequence[str]
    ) -> None:
        self.picture, self.numbers, self._blank, self.notes = picture, numbers, blank, notes
        self.description = picture.description

    def _known(self, event: Event) -> bool:
        return event.kind not in self._blank

    def scene(self) -> Scene:
        picture, width = self.picture, max(self.picture.layout.width, NARROWEST)
        marks = [
            x for part in picture.parts for x in picture.paint(part, self.numbers, self._known)
        ]
        loss = picture.network.loss
        formula = loss.written(picture.names.prediction) if loss and picture.values else ""
        entries = [*picture.legend, *[("", formula)] * bool(formula)]
        below, height = legend.paint(entries, self.notes, picture.layout.height, width)
        return Scene(width, height, marks + below)

    def dot(self, theme: str) -> str:
        picture, graph = self.picture, digraph("LR", theme, self.notes)
        outputs = [picture.neuron(len(picture.units) - 1, j).key for j in picture.units[-1]]
        for part in picture.parts:
            marks = picture.paint(part, self.numbers, self._known)
            text = label([mark.text for mark in marks if isinstance(mark, Text)])
            if isinstance(part, Weight):
                colour = sign_colour(picture.weight_numbers(part, self.numbers)[0])
                start = part.key if part.source is None else f"n{part.column - 1}-{part.source}"
                if part.source is None:
                    graph.node(start, "1", shape="plain")
                graph.edge(
                    start, f"n{part.column}-{part.unit}", text, color=PALETTES[theme][colour]
                )
            elif isinstance(part, Delta):
                graph.node(picture.neuron(*part).key, xlabel=text)
            elif text and part != HEADINGS:
                graph.node(part.key, text, shape="circle" if isinstance(part, Neuron) else "box")
        keys = [part.key for part in picture.parts]
        if "loss" in keys:
            graph.edges((key, "loss") for key in keys if key in outputs or key.startswith("y"))
        return str(graph.source)


def model_alone(model: Module, space: Space) -> NeuronStill:
    """Its neurons and weights, with no example."""
    found = network.of_model(model)
    numbers = readings.measure(found, found.order[-1], None)
    return NeuronStill(Picture(found, numbers, space, False, False), numbers, (), ())
