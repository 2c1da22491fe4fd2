"""The playground trains as `fit` does, and shows what it finds."""

import pickle

import numpy as np
import pytest
from playwright.sync_api import expect

import nn
import viz
from viz.wording.notation import number

PLAYGROUND = "document.querySelector('[data-film]').glassgrad"
XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def rings(rows=100, classes=2):
    X = np.random.default_rng(0).uniform(-2, 2, (rows, 2))
    return X, np.minimum(np.hypot(*X.T) * classes / 2.6, classes - 1).astype(int)


def train(page, steps):
    """The rows of each batch, and the weights at the end."""
    return page.evaluate(f"""() => {{
        const {{ trainer }} = {PLAYGROUND};
        const batches = Array.from({{ length: {steps} }}, () => (trainer.step(), trainer.batch));
        {PLAYGROUND}.show();
        return [batches, [...trainer.weights]];
    }}""")


def weights(model):
    return np.concatenate([p.data for p in model.parameters()], axis=None)


def snapshot(model, optimizer=None):
    for _, module in model.named_modules():
        module.training = module.training  # the class's default and its own would pickle apart
    return pickle.dumps((model, optimizer))


def fit_on(batches, model, X, y, **options):
    nn.fit(model, [(X[rows], y[rows]) for rows in batches], jit=False, seed=0, **options)


class Lion(nn.Optimizer):
    slots = ("mean",)

    def rule(self, p, g, lr, t, mean):
        return p - lr * np.tanh(9 * mean + g) / t**0.1, 0.99 * mean + 0.01 * g


def swish(z):
    return z * z.sigmoid()


def log_cosh(prediction, target):
    error = prediction - target
    return np.where(abs(error) < 0.5, np.log(np.cosh(error)), abs(error) - 0.38).mean()


def picked(p, labels):
    return -p[np.arange(len(labels)), labels].log().mean()


RUNS = {
    "SGD": ("tanh", "sigmoid", 2, None, lambda ps: nn.SGD(ps, 0.2, momentum=0.9)),
    "Adam": ("relu", "softmax", 3, None, lambda ps: nn.Adam(ps, nn.CosineDecay(0.02, 300))),
    "own": (swish, None, 2, log_cosh, lambda ps: Lion(ps, 0.05, clip_norm=1)),
    "lookup": ("tanh", "softmax", 3, picked, lambda ps: nn.SGD(ps, nn.StepDecay(0.3, 30, 0.5))),
    "hinge": ("tanh", None, 2, nn.hinge, lambda ps: nn.AdamW(ps, 0.01)),
}


@pytest.mark.parametrize(
    ("activation", "output", "classes", "loss", "make"), RUNS.values(), ids=RUNS
)
def test_it_trains_as_fit_does(opened, activation, output, classes, loss, make):
    X, y = rings(90, classes)
    widths = [2, 5, 4, classes if output == "softmax" else 1]
    model = nn.MLP(widths, activation=activation, output=output, seed=0)
    optimizer = make(model.parameters())
    before, start = snapshot(model, optimizer), weights(model)
    page = opened(viz.playground(model, X[:70], y[:70], loss, optimizer, 16, (X[70:], y[70:]), 0))
    assert snapshot(model, optimizer) == before

    batches, found = train(page, 200)
    epochs = [[row for rows in batches[n : n + 5] for row in rows] for n in (0, 5)]
    assert sorted(epochs[0]) == sorted(epochs[1]) == [*range(70)] and epochs[0] != epochs[1]
    fit_on(batches, model, X, y, loss=loss, optimizer=optimizer)
    assert np.abs(found - weights(model)).max() < 1e-9 < 0.1 < np.abs(found - start).max()
    still = nn.SGD(model.parameters(), lr=0)
    history = nn.fit(model, X, y, loss=loss, optimizer=still, epochs=1, validation=(X[70:], y[70:]))
    expect(page.locator("#validationLoss")).to_have_text(number(history.val_loss[0], 3))
    expect(page.locator("#status")).to_have_text("epoch 40, step 200")


def test_dropout_embeddings_and_a_penalty_train_as_in_fit(opened):
    ids = np.random.default_rng(0).integers(0, 5, 20)
    layers = nn.Embedding(5, 4, seed=0), nn.Dropout(0.3), nn.Linear(4, 1, seed=0)
    model, y = nn.Sequential(*layers), np.sin(ids)

    def loss(prediction, target):
        return nn.mse(prediction, target) + 0.1 * (model.parameters()[0] ** 2).sum()

    before = snapshot(model)
    batches, found = train(opened(viz.playground(model, ids, y, loss, batch_size=8, seed=0)), 50)
    assert snapshot(model) == before
    fit_on(batches, model, ids, y, loss=loss)
    assert np.abs(found - weights(model)).max() < 1e-9


