"""`minimize`: run any optimiser on a plain function, and keep the path that it takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

import autograd
from autograd import Tensor
from autograd.ops.op import quietly
from autograd.ops.shapes import as_value
from autograd.transforms import trees
from nn.data.tables import numbers
from nn.optimizers.descent import runs
from nn.optimizers.descent.compiling import compiled_when_worthwhile
from nn.optimizers.descent.lbfgs import lbfgs
from nn.optimizers.descent.newton import newton
from nn.optimizers.descent.points import Point
from nn.optimizers.update_rules import OPTIMIZERS
from nn.settings import amount, choice, count


@dataclass
class Minimum:
    """Where `minimize` ended, and how it got there."""

    x: Any
    value: float
    converged: bool
    """Whether it met `gtol` or `target`, or else found no clearly lower point nearby."""
    message: str
    """Why it stopped."""
    method: str
    steps: int
    gradient: Any = field(repr=False)
    path: Any = field(repr=False)
    """Every point, from x0 to x: an array with one row each, or for a dict or the like, a list."""
    values: np.ndarray = field(repr=False)
    """f at each point of the path."""


@quietly
def minimize(
    f: Callable[[Any], Any],
    x0: Any,
    method: Any = "newton",
    *,
    steps: int = 1000,
    gtol: float | None = None,
    target: float | None = None,
    jit: bool | None = None,
    **options: Any,
) -> Minimum:
    """Search for a minimum of `f`, starting from `x0`.

    Args:
        x0: A number, an array, or a dict, list or tuple of them. A list of numbers is an array.
        method: "newton", "lbfgs", or an optimiser's name or class, which gets the `options`.
        steps: The most steps to take.
        gtol: Stop when the gradient's norm is this small. By default, "newton" and "lbfgs" go on
            until only rounding is left, and the others stop at 1e-6 (times the first gradient's
            norm, if that is below 1).
        target: Stop when f is this small.
        jit: Whether to compile the derivatives. By default it does once that saves time.

    >>> found = minimize(lambda x: (x[0] - 1) ** 2 + 10 * (x[1] - x[0] ** 2) ** 2, [0, 0])
    >>> found.x.round(8), found.converged
    (array([1., 1.]), True)
    >>> minimize(lambda x: x * x, 4, "sgd", lr=0.25, target=0.25).path
    array([4. , 2. , 1. , 0.5])
    """
    steps = count("steps", steps, least=0)
    if not callable(method):
        method = choice("method", method, {"newton": newton, "lbfgs": lbfgs, **OPTIMIZERS})
    layout = FlatForm(x0)

    def flat_f(x: Any) -> Any:
        return f(layout.tree(x))

    def derivative(transform: Callable[..., Any]) -> Callable[[np.ndarray], Any]:
        return compiled_when_worthwhile(transform(flat_f), jit, f, (transform, len(layout.start)))

    both = derivative(autograd.value_and_grad)

    def evaluate(x: np.ndarray) -> Point:
        try:
            value, gradient = both(x)
        except np.linalg.LinAlgError:  # like a NaN, it shows that a step has gone too far
            if x is layout.start:
                raise
            value, gradient = np.nan, np.full_like(x, np.nan)
        return Point(x, np.asarray(value).item(), gradient)

    at = evaluate(layout.start)
    if not at.finite():
        raise ValueError(
            f"at x0, f is {at.value} and its gradient is {at.gradient}. Start where both are "
            "finite; autograd.debug() finds the op at fault"
        )
    gtol = None if gtol is None else amount("gtol", gtol)
    run: runs.Run
    if method not in (newton, lbfgs):
        x = Tensor(at.x)
        run = runs.ByOptimizer(evaluate, at, method([x], **options), x, judged=gtol is None)
    elif options:
        raise TypeError(
            f"{method.__name__} finds its own step size and takes no {next(iter(options))}. "
            'Leave it out, or choose a method such as "sgd"'
        )
    elif method is newton:
        hessian = derivative(autograd.hessian)
        run = runs.ByNewton(evaluate, at, hessian)
    else:
        run = runs.ByLBFGS(evaluate, at)
    converged, message = run.finish(steps, gtol, target)
    path, at = run.path, run.path[-1]
    points = [layout.tree(point.x) for point in path]
    return Minimum(
        x=layout.tree(at.x.copy()),
        value=at.value,
        converged=converged,
        message=message,
        method=getattr(method, "__name__", "optimiser"),
        steps=len(path) - 1,
        gradient=layout.tree(at.gradient),
        path=np.array(points) if isinstance(layout.x0, np.ndarray) else points,
        values=np.array([point.value for point in path]),
    )


class FlatForm:
    """The starting point as one flat vector, and the way back to its form."""

    def __init__(self, x0: Any) -> None:
        if isinstance(x0, list | tuple) and not hasattr(x0, "_fields"):
            x0 = numbers(x0, "x0") if all(isinstance(x, Real) for x in trees.leaves(x0)) else x0
        self.x0 = trees.map_leaves(lambda x: numbers(x, "x0", float), x0)
        leaves = trees.leaves(self.x0)
        self.shapes, self.ends = [x.shape for x in leaves], np.cumsum([x.size for x in leaves])
        if not any(self.ends):
            raise ValueError("x0 is empty. Give a starting value for each variable")
        self.start = np.concatenate(leaves, axis=None)

    def tree(self, flat: Any) -> Any:
        if self.shapes == [flat.shape]:
            return trees.with_leaves(self.x0, [flat])
        number = as_value if isinstance(flat, Tensor) else float
        leaves = [
            flat[start:end].reshape(shape) if shape else number(flat[start])
            for start, end, shape in zip([0, *self.ends], self.ends, self.shapes)
        ]
        return trees.with_leaves(self.x0, leaves)
