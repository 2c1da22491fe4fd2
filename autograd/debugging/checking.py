"""Gradients by finite differences, and a check of ours against them."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.graph.modes import no_grad
from autograd.graph.recording import leaf
from autograd.graph.tensor import as_floats
from autograd.transforms import trees
from autograd.transforms.derivatives import Argnums, Function, chosen, grad, plain


def numerical_grad(f: Function, argnums: Argnums = 0, step: float = 1e-6) -> Function:
    """Like `grad`, but by (f(x + h) − f(x − h)) / 2h in float64: two calls for every entry.

    h is `step`, times |x| where that is above 1.

    >>> round(numerical_grad(lambda x: x * x)(3.0), 6)
    6.0
    """

    def gradient(*args: Any, **kwargs: Any) -> Any:
        positions = chosen(args, argnums)
        given = [args[i] for i in positions]
        numbers = [isinstance(plain(x), int | float) for x in trees.leaves(given)]
        points = [as_floats(plain(x), np.float64) for x in trees.leaves(given)]

        def evaluate() -> float:
            nodes = [leaf(x.item() if number else x) for x, number in zip(points, numbers)]
            moved = dict(zip(positions, trees.with_leaves(given, nodes)))
            with no_grad():
                result = plain(f(*[moved.get(i, x) for i, x in enumerate(args)], **kwargs))
            if np.size(result) != 1:
                raise ValueError(
                    f"a gradient needs a function that returns one number, not shape "
                    f"{np.shape(result)}. Reduce it with .sum() or .mean()"
                )
            return np.asarray(result).item()

        slopes = [np.zeros_like(x) for x in points]
        for x, slope in zip(points, slopes):
            for entry, centre in list(np.ndenumerate(x)):
                h = step * max(1.0, abs(float(centre)))
                x[entry] = centre + h
                above = evaluate()
                x[entry] = centre - h
                slope[entry] = (above - evaluate()) / (2 * h)
                x[entry] = centre
        found = trees.with_leaves(given, [s.item() if n else s for s, n in zip(slopes, numbers)])
        return found[0] if isinstance(argnums, int) else tuple(found)

    return gradient


def check_grad(
    f: Function, *args: Any, argnums: Argnums | None = None, rtol: float = 1e-4, atol: float = 1e-6
) -> bool:
    """Compare `grad(f)` with `numerical_grad(f)` at `args`, by default for every argument.

    It returns True, or raises AssertionError with the input and entry that disagree most.

    >>> check_grad(lambda x: np.sum(np.sin(x)), np.array([1.0, 2.0]))
    True
    """
    positions = chosen(args, range(len(args)) if argnums is None else argnums)
    args = trees.map_leaves(plain, args)
    ours = trees.leaves(grad(f, positions)(*args))
    measured = trees.leaves(numerical_grad(f, positions)(*args))
    names = [path for i in positions for path in trees.paths(args[i], f"argument {i}")]
    problems = []
    for name, got, expected in zip(names, map(np.asarray, ours), map(np.asarray, measured)):
        with np.errstate(all="ignore"):
            error = np.abs(got - expected)
            wrong = ~(error <= atol + rtol * np.abs(expected)) | np.isinf(expected)
        if wrong.any():
            worst = np.unravel_index(np.argmax(np.where(wrong, error, -1)), wrong.shape)
            entry = f", entry {list(map(int, worst))}" if worst else ""
            problems.append(
                f"{name}{entry}: the rules give {got[worst]:.8g} but finite differences give "
                f"{expected[worst]:.8g}, a difference of {error[worst]:.3g} "
                f"({wrong.sum()} of {wrong.size} entries disagree)"
            )
    if problems:
        advice = "Look for a wrong rule, a use of .data or .detach(), or a kink at this point"
        raise AssertionError("\n".join([*problems, advice]))
    return True
