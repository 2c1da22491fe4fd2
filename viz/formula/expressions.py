r"""Finding the structure of one expression, by recursive descent.

sum     = product {("+" | "-") product}
product = factors {"*" factors | "/" signed}
factors = signed {power}
signed  = ("+" | "-") signed | power
power   = "√" signed | atom ["°"] ["^" signed]
atom    = number | name | call | "(" sum ")" | "|" sum "|" | "\frac" "(" sum ")" "(" sum ")"
call    = function ["^" exponent] ("(" sum {"," sum} ")" | factors)

Print shows by size and position where an exponent, a root or a denominator ends. A line of text
does not, so `e^2x`, `√2x`, `1/2x` and `sin x/2` are refused.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from viz.formula import ambiguities as refuse
from viz.formula.cursor import Cursor
from viz.formula.functions import BRACKETS_OPTIONAL
from viz.formula.names import Vocabulary
from viz.formula.tokens import Token

DEEPEST = 50
CLOSING = {"(": ")", "|": "|", "⌊": "⌋", "⌈": "⌉"}
CALLS = ("function", "log")
SIMPLE = ("number", "name", "constant", "euler", "unknown")
FACTORS = (*SIMPLE, *CALLS, *CLOSING, "√", "\\frac")


class Item(NamedTuple):
    """A number or a name, or an operator or function with how many arguments it takes."""

    token: Token
    arguments: int = 0


class Expressions(Cursor):
    def __init__(self, found: list[Token], names: Vocabulary) -> None:
        super().__init__(found)
        self.names, self.depth = names, 0
        self.items: list[Item] = []
        """In postfix order, so that a long sum needs no deep tree."""
        self.open: list[str] = [""]
        """The brackets that we are inside."""

    def emit(self, token: Token, arguments: int, kind: str = "", name: str = "") -> None:
        token = token._replace(kind=kind or token.kind, name=name or token.name)
        self.items.append(Item(token, arguments))

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > DEEPEST:
            raise self.next.error(
                f"nested over {DEEPEST} deep. Give the inner parts names of their own"
            )
        yield
        self.depth -= 1

    def factor_follows(self) -> bool:
        return self.next.kind in FACTORS and not (self.next.kind == self.open[-1] == "|")

    def sum(self) -> None:
        self.product()
        while self.next.kind in ("+", "-"):
            sign = self.take()
            self.product()
            self.emit(sign, 2)

    def product(self) -> None:
        start = self.at
        self.factors()
        while self.next.kind in ("*", "/"):
            sign, below = self.take(), self.at
            if sign.kind == "*":
                start = below
                self.factors()
            else:
                self.signed()
                if self.factor_follows():
                    cut = self.at
                    self.more_factors()
                    whole = f"{self.text(start, below)}({self.text(below)})"
                    raise self.two_ways(start, whole, f"{self.text(start, cut)}*{self.text(cut)}")
            self.emit(sign, 2)

    def factors(self) -> None:
        self.signed()
        self.more_factors()

    def more_factors(self) -> None:
        while self.factor_follows():
            self.next_factor()

    def next_factor(self) -> None:
        """A factor with no sign before it, as the x of 2x."""
        start = self.at
        self.signed()
        refuse.number_as_later_factor(self, start)
        self.emit(self.tokens[start], 2, "*")

    def signed(self) -> None:
        while self.next.kind == "\n":  # a line that ends with an operator continues
            self.take()
        with self.nested():
            if self.next.kind in ("+", "-"):
                sign = self.take()
                self.signed()
                if sign.kind == "-":
                    self.emit(sign, 1)
            elif self.next.kind == "√":
                self.root()
            else:
                self.power()

    def root(self) -> None:
        start, sign = self.at, self.take()
        if self.next.text == "[" and self.peek(2).text == "]" and self.peek(3).text == "{":
            raise sign.error(f"write x^(1/{self.peek(1).text}) for this root of x")
        self.open_ended(start)
        self.emit(sign, 1)
        self.exponent(start)

    def power(self) -> None:
        start, token = self.at, self.next
        if token.kind == "euler":
            self.at += 2
            self.open_ended(start)
            refuse.power_of_ten(self, start)
            self.emit(token, 1, "function", "exp")
        elif token.kind == "name":
            self.name()
        else:
            self.atom()
            self.exponent(start)

    def exponent(self, start: int) -> None:
        if self.next.kind == "°" and self.tokens[start].kind not in CALLS:
            self.emit(self.take(), 1)
        if self.next.kind == "^":
            sign = self.take()
            self.open_ended(start)
            self.emit(sign, 2)

    def open_ended(self, start: int) -> None:
        """An exponent or what is under a root. A bracket or a space must show where it ends."""
        inner = self.at
        if self.next.text == "{":  # as in LaTeX, and for superscripts
            self.bracketed()
        else:
            self.signed()
        closed = self.tokens[inner].kind in (*CLOSING, "\\frac")
        if not closed and self.factor_follows() and not self.next.spaced and self.next.kind != "√":
            cut, head = self.at, self.text(start, inner)
            while self.factor_follows() and not self.next.spaced:
                self.signed()
            short = f"{head}({self.text(inner, cut)}){self.text(cut)}"
            raise self.two_ways(start, f"{head}({self.text(inner)})", short)

    def name(self) -> None:
        start, token = self.at, self.take()
        is_function = token.name in self.names.functions
        if is_function and self.next.kind == "(":
            self.emit(token, len(self.bracketed(several=True)) + 1)
            self.exponent(start)
            return
        # Whether f(x + 1) is a product depends on what f is, which only `building` knows.
        like_call = self.next.kind == "(" and not self.next.spaced
        inside = (self.tokens[n].name for n in self.level(self.at + 1))
        self.emit(token, 0, "factor" if like_call and token.name not in inside else "name")
        self.exponent(start)
        if self.next.kind == "(" and is_function:
            power = self.text(start + 1)
            bracket = self.at
            self.bracketed(several=True)
            call = token.text + self.text(bracket)
            raise self.two_ways(start, call + power, f"{token.text}({call})")
        if self.next.kind == "(":
            refuse.bracket_after_value(self, start)

    def atom(self) -> None:
        token = self.next
        if token.kind == "unknown":
            raise self.names.unknown(token, self.peek(1))
        if token.kind in CALLS:
            self.call()
        elif token.kind in SIMPLE:
            self.emit(self.take(), 0)
        elif token.kind in CLOSING:
            self.bracketed()
        elif token.kind == "\\frac":
            self.take()
            for _ in ("numerator", "denominator"):
                if self.next.text != "{":
                    raise token.error("\\frac needs both parts in braces, as in \\frac{1}{2}")
                self.bracketed()
            self.emit(token, 2, "/")
        elif token.kind == "^":
            raise token.error("a power needs a number or a name before it")
        elif token.kind == ")" or (token.kind == "head" and token.spaced):
            raise token.error("a number or a name is missing here")
        else:
            raise self.unexpected()

    def bracketed(self, several: bool = False) -> list[int]:
        """Read what stands in brackets, and return the places of its commas."""
        opening, commas = self.take(), []
        self.open.append(opening.kind)
        self.sum()
        while several and self.next.kind == ",":
            commas.append(self.at)
            self.take()
            self.sum()
        if self.next.kind in ("end", ";", "\n", "head"):
            raise opening.error("this bracket is never closed")
        if self.next.kind != CLOSING[self.open.pop()]:
            refuse.decimal_comma(self)
            raise self.unexpected()
        self.take()
        if opening.kind == "|" and self.next.kind != "|" and self.factor_follows():
            refuse.paired_bars(self)
        if function := {"|": "abs", "⌊": "floor", "⌈": "ceil"}.get(opening.kind):
            self.emit(opening, 1, "function", function)
        return commas

    def call(self) -> None:
        start, function = self.at, self.take()
        base = self.set_aside() if function.kind == "log" else []
        caret = self.take() if self.next.kind == "^" else None
        power = self.set_aside() if caret else []
        argument, commas = self.at, []
        if self.next.kind == "(":
            commas = self.bracketed(several=not base)
        elif function.name in BRACKETS_OPTIONAL and self.next.kind in (*FACTORS, "-"):
            self.bare_argument(start)
        else:
            name = self.text(start, start + 1 + bool(base))
            value = f", or add {name}=1, for example, after the formula" * (not base)
            raise function.error(f"{name} is a function. Write {name}(x){value}")
        if function.name == "log" and len(commas) == 1:
            refuse.base_of_log(self, start, argument, commas[0])
        self.items += base
        if function.name == "log" and len(commas) + bool(base) == 1:
            self.emit(function, 2, "log")
        else:
            self.emit(function, len(commas) + 1)
        if caret:
            refuse.inverse_function(self, start, argument)
            self.items += power
            self.emit(caret, 2)

    def set_aside(self) -> list[Item]:
        """Read a function's base or exponent, which is needed only after its argument."""
        count = len(self.items)
        sign = self.take() if self.next.kind == "-" else None
        with self.nested():
            self.atom()
        if sign:
            self.emit(sign, 1)
        aside, self.items = self.items[count:], self.items[:count]
        return aside

    def bare_argument(self, start: int) -> None:
        """The 2x of sin 2x. It ends at + or −, or at the next function."""
        inner = self.at
        self.signed()
        while self.next.kind in (*SIMPLE, "√", "\\frac") and not self.next.spaced:
            self.next_factor()
        cut = self.at
        self.at += self.next.kind in ("*", "/")
        if self.next.kind not in CALLS and (self.at > cut or self.factor_follows()):
            self.signed()
            name, gap = self.text(start, inner), " " * self.tokens[cut].spaced
            short = f"{name}({self.text(inner, cut)}){gap}{self.text(cut)}"
            raise self.two_ways(start, f"{name}({self.text(inner)})", short)
        self.at = cut
