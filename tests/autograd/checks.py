"""The checks that every record must pass. `test_checking.py` shows that they can fail."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import autograd
from autograd import Node, Tensor, Value
from tests.autograd.record import LARGE, TINY

EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 1e-30, 1000.0, -1000.0, np.inf, -np.inf, np.nan]


def numbers(x):
    return np.asarray(x.data if isinstance(x, Node) else x)


def assert_same(got, expected, tolerance=None):
    """Equal in shape and dtype, and in value to rounding. Lists are compared item by item."""
    if isinstance(expected, list | tuple):
        assert len(got) == len(expected)
        for pair in zip(got, expected):
            assert_same(*pair, tolerance)
        return
    got, expected = numbers(got), numbers(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind != "f":
        assert_array_equal(got, expected)
        return
    tolerance = tolerance or (1e-4 if expected.dtype == np.float32 else 1e-10)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1.0)
    assert_allclose(got, expected, rtol=tolerance, atol=tolerance * scale)


def compiled(f, *args):
    """`f(*args)` from native code. Falling back to the eager engine is a failure."""
    fast = autograd.jit(f)
    result = fast(*args)
    assert fast.compiled, fast.reason
    return result


def directions(arrays, seed=1):
    rng = np.random.default_rng(seed)
    return [np.array(rng.uniform(0.5, 1.5, np.shape(x)), x.dtype) for x in map(np.asarray, arrays)]


def slope(f, xs, vs, h=1e-6):
    """The derivative of `f` along the direction `vs`, by central differences."""
    above, below = ([x + step * v for x, v in zip(xs, vs)] for step in (h, -h))
    return (np.asarray(f(*above), float) - np.asarray(f(*below), float)) / (2 * h)


def dot(xs, ys):
    return sum((x * y).sum() for x, y in zip(xs, ys))


def with_derivatives(f):
    """A function of (inputs, tangents, seed) that gives f's value, gradients and tangent."""

    def everything(xs, vs, seed):
        value, pullback = autograd.vjp(f, *xs)
        return value, pullback(seed), autograd.jvp(f, xs, vs)[1]

    return everything


def arguments(record, xs):
    with np.errstate(all="ignore"):
        (seed,) = directions([np.asarray(record.reference(*xs), xs[0].dtype)], seed=2)
    return xs, directions(xs), seed


def check_value(record):
    for sizes, dtype in itertools.product((TINY, LARGE), (np.float64, np.float32)):
        xs = record.inputs(sizes, dtype)
        assert_same(record.f(*map(Tensor, xs)), record.reference(*xs))


def check_reverse(record):
    xs, _, seed = arguments(record, record.inputs(TINY))
    gradients = autograd.vjp(record.f, *xs)[1](seed)
    for i, x in enumerate(xs):
        assert np.shape(gradients[i]) == x.shape
        for entry in np.ndindex(x.shape):
            unit = [np.zeros_like(y) for y in xs]
            unit[i][entry] = 1
            expected = np.sum(seed * slope(record.reference, xs, unit))
            assert_allclose(gradients[i][entry], expected, rtol=1e-6, atol=1e-7)


def check_forward(record):
    xs, vs, _ = arguments(record, record.inputs(LARGE))
    assert_same(autograd.jvp(record.f, xs, vs)[1], slope(record.reference, xs, vs), 1e-6)


def check_second_order(record):
    """All four mixes of the two modes. The sine makes even a linear op's rule carry a gradient."""
    xs, vs, seed = arguments(record, record.inputs(TINY))
    us, everything = directions(xs, seed=3), range(len(xs))

    def scalar(*xs):
        return np.sum(np.sin(record.f(*xs) * seed))

    def reverse(*xs):
        return dot(autograd.grad(scalar, everything)(*xs), us)

    def forward(*xs):
        return autograd.jvp(scalar, xs, us)[1]

    expected = slope(reverse, xs, vs)
    for first in (reverse, forward):
        assert_same(dot(autograd.grad(first, everything)(*xs), vs), expected, 1e-6)
        assert_same(autograd.jvp(first, xs, vs)[1], expected, 1e-6)


def check_float32(record):
    """Gradients and tangents keep the precision too, and agree with those in float64."""
    xs, vs, seed = arguments(record, record.inputs(TINY, np.float32))
    value, gradients, tangent = with_derivatives(record.f)(xs, vs, seed)
    wide = [[x.astype(float) for x in group] for group in (xs, vs)]
    _, wide_gradients, wide_tangent = with_derivatives(record.f)(*wide, seed)
    assert_same(gradients, [np.float32(g) for g in wide_gradients])
    assert_same(tangent, np.asarray(wide_tangent, numbers(value).dtype))


