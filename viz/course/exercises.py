"""The course's exercises. Each takes an answer, and raises `Wrong` unless it is right."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import autograd
import nn
from viz.course.answers import Wrong, numbers, parts
from viz.course.comparing import compare_functions, compare_numbers
from viz.wording.notation import number

Data = tuple[np.ndarray, np.ndarray]

NO_UPSTREAM = "That is the local derivative. Multiply it by the upstream gradient."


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


def two_accuracies(answer: object) -> None:
    true, predicted = [0, 1, 1, 0, 0, 0, 1, 0], [0, 1, 0, 1, 0, 0, 0, 1]
    right = np.array([nn.accuracy(predicted, true), nn.accuracy([0] * 8, true)])
    slips = {
        "Give a share from 0 to 1, not a percentage.": 100 * right,
        "That is how many are right. Divide by the number of examples.": 8 * right,
        "That is the share of mistakes. Accuracy counts the right predictions.": 1 - right,
    }
    names = ["the model's accuracy", "that of always predicting 0"]
    hint = "Count the places where the prediction equals the true class, and divide by 8."
    compare_numbers(answer, dict(zip(names, right)), slips, hint)


def softmax_without_overflow(answer: object) -> None:
    def after(shift: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
        return lambda z: np.exp(shift(z)) / np.exp(shift(z)).sum()

    logits = [[1004, 1008, 1003], [4, 8, 3], [-1002, -1000], [5000, 5001, 2000, 4999]]
    compare_functions(
        answer,
        ["the result"],
        lambda z: autograd.Tensor(z).softmax().data,
        [(np.array(z, float),) for z in logits],
        {
            "exp overflows here. Subtract a number from every logit first.": after(lambda z: z),
            "A fixed shift suits only logits near it. Take the shift from z itself.": after(
                lambda z: z - 1000
            ),
            "A logit far above the mean still overflows.": after(lambda z: z - z.mean()),
            "A logit far above the smallest still overflows.": after(lambda z: z - z.min()),
            "Dividing the logits changes softmax. Subtracting does not.": after(
                lambda z: z / z.max()
            ),
            "Divide by the sum, so that the results add up to 1.": lambda z: np.exp(z - z.max()),
        },
        "Shift the logits so that none is above 0, whatever their size. Then exp cannot overflow.",
    )


def xor_by_hand(answer: object) -> None:
    W, b, u = parts(answer, {"W": (2, 2), "b": (2,), "u": (2,)})
    X, xor = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
    hidden = np.maximum(X @ W + b, 0)
    hint = "Let one neuron count the inputs that are on, and the other fire only when both are."
    if np.allclose(np.maximum(X @ W.T + b, 0) @ u, xor):
        hint = "W is transposed. In X @ W, each column holds the weights of one neuron."
    elif not b.any():
        hint = "With no biases, two neurons that add the inputs both give straight lines."
    for x, h, right in zip(X, hidden, xor):
        if not np.isclose(h @ u, right):
            raise Wrong(
                f"For the input ({x[0]}, {x[1]}), the hidden neurons give {number(h[0])} and "
                f"{number(h[1])}. Then f is {number(h @ u, 6)}, and it should be {right}.",
                hint,
            )


def number_of_parameters(answer: object) -> None:
    def count(*sizes: int) -> int:
        return sum(p.size for p in nn.MLP(sizes, seed=0).parameters())

    right = count(64, 32, 10)
    slips = {
        "Those are the weights. Every neuron also has a bias.": right - 32 - 10,
        "The output neurons have biases too.": right - 10,
        "The hidden neurons have biases too.": right - 32,
        "Each neuron has its own bias, not each layer.": right - 32 - 10 + 2,
        "The inputs are not neurons, and have no biases.": right + 64,
        "To choose among ten digits, the head needs a neuron for each.": count(64, 32, 1),
        "An image of 8×8 pixels is 64 inputs.": count(8, 32, 10),
    }
    hint = "In each layer, every neuron has a weight for each of its inputs, and a bias."
    compare_numbers(answer, {"the count": right}, slips, hint)


def decay_that_underfits(
    answer: object,
    trained: Callable[[float], tuple[nn.Module, object]],
    decayed: nn.Module,
    train: Data,
    validation: Data,
) -> None:
    def errors(model: nn.Module) -> list[float]:
        return [float(np.mean((model.predict(x) - y) ** 2)) for x, y in (train, validation)]

    strength = numbers(answer, "the strength").item()
    if not 0 <= strength < 1e100:
        raise Wrong("the strength should be a positive number of ordinary size.")
    (seen, unseen), (good_seen, good_unseen) = errors(trained(strength)[0]), errors(decayed)
    found = f"Its MSE is {number(seen, 2)} in training and {number(unseen, 2)} in validation"
    if seen < good_seen and unseen > good_unseen:
        raise Wrong(
            f"the strength is too small. {found}, so it overfits.",
            "A model that underfits is poor on its training data too. Go the other way.",
        )
    if seen < good_seen or unseen <= 2 * good_unseen:
        raise Wrong(
            f"the strength is too small. {found}, and that should be over "
            f"{number(2 * good_unseen, 2)}.",
            "Strengths are best explored in factors of ten.",
        )


def radius_of_an_interval(answer: object, model: nn.Module, data: Data) -> None:
    signed = np.sort((model.predict(data[0]) - data[1]).ravel())
    errors, rank = np.sort(abs(signed)), math.ceil(0.9 * (len(signed) + 1))
    slips = {
        "Indices start at 0, so the k-th smallest error has index k − 1.": errors[rank],
        "The rank comes from n + 1, not n, and is rounded up.": errors[rank - 2],
        "np.quantile falls between two errors. Take one, by its rank.": np.quantile(errors, 0.9),
        "Sort the sizes of the errors, without their signs.": signed[rank - 1],
        "Use the errors themselves, not their squares.": errors[rank - 1] ** 2,
        "That is the interval's whole width. The radius is half of it.": 2 * errors[rank - 1],
    }
    hint = "Flatten the sizes of the errors, sort them, and take the ⌈0.9 (n + 1)⌉-th smallest."
    compare_numbers(answer, {"the radius": errors[rank - 1]}, slips, hint)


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


EXERCISES: dict[str, Callable[..., None]] = {
    "1.1": reverse_mode_by_hand,
    "1.2": backward_of_division,
    "2.1": gradient_of_a_line,
    "2.2": largest_learning_rate,
    "3.1": number_of_updates,
    "3.2": step_of_momentum,
    "4.1": two_accuracies,
    "4.2": softmax_without_overflow,
    "5.1": xor_by_hand,
    "5.2": number_of_parameters,
    "6.1": decay_that_underfits,
    "6.2": radius_of_an_interval,
    "7.1": rule_of_softsign,
    "7.2": velocity_of_a_throw,
}
