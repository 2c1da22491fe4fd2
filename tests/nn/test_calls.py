import weakref

import numpy as np

import nn
from autograd import Tensor, Value, no_grad
from autograd.graph.modes import collector_paused
from viz.wording.modules import calls_returning


def test_a_result_knows_its_calls_innermost_first():
    model, x = nn.Sequential(nn.Linear(2, 2), "tanh", nn.Dropout(0.0)), Tensor([1, 2])
    y = model(x)
    inner, outer = calls_returning(y)
    assert inner.module is model[1] and inner.inputs[0] is y.inputs[0]
    assert outer.module is model and outer.inputs[0] is x


def test_a_call_may_take_and_return_lists():
    class Both(nn.Module):
        def forward(self, xs):
            return [xs[0] * xs[1], (xs[0] + xs[1],)]

    xs = [Value(1), Value(2)]
    product, (total,) = Both()(xs)
    (call,) = calls_returning(product)
    assert calls_returning(total)[0].key == call.key and call.kind is Both and len(call.inputs) == 2


def test_the_record_keeps_nothing_alive():
    class Remembering(nn.Linear):
        def forward(self, x):
            self.last = super().forward(x)
            return self.last

    model = Remembering(2, 2)
    with no_grad():
        assert not calls_returning(model(np.ones(2)))
    output = weakref.ref(model(np.ones(2)))
    with collector_paused():
        del model
        assert output() is None


def test_an_input_that_the_result_does_not_use_is_not_kept():
    class Detaching(nn.Module):
        def forward(self, x):
            return x.detach() * 2

    x = Tensor([1.0]) * 3
    y, given = Detaching()(x), weakref.ref(x)
    del x
    assert given() is None and calls_returning(y)[0].inputs == []
