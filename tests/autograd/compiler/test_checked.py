"""Code that would go another way on stand-ins, or that only looks impure, under `jit`."""

import contextlib
import cProfile
import math
import operator
import subprocess
import sys
import types
import warnings

import numpy as np
import pytest
import scipy.linalg
from scipy import sparse

import autograd
import nn
from autograd import EagerWarning, Value, jit
from autograd.compiler import jitted
from tests.autograd.checks import assert_same


def logarithm_or_zero(x):
    try:
        return math.log(x)
    except Exception:
        return 0.0


def ratio_or_zero(x):
    try:
        return 1 / (x - 2)
    except ZeroDivisionError:
        return 0.0


def suppressed(x):
    with contextlib.suppress(BaseException):
        x = math.sqrt(abs(x))
    return x


NUMBERS = [1.0, 2.0, -3.0, 1.0]
ARRAYS = [np.array([1.0, 0.0]), np.array([2.0, 3.0]), np.array([-1.0, 2.0])]


@pytest.mark.parametrize(
    ("f", "inputs"),
    [
        (logarithm_or_zero, NUMBERS),
        (ratio_or_zero, NUMBERS),
        (suppressed, NUMBERS),
        (lambda x: x * x if np.isscalar(x) else x, NUMBERS),
        (lambda x: x * x if (x > 0) is True else x, NUMBERS),
        (lambda x: [x, x * x][isinstance(x, float)], NUMBERS),
        (lambda x: x * {2: 10.0}.get(x, 1.0), NUMBERS),
        (lambda x: x * x if isinstance(x, np.ndarray) else x, ARRAYS),
        (lambda x: x * x if type(x) is np.ndarray else x, ARRAYS),
        (
            lambda y: sum({2: 10.0}.get(c, 1.0) * c for c in y),
            [np.arange(n, n + 2) for n in (0, 1)],
        ),
        (lambda y: sum(c for c in set(y)), [np.array([1, 2]), np.array([2, 2])]),
        (lambda y: np.full_like(y, 0.5) + y, [np.arange(3)]),
        (lambda x: x @ sparse.csr_matrix(np.eye(2)[::-1]), ARRAYS),
        (scipy.linalg.toeplitz, ARRAYS),
    ],
)
def test_each_call_gives_the_plain_answer(f, inputs):
    fast = jit(f)
    for x in inputs:
        assert_same(fast(x), f(x))


def test_a_loss_that_looks_up_its_labels_trains_as_it_does_eagerly():
    X = np.random.default_rng(0).normal(size=(30, 2))
    y = np.sort(np.arange(30) % 3)

    def loss(p, y):
        weights = np.array([{2: 10.0}.get(c, 1.0) for c in y])
        return -np.mean(weights * np.log(p[np.arange(len(y)), y]))

    weights = []
    for compiles in (False, True):
        model = nn.MLP([2, 3], output="softmax", seed=0)
        nn.fit(model, X, y, loss=loss, epochs=3, batch_size=10, seed=0, jit=compiles)
        weights.append(model.parameters())
    assert_same(*weights)


SCALE = 2.0


class Dispatcher:
    def do_scale(self, x):
        return SCALE * x


def test_a_global_is_fresh_however_it_is_reached(monkeypatch):
    module = types.ModuleType("_math")
    exec("SCALE = 2.0\ndef scale(x): return SCALE * x", vars(module))
    obj, kind, ufunc = Dispatcher(), "scale", np.frompyfunc(lambda x: SCALE * x, 1, 1)
    functions = [lambda x: getattr(obj, "do_" + kind)(x), ufunc, lambda x: module.scale(x)]
    fast = list(map(jit, functions))
    assert [f(1.0) for f in fast] == [2, 2, 2]
    monkeypatch.setitem(globals(), "SCALE", 5.0)
    module.SCALE = 5.0
    assert [f(1.0) for f in fast] == [5, 5, 5]


class Touchy:
    def __getattribute__(self, name):
        raise AssertionError("jit looked at an object that the function never used")


class Model:
    debug = False

    def __init__(self):
        self.history, self.stranger = np.zeros(1 << 20), Touchy()

    def __call__(self, x):
        if self.debug:
            print(self.history, self.stranger.cuda, np.random.normal())
        a, b = np.split(x, 2)
        return nn.mse(a, b)


def test_only_the_code_that_ran_counts(capsys):
    model = Model()
    fast = jit(model)
    assert fast(np.arange(4.0)) == 4
    assert fast.compiled, fast.reason
    assert not fast.latest.snapshot.arrays()  # so no call compares the history with a copy
    assert not capsys.readouterr().out


def test_arguments_that_never_repeat_are_soon_left_to_the_eager_engine():
    w = Value(0.5)
    fast = jit(lambda counts: sum(w * n for n in counts))
    for i in range(300):
        assert fast([i, 1]) == (i + 1) / 2
    assert fast.traces < 15
    assert "integer arguments" in fast.reason


def test_a_long_eager_run_is_reported_once_at_the_callers_line(monkeypatch):
    monkeypatch.setattr(jitted, "WORTH_A_WARNING", 1e-9)
    fast = jit(lambda x: x + np.random.normal())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(20):
            fast(1.0)
    assert [(w.category, w.filename) for w in caught] == [(EagerWarning, __file__)]
    assert "random numbers" in str(caught[0].message)


