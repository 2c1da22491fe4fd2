"""Random programs of views, aliases and in-place writes, against NumPy and finite differences."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd
from autograd import Tensor, value_and_grad
from tests.autograd.checks import assert_same, compiled, directions, slope

# Each takes two arrays of any shape and a number from 0 to 5. It writes, or it makes an array.
STATEMENTS = [
    "r = a",
    "r = a.T",
    "r = a[::-1]",
    "r = a[n % len(a) :]",
    "r = a[n % len(a)] if a.ndim > 1 else a[None]",
    "r = a[..., ::2]",
    "r = a.reshape(-1)",
    "r = a.ravel()[n % a.size :]",
    "r = a.flatten()",
    "r = a.copy()",
    "r = a[[0, -1]]",
    "r = np.sin(a) * b.mean()",
    "r = a * a.T.T",
    "r = np.zeros_like(a)",
    "r = np.tanh(a[..., 0:1] + b.ravel()[-1])",
    "a += 0.5",
    "a *= np.cos(b.sum())",
    "a -= a[::-1] / 2",
    "a /= 2 + a * a",
    "a[n % len(a)] = b.ravel()[n % b.size]",
    "a[...] = np.sin(a)",
    "a[1:] = a[:-1]",
    "a[..., -1] += a[..., 0] * b.mean()",
    "a[[0, -1, 0]] = np.cos(a[[-1, 0, -1]]) * 0.9",
    "a[[0, 0]] *= 0.7",
    "np.add.at(a, [0, -1, 0], np.tanh(b.mean()))",
    "np.multiply(a, 0.9, out=a)",
    "a[(0,) * a.ndim] = a[(-1,) * a.ndim] * 0.3",
    "for row in a[None]: row *= 1.1",
]
steps = st.tuples(
    st.sampled_from(STATEMENTS), st.integers(1, 4), st.integers(1, 4), st.integers(0, 5)
)
programs = st.lists(steps, min_size=3, max_size=14)
X = np.random.default_rng(0).uniform(-1, 1, (3, 4))


def function_of(program):
    """Every array that the program made counts in the result, so no write goes unseen."""
    lines = ["held = [x * 1, np.cos(x).T]"]
    for statement, i, j, n in program:
        lines += [f"a, b, n = held[-{i} % len(held)], held[-{j} % len(held)], {n}", statement]
        lines += ["held.append(r)"] if statement.startswith("r =") else []
    lines.append("return sum(np.sin(k + h).sum() for k, h in enumerate(held))")
    namespace = {"np": np}
    exec("def f(x):\n    " + "\n    ".join(lines), namespace)
    return namespace["f"]


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(programs)
def test_eager(program):
    f, (v,) = function_of(program), directions([X])
    value, gradient = value_and_grad(f)(X)
    assert_same(value, f(X))
    expected = slope(f, [X], [v])
    assert_same((gradient * v).sum(), expected, 1e-6)
    assert_same(autograd.jvp(f, (X,), (v,))[1], expected, 1e-6)
    assert_same(
        autograd.jvp(autograd.grad(f), (X,), (v,))[1], slope(autograd.grad(f), [X], [v]), 1e-5
    )
    with autograd.no_grad():
        assert_same(f(Tensor(X)), value)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(programs)
def test_compiled(program):
    f = function_of(program)
    assert_same(compiled(f, X), f(X))
    fast = autograd.jit(value_and_grad(f))
    for x in (X, X[::-1] * 0.5):
        assert_same(fast(x), value_and_grad(f)(x))
        assert fast.compiled, fast.reason
