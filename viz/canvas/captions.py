"""Painting a step's equation and sentence under its picture."""

from __future__ import annotations

from viz.calculus.passes import Step, Term
from viz.canvas.marks import MARGIN, Mark, Rect, Text, text_width, wrapped

HEIGHT = 150
JOINT = 34


def width(step: Step) -> float:
    """The narrowest picture that holds this step's equation, and its sentence on two lines."""
    equation = sum(_column(term) + JOINT for term in step.terms) - JOINT
    return 2 * MARGIN + max(equation, 0.58 * text_width(step.sentence, 13))


def _column(term: Term) -> float:
    widths = (
        text_width(term.role, 11),
        text_width(term.symbols, 14),
        text_width(term.numbers, 14, True),
    )
    return max(widths)


def paint(step: Step, counter: str, top: float, width: float) -> list[Mark]:
    marks: list[Mark] = [
        Rect(0, top, width, HEIGHT, "wash"),
        Text(MARGIN, top + 24, step.title, 13, bold=True),
        Text(width - MARGIN, top + 24, counter, 12, "muted", "end"),
    ]
    x = float(MARGIN)
    for term in step.terms:
        middle = x + _column(term) / 2
        marks += [
            Text(middle, top + 47, term.role, 11, "muted", "middle"),
            Text(middle, top + 67, term.symbols, 14, anchor="middle"),
            Text(middle, top + 88, term.numbers, 14, anchor="middle", bold=True),
        ]
        if term.joint.strip():
            marks += [
                Text(x - JOINT / 2, top + y, term.joint, 14, "muted", "middle") for y in (67, 88)
            ]
        x += _column(term) + JOINT
    y = top + (116 if step.terms else 50)
    lines = wrapped(step.sentence, 13, width - 2 * MARGIN)
    return marks + [Text(MARGIN, y + 18 * n, line, 13) for n, line in enumerate(lines)]
