"""NumPy code to differentiate. Each takes the `np` to use, since HIPS autograd has its own.

Run as a script, in HIPS autograd's environment, this file times that library for the benchmarks.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy


def rosenbrock(np: Any, n: int) -> tuple[Callable[..., Any], Any]:
    return lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2), numpy.linspace(
        -1, 1, n
    )


def logistic(np: Any, n: int) -> tuple[Callable[..., Any], Any]:
    rng = numpy.random.default_rng(0)
    X, y = rng.normal(size=(n, 20)), rng.choice([-1.0, 1.0], n)
    return lambda w: np.mean(np.log1p(np.exp(-y * np.dot(X, w)))) + 0.1 * np.sum(w**2), X[0] / 5


def pendulum(np: Any, steps: int) -> tuple[Callable[..., Any], Any]:
    def final_angle(parameters: Any) -> Any:
        angle, speed, gravity = parameters
        for _ in range(steps):
            speed = speed - 0.01 * gravity * np.sin(angle)
            angle = angle + 0.01 * speed
        return angle

    return final_angle, [1.0, 0.0, 9.8]


def layer(np: Any, n: int) -> tuple[Callable[..., Any], Any]:
    W = numpy.random.default_rng(0).normal(size=(n, n)) / n**0.5
    return lambda x: np.tanh(np.dot(W, x)) * np.exp(-(x**2)), W[0]


def serve() -> None:
    import autograd.numpy

    import autograd

    for request in sys.stdin:
        transform, name, size = json.loads(request)
        f, x = globals()[name](autograd.numpy, size)
        derivative = getattr(autograd, transform)(f)
        derivative(x)
        calls, start = 0, time.perf_counter()
        while (seconds := time.perf_counter() - start) < 0.1:
            result, calls = derivative(x), calls + 1
        print(json.dumps([numpy.asarray(result).tolist(), seconds / calls]), flush=True)


if __name__ == "__main__":
    serve()
