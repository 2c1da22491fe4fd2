"""The main path in Firefox. Playwright needs its own build of that, so this uses WebDriver BiDi."""

import json
import re
import subprocess

import pytest
import websocket

import nn
import viz
from viz.wording.notation import number

OFFLINE = 'user_pref("network.dns.disabled", true);'
RIGHT, END = "\ue014", "\ue010"
ROOT = "document.querySelector('[data-film]').shadowRoot"


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv())
        assert answer["type"] == "success", answer
        return answer["result"]

    def evaluate(self, code):
        code = f"Promise.resolve({code}).then(x => JSON.stringify(x ?? null))"
        target = {"context": self.tab}
        answer = self.send("script.evaluate", expression=code, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def wait_for(self, condition):
        self.evaluate(f"(async () => {{ while (!({condition})) await new Promise(setTimeout) }})()")

    def open(self, path, width, height):
        size = {"width": width, "height": height}
        self.send("browsingContext.setViewport", context=self.tab, viewport=size)
        self.send("browsingContext.navigate", context=self.tab, url=path.as_uri(), wait="complete")
        self.wait_for(f"{ROOT}?.querySelector('#caption[style], canvas')")

    def texts(self, selector):
        return self.evaluate(f"[...{ROOT}.querySelectorAll('{selector}')].map(x => x.textContent)")

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.tab, actions=[source])

    def press(self, keys):
        self._act("key", [{"type": x, "value": k} for k in keys for x in ("keyDown", "keyUp")])

    def click(self, selector):
        box = self.evaluate(f"{ROOT}.querySelector('{selector}').getBoundingClientRect()")
        x, y = round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])


@pytest.fixture(scope="module")
def firefox(installed, tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text(OFFLINE)
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    command = [installed("firefox-esr", "firefox"), *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(x[0] for line in process.stderr if (x := re.search(r"ws://\S+", line)))
            socket = websocket.create_connection(f"{address}/session", 60, suppress_origin=True)
            yield Firefox(socket)
            socket.close()
        finally:
            process.terminate()


def test_the_player(firefox, survey, five, tmp_path):
    (path,) = viz.steps(five.e).save(tmp_path / "steps.html")
    for width, height, least in (390, 780, 11), (830, 900, 11), (1280, 720, 14):
        firefox.open(path, width, height)
        found = firefox.evaluate(f"({survey})()")
        assert found["outOfView"] == found["cutOff"] == found["overlaps"] == []
        assert found["numbers"] >= least
    firefox.open(path, 1280, 720)
    firefox.click("#next")
    firefox.press(RIGHT)
    assert firefox.texts("#counter") == ["3 / 11"]
    firefox.press(END)
    firefox.click("[data-name=b]")
    assert firefox.texts(".numbers") == ["3", "5", "8"]
    assert "∂e/∂b: 8" in firefox.texts("#tip")[0]
    firefox.click("#nudge")
    assert firefox.texts(".numbers") == ["0.01", "0.0801", "0.08"]


def test_the_neuron_view(firefox, survey, tmp_path):
    loss = nn.cross_entropy(nn.MLP([2, 3, 2], output="softmax", seed=3)([[0.5, -1.2]]), [1])
    (path,) = viz.steps(loss, depth="neurons").save(tmp_path / "neurons.html")
    for width, height, least in (390, 780, 11), (830, 900, 11), (1280, 720, 14):
        firefox.open(path, width, height)
        found = firefox.evaluate(f"({survey})()")
        assert found["outOfView"] == found["cutOff"] == found["overlaps"] == []
        assert found["steps"] == 19 and found["numbers"] >= least


def test_the_playground(firefox, tmp_path):
    model, X, y = nn.MLP([2, 3, 1], seed=0), [[0.0, 1], [1, 1], [1, 0]], [1.0, 0, 1]
    optimizer = nn.Adam(model.parameters(), lr=0.1)
    path = viz.playground(model, X, y, optimizer=optimizer).save(tmp_path / "playground.html")
    firefox.open(path, 1280, 720)
    firefox.press(5 * RIGHT)
    history = nn.fit(model, X, y, optimizer=optimizer, epochs=5)
    assert firefox.texts("#trainingLoss") == [number(history.loss[-1], 3)]
    firefox.click("#inspect")
    firefox.press(END)
    assert number(model.predict(X)[0]) in firefox.texts("[data-name=ŷ] text")
    firefox.click("#leave")
    firefox.click("#train")
    firefox.wait_for(f"{ROOT}.host.glassgrad.trainer.epochs > 20")
