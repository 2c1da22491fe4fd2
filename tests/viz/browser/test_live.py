"""Live numbers: the page must show what Python would, had it been given those numbers."""

import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import autograd
import nn
import viz
from autograd import Tensor, Value
from autograd.ops.op import BUILT_IN
from viz.wording.notation import number

NEED_SCIPY = [
    "gamma",
    "digamma",
    "polygamma",
    "beta",
    "betaln",
    "erfinv",
    "erfcinv",
    "ndtri",
    "erfcx",
    "log_ndtr",
    "logit",
]
ONLY_IN_RULES = ["patch", "kink", "must_be_zero"]
ELEMENTWISE = {
    name: op
    for name, op in BUILT_IN.items()
    if op.elementwise and op.rules and name not in ("where", *ONLY_IN_RULES, *NEED_SCIPY)
}


def enter(page, **numbers):
    for name, x in numbers.items():
        page.locator("#entry").select_option(label=name)
        page.locator("#typed").fill(repr(float(x)))


def test_gradients_are_the_engines_for_every_op(opened):
    cube = autograd.primitive(lambda x: x**3, lambda g, out, x: g * 3 * x**2, elementwise=True)
    ops = [*ELEMENTWISE.values(), cube]
    random = np.random.default_rng(0)

    def graph(xs, y):
        return sum(op(*[x, y][: len(op.rules)]) for op, x in zip(ops, xs))

    def at(low, high):
        xs = random.uniform(low, high, len(ops)) + [op.name == "arccosh" for op in ops]
        return [Value(x, f"x{n}") for n, x in enumerate(xs)], Value(random.uniform(low, high), "y")

    page = opened(viz.steps(graph(*at(0.1, 0.9))))
    assert page.locator(".fixed").all_text_contents() == []
    run = """numbers => {
        const { live, slots, machine } = document.querySelector("[data-film]").glassgrad.bench;
        for (const entry of live.entries) slots[entry.slot] = numbers[entry.name];
        machine.run();
        return Object.fromEntries(live.entries.map(x => [x.name, slots[x.gradient]]));
    }"""
    for low, high in [(0.1, 0.9), (-3, 3), (-3, 3), (0, 0), (1, 1), (2.5, 2.5)] * 3:
        xs, y = at(low, high)
        found = page.evaluate(run, {x.label: x.data for x in [*xs, y]})
        for x, gradient in zip([*xs, y], autograd.gradients(graph(xs, y), [*xs, y])):
            assert found[x.label] == pytest.approx(gradient, rel=1e-12, nan_ok=True), x.label


def neuron(w=0.5, x=2.0, b=0.3, *, forward=False, kind=None):
    w, x, b = Value(w, "w"), Value(x, "x"), Value(b, "b")
    loss = ((w * x + b).relu() - x.tanh()) ** 2 / b.exp()
    options = {"mode": "forward", "wrt": x} if forward else {}
    return viz.steps(loss, optimizer=kind and kind([w, b], lr=0.4), **options)


@pytest.mark.parametrize("options", [{}, {"forward": True}, {"kind": nn.Adam}], ids=str)
def test_every_step_follows_the_numbers(opened, transcript, options):
    live = opened(neuron(**options))
    for numbers in {"w": -0.7, "x": 1.3, "b": 0.2}, {"w": -0.35, "x": -1.9, "b": 0.45}:
        enter(live, **numbers)
        assert transcript(live) == transcript(opened(neuron(**numbers, **options), live=False))


@pytest.mark.parametrize(
    ("widths", "activation", "output", "loss"),
    [
        ([2, 3, 2], "relu", "softmax", nn.cross_entropy),
        ([2, 2, 1], "sigmoid", "sigmoid", nn.binary_cross_entropy),
        ([2, 7, 1], "tanh", None, nn.mse),
    ],
)
def test_every_step_of_a_network_follows_the_numbers(
    opened, transcript, widths, activation, output, loss
):
    model = nn.MLP(widths, activation=activation, output=output, seed=0)
    X, y = np.array([[0.3, -1.1], [0.7, 0.9], [-0.6, 0.2]]), np.array([0, 1, 1])

    def steps():
        optimizer = nn.SGD(model.parameters(), lr=0.3)
        return viz.steps(loss(model(X), y), depth="neurons", example=1, optimizer=optimizer)

    live = opened(steps())
    enter(live, **{"x₂": -2.3, "w¹₁₂": 3.7, "b¹₁": -4.1})
    weight, bias, *_ = model.parameters()
    X[1, 1], weight.data[0, 1], bias.data[0] = -2.3, 3.7, -4.1
    fixed = opened(steps(), live=False)
    # Which entry of an array has its update worked out is settled before the page is made.
    found, expected = (
        [x for x in transcript(page) if "Update by" not in x] for page in (live, fixed)
    )
    assert found == expected


def test_the_page_writes_numbers_as_python_does(opened):
    x = Value(1, "x")
    page = opened(viz.steps(x))
    random = np.random.default_rng(0)
    numbers = [0.0, -0.0, 1.0625, 1.1875, 0.0001, 0.00009999, 9999.5, 10000.5, 12345.5, 9999999.7]
    numbers += [
        1e7,
        1e21,
        1.5e-300,
        *(random.normal(size=200) * 10.0 ** random.integers(-9, 9, 200)),
    ]
    write = """numbers => numbers.map(x => {
        const host = document.querySelector("[data-film]");
        host.glassgrad.bench.set(x);
        return host.shadowRoot.querySelectorAll("[data-name] text")[2].textContent;
    })"""
    assert page.evaluate(write, numbers) == [number(x) for x in numbers]


