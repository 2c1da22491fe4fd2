"""Whatever a function reads besides its arguments, compiled code sees it change."""

import collections
import functools
import math

import numpy as np
import pytest

import autograd
from autograd import Tensor, Value, grad, jit
from tests.autograd.checks import assert_same
from tests.autograd.compiler.scenes import X, check_changes_are_seen

RATE = 2.0
TABLE = np.arange(3.0)

SCENES = []
scene = SCENES.append


def scaled(x):
    return x * RATE


@scene
def global_number():
    global RATE
    yield lambda x: x * RATE
    RATE += 1
    yield


@scene
def global_read_by_a_function_it_calls():
    global RATE
    yield lambda x: np.stack([scaled(entry) for entry in x])
    RATE += 1
    yield


@scene
def global_array():
    global TABLE
    yield lambda x: x * np.exp(TABLE[::-1]) + TABLE.sum()
    TABLE[0] += 1
    yield
    TABLE = TABLE / 2
    yield


@scene
def closure_number():
    a = 2.0
    yield lambda x: x * math.sqrt(a)
    a = 3
    yield
    a = True
    yield


@scene
def closure_array_changed_by_numpy_before_it_meets_a_node():
    a = np.eye(3)
    yield lambda x: (2 * a.T) @ x
    a[0, 1] = 5
    yield
    a = np.ones((4, 3)).T[:, :2]
    yield


@scene
def closure_array_in_a_call_with_no_derivative():
    a = np.array([3.0, 1.0, 2.0])
    yield lambda x: x * np.sort(a) + float(a[0])
    a[0] = -1
    yield


@scene
def view_of_a_changing_array():
    base = np.ones((3, 3))
    column = base[:, 1]
    yield lambda x: x * column
    base *= 2
    yield


@scene
def array_reshaped_in_place():
    a = np.array([1.0, 2.0, 3.0])
    yield lambda x: x * a
    a.shape = (3, 1)
    yield


@scene
def indices_and_masks():
    picks, mask = np.array([0, 0, 2]), np.array([True, False, True])
    yield lambda x: x[picks][mask]
    picks[0] = 1
    yield
    mask[1] = True
    yield


@scene
def zero_dimensional_array():
    a = np.array(2.0)
    yield lambda x: x * a
    a[()] = 3
    yield


@scene
def nodes():
    v, t = Value(2), Tensor([1, 2, 3])
    yield lambda x: x * v + t + t.data * v.data + t.grad + v.grad
    v.data = 5
    yield
    t.data[0] = 7
    yield
    t.data = [3, 3, 3]
    yield
    (t * v).sum().backward()
    yield
    v = Value(-1)
    yield


@scene
def rebound_function():
    activation = np.tanh
    yield lambda x: activation(x)
    activation = np.sin
    yield


@scene
def containers():
    settings = {"rates": [1.0, 2.0], "on": set(), "recent": collections.deque([1.0], 1)}
    yield lambda x: x * sum(settings["rates"]) + len(settings["on"]) + settings["recent"][0]
    settings["rates"][0] = 4.0
    yield
    settings["rates"].append(1.0)
    yield
    settings["on"].add("bias")
    yield
    settings["recent"].append(5.0)
    yield


@scene
def key_that_appears_later():
    settings = {}
    yield lambda x: x * settings.get("rate", 1.0)
    settings["rate"] = 3.0
    yield


@scene
def default_arguments():
    rates = [2.0]

    def f(x, rates=rates, *, shift=1.0):
        return x * rates[0] + shift

    yield f
    rates[0] = 3.0
    yield
    f.__kwdefaults__["shift"] = 2.0
    yield
    f.__defaults__ = ([5.0],)
    yield


@scene
def partial_function():
    table = np.ones(3)
    yield functools.partial(lambda x, table: x * np.cumsum(table), table=table)
    table[0] = 2
    yield


@scene
def closure_under_grad_and_another_jit():
    a, table = 2.0, np.ones(3)
    inner = jit(lambda x: np.sum(a * x**2 * table))
    yield grad(lambda x: inner(x))
    a = 3.0
    yield
    table[2] = 0
    yield


@scene
def closure_of_a_primitive():
    a = 2.0
    scale = autograd.primitive(lambda x: a * x, lambda g, out, x: g * a, elementwise=True)
    yield grad(lambda x: np.sum(scale(x) ** 2))
    a = 3.0
    yield


@pytest.mark.parametrize("scene", SCENES)
def test_a_change_is_seen_and_the_function_still_compiles(scene):
    check_changes_are_seen(scene)


def test_captured_nodes_and_arrays_are_read_afresh_with_no_new_trace():
    v, t, a = Value(1), Tensor(np.ones(3)), np.ones(3)
    fast = jit(lambda x: x * v + t * a)
    for step in range(5):
        v.data, t.data, a[:] = step, t.data + 1, step
        assert_same(fast(X), X * step + (step + 2) * step)
    assert fast.traces == 1
