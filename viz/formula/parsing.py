"""Finding the structure of a formula, by recursive descent.

statement = [name "="] sum
sum       = product {("+" | "-") product}
product   = signed {("*" | "/") signed}
signed    = ("+" | "-" | "√") signed | atom ["^" signed]
atom      = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from viz.formula.tokens import Token, tokens

DEEPEST = 50
OPERATORS = ("+", "-", "*", "/", "^")
HINTS = {
    ".": "write * to multiply",
    "|": "write abs(x) for |x|",
    "\\": "LaTeX is not read here. Write \\frac{a}{b} as a/b, and \\sin x as sin(x)",
    ")": "this bracket closes nothing, or closes too early",
    "=": "= needs a single name on its left, as in y = 2*x",
    ",": "a comma goes only between a function's arguments, or between definitions",
}


class Item(NamedTuple):
    """A number or a name, or an operator or function with how many arguments it takes."""

    token: Token
    arguments: int = 0


class Statement(NamedTuple):
    name: Token | None
    first: Token
    items: list[Item]
    """In postfix order, so that a long sum needs no deep tree."""


def statements(source: str, origin: str) -> list[Statement]:
    """
    >>> (y,) = statements("y = -x^2 + 1", "formula")
    >>> [item.token.text for item in y.items]
    ['x', '2', '^', '-', '1', '+']
    """
    found, brackets = [], 0
    for token in tokens(source, origin):
        brackets += {"(": 1, ")": -1}.get(token.kind, 0)
        if token.kind != "\n" or brackets <= 0:  # inside brackets, a formula runs on over lines
            found.append(token)
    return _Parser(found).statements()


class _Parser:
    def __init__(self, found: list[Token]) -> None:
        self.tokens, self.at, self.depth = found, 0, 0
        self.items: list[Item] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        token = self.next
        self.at += 1
        return token

    def statements(self) -> list[Statement]:
        found: list[Statement] = []
        while self.next.kind != "end":
            if self.next.kind in ("\n", ";"):
                self.take()
                continue
            first, name, self.items = self.next, None, []
            if length := self.head():
                name, self.at = first, self.at + length
            elif found and first.kind in OPERATORS and self.tokens[self.at - 1].kind == "\n":
                raise first.error(
                    f"this may or may not continue the line above. End that line with the "
                    f"{first.text}, or give this one a name"
                )
            self.sum()
            found.append(Statement(name, first, self.items))
            self.end_of_statement()
        return found

    def end_of_statement(self) -> None:
        """A comma or a full stop may close a definition, but `a.b` and `a, b` are not two."""
        self.refuse_decimal_comma()
        mark = self.take() if self.next.kind in (",", ".") else None
        if self.next.kind not in ("\n", ";", "end") and not self.head():
            raise mark.error(HINTS[mark.kind]) if mark else self.unexpected()

    def head(self) -> int:
        """How many tokens come before a definition's formula: `y =` or `f(x, y) =`. Else 0."""
        n = self.at + 1
        if self.next.kind != "name":
            return 0
        if self.tokens[n].kind == "(":
            n += 1
            while self.tokens[n].kind in ("name", ","):
                n += 1
            n += self.tokens[n].kind == ")"
        return n + 1 - self.at if self.tokens[n].kind == "=" else 0

    def sum(self) -> None:
        self.chain(("+", "-"), lambda: self.chain(("*", "/"), self.signed))

    def chain(self, signs: tuple[str, str], part: Callable[[], None]) -> None:
        part()
        while self.next.kind in signs:
            sign = self.take()
            part()
            self.items.append(Item(sign, 2))

    def signed(self) -> None:
        while self.next.kind == "\n":  # a line that ends with an operator goes on
            self.take()
        self.depth += 1
        if self.depth > DEEPEST:
            raise self.next.error(
                f"nested over {DEEPEST} deep. Give the inner parts names of their own"
            )
        if self.next.kind in ("+", "-", "√"):
            sign = self.take()
            self.signed()
            self.items += [Item(sign, 1)] * (sign.kind != "+")
        else:
            self.atom()
            if self.next.kind == "^":
                sign = self.take()
                self.signed()
                self.items.append(Item(sign, 2))
        self.depth -= 1

    def atom(self) -> None:
        token = self.next
        if token.kind not in ("number", "name", "("):
            missing = token.kind in ("end", ";", ")", "*", "/", "^")
            raise (
                token.error("a number or a name is missing here") if missing else self.unexpected()
            )
        self.take()
        if token.kind == "(":
            self.bracketed(token, several=False)
        elif token.kind == "name" and self.next.kind == "(":
            self.items.append(Item(token, self.bracketed(self.take(), several=True)))
        else:
            self.items.append(Item(token))

    def bracketed(self, opening: Token, several: bool) -> int:
        """What stands in brackets, and how many arguments that is."""
        self.sum()
        count = 1
        while several and self.next.kind == ",":
            self.take()
            self.sum()
            count += 1
        if self.next.kind in ("end", ";") or self.head():
            raise opening.error("this bracket is never closed")
        if self.next.kind != ")":
            self.refuse_decimal_comma()
            raise self.unexpected()
        self.take()
        return count

    def refuse_decimal_comma(self) -> None:
        comma = self.next
        if comma.kind == ",":
            before, after = self.tokens[self.at - 1], self.tokens[self.at + 1]
            if before.kind == after.kind == "number":
                a, b = before.text, after.text
                thousands = f", or {a}{b} if it marks thousands" * (len(b) == 3)
                raise comma.error(f"a number cannot hold a comma. Write {a}.{b}{thousands}")

    def unexpected(self) -> ValueError:
        token, before = self.next, self.tokens[self.at - 1]
        if token.kind in ("number", "name", "(", "√"):
            right = f"{token.text}…)" if token.kind == "(" else token.text
            call = f", or {before.text}({right}) for a function" * (before.kind == "name")
            return token.error(
                f"an operator is missing. Write {before.text}*{right} to multiply{call}"
            )
        return token.error(
            HINTS.get(token.kind, f"{token.text!r} means nothing in a formula. Use + - * / ^")
        )