def check_no_mutation_or_aliasing(record):
    """Nothing that the caller holds is changed, or can change what was recorded."""
    xs, _, seed = arguments(record, record.inputs(TINY))
    expected = autograd.vjp(record.f, *xs)[1](seed)
    leaves, given_seed = [Tensor(x) for x in xs], seed.copy()
    result = record.f(*leaves) * Tensor(1.0)
    assert_same(leaves, record.inputs(TINY))
    for leaf in leaves:
        leaf.data[...] = np.nan
    result.backward(given_seed)
    assert_same(result, np.asarray(record.reference(*xs), float))
    assert_same([leaf.grad for leaf in leaves], expected)
    assert_array_equal(given_seed, seed)
    held = [given_seed, *xs, *[x.data for x in leaves], *[x.grad for x in leaves]]
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations(held, 2))


def check_unrolled(record):
    xs, _, seed = arguments(record, record.inputs(TINY))
    leaves = [Tensor(x, label=f"x{i}") for i, x in enumerate(xs)]
    total = (record.f(*leaves) * Tensor(seed)).sum()
    total.backward()
    if not record.unrolls:
        with pytest.raises(TypeError, match="graph of Tensors"):
            autograd.unroll(total)
        return
    scalar = autograd.unroll(total)
    scalar.backward()
    assert_same(scalar, total)
    graph = autograd.graph.order.forward_order(scalar)
    assert all(isinstance(x, Value) for x in graph)
    found = {x.label: x.grad for x in graph if x.op is None}
    for leaf in leaves:
        for entry, g in np.ndenumerate(leaf.grad):
            label = f"{leaf.label}[{','.join(map(str, entry))}]" if entry else leaf.label
            assert_allclose(found.get(label, 0.0), g, atol=1e-12)


def check_compiled(record, sizes, dtype):
    f, args = with_derivatives(record.f), arguments(record, record.inputs(sizes, dtype))
    fast = autograd.jit(f)
    assert_same(fast(*args), f(*args))
    assert fast.compiled, fast.reason
    # New numbers show that nothing from the traced call was built into the code.
    args = arguments(record, [np.flip(x).copy() for x in args[0]])
    assert_same(fast(*args), f(*args))
    assert fast.compiled, fast.reason


def check_on_values(record):
    """An elementwise op gives Values what it gives Tensors, eagerly and compiled."""
    xs = [x.ravel()[:3] for x in record.inputs(LARGE)]
    check_values_agree(record, xs)


def check_values_agree(record, xs):
    f = with_derivatives(record.f)
    value, gradients, tangent = f(xs, [np.ones_like(x) for x in xs], np.ones_like(xs[0]))
    fast = autograd.jit(f)
    for i, point in enumerate(np.transpose(xs).tolist()):
        expected = [value[i], *[g[i] for g in gradients], tangent[i]]
        for run in (f, fast):
            y, g, t = run(point, [1.0] * len(point), 1.0)
            assert_allclose([y, *g, t], expected, rtol=1e-9, atol=1e-15, err_msg=f"at {point}")
        assert fast.compiled, fast.reason
        leaves = [Value(x) for x in point]
        (record.f(*leaves) * Value(1)).backward()
        assert_allclose([x.grad for x in leaves], expected[1:-1], 1e-9, 1e-15, err_msg=f"{point}")


def check_edges(record):
    """Zeros, negatives, inf and NaN give what NumPy gives, with no warning or exception."""
    edges = EDGES if len(record.shapes) < 3 else [0.0, 1.0, np.inf, np.nan]
    grid = [x.ravel() for x in np.meshgrid(*[edges] * len(record.shapes))]
    for dtype, tolerance in ((np.float64, 1e-12), (np.float32, 1e-5)):
        xs = [np.tile(x, 8).astype(dtype) for x in grid]
        with np.errstate(all="ignore"):
            expected = record.reference(*xs)
        for got in (numbers(record.f(*map(Tensor, xs))), compiled(record.f, *xs)):
            assert_allclose(got * 1.0, expected * 1.0, rtol=tolerance, atol=1e-37)
    check_values_agree(record, grid)
