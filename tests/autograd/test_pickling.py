"""A copied graph is a graph of its own, with the same sharing."""

import copy
import pickle

import numpy as np
import pytest

from autograd import Tensor, Value, grad, primitive
from tests.autograd.checks import assert_same

either_copy = pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))], ids=["deepcopy", "pickle"]
)


def sine_rule(g, out, x):
    return g * np.cos(x)


@either_copy
@pytest.mark.parametrize("root_first", [True, False])
def test_a_mixed_graph_keeps_its_sharing_labels_and_gradients(clone, root_first):
    v, t = Value(2, label="v"), Tensor([1, 2, 3], label="t")
    root = np.where(t > 1, t[::-1] * v, primitive(np.sin, sine_rule)(v)).sum()
    root.backward()
    before, step = (v.grad, t.grad.copy()), 1 if root_first else -1
    new_root, new_v, new_t = clone([root, v, t][::step])[::step]
    new_root.backward()
    assert (new_v.label, new_t.label) == ("v", "t")
    assert new_root.op is root.op
    assert_same([new_v.grad, new_t.grad], [2 * g for g in before])
    assert_same([v.grad, t.grad], before)


@either_copy
@pytest.mark.parametrize("make", [Value, Tensor])
def test_a_deep_graph_can_be_copied_again_and_again(clone, make):
    x = make(1)
    root = sum([x] * 5000)
    for _ in range(2):
        new_root, new_x = clone((root, x))
        new_root.backward()
        assert new_x.grad == 5000


@pytest.mark.parametrize("make", [Value, Tensor])
def test_a_deep_graph_can_be_copied_while_another_pickler_is_alive(make, tmp_path):
    root = sum([make(1)] * 5000)
    with open(tmp_path / "graph", "wb") as file:
        pickler = pickle.Pickler(file)
        pickler.dump(root)
        assert copy.deepcopy(root).data == 5000


@either_copy
def test_the_gradients_of_a_copy_are_separate_arrays(clone):
    x = Tensor([1, 2])
    first = x + 1
    second = first + 1
    second.backward([1, 1])
    first, second = clone((first, second))
    first.grad[0] = 5
    assert second.grad[0] == 1


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("x", [3.0, np.array(3.0)])
def test_copying_inside_grad_keeps_the_gradient(clone, x):
    assert grad(lambda x: clone(x) * x)(x) == 6
