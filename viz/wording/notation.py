"""How numbers, shapes and names are written, the same in every picture and sentence."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np


class Unknown:
    """A number that only a live page will know. Written down, it leaves a hole for the page."""

    __slots__ = ()

    def written(self, form: str, digits: int) -> str:
        raise NotImplementedError


def number(x: Any, digits: int = 4) -> str:
    """One number, to a few significant digits however small it is.

    >>> number(15.0), number(-0.70711), number(1.2341e-9), number(250000), number(np.nan)
    ('15', '−0.7071', '1.234e−9', '250000', 'NaN')
    """
    if isinstance(x, Unknown):
        return x.written("number", digits)
    x = float(np.asarray(x).item()) + 0.0  # adding zero turns −0 into 0
    whole = 10**digits <= abs(x) < 10 ** (digits + 3)
    mantissa, _, exponent = (f"{x:.0f}" if whole else f"{x:.{digits}g}").partition("e")
    text = f"{mantissa}e{int(exponent)}" if exponent else mantissa
    return text.replace("-", "−").replace("nan", "NaN").replace("inf", "∞")


def compact(x: Any, digits: int = 4) -> str:
    """Like `number`, but with fewer digits where it would be longer than −0.03333.

    >>> compact(-1 / 30), compact(-1 / 3000)
    ('−0.03333', '−0.00033')
    """
    if isinstance(x, Unknown):
        return x.written("compact", digits)
    texts = (number(x, n) for n in range(digits, 0, -1))
    return next((text for text in texts if len(text) <= digits + 4), number(x, 1))


def dimensions(shape: tuple[int, ...]) -> str:
    """A shape, as in `[4×3]`."""
    return f"[{'×'.join(map(str, shape))}]" if shape else "scalar"


def brief(x: Any, digits: int = 4) -> str:
    """A number as itself, and an array as its shape."""
    return dimensions(np.shape(x)) if np.ndim(x) else number(x, digits)


def is_short(x: Any) -> bool:
    """Whether it is a number, or a vector with few enough entries to write in an equation."""
    return np.ndim(x) == 0 or (np.ndim(x) == 1 and 1 < np.size(x) <= 4)


def entries(x: Any) -> str:
    """Like `brief`, but a short vector is written out.

    >>> entries(np.array([1, -0.5])), entries(np.zeros(5))
    ('(1, −0.5)', '[5]')
    """
    return f"({', '.join(number(y, 3) for y in x)})" if np.ndim(x) and is_short(x) else brief(x)


def factor(x: Any, digits: int = 4) -> str:
    """Like `brief`, but safe to put after an operator."""
    if isinstance(x, Unknown):
        return x.written("factor", digits)
    text = brief(x, digits)
    return f"({text})" if text.startswith("−") else text


def in_full(x: Any) -> str:
    """A number, or the corners of an array, with more digits."""
    if not np.ndim(x):
        return number(x, 8)
    cells: Any = {"all": lambda entry: number(entry).rjust(9)}
    return np.array2string(np.asarray(x), 100, threshold=36, edgeitems=2, formatter=cells)


def largest(x: Any) -> float:
    """The size of the largest finite entry."""
    sizes = np.abs(np.asarray(x, dtype=float))
    return float(sizes.max(initial=0.0, where=np.isfinite(sizes)))


def raised(n: int) -> str:
    """A superscript, as in W¹."""
    return str(n).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def lowered(*ns: int) -> str:
    """Subscripts.

    >>> "w" + lowered(1, 2), "w" + lowered(1, 12)
    ('w₁₂', 'w₁,₁₂')
    """
    text = ("," if max(ns) > 9 else "").join(map(str, ns))
    return text.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def counted(n: int, noun: str, plural: str = "") -> str:
    """`1 path`, but `2 paths`."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 4) -> str:
    """Items as a sentence lists them.

    >>> listed("abc"), listed("abcdefg")
    ('a, b and c', 'a, b, c and 4 more')
    """
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def printable(text: str) -> str:
    """`text` on one line, without the characters that XML forbids or that stand for holes."""
    return "".join(
        "\ufffd"
        if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" or c >= "\U00100000"
        else c
        for c in " ".join(text.split())
    )


def shortened(text: str, most: int) -> str:
    """`text` with its middle left out if it is long, since names often differ only at the end."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def columns(text: str) -> int:
    """How many columns of a terminal `text` fills."""
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


def table(rows: Sequence[Sequence[str]], gap: str = "  ") -> str:
    """Rows of text with their columns lined up."""
    widths = [max(map(columns, column)) for column in zip(*rows)]
    padded = ([cell + " " * (n - columns(cell)) for cell, n in zip(row, widths)] for row in rows)
    return "\n".join(gap.join(row).rstrip() for row in padded)
