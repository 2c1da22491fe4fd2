"""What happens to someone who writes as they would in PyTorch."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nn

SEQUENCES = np.random.default_rng(0).normal(size=(2, 5, 3))


class Net(nn.Module):
    def __init__(self):
        self.first, self.rest = nn.Linear(2, 3), [nn.GRU(3, 3, sequences=True)]
        self.gain = nn.Linear(1, 1).bias


def test_a_module_prints_its_layers_and_its_summary_lists_them_once():
    net = Net()
    assert repr(net) == "Net(first=Linear(2, 3), rest.0=GRU(3, 3, sequences=True))"
    assert net.summary().count("Linear(2, 3)") == 1 and "Net()" in net.summary()
    net.parent = nn.Sequential(net)
    assert repr(net.parent).count("Linear(2, 3)") == 1


def test_unfreezing_a_layer_whose_leaves_were_frozen_one_by_one_warns():
    layer = nn.Linear(2, 2)
    for p in layer.parameters():
        p.trainable = False
    with pytest.warns(UserWarning, match="weight was frozen as a leaf") as caught:
        layer.trainable = True
    assert caught[0].filename == __file__
    norm = nn.BatchNorm(2)
    with warnings.catch_warnings(action="error"):
        for trainable in True, False, True:
            norm.trainable = trainable


@pytest.mark.parametrize("kind", [nn.Recurrent, nn.GRU, nn.LSTM])
def test_a_state_with_an_axis_for_the_layers_is_refused(kind):
    layer = kind(3, 4, seed=0)

    def run(shape):
        return layer(SEQUENCES, (np.zeros(shape),) * 2 if kind is nn.LSTM else np.zeros(shape))

    for shape in (2, 4), (1, 4), (4,):
        assert_allclose(run(shape).data, layer.predict(SEQUENCES))
    with pytest.raises(ValueError, match=r"state of shape \(2, 4\), not \(1, 2, 4\)"):
        run((1, 2, 4))


@pytest.mark.parametrize(
    "mistake, repair",
    [
        (lambda: nn.Linear(2, 3).in_features, r"weight\.shape"),
        (lambda: nn.MaxPool2d(3, 2, 1), "^MaxPool2d: too many .* are size, stride$"),
        (lambda: nn.Conv2d(1, 1, 3, groups=2), "^Conv2d: .*'groups'.* are inputs, outputs"),
        (lambda: nn.Embedding(5, 3, padding_idx=0), "ignore_index"),
        (lambda: nn.Embedding(5, 3)("text"), "encode_labels"),
        (lambda: nn.LSTM(3, 4)(SEQUENCES[:, :0]), "at least one time step"),
        (lambda: nn.SGD(Net()).param_groups, r"optimizer\.lr"),
        (lambda: nn.SGD([{"params": Net().parameters()}]), "an optimiser for each group"),
        (lambda: nn.cross_entropy(SEQUENCES, np.zeros((2, 3))), "on the last axis"),
        (
            lambda: nn.fit(nn.Linear(1, 2, init="zeros"), [0, 1], [0, 1], loss=nn.cross_entropy),
            r"partial\(nn\.cross_entropy, from_logits=True\)",
        ),
    ],
)
def test_the_error_names_the_repair(mistake, repair):
    with pytest.raises((AttributeError, TypeError, ValueError), match=repair):
        mistake()
