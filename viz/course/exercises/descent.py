"""Notebooks 1 to 3: graphs, gradient descent and optimisers."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import autograd
from viz.course.comparing import NO_UPSTREAM, compare_functions, compare_numbers


def reverse_mode_by_hand(answer: object) -> None:
    p, q = autograd.grad(lambda p, q: p * q * (p * q + p), argnums=(0, 1))(2, 3)
    slips = {
        "p is used twice, by r and by s. Add both contributions.": (14 * 3, q),
        "r is used twice, by t and by s. It needs both before it passes anything on.": (30, 16),
        "r also goes straight into t. Add that contribution to the one from s.": (24, 12),
        "Those are the local derivatives of r. Multiply each by the gradient of r.": (3, 2),
    }
    hint = "Find the gradient of s first, then that of r, which has two contributions."
    compare_numbers(answer, {"∂t/∂p": p, "∂t/∂q": q}, slips, hint)


def backward_of_division(answer: object) -> None:
    compare_functions(
        answer,
        ["the contribution to x", "the contribution to y"],
        lambda g, x, y: tuple(autograd.vjp(lambda x, y: x / y, x, y)[1](g)),
        [(5.0, 3.0, 4.0), (-2.0, 7.0, 0.5), (0.3, -1.5, -6.0)],
        {
            NO_UPSTREAM: lambda g, x, y: (1 / y, -x / y**2),
            f"{NO_UPSTREAM} Then check its sign.": lambda g, x, y: (1 / y, x / y**2),
            "The derivative of 1/y is −1/y².": lambda g, x, y: (g / y, -g * x / y),
            "x is a constant factor in ∂z/∂y, so it stays.": lambda g, x, y: (g / y, -g / y**2),
            "That is the rule for a product, and z is x · y⁻¹.": lambda g, x, y: (g * y, g * x),
        },
        "Each contribution is the upstream gradient times a local derivative of x / y.",
    )


def gradient_of_a_line(answer: object, x: np.ndarray, y: np.ndarray) -> None:
    right = autograd.grad(lambda m, b: np.mean((m * x + b - y) ** 2), argnums=(0, 1))

    def times(factor: float) -> Callable[[float, float], object]:
        return lambda m, b: tuple(factor * part for part in right(m, b))

    compare_functions(
        answer,
        ["∂E/∂m", "∂E/∂b"],
        right,
        [(1.5, -2.0), (3.0, 1.0), (-0.5, 8.0)],
        {
            "The derivative of a square has a factor 2.": times(1 / 2),
            "The loss is a mean, not a sum, and so is its gradient.": times(len(x)),
            "Take the mean, not the sum, and keep the factor 2.": times(len(x) / 2),
            "The sign is lost. The error is f − y, not y − f.": times(-1),
            "The prediction is m·x + b. Its b is missing.": lambda m, b: right(m, 0.0),
            "f moves x times as fast as m, so each error is multiplied by its x.": (
                lambda m, b: (right(m, b)[1],) * 2
            ),
        },
        "Start from the errors m·x + b − y, and take the mean last.",
    )


def largest_learning_rate(answer: object, x: np.ndarray) -> None:
    limit = 1 / np.mean(x**2)
    compare_numbers(
        answer,
        {"the limit": limit},
        {
            "The derivative of a square has a factor 2.": 2 * limit,
            "That rate reaches the best m in one step. Larger ones can still settle.": limit / 2,
            "Square x first, and then take the mean.": 1 / np.mean(x) ** 2,
            "The loss is a mean, not a sum.": limit / len(x),
        },
        "Below the limit the loss falls with each step, and above it the loss rises. Find a rate "
        "of each kind, and try the one halfway between them.",
        agree=lambda found, right: np.asarray(abs(found - right) <= 0.01 * abs(right)),
    )


def number_of_updates(answer: object) -> None:
    last_batch = "The last batch is smaller than the others, but it makes an update too."
    slips = {
        last_batch: 5 * (50 // 8),
        "Count the whole batches in one epoch first. There is no part of an update.": 5 * 50 / 8,
        "A batch never holds examples of two epochs.": math.ceil(5 * 50 / 8),
        "That is one epoch, and there are five.": math.ceil(50 / 8),
        "There is one update for each batch, not for each example.": 5 * 50,
    }
    right = {"the number of updates": 5 * math.ceil(50 / 8)}
    compare_numbers(answer, right, slips, "Each batch makes one update. How many has an epoch?")


def step_of_momentum(answer: object) -> None:
    def stepping(velocity: Callable[..., float]) -> Callable[..., object]:
        return lambda p, v, g, lr, beta: (p - lr * velocity(v, g, beta), velocity(v, g, beta))

    compare_functions(
        answer,
        ["the new p", "the new v"],
        stepping(lambda v, g, beta: beta * v + g),
        [(2.0, 0.5, 3.0, 0.1, 0.9), (-1.0, -4.0, 1.5, 0.01, 0.5), (0.3, 0.0, -2.0, 0.5, 0.99)],
        {
            "Update the velocity first, and step with the new one.": (
                lambda p, v, g, lr, beta: (p - lr * v, beta * v + g)
            ),
            "Step with the velocity, not with the gradient.": (
                lambda p, v, g, lr, beta: (p - lr * g, beta * v + g)
            ),
            "The step goes against the velocity. Look for a lost minus sign.": (
                lambda p, v, g, lr, beta: (p + lr * (beta * v + g), beta * v + g)
            ),
            "Some books keep the learning rate inside the velocity. The table does not.": (
                lambda p, v, g, lr, beta: (p + beta * v - lr * g, beta * v - lr * g)
            ),
            "That is a fading mean, as in Adam. Momentum adds the whole gradient.": stepping(
                lambda v, g, beta: beta * v + (1 - beta) * g
            ),
            "The old velocity fades: multiply it by beta.": stepping(lambda v, g, beta: v + g),
        },
        "The table has two equations for momentum: one for the velocity, and one for the step.",
    )
