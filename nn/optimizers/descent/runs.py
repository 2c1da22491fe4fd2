"""Running a method from its first point to a verdict."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from functools import lru_cache

import numpy as np

from autograd import Tensor
from nn.optimizers.descent import curvature
from nn.optimizers.descent.lbfgs import lbfgs
from nn.optimizers.descent.newton import newton
from nn.optimizers.descent.points import NEGLIGIBLE, Evaluate, Point
from nn.optimizers.descent.verdict import ENDLESS, Surroundings, Verdict, sizes_along
from nn.optimizers.optimizer import Optimizer

Points = Generator[Point, None, Verdict]

SMALL_GRADIENT = Verdict(True, "the gradient is small")
UNBOUNDED = Verdict(False, "f falls without limit. Check its sign, or add a penalty on x")
LOWER_NEARBY = Verdict(
    False,
    "the gradient is small, but f is lower nearby, as at a saddle or in a badly scaled variable. "
    'Go on from x with "newton" or "lbfgs"',
)


class Run(ABC):
    def __init__(self, evaluate: Evaluate, start: Point) -> None:
        self.evaluate, self.path = evaluate, [start]

    @abstractmethod
    def points(self) -> Points:
        """The method's next points, and then why there are no more."""

    def finish(self, steps: int, gtol: float | None, target: float | None) -> Verdict:
        """Add points to the path until there is a reason to stop."""
        points, first = self.points(), self.path[0]
        while True:
            at, taken = self.path[-1], len(self.path) - 1
            if target is not None and at.value <= target:
                return Verdict(True, "f reached the target")
            if gtol is not None and np.linalg.norm(at.gradient) <= gtol:
                return SMALL_GRADIENT
            if at.value < -1e100 * max(1.0, abs(first.value)):
                return UNBOUNDED
            try:
                after = next(points)
            except StopIteration as stop:
                return stop.value
            if taken == steps and at.value <= first.value:
                return Verdict(False, f"it took all {steps} steps")
            if taken == steps or not after.finite():
                return Verdict(False, f"it diverged by step {taken + 1}: lower lr, or rescale x")
            # Only the last gradient is needed, and all of them would take as much room as the path.
            self.path[-1:] = at._replace(gradient=np.empty(0)), after

    def measured(self) -> curvature.Curvature:
        return curvature.measured(self.evaluate, self.path[-1], sizes_along(self.path))


class ByNewton(Run):
    def __init__(
        self, evaluate: Evaluate, start: Point, hessian: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        super().__init__(evaluate, start)
        # The method and the verdict both need the Hessian at the last point.
        remembered = lru_cache(1)(lambda key: hessian(np.frombuffer(key).copy()))
        self.hessian = lambda x: remembered(x.tobytes())

    def points(self) -> Points:
        while True:
            yield from newton(self.evaluate, self.hessian, self.path[-1])
            exact = curvature.of_hessian(self.hessian(self.path[-1].x))
            around = Surroundings(self.evaluate, self.path, exact, NEGLIGIBLE)
            if (lower := around.lower_point()) is None:
                return around.verdict()
            yield lower


class ByLBFGS(Run):
    def points(self) -> Points:
        units = None
        while True:
            yield from lbfgs(self.evaluate, self.path[-1], units)
            around = Surroundings(self.evaluate, self.path, self.measured(), NEGLIGIBLE)
            if (lower := around.lower_point()) is None:
                return around.verdict()
            yield lower
            units = curvature.lengths(around.curvature.diagonal)


class ByOptimizer(Run):
    """An update rule's own steps. Unless it is `judged`, only `finish` can stop it."""

    def __init__(
        self, evaluate: Evaluate, start: Point, optimizer: Optimizer, x: Tensor, judged: bool
    ) -> None:
        super().__init__(evaluate, start)
        self.optimizer, self.x, self.judged = optimizer, x, judged

    def points(self) -> Points:
        small = 1e-6 * min(1.0, float(np.linalg.norm(self.path[0].gradient)))
        while not (self.judged and np.linalg.norm(self.path[-1].gradient) <= small):
            self.optimizer.update([self.path[-1].gradient])
            yield self.evaluate(self.x.data.copy())
        around = Surroundings(self.evaluate, self.path, self.measured(), 1e-6)
        if around.levels_off():
            return ENDLESS
        return LOWER_NEARBY if around.lower_point() else SMALL_GRADIENT
