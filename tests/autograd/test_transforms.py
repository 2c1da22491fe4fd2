"""`grad` and its kin: their forms, their errors, and any nesting of them."""

import collections
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from autograd import Tensor, Value, grad, hessian, jacobian, jit, jvp, no_grad, value_and_grad, vjp
from tests.autograd.checks import assert_same, compiled

Pair = collections.namedtuple("Pair", "left right")
either_way = pytest.mark.parametrize(
    "call", [lambda f, *args: f(*args), compiled], ids=["eager", "compiled"]
)

DERIVATIVES = {
    "grad": grad,
    "jacobian": jacobian,
    "jvp": lambda f: lambda x: jvp(f, (x,), (1.0,))[1],
    "vjp": lambda f: lambda x: vjp(f, x)[1](1.0)[0],
}


@either_way
@pytest.mark.parametrize("names", [*itertools.product(DERIVATIVES, repeat=3)], ids="-".join)
def test_third_derivative_in_any_nesting(call, names):
    def f(x):
        return np.sum(x * np.exp(x * np.array([2.0])))

    for name in names:
        f = DERIVATIVES[name](f)
    assert_allclose(call(f, 0.5), (8 * 0.5 + 12) * np.exp(1))


@pytest.mark.parametrize(("outer", "inner"), [*itertools.product(DERIVATIVES, repeat=2)])
def test_an_inner_derivative_treats_the_outer_variable_as_a_constant(outer, inner):
    outer, inner = DERIVATIVES[outer], DERIVATIVES[inner]
    assert outer(lambda x: x * inner(lambda y: x * y * y)(x))(2.0) == 6 * 2**2


def test_sixth_derivative():
    f = np.sin
    for _ in range(6):
        f = grad(f)
    assert_allclose(f(0.3), -np.sin(0.3))


@pytest.mark.parametrize(("power", "expected"), [(0, 0), (1, 0), (2, 2), (3, 0)])
def test_second_derivative_of_a_power_at_zero(power, expected):
    assert grad(grad(lambda x: x**power))(0.0) == expected
    assert grad(grad(lambda x, y: x**y))(0.0, Value(power)).data == expected


def test_guards_at_single_points_leave_second_derivatives_right():
    assert_allclose(hessian(lambda p: p[0] ** p[1])(np.array([2.0, 0.0]))[0], [0, 0.5])
    assert_same(
        hessian(np.prod)(np.array([0.0, 0.0, 3.0])), np.array([[0.0, 3, 0], [3, 0, 0], [0] * 3])
    )


@either_way
def test_containers_keep_their_form(call):
    def f(p):
        return p["pair"].left * np.sum(p["pair"].right) + p["list"][0] ** 2

    found = call(grad(f), {"pair": Pair(2.0, np.ones(2)), "list": [3.0, (4.0,)]})
    assert found["list"] == [6.0, (0.0,)]
    assert type(found["pair"].left) is type(found["list"][1][0]) is float
    assert_same(found["pair"].right, np.full(2, 2.0))


def test_inside_the_function_a_number_is_a_value_and_an_array_is_a_tensor():
    seen = []
    grad(lambda a, b: seen.extend([a, b]) or a, (0, 1))(1, np.arange(2))
    assert isinstance(seen[0], Value)
    assert isinstance(seen[1], Tensor)


def test_argnums_and_keywords():
    def f(a, b, scale=1):
        return a * b**2 * scale

    assert grad(f, 1)(3, 2, scale=10) == grad(f, -1)(3, 2, scale=10) == 120
    assert value_and_grad(f, (1, 0))(3, 2) == (12, (12, 4))
    assert hessian(f, (0, 1))(3.0, 2.0) == ((0, 4), (4, 6))


def test_one_array_given_twice_is_two_variables():
    x = np.array([1.0, 2.0])
    first, second = grad(lambda a, b: np.sum(a + b), (0, 1))(x, x)
    first += 1
    assert_same([first, second], [np.full(2, 2.0), np.ones(2)])


