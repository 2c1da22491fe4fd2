"""No gradient is dropped in silence, and no mode changes a number."""

import matplotlib.figure
import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd
import nn
from autograd import GradientError, Tensor, Value, grad, hessian, jit, no_grad, primitive


@pytest.mark.parametrize("kind", [Value, Tensor])
def test_a_derivative_keeps_its_gradient_to_the_weights_that_it_reads(kind):
    w = kind(3.0)

    def step():
        w.grad = 0
        slope = grad(lambda x: w * x**2)(2.0)
        ((slope - 1) ** 2 + 0 * w).backward()

    for run in (step, fast := jit(step), fast):
        run()
        assert w.grad == 88
    assert fast.compiled, fast.reason


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (lambda: nn.cross_entropy(Tensor([[0, 1000]]).softmax(), [0]), 1000),
        (lambda: nn.binary_cross_entropy(Tensor([17.5], dtype=np.float32).sigmoid(), [0]), 17.5),
        (lambda: nn.perceptron_loss(Tensor([2.5]).step(), [0]), 2.5),
    ],
)
def test_a_loss_is_the_same_under_no_grad(loss, expected):
    assert loss().item() == pytest.approx(expected)
    with no_grad():
        assert loss().item() == pytest.approx(expected)


def test_probabilities_keep_their_true_gradient():
    z = Tensor([[1.0, 2.0, 0.5]])
    p = z.softmax()
    nn.cross_entropy(p, [1]).backward()
    assert_allclose(p.grad, [[0, -1 / p.data[0, 1], 0]])
    assert_allclose(z.grad, p.data - [0, 1, 0])


def test_arrays_with_another_meaning_are_refused():
    masked = np.ma.masked_invalid([1, np.nan, 3])
    with pytest.raises(TypeError, match="filled"):
        grad(lambda x: np.sum((masked - x) ** 2))(np.full(3, 2.0))
    with pytest.warns(PendingDeprecationWarning):
        matrix = np.matrix([[1, 2], [3, 4]])
    for product in (lambda x: matrix * x, lambda x: x * matrix):
        with pytest.raises(TypeError, match=r"np\.asarray|would drop"):
            product(Tensor(np.eye(2)))


@pytest.mark.parametrize("length", [np.linalg.norm, np.std, lambda x: np.hypot(x[0], x[1])])
def test_a_convention_at_a_kink_never_makes_a_second_derivative_wrong(length):
    assert np.isnan(hessian(lambda x: length(x) ** 2)(np.zeros(2))).all()


@pytest.mark.parametrize(
    "f",
    [
        lambda x: np.logaddexp(np.logaddexp(x[0], x[1]), x[2]),
        lambda x: np.logaddexp(autograd.logsumexp(x[:2]), x[2]),
    ],
)
def test_a_sum_of_impossible_events_passes_no_gradient(f):
    for run in (grad(f), jit(grad(f))):
        assert run(np.array([-np.inf, -np.inf, 3])).tolist() == [0, 0, 1]


def test_a_rule_that_writes_to_its_gradient_spoils_no_other():
    def rule(g, out, x):
        g[x <= 0] = 0
        return g

    relu = primitive(lambda x: np.maximum(x, 0), rule)
    slope = grad(lambda x: ((relu(x) + x) * [1.0, 1.0]).sum())
    for run in (slope, jit(slope)):
        assert run(np.array([-1.0, 1.0])).tolist() == [1, 2]


def test_check_grad_finds_a_wrong_rule_behind_a_modules_parameters():
    x, y = np.array([[1.0], [2.0]]), np.array([[0.0], [1.0]])
    model = nn.Linear(1, 1, seed=0)
    wrong = primitive(np.tanh, lambda g, out, x: g * out)
    for given in (model, model.parameters()):
        assert autograd.check_grad(lambda _: nn.mse(np.tanh(model(x)), y), given)
        with pytest.raises(AssertionError):
            autograd.check_grad(lambda _: nn.mse(wrong(model(x)), y), given)


