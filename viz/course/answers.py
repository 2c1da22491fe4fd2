"""Reading a student's answer, in whatever form it comes."""

from __future__ import annotations

import copy
import re
import traceback
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from autograd import Tensor, Value
from viz.wording.notation import counted, dimensions, listed


class NotAnswered(Exception):
    """The exercise is still blank."""


class Wrong(Exception):
    """What is wrong with an answer, and hints towards the right one."""

    def __init__(self, problem: str, *hints: str) -> None:
        # A sentence that starts with a symbol, such as b, keeps its case.
        super().__init__(re.sub("^the ", "The ", problem))
        self.hints = hints


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _plain(x: object, name: str) -> object:
    """Nested lists of floats."""
    if isinstance(x, Value | Tensor):
        x = x.data
    if isinstance(x, np.ndarray | np.generic):
        x = x.tolist()
    if isinstance(x, list | tuple):
        return [_plain(entry, name) for entry in x]
    if x is None or x is ...:
        raise Wrong(f"{name} is not filled in.")
    if isinstance(x, str):
        raise Wrong(f"{name} is text. Write it as a number, without quotes.")
    if isinstance(x, bool) or not isinstance(x, Real):
        raise Wrong(f"{name} should be made of numbers, but its type is {type(x).__name__}.")
    return float(x)


def numbers(x: object, name: str, shape: tuple[int, ...] = ()) -> np.ndarray:
    """`x` as an array of this shape. A row, a column and a flat list are all the same."""
    try:
        array = np.array(_plain(x, name))
    except ValueError:
        raise Wrong(f"{name} has rows of different lengths.") from None
    except OverflowError:
        raise Wrong(f"{name} is far too large.") from None
    if array.squeeze().shape != tuple(n for n in shape if n != 1):
        wanted, found = _size(shape), _size(array.squeeze().shape)
        raise Wrong(f"{name} should be {wanted}, but it is {found}.")
    return array.reshape(shape)


def _size(shape: tuple[int, ...]) -> str:
    if len(shape) > 1:
        return f"a {dimensions(shape).strip('[]')} array"
    return counted(shape[0], "number") if shape else "a single number"


def parts(answer: object, shapes: Mapping[str, tuple[int, ...]]) -> list[np.ndarray]:
    """The parts of an answer, given the name and the shape of each."""
    if isinstance(answer, Tensor | np.ndarray) and len(shapes) > 1:
        answer = np.squeeze(np.array(_plain(answer, "the answer"))).tolist()
    found = [answer] if len(shapes) == 1 else answer
    if not isinstance(found, list | tuple) or len(found) != len(shapes):
        raise Wrong(
            f"the answer should have {len(shapes)} parts, in round brackets and in this order: "
            f"{listed([*shapes])}."
        )
    return [numbers(x, name, shape) for x, (name, shape) in zip(found, shapes.items())]


def call_text(function: object, arguments: Sequence[object]) -> str:
    """A call as the student can type it, to see the result."""
    shown = [f"np.array({x.tolist()})" if isinstance(x, np.ndarray) else repr(x) for x in arguments]
    name = getattr(function, "__name__", "")
    return f"{name if name.isidentifier() else 'f'}({', '.join(shown)})"


def result_of(function: object, arguments: Sequence[object], *hints: str) -> object:
    """What the student's function returns. It gets copies, so it may change its arguments."""
    return called(function, copy.deepcopy(arguments), call_text(function, arguments), *hints)


def called(function: object, arguments: Sequence[object], call: str, *hints: str) -> Any:
    """Run the student's code. If it fails, say so with its line, and with `call` as its name."""
    if not callable(function):
        raise Wrong("the check needs the function itself. Give its name, without calling it.")
    try:
        return function(*arguments)
    except Exception as error:
        lines = [frame.line for frame in traceback.extract_tb(error.__traceback__)[1:2]]
        place = "".join(f"\n    {line}" for line in lines if line)
        raise Wrong(f"{call} raised {described(error)}{place}", *hints) from None
