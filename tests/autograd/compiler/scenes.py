"""Two ways to hold `jit` to what the plain function does while the world around it changes."""

import numpy as np

from autograd import Node, Tensor, jit
from tests.autograd.checks import assert_same

X = np.array([1.0, -2.0, 3.0])


def check_changes_are_seen(scene, must_compile=True):
    """`scene` yields a function of an array. Each later `yield` follows a change to its result."""
    changes = scene()
    f = next(changes)
    fast, results = jit(f), []

    def compare():
        results.append(f(Tensor(X)).data)
        for _ in range(2):
            assert_same(fast(X), results[-1])
            assert fast.compiled or not must_compile, fast.reason

    compare()
    for _ in changes:
        compare()
        assert not np.array_equal(results[-1], results[-2])


def check_effects_are_kept(scene):
    """`scene` returns a function of an array, and a list of what that function changes."""

    def five_calls(wrap):
        f, state = scene()
        f = wrap(f)
        results = [f(X * scale) for scale in (1.0, 1.0, 2.0, 1.0, 2.0)]
        return results, [[x.data, x.grad] if isinstance(x, Node) else x for x in state]

    assert_same(five_calls(jit), five_calls(lambda f: lambda x: np.array(f(Tensor(x)).data)))
