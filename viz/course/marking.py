"""Marking an exercise, with a sentence and never a traceback."""

from __future__ import annotations

import warnings

from viz.course.answers import NotAnswered, Wrong, described
from viz.course.exercises import EXERCISES


def check(exercise: str, answer: object, **given: object) -> None:
    """Print whether `answer` is right, and if it is not, what is wrong with it.

    Args:
        exercise: The notebook's number and the exercise's, as in "3.1".
        given: What the exercise needs from the notebook, such as its data.

    >>> check("3.1", 30)
    Not quite. The number of updates is too small (you have 30).
    Hint: The last batch is smaller than the others, but it makes an update too.
    >>> check("3.1", 35)
    Correct.
    """
    mark = EXERCISES.get(str(exercise))
    if mark is None:
        print(f"There is no exercise {exercise}. There are {', '.join(EXERCISES)}.")
        return
    try:
        if answer is None or answer is ...:
            raise NotAnswered
        with warnings.catch_warnings(action="ignore"):  # an overflow shows in the answer itself
            mark(answer, **given)
    except NotAnswered as reason:
        print(f"Not answered yet. {reason}".strip())
    except Wrong as wrong:
        print(f"Not quite. {wrong}", *[f"Hint: {hint}" for hint in wrong.hints], sep="\n")
    except Exception as error:
        print(
            f"This could not be checked: {described(error)}\n"
            "A name that the check uses may have changed. Run the cells above again, in order."
        )
    else:
        print("Correct.")
