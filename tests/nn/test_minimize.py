import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

import nn
from autograd import Value

CURVED = pytest.mark.parametrize("method", ["newton", "lbfgs"])


def rosenbrock(p):
    x, y = p
    return (1 - x) ** 2 + 100 * (y - x * x) ** 2


@CURVED
@pytest.mark.parametrize("scale, offset", [(1, 0), (1e-20, 0), (1e20, 0), (1, 1e3)])
def test_rosenbrock_in_any_units(method, scale, offset):
    found = nn.minimize(lambda p: scale * rosenbrock(p) + offset, [-1.2, 1], method)
    assert found.converged
    assert_allclose(found.x, [1, 1], rtol=1e-7)
    assert_allclose(found.values, [scale * rosenbrock(p) + offset for p in found.path])
    assert_allclose(found.path[[0, -1]], [[-1.2, 1], found.x])


def test_newton_solves_a_quadratic_in_one_step():
    A, b = np.array([[3.0, 1], [1, 2]]), np.array([1.0, -4])
    found = nn.minimize(lambda x: x @ A @ x / 2 - b @ x, np.zeros(2))
    assert_allclose(found.path[1], np.linalg.solve(A, b))
    assert found.converged and found.steps <= 2


@pytest.mark.parametrize("start", [[0, 0], [1, 0], [0.1, 0.1]])
def test_newton_leaves_saddles(start):
    found = nn.minimize(lambda p: p[0] ** 2 + (p[1] ** 2 - 1) ** 2, start)
    assert_allclose(abs(found.x), [0, 1], atol=1e-9)
    assert found.converged and np.all(np.diff(found.values) <= 0)


@CURVED
@pytest.mark.parametrize(
    "f, start, best",
    [
        (lambda x: np.sqrt(1 + x * x), 5, 0),  # a full Newton step overshoots
        (lambda x: x - np.log(x), 10, 1),  # and here it leaves the domain
        (np.cosh, 50, 0),
        (lambda x: x**4, 1, 0),
        (lambda x: -np.exp(-x * x), 2, 0),
    ],
)
def test_awkward_curves(method, f, start, best):
    found = nn.minimize(f, start, method)
    assert found.converged and type(found.x) is float
    assert_allclose(found.x, best, atol=1e-6)


def test_badly_scaled_curve_fit_matches_scipy(rng):
    x = np.linspace(70, 800, 14)
    y = 240 * (1 - np.exp(-5e-4 * x)) + rng.normal(0, 0.1, 14)

    def residuals(b):
        return b[0] * (1 - np.exp(-b[1] * x)) - y

    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "x_scale": "jac", "jac": "cs"}
    found = nn.minimize(lambda b: np.sum(residuals(b) ** 2), [500, 1e-4])
    assert_allclose(found.x, least_squares(residuals, [240, 5e-4], **tight).x, rtol=1e-7)


@pytest.mark.parametrize(
    "method, options",
    [
        ("sgd", {"lr": 0.1}),
        (nn.SGD, {"lr": 0.05, "momentum": 0.8, "nesterov": True}),
        ("adagrad", {"lr": 1}),
        ("RMSprop", {"lr": nn.ExponentialDecay(0.1, 100)}),
        ("adadelta", {"eps": 1e-3, "lr": 0.3}),
        ("adam", {"lr": 0.1}),
        ("adamw", {"lr": 0.1, "weight_decay": 0}),
    ],
)
def test_every_optimiser_stops_on_a_small_gradient(method, options):
    found = nn.minimize(lambda p: (p[0] - 1) ** 2 + 3 * (p[1] + 2) ** 2, (0, 0), method, **options)
    assert found.converged and np.linalg.norm(found.gradient) <= 1e-6
    assert_allclose(found.x, [1, -2], atol=1e-6)


def test_compiled_path_equals_eager():
    a, b = (nn.minimize(rosenbrock, [0, 0], "adam", steps=50, jit=jit) for jit in (True, False))
    assert_allclose(a.path, b.path)
    assert (a.steps, a.converged, len(a.path)) == (50, False, 51)


def test_the_start_keeps_its_form():
    def f(p):
        assert isinstance(p["b"], Value)
        return np.sum((p["w"] - [[1, 2]]) ** 2) + (p["b"] - 3) ** 2

    start = {"w": np.zeros((1, 2)), "b": 0}
    found = nn.minimize(f, start)
    assert (found.x["w"].tolist(), found.x["b"], found.path[0]["b"]) == ([[1, 2]], 3, 0)
    assert not start["w"].any()


def test_failure_is_reported():
    blown = nn.minimize(lambda x: x**4, 3, "sgd", lr=1)
    assert not blown.converged and "lower lr" in blown.message and np.isfinite(blown.value)
    for method in ("newton", "lbfgs"):
        for unbounded in (lambda x: x, lambda x: -x * x, lambda x: x**3 + x):
            assert not nn.minimize(unbounded, 1, method, steps=60).converged
    with pytest.raises(ValueError, match="at x0"):
        nn.minimize(np.log, -1)
    with pytest.raises(TypeError, match="takes no lr"):
        nn.minimize(np.cosh, 1, lr=0.1)
    with pytest.raises(ValueError, match="Choose from newton"):
        nn.minimize(np.cosh, 1, "nweton")
