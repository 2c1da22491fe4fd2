"""Notebook 9: convolution and batch normalisation."""

from __future__ import annotations

import numpy as np

import nn
from viz.course.comparing import compare_functions, compare_numbers


def convolution(answer: object) -> None:
    def right(image: np.ndarray, weights: np.ndarray, stride: int = 1) -> np.ndarray:
        layer = nn.Conv2d(1, 1, weights.shape, stride, init="zeros")
        layer.weight.data = weights[..., None, None]
        return layer.predict(image[..., None])[..., 0]

    rng = np.random.default_rng(1)
    compare_functions(
        answer,
        ["the feature map"],
        right,
        [
            (rng.integers(0, 9, image).astype(float), rng.integers(-3, 5, (n, n)).astype(float))
            for image, n in [((3, 3), 2), ((4, 6), 3)]
        ],
        {
            "A filter of size k fits in n − k + 1 places. The last one is missing.": (
                lambda image, weights: right(image, weights)[:-1, :-1]
            ),
            "Mathematics flips the filter, but a network's convolution does not.": (
                lambda image, weights: right(image, weights[::-1, ::-1])
            ),
            "Rows and columns are exchanged. The row comes first.": (
                lambda image, weights: right(image, weights).T
            ),
            "Add the products up. Do not take their mean.": (
                lambda image, weights: right(image, weights) / weights.size
            ),
            "Multiply entry by entry, with *. The matrix product @ is another op.": (
                lambda image, weights: right(image, np.tile(weights.sum(1), (len(weights), 1)))
            ),
            "The filter moves one pixel at a time, so the windows overlap.": (
                lambda image, weights: right(image, weights, len(weights))
            ),
        },
        "For a k×k filter, entry [i, j] comes from the window image[i : i + k, j : j + k].",
    )


def size_of_a_convolution(answer: object) -> None:
    def sizes(inputs: int = 3, padding: int = 0, bias: bool = True) -> tuple[int, int]:
        layer = nn.Conv2d(inputs, 16, 5, padding=padding, bias=bias, seed=0)
        side = layer.predict(np.zeros((32, 32, inputs))).shape[0]
        return side, sum(p.size for p in layer.parameters())

    side, count = sizes()
    slips = {
        "A filter of size k fits in n − k + 1 places.": (side - 1, count),
        "With no padding, the filter must stay inside the image.": sizes(padding=2),
        "Those are the weights. Every filter also has a bias.": sizes(bias=False),
        "A filter has a 5×5 square of weights for each input channel.": sizes(inputs=1),
        "A filter has 5×5 weights for each input channel, and a bias.": sizes(1, bias=False),
        "That is one filter, and there are 16.": (side, count // 16),
        "All places share the same weights.": (side, count * side**2),
    }
    hint = "Count the places of a filter along one side. Then count the numbers in one filter."
    compare_numbers(answer, {"the width": side, "the count": count}, slips, hint)


def batch_normalisation(answer: object) -> None:
    def centred(X: np.ndarray, axis: int | None = 0) -> np.ndarray:
        return X - X.mean(axis, keepdims=True)

    compare_functions(
        answer,
        ["the result"],
        lambda X: nn.BatchNorm(X.shape[1])(X).data,
        [
            (np.array([[1.0, 10], [3, 50], [8, 30]]),),
            (np.array([[-2.0, 0, 7], [4, 9, 1], [1, 3, -5]]),),
            (np.array([[5.0, 0], [5, 4]]),),
        ],
        {
            "Each feature has its own mean and variance. Use axis=0.": (
                lambda X: centred(X, None) / np.sqrt(X.var() + 1e-5)
            ),
            "That is layer normalisation. Take the statistics over the examples, with axis=0.": (
                lambda X: centred(X, 1) / np.sqrt(X.var(1, keepdims=True) + 1e-5)
            ),
            "Divide by the square root of the variance.": lambda X: centred(X) / (X.var(0) + 1e-5),
            "Subtract the mean first.": lambda X: X / np.sqrt(X.var(0) + 1e-5),
            "The variance here divides by n, not by n − 1.": (
                lambda X: centred(X) / np.sqrt(X.var(0, ddof=1) + 1e-5)
            ),
            "A constant feature has a variance of 0. Add ε before you divide.": (
                lambda X: centred(X) / X.std(0)
            ),
        },
        "Follow the formula, with a mean and a variance for each column.",
    )
