"""Notebook 10: bigrams, recurrence and attention."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import autograd
import nn
from viz.course.comparing import compare_functions


def bigrams_by_counting(answer: object) -> None:
    def counts(ids: np.ndarray, size: int) -> np.ndarray:
        return np.eye(size)[ids[:-1]].T @ np.eye(size)[ids[1:]]

    def by_row(table: np.ndarray) -> np.ndarray:
        return table / table.sum(axis=1, keepdims=True)

    compare_functions(
        answer,
        ["the table"],
        lambda ids, size: by_row(counts(ids, size)),
        [(np.array([0, 1, 0, 1, 2, 2, 0, 2]), 3), (np.array([3, 0, 1, 1, 2, 3, 0, 2, 3, 1]), 4)],
        {
            "Those are the counts. Divide each row by its sum.": counts,
            "Each row must add up to 1, not the whole table.": (
                lambda ids, size: counts(ids, size) / (len(ids) - 1)
            ),
            "Each row must add up to 1, not each column. Sum with axis=1.": (
                lambda ids, size: by_row(counts(ids, size).T).T
            ),
            "The sums must form a column, to divide the rows. Use keepdims=True.": (
                lambda ids, size: counts(ids, size) / counts(ids, size).sum(axis=1)
            ),
            "The row is the present word, and the column is the next one.": (
                lambda ids, size: by_row(counts(ids, size).T)
            ),
            "With arrays as indices, += counts a repeated pair only once. Use a loop.": (
                lambda ids, size: by_row(np.minimum(counts(ids, size), 1))
            ),
        },
        "Count the pairs of zip(ids, ids[1:]) in a size×size table, and then divide.",
    )


def recurrence(answer: object) -> None:
    def right(
        X: np.ndarray, W: np.ndarray, U: np.ndarray, activation: str | None = "tanh"
    ) -> np.ndarray:
        layer = nn.Recurrent(len(W), len(U), activation, bias=False, seed=0)
        layer.weight.data, layer.recurrent_weight.data = W, U
        return layer.predict(X)

    rng = np.random.default_rng(0)
    compare_functions(
        answer,
        ["the last state"],
        right,
        [
            [rng.uniform(-1, 1, shape).round(1) for shape in [(time, n), (n, k), (k, k)]]
            for time, n, k in [(2, 2, 2), (4, 2, 3)]
        ],
        {
            "That uses only the last word. Carry h from each step to the next.": (
                lambda X, W, U: right(X[-1:], W, U)
            ),
            "That is the state after one word. Return after the loop, not inside it.": (
                lambda X, W, U: right(X[:1], W, U)
            ),
            "The tanh is missing.": lambda X, W, U: right(X, W, U, None),
            "Apply tanh at every step, not only at the end.": (
                lambda X, W, U: np.tanh(right(X, W, U, None))
            ),
            "The old state goes through U before it is added.": (
                lambda X, W, U: right(X, W, np.eye(len(U)))
            ),
            "The state is a row, so write h @ U and not U @ h.": lambda X, W, U: right(X, W, U.T),
        },
        "Start with zeros, one for each row of U. Then apply the formula for each row of X.",
    )


def causal_attention(answer: object) -> None:
    def attention(
        power: float = 0.5, keep: int | None = 0, hidden: float = -np.inf, axis: int = 1
    ) -> Callable[..., np.ndarray]:
        def weights(Q: np.ndarray, K: np.ndarray) -> np.ndarray:
            seen = np.tri(len(Q), k=len(Q) if keep is None else keep, dtype=bool)
            scores = np.where(seen, Q @ K.T / Q.shape[1] ** power, hidden)
            return autograd.Tensor(scores).softmax(axis=axis).data

        return weights

    rng = np.random.default_rng(2)
    compare_functions(
        answer,
        ["the table of weights"],
        attention(),
        [[*rng.integers(-2, 3, (2, time, d)).astype(float)] for time, d in [(3, 2), (4, 3)]],
        {
            "Divide the scores by √d, where d is the length of a query.": attention(power=0),
            "Divide by the square root of d, not by d.": attention(power=1),
            "A word must not see later words. Set their scores to −np.inf.": attention(keep=None),
            "A score of 0 still gets a weight, since exp(0) is 1. Use −np.inf.": attention(
                hidden=0
            ),
            "Each row must add up to 1, not each column. Sum with axis=1.": attention(axis=0),
            "A word sees itself too. Keep the diagonal.": attention(keep=-1),
            "A row belongs to a query, so the product is Q @ K.T.": lambda Q, K: attention()(K, Q),
            "Hide the later words before the softmax, so that each row adds up to 1.": (
                lambda Q, K: np.tril(attention(keep=None)(Q, K))
            ),
        },
        "Find the scores, hide those above the diagonal, and take the softmax of each row. "
        "np.tri(n) is 1 for the scores to keep.",
    )
