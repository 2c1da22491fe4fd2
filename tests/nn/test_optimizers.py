import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nn
from autograd import Tensor, Value
from nn.optimizers.optimizer import BLOCK


def published(name, p, gradient, steps, lr):
    """Each method as its paper writes it, with none of the library's rearranging."""
    a = b = 0
    for t in range(1, steps + 1):
        g = gradient(p)
        if name in ("sgd", "momentum", "nesterov"):
            a = 0.9 * a + g
            move = {"sgd": g, "momentum": a, "nesterov": g + 0.9 * a}[name]
        elif name == "adagrad":
            a = a + g**2
            move = g / (a**0.5 + 1e-10)
        elif name == "rmsprop":
            a = 0.99 * a + 0.01 * g**2
            move = g / (a**0.5 + 1e-8)
        elif name == "adadelta":
            a = 0.9 * a + 0.1 * g**2
            move = (b + 1e-6) ** 0.5 / (a + 1e-6) ** 0.5 * g
            b = 0.9 * b + 0.1 * move**2
        else:
            a, b = 0.9 * a + 0.1 * g, 0.999 * b + 0.001 * g**2
            move = a / (1 - 0.9**t) / ((b / (1 - 0.999**t)) ** 0.5 + 1e-8)
            move = move + 0.01 * p * (name == "adamw")
        p = p - lr * move
    return p


MAKERS = {
    "sgd": nn.SGD,
    "momentum": lambda p, lr: nn.SGD(p, lr, momentum=0.9),
    "nesterov": lambda p, lr: nn.SGD(p, lr, momentum=0.9, nesterov=True),
    "adagrad": nn.Adagrad,
    "rmsprop": nn.RMSprop,
    "adadelta": nn.Adadelta,
    "adam": nn.Adam,
    "adamw": nn.AdamW,
}


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("size", [3, BLOCK + 5])
def test_steps_follow_the_published_rule_for_every_kind_of_leaf(name, size):
    start = np.linspace(1, 2, size)
    leaves = [Tensor(start), Value(2), Tensor([[-1.5]], dtype=np.float32), Tensor(2.5), Value(-1)]
    expected = [published(name, np.array(p.data, float), np.sin, 6, 0.05) for p in leaves]
    optimizer = MAKERS[name](leaves, 0.05)
    for _ in range(6):
        optimizer.zero_grad()
        sum(-np.cos(p).sum() for p in leaves).backward()
        optimizer.step()
    for p, wanted in zip(leaves, expected):
        assert_allclose(p.data, wanted, rtol=1e-6 if p.dtype == np.float32 else 1e-12)
    assert (leaves[2].data.dtype, type(leaves[1].data)) == (np.float32, float)
    assert optimizer.steps == 6


def test_edits_between_steps_are_seen_and_old_data_is_not_overwritten():
    a, b = Tensor([1, 1]), Tensor([1])
    optimizer, ones = nn.SGD([a, b], lr=1), [np.ones(2), np.ones(1)]
    optimizer.update(ones)
    kept = b.data
    a.data[0] = 10
    optimizer.update(ones)
    b.data = [20]
    optimizer.update(ones)
    assert (a.tolist(), b.tolist(), kept.tolist()) == ([8, -2], [19], [0])


@pytest.mark.parametrize(
    "schedule, rates",
    [
        (nn.StepDecay(1, every=2, factor=0.1), [1, 1, 0.1, 0.1]),
        (nn.ExponentialDecay(1, every=1, factor=0.5), [1, 0.5, 0.25, 0.125]),
        (nn.CosineDecay(1, steps=2, final=0.2), [1, 0.6, 0.2, 0.2]),
        (nn.Warmup(nn.StepDecay(1, every=3, factor=0.1), steps=2), [0.5, 1, 1, 0.1]),
        (lambda t: 1 / (1 + t), [1, 1 / 2, 1 / 3, 1 / 4]),
    ],
)
def test_schedules(schedule, rates):
    x = Value(0)
    optimizer = nn.SGD([x], schedule)
    for total in np.cumsum(rates):
        optimizer.update([-1.0])
        assert_allclose(x.data, total)
    optimizer.lr = 7
    assert (optimizer.lr, optimizer.schedule) == (7, None)


@pytest.mark.parametrize(
    "options, moved",
    [
        ({"clip_norm": 1}, [0.6, -0.8]),
        ({"clip_norm": 9}, [3, -4]),
        ({"clip_value": 3.5}, [3, -3.5]),
    ],
)
def test_clipping(options, moved):
    a, b = Tensor([0]), Value(0)
    nn.SGD([a, b], lr=1, **options).update([np.array([-3.0]), 4.0])
    assert_allclose([a.item(), b.item()], moved)


def test_clipping_leaves_zero_alone_and_survives_a_norm_too_large_for_float32():
    assert_array_equal(nn.clip_by_norm([np.zeros(2)], 1), [[0, 0]])
    [clipped] = nn.clip_by_norm([np.float32([3e30, 4e30])], 1)
    assert_allclose(clipped, [0.6, 0.8], rtol=1e-6)
    assert clipped.dtype == np.float32


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: nn.SGD([]), "no parameters"),
        (lambda: nn.SGD(nn.Linear(1, 1).parameters), "Call it"),
        (lambda: nn.SGD([Tensor([1]) * 0.01]), "result of multiply"),
        (lambda: nn.SGD([Value(1)], lr=-1), "lr must be"),
        (lambda: nn.SGD([Value(1)], nesterov=True), "momentum=0.9"),
        (lambda: nn.Adam([Value(1)], betas=(0.9, 1)), "below 1"),
        (lambda: nn.SGD([Value(1)]).update([]), "1 parameters but 0 gradients"),
    ],
)
def test_mistakes_are_explained(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_a_step_does_not_reach_a_graph_recorded_before_it():
    p = Tensor([1, 2])
    optimizer = nn.SGD([p], lr=1)
    optimizer.update([np.ones(2)])
    root = (p * p).sum()
    optimizer.update([np.ones(2)])
    p.data[:] = 100
    root.backward()
    assert p.grad.tolist() == [0, 2]
