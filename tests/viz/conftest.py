from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

import nn
from autograd import Tensor, Value


@pytest.fixture
def five():
    """c = a + b, d = b + 1 and e = c × d, at a = 3 and b = 2."""
    a, b = Value(3, "a"), Value(2, "b")
    c, d = a + b, b + 1
    e = c * d
    c.label, d.label, e.label = "cde"
    return SimpleNamespace(a=a, b=b, c=c, d=d, e=e)


@pytest.fixture
def dense():
    """loss = sum(tanh(X @ W + b)), with a batch of 4."""
    random = np.random.default_rng(0)
    X, W, b = (Tensor(random.normal(size=s), n) for s, n in zip([(4, 2), (2, 3), 3], "XWb"))
    h = np.tanh(X @ W + b)
    loss = h.sum()
    h.label, loss.label = "h", "loss"
    return SimpleNamespace(X=X, W=W, b=b, h=h, loss=loss)


class Network(nn.Module):
    def __init__(self):
        self.hidden, self.output = nn.Linear(2, 3, seed=0), nn.Linear(3, 1, seed=1)

    def forward(self, x):
        return self.output(self.hidden(x).tanh())


@pytest.fixture
def xor():
    model = Network()
    X, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0.0], [1], [1], [0]])
    return SimpleNamespace(model=model, loss=nn.mse(model(X), y))


@pytest.fixture
def texts():
    """Reads the text out of an SVG document, with a real XML parser."""
    tag = "{http://www.w3.org/2000/svg}text"
    return lambda svg: [x.text for x in ElementTree.fromstring(svg).iter(tag)]


@pytest.fixture(
    params=[
        "say \"hi\" 'x'",
        "a<b & c>d &amp;",
        "back\\slash \\N \\\\ \\",
        "</script><script>alert(1)",
        "重み $x_1^2$ {#%}",
    ]
)
def awkward(request):
    """A label that is markup in some format."""
    return request.param
