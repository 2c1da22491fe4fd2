"""Painting a step's equation and sentence under its picture."""

from __future__ import annotations

from viz.calculus.passes import Step, Term
from viz.canvas.marks import MARGIN, Mark, Text, text_width, wrapped

JOINT = 24
ROLE, FORMULA, PROSE = 11, 14, 13
LINE = 18


def width(step: Step) -> float:
    """The narrowest picture with this step's equation on one line, and its sentence on two."""
    equation = sum(_column(term) + JOINT for term in step.terms) - JOINT
    return 2 * MARGIN + max(equation, 0.55 * text_width(step.sentence, PROSE))


def _column(term: Term) -> float:
    role, symbols = text_width(term.role, ROLE), text_width(term.symbols, FORMULA)
    return max(role, symbols, text_width(term.numbers, FORMULA, True))


def _rows(terms: list[Term], room: float) -> list[list[Term]]:
    """An equation breaks between its terms."""
    rows: list[list[Term]] = []
    for term in terms:
        if (
            rows
            and sum(_column(x) + JOINT for x in [*rows[-1], term]) - JOINT * (len(rows) == 1)
            <= room
        ):
            rows[-1].append(term)
        else:
            rows.append([term])
    return rows


def paint(step: Step, counter: str, width: float) -> tuple[list[Mark], float]:
    """The marks, from a height of 0 down, and where they end."""
    room = width - 2 * MARGIN
    marks: list[Mark] = [
        Text(MARGIN, 21, step.title, PROSE, bold=True),
        Text(width - MARGIN, 21, counter, 12, "muted", "end"),
    ]
    y = 26.0
    for n, row in enumerate(_rows(step.terms, room)):
        x, bottom = float(MARGIN + JOINT * bool(n)), y
        for term in row:
            column = min(_column(term), width - MARGIN - x)
            lines = [(text, False) for text in wrapped(term.symbols, FORMULA, column + 1) or [""]]
            first_number = len(lines)
            lines += [(text, True) for text in wrapped(term.numbers, FORMULA, column + 1)]
            marks.append(Text(x + column / 2, y + 13, term.role, ROLE, "muted", "middle"))
            for k, (text, bold) in enumerate(lines):
                baseline = y + 31 + 19 * k
                marks.append(Text(x + column / 2, baseline, text, FORMULA, "ink", "middle", bold))
                if term.joint.strip() and k in (0, first_number):
                    marks.append(
                        Text(x - JOINT / 2, baseline, term.joint, FORMULA, "muted", "middle")
                    )
            x, bottom = x + column + JOINT, max(bottom, y + 19 * len(lines) + 18)
        y = bottom
    for line in wrapped(step.sentence, PROSE, room):
        y += LINE
        marks.append(Text(MARGIN, y, line, PROSE))
    return [x for x in marks if not isinstance(x, Text) or x.text], y + 11
