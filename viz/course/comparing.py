"""Which part of an answer is wrong, in which direction, and which slip would explain it.

A *slip* is a hint, with the answer that a student who needs it would give.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from viz.course.answers import NotAnswered, Wrong, call_text, numbers, parts, result_of
from viz.wording.notation import number

Parts = Sequence[np.ndarray]
Agree = Callable[[np.ndarray, np.ndarray], np.ndarray]

LOST_SIGN = "The size is right, but the sign is not. Look for a lost minus sign."
NO_UPSTREAM = "That is the local derivative. Multiply it by the upstream gradient."
SWAPPED = "The parts are right, but they are in the wrong order."


def close(found: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.isclose(found, right, rtol=1e-5, atol=1e-9, equal_nan=True)


def close_or_rounded(found: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A typed number may be rounded, if it keeps two digits and is not a whole number."""
    _, digits, exponent = Decimal(repr(found.item())).normalize().as_tuple()
    rounded = isinstance(exponent, int) and exponent < 0 and len(digits) >= 2
    slack = 0.5001 * 10.0 ** int(exponent) if rounded else 1e-7 * abs(right)
    return np.asarray(abs(found - right) <= slack)


def compare_numbers(
    answer: object,
    right: Mapping[str, float],
    slips: Mapping[str, ArrayLike],
    hint: str,
    agree: Agree = close_or_rounded,
) -> None:
    """Raise `Wrong` unless each named part of `answer` is right. `hint` is for unknown slips."""
    found = parts(answer, dict.fromkeys(right, ()))
    wanted = [np.array(x, float) for x in right.values()]
    if problems := _problems([*right], found, wanted, agree):
        slipped = {text: [[*np.atleast_1d(x)]] for text, x in slips.items()}
        raise Wrong(problems, *_hints([found], [wanted], slipped, agree) or [hint])


def compare_functions(
    function: object,
    names: Sequence[str],
    right: Callable[..., object],
    cases: Sequence[Sequence[object]],
    slips: Mapping[str, Callable[..., object]],
    hint: str,
) -> None:
    """Raise `Wrong` unless `function` gives what `right` does, for the arguments of every case."""

    def in_parts(f: Callable[..., object], case: Sequence[object]) -> Parts:
        result = f(*case)
        return [np.array(x, float) for x in (result if isinstance(result, tuple) else [result])]

    found: list[Parts] = []
    wanted = [in_parts(right, case) for case in cases]
    for case, expected in zip(cases, wanted):
        result = result_of(function, case, hint)
        if result is None and not found:
            raise NotAnswered("The function returns None.")
        try:
            found.append(parts(result, {name: x.shape for name, x in zip(names, expected)}))
        except Wrong as wrong:
            others = {text: in_parts(f, case) for text, f in slips.items()}
            hints = _hints_by_shape(result, expected, others)
            raise Wrong(f"For {call_text(function, case)}:\n{wrong}", *hints or [hint]) from None
    for case, got, expected in zip(cases, found, wanted):
        if problems := _problems(names, got, expected, close):
            slipped = {text: [in_parts(f, case) for case in cases] for text, f in slips.items()}
            hints = _hints(found, wanted, slipped, close) or [hint]
            raise Wrong(f"For {call_text(function, case)}:\n{Wrong(problems)}", *hints)


def _problems(names: Sequence[str], found: Parts, wanted: Parts, agree: Agree) -> str:
    """A sentence on every part, or nothing if all are right."""
    said, all_right = [], True
    for name, got, right in zip(names, found, wanted):
        wrong = np.flatnonzero(~agree(got, right))
        if not wrong.size:
            said.append(f"{name} is right")
            continue
        all_right, entry = False, wrong[0]
        index = ", ".join(map(str, np.unravel_index(entry, got.shape)))
        x, place = got.flat[entry], f"{name}, at [{index}]," if index else name
        direction = "too large" if x > right.flat[entry] else "too small"
        said.append(
            f"{place} is {direction if np.isfinite(x) else 'not finite'} (you have {number(x, 6)})"
        )
    return "" if all_right else "; ".join(said) + "."


def _hints(
    found: Sequence[Parts],
    wanted: Sequence[Parts],
    slips: Mapping[str, Sequence[Parts]],
    agree: Agree,
) -> list[str]:
    """For each wrong part, the first slip that gives it in every case, so not by chance."""

    def gives(cases: Sequence[Parts], part: int) -> bool:
        pairs = [(got[part], other[part]) for got, other in zip(found, cases)]
        return all(a.shape == b.shape and agree(a, b).all() for a, b in pairs)

    every = range(len(wanted[0]))
    if all(gives([case[::-1] for case in wanted], part) for part in every):
        return [SWAPPED]
    slips = {**slips, LOST_SIGN: [[-x for x in case] for case in wanted]}
    hints = [
        next((text for text, cases in slips.items() if gives(cases, part)), "")
        for part in every
        if not gives(wanted, part)
    ]
    return [*dict.fromkeys(filter(None, hints))]


def _hints_by_shape(result: object, wanted: Parts, slips: Mapping[str, Parts]) -> list[str]:
    """For each wrong part of a result that has a wrong shape, the first slip that gives it."""

    def gives(part: np.ndarray, found: object) -> bool:
        try:
            return bool(close(numbers(found, "", part.shape), part).all())
        except Wrong:
            return False

    given = [result] if len(wanted) == 1 else result
    if not isinstance(given, list | tuple) or len(given) != len(wanted):
        return []
    hints = [
        next((text for text, slipped in slips.items() if gives(slipped[i], found)), "")
        for i, found in enumerate(given)
        if not gives(wanted[i], found)
    ]
    return [*dict.fromkeys(filter(None, hints))]
