"""What a Value or a Tensor promises: its gradient is kept, never dropped, and never a mixture."""

import copy
import math
import operator
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import autograd
from autograd import GradientError, Node, Tensor, Value, no_grad
from autograd.graph.order import forward_order
from tests.autograd.checks import assert_same

either_kind = pytest.mark.parametrize("make", [Value, Tensor])


@either_kind
def test_leaves_add_up_and_inner_nodes_are_overwritten(make):
    x = make(3)
    square = x * x
    y = square * x
    y.backward()
    y.backward()
    assert (x.grad, square.grad, y.grad) == (54, 3, 1)
    x.grad = 0
    y.backward()
    assert x.grad == 27


@either_kind
def test_a_node_records_its_op_and_inputs(make):
    x = make(3, label="x")
    y = 2 - x
    assert (x.op, x.inputs, x.label) == (None, (), "x")
    assert (y.op.name, y.inputs[0], y.label) == ("subtract", 2, None)
    assert y.inputs[1] is x


@either_kind
def test_changing_a_leaf_leaves_the_recorded_gradient_alone(make):
    x = make(3)
    y = x * x
    x.data = 5
    y.backward()
    assert x.grad == 6
    assert autograd.unroll(y).data == 9


@pytest.mark.parametrize("size", [3, 5000])
def test_arrays_overwritten_in_place_leave_the_recorded_gradient_alone(size):
    x, factor, picks = Tensor(np.full(size, 3.0)), np.full(size, 2.0), np.arange(size)
    first = (x * x * factor)[picks].sum()
    x.data[0], factor[:], picks[:] = 5, 7, 0
    second = (x * factor).sum()
    assert_same(autograd.gradients(first, [x]), [np.full(size, 12.0)])
    assert_same(autograd.gradients(second, [x]), [np.full(size, 7.0)])


def test_unrolling_refuses_to_mix_old_numbers_with_new():
    x = Tensor([1, 2])
    first = (x + 10).sum()  # before x's array is handed out, so this keeps the old one
    x.data[0] = 3
    second = (x + 10).sum()
    x.data[0] = 5
    assert autograd.unroll(first).item() == 23
    with pytest.raises(ValueError, match="leaf has changed"):
        autograd.unroll(second)


def test_the_data_of_a_result_cannot_be_changed():
    y = np.exp(Tensor([1, 2]))
    with pytest.raises(ValueError, match="read-only"):
        y.data[0] = 0
    with pytest.raises(AttributeError, match="result of exp"):
        y.data = [0, 0]


def test_gradients_do_not_share_memory():
    a, b = Tensor([1, 2]), Tensor([3, 4])
    total = a + b
    (total + 0).backward([1, 1])
    a.grad[0] = total.grad[1] = 9
    assert_same([a.grad, b.grad, total.grad], [[9.0, 1.0], [1.0, 1.0], [1.0, 9.0]])


@either_kind
def test_both_ways_of_updating_a_parameter(make):
    p = kept = make(3)
    (p * p).backward()
    p.data -= 0.25 * p.grad
    with no_grad():
        p -= 0.25 * p.grad
    assert p is kept
    assert p.data == 0


@either_kind
@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "mod", "floordiv"])
@pytest.mark.parametrize("other", [2, 2.0, True, np.float32(2), np.int64(2), np.array([2.0, 4.0])])
def test_operators_record_on_either_side_and_in_place(make, name, other):
    plain, in_place, x = getattr(operator, name), getattr(operator, f"i{name}"), make(3)
    for found, expected in [
        (plain(x, other), plain(3.0, other)),
        (plain(other, x), plain(other, 3.0)),
        (in_place(x * 1, other), plain(3.0, other)),
    ]:
        assert any(y is x for y in forward_order(found))
        np.testing.assert_allclose(found.data, expected, rtol=1e-6)
    assert x.data == 3


