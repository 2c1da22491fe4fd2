import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares
from scipy.special import digamma, gammaln

import autograd
import nn
from autograd import Tensor, Value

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


@CURVED
@pytest.mark.parametrize("start", [[0, 0], [1, 0], [0.1, 0.1]])
def test_it_leaves_saddles(method, start):
    found = nn.minimize(lambda p: p[0] ** 2 + (p[1] ** 2 - 1) ** 2, start, method)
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


@CURVED
def test_badly_scaled_curve_fit_matches_scipy(rng, method):
    x = np.linspace(70, 800, 14)
    y = 240 * (1 - np.exp(-5e-4 * x)) + rng.normal(0, 0.1, 14)

    def residuals(b):
        return b[0] * (1 - np.exp(-b[1] * x)) - y

    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "x_scale": "jac", "jac": "cs"}
    found = nn.minimize(lambda b: np.sum(residuals(b) ** 2), [500, 1e-4], method)
    assert_allclose(found.x, least_squares(residuals, [240, 5e-4], **tight).x, rtol=1e-7)


def spread(scales):
    """A bowl of coupled variables with its bottom, 1, at `scales`."""
    mixing = np.eye(len(scales)) + np.random.default_rng(0).normal(size=(len(scales),) * 2) / 40
    return lambda x: np.sum((mixing @ (x / scales - 1)) ** 2) + 1


MANY = np.r_[1e9, 1e-6, np.ones(60)]
TIMES = np.linspace(0.5, 4, 12)
FEATURES = np.random.default_rng(0).normal(size=(40, 3))
SIDES = np.sign(FEATURES @ [1, 2, -1])


@CURVED
@pytest.mark.parametrize(
    "f, start, best",
    [
        (lambda p: 0.01 * (p[0] - 340) ** 2 + 1e12 * (p[1] - 2e-4) ** 2 + 1, [300, 1e-4],
         [340, 2e-4]),
        (lambda p: 1e-30 * (p[0] - 1e15) ** 2 + (p[1] - 2) ** 2 + 1, [0, 0], [1e15, 2]),
        (spread(np.array([1e8, 1, 1e-8])), [0, 0, 0], [1e8, 1, 1e-8]),
        (spread(MANY), MANY / 2, MANY),
        (spread(MANY), 0 * MANY, MANY),
    ],
)  # fmt: skip
def test_variables_of_very_different_sizes(method, f, start, best):
    found = nn.minimize(f, start, method)
    assert found.converged
    assert_allclose(found.x, best, rtol=1e-5)


@CURVED
@pytest.mark.parametrize(
    "f, start, least",
    [
        (np.cos, 0, -1),
        (lambda x: x**4 + x**3, 1, -27 / 256),  # the way down passes an inflection at 0
        (lambda p: p[0] ** 3 - 3 * p[0] * p[1] ** 2 + (p @ p) ** 2, [0, 0], -27 / 256),
        (lambda p: (np.prod(p) - 1) ** 2, np.zeros(4), 0),
        (lambda x: 1 - np.exp(-x * x), 8, 0),
        (lambda p: np.arange(60) @ p**2 + (p[0] ** 2 - 1) ** 2, np.r_[0, np.ones(59)], 0),
    ],
)
def test_a_gradient_of_zero_is_not_taken_for_a_minimum(method, f, start, least):
    found = nn.minimize(f, start, method)
    assert found.converged
    assert_allclose(found.value, least, atol=1e-12)


@CURVED
@pytest.mark.parametrize(
    "f, start",
    [
        (lambda x: np.exp(-x), 0),
        (lambda x: 1 + 1 / x, 1),
        (lambda p: np.exp(-p[0]) + (p[1] - 2) ** 2 + 1, [0, 0]),
        (lambda p: (p[0] - p[1]) ** 2 + 1 / (1 + p[0] ** 2) + 1, [1, 1]),
        (lambda w: np.mean(np.logaddexp(0, -SIDES * (FEATURES @ w))), [0, 0, 0]),
        # A curve that saturates, fitted to data that bends the other way.
        (lambda b: np.sum((b[0] * TIMES / (b[1] + TIMES) - TIMES**1.2) ** 2), [1, 1]),
    ],
)
def test_running_off_along_a_flat_valley_is_not_convergence(method, f, start):
    found = nn.minimize(f, start, method)
    assert not found.converged and "levels off" in found.message


@CURVED
@pytest.mark.parametrize(
    "f, start, least",
    [
        (lambda p: (p[0] + p[1] - 1e6) ** 2, [1, 1], 0),
        (lambda p: (p @ p - 1) ** 2, [2, 1], 0),
        (lambda p: (p[0] - 1) ** 2 + 0 * p[1], [0, 5], 0),
        (lambda w: np.sum(np.maximum(1 - SIDES * (FEATURES @ w), 0) ** 2), [0, 0, 0], 0),
        (lambda x: (x - 5) ** 10, 0, 0),
        (lambda x: 1e9 + (x - 5) ** 2, 0, 1e9),
        (lambda p: p @ p, [0, 0], 0),
    ],
)
def test_a_flat_minimum_is_still_a_minimum(method, f, start, least):
    found = nn.minimize(f, start, method)
    assert found.converged
    assert_allclose(found.value, least, rtol=1e-15, atol=1e-15)


