"""Kernels that are large enough to be shared among helper threads."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from autograd import jit
from tests.autograd.checks import assert_same


def test_callers_that_compete_for_the_helpers_all_get_their_own_answer():
    inputs = list(np.random.default_rng(0).normal(size=(24, 301, 301)) / 17)
    fast = jit(lambda x: np.tanh(x @ x.T))
    with ThreadPoolExecutor(3) as pool:
        assert_same(list(pool.map(fast, inputs)), [np.tanh(x @ x.T) for x in inputs])
    assert fast.compiled, fast.reason


FORKING = """
import multiprocessing, numpy as np, autograd

fast = autograd.jit(lambda x: (x @ x).sum())

def work(k):
    return fast(np.full((300, 300), k))

print(work(1.0))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work, [2.0]).get(60))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_process_does_not_wait_for_its_parents_helpers():
    printed = subprocess.check_output([sys.executable, "-c", FORKING], text=True)
    assert list(map(float, printed.split())) == [300**3, 4 * 300**3]
