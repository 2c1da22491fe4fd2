"""In-place writes mean what they mean in NumPy, and are differentiated like any other op."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd
from autograd import GradientError, Tensor, Value, grad, jit, no_grad, value_and_grad
from tests.autograd.checks import assert_same, compiled


def oscillator(x):
    def kick(u, v):
        v -= 0.1 * u
        u += 0.1 * v

    u, v = x * 1, x * 0
    for _ in range(10):
        kick(u, v)
    return u


def rows_normalised(x):
    m = np.outer(x, x) + 1
    for row in m:
        row /= row.sum()
    return m


def through_a_slice(x):
    u = x * 1
    v = u[1:]
    v *= 2
    return u


def through_an_alias(x):
    h = np.sin(x)
    skip = h
    h += 1
    return skip * h


def into_zeros(x):
    out = np.zeros_like(x)
    out[0] = x[0] ** 2
    return out


def stencil(x):
    u = np.zeros(len(x) + 2, like=x)
    u[1:-1] = x
    for _ in range(3):
        u[1:-1] = (u[:-2] * u[2:] + u[1:-1]) / 2
    return u


def with_a_mask(x):
    y = x * x
    y[y > 2] = 0
    y[[0, 0]] -= 1
    return y


def in_an_array_of_rows(x):
    rows = np.array([x, x * x])
    rows[0] += np.sin(x)
    return rows * x


def in_fortran_order(x):
    y = np.zeros_like(np.outer(x, x).T)
    y.reshape(-1)[2] = x[0]  # which is a copy
    return y + x


def sorted_in_place(x):
    y = np.cos(3 * x)
    y.sort()
    return y


PROGRAMS = [
    oscillator, rows_normalised, through_a_slice, through_an_alias, into_zeros, stencil,
    with_a_mask, sorted_in_place, in_an_array_of_rows, in_fortran_order,
    lambda x: np.array([x[0], x[1] * x[2]]),
    lambda x: np.array([[x[0], 1.0], [0, x[1]]]) @ x[1:],
    lambda x: np.mean([x[0], x[1]]) * np.std([x[1], x[2]]),
    lambda x: np.sum([x, x * x], axis=0),
]  # fmt: skip


@pytest.mark.parametrize("f", PROGRAMS)
def test_a_program_that_writes_has_numpys_value_and_the_true_derivatives(f):
    x = np.array([0.5, 1.0, 2.0])

    def total(x):
        return np.sum(np.sin(f(x) * 1.0) if np.ndim(f(x)) else f(x))

    assert_same(autograd.vjp(f, x)[0], f(x))
    assert_same(grad(total)(x), autograd.numerical_grad(total)(x), 1e-6)
    assert autograd.check_grad(total, x)
    assert autograd.check_grad(lambda x: np.sum(grad(total)(x) ** 2), x)
    assert_same(compiled(value_and_grad(total), x), value_and_grad(total)(x))


def test_the_oscillator_has_its_known_answer():
    value, slope = value_and_grad(lambda x: oscillator(x).sum())(np.ones(2))
    assert_allclose([value, *slope], [0.9956, 0.4978, 0.4978], atol=1e-4)


@pytest.mark.parametrize("run", [grad, lambda f: jit(grad(f))])
def test_writing_a_node_into_a_plain_array_names_the_repair(run):
    def f(x):
        out = np.zeros(2)
        out[0] = x[0]
        return out.sum()

    with pytest.raises(GradientError, match=r"np\.zeros_like\(x\).*like=x"):
        run(f)(np.ones(2))


@pytest.mark.parametrize("p", [Value(1.0), Tensor(1.0), Tensor([1.0, 1.0])], ids=repr)
def test_an_update_is_refused_while_recording_and_done_under_no_grad(p):
    (p * p).sum().backward()
    with pytest.raises(GradientError, match="no_grad"):
        for q in [p]:
            q -= 0.1 * q.grad
    with no_grad():
        for q in [p]:
            q -= 0.1 * q.grad
    assert_allclose(p.data, 0.8)


def test_a_running_total_of_values_may_start_at_a_leaf():
    bias, w = Value(1.0), Value(2.0)
    for _ in range(2):
        total = bias
        total += w * 3.0
        total.backward()
    assert (total.data, bias.data, bias.grad, w.grad) == (7, 1, 2, 6)


def test_a_leaf_that_is_not_trainable_can_be_filled():
    x, out = Tensor([1.0, 2.0]), Tensor(np.zeros(2), trainable=False)
    out[0] = x[1] ** 2
    out.sum().backward()
    assert (out.data.tolist(), x.grad.tolist()) == ([4, 0], [0, 4])


def test_a_result_may_be_edited_as_in_a_softmax_written_by_hand():
    z = Tensor([[0.0, 0.0]])
    p = z.softmax()
    p[0, 1] -= 1
    assert p.data.tolist() == [[0.5, -0.5]]


def peak_bytes(f, *args):
    tracemalloc.start()
    try:
        f(*args)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_filling_entry_by_entry_takes_memory_linear_in_the_length():
    def filled(x):
        out = np.zeros_like(x)
        for i in range(1, len(x)):
            out[i] = 0.5 * out[i - 1] + x[i]
        return out.sum()

    small, large = (peak_bytes(grad(filled), np.ones(n)) for n in (500, 2000))
    assert large < 5 * small


def test_a_rolled_stencil_keeps_about_the_values_that_its_graph_holds():
    def diffused(u):
        for _ in range(40):
            u = (np.roll(u, 1, 0) + np.roll(u, -1, 1)) / 2
        return u.sum()

    u = np.ones((128, 128))
    held = 40 * 4 * u.nbytes  # two rolls, a sum and a quotient in each step
    assert peak_bytes(grad(diffused), u) < 1.2 * held
    jit(np.sin)(u)  # so that loading the compiler is not counted
    assert peak_bytes(jit(grad(diffused)), u) < 2.5 * held


def test_what_could_not_follow_numpy_is_refused():
    a = Tensor(np.eye(2)) * 1
    with pytest.raises(ValueError, match="read-only"):
        np.einsum("ii->i", a)[:] += 1
    with pytest.raises(AttributeError, match="reshape"):
        a.shape = (4,)


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("shape", [(3, 3), (7, 2), (2, 5), (2, 2, 2)])
def test_fill_diagonal_repeats_its_values_and_wraps_as_numpy_does(shape, wrap):
    def f(values):
        a = np.zeros_like(values, shape=shape)
        np.fill_diagonal(a, values, wrap=wrap)
        return a

    values = np.array([1.0, 2.0])
    assert np.array_equal(f(Tensor(values)).data, f(values))
    counts = [np.sum(f(values) == x) for x in values]
    assert autograd.grad(lambda x: f(x).sum())(values).tolist() == counts
