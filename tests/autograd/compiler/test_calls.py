"""Calling a compiled function: arguments, results, guards, threads and the cache."""

import collections
import copy
import dataclasses
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from autograd import Tensor, Value, grad, jit, no_grad, value_and_grad
from autograd.compiler import attempts, jitted
from autograd.compiler.llvm import native
from tests.autograd.checks import assert_same, compiled

# The interpreter, kernels on a copy of the argument, and kernels on the caller's own memory.
any_size = pytest.mark.parametrize("n", [2, 12, 120])


def matrix(n):
    return np.random.default_rng(n).normal(size=(n, n))


def layer(x):
    return np.tanh(x @ x.T) + x[0]


def test_a_branch_is_guarded_and_each_way_is_traced_once():
    fast = jit(grad(lambda x: x * x if x > 0 else -x))
    assert [fast(x) for x in (2.0, -1.0, 3.0, -2.0, np.nan)] == [4, -1, 6, -1, -1]
    assert (fast.compiled, fast.traces) == (True, 2)
    assert [fast(2), fast(-1)] == [4, -1]


@pytest.mark.parametrize("make", [float, lambda x: np.full(40, x, np.float32)])
def test_a_loop_that_goes_too_many_ways_runs_eagerly(make):
    def halve(x):
        while np.any(x > 1):
            x = x / 2
        return np.sum(x)

    fast, plain = jit(value_and_grad(halve)), value_and_grad(halve)
    for power in range(30):
        assert_same(fast(make(1.5**power)), plain(make(1.5**power)))
    assert fast.traces == attempts.MOST_VARIANTS
    assert "branches" in fast.reason
    fast(make(1.0))
    assert fast.compiled


@pytest.mark.parametrize(
    "f",
    [
        max,
        lambda x, y: x if 0 < x < y else y,
        lambda x, y: (x > 0 and y) or -x,
        lambda x, y: x * (x > y) + (not y > 0),
        lambda x, y: (x > 0) + (y > 0),
        lambda x, y: (x > 0) - (y > 0),
        lambda x, y: (x > 0) * 2 - 1,
        lambda x, y: [x, y][x > y],
        lambda x, y: x if x in (2.0, 5.0) else y,
        lambda x, y: x // y + x % y,
        lambda x, y: divmod(x, y),
        lambda x, y: x > y,
    ],
)
def test_pythons_own_logic_on_numbers(f):
    fast = jit(f)
    for point in [(2.0, 3.0), (3.0, 2.0), (-1.0, 2.0), (2.0, -3.0), (2.0, 3.0)]:
        assert np.array_equal(fast(*point), f(*point)), point


def test_other_arguments_are_specialised_on():
    def f(x, n=1, mode="add", scale=None):
        for _ in range(n):
            x = x + x if mode == "add" else x * x
        return x if scale is None else x * scale

    fast = jit(f)
    for args, kwargs in 2 * [
        ((3.0,), {}),
        ((3.0, 2), {}),
        ((3, 2), {}),
        ((3.0, True), {}),
        ((3.0, np.int64(3), "multiply"), {}),
        ((3.0,), {"scale": 2.0}),
        ((), {"scale": 2.0, "x": 5.0, "mode": ""}),
        ((), {"x": 2.0, "scale": 5.0, "mode": ""}),
    ]:
        assert_same(fast(*args, **kwargs), f(*args, **kwargs))
        assert fast.compiled, fast.reason


def test_a_new_shape_or_dtype_is_traced_anew():
    fast = jit(lambda x: x * 2 + x.shape[0])
    for x in 2 * [np.ones(2), np.ones(3), np.ones((3, 1)), np.ones(3, np.float32), np.arange(3)]:
        assert_same(fast(x), x * 2 + len(x))
    assert fast.traces == 5


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.int64, np.float16, np.float32])
@pytest.mark.parametrize(
    "f",
    [
        lambda x: x / 255,
        lambda x: x * 0.5,
        lambda x: x + x,
        lambda x: x * np.float32(0.5),
        lambda x: x * np.ones(4, np.float32),
        lambda x: (x % 2, x // 2, x**2),
        lambda x: (x.sum(), x.mean(), x.max(), x @ x),
        lambda x: (np.sqrt(x), np.exp(-1.0 * x)),
        lambda x: np.where(x > 1, x, 0),
        lambda x: np.stack([x, x]),
    ],
)
def test_arrays_of_any_dtype_give_numpys_numbers(f, dtype):
    x = np.array([0, 1, 7, 200]).astype(dtype)
    found, expected = (np.array(y, float) for y in (jit(f)(x), f(x)))
    assert_same(found, expected, 1e-3)


def test_an_object_given_as_an_argument_is_watched():
    @dataclasses.dataclass
    class Settings:
        rate: float

    fast, settings = jit(lambda x, settings: x * settings.rate), Settings(2.0)
    assert fast(1.0, settings) == 2
    settings.rate = 3.0
    assert fast(1.0, settings) == 3
    assert [fast(1.0, Settings(rate)) for rate in range(200)] == list(range(200))


def test_a_method_compiles_for_each_instance():
    class Scaler:
        def __init__(self, rate):
            self.rate = rate

        @jit
        def apply(self, x):
            return x * self.rate

    assert [Scaler(2).apply(1.0), Scaler(3).apply(1.0)] == [2, 3]
    assert Scaler.apply.compiled, Scaler.apply.reason


def read_only(x):
    x.flags.writeable = False
    return x


@any_size
@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        read_only,
        lambda x: x[::-1, ::-1],
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: np.broadcast_to(x[0], x.shape),
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape),
    ],
)
def test_any_memory_layout_works_as_an_argument_or_a_capture(n, arrange):
    x, fast = arrange(matrix(n)), jit(layer)
    fast(matrix(n))
    assert_same(fast(x), layer(x))
    assert fast.compiled, fast.reason
    assert_same(compiled(lambda k: layer(x * k), 1.0), layer(x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0)])
