"""Cutting a formula into numbers, names and signs, whichever keyboard or PDF it came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from viz.wording.notation import printable

LONGEST = 10_000

# Unicode's own normalisation handles full-width forms, maths italics and subscripts.
SAME_AS = {
    **dict.fromkeys("×·⋅∙•∗✕⨯", "*"),
    **dict.fromkeys("−–—‐‑‒", "-"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("[{", "("),
    **dict.fromkeys("]}", ")"),
    **dict.fromkeys("\r\u2028\u2029", "\n"),
    **dict.fromkeys("′’", "'"),
    **{"ˆ": "^", "≔": "=", "←": "=", "、": ",", "。": ";"},
}
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"
PATTERN = re.compile(
    rf"""(?P<skip>[^\S\n]+|\#[^\n]*|(?:np|numpy|math|torch)\.(?=[a-z]))
    |(?P<raised>[⁻⁺]?[{RAISED[:10]}]+)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>[^\W\d{RAISED}](?:[^\W{RAISED}]|[\u0300-\u036f])*'*)
    |(?P<sign>\*\*|:=|.)""",
    re.VERBOSE | re.DOTALL,
)


class FormulaError(ValueError):
    """A mistake in a formula, told in one line."""


class Token(NamedTuple):
    kind: str
    """"number", "name", "end", or the sign itself."""
    text: str
    start: int
    source: str
    origin: str
    """What to call the source in a message."""

    def error(self, problem: str) -> FormulaError:
        """An error that points at this token."""
        earlier = self.source[: self.start].split("\n")
        before, after = earlier[-1], self.source[self.start :].partition("\n")[0]
        line = f"line {len(earlier)}, " * ("\n" in self.source.strip())
        excerpt = (
            "…" * (len(before) > 20) + f"{before[-20:]}▸{after[:20]}" + "…" * (len(after) > 20)
        )
        return FormulaError(
            f'{self.origin}, {line}column {len(before) + 1}, at "{printable(excerpt)}": {problem}'
        )


def tokens(source: str, origin: str) -> Iterator[Token]:
    """The tokens of `source`, ending with one of kind "end".

    >>> [token.text for token in tokens("２×θ² − 1", "formula")]
    ['2', '*', 'θ', '^', '2', '-', '1', '']
    """
    if len(source) > LONGEST:
        raise FormulaError(
            f"{origin}: {len(source):,} characters are too many, and the limit is {LONGEST:,}. "
            "Build large graphs in Python"
        )
    plain = [_plain(c) for c in source]
    starts = [n for n, letters in enumerate(plain) for _ in letters]
    for match in PATTERN.finditer("".join(plain)):
        kind, text, start = str(match.lastgroup), match[0], starts[match.start()]
        if kind == "raised":
            yield Token("^", "^", start, source, origin)
            kind, text = "number", unicodedata.normalize("NFKC", text).replace("−", "-")
        elif kind == "sign":
            kind = text = {"**": "^", ":=": "="}.get(text, text)
        if kind != "skip":
            yield Token(kind, unicodedata.normalize("NFC", text), start, source, origin)
    yield Token("end", "", len(source), source, origin)


def _plain(c: str) -> str:
    if c in RAISED:
        return c
    if unicodedata.category(c) == "Cf":  # invisible, like a byte order mark
        return ""
    letters = "".join(SAME_AS.get(x, x) for x in SAME_AS.get(c) or unicodedata.normalize("NFKC", c))
    if unicodedata.decomposition(c).startswith("<fraction>"):
        return f"({letters})"
    # xⁿ is a power, not the name xn.
    return f"^{letters} " if unicodedata.decomposition(c).startswith("<super>") else letters
