"""Dividing a formula into its definitions, such as `y = 2x` and `f(x) = x²`."""

from __future__ import annotations

from typing import NamedTuple

from viz.formula import ambiguities as refuse
from viz.formula.errors import Source
from viz.formula.expressions import Expressions, Item
from viz.formula.names import Vocabulary, with_heads
from viz.formula.tokens import Token, tokens


class Statement(NamedTuple):
    name: str | None
    parameters: list[str]
    first: Token
    items: list[Item]


def statements(*sources: Source) -> list[list[Statement]]:
    """The statements of each source. A name that one of them defines is known in all.

    >>> ((x, y),) = statements(Source("x = 3; y = -x^2 + 1", "formula"))
    >>> [item.token.text for item in y.items]
    ['x', '2', '^', '-', '1', '+']
    """
    texts = [with_heads(tokens(source)) for source in sources]
    names = Vocabulary([token for found in texts for token in found])
    return [_Parser(names.read(found), names).statements() for found in texts]


class _Parser(Expressions):
    def statements(self) -> list[Statement]:
        found: list[Statement] = []
        while self.next.kind != "end":
            if self.next.kind in ("\n", ";"):
                self.take()
                continue
            first, self.items = self.next, []
            if found and first.kind in ("+", "-", "*", "/", "^") and self.last.kind == "\n":
                raise first.error(
                    f"this may or may not continue the line above. End that line with the "
                    f"{first.text}, or give this one a name"
                )
            name, *parameters = self.head() or [""]
            self.sum()
            found.append(Statement(name or None, parameters, first, self.items))
            self.end_of_statement()
        return found

    def head(self) -> list[str]:
        """The name that is being defined, and its parameters."""
        if self.next.kind != "head":
            return []
        names = [self.take().name]
        while self.take().kind != "=":
            if self.last.name in names[1:]:
                raise self.last.error(f"two parameters are called {self.last.name}. Rename one")
            names += [self.last.name] * (self.last.kind == "parameter")
        return names

    def end_of_statement(self) -> None:
        """A comma, a full stop or a space may end a definition, but `a.b` is not two of them."""
        refuse.decimal_comma(self)
        marked = self.next.kind in (",", ".")
        after = self.peek(marked)
        if after.kind not in ("\n", ";", "end", "head") or not (
            marked or after.spaced or after.kind != "head"
        ):
            raise self.unexpected()
        self.at += marked