def test_an_attention_mask_is_not_blamed_for_a_later_nan():
    def attended():
        return np.where([True, False], Tensor([1.0, 2.0]), -np.inf).softmax()

    with autograd.debug():
        attended().sum().backward()
        with pytest.raises(autograd.NonFiniteError, match="sqrt"):
            np.sqrt(attended() - 2)
    assert "sqrt" in str(autograd.find_nan(np.sqrt(attended() - 2).sum()))


def test_numbers_behave_as_they_do_in_plain_python():
    assert grad(np.max)(3.5) == 1

    def product(p):
        a, b = p.tolist()
        return a * b

    assert grad(product)(np.array([2.0, 3.0])).tolist() == [3, 2]


def test_habits_from_other_libraries_get_advice_that_works():
    with pytest.raises(TypeError, match="primitive"):
        Value(1.0, (Value(2.0),))
    t, axes = Tensor(np.eye(2)), matplotlib.figure.Figure().subplots()
    with pytest.raises(GradientError, match=r"imshow.*\.data"):
        axes.imshow(t.detach())
    axes.imshow(t.data)
    with pytest.raises(GradientError, match=r"\.item\(\)"):
        "%.2f" % t.mean()  # noqa: UP031
    with pytest.raises(GradientError, match=r"other node's \.data"):
        t.data += -0.1 * t


def test_aux_comes_back_as_plain_data_eagerly_and_compiled():
    f = autograd.value_and_grad(lambda x: ((x * x).sum(), {"double": 2 * x}), has_aux=True)
    for run in (f, jit(f)):
        (value, aux), gradient = run(np.array([1.0, 2.0]))
        assert (value, aux["double"].tolist(), gradient.tolist()) == (5, [2, 4], [2, 4])


@pytest.mark.parametrize("kind", [Value, Tensor])
@pytest.mark.parametrize("run", [lambda f: f, jit], ids=["eager", "compiled"])
def test_has_grad_tells_a_gradient_of_zero_from_none(kind, run):
    used, unused = kind(0.0), kind(1.0)

    @run
    def backward():
        used.grad = unused.grad = 0
        (used * used).backward()

    @run
    def decay():
        for p in (used, unused):
            if p.has_grad:
                p.data = p.data / 2

    assert (used.grad, used.has_grad) == (0, False)
    for _ in range(2):
        backward()
        decay()
        assert (used.grad, unused.grad, used.has_grad, unused.has_grad) == (0, 0, True, False)
    assert unused.data == 1
    unused.grad = 1.0
    decay()
    assert unused.data == 0.5


def test_the_input_batchs_gradient_costs_nothing_until_it_is_read():
    calls = []
    counted = primitive(np.sin, lambda g, out, x: calls.append(1) or g * np.cos(x))
    X, layer = np.array([[1.0, 2.0]]), nn.Linear(2, 1, seed=0)
    model = nn.Sequential(nn.Activation(counted), layer)
    loss = model(X).sum()
    loss.backward()
    assert not calls
    assert_allclose(layer.weight.grad, np.sin(X).T)
    (x,) = [node for node in autograd.graph.order.forward_order(loss) if node.shape == (1, 2)][:1]
    loss.backward()
    assert_allclose(x.grad, 2 * np.cos(X) * layer.weight.data.T)


def test_reading_that_gradient_after_its_graph_has_gone_is_an_error():
    out = nn.Linear(2, 1, bias=False)(np.ones((1, 2)))
    out.sum().backward()
    with pytest.raises(GradientError, match=r"Tensor\(X\)"):
        _ = out.inputs[0].grad


def test_gradients_as_nodes_can_stand_in_a_loss():
    w, x = Tensor([2.0]), Tensor([1.0, 2.0])
    (slope,) = autograd.gradients((w * x**2).sum(), [x], as_nodes=True)
    (slope**2).sum().backward()
    assert w.grad == 80
