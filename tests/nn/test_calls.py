import gc
import weakref

import numpy as np

import nn
from autograd import Tensor, Value, no_grad
from nn.modules import calls


def test_a_result_knows_its_calls_innermost_first():
    model, x = nn.Sequential(nn.Linear(2, 2), "tanh", nn.Dropout(0.0)), Tensor([1, 2])
    y = model(x)
    inner, outer = calls.returning(y)
    assert inner.module() is model[1] and inner.inputs[0]() is y.inputs[0]
    assert outer.module() is model and outer.inputs[0]() is x


def test_a_call_may_take_and_return_lists():
    class Both(nn.Module):
        def forward(self, xs):
            return [xs[0] * xs[1], (xs[0] + xs[1],)]

    xs = [Value(1), Value(2)]
    product, (total,) = Both()(xs)
    (call,) = calls.returning(product)
    assert (
        calls.returning(total)[0].inputs is call.inputs
        and call.kind is Both
        and len(call.inputs) == 2
    )


def test_the_record_keeps_nothing_alive():
    class Remembering(nn.Linear):
        def forward(self, x):
            self.last = super().forward(x)
            return self.last

    gc.collect()
    before, model = len(calls._table()), Remembering(2, 2)
    for _ in range(50):
        model(np.ones(2))
    assert len(calls._table()) == before + 1
    with no_grad():
        assert not calls.returning(model(np.ones(2)))
    output = weakref.ref(model(np.ones(2)))
    del model
    assert output() is None and len(calls._table()) == before
