"""Painting the legend for a picture's colours and widths, and any notes, underneath it."""

from __future__ import annotations

from collections.abc import Sequence

from viz.canvas.marks import MARGIN, Curve, Mark, Polygon, Rect, Text, straight, text_width, wrapped

SIZE, LINE, ICON = 11, 19, 22


def paint(
    entries: Sequence[tuple[str, str]], notes: Sequence[str], y: float, width: float
) -> tuple[list[Mark], float]:
    """The marks for (icon, meaning) entries and for notes, from `y` down, and where they end."""
    marks: list[Mark] = []
    x = float(MARGIN)
    for icon, meaning in entries:
        indent = (ICON + 6) * bool(icon)
        room = indent + text_width(meaning, SIZE)
        if x > MARGIN and x + room > width - MARGIN:
            x, y = MARGIN, y + LINE
        marks += [icon_mark(icon, x, y + 6)] * bool(icon)
        marks.append(Text(x + indent, y + 10, meaning, SIZE, "muted"))
        x += room + 12
    y += LINE * bool(entries)
    for note in notes:
        for line in wrapped(note, SIZE, width - 2 * MARGIN):
            marks.append(Text(MARGIN, y + 10, line, SIZE))
            y += LINE
    return marks, y + 8 * bool(marks)


def icon_mark(icon: str, x: float, y: float) -> Mark:
    if not icon:  # the entry is only words
        return Rect(x, y, 0, 0)
    if icon == "width":
        return Polygon([(x, y - 0.5), (x + ICON, y - 3), (x + ICON, y + 3), (x, y + 0.5)], "muted")
    if icon == "label":
        return Rect(x, y - 6, ICON, 12, stroke="muted", radius=6)
    if icon == "parameter":
        return Rect(x, y - 6, ICON, 12, "parameter", "ink", 1)
    if icon == "partial":
        return Rect(x, y - 6, ICON, 12, stroke="positive", radius=3, dashed=True)
    zero = icon == "line"
    return Curve(straight((x, y), (x + ICON, y)), icon, 1.3 if zero else 3.5, dashed=zero)
