"""Worked examples, and cases where other libraries' users got hurt, in every way of running."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd
from autograd import Tensor, Value, grad, jvp, value_and_grad
from tests.autograd.checks import compiled


def by_backward(make):
    def run(f, point):
        leaves = [make(x) for x in point]
        root = f(*leaves)
        root.backward()
        return root.item(), [x.grad for x in leaves]

    return run


def by_forward_mode(f, point):
    found = [jvp(f, point, list(unit)) for unit in np.eye(len(point))]
    return found[0][0], [tangent for _, tangent in found]


def by_unrolling(f, point):
    leaf = Tensor(point)
    root = f(*leaf)
    values = autograd.debugging.unrolling.unroll_all(root)
    values[root].item().backward()
    return values[root].item().data, [x.grad for x in values[leaf]]


def by_interpreter(f, point):
    return compiled(value_and_grad(f, range(len(point))), *point)


def by_kernels(f, point):
    return compiled(value_and_grad(lambda x: f(*x)), np.float32(point))


@pytest.fixture(
    params=[
        pytest.param(by_backward(Value), id="Value"),
        pytest.param(by_backward(Tensor), id="Tensor"),
        by_forward_mode,
        by_unrolling,
        by_interpreter,
        by_kernels,
    ]
)
def run(request):
    """A way to get the value and gradient of a function of several numbers."""
    return request.param


def course_graph(a, b):
    return (a + b) * (b + 1)


def doubled_twice(a):
    b = a + a
    return b + b


def root_where_positive(x):
    return np.where(x > 0, np.sqrt(x), x)


def on_vector(f):
    return lambda *xs: f(np.stack(xs))


def squared_distance(x):
    return np.mean(np.sum((x[None] - [[6, 8.5]]) ** 2, axis=1))


EXAMPLES = {
    "the graph": (course_graph, [3, 2], 15, [3, 8]),
    "shared input": (doubled_twice, [1], 4, [4]),
    "cube": (lambda x: x * x * x, [3], 27, [27]),
    "squared distance": (on_vector(squared_distance), [4, 8], 4.25, [-4, -1]),
    "mse": (on_vector(lambda x: np.mean((x - [6, 8.5]) ** 2)), [4, 8], 2.125, [-2, -0.5]),
    "unselected number": (root_where_positive, [-1], -1, [1]),
    "unselected entries": (on_vector(lambda x: root_where_positive(x).sum()), [-1, -4], -5, [1, 1]),
    "zeroth power": (lambda x: x**0, [0], 1, [0]),
    "variable power": (lambda x, y: x**y, [2, 3], 8, [12, 8 * math.log(2)]),
    "power of zero": (lambda x, y: x**y, [0, 2], 0, [0, 0]),
    "norm of zeros": (on_vector(np.linalg.norm), [0, 0, 0], 0, [0, 0, 0]),
    "std of equals": (on_vector(np.std), [0.5, 0.5, 0.5], 0, [0, 0, 0]),
    "hypot of zeros": (np.hypot, [0, 0], 0, [0, 0]),
    "one zero factor": (on_vector(np.prod), [0, 2, 3], 0, [6, 0, 0]),
    "two zero factors": (on_vector(np.prod), [0, 0, 3], 0, [0, 0, 0]),
    "tied max": (on_vector(np.max), [0.6, 0.6, 0.3], 0.6, [0.5, 0.5, 0]),
    "tied min": (on_vector(np.min), [1, 1, 1], 1, [1 / 3] * 3),
    "tied maximum": (np.maximum, [2, 2], 2, [0.5, 0.5]),
    "tied minimum": (np.minimum, [2, 2], 2, [0.5, 0.5]),
    "relu at zero": (autograd.relu, [0], 0, [0]),
    "abs at zero": (abs, [0], 0, [0]),
    "repeated index": (on_vector(lambda x: x[[0, 0]].sum()), [3, 4], 6, [2, 0]),
    "saturated tanh": (np.tanh, [1000], 1, [0]),
    "saturated sigmoid": (autograd.sigmoid, [-1000], 0, [0]),
    "saturated softplus": (autograd.softplus, [1000], 1000, [1]),
    "saturated softmax": (on_vector(lambda x: x.softmax()[0]), [1000, 0], 1, [0, 0]),
    "saturated log_softmax": (on_vector(lambda x: x.log_softmax()[1]), [1000, 0], -1000, [-1, 1]),
    "masked logsumexp": (on_vector(autograd.logsumexp), [2, -np.inf], 2, [1, 0]),
    "division by zero": (lambda x: 1 / x, [0], np.inf, [-np.inf]),
    "root of a negative": (lambda x: x**0.5, [-4], np.nan, [np.nan]),
    "overflow": (lambda x: 10.0**x, [400], np.inf, [np.inf]),
    "flat factor": (lambda x: x * np.floor(x), [2.5], 5, [2]),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_value_and_gradient(run, name):
    f, point, value, gradient = EXAMPLES[name]
    found = run(f, [float(x) for x in point])
    assert_allclose(found[0], value, rtol=1e-6)
    assert_allclose(found[1], gradient, rtol=1e-6)


def test_the_square_of_a_root_at_zero_never_has_gradient_zero(run):
    (slope,) = run(lambda x: np.sqrt(x) ** 2, [0.0])[1]
    assert slope == 1 or np.isnan(slope)


@pytest.mark.parametrize("make", [Value, Tensor])
def test_every_node_and_edge_of_the_course_graph(make):
    a, b = make(3), make(2)
    c, d = a + b, b + 1
    e = c * d
    edges, _ = autograd.backward.general.backward_edges(e)
    assert [x.grad for x in (a, b, c, d, e)] == [0] * 5
    e.backward()
    assert [x.data for x in (c, d, e)] == [5, 3, 15]
    assert [x.grad for x in (a, b, c, d, e)] == [3, 8, 3, 5, 1]
    local = {(x.node, x.node.inputs[x.i]): x.contribution / x.upstream for x in edges}
    assert local == {(e, c): 3, (e, d): 5, (c, a): 1, (c, b): 1, (d, b): 1}


def eagerly(f, *args):
    return f(*[autograd.graph.recording.leaf(x) for x in args]).data


@pytest.mark.parametrize("call", [eagerly, compiled])
def test_linear_model_and_softmax(call):
    weights = np.array([[1.0, 4], [2, 5], [3, 6]])
    assert_allclose(call(lambda x: x @ weights + [-46, -108], np.array([3.0, 10, 9])), [4, 8])
    found = call(autograd.softmax, np.array([4.0, 8, 3]))
    assert_allclose(found, [0.017868, 0.975559, 0.006573], atol=5e-7)


@pytest.mark.parametrize("call", [lambda f, x: f(x), compiled], ids=["eager", "compiled"])
@pytest.mark.parametrize("number", [int, float, np.array, np.float32])
class TestTransforms:
    def test_any_kind_of_number_is_differentiated(self, call, number):
        assert call(grad(lambda x: x * x), number(2)) == 4.0

    def test_second_derivative_through_a_saved_result(self, call, number):
        assert_allclose(call(grad(grad(lambda x: np.exp(3 * x))), number(2)), 3630.859141, 1e-6)

    def test_nested_gradients_keep_their_variables_apart(self, call, number):
        assert call(grad(lambda x: x * grad(lambda y: x + y)(1.0)), number(1)) == 1
        assert call(grad(lambda x: x * grad(lambda y: x * y)(x)), number(3)) == 6


def test_gradients_of_the_regression_losses_have_their_closed_forms():
    x, y = np.array([0.5, -1.0, 2.0]), np.array([1.0, 0.0, 1.0])

    def cross_entropy(m):
        f = autograd.sigmoid(m * x)
        return np.mean(-y * np.log(f) - (1 - y) * np.log(1 - f))

    assert_allclose(grad(lambda m: np.mean((m * x - y) ** 2))(0.3), np.mean(2 * (0.3 * x - y) * x))
    assert_allclose(grad(cross_entropy)(0.3), np.mean((1 / (1 + np.exp(-0.3 * x)) - y) * x))
