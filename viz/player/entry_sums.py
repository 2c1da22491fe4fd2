"""The sum that made one entry of a Tensor's gradient, for the player to show when it is pointed at.

Each term is an entry of the upstream gradient times a local derivative. The local derivatives are
the engine's own: the opposite mode, started from that one entry, finds them for any op.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from autograd import Node
from autograd.backward.totals import conform
from autograd.ops.op import quietly
from autograd.transforms.forward import push
from viz.calculus.passes import Step
from viz.canvas.marks import Rect
from viz.graphs import heatmaps
from viz.player.graph_film import GraphFilm
from viz.wording.notation import counted, factor, number, table

MOST_TERMS = 8
MOST_SUMS = 3000
MOST_NUMBERS = 20_000_000
"""Each sum runs its op twice. This bounds the numbers in and out of all those runs together."""

Place = tuple[int, ...]


class Cell(NamedTuple):
    """One cell of a heat map."""

    cell: Rect
    sums: list[tuple[int, str]]
    """What it says from each step on that adds to it."""


class _Terms(NamedTuple):
    largest: list[list[str]]
    others: int
    rest: float


def gradient_cells(film: GraphFilm) -> dict[str, list[Cell]]:
    """The cells of each Tensor's gradient, by the key of its box."""
    arrivals: dict[Node, list[int]] = {}
    for n, step in enumerate(film.steps):
        if step.uses and step.node.shape and step.node.size:
            arrivals.setdefault(step.node, []).append(n)
    found, sums, numbers = {}, 0, 0
    for node, steps in arrivals.items():
        box = film.diagram.box_of[node]
        area = film.board.maps(box)["gradient"]
        cells = heatmaps.cells(node.shape, area)
        sums += len(cells) * len(steps)
        numbers += len(cells) * sum(_size(film.steps[n]) for n in steps)
        if sums > MOST_SUMS or numbers > MOST_NUMBERS:
            why = "This graph is too large to hold the sum for every entry. Try a smaller batch."
            found[box.key] = [Cell(area, [(steps[0], why)])]
            continue
        found[box.key] = [Cell(cell, [*_sums(film, steps, place)]) for place, cell in cells]
    return found


def _size(step: Step) -> int:
    assert step.edge is not None
    return step.edge[0].size + sum(map(np.size, step.edge[0].operands))


def _sums(film: GraphFilm, steps: list[int], place: Place) -> Iterator[tuple[int, str]]:
    narrator, rows, others, rest = film.narrator, list[list[str]](), 0, 0.0
    for n in steps:
        step = film.steps[n]
        terms = _terms(film, step, place, MOST_TERMS - len(rows))
        rows, others, rest = rows + terms.largest, others + terms.others, rest + terms.rest
        sought = f"{narrator.sought(step.node)} at {_index(place)}"
        lines = [["through", "upstream × local", ""], *rows]
        lines += [[counted(others, "more term"), "", f"= {number(rest)}"]] * bool(others)
        lines.append(["sum" if step.final else "so far", "", f"= {number(step.total[place])}"])
        nothing = f"0, since nothing has reached this entry{'' if step.final else ' yet'}"
        yield n, f"{sought}\n{table(lines) if rows or others else nothing}"


@quietly
def _terms(film: GraphFilm, step: Step, place: Place, room: int) -> _Terms:
    """The terms that one edge adds to an entry: the largest, and the sum of the others."""
    assert step.source is not None
    upstream, local = np.asarray(step.upstream), _slopes(step, place, 1.0)
    # A slope can be 0 by chance, so to see which entries are linked at all, send a NaN.
    is_linked = (np.isnan(_slopes(step, place, np.nan)) | (local != 0)).ravel()
    products = (upstream * local).ravel()
    if np.isfinite(step.contribution[place]):  # any NaN was in a branch that `where` did not choose
        is_linked &= np.isfinite(products)
    linked = np.flatnonzero(is_linked)
    ranked = linked[np.argsort(-np.abs(products[linked]), kind="stable")]
    name = film.narrator.names[step.source]
    rows = [
        [
            name + _index(np.unravel_index(k, local.shape)),
            f"{number(upstream.flat[k])} × {factor(local.flat[k])}",
            f"= {number(products[k])}",
        ]
        for k in sorted(ranked[:room])
    ]
    return _Terms(rows, len(ranked[room:]), float(products[ranked[room:]].sum()))


def _slopes(step: Step, place: Place, size: float) -> np.ndarray:
    """`size` times the local derivatives between one entry and all of the edge's other end."""
    assert step.edge is not None
    node: Any
    (node, i), start = step.edge, np.zeros(step.node.shape, step.node.dtype)
    start[place] = size
    if step.phase == "backward":
        return np.asarray(push(node, i, start))
    row = node.op.pull(i, start, node.data, node.operands, node.params)
    return np.asarray(conform(row, node.inputs[i]))


def _index(place: tuple[int | np.integer, ...]) -> str:
    return f"[{','.join(map(str, place))}]" if place else ""
