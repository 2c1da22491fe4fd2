"""Running a function every way that it can go, where it asks about numbers not known yet."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from viz.live.program import NotLive, Program

FIRST_HOLE, MOST_HOLES = 0x100000, 0xFFFE
"""A hole is one character of Unicode's last private plane, which `printable` keeps out of names."""
MOST_CASES = 2000
MOST_RUNS = 40_000


class Cases:
    """The holes and the forks in all that has been written about one program's numbers."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._holes: dict[tuple[int, str, int], str] = {}
        self._questions: dict[int, int] = {}
        self._answers: dict[int, bool] = {}
        self._runs = 0

    def hole(self, slot: int, form: str, digits: int) -> str:
        """The character that the page replaces by a slot's number, in a form from `holes.js`."""
        if len(self._holes) == MOST_HOLES:
            raise NotLive("it has too many numbers")
        return self._holes.setdefault((slot, form, digits), chr(FIRST_HOLE + len(self._holes)))

    def answer(self, slot: int) -> bool:
        """A question that is new on this run is answered yes, and later, on another run, no."""
        return self._answers.setdefault(slot, True)

    def explore(self, write: Callable[[], Any]) -> Any:
        """What `write` returns, or a tree of forks if that depends on the numbers."""
        limit = min(self._runs + MOST_CASES, MOST_RUNS)

        def given(answers: dict[int, bool]) -> Any:
            self._runs, self._answers = self._runs + 1, dict(answers)
            if self._runs > limit:
                raise NotLive("its picture and captions have too many cases")
            tree, path = write(), list(self._answers.items())
            for n in reversed(range(len(answers), len(path))):
                slot = path[n][0]
                other = given({**dict(path[:n]), slot: False})
                tree = tree if tree == other else self._fork(slot, tree, other)
            return tree

        return given({})

    def _fork(self, slot: int, yes: Any, no: Any) -> dict[str, Any]:
        return {
            "fork": self._questions.setdefault(slot, len(self._questions)),
            "yes": yes,
            "no": no,
        }

    @property
    def slots(self) -> list[int]:
        """Those that the page has to compute."""
        return [*self._questions, *[slot for slot, _, _ in self._holes]]

    def packed(self, place: Mapping[int, int]) -> dict[str, Any]:
        """For `holes.js`, with the page's `place` for each slot."""
        return {
            "holes": [(place[slot], form, digits) for slot, form, digits in self._holes],
            "questions": [place[slot] for slot in self._questions],
        }