def test_the_controls(opened):
    model = nn.MLP([2, 3, 1], seed=0)
    page = opened(
        viz.playground(model, *rings(), optimizer=nn.SGD(model.parameters(), 0.01), seed=0)
    )
    lines = page.locator("#network").inner_html()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#status")).to_have_text("epoch 0, step 1")
    slow = train(page, 0)[1] - weights(model)
    page.locator("#restart").click()
    assert page.locator("#network").inner_html() == lines
    page.locator("#rate").fill("1")
    expect(page.locator("#rateValue")).to_have_text("0.1")
    page.locator("#step").click()
    assert np.allclose(train(page, 0)[1] - weights(model), 10 * slow)
    page.locator("#train").click()
    page.wait_for_function(f"{PLAYGROUND}.trainer.epochs > 3")
    page.get_by_role("button", name="Pause").click()
    assert page.locator("#network").inner_html() != lines
    assert steps_in_some_frames(page) == 0
    page.locator("#example").fill("7")
    page.keyboard.press("Enter")
    expect(page.locator("#inspected")).to_contain_text("Example 7, with the weights after step")
    expect(page.locator("#title")).to_have_text("Start")


def steps_in_some_frames(page):
    return page.evaluate(f"""async () => {{
        window.trainer ??= {PLAYGROUND}.trainer;
        const wait = async () => {{
            for (let n = 0; n < 5; n++) await new Promise(requestAnimationFrame);
        }};
        await wait();
        const before = trainer.steps;
        await wait();
        return trainer.steps - before;
    }}""")


def test_it_rests_while_it_is_off_screen_or_removed(opened):
    page = opened(viz.playground(nn.MLP([2, 3, 1], seed=0), *XOR))
    page.keyboard.press(" ")
    assert steps_in_some_frames(page) > 0
    page.evaluate("document.body.style.paddingTop = '5000px'; scrollTo(0, 0)")
    assert steps_in_some_frames(page) == 0
    page.evaluate("document.body.style.paddingTop = ''")
    assert steps_in_some_frames(page) > 0
    page.evaluate("document.querySelector('[data-film]').remove()")
    assert steps_in_some_frames(page) == 0


def test_regions_and_neurons_show_the_model(opened):
    X, y = rings(120, classes=3)
    model = nn.MLP([2, 6, 3], activation="tanh", output="softmax", seed=0)
    nn.fit(model, X, y, optimizer=nn.Adam(model.parameters(), 0.1), epochs=30, seed=0)
    page = opened(viz.playground(model, X, y))
    read = "x => [...x.getContext('2d').getImageData(0, 0, x.width, x.height).data]"
    chart = page.evaluate(f"{PLAYGROUND}.data.chart")
    pixels = np.reshape(page.locator("#chart canvas").evaluate(read), (-1, 4))
    middles = (np.arange(56) + 0.5) / 56
    across, up = (np.interp(middles, [0, 1], chart[axis]) for axis in ("across", "up"))
    grid = np.stack(np.meshgrid(across, up[::-1]), axis=-1).reshape(-1, 2)
    colours = np.array([list(bytes.fromhex(x[1:])) for x in chart["colours"]])
    painted = np.abs(pixels[:, None, :3] - colours).sum(axis=2).argmin(axis=1)
    clear = pixels[:, 3] > 20
    assert clear.mean() > 0.9 and set(painted[clear]) == {0, 1, 2}
    assert np.array_equal(painted[clear], model.predict(grid).argmax(axis=1)[clear])

    weight, bias, *_ = model.parameters()
    first = np.tanh(grid @ weight.data + bias.data)[:, 0]
    pixels = np.reshape(page.locator("#network canvas").last.evaluate(read), (-1, 4))
    signed = np.where(pixels[:, 2] > pixels[:, 0], 1, -1) * pixels[:, 3] / 255
    assert np.allclose(signed, first, atol=0.01)


def test_backprop_for_a_picked_point_at_the_present_weights(opened, transcript):
    X, y = rings(40)
    model = nn.MLP([2, 3, 1], activation="tanh", output="sigmoid", seed=0)
    optimizer = nn.SGD(model.parameters(), 0.5)
    page = opened(viz.playground(model, X, y, optimizer=optimizer), phone=True)
    fit_on(train(page, 20)[0], model, X, y, optimizer=optimizer)
    for row in np.flatnonzero(y == 0)[0], np.flatnonzero(y == 1)[0]:
        page.locator("#chart rect[rx]").nth(int(row)).tap(force=True)
        expect(page.locator("#example")).to_have_value(str(row))
        page.locator("#inspect").tap()
        steps = viz.steps(nn.binary_cross_entropy(model(X[[row]]), y[[row]]), depth="neurons")
        assert transcript(page) == transcript(opened(steps, live=False))
        page.locator("#leave").tap()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_rate_that_is_too_high_is_explained(opened):
    x = np.linspace(-3, 3, 20)
    model = nn.MLP([1, 1], seed=0)
    page = opened(viz.playground(model, x, 2 * x, optimizer=nn.SGD(model.parameters(), 0.4)))
    train(page, 3)
    expect(page.locator("#notice")).to_contain_text("times what it was at the start")
    page.locator("#train").click()
    expect(page.locator("#notice")).to_contain_text("Training diverged after step")
    expect(page.locator("#train")).to_have_text("Train")
    page.locator("#rate").fill("-1")
    page.locator("#restart").click()
    assert train(page, 200)[1] == pytest.approx([2, 0], abs=1e-6)


