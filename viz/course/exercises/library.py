"""Notebook 7: the engine as a library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import autograd
import nn
from viz.course.answers import Wrong, parts
from viz.course.comparing import NO_UPSTREAM, compare_functions
from viz.wording.notation import number


def rule_of_softsign(answer: object) -> None:
    def softsign(x: Any) -> Any:
        return x / (1 + abs(x))

    points = [(2.0, 0.5), (-3.0, -2.0), (0.5, 0.0), (np.array([2.0, -1.0]), np.array([-3.0, 4.0]))]
    compare_functions(
        answer,
        ["the contribution"],
        lambda g, out, x: autograd.vjp(softsign, x)[1](g)[0],
        [(g, softsign(x), x) for g, x in points],
        {
            NO_UPSTREAM: lambda g, out, x: 1 / (1 + abs(x)) ** 2,
            "That holds only for x ≥ 0. Keep the absolute value.": (
                lambda g, out, x: g / (1 + x) ** 2
            ),
            "The denominator depends on x too. Use the quotient rule.": (
                lambda g, out, x: g / (1 + abs(x))
            ),
            "That is the rule of tanh.": lambda g, out, x: g * (1 - out**2),
        },
        "Use the quotient rule, once for x > 0 and once for x < 0. Then write one formula for "
        "both, so that it works on arrays.",
    )


def velocity_of_a_throw(answer: object, throw: Callable[[np.ndarray], np.ndarray]) -> None:
    if isinstance(answer, nn.Minimum):
        raise Wrong("That is the whole result of nn.minimize.", "The velocity is its .x.")
    velocity = np.array(parts(answer, {"the horizontal speed": (), "the vertical speed": ()}))
    across, up = miss = throw(velocity) - [20, 3]
    if not np.linalg.norm(miss) < 0.01:
        without_air = np.linalg.norm(2 * velocity - [0, 2 * 9.81] - [20, 3]) < 1
        raise Wrong(
            f"the ball ends {number(abs(across), 3)} m too {'far' if across > 0 else 'short'} and "
            f"{number(abs(up), 3)} m too {'high' if up > 0 else 'low'}.",
            "That would be close with no air. " * bool(without_air)
            + "Minimise the squared distance from throw(velocity) to (20, 3).",
        )