@either_kind
@pytest.mark.parametrize(
    ("drop", "advice"),
    [
        (float, r"\.item\(\)"),
        (math.sin, r"np\.sin"),
        (np.cbrt, "primitive"),
        (np.unique, r"\.data"),
        (np.maximum.accumulate, "np.maximum.accumulate"),
        (lambda x: operator.iadd(np.ones(2), x), r"a = a \+ x"),
        (lambda x: autograd.grad(lambda y: np.array([x, y], float))(x), "zeros_like"),
        (Value, r"\.data"),
        (Tensor, "detach"),
    ],
)
def test_dropping_a_gradient_is_an_error_that_names_the_repair(make, drop, advice):
    with pytest.raises(GradientError, match=advice):
        drop(make(1))


@either_kind
def test_storing_a_node_in_an_array_is_an_error(make):
    with pytest.raises((GradientError, ValueError)):
        np.zeros(2)[0] = make(1)


@pytest.mark.parametrize("convert", [lambda t: np.asarray(t), lambda t: np.array(t)])
def test_a_tensor_is_not_an_array(convert):
    with pytest.raises(GradientError, match=r"\.data"):
        convert(Tensor([1, 2]))


@either_kind
def test_formatting_and_comparisons_work(make):
    x = make(2 / 3)
    assert f"{x:.3f}" == "0.667"
    assert [x < 1, x >= 1, x == 2 / 3, x != x, bool(x), x == "text"] == [1, 0, 1, 0, 1, 0]
    assert not isinstance(x < 1, Node)
    assert max(x, make(0)) is x


@pytest.mark.parametrize("given", [2, True, np.int8(2), Fraction(1, 2), 10**30])
def test_other_numbers_become_floats(given):
    assert type(Value(given).data) is float
    assert_same(Tensor([given]), [float(given)])


@pytest.mark.parametrize("other", [2, 0.1, np.float64(0.1), np.arange(2), [1, 2], Value(2)])
def test_float32_stays_float32(other):
    x = Tensor(np.ones(2, np.float32))
    y = x * other
    y.sum().backward()
    assert y.dtype == x.grad.dtype == np.float32


def test_a_gradient_has_its_own_nodes_precision():
    narrow, wide = Tensor([1, 2], dtype=np.float32), Tensor([3, 4])
    (narrow * wide).sum().backward()
    assert_same([narrow.grad, wide.grad], [np.float32([3, 4]), np.float64([1, 2])])


@either_kind
@pytest.mark.parametrize("given", [1j, "1", None])
def test_only_real_numbers_are_accepted(make, given):
    with pytest.raises(TypeError, match="real number"):
        make(given)
    with pytest.raises(TypeError, match="real number"):
        make(1) * given


@pytest.mark.parametrize(
    "join", [Tensor, np.stack, autograd.stack, lambda x: np.array(x) * Value(1)]
)
def test_values_stack_into_a_tensor_and_gradients_flow_back(join):
    a, b = Value(1), Value(2)
    (join([a, b * a]) * [10, 100]).sum().backward()
    assert (a.grad, b.grad) == (210, 100)
    assert type(a.grad) is float


def test_iteration_masks_and_data_frames():
    x = Tensor([[1, -2], [3, 4]])
    top, _ = x
    (top.sum() + x[x > 2].sum() + (pd.DataFrame([[10], [20]]) * x).sum()).backward()
    assert_array_equal(x.grad, [[11, 11], [21, 21]])


def test_a_root_with_several_numbers_needs_a_seed_of_its_shape():
    x = Tensor([1, 2])
    with pytest.raises(ValueError, match=r"\(2,\).*\.sum\(\)"):
        (x * x).backward()
    with pytest.raises(ValueError, match=r"\(3,\).*\(2,\)"):
        (x * x).backward([1, 2, 3])
    (x * x).backward([1, 10])
    assert_array_equal(x.grad, [2, 40])


@pytest.mark.parametrize("combine", [operator.add, operator.matmul])
def test_a_shape_error_gives_the_users_names_and_shapes(combine):
    with pytest.raises(ValueError, match=r"X \(4, 3\) and W \(2, 5\).*[Rr]eshape"):
        combine(Tensor(np.ones((4, 3)), label="X"), Tensor(np.ones((2, 5)), label="W"))


