"""The several ways to write one name, such as θ₁, θ_1 and theta_{1}."""

from __future__ import annotations

import re
from collections.abc import Iterable

from viz.formula.tokens import SUBSCRIPT
from viz.formula.typography import GREEK, ordinary


def label(word: str) -> str:
    """A name as it is printed.

    >>> label("x₁"), label("w_{12}"), label("hₜ₋₁")
    ('x1', 'w_12', 'h_{t-1}')
    """

    def subscript(match: re.Match[str]) -> str:
        index = ordinary(match[0]).strip("_{}").replace(" ", "")
        return "_" * match[0].startswith("_") + index if index.isalnum() else f"_{{{index}}}"

    return re.sub(SUBSCRIPT, subscript, word)


def _keys(word: str) -> set[str]:
    """Two spellings of one name have a key in common."""
    greek = re.sub("^[A-Za-z]+", lambda match: GREEK.get(match[0], match[0]), word)
    return {re.sub(r"(?<=.)[_{}]", "", label(x)) for x in (word, greek)}


class Spellings:
    """Finds names however they are spelled.

    >>> names = Spellings(["theta_1", "w1", "w_1"])
    >>> names.find("θ₁"), names.find("w_{1}"), names.find("x")
    ('theta_1', 'w_1', None)
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.labels: set[str] = set()
        self.by_key: dict[str, set[str]] = {}
        for word in words:
            self.labels.add(label(word))
            for key in _keys(word):
                self.by_key.setdefault(key, set()).add(label(word))

    def find(self, word: str) -> str | None:
        """The label that is spelled as `word` is, or else the only one that it can mean."""
        if label(word) in self.labels:
            return label(word)
        alike = {name for key in _keys(word) for name in self.by_key.get(key, ())}
        return alike.pop() if len(alike) == 1 else None
