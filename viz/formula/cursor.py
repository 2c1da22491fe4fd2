"""A parser's place among the tokens."""

from __future__ import annotations

from collections.abc import Iterator

from viz.formula.errors import FormulaError
from viz.formula.tokens import Token, spelled

HINTS = {
    ".": "write * to multiply",
    ",": "a comma goes only between a function's arguments, or between definitions",
    "^": "a power of a power can be read in two ways. Write (x^a)^b or x^(a^b)",
    "°": "° goes directly after an angle, as in sin(30°)",
    **dict.fromkeys(("=", "head"), "= needs a single name on its left, as in y = 2*x"),
    **dict.fromkeys(")⌋⌉|", "this bracket closes nothing, or closes too early"),
}


class Cursor:
    def __init__(self, found: list[Token]) -> None:
        self.tokens, self.at = found, 0

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    @property
    def last(self) -> Token:
        return self.tokens[self.at - 1]

    def peek(self, ahead: int) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        self.at += 1
        return self.last

    def level(self, start: int) -> Iterator[int]:
        """The places from `start` to the end of its bracket or statement, skipping inner ones."""
        depth = 0
        for n in range(start, len(self.tokens)):
            kind = self.tokens[n].kind
            depth -= kind == ")"
            if depth < 0 or kind in ("end", ";", "head"):
                return
            if depth == 0:
                yield n
            depth += kind == "("

    def text(self, start: int, end: int | None = None) -> str:
        """The tokens from `start` up to `end`, or up to here."""
        return spelled(self.tokens[start : self.at if end is None else end])

    def two_ways(self, start: int, first: str, second: str) -> FormulaError:
        """Refuse all from `start` up to here, and offer what can stand in its place."""
        return self.tokens[start].error(
            f"{self.text(start)} can be read in two ways. Write {first} or {second}"
        )

    def unexpected(self) -> FormulaError:
        return self.next.error(HINTS.get(self.next.kind, "a number or a name is missing here"))
