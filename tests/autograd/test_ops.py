"""Every record goes through every generic check, and an op with no record fails."""

import numpy as np
import pytest

from autograd import Tensor
from autograd.ops import numpy_calls
from autograd.ops.op import BUILT_IN, Op
from tests.autograd import checks
from tests.autograd.record import LARGE, TINY
from tests.autograd.records import HARMLESS, RECORDS


def over(records):
    return pytest.mark.parametrize("record", records, ids=lambda record: record.name)


def test_every_numpy_call_has_a_record():
    known = {record.subject for record in RECORDS} | HARMLESS.keys()
    assert {*numpy_calls.UFUNCS, *numpy_calls.FUNCTIONS} - known == set()


def test_every_op_has_a_record():
    called = [numpy_calls.UFUNCS.get(record.subject) for record in RECORDS]
    names = {record.name for record in RECORDS} | {op.name for op in called if isinstance(op, Op)}
    assert BUILT_IN.keys() - names == set()


@pytest.mark.parametrize(
    "check",
    [
        checks.check_value,
        checks.check_reverse,
        checks.check_forward,
        checks.check_second_order,
        checks.check_float32,
        checks.check_no_mutation_or_aliasing,
        checks.check_unrolled,
    ],
)
@over(RECORDS)
def test_eager(record, check):
    check(record)


@pytest.mark.parametrize(
    ("sizes", "dtype"),
    [(TINY, np.float64), (LARGE, np.float64), (LARGE, np.float32)],
    ids=["interpreter", "kernels", "float32"],
)
@over(RECORDS)
def test_compiled(record, sizes, dtype):
    checks.check_compiled(record, sizes, dtype)


@pytest.mark.parametrize("check", [checks.check_on_values, checks.check_edges])
@over([record for record in RECORDS if record.elementwise])
def test_elementwise(record, check):
    check(record)


@pytest.mark.parametrize("function", HARMLESS, ids=lambda function: function.__name__)
def test_calls_with_no_gradient_to_lose_give_plain_answers(function):
    x, call = np.array([[2.0, 0.0, 0.5], [2.0, -1.0, 3.0]]), HARMLESS[function]
    assert type(call(Tensor(x))) is type(call(x))
    np.testing.assert_equal(call(Tensor(x)), call(x))
