"""Code that changes Python's state does under `jit` what it does without."""

import collections
import functools
import itertools
import random

import numpy as np
import pytest

from tests.autograd.compiler.scenes import check_effects_are_kept

CALLS = 0

SCENES = []
scene = SCENES.append


@scene
def appends_to_a_list():
    log = []
    return lambda x: (log.append(1.0), x * len(log))[1], log


@scene
def counts_in_a_nonlocal():
    count = 0

    def f(x):
        nonlocal count
        count += 1
        return x * count

    return f, []


@scene
def counts_in_a_global():
    global CALLS
    CALLS = 0

    def f(x):
        global CALLS
        CALLS += 1
        return x * CALLS

    return f, []


@scene
def counts_in_attributes():
    class Counted:
        total = 0

        def __call__(self, x):
            type(self).total += 1
            self.own = getattr(self, "own", 0) + 1
            return x * self.total * self.own

    return Counted(), []


@scene
def counts_in_a_counter():
    counts = collections.Counter(calls=5)

    def f(x):
        counts["calls"] += 1
        return x * counts["calls"]

    return f, []


@scene
def counts_in_a_new_attribute_of_a_function():
    def f(x):
        f.calls = getattr(f, "calls", 0) + 1
        return x * f.calls

    return f, []


@scene
def draws_from_iterators():
    count, squares = itertools.count(1), (i * i for i in range(99))
    return lambda x: x * next(count) + next(squares), []


@scene
def draws_from_a_generator():
    rng = np.random.default_rng(0)
    return lambda x: x * rng.normal(size=3), []


@scene
def draws_from_a_generator_on_one_branch():
    rng = np.random.default_rng(0)
    return lambda x: x * rng.normal() if x[0] > 1.5 else x, []


@scene
def spawns_generators():
    rng = np.random.default_rng(0)
    return lambda x: x * rng.spawn(1)[0].normal(), []


@scene
def draws_from_numpys_global_generator():
    np.random.seed(0)
    return lambda x: x * np.random.rand(3), []


@scene
def draws_from_pythons_global_generator():
    random.seed(0)
    return lambda x: x * random.random() + random.gauss(0, 1), []


@scene
def fills_a_cache():
    @functools.cache
    def doubled(n):
        return 2.0 * n

    return lambda x: x * doubled(3), []


@scene
def caches_an_array_made_from_a_captured_one():
    table = np.ones(3)

    @functools.cache
    def doubled():
        return table * 2

    return lambda x: x * doubled(), []


@scene
def fills_a_cached_property():
    class Model:
        @functools.cached_property
        def table(self):
            return np.arange(3.0)

    model = Model()
    return lambda x: x * model.table, []


@scene
def adds_to_a_captured_array():
    total = np.zeros(3)

    def f(x):
        alias = total
        alias += 1
        return x * total

    return f, [total]


@scene
def writes_an_entry_of_a_captured_array():
    total = np.zeros(3)

    def f(x):
        total[0] += 1
        return x * total

    return f, [total]


@scene
def clears_a_captured_array_that_is_clear_already():
    box = {"scratch": np.zeros(3)}

    def f(x):
        box["scratch"][:] = 0
        return x + box["scratch"]

    return f, [box["scratch"]]


@scene
def sets_a_flag_that_is_set_already():
    state = {"ran": 1.0}

    def f(x):
        state["ran"] = 1.0
        return x * 2

    return f, []


@scene
def builds_arrays_of_its_own():
    def f(x):
        table = np.zeros(3)
        first = x + table
        table += 1
        second = x + table
        table[0] = 5
        return first * second * (x - table)

    return f, []


@pytest.mark.parametrize("scene", SCENES)
def test_results_and_effects_are_those_of_the_plain_function(scene):
    check_effects_are_kept(scene)