@pytest.mark.parametrize(
    "f",
    [
        lambda x: x @ x.T,
        lambda x: np.exp(x).sum(0),
        lambda x: x.prod(1),
        lambda x: np.concatenate([x, x]).cumsum(),
        lambda x: x[[]][::-1],
    ],
)
def test_empty_arrays(f, shape, dtype):
    x = np.ones(shape, dtype)
    assert_same(compiled(f, x), f(x))
    assert_same(compiled(grad(lambda x: f(x).sum()), x), x)


@any_size
def test_results_share_memory_with_nothing(n):
    w, constant = Tensor(matrix(n)), matrix(n)

    def f(x):
        y = x * 2
        return y, y, y.T, x, w.data, constant, np.ones(3)

    fast, inputs = jit(f), [matrix(n) * k for k in range(3)]
    results = [fast(x) for x in inputs]
    assert fast.compiled, fast.reason
    for x, found in zip(inputs, results):
        assert_same(found, f(x))
    held = [*inputs, w.data, constant, *[x for found in results for x in found]]
    assert sum(np.shares_memory(a, b) for a in held for b in held) == len(held)


def test_results_keep_their_form():
    Pair = collections.namedtuple("Pair", "left right")
    fast = jit(lambda x: {"pair": Pair(x, [x > 0, 7]), 3: (None, "text"), "'": ()})
    fast(1.0)["pair"].right.clear()
    assert fast(2.0) == {"pair": Pair(2.0, [True, 7]), 3: (None, "text"), "'": ()}
    assert fast.compiled, fast.reason


@pytest.mark.parametrize("bad", [5, -6, 2**40, -(2**63)])
@pytest.mark.parametrize("differentiate", [lambda f: f, grad], ids=["read", "write"])
def test_an_index_out_of_range_raises_and_changes_nothing(bad, differentiate):
    calls, x = Value(0), np.arange(5.0)

    def f(x, picks):
        calls.data += 1
        return x[picks].sum()

    fast = jit(differentiate(f))
    for _ in range(2):
        with pytest.raises(IndexError):
            fast(x, np.array([0, bad]))
        calls.data = 0
        assert_same(fast(x, np.array([-5, 4])), differentiate(f)(x, [0, 4]))
        assert (fast.compiled, calls.data) == (True, 2)


def test_an_index_that_is_out_of_range_raises_even_if_the_gradient_does_not_need_it():
    fast = jit(grad(lambda x, table, picks: np.sum(x + table[picks])))
    fast(np.ones(2), np.ones(5), np.array([0, 1]))
    with pytest.raises(IndexError):
        fast(np.ones(2), np.ones(5), np.array([0, 5]))


def test_an_error_on_one_branch_is_raised_only_there():
    def f(x):
        if x < 0:
            raise ValueError("negative")
        return x

    fast = jit(f)
    for _ in range(2):
        with pytest.raises(ValueError, match="negative"):
            fast(-1.0)
        assert (fast(1.0), fast.compiled) == (1, True)


def test_on_nodes_and_inside_grad_it_is_differentiable():
    fast, x = jit(lambda x: x**3), Value(2)
    assert fast(2.0) == 8
    fast(x).backward()
    assert x.grad == grad(fast)(2.0) == compiled(grad(fast), 2.0) == 12


def test_it_works_under_no_grad():
    fast = jit(grad(lambda x: x**3))
    with no_grad():
        assert fast(2.0) == 12
    assert (fast(3.0), fast.compiled) == (27, True)


@any_size
def test_threads_share_a_function_from_its_first_call(n):
    def f(x):
        return layer(x) if x[0, 0] > 0 else -x

    fast, inputs = jit(f), [matrix(n) * k for k in range(-50, 50)]
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(fast, inputs)), [f(x) for x in inputs])
    assert 2 <= fast.traces <= 8


def test_what_is_kept_for_a_function_is_bounded(monkeypatch):
    monkeypatch.setattr(jitted, "MOST_SIGNATURES", 4)

    class Settings:
        rate = 2.0

    fast, objects = jit(lambda x, settings: x * settings.rate), [Settings() for _ in range(500)]
    assert {fast(1.0, settings) for settings in objects} == {2.0}
    alive = weakref.WeakSet(objects)
    del objects
    gc.collect()
    assert len(alive) <= 4
    assert fast.traces < 100
    assert "too often" in fast.reason


def test_a_function_outlives_its_kernels_place_in_the_cache(monkeypatch):
    monkeypatch.setattr(native, "_compiled", type(native._compiled)())
    monkeypatch.setattr(native, "MOST_KERNELS", 3)
    fast = jit(layer)
    for n in [*range(10, 15)] * 2:
        assert_same(fast(matrix(n)), layer(matrix(n)))
        assert len(native._compiled) <= 3
        gc.collect(0)
    assert fast.traces == 5


def test_it_says_whether_it_compiled_and_can_be_copied():
    fast = jit(layer)
    assert "not been called" in repr(fast)
    fast(matrix(2))
    assert repr(fast) == "<jit of layer, compiled>"
    for clone in (copy.deepcopy(fast), pickle.loads(pickle.dumps(fast))):
        assert_same(clone(matrix(2)), layer(matrix(2)))


def test_an_integer_that_is_used_as_a_node_becomes_one():
    fast = jit(lambda x: x.tanh())
    assert [fast(2), fast(3)] == pytest.approx(np.tanh([2, 3]))
    assert fast.compiled
