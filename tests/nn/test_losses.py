import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn import metrics

import autograd
import nn
from autograd import Tensor, Value


@pytest.mark.parametrize("weighted", [False, True])
def test_losses_match_scikit_learn(weighted, rng):
    z, labels = rng.normal(size=(12, 3)), np.arange(12) % 3
    score, binary, other = z[:, 0], labels % 2, rng.normal(size=(12, 3))
    w = {"sample_weight": rng.random(12)} if weighted else {}
    categorical = metrics.log_loss(labels, softmax(z, axis=1), **w)
    logistic = metrics.log_loss(binary, expit(score), **w)
    pairs = [
        (nn.mse(z, other, **w), metrics.mean_squared_error(other, z, **w)),
        (nn.squared_distance(z, other, **w), 3 * metrics.mean_squared_error(other, z, **w)),
        (nn.mae(z, other, **w), metrics.mean_absolute_error(other, z, **w)),
        (nn.hinge(score, binary, **w), metrics.hinge_loss(binary, score, **w)),
        (nn.hinge(score, 2 * binary - 1, **w), metrics.hinge_loss(binary, score, **w)),
        (nn.binary_cross_entropy(expit(score), binary, **w), logistic),
        (nn.binary_cross_entropy(Tensor(score).sigmoid(), binary, **w), logistic),
        (nn.binary_cross_entropy(score, binary, from_logits=True, **w), logistic),
        (nn.cross_entropy(softmax(z, axis=1), labels, **w), categorical),
        (nn.cross_entropy(Tensor(z).softmax(), np.eye(3)[labels], **w), categorical),
        (nn.cross_entropy(z, labels, from_logits=True, **w), categorical),
    ]
    assert_allclose([ours.item() for ours, _ in pairs], [theirs for _, theirs in pairs])


def test_a_class_weight_is_a_sample_weight_for_each_member(rng):
    z, y = rng.normal(size=(6, 2)), np.array([0, 1, 1, 0, 0, 0])
    cases = {nn.cross_entropy: softmax(z, 1), nn.binary_cross_entropy: expit(z[:, 0])}
    for loss, p in (cases | {nn.hinge: z[:, 0], nn.perceptron_loss: z[:, 0]}).items():
        repeated = np.repeat(np.arange(6), 1 + 2 * y)
        for class_weight in ([1, 3], {1: 3}):
            found = loss(p, y, class_weight=class_weight)
            assert_allclose(found.item(), loss(p[repeated], y[repeated]).item())


def test_labels_in_any_form():
    p, y = [[0.5, 0.5], [0.1, 0.9], [0.8, 0.2]], [0, 1, 1]
    forms = np.array(y, float), np.array(y, bool), np.c_[y], pd.Series(y), pd.get_dummies(y)
    for labels in (y, Tensor(y), *forms):
        assert_allclose(nn.cross_entropy(p, labels).item(), -np.log([0.5, 0.9, 0.2]).mean())
    assert_allclose(nn.cross_entropy(p[1], 1).item(), -np.log(0.9))


def test_a_column_of_targets_does_not_broadcast():
    assert nn.mse([1, 2, 3], [[1], [2], [3]]).item() == nn.mae([[1], [2]], [1, 2]).item() == 0
    for target in ([1, 2], np.ones((3, 2)), 1):
        with pytest.raises(ValueError, match=r"shape \(3,\) but the target has shape"):
            nn.mse([1, 2, 3], target)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "moved", [lambda p: p, lambda p: p[0], lambda p: p.reshape(2), lambda p: np.stack([p[0]])]
)
def test_cross_entropy_is_exact_through_a_saturated_softmax(dtype, moved):
    z = Tensor([[1000, -1000]], dtype=dtype)
    loss = nn.cross_entropy(moved(z.softmax()), [1])
    loss.backward()
    assert (loss.item(), loss.dtype, z.grad.tolist()) == (2000, dtype, [[1, -1]])


def test_reordered_probabilities_are_not_mistaken_for_the_softmax():
    p = Tensor([[0.0, 1.0]]).softmax()
    assert_allclose(nn.cross_entropy(p[:, [1, 0]], [0]).item(), -np.log(expit(1)))
    with pytest.raises(ValueError, match="sums to"):
        nn.cross_entropy(p[:, [0, 0]], [0])


def test_binary_cross_entropy_is_exact_through_a_saturated_sigmoid():
    z = Tensor([[-1000], [1000]])
    loss = nn.binary_cross_entropy(z.sigmoid()[:, 0], [1, 1])
    loss.backward()
    assert (loss.item(), z.grad.tolist()) == (500, [[-0.5], [0]])
    v = Value(800)
    for p, y in ((v.sigmoid(), 0), ([v.sigmoid()], [False])):
        v.grad, loss = 0, nn.binary_cross_entropy(p, y)
        loss.backward()
        assert (loss.item(), v.grad) == (800, 1)