def test_ctrl_c_in_a_step_of_python_is_raised():
    pressed = []

    def value(x):
        if pressed:
            raise KeyboardInterrupt
        return np.cumsum(np.asarray(x))

    op = autograd.primitive(value, None)
    fast = jit(lambda x: op(x) * 2)
    assert fast(np.ones(3)).tolist() == [2, 4, 6]
    machine = fast.latest.machine()
    pressed.append(True)
    with pytest.raises(KeyboardInterrupt):
        machine.call([], [np.ones(3)])
    pressed.clear()
    assert machine.call([], [np.ones(3)])[1][0].tolist() == [2, 4, 6]


def piecewise(x):
    if x > 0:
        return x * x
    return -x


def test_it_compiles_under_a_profiler():
    fast = jit(piecewise)
    with cProfile.Profile():
        assert (fast(3.0), fast.compiled) == (9, True)


def test_a_debugger_sees_each_line_of_the_first_call_once():
    lines, fast, before = [], jit(piecewise), sys.gettrace()

    def debugger(frame, event, argument):
        if event == "line" and frame.f_code is piecewise.__code__:
            lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
        return debugger

    sys.settrace(debugger)
    try:
        result, still_there = fast(3.0), sys.gettrace() is debugger
    finally:
        sys.settrace(before)
    assert (result, fast.compiled, lines, still_there) == (9, True, [1, 2], True)


def run_script(tmp_path, text, *python_options):
    (tmp_path / "script.py").write_text("import numpy as np\nimport autograd\n" + text)
    command = [sys.executable, *python_options, str(tmp_path / "script.py")]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_it_compiles_under_coverage(tmp_path):
    coverage = pytest.importorskip("coverage")
    text = "@autograd.jit\ndef f(x):\n    return x * x\nprint(f(3.0), f.compiled)\nprint(f(2.0))\n"
    data = coverage.CoverageData(tmp_path / "data")
    found = run_script(tmp_path, text, "-m", "coverage", "run", f"--data-file={tmp_path / 'data'}")
    data.read()
    assert found.split() == ["9.0", "True", "4.0"]
    assert {5, 7} <= set(data.lines(str((tmp_path / "script.py").resolve())))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_discarded_programs_give_their_memory_back(tmp_path):
    text = """
def megabytes_after(sizes):
    for n in sizes:
        autograd.jit(lambda x: np.tanh(x * 2).sum())(np.ones(n))
    return int(open("/proc/self/statm").read().split()[1]) * 4096 / 1e6
print(-megabytes_after(range(100, 120)) + megabytes_after(range(120, 220)))
"""
    assert float(run_script(tmp_path, text)) < 10


def test_no_grad_compiles_as_a_decorator():
    double = autograd.no_grad()(lambda x: x * 2)
    fast = jit(lambda x: double(x) + 1)
    assert (fast(1.0), fast(2.0), fast.compiled) == (3, 5, True)


def factor_or_default(a):
    try:
        return np.linalg.cholesky(a).sum()
    except np.linalg.LinAlgError:
        return -1.0


def largest_row_scaled(x, k):
    x = x.copy()
    row = x[np.argmax(x[:, 0])]
    row *= k
    return x


def log_or_default(x):
    try:
        with np.errstate(all="raise"):
            return np.log(x)
    except FloatingPointError:
        return -1.0


EYE, MASSES = np.eye(2), types.SimpleNamespace(k=1.0)


@pytest.mark.parametrize(
    ("f", "calls"),
    [
        (factor_or_default, [[EYE], [-EYE], [EYE], [-EYE], [4 * EYE]]),
        (largest_row_scaled, [[EYE, 1.0], [EYE, 2.0]]),
        (log_or_default, [[1.0], [-1.0]]),
        (lambda a, b: a * 2 if a is b else b, [[EYE, 5 * EYE], [EYE, EYE], [EYE, 3 * EYE]]),
        (lambda a: a * 2 if a is EYE else a, [[5 * EYE], [EYE]]),
        (lambda x: abs(x**0.5), [[2.0], [-4.0]]),
        (lambda x: round(x, 1), [[0.5], [0.15]]),
        (lambda a, b: ((np.sin(a) > 0) + (np.sin(b) > 0)) * a, [[1.0, -1.0], [1.0, 1.0]]),
    ],
)
def test_a_first_call_that_hides_a_difference_misleads_no_later_one(f, calls):
    fast = jit(f)
    for args in calls:
        assert_same(fast(*args), f(*args))


def test_dividing_floats_by_zero_raises_as_it_does_in_python():
    fast = jit(lambda x: 1 / x)
    assert (fast(2.0), fast.compiled) == (0.5, True)
    with pytest.raises(ZeroDivisionError):
        fast(0.0)


def test_an_attribute_that_is_read_by_a_library_is_fresh(monkeypatch):
    fast = jit(lambda x: operator.attrgetter("k")(MASSES) * x)
    assert fast(1.0) == 1
    monkeypatch.setattr(MASSES, "k", 6.0)
    assert fast(1.0) == 6