def test_dragging_keys_and_reset(opened, card, words, five):
    page = opened(viz.steps(five.e))
    page.keyboard.press("End")
    box = card(page, "a").bounding_box()
    x, y = box["x"] + 30, box["y"] + 20
    page.mouse.move(x, y), page.mouse.down(), page.mouse.move(x + 50, y), page.mouse.up()
    assert words(page, "a")[2] == "3.5" and words(page, "b")[-1] == "8.5"
    assert card(page, "a").bounding_box() == box
    card(page, "b").press("ArrowDown")
    assert words(page, "b")[2] == "1.9" and words(page, "a")[-1] == "2.9"
    page.locator("#range").press("ArrowRight")
    assert words(page, "b")[2] == "1.91"
    expect(page.locator("#counter")).to_have_text("11 / 11")
    page.keyboard.press("r")
    assert words(page, "b")[2:] == ["2", "∂e/∂b", "8"]


def test_a_finger_drags_the_chosen_number(opened, card, words, swipe, five):
    page = opened(viz.steps(five.e), phone=True)
    card(page, "b").tap()
    page.wait_for_timeout(50)
    box = card(page, "b").bounding_box()
    x, y = box["x"] + 30, box["y"] + 20
    swipe(page, [(x, y), (x + 100, y)])
    assert words(page, "b")[2] == "3"


def test_a_nudge_is_set_beside_the_gradient(opened, five):
    page = opened(viz.steps(five.e, predict=True))
    enter(page, b=2)
    page.locator("#nudge").click(force=True)
    expect(page.locator("#title")).to_have_text("Start")  # it would give the gradient away
    page.locator("#predict").uncheck()
    page.locator("#nudge").click()
    expect(page.locator(".symbols")).to_have_text(["2 → 2.01", "15 → 15.0801", "8 × 0.01"])
    expect(page.locator(".numbers")).to_have_text(["0.01", "0.0801", "0.08"])


@pytest.mark.parametrize("depth", ["scalars", "neurons"])
def test_update_trains_as_the_optimiser_does(opened, depth):
    model, X, y = nn.MLP([2, 2, 1], activation="tanh", seed=0), [[0.5, -1.0]], [0.25]
    optimizer = nn.Adam(model.parameters(), nn.CosineDecay(0.1, 20), clip_norm=0.5)
    page = opened(viz.steps(nn.mse(model(X), y), optimizer=optimizer, depth=depth))
    for _ in range(10):
        page.keyboard.press("u")
    nn.fit(model, X, y, optimizer=optimizer, epochs=10)
    expect(page.locator("#loss")).to_contain_text("pass 11: ")
    expect(page.locator("#loss")).to_contain_text(number(nn.mse(model(X), y).item()))
    assert len(re.findall("[ML]", page.locator("#curve").get_attribute("d"))) == 11
    page.locator("#reset").click()
    expect(page.locator("#loss")).to_be_empty()


def test_changed_numbers_come_with_a_warning_about_what_was_not_recorded(opened):
    x = Value(2, "x")
    page = opened(viz.steps(x * (x > 0) + x.detach()), phone=True)
    warning, stage = page.locator("#warnings > :visible"), page.locator("#stage").bounding_box()
    expect(warning).to_have_count(0)
    enter(page, x=-1)
    expect(warning).to_contain_text("any if, mask, sort or detached number")
    expect(warning).to_be_in_viewport(ratio=1)
    assert page.locator("#stage").bounding_box() == stage
    page.locator("#reset").click()
    expect(warning).to_have_count(0)


def test_an_unrolled_softmax_says_when_it_overflows(opened):
    loss = nn.cross_entropy(Tensor([[1.0, 2.0]], "z").softmax(), [0])
    page = opened(viz.steps(loss, depth="scalars"))
    enter(page, **{"z[0,1]": 800})
    expect(page.locator("#warnings > :visible")).to_contain_text("overflowed")


def test_a_network_with_a_mask_is_not_live(opened):
    z = np.array([[1.0, 2.0]]) @ Tensor([[0.5, -1.0], [0.3, 0.2]])
    loss = nn.mse((z * (z > 0)) @ Tensor([[1.0], [2.0]]), [1.0])
    expect(opened(viz.steps(loss, depth="neurons")).locator("#bench")).to_contain_text("a mask")


def test_what_cannot_be_live_says_why(opened):
    x = Value(0.5, "x")
    opaque = autograd.primitive(math.erf, lambda g, out, x: g * math.exp(-x * x), elementwise=True)
    kinked = autograd.primitive(abs, lambda g, out, x: g if x > 0 else -g, elementwise=True)
    for root, reason in [
        ((Tensor([1.0, 2.0]) * x).sum(), "has arrays"),
        (np.where(x > 0, x, 2 * x), "has a where"),
        ((x - 1).log(), "not finite"),
        (kinked(x), "uses an if"),
        (opaque(x), "needs a plain float"),
    ]:
        page = opened(viz.steps(root))
        expect(page.locator("#bench")).to_contain_text(reason)
        page.keyboard.press("End")
        expect(page.locator("#title")).to_have_text("Done")
