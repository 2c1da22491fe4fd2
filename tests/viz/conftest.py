import os
import shutil
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

import nn
from autograd import Tensor, Value

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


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


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    required = os.environ.get("GLASSGRAD_REQUIRE_BROWSER") == "1"
    if path is None:
        (pytest.fail if required else pytest.skip)("there is no Chromium or Chrome on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def tab(browser):
    """A new page, with its errors and the addresses that it asks for."""
    context = browser.new_context(viewport={"width": 1200, "height": 1500})
    page, errors, requests = context.new_page(), [], []
    page.on("console", lambda x: errors.append(x.text) if x.type == "error" else None)
    page.on("pageerror", lambda x: errors.append(str(x)))
    page.on("dialog", lambda x: (errors.append("a dialog opened"), x.dismiss()))
    page.on("request", lambda x: requests.append(x.url))
    yield SimpleNamespace(page=page, errors=errors, requests=requests)
    context.close()
