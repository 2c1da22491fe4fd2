"""`over_batches` does what a plain loop over the batches does."""

import signal
from types import SimpleNamespace

import numpy as np
import pytest

from autograd import Tensor, Value, jit
from autograd.compiler.runtime import threads
from tests.autograd.checks import assert_same
from tests.autograd.compiler.training import check_against_a_loop, data, shuffles, training


def swapping():
    """State that one careless update in place would spoil."""
    a, b = (Tensor(np.arange(25.0).reshape(5, 5) / k) for k in (25, -50))
    c, d = Tensor(np.arange(5.0)), Value(1)

    def step(x, y):
        a.data, b.data = np.tanh(b.data @ a.data), a.data.T + x[0]
        c.data, d.data = c.data[::-1] - c.data.mean() + d.data, c.data[0] / 2
        return (x @ a @ b * c).mean()

    return step, [a, b, c, d]


def counting():
    """Numbers alone, which the interpreter runs."""
    a, b = Value(0), Value(1)

    def step(x, y):
        a.data, b.data = b.data, a.data + b.data / 2 + x.sum()
        return a * 1

    return step, [a, b]


@pytest.mark.parametrize("make", [training, swapping, counting])
@pytest.mark.parametrize("size", [1, 4, 5, 50], ids=["single", "even", "short", "oversized"])
def test_state_is_carried_from_batch_to_batch(make, size):
    assert check_against_a_loop(make, data(12), shuffles(12), size).traces <= 2


def test_the_interpreter_carries_state_too():
    check_against_a_loop(counting, [np.arange(7.0), np.ones(7)], shuffles(7), 2)


def test_a_large_step_in_float32_on_strided_data():
    x, y = data(300, 150, np.float32)
    arrays = [np.asfortranarray(x), y[::-1]]
    check_against_a_loop(lambda: training(150, 131, np.float32), arrays, shuffles(300), 128)


def test_guards_fail_in_the_middle_of_an_epoch():
    fast = check_against_a_loop(lambda: training(clip=1.1), data(40), shuffles(40), 4)
    assert fast.traces == 2


def test_a_step_that_cannot_compile_runs_eagerly():
    def make():
        (step, state), rng = training(), np.random.default_rng(0)
        return lambda x, y: step(x * rng.normal(), y), state

    assert "random" in check_against_a_loop(make, data(9), shuffles(9), 4, compiles=False).reason


def test_changes_between_calls_are_seen():
    total, rate = Value(0), 1.0

    @jit
    def step(x):
        total.data += rate * x.sum()
        return total * 1

    assert step.over_batches([np.ones(4)], [range(4)], 2).tolist() == [[2, 4]]
    total.data, rate = 100, 10.0
    assert step.over_batches([np.ones(4)], [range(4)], 2).tolist() == [[120, 140]]


def test_a_bad_label_raises_with_the_earlier_batches_kept():
    (step, state), (plain_step, expected) = training(), training()
    x, y = data(12)
    y[9] = 3
    with pytest.raises(IndexError):
        jit(step).over_batches([x, y], [range(12)], 4)
    for start in (0, 4):
        plain_step(x[start : start + 4], y[start : start + 4])
    assert_same(state, expected)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer signal")
def test_ctrl_c_stops_a_long_run_between_two_whole_steps():
    count, w = Value(0), Tensor(np.zeros((400, 400)))

    @jit
    def step(x):
        count.data += 1
        w.data += 1
        return x.sum()

    order = np.zeros((1, 1_000_000), int)
    step.over_batches([np.ones(1)], order[:, :1], 1)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            step.over_batches([np.ones(1)], order, 1)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert 1 < count.data < order.size
    assert (w.data == count.data).all()
    step.over_batches([np.ones(1)], order[:, :3], 1)
    assert (w.data == count.data).all()


def test_no_rows_is_no_work():
    assert jit(np.sum).over_batches([np.ones(3)], np.zeros((2, 0), int), 2).shape == (2, 0)


@pytest.mark.parametrize(
    ("order", "size", "error"),
    [([[3]], 1, IndexError), ([[-1]], 1, IndexError), ([0], 1, ValueError), ([[0]], 0, ValueError)],
)
def test_a_bad_order_or_size_is_refused(order, size, error):
    with pytest.raises(error, match="order"):
        jit(lambda x, y: x.sum()).over_batches([np.ones(9), np.ones(3)], order, size)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_state_that_decays_ends_at_zero_and_not_among_the_subnormals(dtype):
    momentum = Tensor(np.ones(37), dtype=dtype)

    @jit
    def step(x):
        momentum.data = momentum.data * 0.9  # eagerly, this sticks at a few times the smallest
        return x.sum()

    step.over_batches([np.ones(8000, dtype)], [np.arange(8000)], 1)
    assert step.compiled
    assert not momentum.data.any()


@pytest.mark.parametrize("quicker_with_helpers", [True, False])
def test_helpers_are_used_only_while_they_help(monkeypatch, quicker_with_helpers):
    now, used = [0.0], []
    monkeypatch.setattr(threads, "time", SimpleNamespace(perf_counter=lambda: now[0]))

    def drive(mailboxes, batches):
        used.append(bool(mailboxes))
        now[0] += batches * (1 if used[-1] == quicker_with_helpers else 2)
        return batches

    pace = threads.ThreadChoice()
    done = sum(pace.run(40, drive) for _ in range(100))
    assert 85 < used.count(quicker_with_helpers) < 100
    assert now[0] < 1.05 * done


def test_helpers_that_are_slow_to_start_are_found_to_help(monkeypatch):
    now, used = [0.0], []
    monkeypatch.setattr(threads, "time", SimpleNamespace(perf_counter=lambda: now[0]))

    def drive(mailboxes, batches):
        used.append(bool(mailboxes))
        awake = len(used) > 20 and all(used[-3:])  # at first, other threads hold the cores
        now[0] += batches * (2 if not mailboxes else 1 if awake else 3)
        return batches

    pace = threads.ThreadChoice()
    for _ in range(140):
        pace.run(10, drive)
    assert used[40:].count(True) > 90