def test_a_dead_relu_is_pointed_out(opened):
    model = nn.MLP([2, 3, 1], seed=0)
    model.parameters()[1].data[:] = 3, -9, 3
    page = opened(viz.playground(model, *XOR))
    train(page, 50)
    expect(page.locator("#notice")).to_contain_text("One ReLU in the picture is dead.")
    expect(page.locator("#network text", has_text="dead")).to_have_count(1)


def test_xor_needs_a_hidden_layer(opened):
    for widths, low, high in ([2, 1], 0.69, 0.7), ([2, 4, 1], 0, 0.01):
        model = nn.MLP(widths, activation="tanh", output="sigmoid", seed=0)
        page = opened(viz.playground(model, *XOR, optimizer=nn.Adam(model.parameters(), 0.05)))
        train(page, 500)
        assert low < page.evaluate(f"{PLAYGROUND}.trainer.loss") < high
        assert ("add a hidden layer" in page.locator("#notice").inner_text()) == (len(widths) == 2)
    expect(page.locator("#accuracy")).to_have_text("training accuracy 100%")


def test_a_local_minimum_is_explained(opened):
    model = nn.MLP([2, 2, 2], activation="tanh", output="softmax", seed=1)
    page = opened(viz.playground(model, *XOR, optimizer=nn.SGD(model, lr=0.5)))
    train(page, 1000)
    expect(page.locator("#notice")).to_contain_text("local minimum")


def test_the_border_of_a_score_is_at_zero(opened):
    X, y = rings(50)
    model = nn.MLP([2, 4, 1], seed=1)
    right = [int(100 * np.mean((model.predict(X).ravel() > at) == y) + 1e-9) for at in (0, 0.5)]
    assert right[0] != right[1]
    for percent, loss in zip(right, [lambda p, y: 2 * nn.hinge(p, y), nn.mse]):
        page = opened(viz.playground(model, X, y, loss))
        expect(page.locator("#accuracy")).to_have_text(f"training accuracy {percent}%")


def test_a_surface_has_the_colours_of_its_targets(opened):
    X, model = rings(50)[0], nn.Linear(2, 1)
    model.weight.data, model.bias.data = np.array([[3.0], [0]]), np.array([10.0])
    page = opened(viz.playground(model, X, 3 * X[:, 0] + 10))
    read = "x => [...x.getContext('2d').getImageData(0, 0, x.width, 1).data]"
    pixels = np.reshape(page.locator("#chart canvas").evaluate(read), (-1, 4))
    signed = np.where(pixels[:, 2] > pixels[:, 0], 1, -1) * pixels[:, 3] / 255
    assert np.allclose(signed, 0.8 * np.clip(np.linspace(-1.22, 1.22, 56), -1, 1), atol=0.01)


def test_a_nan_is_not_taken_for_divergence(opened):
    model = nn.MLP([1, 1], seed=0)
    page = opened(viz.playground(model, [-1.0, 1], [0.5, 2], lambda p, y: (p.log() - y).mean()))
    page.locator("#step").click()
    expect(page.locator("#notice")).to_contain_text("after step 0: the next step gives NaN")


def test_other_data_and_other_models_get_what_can_be_shown(opened):
    class Wave(nn.Module):
        def __init__(self):
            self.frequency = nn.Linear(1, 1, seed=0)

        def forward(self, x):
            return np.sin(self.frequency(x)) * x

    X = np.random.default_rng(0).normal(size=(30, 5))
    for model, inputs, missing in (nn.MLP([5, 3, 1]), X, "chart"), (Wave(), X[:, :1], "network"):
        page = opened(viz.playground(model, inputs, X[:, 0], validation=0.2))
        train(page, 5)
        expect(page.locator("figure:visible")).to_have_count(2)
        expect(page.locator(f"#{missing}Panel")).to_be_hidden()
        assert page.locator("#validationCurve").get_attribute("d").count("L") >= 4


def test_a_branch_that_goes_the_other_way_stops_training(opened):
    def loss(prediction, target):
        error = nn.mse(prediction, target)
        return error if error > 0.3 else 2 * error

    model = nn.MLP([1, 1], seed=0)
    page = opened(viz.playground(model, [0.0, 1], [3.0, 5], loss, nn.SGD(model.parameters(), 0.1)))
    train(page, 200)
    expect(page.locator("#notice")).to_contain_text("has an if on a number")


def test_without_scripts_a_still_remains(new_tab):
    page = new_tab(java_script_enabled=False).page
    page.set_content(viz.playground(nn.MLP([2, 3, 1]), *XOR)._repr_html_())
    assert page.locator("img").evaluate("image => image.naturalWidth") > 500
