"""`.explain()` tells which path ran, and these tests use it to see that the quick one did."""

import numpy as np

import autograd
from autograd import Tensor, jit
from autograd.compiler.runtime.threads import thread_count

W = Tensor(np.ones((64, 32)), label="W")


def test_a_dense_layer_is_one_kernel_with_its_ops_and_shapes():
    fast = jit(lambda x: autograd.relu(x @ W + 1))
    fast(np.ones((8, 64)))
    text = fast.explain()
    assert "1 kernel and 0 calls back to Python" in text
    assert "W: 64×32, float64" in text
    for op, shape in [("multiply", "8×32×64"), ("sum", "8×32"), ("add", "8×32"), ("max", "stored")]:
        assert any(f"= {op}" in line and line.endswith(shape) for line in text.splitlines())
    assert repr(text) == text


def test_ops_that_numpy_defines_are_inlined():
    cube = autograd.primitive(lambda x: x**3, lambda g, out, x: 3 * g * x * x)
    fast = jit(autograd.grad(lambda x: np.std(cube(autograd.gelu(x)).softmax())))
    fast(np.linspace(0, 1, 200))
    assert "0 calls back to Python" in fast.explain()


def test_a_call_to_python_is_named_and_equal_calls_merge():
    fast = jit(lambda x: np.cumsum(x[::2]) * np.cumsum(x[::2]))
    fast(np.ones(100))
    assert "1 kernel and 1 call back" in fast.explain()
    assert "cumsum(argument0 as 50)" in fast.explain()


def test_a_large_kernel_is_shared_among_threads():
    fast = jit(lambda x: np.tanh(x @ x))
    fast(np.ones((300, 300)))
    assert (" threads" in fast.explain()) == (thread_count() > 1)


def test_the_guards_and_the_cause_of_the_last_trace_are_given():
    rate = 0.5

    def f(x):
        return rate * x if x > 0 else -x

    fast = jit(f)
    assert "has not been called" in fast.explain()
    fast(1.0)
    text = fast.explain()
    assert f"line {f.__code__.co_firstlineno + 1} of" in text
    assert all(words in text for words in ("is True", "unchanged: rate", "first call", "multiply"))
    fast(-1.0)
    assert all(words in fast.explain() for words in ("is False", "a guard failed"))
    fast(1.0)
    rate = 0.25
    fast(1.0)
    assert "`rate` changed" in fast.explain()


def test_an_eager_call_says_why():
    fast = jit(lambda x: x + np.random.normal())
    fast(1.0)
    assert "random numbers" in fast.explain()
