"""A small training step, and a comparison of `over_batches` with a plain loop."""

import numpy as np

import autograd
from autograd import Tensor, Value, jit
from tests.autograd.checks import assert_same


def data(rows, width=5, dtype=np.float64):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(rows, width)).astype(dtype), rng.integers(3, size=rows)]


def shuffles(rows, epochs=3):
    rng = np.random.default_rng(1)
    return np.array([rng.permutation(rows) for _ in range(epochs)])


def training(width=5, hidden=7, dtype=np.float64, clip=None):
    """A step of gradient descent with momentum and dropout, and the nodes that it changes."""
    rng, noise = np.random.default_rng(2), autograd.Noise(0)
    shapes = [(width, hidden), (hidden,), (hidden, 3)]
    weights = [Tensor(rng.normal(size=shape) / shape[0] ** 0.5, dtype=dtype) for shape in shapes]
    momenta, count = [Tensor(np.zeros_like(w.data)) for w in weights], Value(0)

    def step(x, y):
        h = np.tanh(x @ weights[0] + weights[1]) * (noise.uniform((hidden,)) > 0.2)
        loss = -autograd.log_softmax(h @ weights[2])[np.arange(len(y)), y].mean()
        loss.backward()
        count.data += 1
        rate = 0.01 if clip and loss > clip else 0.1
        for w, m in zip(weights, momenta):
            m.data = 0.9 * m.data + w.grad
            w.data -= rate * m.data / count.data
            w.grad = 0
        return loss

    return step, [*weights, *momenta, count]


def check_against_a_loop(make, arrays, order, size, compiles=True):
    step, expected_state = make()
    expected = [
        [step(*[x[rows[i : i + size]] for x in arrays]).item() for i in range(0, len(rows), size)]
        for rows in order
    ]
    step, state = make()
    fast = jit(step)
    found = [fast.over_batches(arrays, part, size) for part in (order[:1], order[1:])]
    assert_same(np.vstack(found), np.array(expected), 1e-4 if arrays[0].itemsize == 4 else 1e-9)
    assert_same(state, expected_state)
    assert_same([x.grad for x in state], [x.grad for x in expected_state])
    assert fast.compiled == compiles, fast.reason
    return fast