@CURVED
def test_where_it_claims_a_minimum_scipy_finds_nothing_lower(method):
    rng, claims = np.random.default_rng(0), 0
    for _ in range(12):
        units = 10 ** rng.uniform(-5, 5, 3)
        y = 2 * np.exp(-0.7 * TIMES) + 1 + rng.normal(0, 0.02, len(TIMES))

        def residuals(b, units=units, y=y):
            height, rate, base = b / units
            return height * np.exp(-rate * TIMES) + base - y

        start = units * rng.uniform(0.2, 4, 3)
        found = nn.minimize(lambda b: np.sum(residuals(b) ** 2), start, method, steps=300)
        if found.converged:
            claims += 1
            other = least_squares(residuals, found.x, autograd.jacobian(residuals), x_scale=units)
            assert 2 * other.cost > found.value * (1 - 1e-8)
    assert claims >= 10


@pytest.mark.parametrize(
    "f, start",
    [
        (lambda p: p[0] ** 2 + (p[1] ** 2 - 1) ** 2, [1, 0]),
        (lambda p: 1e-10 * (p[0] - 1000) ** 2 + p[1] ** 2, [0, 1]),
    ],
)
def test_an_optimiser_that_stops_short_says_so_and_the_advice_works(f, start):
    found = nn.minimize(f, start, "sgd", lr=0.1)
    assert not found.converged and 'Go on from x with "newton"' in found.message
    assert nn.minimize(f, found.x).value < 1e-20
    assert nn.minimize(f, start, "sgd", lr=0.1, gtol=1e-6).converged  # the user's own test


def test_lbfgs_needs_no_second_derivative():
    op = autograd.primitive(gammaln, lambda g, out, x: g * digamma(np.asarray(x)), elementwise=True)
    found = nn.minimize(lambda x: op(x).sum(), [3.0], "lbfgs")
    assert found.converged and abs(digamma(found.x[0])) < 1e-12


def test_newton_does_not_stray_where_the_function_curves_downward():
    found = nn.minimize(lambda x: np.sum(rosenbrock([x[:-1], x[1:]])), np.full(100, 0.5))
    assert found.converged and found.steps <= 27  # what SciPy's exact trust region takes
    assert_allclose(found.x, 1)


@CURVED
@pytest.mark.parametrize("jit", [False, True])
def test_the_function_may_read_tensors(method, jit):
    centre = Tensor([1.0, 2.0])
    found = nn.minimize(lambda x: np.sum(np.cosh(x - centre)), [0, 0], method, jit=jit)
    assert type(found.gradient) is np.ndarray and not centre.grad.any()
    assert_allclose(found.x, [1, 2])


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
        assert "without limit" in nn.minimize(lambda x: x**3, 1, method).message
    ridge = nn.minimize(lambda p: 10 * abs(p[0] - p[1]) + (p[0] + p[1] - 2) ** 2, [3, 0.1])
    assert not ridge.converged and "kink" in ridge.message
    with pytest.raises(ValueError, match="at x0"):
        nn.minimize(np.log, -1)
    with pytest.raises(TypeError, match="takes no lr"):
        nn.minimize(np.cosh, 1, lr=0.1)
    with pytest.raises(ValueError, match="Choose from newton"):
        nn.minimize(np.cosh, 1, "nweton")


@pytest.mark.parametrize("method", ["newton", "lbfgs"])
def test_a_start_with_no_slope_and_no_curvature_is_not_taken_for_a_minimum(method):
    found = nn.minimize(lambda p: p[0] * p[1] * p[2] + (p**4).sum(), [0, 0, 0], method)
    assert found.value == pytest.approx(-1 / 256)


@pytest.mark.parametrize("method", ["newton", "lbfgs"])
def test_a_step_on_which_a_factorisation_fails_is_shortened(method):
    def f(s):
        return 2 * np.log(np.diag(np.linalg.cholesky(s * np.eye(2)))).sum() + 0.2 / s

    assert nn.minimize(f, 3.0, method).x == pytest.approx(0.1)


def test_repeated_runs_compile_only_if_each_is_long_enough(monkeypatch):
    jit, made = autograd.jit, []
    monkeypatch.setattr(autograd, "jit", lambda f: made.append(jit(f)) or made[-1])

    def chain(x):
        return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    def bowl(x):
        return np.sum((x - 1) ** 2)

    first = nn.minimize(chain, np.full(30, 0.5))
    for _ in range(100):
        nn.minimize(bowl, np.zeros(30))
    assert not made
    for _ in range(20):
        later = nn.minimize(chain, np.full(30, 0.5))
    assert made[-1].compiled and made[-2].compiled and later.converged
    assert_allclose(later.x, first.x)


def test_the_function_is_not_kept_alive():
    def f(x):
        return (x - 1) ** 2

    nn.minimize(f, 0.0)
    alive = weakref.ref(f)
    del f
    gc.collect()
    assert alive() is None
