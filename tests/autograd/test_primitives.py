"""An op that a user declares works wherever a built-in one does."""

import contextvars

import numpy as np
import pytest
from scipy import special

from autograd import Tensor, Value, grad, jit, no_grad, primitive, unroll
from tests.autograd import checks
from tests.autograd.record import LARGE, TINY, each, whole


def erf_rule(g, out, x):
    return g * 2 / np.pi**0.5 * np.exp(-x * x)


erf = primitive(special.erf, erf_rule, elementwise=True)
lerp = primitive(
    lambda x, y, t: x + (y - x) * t,
    lambda g, out, x, y, t: g * (1 - t),
    lambda g, out, x, y, t: g * t,
    lambda g, out, x, y, t: g * (y - x),
    elementwise=True,
)
det = primitive(np.linalg.det, lambda g, out, a: g * out * np.linalg.inv(a).T)
shift = primitive(lambda x, by: np.roll(x, by), lambda g, out, x, by: np.roll(g, -by))
undeclared_erf = primitive(special.erf, erf_rule)

RECORDS = [
    each("erf", f=erf, like=special.erf),
    each("lerp", (0, 1), (1, 2), (0, 1), f=lerp, like=lerp.value),
    whole("det", "kk", det, np.linalg.det),
    whole("shift", "n", lambda x: shift(x, by=1), lambda x: np.roll(x, 1)),
    whole("undeclared", "mn", undeclared_erf, special.erf),
]


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
def test_it_passes_the_checks_for_built_in_ops(record):
    checks.check_value(record)
    checks.check_reverse(record)
    checks.check_forward(record)
    checks.check_second_order(record)
    checks.check_no_mutation_or_aliasing(record)
    if record.elementwise:
        checks.check_unrolled(record)
        checks.check_on_values(record)


@pytest.mark.parametrize("sizes", [TINY, LARGE], ids=["tiny", "large"])
@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
def test_it_compiles(record, sizes):
    checks.check_compiled(record, sizes, np.float64)


@pytest.mark.parametrize("op", [erf, undeclared_erf])
def test_on_a_value_it_gives_a_value(op):
    y = op(x := Value(0))
    y.backward()
    assert isinstance(y, Value)
    assert (y.op.name, x.grad) == ("erf", 2 / np.pi**0.5)


def test_a_value_that_branches_is_not_frozen():
    ramp = primitive(lambda x: x if x > 0 else 0.0, lambda g, out, x: g * (x > 0), elementwise=True)
    fast = jit(lambda x: ramp(x) + 1)
    assert [fast(2.0), fast(-2.0), fast(3.0)] == [3, 1, 4]


def test_a_rule_in_plain_numpy_works_at_first_order_even_under_jit():
    bessel = primitive(special.j0, lambda g, out, x: -g * special.j1(x), elementwise=True)
    fast = jit(grad(bessel))
    assert [fast(2.0), fast(3.0)] == [-special.j1(2.0), -special.j1(3.0)]


def test_an_error_inside_native_code_reaches_the_caller():
    def checked(x):
        if np.asarray(x).min() < 0:
            raise ArithmeticError("negative")
        return x

    op = primitive(checked, lambda g, out, x: g)
    fast = jit(lambda x: op(x) * 2)
    assert fast(np.ones(2)).tolist() == [2, 2]
    with pytest.raises(ArithmeticError, match="negative"):
        fast(-np.ones(2))


def test_mistakes_are_explained():
    with pytest.raises(TypeError, match="a rule for each input"):
        primitive(np.sin)
    with pytest.raises(TypeError, match="1 rules but got 2 inputs"):
        erf(Value(1), 2)
    with pytest.raises(ValueError, match=r"rule 0 of sum returned shape \(2,\).*\(3,\)"):
        primitive(np.sum, lambda g, out, x: np.ones(2))(Tensor([1, 2, 3])).backward()
    with pytest.raises(TypeError, match="elementwise=True"):
        unroll(det(Tensor(np.eye(2))))


def test_a_rule_that_returns_nothing_is_explained():
    with pytest.raises(ValueError, match="returned None"):
        primitive(np.sin, lambda g, out, x: None)(Value(1)).backward()


def test_it_runs_in_the_callers_context():
    scale = contextvars.ContextVar("scale", default=1)
    scaled = primitive(lambda x: x * scale.get(), None)
    scale.set(3)
    assert scaled(Tensor([2.0])).item() == 6


@pytest.mark.parametrize("given", [lambda w: w, lambda w: w.copy(), lambda w: w[:1]])
def test_a_value_that_writes_to_its_input_changes_no_leaf(given):
    def clipped(x):
        x[x < 0] = 0
        return x

    w = Tensor([-1, 2])
    root = (w * w).sum()
    primitive(clipped, None)(given(w))
    root.backward()
    assert (w.tolist(), w.grad.tolist()) == ([-1, 2], [-2, 4])


def test_a_value_that_reuses_its_buffer_spoils_no_old_graph():
    buffer = np.empty(2)
    doubled = no_grad()(primitive(lambda x: np.multiply(x, 2, out=buffer), None))
    w = Tensor([1, 1])
    root = (w * doubled(Tensor([1, 2]))).sum()
    doubled(Tensor([10, 20]))
    root.backward()
    assert w.grad.tolist() == [2, 4]
