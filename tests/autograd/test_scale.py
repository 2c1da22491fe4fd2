"""Cost grows in step with the graph. These count bytes and calls, never seconds."""

import copy
import gc
import pickle
import subprocess
import sys
import tracemalloc
import weakref
from contextlib import contextmanager

import numpy as np
import pytest

import autograd
from autograd import Tensor, Value, grad, jit, jvp


@contextmanager
def tracing_memory():
    tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()


def cost(work):
    """The calls that `work` makes, its peak memory, and all the bytes that it ever allocates."""
    calls = allocated = most = held = 0

    def count(frame, event, argument):
        nonlocal calls, allocated, most, held
        now, peak = tracemalloc.get_traced_memory()
        tracemalloc.reset_peak()
        calls, allocated, most, held = calls + 1, allocated + peak - held, max(most, peak), now

    with tracing_memory():
        sys.setprofile(count)
        try:
            work()
        finally:
            sys.setprofile(None)
    return np.array([calls, most, allocated])


def test_a_chain_of_a_million_values_works_and_is_freed_without_the_collector():
    x = Value(1)
    root = sum([x] * 1_000_000)
    root.backward()
    assert x.grad == 1_000_000
    leaf = weakref.ref(x)
    del x, root
    assert leaf() is None


def test_a_value_takes_under_250_bytes_with_its_gradient():
    with tracing_memory():
        root = x = Value(1.0001)
        for _ in range(50_000):
            root = root * x
        root.backward()
        assert tracemalloc.get_traced_memory()[1] / 50_000 < 250


@pytest.mark.parametrize("start", [1.0, np.ones(1, np.float32)], ids=["Value", "Tensor"])
def test_nothing_that_walks_a_graph_recurses(start):
    depth = 3 * sys.getrecursionlimit()

    def chain(x):
        return sum([x] * depth)

    root = chain(autograd.graph.recording.leaf(start))
    assert grad(chain)(start) == jvp(chain, [start], [start])[1] == depth
    assert grad(grad(lambda x: chain(x * x)))(start) == 2 * depth
    assert autograd.find_nan(root) is None
    assert autograd.unroll(root.sum()).data == depth
    assert copy.deepcopy(root).data == pickle.loads(pickle.dumps(root)).data == depth
    fast = jit(autograd.value_and_grad(chain))
    assert fast(start) == (depth, depth)
    assert fast.compiled, fast.reason


def entry_by_entry(x):
    return sum(x[i] * x[i] for i in range(len(x)))


def many_values(n):
    x = Value(1)
    return sum(x * i for i in range(n))


def rows(n):
    return np.ones((n, 200))


WORK = {
    "values": lambda n: many_values(n).backward(),
    "reading x[i]": lambda n: entry_by_entry(Tensor(rows(n))).sum().backward(),
    "reading x[i], forward": lambda n: jvp(entry_by_entry, [rows(n)], [rows(n)]),
    "reading x[i], twice": lambda n: grad(lambda x: grad(lambda x: entry_by_entry(x)[0])(x).sum())(
        rows(n)
    ),
    "reading x[i] under where": lambda n: grad(
        lambda x: sum(np.where(row > 2, row, 0.0) for row in x * 2).sum()
    )(rows(n)),
    "reading x[i], find_nan": lambda n: autograd.find_nan(entry_by_entry(Tensor(rows(n)))),
    "reading x[i], compiled": lambda n: jit(grad(entry_by_entry))(np.ones(n)),
    "stacking": lambda n: Tensor([Value(i) for i in range(n)]).sum().backward(),
    "stacking, forward": lambda n: jvp(lambda x: np.stack(list(x)), [rows(n)], [rows(n)]),
    "a list of numbers": lambda n: grad(entry_by_entry)([1.0] * n),
    "unrolled max": lambda n: autograd.unroll(Tensor(np.arange(n)).max()).backward(),
    "pickling every node": lambda n: pickle.dumps(
        autograd.graph.order.forward_order(many_values(n))
    ),
}


@pytest.mark.parametrize("name", WORK)
def test_ten_times_the_graph_costs_about_ten_times_as_much(name):
    WORK[name](15)  # anything that is loaded or compiled only once
    small, large = (cost(lambda n=n: WORK[name](n)) for n in (15, 150))
    assert (large < 16 * small).all(), large / small


def test_the_measure_of_cost_notices_short_lived_arrays():
    small, large = (cost(lambda n=n: [rows(n).sum() for _ in range(n)]) for n in (40, 400))
    assert large[2] > 50 * small[2]


@pytest.mark.parametrize("wrap", [lambda f: f, jit], ids=["eager", "compiled"])
def test_a_long_training_loop_does_not_grow(wrap):
    w, b, x = Tensor(np.ones((50, 50))), Value(0), np.ones((50, 50))

    @wrap
    def step(x):
        w.grad = b.grad = 0
        np.tanh(x @ w + b).mean().backward()
        w.data -= 0.1 * w.grad
        b.data -= 0.1 * b.grad

    held = []
    with tracing_memory():
        for steps in (200, 1000):
            for i in range(steps):
                step(x / (i + 1))
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    assert held[1] - held[0] < 16 * 1000  # less than the smallest object for each step


def test_the_eager_engine_imports_nothing_but_numpy():
    code = (
        "import sys, numpy; before = set(sys.modules); import autograd;"
        "autograd.hessian(numpy.sin)(1.0); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    packages = {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names
    assert packages - {"numpy"} == {"autograd"}
    assert "autograd.compiler" not in loaded
