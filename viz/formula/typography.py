"""Rewriting a formula in plain characters, whichever keyboard, PDF or LaTeX file it came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from viz.formula.errors import Source
from viz.formula.functions import function_named


def _forms(tag: str) -> str:
    """The characters that Unicode marks as this form of another one."""
    blocks = map(chr, [*range(0xA0, 0x2E5), *range(0x1D00, 0x2190), 0x2C7C, 0x2C7D])
    return "".join(c for c in blocks if unicodedata.decomposition(c).startswith(tag))


RAISED, LOWERED = _forms("<super>"), _forms("<sub>")
FRACTIONS = _forms("<fraction>").replace("⅟", "")

# Unicode's own normalisation handles the rest, such as full-width forms and maths italics.
SAME_AS = {
    **dict.fromkeys("×·⋅∙•∗✕⨯\u2062", "*"),
    **dict.fromkeys("−–—‐‑‒", "-"),
    **dict.fromkeys("÷∕⁄ᐟ", "/"),
    **dict.fromkeys("∣‖∥", "|"),
    **dict.fromkeys("\r\u2028\u2029", "\n"),
    **dict.fromkeys("′’", "'"),
    **{"ˆ": "^", "≔": "=", "←": "=", "、": ",", "。": ";", "˙": ".", "$": " ", "\u2061": " "},
}
GREEK = {
    spelling: unicodedata.lookup(f"greek {case} letter {name.replace('lambda', 'lamda')}")
    for name in re.findall(
        r"\w+",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
        "upsilon phi chi psi omega",
    )
    for spelling, case in [(name, "small"), (name.title(), "capital")]
}
ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "dot": "\u0307"}
COMMANDS = {
    **{"cdot": "*", "times": "*", "div": "/", "{": "{", "}": "}", "lbrack": "[", "rbrack": "]"},
    **{"lfloor": "⌊", "rfloor": "⌋", "lceil": "⌈", "rceil": "⌉", "ell": "l", "sqrt": " √"},
    **dict.fromkeys(["frac", "dfrac", "tfrac"], "\\frac"),
    **dict.fromkeys(["|", "vert", "lvert", "rvert", "lVert", "rVert"], "|"),
    **dict.fromkeys(["left", "right", "big", "bigl", "bigr", "Big", "Bigl", "Bigr", "!"], ""),
    **dict.fromkeys([*" ,;:()[]", "quad", "qquad", "displaystyle"], " "),
}


class Plain(NamedTuple):
    text: str
    positions: list[int]
    """Where each character stood in the source."""


def plain(source: Source) -> Plain:
    r"""The text with ordinary signs. Subscripts and fractions such as ½ stay as they are.

    >>> plain(Source("２×θⁿ⁻¹ − \\hat{y}\\cdot x₁", "formula")).text
    '2*θ^{n-1} - ŷ* x₁'
    """
    text, positions = source.text, list(range(len(source.text)))
    for pattern, rewrite in _REWRITES:
        pieces: list[str] = []
        moved: list[int] = []
        end = 0
        for match in re.finditer(pattern, text):
            try:
                new = rewrite(match)
            except ValueError as problem:
                raise source.error(positions[match.start()], str(problem)) from None
            pieces += [text[end : match.start()], new]
            moved += positions[end : match.start()] + [positions[match.start()]] * len(new)
            end = match.end()
        text, positions = "".join(pieces) + text[end:], moved + positions[end:]
    return Plain(text, positions)


def ordinary(text: str) -> str:
    """`text` with each character in its ordinary form."""
    letters = unicodedata.normalize("NFKC", "".join(SAME_AS.get(c, c) for c in text))
    return "".join(SAME_AS.get(c, c) for c in letters if unicodedata.category(c) != "Cf")


def _exponent(match: re.Match[str]) -> str:
    """A run of superscripts is one exponent."""
    run = ordinary(match[0]).strip()
    if re.search(r"\d\*\d", run):  # a raised dot
        raise ValueError(
            f"{match[0]} can be read in two ways. Write ^({run.replace('*', '.')}) or ^({run})"
        )
    inner_power = re.compile(r"(?<=[^\W\d]|\))(\d+)")
    if inner_power.search(run):
        power, product = inner_power.sub(r"^\1", run), inner_power.sub(r"*\1", run)
        raise ValueError(f"{match[0]} can be read in two ways. Write ^({power}) or ^({product})")
    if match[0][0].isspace() and match.string.startswith("√", match.end()):
        raise ValueError(f"this may be a root or a power. Write x^(1/{run}) for a root of x")
    return f"^{{{run}}}"


def _command(match: re.Match[str]) -> str:
    name, gap = match[1], match[2]
    if letter := GREEK.get(name.removeprefix("var")):
        return letter  # the space in `\Delta x` only ends the command
    if name in COMMANDS:
        return COMMANDS[name] + gap
    if function_named(name):
        return f" {name}" + " " * (not match.string.startswith("_", match.end()))
    raise ValueError(
        f"\\{name} is not among the LaTeX commands that are read. Write the formula with "
        "+ - * / ^, names and the functions that --help lists"
    )


def _upright(match: re.Match[str]) -> str:
    r"""`\mathrm{e}` is e, and `\operatorname{relu}` is `\relu`."""
    return f"\\{match[1]} " if function_named(match[1]) else match[1]


_REWRITES: list[tuple[str, Callable[[re.Match[str]], str]]] = [
    (r"#[^\n\r]*", lambda match: ""),
    (f" ?[{RAISED}](?:[{RAISED}]|(?: +|[/⁄∕ᐟ.˙·])(?=[{RAISED}]))*", _exponent),
    (f"[^{LOWERED}{FRACTIONS}]", lambda match: ordinary(match[0])),
    (r"\\(?:operatorname|mathrm|mathit|text)\s*\{\s*(\w+)\s*\}", _upright),
    (rf"\\(?!(?:{'|'.join(ACCENTS)})\b)([A-Za-z]+|.)( *)", _command),
    (
        rf"\\({'|'.join(ACCENTS)})(?: *\{{ *(\w) *\}}| +(\w))",
        lambda match: unicodedata.normalize("NFC", (match[2] or match[3]) + ACCENTS[match[1]]),
    ),
]
