"""The film of a network: a step for each neuron on the way forward, and two on the way back."""

from __future__ import annotations

import copy
from typing import Self

import numpy as np

from autograd import Node
from viz.calculus.passes import Step
from viz.canvas import sizes
from viz.canvas.marks import Mark, Point
from viz.neurons import readings
from viz.neurons.backward import BackwardTeller
from viz.neurons.forward import ForwardTeller
from viz.neurons.layers import Grid
from viz.neurons.network import Network
from viz.neurons.picture import Known, Picture
from viz.neurons.readings import Numbers
from viz.neurons.script import BAND, LOSS, Delta, Event, Neuron, Part, Target, Weight, events
from viz.player.film import Entry
from viz.wording.notation import in_full


class NeuronFilm:
    """A `Film`."""

    def __init__(self, network: Network, seed: np.ndarray | float, size: str) -> None:
        self.network, self._seed = network, seed
        self.numbers = self.measure(network.order[-1])
        self.picture = Picture(network, self.numbers, sizes.space(size, True), captioned=True)
        self.events = list(events(network, self.picture.units))
        self._when = {event: n for n, event in enumerate(self.events)}
        self.steps = [self.tell(n) for n in range(len(self.events))]
        self.legend = self.picture.legend
        self.description = (
            f"{len(self.steps)} steps of backpropagation in {self.picture.description}"
        )

    def measure(self, root: Node) -> Numbers:
        return readings.measure(self.network, root, self._seed)

    def showing(self, numbers: Numbers) -> Self:
        other = copy.copy(self)
        other.numbers = numbers
        return other

    def sized(self, size: str) -> Self:
        other = copy.copy(self)
        other.picture = Picture(self.network, self.numbers, sizes.space(size, True), captioned=True)
        return other

    @property
    def size(self) -> Point:
        return self.picture.layout.width, self.picture.layout.height

    @property
    def parts(self) -> list[Part]:
        return self.picture.parts

    def tell(self, n: int) -> Step:
        kind, column, unit = event = self.events[n]
        teller = BackwardTeller if kind in ("delta", "weights", "done") else ForwardTeller
        told = getattr(
            teller(self.network, self.numbers, self.picture.units, self.picture.digits), kind
        )
        step = self._record(event)
        step.title, step.terms, step.sentence, step.question = (
            told(column, unit) if column else told()
        )
        step.neuron = (column - 1, unit) if column else None
        return step

    def _record(self, event: Event) -> Step:
        kind, column, unit = event
        layer, mine = self.network.layers[column - 1], self.numbers.layers[column - 1]
        output = layer.product.z if layer.a is None else layer.a
        if kind == "softmax":
            return Step("forward", output, mine.a)
        if kind == "neuron":
            whole = self.picture.output_event(column, unit) == event
            return (
                Step("forward", output, mine.a[unit])
                if whole
                else Step("forward", layer.product.z, mine.z[unit])
            )
        if kind == "delta":
            return Step("backward", layer.product.z, total=mine.delta[unit])
        if kind == "weights":
            leaf, x = layer.product.weight.source, self.numbers.outputs(column - 1)
            assert isinstance(leaf, Node)
            step = Step("backward", leaf, upstream=mine.delta[unit], local=x)
            step.contribution, step.total = mine.delta[unit] * x, mine.weight_gradient[:, unit]
            return step
        root = self.network.order[-1]
        return Step("forward", root, self.numbers.loss[0]) if kind == "loss" else Step(kind, root)

    def changed(self, n: int) -> list[Part]:
        kind, column, unit = self.events[n]
        picture = self.picture
        if kind == "start":
            return self.parts
        if kind == "weights":
            return [*picture.weights_into(column, unit)]
        if kind == "softmax":
            return [*self._outputs()]
        if kind == "delta":
            return [Delta(column, unit)]
        return [picture.neuron(column, unit)] if column else [LOSS] * (kind == "loss")

    def _outputs(self) -> list[Neuron]:
        units = self.picture.units
        return [self.picture.neuron(len(units) - 1, j) for j in units[-1]]

    def focus(self, n: int) -> list[Part]:
        kind, column, unit = self.events[n]
        picture = self.picture
        targets = [part for part in self.parts if isinstance(part, Target)]
        if kind in ("softmax", "loss"):
            return [LOSS, *self._outputs(), *targets] if kind == "loss" else [*self._outputs()]
        if not column:
            return []
        neuron, delta = picture.neuron(column, unit), Delta(column, unit)
        if kind != "delta":
            inputs = [picture.neuron(column - 1, i) for i in picture.units[column - 1]]
            weights = picture.weights_into(column, unit)
            return [neuron, *weights, *inputs] if kind == "neuron" else [*weights, delta, *inputs]
        if column == len(picture.units) - 1:
            return [delta, neuron, *[x for x in targets if x.unit == unit]]
        ahead = picture.units[column + 1]
        weights = [Weight(column + 1, unit, j) for j in ahead]
        return [delta, *[Delta(column + 1, j) for j in ahead], neuron, *weights]

    def _known(self, n: int) -> Known:
        return lambda event: self._when[event] <= n

    def paint(self, part: Part, n: int) -> list[Mark]:
        return self.picture.paint(part, self.numbers, self._known(n))

    def glow(self, part: Part) -> list[Mark]:
        return self.picture.glow(part)

    def detail(self, part: Part, n: int) -> str:
        names, known, numbers = self.picture.names, self._known(n), self.numbers
        rows: list[tuple[str, float, bool]] = []
        if isinstance(part, Weight):
            name, (w, share, total) = names.w(*part), self.picture.weight_numbers(part, numbers)
            reached = known(Event("weights", part.column, part.unit))
            title = ", ".join([name, *[self._path(part)] * bool(self._path(part))])
            rows += [("value", w, True), (names.slope(name), total, reached)]
            rows += [("this example's share", share, reached)] * self.network.in_shares
        elif isinstance(part, Neuron) and part.column:
            column, unit, name = part
            title, mine = names.neuron(column, unit), numbers.layers[column - 1]
            z = names.of("z", column, unit)
            rows.append((z, mine.z[unit], known(Event("neuron", column, unit))))
            rows.append((name, mine.a[unit], known(self.picture.output_event(column, unit))))
        elif isinstance(part, Delta):
            title = f"how fast {names.top} changes with the sum of {names.neuron(*part)}"
            name = f"{names.of('δ', *part)} = {names.slope(names.of('z', *part))}"
            delta = numbers.layers[part.column - 1].delta[part.unit]
            rows.append((name, delta, known(Event("delta", *part))))
        elif isinstance(part, Neuron):
            title = self.network.features[part.unit] if self.network.features else "an input"
            rows.append((part.name, numbers.x[part.unit], True))
        elif isinstance(part, Target):
            title, rows = "the target", [(names.y(part.unit), numbers.y[part.unit], True)]
        elif part == LOSS:
            title, rows = "the loss", [("L", numbers.loss[0], known(Event("loss")))]
        else:
            title = "softmax: each probability depends on every score" * (part == BAND)
        lines = [f"{name}: {in_full(x) if shown else 'not reached yet'}" for name, x, shown in rows]
        return "\n".join([title, *lines])

    def _path(self, part: Weight) -> str:
        """As the user would index it, such as `layers.0.weight[1, 2]`."""
        ((_, leaf, place),) = self.entries(part)
        path = self.network.paths.get(leaf, "") if isinstance(leaf, Node) else ""
        return f"{path}[{', '.join(map(str, place))}]" if path and place else path

    def entries(self, part: Part) -> list[Entry]:
        if isinstance(part, Weight):
            product = self.network.layers[part.column - 1].product
            name = self.picture.names.w(*part)
            if part.source is not None:
                return [_entry(name, product.weight, (part.source, part.unit))]
            return [_entry(name, product.bias, (part.unit,))] if product.bias else []
        given = self.network.layers[0].product.x
        if isinstance(part, Neuron) and not part.column and not getattr(given.source, "op", None):
            return [_entry(part.name, given, (self.network.example, part.unit))]
        return []


def _entry(name: str, grid: Grid, place: tuple[int, ...]) -> Entry:
    source = grid.source
    shape = source.shape if isinstance(source, Node) else source[0].operands[source[1]].shape
    return Entry(name, source, tuple(map(int, np.unravel_index(grid.positions[place], shape))))
