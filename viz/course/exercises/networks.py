"""Notebooks 4 to 6: classification, networks and training them well."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import autograd
import nn
from viz.course.answers import Wrong, numbers, parts
from viz.course.comparing import compare_functions, compare_numbers
from viz.wording.notation import number

Data = tuple[np.ndarray, np.ndarray]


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
