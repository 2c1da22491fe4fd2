"""The functions that a playground runs, traced into programs. Each takes all that it reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import autograd
from autograd import Node, Tensor
from nn.modules.module import in_mode
from nn.training.step import batch_loss, make_step
from viz.learning.lesson import Lesson
from viz.live.bench import Arguments, Results
from viz.live.program import NotLive, Program
from viz.player.film import Film

MOST_INSTRUCTIONS = 600_000


def numbers_of(leaves: Sequence[Node]) -> list[Any]:
    return [leaf.data for leaf in leaves]


def _assign(leaves: Sequence[Node], numbers: Sequence[Any]) -> None:
    """Tracing is a dry run, so this lasts only as long as the trace."""
    for leaf, x in zip(leaves, numbers):
        leaf.data = x


def training_step(lesson: Lesson, size: int) -> Program:
    """(state, rate, x, y) → (loss, state), by `fit`'s own step. The rate scales any schedule."""
    optimizer, schedule, leaves = lesson.optimizer, lesson.optimizer.schedule, lesson.state
    step = make_step(lesson.model, lesson.reader.loss, None, optimizer)

    def run(state: list[Any], rate: Any, x: Any, y: Any) -> tuple[Any, list[Any]]:
        _assign(leaves, state)
        optimizer.schedule = lambda t: rate if schedule is None else rate * schedule(t)
        try:
            return step(x, y), numbers_of(leaves)
        finally:
            optimizer.schedule = schedule

    rows = lesson.training[:size]
    with in_mode(lesson.model, training=True):
        return _traced(run, numbers_of(leaves), rate(lesson), lesson.x[rows], lesson.y[rows])


def check_repeats(lesson: Lesson) -> None:
    """What a trace does not see becomes a constant. If that changes, two traces differ."""
    size = min(2, lesson.batch_size)
    first, second = (training_step(lesson, size) for _ in range(2))
    if first.code != second.code or repr(first.constants) != repr(second.constants):
        raise NotLive(
            "it differs from one call to the next, as with NumPy's random numbers or a count kept "
            "in Python (autograd.Noise and a Value with trainable=False do work)"
        )


def rate(lesson: Lesson) -> float:
    return 1.0 if lesson.optimizer.schedule else lesson.optimizer.lr


def validation_loss(lesson: Lesson, size: int) -> Program:
    """(weights, x, y) → loss"""

    def run(weights: list[Any], x: Any, y: Any) -> Any:
        _assign(lesson.weights, weights)
        return batch_loss(lesson.model, lesson.reader.loss, x, y)

    rows = lesson.validation[:size]
    with in_mode(lesson.model, training=False):
        return _traced(run, numbers_of(lesson.weights), lesson.x[rows], lesson.y[rows])


def one_example(lesson: Lesson) -> tuple[Any, Node]:
    """The input and the loss of one row, as a graph from which to make the pictures.

    It is a row that the model gets wrong, since every loss looks the same where it is 0.
    """

    with in_mode(lesson.model, training=False):
        graphs = [_graph(lesson, lesson.x[[n]], lesson.y[[n]]) for n in lesson.training[:8]]
    x, _, loss = max(graphs, key=lambda graph: graph[2].item())
    return x, loss


def _graph(lesson: Lesson, x: Any, y: Any) -> tuple[Any, Node, Node]:
    """A row's input, output and loss. Traced or not, the graph has the same nodes."""
    x, y = (Tensor(a) if a.dtype.kind == "f" else a for a in (x, y))
    output = lesson.model(x)
    loss = lesson.reader.loss(output, y)
    return x, output, loss.reshape(()) if loss.shape else loss


def responses(
    lesson: Lesson, film: Film | None, charted: Callable[[Any], Any], neurons: int
) -> Program:
    """(weights, x, y, peaks) → (what the chart shows, the film's numbers, peaks), for one row.

    `peaks` is only passed through: the page finds each neuron's largest output over all the rows.
    """

    def run(weights: list[Any], x: Any, y: Any, peaks: Any) -> tuple[Any, Any, Any]:
        _assign(lesson.weights, weights)
        _, output, loss = _graph(lesson, x, y)
        return charted(output), film.measure(loss) if film else (), peaks

    given = numbers_of(lesson.weights), lesson.x[:1], lesson.y[:1], np.ones(neurons)
    with in_mode(lesson.model, training=False):
        return _traced(run, *given)


def backprop(lesson: Lesson, film: Film) -> tuple[Program, Arguments]:
    """The film's numbers for one row, in the form that `live.bench` takes."""

    def run(arguments: Arguments) -> Results:
        *weights, x, y = arguments.sources
        _assign(lesson.weights, weights)
        x, _, loss = _graph(lesson, x, y)
        leaves = [*lesson.weights, *[x] * (x.dtype.kind == "f")]  # ids have no gradient
        return Results(film.measure(loss), loss, autograd.gradients(loss, leaves), ())

    start = Arguments([*numbers_of(lesson.weights), lesson.x[:1], lesson.y[:1]], ())
    with in_mode(lesson.model, training=False):
        return _traced(run, start), start


def _traced(f: Callable[..., Any], *arguments: Any) -> Program:
    return Program(f, *arguments, most=MOST_INSTRUCTIONS)
