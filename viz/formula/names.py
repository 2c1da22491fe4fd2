"""What each word of a formula stands for: a value, a function, or several side by side.

A word becomes tokens of these kinds:

    head      the name before `=`, with its parameters if it has any, each of kind "parameter"
    name      a name that has a definition, or is a parameter
    constant  π
    euler     the e of e^x
    function  a built-in function
    log       a logarithm with a subscript, which follows as a token of its own
    unknown   none of these
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from viz.formula.errors import FormulaError
from viz.formula.functions import BRACKETS_OPTIONAL, FUNCTIONS, function_named
from viz.formula.spellings import Spellings, label
from viz.formula.tokens import SUBSCRIPT, Token
from viz.formula.typography import LOWERED, ordinary

LONGEST_PRODUCT = 40
"""A longer word is never taken for names side by side."""
LOG_WITH_BASE = re.compile(rf"[Ll]og(?:_\{{(\w+)\}}|_(\d+|[^\W\d])|([{LOWERED}]+))")


def with_heads(found: Sequence[Token]) -> list[Token]:
    """The tokens, with each `y =` and `f(x, y) =` marked."""
    marked = list(found)
    kinds = "".join({"word": "w"}.get(x.kind, x.kind if x.kind in "(,)=" else " ") for x in found)
    for head in re.finditer(r"w(\((w(,w)*)?\))?=", kinds):
        for n in range(*head.span()):
            if found[n].kind == "word":
                kind = "parameter" if n > head.start() else "head"
                marked[n] = found[n]._replace(kind=kind, name=label(found[n].text))
    return marked


class Vocabulary:
    """The names that a formula and its values define."""

    def __init__(self, found: Sequence[Token]) -> None:
        self.functions = {
            x.name for x, after in pairwise(found) if (x.kind, after.kind) == ("head", "(")
        }
        self.spellings = Spellings(x.text for x in found if x.kind in ("head", "parameter"))
        self.find = self.spellings.find

    def read(self, found: Sequence[Token]) -> list[Token]:
        """The tokens, with each word replaced by what it stands for."""
        result: list[Token] = []
        for token, after in zip(found, [*found[1:], found[-1]]):
            if token.kind != "word":
                result.append(token)
                continue
            words = self.split(token, after.kind)
            for n, word in enumerate(words):
                piece = token._replace(text=word, spaced=token.spaced and n == 0)
                result += self.meaning(piece, after.kind if n == len(words) - 1 else "word")
        return result

    def meaning(self, token: Token, after: str) -> list[Token]:
        word = token.text
        function = function_named(label(word).replace("log_", "log") if "log" in word else word)
        built_in = function or word in ("pi", "π")
        name = None if built_in and label(word) not in self.spellings.labels else self.find(word)
        if function and (not name or (after == "(" and name not in self.functions)):
            return [token._replace(kind="function", name=function)]
        if name:
            return [token._replace(kind="name", name=name)]
        if log := LOG_WITH_BASE.fullmatch(word):
            base = ordinary(log[log.lastindex or 0])
            if base == "e" and not self.find("e"):
                return [token._replace(kind="function", name="ln")]
            index = token._replace(kind="number", text=base, spaced=False)
            if not (base.isascii() and base.isdigit()):
                index = self.meaning(index, "word")[0]
            return [token._replace(kind="log", text="log_", name="log"), index]
        if word in ("pi", "π"):
            return [token._replace(kind="constant")]
        return [token._replace(kind="euler" if (word, after) == ("e", "^") else "unknown")]

    def is_known(self, word: str, after: str, token: Token) -> bool:
        return self.meaning(token._replace(text=word), after)[0].kind != "unknown"

    def split(self, token: Token, after: str) -> list[str]:
        """`wx` is w times x, if those have values and `wx` has none."""
        word = token.text
        if self.is_known(word, after, token) or len(word) > LONGEST_PRODUCT:
            return [word]
        ways: dict[int, list[list[str]]] = {len(word): [[]]}  # at most two, from each place
        for start in reversed(range(len(word))):
            ways[start] = [
                [word[start:end], *rest]
                for end in range(start + 1, len(word) + 1)
                if ways[end] and self.is_factor(word[start:end], word[end:], after, token)
                for rest in ways[end]
            ][:2]
        if len(ways[0]) > 1:
            first, second = (" ".join(way) for way in ways[0])
            raise token.error(f"{word} can be read in two ways. Write {first} or {second}")
        # With no way, a subscript still ends a name, so that the error can tell which is unknown.
        return ways[0][0] if ways[0] else re.findall(rf".+?(?:(?:{SUBSCRIPT})'*|$)", word)

    def is_factor(self, piece: str, rest: str, after: str, token: Token) -> bool:
        if not piece[0].isalpha() or piece[0] in LOWERED:
            return False
        kind = self.meaning(token._replace(text=piece), "word" if rest else after)[0].kind
        if kind in ("function", "log") and rest:  # sinθ and log₂x, but `cost` is not cos t
            return bool(re.search(SUBSCRIPT, piece)) or not rest[0].isascii()
        return kind != "unknown"

    def unknown(self, token: Token, after: Token) -> FormulaError:
        """Why a word means nothing, and the likeliest repairs."""
        word, name = token.text, label(token.text)
        if token.source.origin == "values":
            return token.error("give each value as a name and a number, as in x=3")
        if name.endswith("'") and self.find(name.rstrip("'")):
            return token.error(
                f"{name} has no value. Derivatives are printed without being asked for, so make "
                f"{name.rstrip(chr(39))} the last formula; or add {name}=1 if it is an input"
            )
        repairs = "".join(f", or write {x}" for x in self.other_spellings(word))
        if after.kind == "(" and not after.spaced and not repairs:
            if name.isascii() and (near := difflib.get_close_matches(name.lower(), FUNCTIONS, 1)):
                return token.error(f"there is no function {name}. Did you mean {near[0]}?")
            return token.error(
                f"{name} is not defined. Add {name}=1, for example, after the formula to multiply "
                f"by it, or define {name}(x) = … first. --help lists the built-in functions"
            )
        return token.error(
            f"{name} has no value. Add {name}=1, for example, after the formula{repairs}"
        )

    def other_spellings(self, word: str) -> Iterator[str]:
        if word in ("Σ", "Π"):
            yield "the terms out, as in x1 + x2 or x1 * x2"
        if word == "e":
            yield "exp(1) for Euler's number"
        if (power := re.fullmatch(r"(.+?)([0-9]+)", word)) and self.find(power[1]):
            yield f"{power[1]}^{power[2]} for a power"  # pasting from a PDF loses superscripts
        for function in sorted(BRACKETS_OPTIONAL):
            call = re.fullmatch(rf"(.*?){function}([0-9]*)(.*)", word)
            if call and (call[2] or call[3]) and all(self.find(x) for x in call.group(1, 3) if x):
                yield f"{call[1]} {function}({call[2]}{call[3]})".strip()
