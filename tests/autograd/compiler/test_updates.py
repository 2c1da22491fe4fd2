"""Reading and assigning `.data` and `.grad`, and `backward()`, inside a compiled function."""

import numpy as np
import pytest

import autograd
from autograd import Tensor, Value, jit, no_grad
from tests.autograd.compiler.scenes import X, check_effects_are_kept

SCENES = []
scene = SCENES.append


@scene
def updates_by_backward():
    w, b = Tensor([1, 2, 3]), Value(0.5)

    def f(x):
        w.grad = b.grad = 0
        loss = (np.tanh(w * x + b) ** 2).sum()
        loss.backward()
        w.data -= 0.1 * w.grad
        b.data = b.data - 0.1 * b.grad
        return loss

    return f, [w, b, w.data]


@scene
def updates_under_no_grad():
    w = Tensor([1, 2, 3])

    def f(x):
        p = w
        (w * w * x).sum().backward()
        with no_grad():
            p -= 0.01 * p.grad
        return w * 1

    return f, [w]


@scene
def reads_data_before_and_after_an_update():
    w = Tensor([1, 2, 3])

    def f(x):
        kept, same = w.data.copy(), w.data
        w.data = w.data * 2
        return kept + 10 * same + 100 * w.data + x

    return f, [w]


@scene
def updates_through_another_name():
    w = Tensor([1, 2, 3])

    def f(x):
        data = w.data
        data *= 2
        return w * x

    return f, [w]


@scene
def updates_some_entries():
    w = Tensor([1, 2, 3])

    def f(x):
        w.data[0] += 1
        w.grad[1:] = 4
        return w * x

    return f, [w]


@scene
def updates_a_node_whose_array_it_also_holds():
    w = Tensor([1, 2, 3])
    array = w.data

    def f(x):
        w.data += 1
        return x * array

    return f, [w]


@scene
def swaps_two_nodes():
    a, b = Tensor([1, 2, 3]), Tensor([4, 5, 6])

    def f(x):
        a.data, b.data = b.data, a.data + 1
        return a * x - b

    return f, [a, b]


@scene
def updates_between_the_two_passes():
    w = Tensor([1, 2, 3])

    def f(x):
        y = (w * w * x).sum()
        w.data += 1
        y.backward()
        y.backward()
        return w.grad

    return f, [w]


@scene
def reads_the_gradient_of_an_inner_node():
    w = Tensor([1, 2, 3])

    def f(x):
        hidden = w * x
        (hidden**2).sum().backward()
        return hidden.grad

    return f, [w]


@scene
def keeps_a_node_for_later():
    w, kept = Value(2), []

    def f(x):
        kept.append(w * 2)
        return x * sum(kept)

    return f, [w]


@scene
def draws_noise():
    noise = autograd.Noise(0)
    return lambda x: x * noise.uniform((3,)) + noise.uniform((3,)), [noise.counter]


@pytest.mark.parametrize("scene", SCENES)
def test_results_and_effects_are_those_of_the_plain_function(scene):
    check_effects_are_kept(scene)


@pytest.mark.parametrize(
    "scene", [s for s in SCENES if s.__name__.startswith(("updates_b", "swaps"))]
)
def test_an_ordinary_update_compiles_once(scene):
    fast = jit(scene()[0])
    for _ in range(3):
        fast(X)
    assert (fast.compiled, fast.traces) == (True, 1)


def test_the_callers_no_grad_reaches_the_function():
    w = Tensor([1.0, 2.0])

    @jit
    def shrink(x):
        for p in [w]:
            p -= x.sum()  # this changes the leaf under no_grad, and only there
        return x.sum()

    x = np.array([0.25])
    with pytest.raises(autograd.GradientError, match="no_grad"):
        shrink(x)
    assert w.data.tolist() == [1, 2]
    with no_grad():
        shrink(x)
        assert shrink.compiled
        assert w.data.tolist() == [0.75, 1.75]
        shrink.over_batches([x], [[0], [0]], 1)
        assert shrink.compiled
    assert w.data.tolist() == [0.25, 1.25]
    for call in (lambda: shrink(x), lambda: shrink.over_batches([x], [[0]], 1)):
        with pytest.raises(autograd.GradientError, match="no_grad"):
            call()
    assert w.data.tolist() == [0.25, 1.25]


def test_a_captured_tensor_is_read_afresh_however_it_changes():
    w, x = Tensor(np.ones(100)), np.ones(100)
    fast, held = jit(lambda x: (x * w).sum()), []
    changes = [
        lambda: None,
        lambda: setattr(w, "data", np.full(100, 2.0)),
        lambda: held.append(w.data),
        lambda: held[0].fill(3),
        lambda: held[0].fill(4),
        lambda: setattr(w, "data", np.full(100, 5.0)),
        autograd.no_grad()(lambda: w.__setitem__(slice(50), 0)),
        autograd.no_grad()(lambda: w.__iadd__(1)),
    ]
    for change in changes:
        change()
        assert fast(x) == fast(x) == w.peek().sum()
    assert fast.compiled and fast.traces == 1


@pytest.mark.parametrize("read", [lambda W: W[1, 0], lambda W: W[1].sum(), lambda W: W.T[0, 1]])
def test_a_captured_tensor_that_was_written_to_is_read_afresh(read):
    W = Tensor(np.ones((60, 60)), trainable=False)
    fast = jit(lambda x: read(W) * x)
    for number in (5, 7, 9):
        W[1] = number
        assert fast(1.0) == read(np.full((60, 60), number)) and fast.compiled


@pytest.mark.parametrize("reads", [False, True])
def test_each_call_writes_to_a_captured_tensor_that_was_written_to_before(reads):
    def f(x):
        before = W.sum() if reads else 0
        W[0, 0] = x
        return before + x

    W, fast = Tensor(np.zeros((60, 60)), trainable=False), jit(f)
    W[1, 1] = 0
    assert [fast(2.0), fast(3.0), fast(4.0)] == ([2, 5, 7] if reads else [2, 3, 4])
    assert W.data[0, 0] == 4
