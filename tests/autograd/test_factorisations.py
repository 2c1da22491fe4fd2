"""Matrix functions at the points where their derivatives are hard: right, or NaN."""

import tracemalloc

import numpy as np
import pytest
from numpy import linalg
from numpy.testing import assert_allclose
from scipy import sparse, special

from autograd import Tensor, grad, hessian, jacobian, jit, jvp
from tests.autograd.checks import compiled

I3, DIRECTION = np.eye(3), np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, 0]])
RANK_TWO = np.arange(1.0, 10).reshape(3, 3)


def matrix_log(a):
    w, v = linalg.eigh(a)
    return (v * np.log(w)) @ v.T


@pytest.mark.parametrize(
    ("f", "at"),
    [
        (lambda a: linalg.eigvalsh(a)[0], I3),
        (lambda a: linalg.eigvalsh(a)[0], I3 + 1),
        (lambda a: linalg.eigh(a)[1][0, 0], I3 + 1),
        (lambda a: matrix_log(a)[0, 1], I3),
        (lambda a: linalg.svd(a)[0][0, 0], I3),
        (lambda a: linalg.svdvals(a)[0], I3),
        (lambda a: linalg.norm(a, "nuc"), RANK_TWO),
        (lambda a: linalg.pinv(a).sum(), RANK_TWO),
        (lambda a: linalg.svd(a[:, :1])[0][0, 2], RANK_TWO),
    ],
)
def test_a_derivative_that_does_not_exist_is_nan(f, at):
    assert np.isnan(grad(f)(at)).any()
    assert np.isnan(compiled(grad(f), at)).any()
    assert np.isnan(jvp(f, (at,), (DIRECTION,))[1])


def test_a_smooth_function_of_tied_values_has_its_gradient():
    a = I3 + 1
    logdet = grad(lambda a: np.log(linalg.eigvalsh((a + a.T) / 2)).sum())
    assert_allclose(logdet(a), linalg.inv(a), atol=1e-12)
    assert_allclose(grad(lambda a: linalg.norm(a, "nuc"))(I3), I3)
    squares = grad(lambda a: (linalg.svdvals(a) ** 2).sum())
    assert_allclose(squares(RANK_TWO), 2 * RANK_TWO)


@pytest.mark.parametrize("order", [2, "nuc", "fro", 1])
def test_a_matrix_norm_has_gradient_zero_at_zero(order):
    assert not grad(lambda a: linalg.norm(a, order))(np.zeros((2, 3))).any()


def test_the_determinant_of_a_singular_matrix_has_its_cofactors():
    assert_allclose(grad(linalg.det)(np.array([[1.0, 2], [2, 4]])), [[4, -2], [-2, 1]])
    assert np.isnan(hessian(linalg.det)(RANK_TWO)).all()


def test_a_large_cholesky_factor_gives_the_gradient_of_the_determinant():
    x = np.random.default_rng(0).normal(size=(2, 70, 70))
    a = x @ x.mT + np.eye(70)
    found = grad(lambda a: 2 * np.log(np.diagonal(linalg.cholesky(a), 0, 1, 2)).sum())(a)
    assert_allclose((found + found.mT) / 2, linalg.inv(a), atol=1e-11)


def test_a_sparse_matrix_may_change_after_the_forward_pass():
    m, x = sparse.csr_array(RANK_TWO), Tensor([1, 1, 1])
    y = (m @ x).sum()
    m.data[:] = 0
    y.backward()
    assert x.grad.tolist() == [12, 15, 18]
    fast = jit(lambda x: x @ m)
    assert fast(np.ones(3)).tolist() == [0, 0, 0]
    m.data[:] = 2
    assert fast(np.ones(3)).tolist() == [6, 6, 6]


def test_entries_that_tie_for_the_median_share_its_gradient():
    assert grad(np.median)(np.array([1.0, 2, 2, 5, 0])).tolist() == [0, 0.5, 0.5, 0, 0]


def test_sinc_and_cumprod_are_smooth_at_zero():
    assert grad(grad(np.sinc))(0.0) == pytest.approx(-(np.pi**2) / 3)
    assert jacobian(np.cumprod)(np.array([2.0, 0, 3]))[2].tolist() == [0, 6, 0]


def test_the_gradient_of_a_long_convolution_holds_no_array_of_windows():
    x, v = np.ones(20_000), np.ones(500)
    tracemalloc.start()
    grad(lambda x, v: np.convolve(x, v).sum(), (0, 1))(x, v)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * x.nbytes


@pytest.mark.parametrize("f", [special.gammaln, special.digamma, special.erf, special.erfc])
def test_compiled_special_functions_agree_with_scipy_over_their_range(f):
    x = np.concatenate([np.linspace(-26, 26, 4001) + 1e-3, np.geomspace(1e-200, 1e200, 400)])
    floor = 3e-14 if f in (special.gammaln, special.digamma) else 1e-300
    assert_allclose(compiled(f, x), f(x), rtol=2e-13, atol=floor)


@pytest.mark.parametrize("triangle", [np.tril, np.triu, np.copy])
def test_large_triangular_systems_have_numpys_answers(triangle):
    rng = np.random.default_rng(0)
    a, b = triangle(rng.normal(size=(2, 211, 211))) + 30 * np.eye(211), rng.normal(size=(211, 3))
    assert_allclose(linalg.solve(Tensor(a), b).data, linalg.solve(a, b), atol=1e-14)
    assert_allclose(linalg.inv(Tensor(a)).data, linalg.inv(a), atol=1e-14)


def test_a_gaussian_process_compiles_with_one_factorisation_and_one_inverse():
    times = np.linspace(0, 1, 40)
    distances, y = (times[:, None] - times) ** 2, np.sin(6 * times)

    def loss(length):
        lower = linalg.cholesky(np.exp(-distances / length**2) + 0.01 * np.eye(40))
        return y @ linalg.solve(lower.T, linalg.solve(lower, y)) + np.log(np.diag(lower)).sum()

    fast = jit(grad(loss))
    assert fast(0.3) == pytest.approx((loss(0.3 + 1e-6) - loss(0.3 - 1e-6)) / 2e-6)
    assert "2 calls back to Python" in fast.explain()


@pytest.mark.parametrize("shape", [(2, 3, 2), (1, 2, 2, 3)])
@pytest.mark.parametrize("order", [1, 2, np.inf])
def test_a_norm_with_an_order_takes_one_axis_or_two(shape, order):
    x = np.random.default_rng(0).normal(size=shape)
    with pytest.raises(ValueError, match="dimensions"):
        np.linalg.norm(x, order)
    with pytest.raises(ValueError, match=r"x\.ravel\(\)"):
        np.linalg.norm(Tensor(x), order)
    found = np.linalg.norm(Tensor(x).ravel(), order)
    assert found.item() == pytest.approx(np.linalg.norm(x.ravel(), order))
    assert np.linalg.norm(Tensor(x), "fro").item() == pytest.approx(np.linalg.norm(x))


def test_a_single_number_has_the_norms_of_a_vector():
    found = [np.linalg.norm(Tensor(-3.0), order).item() for order in (0, 1, 2, np.inf)]
    assert found == [1, 3, 3, 3]
