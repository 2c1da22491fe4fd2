"""Mistakes in a formula, told in one line that points at the place."""

from __future__ import annotations

from typing import NamedTuple

from viz.wording.notation import printable


class FormulaError(ValueError):
    """A mistake in a formula."""


class Source(NamedTuple):
    """A text as the user gave it."""

    text: str
    origin: str
    """What to call it in a message."""

    def error(self, position: int, problem: str) -> FormulaError:
        earlier = self.text[:position].split("\n")
        before, after = earlier[-1], self.text[position:].partition("\n")[0]
        line = f"line {len(earlier)}, " * ("\n" in self.text.strip())
        excerpt = (
            "…" * (len(before) > 20) + f"{before[-20:]}▸{after[:20]}" + "…" * (len(after) > 20)
        )
        return FormulaError(
            f'{self.origin}, {line}column {len(before) + 1}, at "{printable(excerpt)}": {problem}'
        )
