"""Refusals of what the grammar could read, but the writer may have meant in another way."""

from __future__ import annotations

from viz.formula.cursor import Cursor
from viz.formula.functions import FUNCTIONS
from viz.formula.typography import FRACTIONS


def decimal_comma(at: Cursor) -> None:
    """1,5 is a number in many countries."""
    if at.next.kind == "," and at.last.kind == at.peek(1).kind == "number":
        a, b = at.last.text, at.peek(1).text
        thousands = f", or {a}{b} if it marks thousands" * (len(b) == 3)
        raise at.next.error(f"a number cannot hold a comma. Write {a}.{b}{thousands}")


def number_as_later_factor(at: Cursor, start: int) -> None:
    """2½ may be a sum, and (x + 1)2 a power that lost its superscript when it was pasted."""
    before, first, factor = at.tokens[start - 1], at.tokens[start], at.text(start)
    kinds = [token.kind for token in at.tokens[start : at.at]]
    fraction = factor in FRACTIONS or kinds == ["\\frac", *["(", "number", ")"] * 2]
    if before.kind == "number" and fraction:
        raise at.two_ways(start - 1, f"({before.text} + {factor})", f"{before.text}*{factor}")
    if first.kind == "number" and (before.kind == "number" or "^" not in kinds):
        joined = f"{before.text}{factor} for one number"
        other = joined if before.kind == "number" else f"^{factor} for a power"
        raise first.error(f"an operator is missing. Write *{factor} to multiply, or {other}")


def power_of_ten(at: Cursor, start: int) -> None:
    """1e^-3 may mean 0.001. `start` is the place of the e."""
    before, exponent = at.tokens[start - 1], at.text(start + 2).strip("(){}")
    whole_and_negative = exponent.startswith("-") and exponent[1:].isdigit()
    if before.kind == "number" and not at.tokens[start].spaced and whole_and_negative:
        number = before.text
        raise at.two_ways(start - 1, f"{number}e{exponent}", f"{number}*{at.text(start)}")


def bracket_after_value(at: Cursor, start: int) -> None:
    """x(1 − x) is a product. In y(t) and x[i], a product would need no brackets."""
    inside = list(at.level(at.at + 1))
    end = (inside[-1] if inside else at.at) + 2
    signs = {at.tokens[n].kind for n in inside}
    needless = len(inside) == 1 if at.at > start + 1 else not signs & {"+", "-", "/", "\\frac"}
    raised = end < len(at.tokens) and at.tokens[end].kind == "^"
    name, left, bracket = at.tokens[start].text, at.text(start), at.text(at.at, end)
    if at.next.text == "[" and not at.next.spaced and at.at == start + 1:
        other = f"{name}_{{{bracket[1:-1]}}} for a name of its own"
    elif "," in signs or (at.next.text != "{" and needless and not raised):
        other = f"define {name}(x) = … as a function"
    else:
        return
    raise at.tokens[start].error(
        f"{name} is a single number. Write {left}*{bracket} to multiply, or {other}"
    )


def inverse_function(at: Cursor, start: int, argument: int) -> None:
    """sin⁻¹x is the inverse function, though sin²x is a power. `argument` is where it starts."""
    caret = next(n for n in range(start, argument) if at.tokens[n].kind == "^")
    exponent = at.text(caret + 1, argument).strip("(){}")
    if exponent.startswith("-"):
        name, inside = at.text(start, caret), at.text(argument)
        inside = inside if at.tokens[argument].kind == "(" else f"({inside})"
        power, inverse = f"{name}{inside}^({exponent})", f"arc{at.tokens[start].name}"
        if exponent == "-1" and inverse in FUNCTIONS:
            raise at.two_ways(start, inverse + inside, power)
        raise at.tokens[start].error(f"this may be an inverse function. Write {power} for a power")


def base_of_log(at: Cursor, start: int, bracket: int, comma: int) -> None:
    """In log(x, 2) the base is clear. Otherwise it is not: some programs put it first."""
    x, base = at.text(bracket + 1, comma), at.text(comma + 1, at.at - 1)
    before, after = at.tokens[comma - 1], at.tokens[comma + 1]
    if before.kind == after.kind == "number" and not after.spaced:
        raise at.two_ways(start, f"ln({x}.{base})", f"(ln({x})/ln({base}))")
    x_is_number, base_is_number = before.kind == "number" and x == before.text, base == after.text
    if x_is_number or not (base_is_number and after.kind == "number"):
        raise at.two_ways(start, f"(ln({x})/ln({base}))", f"(ln({base})/ln({x}))")


def paired_bars(at: Cursor) -> None:
    """The bar just read closed a pair. In |2|x| − 1|, it could also have opened one."""
    later = [n for n in at.level(at.at) if at.tokens[n].kind == "|"]
    could_close = sum(at.tokens[n - 1].kind not in ("+", "-", "*", "/", "^", ",") for n in later)
    if could_close > len(later) / 2:
        raise at.last.error("these bars can be paired in two ways. Write abs(…) for each pair")
