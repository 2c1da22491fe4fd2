"""What the player, the frames and the live page need from any view of a pass.

A film paints one part, or tells one step, at a time, and takes every number from one record. So
the same layout and wording can be shown with other numbers: after an update, or live in the page.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol, Self

from autograd import Node
from viz.calculus.passes import Step
from viz.calculus.replay import Source
from viz.canvas.marks import Mark, Point


class Entry(NamedTuple):
    """One number that the pass is given: an input or a weight."""

    name: str
    source: Source
    place: tuple[int, ...] = ()
    """Its index in the source's array."""


class Part(Protocol):
    """A piece of the picture. One that also has a `name` can be clicked and reached by Tab."""

    @property
    def key(self) -> str: ...


class Film(Protocol):
    """Some steps, and the picture that they play on. `n` counts steps from 0."""

    @property
    def description(self) -> str: ...

    @property
    def legend(self) -> Sequence[tuple[str, str]]:
        """The legend: an icon and its meaning for each entry."""

    @property
    def steps(self) -> Sequence[Step]: ...

    @property
    def size(self) -> Point:
        """Of the picture, without its legend and caption."""

    @property
    def parts(self) -> Sequence[Part]:
        """In the order in which they are painted."""

    @property
    def numbers(self) -> Any:
        """Every number that is shown, as nested tuples, lists and dicts of floats and arrays."""

    def measure(self, root: Node) -> Any:
        """The `numbers` of another graph that was made by the same ops."""

    def showing(self, numbers: Any) -> Self:
        """The same layout and names, with other numbers."""

    def sized(self, size: str) -> Self:
        """The same steps, laid out for a "column", a "slide" or a "row"."""

    def tell(self, n: int) -> Step:
        """Step `n`, with its words."""

    def changed(self, n: int) -> Iterable[Part]:
        """The parts that look different after step `n`, whatever the numbers are. At 0, all."""

    def focus(self, n: int) -> Sequence[Part]:
        """The parts that step `n` is about, the most important first."""

    def paint(self, part: Any, n: int) -> list[Mark]:
        """How a part looks after step `n`."""

    def glow(self, part: Any) -> list[Mark]:
        """What goes behind a part to point it out."""

    def detail(self, part: Any, n: int) -> str:
        """A part's full name and more digits, but nothing that step `n` does not show yet."""

    def entries(self, part: Any) -> Sequence[Entry]:
        """The inputs and weights that a part shows."""
