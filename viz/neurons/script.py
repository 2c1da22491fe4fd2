"""The parts of a network's picture, their names, and the order in which the steps take them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from viz.neurons.activations import NONE, SIGMOID, SOFTMAX
from viz.neurons.network import Network
from viz.wording.notation import lowered, raised


class Neuron(NamedTuple):
    """Column 0 is the inputs."""

    column: int
    unit: int
    name: str

    @property
    def key(self) -> str:
        return f"n{self.column}-{self.unit}"


class Weight(NamedTuple):
    """From `source` in the column before to `unit`. A bias has no source."""

    column: int
    source: int | None
    unit: int

    @property
    def key(self) -> str:
        return f"w{self.column}-{'b' if self.source is None else self.source}-{self.unit}"


class Delta(NamedTuple):
    """The label under a neuron."""

    column: int
    unit: int

    @property
    def key(self) -> str:
        return f"d{self.column}-{self.unit}"


class Target(NamedTuple):
    unit: int

    @property
    def key(self) -> str:
        return f"y{self.unit}"


class Fixture(NamedTuple):
    """The "headings", the band of a "softmax", or the "loss"."""

    key: str


Part = Neuron | Delta | Weight | Target | Fixture
HEADINGS, BAND, LOSS = Fixture("headings"), Fixture("softmax"), Fixture("loss")


class Event(NamedTuple):
    """What one step finds."""

    kind: str
    """"start", "neuron", "softmax", "loss", "delta", "weights" or "done"."""
    column: int = 0
    unit: int = 0


def events(network: Network, units: list[list[int]]) -> Iterator[Event]:
    columns = range(1, len(units))
    yield Event("start")
    yield from (Event("neuron", column, unit) for column in columns for unit in units[column])
    if network.layers[-1].activation == SOFTMAX:
        yield Event("softmax")
    if network.loss:
        yield Event("loss")
    for column in reversed(columns):
        for unit in units[column]:
            yield from (Event("delta", column, unit), Event("weights", column, unit))
    yield Event("done")


class Symbols:
    """A layer is a superscript and a unit is a subscript. Both count from 1, as in textbooks."""

    def __init__(self, network: Network) -> None:
        self._widths, self.last = network.widths, len(network.layers)
        softmax = network.layers[-1].activation == SOFTMAX
        self.prediction = "p" if network.reads_p_minus_y or softmax else "ŷ"
        self.top = "L" if network.loss else self.prediction
        """What the gradients are of."""
        self._activations = [NONE, *[layer.activation for layer in network.layers]]

    def _unit(self, column: int, unit: int) -> str:
        return lowered(unit + 1) * (self._widths[column] > 1)

    def letter(self, column: int) -> str:
        return "x" if not column else self.prediction if column == self.last else "a"

    def a(self, column: int, unit: int) -> str:
        """What a unit outputs."""
        if 0 < column < self.last:
            return self.of("a", column, unit)
        return self.letter(column) + self._unit(column, unit)

    def of(self, letter: str, column: int, unit: int) -> str:
        """A neuron's z, δ or b. Even a lone one has a subscript, or z² would be a square."""
        return letter + raised(column) + lowered(unit + 1)

    def w(self, column: int, source: int | None, unit: int) -> str:
        if source is None:
            return self.of("b", column, unit)
        return "w" + raised(column) + lowered(source + 1, unit + 1)

    def y(self, unit: int) -> str:
        return "y" + self._unit(self.last, unit)

    def slope(self, by: str) -> str:
        return f"∂{self.top}/∂{by}"

    def function(self, column: int) -> str:
        name = self._activations[column]
        return "σ" if name == SIGMOID else "f" if "," in name else name

    def neuron(self, column: int, unit: int) -> str:
        """In words."""
        if column == self.last:
            return "the output" if self._widths[column] == 1 else f"output {unit + 1}"
        return (
            f"hidden neuron {unit + 1}"
            if self.last == 2
            else f"neuron {unit + 1} of layer {column}"
        )
