"""`unroll` shows a network neuron by neuron. Each op's part in it is checked in `test_ops.py`."""

import numpy as np
import pytest

from autograd import Tensor, Value, unroll
from autograd.graph.order import forward_order


def test_a_layer_becomes_labelled_values_and_the_tensors_are_left_alone():
    x, w = Tensor([1, 2], label="x"), Tensor([[1, 0, -1], [2, 1, 0]], label="W")
    layer = np.tanh(x @ w)
    neurons = unroll(layer)
    np.testing.assert_allclose([neuron.data for neuron in neurons], layer.data)
    neurons[1].backward()
    leaves = {node.label for node in forward_order(neurons[1]) if node.op is None}
    assert leaves == {"x[0]", "x[1]", "W[0,1]", "W[1,1]"}
    assert not w.grad.any()


def test_a_graph_that_mixes_both_kinds_unrolls():
    v = Value(3, label="v")
    root = unroll((Tensor([v, v * v]) * v).sum())
    root.backward()
    assert [x.grad for x in forward_order(root) if x.label == "v"] == [2 * 3 + 3 * 9]


def test_a_graph_too_large_to_look_at_is_refused():
    x = Tensor(np.ones((200, 200)))
    with pytest.raises(ValueError, match="smaller network"):
        unroll(x @ x)