@pytest.mark.parametrize("wrap", [lambda f: f, autograd.jit], ids=["eager", "compiled"])
@pytest.mark.parametrize(
    "loss, z, y, value, gradient",
    [
        (nn.cross_entropy, [[0, -np.inf, 0]], [0], np.log(2), [[-0.5, 0, 0.5]]),
        (nn.cross_entropy, [[0, -np.inf]], [1], np.inf, [[1, -1]]),
        (nn.cross_entropy, [[np.inf, 0]], [0], 0, [[0, 0]]),
        (nn.cross_entropy, [[np.inf, 0]], [1], np.inf, None),
        (nn.binary_cross_entropy, [np.inf, -np.inf], [1, 0], 0, [0, 0]),
        (nn.binary_cross_entropy, [np.inf], [0], np.inf, [1]),
        (nn.binary_cross_entropy, [0], [1], np.log(2), [-0.5]),
    ],
)
def test_infinite_logits(wrap, loss, z, y, value, gradient):
    both = wrap(autograd.value_and_grad(lambda z: loss(z, np.array(y), from_logits=True)))
    found, slope = both(np.array(z, float))
    assert_allclose(found, value)
    if gradient is not None:
        assert_allclose(slope, gradient)


def test_certain_and_right_probabilities_cost_nothing():
    p = Tensor([[1, 0]])
    loss = nn.cross_entropy(p, [0]) + nn.binary_cross_entropy(p, [[1, 0]])
    loss.backward()
    assert loss.item() == 0
    assert_array_equal(p.grad, [[-1.5, 0.5]])


def test_second_derivative_of_cross_entropy(rng):
    z = rng.normal(size=3)
    p = softmax(z)
    found = autograd.hessian(lambda z: nn.cross_entropy(z.softmax(), 1))(z)
    assert_allclose(found, np.diag(p) - np.outer(p, p))


Z = Tensor([[2.0, -1.0]])


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: nn.cross_entropy(Z, [0]), "from_logits"),
        (lambda: nn.cross_entropy([[0.2, 0.3]], [0]), "from_logits"),
        (lambda: nn.cross_entropy(Z.softmax().softmax(), [0]), "from_logits"),
        (lambda: nn.cross_entropy(Z.softmax(), [0], from_logits=True), "from_logits"),
        (lambda: nn.binary_cross_entropy(Z, [[0, 1]]), "from_logits"),
        (lambda: nn.binary_cross_entropy(Z.sigmoid(), [[0, 1]], from_logits=True), "from_logits"),
        (lambda: nn.binary_cross_entropy(Value(2), 1), "from_logits"),
        (lambda: nn.cross_entropy(Z.softmax(), [2]), "from 0 to 1, but row 0 has 2"),
        (lambda: nn.cross_entropy(Z.softmax(), [-1]), "row 0 has -1"),
        (lambda: nn.cross_entropy(Z.softmax(), [0.5]), "whole numbers"),
        (lambda: nn.cross_entropy(Z.softmax(), [[1, 1]]), "sums to 2"),
        (lambda: nn.cross_entropy(Z.softmax(), ["cat"]), "encode_labels"),
        (lambda: nn.cross_entropy([[1.0]], [0]), "binary_cross_entropy"),
        (lambda: nn.binary_cross_entropy([0.5, 0.5], [1, 2]), "row 1 has 2"),
        (lambda: nn.hinge([1, 1, 1], [-1, 0, 1]), "mixes"),
        (lambda: nn.mse([], []), "no examples"),
        (lambda: nn.mse([1, 2], [1, 2], sample_weight=[1, -1]), "entry 1 is -1"),
        (lambda: nn.mse([1, 2], [1, 2], sample_weight=[1]), "must hold 2 numbers"),
        (lambda: nn.cross_entropy(Z.softmax(), [0], class_weight={2: 1}), r"keys \[2\]"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_l2_gives_ridge_regression_and_equals_weight_decay(rng, weights):
    X, y = rng.normal(size=(20, 3)), rng.normal(size=20) + 5
    centred = X - X.mean(axis=0)
    ridge = np.linalg.solve(centred.T @ centred / 20 + 0.5 * np.eye(3), centred.T @ y / 20)
    model = nn.LinearRegression(3)
    nn.fit(model, X, y, optimizer=nn.SGD(model, 0.2), penalty=nn.l2(0.5))
    assert_allclose(weights(model), [*ridge, y.mean() - X.mean(axis=0) @ ridge], rtol=1e-6)
    a, b = (nn.LinearRegression(3, bias=False) for _ in range(2))
    nn.fit(a, X, y, optimizer=nn.SGD(a), penalty=nn.l2(0.5), epochs=5)
    nn.fit(b, X, y, optimizer=nn.SGD(b, weight_decay=1), epochs=5)
    assert_allclose(weights(a), weights(b))


@pytest.mark.parametrize(
    "penalty, expected",
    [(nn.l1(1.0), 2.5), (lambda model: np.square(model.weight - 1).sum(), 2.0)],
    ids=["l1 shrinks by half its strength", "a prior pulls to its mean"],
)
def test_other_penalties(penalty, expected):
    model = nn.LinearRegression(1)
    nn.fit(model, [-1, 1], [-3, 3], optimizer=nn.SGD(model, 0.2), penalty=penalty)
    assert_allclose(model.weight.data, expected)


@pytest.mark.parametrize(("dtype", "score"), [("f2", 16), ("f4", 102), ("f8", 743)])
def test_a_subnormal_probability_has_its_exact_loss(dtype, score):
    p = Tensor(np.array([[0, score]], dtype)).softmax()
    assert 0 < p.data[0, 0] < np.finfo(dtype).tiny
    assert nn.cross_entropy(p, [0]).item() == score
