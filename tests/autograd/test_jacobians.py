"""Many seeds in one pass must give what one pass for each seed gives."""

import numpy as np
import pytest

import autograd
from autograd.transforms import jacobians
from tests.autograd.records import RECORDS

SIZES = {"1": 1, "k": 2, "m": 3, "n": 4}


def row_by_row(f, x):
    value, pullback = autograd.vjp(f, x)
    units = np.eye(np.size(value)).reshape(-1, *np.shape(value))
    return np.reshape([pullback(unit)[0] for unit in units], np.shape(value) + x.shape)


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
def test_every_op_in_a_batch(record):
    xs = record.inputs(SIZES)
    nodes = list(map(autograd.Tensor, xs))
    for i, x in enumerate(xs):

        def f(y, i=i):
            return record.f(*nodes[:i], y, *nodes[i + 1 :])

        def tall(y, f=f):  # with many more outputs than inputs, it goes by columns
            return np.multiply.outer(np.arange(1.0, 2 * y.size + 2), f(y))

        for g in (f, tall, autograd.grad(lambda y, f=f: np.sum(np.sin(f(y))))):
            with autograd.no_grad():  # or the results would be nodes, since `f` captures some
                np.testing.assert_allclose(autograd.jacobian(g)(x), row_by_row(g, x), 1e-9, 1e-9)


def test_seeds_that_do_not_fit_in_one_batch(monkeypatch):
    monkeypatch.setattr(jacobians, "MOST_ENTRIES", 21)
    x = np.arange(1.0, 8.0)
    np.testing.assert_allclose(autograd.jacobian(lambda x: x**3)(x), np.diag(3 * x**2))


def test_values_among_tensors():
    def f(a, x):
        return np.stack([a * a, a.sin(), *(a * x)])

    by_a, by_x = autograd.jacobian(f, (0, 1))(2.0, np.array([3.0, 4.0]))
    np.testing.assert_allclose(by_a, [4, np.cos(2), 3, 4])
    np.testing.assert_allclose(by_x, [[0, 0], [0, 0], [2, 0], [0, 2]])


def test_a_dropped_branch_adds_nothing_to_any_row():
    hessian = autograd.hessian(lambda x: np.where(x > 0, np.sqrt(x), x**2).sum())
    x = np.array([-1.0, 4.0, -3.0, 1.0])
    for f in (hessian, autograd.jit(hessian)):
        np.testing.assert_allclose(f(x), np.diag([2, -1 / 32, 2, -1 / 4]))


def test_a_batch_can_be_differentiated_again():
    x = np.array([1.0, 2.0, 3.0])
    third = autograd.jacobian(autograd.hessian(lambda x: np.sum(x**4)))(x)
    expected = np.zeros((3, 3, 3))
    expected[range(3), range(3), range(3)] = 24 * x
    np.testing.assert_allclose(third, expected)


def test_a_rule_that_needs_a_real_array():
    smooth = autograd.primitive(
        lambda x: np.convolve(x, [1, 1], "valid"), lambda g, out, x: np.convolve(g, [1, 1])
    )
    expected = np.eye(4, 5) + np.eye(4, 5, 1)
    np.testing.assert_array_equal(autograd.jacobian(smooth)(np.ones(5)), expected)
