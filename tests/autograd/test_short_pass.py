"""The pass over plain Values relies on counts of uses, whatever else those Values were used for."""

import copy
import pickle
import random

import numpy as np
import pytest

import autograd
from autograd import Tensor, Value, no_grad, primitive
from tests.autograd.checks import assert_same

cube = primitive(lambda x: x**3, lambda g, out, x: g * 3 * x**2)

PLAIN = [
    lambda x, y: x + y,
    lambda x, y: x - np.float64(0.5) * y,
    lambda x, y: x * np.tanh(y),
    lambda x, y: 1 / (2 + x * x),
    lambda x, y: np.maximum(x, y + 0.1),
]
OTHER = [
    lambda x, y: np.where(x > y + 0.1, x, y),
    lambda x, y: np.floor(x) + y,
    lambda x, y: cube(np.sin(x)),
    lambda x, y: autograd.ops.shapes.as_value((Tensor([x, y]) * x).mean()).tanh(),
]


@pytest.mark.parametrize("steps", [PLAIN, PLAIN * 5 + OTHER], ids=["plain", "mixed"])
@pytest.mark.parametrize("seed", range(40))
def test_any_root_of_a_graph_gives_every_node_its_gradient(steps, seed):
    draw = random.Random(seed)
    leaves = [Value(draw.uniform(-1, 1)) for _ in range(3)]
    nodes = leaves.copy()
    for _ in range(25):
        nodes.append(draw.choice(steps)(draw.choice(nodes[-3:]), draw.choice(nodes)))
    for root in draw.sample(nodes[3:], 6):
        below = autograd.graph.order.forward_order(root)
        expected = autograd.gradients(root, below)  # by the general pass, which counts for itself
        for leaf in leaves:
            leaf.grad = 0
        root.backward()
        assert_same([node.grad for node in below], expected)


def test_a_shallow_copy_is_one_more_use_of_the_inputs():
    a = Value(3)
    square = a * a
    double = square * 2
    (double + copy.copy(double)).backward()
    assert (square.grad, a.grad) == (4, 24)


def test_a_pickled_graph_keeps_its_shared_nodes():
    a = Value(3)
    square = a * a
    a, square, root = pickle.loads(pickle.dumps((a, square, square * square + square)))
    root.backward()
    assert (square.grad, a.grad) == (19, 114)


def test_a_use_that_was_not_recorded_is_not_waited_for():
    a = Value(3)
    square = a * a
    with no_grad():
        square + 1
    (square * 2).backward()
    assert a.grad == 12


def test_a_gradient_of_zero_has_no_sign():
    inner = Value(-1) * 2
    (-inner.relu()).backward()
    assert str(inner.grad) == "0.0"
    assert repr(inner) == "Value(data=-2, grad=0)"


def test_a_rule_that_fails_leaves_every_leaf_as_it_was():
    a, b = Value(2), Value(3)
    b.grad = 0.1
    with pytest.raises(ValueError, match="returned None"):
        (primitive(np.sin, lambda g, out, x: None)(a) * b).backward()
    assert (a.grad, b.grad) == (0, 0.1)
