"""Generated Python, run plainly and under `jit`, with its surroundings changed between calls."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from autograd import jit
from tests.autograd.checks import assert_same

SURROUNDINGS = """
import math
import numpy as np

SCALE, TABLE, WEIGHTS, LOG, FLAG = 2.0, {2.0: 5.0, "k": 1.5}, np.array([1.0, 2.0]), [], False

class Settings:
    shift = 0.5
    def __init__(self):
        self.rate, self.calls = 0.25, 0
    def do_it(self, y):
        return y * self.rate + SCALE
    @property
    def twice(self):
        return 2 * self.rate

settings = Settings()

def helper(y, power=2):
    return np.tanh(y) ** power + settings.shift

def attempt(f, y, error):
    try:
        return f(y)
    except error:
        return -1.0
"""
TERMS = [
    "x", "v.sum()", "v[0]", "SCALE", "WEIGHTS @ v", "WEIGHTS[1]", "TABLE['k']", "settings.rate",
    "settings.twice", "float(n)", "len(LOG) * 1.0", "1.5",
]  # fmt: skip
FORMS = [
    "{} + {}", "np.sin({}) * {}", "helper({}) - {}", "max({}, {})", "settings.do_it({}) + {}",
    "getattr(settings, 'do_' + 'it')({}) + {}", "(lambda y: y * SCALE)({}) - {}",
    "sum(y * y for y in [{}, {}])", "TABLE.get({}, 1.0) + {}", "len({{{}, {}}}) * 1.0",
    "attempt(math.log, {}, Exception) + {}", "attempt(math.sqrt, {}, BaseException) + {}",
    "attempt(lambda y: 1 / y, x - 2, ZeroDivisionError) + {} + {}",
    "attempt(lambda y: y.size * 1.0, {}, AttributeError) + {}",
    "[1.0, 2.0][isinstance({}, float)] * {}", "float(type({}).__name__ == 'float') + {}",
]  # fmt: skip
TESTS = [
    "{} > 1", "({} > 1) is True", "isinstance({}, float)", "type({}) is float", "np.isscalar({})",
    "isinstance(v * {}, np.ndarray)", "hasattr({}, 'shape')", "{} in TABLE", "{} in (2.0, 3.0)",
    "FLAG and {} > 0",
]  # fmt: skip
STATEMENTS = [
    "x = {1}", "x = {1} if {0} else {2}", "if {0}: return {1}", "if {0}: LOG.append(1)",
    "if {0}: settings.calls += 1", "v = v * ({1})", "for _ in range(n): x = x / 2 + np.cos({1})",
]  # fmt: skip
CHANGES = [
    "pass", "pass", "SCALE += 1", "WEIGHTS[1] += 1", "WEIGHTS = WEIGHTS * 2", "TABLE['k'] += 1",
    "TABLE[3.0] = 7.0", "settings.rate *= 2", "Settings.shift += 1", "settings.shift = 9.0",
    "FLAG = not FLAG", "helper.__defaults__ = (3,)", "Settings.do_it = lambda self, y: -y",
    "settings = Settings()", "LOG.append(0)",
]  # fmt: skip


def filled(templates, *parts):
    return st.builds(str.format, st.sampled_from(templates), *parts)


terms = st.sampled_from(TERMS)
numbers = st.recursive(terms, lambda e: filled(FORMS, e, e).map("({})".format), max_leaves=3)
bodies = st.lists(
    filled(STATEMENTS, filled(TESTS, terms), numbers, numbers), min_size=1, max_size=3
)
calls = st.tuples(st.sampled_from(CHANGES), st.sampled_from([2.0, 3.0, -1.0, 0.5]))


def test_jit_changes_no_answer_and_no_effect():
    native = []

    @settings(max_examples=300, derandomize=True, deadline=None, database=None)
    @given(bodies, st.lists(calls, min_size=5, max_size=5))
    def check(body, calls):
        source = "\n    ".join([SURROUNDINGS + "def f(x, v, n):", *body, "return x + v.sum()"])
        plain, compiled = {"__name__": "plain"}, {"__name__": "compiled"}
        exec(source, plain)
        exec(source, compiled)
        fast = jit(compiled["f"])
        for change, x in calls:
            exec(change, plain)
            exec(change, compiled)
            assert_same(fast(x, np.array([x, 1.0]), 2), plain["f"](x, np.array([x, 1.0]), 2))
            assert compiled["LOG"] == plain["LOG"]
            assert compiled["settings"].calls == plain["settings"].calls
            native.append(fast.compiled)

    check()
    assert np.mean(native) > 0.3  # or the test would show only that eager equals eager
