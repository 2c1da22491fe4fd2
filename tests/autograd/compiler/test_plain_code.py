"""Under `jit`, plain Python and NumPy code does what it does without, compiled or not."""

import datetime
import math
import os
import random
import time

import numpy as np
import pytest
from scipy import special

import autograd
from autograd import grad, jit
from tests.autograd.checks import assert_same

X = np.array([1.0, -2.0, 3.0])


@pytest.mark.parametrize(
    "fresh",
    [
        lambda: time.perf_counter_ns(),
        lambda: (datetime.datetime.now() - datetime.datetime(2020, 1, 1)).total_seconds(),
        lambda: np.random.default_rng().random(),
        lambda: random.Random().random(),
        lambda: random.SystemRandom().random(),
        lambda: int.from_bytes(os.urandom(6)),
        lambda: autograd.Noise().uniform((4,)).sum(),
    ],
)
def test_clocks_and_entropy_are_not_frozen(fresh):
    fast = jit(lambda x: x * fresh())
    assert len({fast(1.0) for _ in range(3)}) == 3


def test_the_environment_and_files_are_read_each_time(monkeypatch, tmp_path):
    path = tmp_path / "rate"
    from_file = jit(lambda x: x * float(path.read_text()))
    from_environment = jit(lambda x: x * float(os.environ["RATE"]))
    for rate in (2.0, 3.0):
        path.write_text(str(rate))
        monkeypatch.setenv("RATE", str(rate))
        assert from_file(1.0) == from_environment(1.0) == rate


def test_each_call_prints_once(capsys):
    fast = jit(lambda x: print("called") or x)
    assert [fast(1.0), fast(2.0)] == [1.0, 2.0]
    assert capsys.readouterr().out == "called\n" * 2
    assert "print" in fast.reason


def test_a_write_that_changed_nothing_when_traced_still_happens_later():
    state = {"ran": True}

    def f(x):
        state["ran"] = True
        return x

    fast = jit(f)
    fast(1.0)
    state["ran"] = False
    fast(1.0)
    assert state["ran"]


@pytest.mark.parametrize(
    "f",
    [
        lambda x: math.sin(x[0]) * x,
        lambda x: np.sort(x),
        lambda x: np.array([x[0], x[1] * 2]),
        lambda x: np.asarray(x) * 2,
        lambda x: x[x > 0],
        lambda x: x * int(x[0]),
        lambda x: x * x[0].item(),
        lambda x: np.array(sorted(x)),
        lambda x: x.sum(dtype=np.float32),
        lambda x: special.logsumexp(x) * special.expit(x),
        lambda x: np.nan_to_num(x / x[0]),
    ],
)
def test_numpy_code_gives_numpys_answer_whether_or_not_it_compiles(f):
    fast = jit(f)
    for x in (X, -2 * X, X):
        assert_same(fast(x), f(x))


@pytest.mark.parametrize(
    "use",
    [
        lambda labels: len(set(labels)),
        lambda labels: {1: 5.0}.get(labels[0], 0.0),
        lambda labels: isinstance(labels, np.ndarray),
        lambda labels: labels.astype(np.float32) * np.float64(1 / 3),
    ],
    ids=["set", "key", "isinstance", "precision"],
)
def test_a_captured_array_is_still_an_array(use):
    labels = np.array([1, 1, 3])
    assert_same(jit(lambda x: x * use(labels))(X), X * use(labels))


def test_an_argument_that_is_changed_in_place_changes_for_the_caller():
    def double(x):
        x *= 2
        return x.sum()

    x = X.copy()
    assert jit(double)(x) == 2 * X.sum()
    assert_same(x, 2 * X)


def test_a_container_that_is_an_argument_changes_for_the_caller():
    @jit
    def step(parameters, log):
        parameters["w"] = parameters["w"] / 2
        log.append(parameters["w"])

    parameters, log = {"w": 8.0}, []
    step(parameters, log)
    step(parameters, log)
    assert (parameters, log) == ({"w": 2}, [4, 2])


def test_a_call_that_fails_has_its_effects_once():
    def f(x):
        log.append(1)
        x += 1
        return x.no_such_method()

    x, log = np.zeros(2), []
    with pytest.raises(AttributeError):
        jit(f)(x)
    assert (x.tolist(), log) == ([1, 1], [1])


def test_an_alias_sees_an_in_place_operator():
    def f(x):
        y = x * 1
        alias = y
        y += 1
        return alias

    assert_same(jit(f)(X), f(X))


def test_assigning_entries_of_a_local_array():
    def f(x):
        y = x * 2
        y[0] = 0
        return y

    assert_same(jit(f)(X), f(X))


def test_a_gradient_is_not_dropped_to_make_a_function_run():
    with pytest.raises(autograd.GradientError):
        jit(grad(lambda x: math.sin(x)))(1.0)


@pytest.mark.parametrize(
    "result", [lambda x: np.median(x if True else x.relu()), lambda x: np.tanh(x).sum()]
)
def test_a_function_that_only_names_a_nodes_method_runs_once(result):
    log = []
    assert jit(lambda x: log.append(1) or result(x))(X) == result(X)
    assert log == [1]


def test_a_function_that_needs_nodes_has_its_effects_once():
    def f(x):
        log.append(1)
        return x.tanh()

    log, fast = [], jit(f)
    assert [fast(0.0), fast(0.0), fast(0.0)] == [0, 0, 0]
    assert log == [1, 1, 1]


def scaled_then_squashed(x, w, log):
    log(1)
    return (2 * x).tanh()


def through_a_variable(x, w, log):
    log(1)
    h = -x * w + 1
    return h.tanh()


def in_a_loop(x, w, log):
    log(1)
    for _ in range(3):
        x = (x * w).tanh()
    return x


@pytest.mark.parametrize("f", [scaled_then_squashed, through_a_variable, in_a_loop])
def test_a_function_that_needs_nodes_after_arithmetic_has_its_effects_once(f):
    log, fast = [], jit(f)
    expected = f(autograd.Value(0.5), 2.0, int).data
    assert [fast(0.5, w=2.0, log=log.append) for _ in range(3)] == [expected] * 3
    assert log == [1, 1, 1]


def test_a_method_of_text_that_nodes_have_too_does_not_ask_for_nodes():
    fast = jit(lambda name, x: len(name.split()) * math.sin(x))
    assert fast("a b", 1.0) == 2 * math.sin(1.0)


def test_an_arguments_order_in_memory_decides_whether_a_write_goes_through_a_view():
    def f(x):
        y = x * 2
        y.ravel()[0] = 100
        return y.sum()

    fast, x = jit(f), np.ones((3, 3))
    assert [fast(x), fast(x.T), fast(x), fast(x.T)] == [116, 18, 116, 18]
    assert fast.compiled and fast.traces == 2


def test_a_captured_array_that_is_reshaped_in_place_is_seen():
    table = np.zeros((2, 3))
    fast = jit(lambda x: x * len(table))
    assert fast(2.0) == 4
    table.resize(3, 2, refcheck=False)
    assert fast(2.0) == 6 and fast.compiled
