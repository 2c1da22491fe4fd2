"""Gradients by finite differences, and a check of ours against them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograd.backward.general import gradients
from autograd.graph.conversion import as_floats, holds_nodes, stack_nested
from autograd.graph.modes import mode, switched
from autograd.graph.node import Node
from autograd.graph.recording import leaf
from autograd.graph.tensor import Tensor
from autograd.journal import Contents, Journal
from autograd.transforms import trees
from autograd.transforms.derivatives import Argnums, Function, as_plain_data, chosen


def numerical_grad(f: Function, argnums: Argnums = 0, step: float = 1e-6) -> Function:
    """Like `grad`, but by (f(x + h) − f(x − h)) / 2h in float64: two calls for every entry.

    h is `step`, times |x| where that is above 1.

    >>> round(numerical_grad(lambda x: x * x)(3.0), 6)
    6.0
    """

    def gradient(*args: Any, **kwargs: Any) -> Any:
        positions = chosen(args, argnums)
        given = [args[i] for i in positions]
        leaves = [_as_leaf(x) for x in trees.leaves(given)]

        def evaluate() -> Any:
            moved = dict(zip(positions, trees.with_leaves(given, [x.copy() for x in leaves])))
            return f(*[moved.get(i, x) for i, x in enumerate(args)], **kwargs)

        found = trees.with_leaves(given, _differences(evaluate, leaves, step))
        return found[0] if isinstance(argnums, int) else tuple(found)

    return gradient


def _as_leaf(x: Any) -> Any:
    """A leaf is moved where it is, because the function may reach it under another name."""
    return x if isinstance(x, Node) and x.op is None else leaf(as_plain_data(x))


def _differences(evaluate: Callable[[], Any], leaves: Sequence[Any], step: float) -> list[Any]:
    def at(x: Any, numbers: np.ndarray) -> float:
        x.data = numbers if isinstance(x, Tensor) else numbers.item()
        with _undone():
            result = as_plain_data(evaluate())
        if np.size(result) != 1:
            raise ValueError(
                f"a gradient needs a function that returns one number, not shape "
                f"{np.shape(result)}. Reduce it with .sum() or .mean()"
            )
        return np.asarray(result).item()

    slopes = []
    with _in_float64(leaves):
        for x in leaves:
            point = as_floats(x.peek())
            slope = np.zeros_like(point)
            for entry, centre in list(np.ndenumerate(point)):
                h = step * max(1.0, abs(float(centre)))
                point[entry] = centre + h
                above = at(x, point)
                point[entry] = centre - h
                slope[entry] = (above - at(x, point)) / (2 * h)
                point[entry] = centre
            x.data = point if isinstance(x, Tensor) else point.item()
            slopes.append(slope if isinstance(x, Tensor) else slope.item())
    return slopes


@contextmanager
def _undone() -> Iterator[None]:
    """Each evaluation starts from the same state, so that dropout draws the same numbers."""
    mode.engine.stop_tracing("it takes finite differences")
    journal = Journal()
    try:
        with switched(engine=journal, recording=True):
            yield
    finally:
        journal.undo()


@contextmanager
def _in_float64(leaves: Sequence[Any]) -> Iterator[None]:
    before = [Contents(x, "data") for x in leaves]
    try:
        for x in leaves:
            if isinstance(x, Tensor):
                mode.engine.write(x, "data", as_floats(x.peek(), np.float64), copy=False)
        yield
    finally:
        for contents in before:
            contents.restore()


def check_grad(
    f: Function, *args: Any, argnums: Argnums | None = None, rtol: float = 1e-4, atol: float = 1e-6
) -> bool:
    """Compare the gradient of `f` with finite differences at `args`, by default for every argument.

    An argument may be a module, which stands for its parameters. The result is True, or an
    AssertionError with the input and the entry that disagree most.

    >>> check_grad(lambda x: np.sum(np.sin(x)), np.array([1.0, 2.0]))
    True
    """
    named: list[tuple[str, Any]] = []
    makers: dict[int, Callable[[], Any]] = {}
    for i in chosen(args, range(len(args)) if argnums is None else argnums):
        if hasattr(args[i], "named_parameters"):
            named += args[i].named_parameters()
            continue
        own = [_as_leaf(x) for x in trees.leaves(args[i])]
        named += zip(trees.paths(args[i], f"argument {i}"), own)
        makers[i] = lambda i=i, own=own: trees.with_leaves(args[i], [x.copy() for x in own])  # type: ignore[misc]
    if not named:
        raise ValueError("there is nothing to check. Pass numbers, arrays or a module after f")

    def evaluate() -> Any:
        return f(*[makers[i]() if i in makers else x for i, x in enumerate(args)])

    leaves = [x for _, x in named]
    with _undone():
        with switched(nested=True):  # as under `grad`
            result = evaluate()
        ours = gradients(stack_nested(result) if holds_nodes(result) else leaf(result), leaves)
    problems = [
        problem
        for (name, _), got, expected in zip(named, ours, _differences(evaluate, leaves, 1e-6))
        if (problem := _disagreement(name, np.asarray(got), np.asarray(expected), rtol, atol))
    ]
    if problems:
        advice = "Look for a wrong rule, a use of .data or .detach(), or a kink at this point"
        raise AssertionError("\n".join([*problems, advice]))
    return True


def _disagreement(name: str, got: Any, expected: Any, rtol: float, atol: float) -> str:
    with np.errstate(all="ignore"):
        error = np.abs(got - expected)
        wrong = ~(error <= atol + rtol * np.abs(expected)) | np.isinf(expected)
    if not wrong.any():
        return ""
    worst = np.unravel_index(np.argmax(np.where(wrong, error, -1)), wrong.shape)
    entry = f", entry {list(map(int, worst))}" if worst else ""
    return (
        f"{name}{entry}: the rules give {got[worst]:.8g} but finite differences give "
        f"{expected[worst]:.8g}, a difference of {error[worst]:.3g} "
        f"({wrong.sum()} of {wrong.size} entries disagree)"
    )
