"""Making a graph fit its space: which way it runs, in how many rows, and in how much detail."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum

from viz.canvas.marks import Point
from viz.canvas.sizes import Space
from viz.graphs.diagram import Diagram
from viz.graphs.layout import Layout, Ranks

MOST_BOXES = 90
"""A larger graph is one row, which scrolls. Cut into rows, it would be mostly wires."""
ROW_WIDTHS = (0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2)  # to try, in widths of a slide
MOST_CUTS = 5
"""With more wires than this between its rows, a picture tries smaller cards."""
WORTH_SHRINKING = 0.7
"""On a slide, detail is removed only for a picture that comes at least this near to fitting."""


class Detail(IntEnum):
    FULL = 0
    COMPACT = 1
    """Small cards with no headings."""
    BARE = 2
    """Also no rules on the wires between arrays."""


def fitted(
    diagram: Diagram,
    sizes: Callable[[Detail], Mapping[str, Point]],
    direction: str | None,
    space: Space,
) -> tuple[Layout, Detail]:
    """The fullest picture that fits, or else the one that comes nearest."""
    if space.width == math.inf or len(diagram.boxes) > MOST_BOXES:
        return Ranks(diagram, sizes(Detail.FULL), direction or "LR").in_one_row(), Detail.FULL
    fits: list[tuple[Layout, Detail]] = []
    nearest: list[tuple[Layout, Detail]] = []
    for detail in Detail if space.height < math.inf else (Detail.FULL, Detail.COMPACT):
        if detail and sizes(detail) == sizes(Detail(detail - 1)):
            continue
        layouts = list(_layouts(diagram, sizes(detail), direction, space))
        if fitting := [layout for layout in layouts if _fit(layout, space) >= 1]:
            fits.append((min(fitting, key=lambda layout: _cost(layout, space)), detail))
            if fits[-1][0].cuts <= MOST_CUTS or space.height < math.inf:
                break
        nearest.append((max(layouts, key=lambda layout: _fit(layout, space)), detail))
    if fits:  # the fuller one, unless small cards remove most of the crossing wires
        return fits[-1] if 2 * fits[-1][0].cuts <= fits[0][0].cuts else fits[0]
    best = max(nearest, key=lambda option: _fit(option[0], space))
    return best if _fit(best[0], space) >= WORTH_SHRINKING else nearest[0]


def _layouts(
    diagram: Diagram, sizes: Mapping[str, Point], direction: str | None, space: Space
) -> Iterator[Layout]:
    ranks = Ranks(diagram, sizes, direction or "LR")
    yield (layout := ranks.in_one_row(space.width))
    on_slide = space.height < math.inf
    if not on_slide and _fit(layout, space) >= 1:
        return
    if direction is None and not on_slide:
        upright = Ranks(diagram, sizes, "TB")
        layout = upright.in_one_row()
        yield from [layout] if _fit(layout, space) >= 1 else upright.wrapped([math.inf])
    if direction not in (None, "LR"):
        yield from ranks.wrapped([math.inf])  # one row, but packed
    else:
        yield from ranks.wrapped(
            [x * space.width for x in ROW_WIDTHS] if on_slide else [space.width]
        )


def _fit(layout: Layout, space: Space) -> float:
    """The scale at which it would just fit."""
    return min(space.width / layout.width, space.height / layout.height)


def _cost(layout: Layout, space: Space) -> float:
    """A wire that goes on to the next row is harder to follow, so wrapping must gain a lot."""
    on_slide = space.height < math.inf  # a notebook can scroll, so there height costs less
    size, per_cut = (1 / _fit(layout, space), 0.06) if on_slide else (layout.height, 0.25)
    return size * (1.3 + per_cut * layout.cuts if layout.cuts else 1)
