"""The checkers, users' and the test suite's own, catch errors that are planted for them."""

import numpy as np
import pytest

from autograd import Tensor, check_grad, detach, numerical_grad, primitive
from autograd.compiler.llvm import arithmetic, native
from tests.autograd import checks
from tests.autograd.checks import assert_same
from tests.autograd.record import LARGE, each, whole

X = np.array([[0.5, -1.0], [2.0, 300.0]])


def cube(rule=lambda g, out, x: g * 3 * x * x, value=lambda x: x * x * x):
    return primitive(value, rule, elementwise=True)


def test_numerical_grad_has_the_form_of_its_arguments():
    found = numerical_grad(lambda p, k: np.sum(p["x"] ** 2) * k, (0, 1))({"x": X}, 3)
    assert_same([found[0]["x"], found[1]], [6 * X, np.sum(X**2)], 1e-6)
    assert type(found[1]) is float


def test_right_rules_pass_even_in_float32():
    assert check_grad(lambda x: np.sum(np.sin(x)), X.astype(np.float32))
    assert check_grad(lambda x, k: np.sum(cube()(x[0] * k)), Tensor(X), 2)


def test_check_grad_names_the_input_the_entry_and_the_difference():
    wrong = cube(lambda g, out, x: g * (3 * x * x + (x == 2)))
    with pytest.raises(AssertionError) as caught:
        check_grad(lambda k, p: k * np.sum(wrong(p["w"])), 1.0, {"w": X[:, :1]})
    assert "argument 1['w'], entry [1, 0]: the rules give 13" in str(caught.value)
    assert "difference of 1 (1 of 2 entries" in str(caught.value)
    assert "argument 0" not in str(caught.value)


@pytest.mark.parametrize(
    "f",
    [
        cube(lambda g, out, x: g * 3.003 * x * x),
        cube(lambda g, out, x: g * np.nan),
        lambda x: x * x.detach(),
        lambda x: x * x.data,
        lambda x: np.sqrt(-x),
    ],
)
def test_check_grad_fails_on_planted_errors(f):
    with pytest.raises(AssertionError, match="argument 0"):
        check_grad(f, 2.0)


def overwriting(x):
    x.data[...] += 1
    return (x - 1) ** 3


PLANTED = {
    checks.check_value: cube(value=lambda x: x**3 + 1e-6),
    checks.check_reverse: cube(lambda g, out, x: g * 3.0001 * x * x),
    checks.check_forward: cube(lambda g, out, x: 3 * x * x),
    checks.check_second_order: cube(lambda g, out, x: g * 3 * x * detach(x)),
    checks.check_float32: cube(lambda g, out, x: g * 3 * ((x + 1e5) - 1e5) * x),
    checks.check_no_mutation_or_aliasing: lambda x: overwriting(x) if x.op is None else x**3,
    checks.check_unrolled: cube(lambda g, out, x: g * 3 * x * x * np.ndim(x)),
    checks.check_on_values: cube(lambda g, out, x: g * 3 * x * x * np.ndim(x)),
    checks.check_edges: lambda x: np.where(np.isfinite(x), x**3, 0.0),
}


@pytest.mark.parametrize("check", PLANTED)
def test_each_generic_check_passes_a_right_op_and_fails_a_wrong_one(check):
    check(each("cube", f=cube(), like=lambda x: x**3))
    with pytest.raises(AssertionError):
        check(each("cube", f=PLANTED[check], like=lambda x: x**3))


def test_the_compiled_check_fails_on_a_wrong_instruction(monkeypatch):
    monkeypatch.setattr(native, "_compiled", type(native._compiled)())
    monkeypatch.setitem(arithmetic.ON_FLOATS, "sin", arithmetic.ON_FLOATS["cos"])
    with pytest.raises(AssertionError, match="Mismatched"):
        checks.check_compiled(each(np.sin), LARGE, np.float32)


def test_the_compiled_check_fails_on_an_eager_fallback():
    with pytest.raises(AssertionError, match="mask"):
        checks.check_compiled(whole("index", "n", lambda x: x[x > -9]), LARGE, np.float32)