def test_a_constant_function_has_gradient_zero():
    assert value_and_grad(lambda x: 7)(1.0) == (7, 0)
    assert_same(jacobian(lambda x: np.ones(2))(np.ones(3)), np.zeros((2, 3)))


def test_transforms_change_no_grad_attribute_and_work_under_no_grad():
    w = Value(3)
    with no_grad():
        assert grad(lambda x: w * x * x)(2.0) == 12
    assert w.grad == 0


@pytest.mark.parametrize("make", [Value, Tensor])
def test_the_gradient_at_a_node_is_a_node(make):
    x = make(2)
    grad(lambda x: x**3)(x).backward()
    assert x.grad == 12


@either_way
@pytest.mark.parametrize(("rows", "columns"), [(2, 5), (9, 2), (0, 2), (2, 0)])
def test_jacobian_by_rows_and_by_columns(call, rows, columns):
    rng = np.random.default_rng(0)
    a, x = rng.normal(size=(rows, columns)), rng.normal(size=columns)
    assert_same(call(jacobian(lambda x: np.sin(a @ x)), x), np.cos(a @ x)[:, None] * a)


def test_jacobian_of_containers():
    found = jacobian(lambda p: {"product": p[0] * p[1], "rest": [p[1].T]})([2.0, np.ones((1, 2))])
    assert_same(found["product"], [np.ones((1, 2)), 2 * np.eye(2).reshape(1, 2, 1, 2)])
    assert_same(found["rest"], [[np.zeros((2, 1)), np.eye(2).reshape(2, 1, 1, 2)]])


def test_a_pullback_can_be_used_again_after_its_argument_changes():
    x = np.array([1.0, 2.0])
    value, pullback = vjp(lambda x: {"square": x * x, "same": x}, x)
    x[:] = value["same"][:] = 0
    for seed in (1.0, 10.0):
        assert_same(pullback({"same": [0, 1], "square": seed}), [[2 * seed, 4 * seed + 1]])


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: grad(lambda x: x)(np.ones(3)), ValueError, r"\(3,\).*jacobian"),
        (lambda: grad(lambda x: (x, x))(1.0), TypeError, "tuple.*jacobian"),
        (lambda: grad(lambda x: None)(1.0), TypeError, "returned None"),
        (lambda: grad(np.sin, 1)(1.0), TypeError, "argnums=1.*1 positional"),
        (lambda: grad(np.sin)("1"), TypeError, "text"),
        (lambda: jvp(np.sin, np.ones(2), np.ones(2)), TypeError, r"\(x,\)"),
        (lambda: jvp(np.sin, (np.ones(2),), (np.ones(3),)), ValueError, r"\(3,\).*\(2,\)"),
        (lambda: jvp(np.add, (1.0, 2.0), (1.0,)), ValueError, "tangents.*2"),
        (lambda: vjp(lambda x: {"y": x}, 1.0)[1]({"z": 1.0}), ValueError, "'y'"),
    ],
)
def test_mistakes_are_explained(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def test_derivatives_of_rosenbrock_are_scipys():
    x = np.linspace(-1, 2, 100)
    assert_same(grad(rosenbrock)(x), optimize.rosen_der(x))
    assert_same(hessian(rosenbrock)(x), optimize.rosen_hess(x))
    assert_same(compiled(hessian(rosenbrock), x), optimize.rosen_hess(x))


@pytest.mark.parametrize("wrap", [lambda f: f, jit], ids=["eager", "compiled"])
def test_scipy_minimises_rosenbrock_in_a_hundred_dimensions(wrap):
    jac, hess = wrap(grad(rosenbrock)), wrap(hessian(rosenbrock))
    found = optimize.minimize(rosenbrock, np.zeros(100), jac=jac, hess=hess, method="trust-exact")
    assert found.success
    assert_allclose(found.x, 1, atol=1e-4)
