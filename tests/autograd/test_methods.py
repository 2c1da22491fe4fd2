"""Each method is the function of the same name, and a mistake in calling one is explained."""

import numpy as np
import pytest
from scipy import special, stats

import autograd
from autograd import Tensor, Value
from tests.autograd.checks import assert_same
from tests.autograd.record import TINY
from tests.autograd.records import RECORDS

X = np.array([[1.0, -2.0, 3.0], [0.5, 4.0, -1.0]])
METHODS = [
    record
    for record in RECORDS
    if record.f is record.subject or record.f is getattr(autograd, record.name, None)
    if callable(getattr(Tensor, record.name, None)) and record.name not in ("where", "sort")
    if record.subject is not np.linalg.trace  # which takes other axes than the method
]


@pytest.mark.parametrize("record", METHODS, ids=lambda record: record.name)
def test_a_method_is_the_function_of_its_name(record):
    xs = record.inputs(TINY)
    assert_same(getattr(Tensor, record.name)(*map(Tensor, xs)), record.reference(*xs))
    if record.elementwise:
        point = [x.flat[0] for x in xs]
        assert_same(getattr(Value, record.name)(*map(Value, point)), record.reference(*point))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: [x.sum(1), x.mean(0), x.prod(1), x.max(1, keepdims=True), x.min((0, 1))],
        lambda x: [x.var(1, ddof=1), x.std(0), x.cumsum(1), x.argmax(1), x.argmin(), x.any(0)],
        lambda x: [x.reshape(3, 2), x.reshape([3, -1]), x.flatten(), x[None].squeeze(0)],
        lambda x: [x.T, x.mT, x.transpose(1, 0), x.transpose((0, 1)), x.swapaxes(0, 1)],
        lambda x: [x.take([2, 0], 1), x.clip(max=2), x.round(1), x.astype(np.float32), x.trace(1)],
        lambda x: [x.repeat(2, 1), x.diagonal(1), *divmod(x, 0.7), 3.0 in x, 7.0 in x],
        lambda x: [np.sum(a=x, out=None), np.mean(x, dtype=np.float32), np.isclose(1, b=x)],
        lambda x: [x.sum(dtype=np.float32), x.sum(0, None, None, True), np.std(x, correction=1)],
        lambda x: [x.ravel("F"), x.flatten("F"), x.reshape(3, 2, order="F"), x.copy(order="F")],
        lambda x: [x.cumprod(0), x.argsort(kind="stable"), x.real, x.imag, x.take(7, mode="wrap")],
        lambda x: [x.max(1, initial=3.5), x.mean(where=x > 0), x.astype(float, copy=False)],
        lambda x: [np.sum(x, 0, out=np.zeros_like(x[0])), np.multiply.accumulate(x, axis=1)],
        lambda x: [np.sqrt(x, where=x > 0, out=np.ones_like(x)), np.add(x, 1, dtype=np.float32)],
        lambda x: [np.concatenate([x, x], dtype=np.float32, casting="same_kind"), np.dot(x, b=x.T)],
        lambda x: [np.std([x[0, 0], x[1, 1]]), np.sum(np.full(3, x[0, 1]))],
        lambda x: [+x, -x, abs(x), x.tolist(), len(x), x.ndim, x.size, x.shape, int(x[1, 1])],
    ],
)
def test_methods_take_numpys_arguments(call):
    assert_same(call(Tensor(X)), call(X))


def test_what_a_node_prints():
    assert repr(Value(1.5, label="a")) == "Value(data=1.5, grad=0, label='a')"
    assert f"{Tensor([1, 2], dtype=np.float32)}" == "Tensor([1., 2.], dtype=float32)"
    assert f"{Tensor([1, 2]):.1f}" == "[1.0 2.0]"


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda t: t.item(), ValueError, r"\(2, 3\).*\.data"),
        (bool, ValueError, r"\.any\(\)"),
        (lambda t: len(t[0, 0]), TypeError, r"\.item\(\)"),
        (lambda t: t[Value(0)], IndexError, r"int\(node\)"),
        (lambda t: t[2], IndexError, "out of bounds"),
        (lambda t: t.sum(2), ValueError, "axis 2"),
        (lambda t: t.astype(complex), TypeError, "real numbers"),
        (lambda t: setattr(t, "data", np.ones(3)), ValueError, r"\(2, 3\).*\(3,\)"),
        (lambda t: t * np.ma.masked_less(X, 0), TypeError, "filled"),
        (lambda t: np.stack([t, t.T]), ValueError, r"\(2, 3\) and \(3, 2\)"),
        (lambda t: np.concatenate([t, t.T]), ValueError, r"\(2, 3\) and \(3, 2\) along axis 0"),
        (lambda t: np.einsum("ij,jk", t, t), ValueError, "axis j has length 3.*2"),
        (lambda t: np.linalg.norm(t, 3), ValueError, '"fro", "nuc"'),
        (lambda t: np.exp(t, where=X > 0), TypeError, "out=np.zeros_like"),
        (lambda t: t.view(3, 2), AttributeError, r"PyTorch.*\.reshape"),
        (lambda t: t.clone(), AttributeError, r"\.copy\(\)"),
        (lambda t: t.sum(dim=0), TypeError, "axis="),
        (lambda t: t.softmax(dim=0), TypeError, "axis="),
        (lambda t: t.max(1, keepdim=True), TypeError, "keepdims="),
        (lambda t: t.flatten(1), ValueError, r"reshape\(len\(x\), -1\)"),
        (lambda t: t.retain_grad(), AttributeError, "leave the call out"),
        (lambda t: setattr(t, "requires_grad", False), AttributeError, "trainable=False"),
        (lambda t: Tensor(X, requires_grad=True), TypeError, "trainable=False"),
        (special.logsumexp, autograd.GradientError, "scipy.special.logsumexp.*autograd.logsumexp"),
        (stats.norm.logpdf, autograd.GradientError, "scipy.stats.*logpdf.*docs/numpy.md"),
        (lambda t: np.full(3, t[0, 0], float), autograd.GradientError, "like=x"),
        (lambda t: Tensor(X, dtype=int), TypeError, "float32 or float64"),
        (lambda t: Value(X), TypeError, "Use Tensor"),
    ],
)
def test_a_mistake_is_explained(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(Tensor(X))


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda x: stats.poisson.logpmf(2, x), "scipy.stats.*logpmf.*docs/numpy.md"),
        (lambda x: special.logsumexp([x, x]), "autograd.logsumexp"),
        (lambda x: np.linalg.det(np.array([[x, 1], [0, x]])), r"Tensor\(\[\[a, 1\]"),
        (lambda x: np.exp(np.array([x, 1.0])).sum(), r"Tensor\(\[\[a, 1\]"),
    ],
)
def test_a_value_that_a_library_cannot_use_is_explained(f, words):
    with pytest.raises(autograd.GradientError, match=words):
        autograd.grad(f)(1.5)