@either_kind
def test_detach_and_no_grad_stop_the_gradient(make):
    x = make(3)
    with no_grad():
        constant = x * x
    (x * x.detach() + x * constant).backward()
    assert x.grad == 12
    with no_grad(), pytest.raises(GradientError, match="no_grad"):
        (x * x).backward()


def test_no_grad_ends_with_its_block_and_belongs_to_its_thread():
    made = []
    with pytest.raises(KeyError), no_grad():
        thread = threading.Thread(target=lambda: made.append(Value(1) * 2))
        thread.start()
        thread.join()
        raise KeyError
    made += [no_grad()(lambda: Value(1) * 2)(), Value(1) * 2]
    assert [x.op is not None for x in made] == [True, False, True]


def test_an_interrupted_backward_pass_does_not_spoil_the_next():
    class Interrupting(float):
        def __radd__(self, other):
            raise KeyboardInterrupt

        __add__ = __radd__

    x, y = Value(3), Value(2)
    square = x * x
    root = square * square * y
    y._grad = Interrupting()
    with pytest.raises(KeyboardInterrupt):
        root.backward()
    x.grad = y.grad = 0
    root.backward()
    assert (x.grad, y.grad) == (4 * 27 * 2, 81)


class Parameter(Tensor):
    pass


class Weight(Value):
    pass


@pytest.mark.parametrize("wrap", [lambda f: f, autograd.jit], ids=["eager", "jit"])
def test_subclasses_get_the_gradients_that_their_bases_do(wrap):
    p, w = Parameter([1, 2, 3]), Weight(2)

    def step():
        p.grad = w.grad = 0
        (p * p * (w * w)).sum().backward()
        p.data -= p.grad / 8

    wrap(step)()
    assert_same([p.grad, w.grad, p.data], [np.array([8.0, 16, 24]), 56.0, np.zeros(3)])


def test_a_subclass_of_tensor_can_change_after_the_forward_pass():
    p = Parameter([1, 2])
    root = (p * p).sum()
    p.data[:] = 0
    root.backward()
    assert p.grad.tolist() == [2, 4]


def by_entry(p):
    p.data[0] = 100


def in_place(p):
    p.data *= 100


def by_assignment(p):
    p.data = [100, 100]


def under_no_grad(p):
    with no_grad():
        p *= 100


def by_a_shallow_copy(p):
    copy.copy(p).data[0] = 100


@pytest.mark.parametrize("looked_at", [False, True])
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    "change", [by_entry, in_place, by_assignment, under_no_grad, by_a_shallow_copy]
)
def test_no_way_of_changing_a_leaf_reaches_an_old_graph(change, compiled, looked_at):
    p = Tensor([1, 2])
    if looked_at:
        assert p.data is p.data
    root = (p * p).sum() + (p.reshape(2, 1) ** 2).sum()
    (autograd.jit(lambda: change(p)) if compiled else lambda: change(p))()
    root.backward()
    assert (p.data[0], p.grad.tolist()) == (100, [4, 8])


def test_a_leaf_whose_array_was_never_handed_out_is_not_copied():
    p = Tensor(np.ones(10))
    assert (p * p).operands[0] is np.exp(p).operands[0]


def test_ops_leave_the_callers_numpy_settings_alone():
    with np.errstate(all="raise"):
        assert np.log(Tensor([0.0])).item() == -np.inf
        assert np.geterr()["divide"] == "raise"


def test_threads_that_read_data_at_once_all_get_the_same_array():
    for _ in range(5):
        w = Tensor(np.zeros((4, 500_000)))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda i, w=w: w.data[i].fill(1), range(4)))
        assert w.data.all()


def test_a_leafs_gradient_is_in_row_order_with_no_negative_zero():
    p = Tensor(np.ones((2, 3)))
    p.grad = 0
    (p.T * -1).relu().sum().backward()
    assert p.grad.flags.c_contiguous
    assert not np.signbit(p.grad).any()


def test_equal_rows_have_equal_sums_and_so_tie():
    rows = Tensor(np.tile(1 / np.arange(1, 13), (3, 1)))
    rows.sum(axis=1).max().backward()
    assert_same(rows.grad, np.full((3, 12), 1 / 3))
