"""Graphs of scalars, against micrograd, CasADi and JAX."""

from __future__ import annotations

import gc
import random
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import casadi
import jax
import numpy as np
from micrograd.engine import Value as MicroValue

import autograd
from autograd import Value
from benchmarks.race import Race, Row, Timed

sys.setrecursionlimit(1_000_000)  # micrograd walks its graph by recursion

Problem = Callable[[Sequence[Any], Callable[[Any], Any]], Any]


def network(sizes: Sequence[int], points: int) -> tuple[Problem, list[float]]:
    """The mean hinge loss of a ReLU network, as a function of its weights, and some weights."""
    draw = random.Random(0)
    data = [
        ([draw.uniform(-1, 1) for _ in range(sizes[0])], draw.choice([-1.0, 1.0]))
        for _ in range(points)
    ]

    def loss(weights: Sequence[Any], relu: Callable[[Any], Any]) -> Any:
        supply = iter(weights)
        layers = [
            [([next(supply) for _ in range(n)], next(supply)) for _ in range(m)]
            for n, m in pairwise(sizes)
        ]
        total = 0.0
        for x, y in data:
            for layer in layers:
                z = [sum([w * a for w, a in zip(ws, x)], b) for ws, b in layer]
                x = z if layer is layers[-1] else [relu(a) for a in z]
            total = total + relu(1 - x[0] * y)
        return total / points

    return loss, [draw.uniform(-1, 1) for n, m in pairwise(sizes) for _ in range((n + 1) * m)]


def oscillator(steps: int) -> tuple[Problem, list[float]]:
    """Where a damped, stiffening spring ends up after some Euler steps."""

    def position(parameters: Sequence[Any], relu: Any) -> Any:
        k, damping, x, v = parameters
        for _ in range(steps):
            v = v - (k * x + damping * v + x * x * x) * 0.001
            x = x + v * 0.001
        return x

    return position, [2.0, 0.1, 1.0, 0.0]


def _eager(kind: Any, problem: Problem, point: list[float]) -> Callable[[], Any]:
    def run() -> Any:
        leaves = [kind(x) for x in point]
        root = problem(leaves, kind.relu)
        root.backward()
        return root.data, [x.grad for x in leaves]

    return run


def _casadi(problem: Problem, point: list[float]) -> Callable[[], Any]:
    """Through its buffer interface, which has next to no Python overhead."""
    x = casadi.SX.sym("x", len(point))
    root = problem(casadi.vertsplit(x), lambda a: casadi.fmax(a, 0))
    function = casadi.Function("f", [x], [root, casadi.densify(casadi.gradient(root, x))])
    buffer, evaluate = function.buffer()
    given, value, gradient = np.array(point), np.zeros(1), np.zeros(len(point))
    buffer.set_arg(0, given.data)
    buffer.set_res(0, value.data)
    buffer.set_res(1, gradient.data)
    return lambda keep=(function, buffer, given): (evaluate(), value, gradient)[1:]


def _peak_memory(run: Callable[[], Any]) -> float:
    gc.collect()
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _uncollected(run: Callable[[], Any]) -> Callable[[], Timed]:
    """The run with the garbage collector off, and with no charge for what it leaves behind."""

    def timed() -> Timed:
        gc.collect()
        gc.disable()
        start = time.perf_counter()
        result = Timed(run(), time.perf_counter() - start)
        gc.enable()
        return result

    return timed


def _graph(work: str, problem: Problem, point: list[float], costs: bool = False) -> Iterator[Row]:
    """`costs` adds rows for the collector, for memory and for the first call."""
    ours, micrograd = _eager(Value, problem, point), _eager(MicroValue, problem, point)
    yield from Race(f"{work}: eager", ours, {"micrograd": micrograd}).run()
    if costs:
        peers = {"micrograd": _uncollected(micrograd)}
        yield from Race(f"{work}: eager, collector off", _uncollected(ours), peers).run()
        yield Row(f"{work}: memory", _peak_memory(ours), "micrograd", _peak_memory(micrograd), "B")
    fast = autograd.jit(autograd.value_and_grad(lambda x: problem(x, Value.relu)))
    start = time.perf_counter()
    fast(point)
    traced = time.perf_counter()
    theirs = _casadi(problem, point)
    if costs:
        built = time.perf_counter() - traced
        yield Row(f"{work}: first jit call", traced - start, "CasADi SX", built)
    yield from Race(f"{work}: jit", lambda: fast(point), {"CasADi SX": theirs}).run()
    assert fast.compiled, fast.reason


def _five_nodes() -> Iterator[Row]:
    def eager(kind: Any) -> Callable[[], Any]:
        def run() -> Any:
            a, b = kind(3.0), kind(2.0)
            e = (a + b) * (b + 1)
            e.backward()
            return e.data, a.grad, b.grad

        return run

    yield from Race("Five nodes: eager", eager(Value), {"micrograd": eager(MicroValue)}).run()
    ours = autograd.jit(autograd.value_and_grad(lambda a, b: (a + b) * (b + 1), (0, 1)))
    theirs = jax.jit(jax.value_and_grad(lambda a, b: (a + b) * (b + 1), (0, 1)))
    a, b = jax.numpy.array(3.0), jax.numpy.array(2.0)  # quicker for JAX than floats
    yield from Race(
        "Five nodes: jit", lambda: ours(3.0, 2.0), {"JAX jit": lambda: theirs(a, b)}
    ).run()


def rows() -> Iterator[Row]:
    yield from _graph("Scalar 2-16-16-1, 100 points", *network([2, 16, 16, 1], 100), costs=True)
    yield from _graph("Scalar 5-11-23-7-1, 37 points", *network([5, 11, 23, 7, 1], 37))
    yield from _graph("ODE, 2,000 steps", *oscillator(2000))
    yield from _five_nodes()
