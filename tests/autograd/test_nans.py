"""`find_nan` and `debug` point at the op where a NaN or an infinity began."""

import numpy as np
import pytest

from autograd import NonFiniteError, Tensor, Value, debug, find_nan, grad, jit

either_kind = pytest.mark.parametrize("make", [Value, Tensor])


@either_kind
def test_the_first_op_is_named_with_its_input(make):
    y = np.sqrt(make(1) - 2)
    culprit = find_nan(np.sqrt(y))
    assert culprit.node is y
    assert (culprit.op.name, culprit.inputs, culprit.phase) == ("sqrt", (-1,), "forward")
    assert "sqrt(-1)" in str(culprit)


@either_kind
def test_trouble_in_the_backward_pass_is_found_and_no_grad_changes(make):
    x = make(0, label="x")
    culprit = find_nan(np.sqrt(x) + 1)
    assert "derivative of sqrt(x = 0) made inf in the backward pass" in str(culprit)
    assert x.grad == 0


def test_the_entry_and_a_bad_leaf_are_named():
    assert "log(0) made -inf at entry [1, 0]" in str(find_nan(np.log(Tensor([[1], [0]])).sum()))
    assert "leaf data already holds nan" in str(find_nan(Tensor([np.nan], label="data") * 2))


def test_a_sound_graph_has_no_culprit():
    x = Tensor([-1, 4])
    assert find_nan(x * x) is None
    assert find_nan(np.where(x > 0, np.sqrt(x), x)) is None


def test_a_branch_that_is_dropped_is_not_blamed_for_later_trouble():
    x = Tensor([-1, 0])
    assert find_nan(np.where(x > 0, np.sqrt(x), 1 / x)).op.name == "divide"


@pytest.mark.parametrize("x", [Value(-1), Tensor(-1), Tensor([-1, -2])])
def test_debug_raises_at_once_with_the_source_line(x):
    with debug(), pytest.raises(NonFiniteError, match=r"test_nans.py, line \d+: np.log\(x\)"):
        np.log(x)
    assert np.isnan(np.log(x).data).all()


@either_kind
def test_debug_gives_the_forward_line_for_trouble_in_the_backward_pass(make):
    with debug():
        root = np.sqrt(make(0))
        total = root + 1
        with pytest.raises(NonFiniteError, match=r"(?s)backward.*root = np.sqrt"):
            total.backward()


def test_debug_reaches_into_a_function_that_is_already_compiled():
    fast = jit(grad(lambda x: np.log(x) ** 2))
    assert np.isnan(fast(-1.0))
    with debug(), pytest.raises(NonFiniteError, match="log"):
        fast(-1.0)
