"""Cutting a formula into numbers, words and signs."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from viz.formula.errors import FormulaError, Source
from viz.formula.typography import FRACTIONS, LOWERED, plain

LONGEST = 10_000

SUBSCRIPT = rf"_\{{[\w ,+-]+\}}|[{LOWERED}]+"
PATTERN = re.compile(
    rf"""(?P<skip>[^\S\n]+|(?:np|numpy|math|torch)\.(?=[a-z]))
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[{FRACTIONS}])
    |(?P<word>[^\W\d{LOWERED}](?:{SUBSCRIPT}|[^\W{FRACTIONS}]|[\u0300-\u036f'])*)
    |(?P<sign>\*\*|:=|\\frac|[-+*/^√()\[\]{{}}|⌊⌋⌈⌉=,.;°\n])
    |(?P<other>.)""",
    re.VERBOSE,
)
KINDS = {"**": "^", ":=": "=", "[": "(", "{": "(", "]": ")", "}": ")"}
HINTS = {
    "%": "write /100 for a percentage, or a - b*floor(a/b) for the remainder of a/b",
    "!": "there is no factorial. Write the product out, as in 3*2*1",
    "∛": "write x^(1/3) for the cube root of x",
    "∜": "write x^(1/4) for the fourth root of x",
    "±": "a formula has one result. Write + or -",
    "\\": "an accent goes on one letter, as in \\hat{y}",
    **dict.fromkeys("∑∏", "write the terms out, as in x1 + x2 or x1 * x2"),
    **dict.fromkeys("∂∇", "write only the function itself. Its derivatives are printed"),
    **dict.fromkeys("<>≤≥", "there are no comparisons. Write step(x - a) for 1 where x > a"),
    **dict.fromkeys(LOWERED, "a subscript goes directly after a name, as in x₁"),
}


class Token(NamedTuple):
    kind: str
    """"number", "word", "end", or the sign. `names` gives each word a more exact kind."""
    text: str
    """As it was written, in plain characters."""
    spaced: bool
    """Whether a space comes before it."""
    source: Source
    position: int
    name: str = ""
    """What a word stands for, however it was spelled."""

    def error(self, problem: str) -> FormulaError:
        """An error that points at this token."""
        return self.source.error(self.position, problem)


def tokens(source: Source) -> list[Token]:
    """The tokens of `source`, ending with one of kind "end".

    >>> [token.text for token in tokens(Source("２×θ² − 1", "formula"))]
    ['2', '*', 'θ', '^', '{', '2', '}', '-', '1', '']
    """
    if len(source.text) > LONGEST:
        raise FormulaError(
            f"{source.origin}: {len(source.text):,} characters are too many, and the limit is "
            f"{LONGEST:,}. Build large graphs in Python"
        )
    text, positions = plain(source)
    found: list[Token] = []
    spaced, brackets = False, 0
    for match in PATTERN.finditer(text):
        kind, position = str(match.lastgroup), positions[match.start()]
        if kind == "other":
            unknown = f"{match[0]!r} means nothing in a formula. Use + - * / ^"
            raise source.error(position, HINTS.get(match[0], unknown))
        if kind == "sign":
            kind = KINDS.get(match[0], match[0])
        brackets += (kind == "(") - (kind == ")")
        if kind == "skip" or (kind == "\n" and brackets > 0):  # in brackets, a line continues
            spaced = True
        else:
            written = unicodedata.normalize("NFC", match[0])
            found.append(Token(kind, written, spaced, source, position))
            spaced = False
    return [*found, Token("end", "", spaced, source, len(source.text))]


def spelled(run: Sequence[Token]) -> str:
    """Tokens as a text that can be typed back in."""
    text = "".join(" " * token.spaced + token.text for token in run)
    return " ".join(text.split())
