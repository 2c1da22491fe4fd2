import math

import numpy as np
import pytest
from PIL import Image

import autograd
import viz
from autograd import Tensor, Value
from autograd.graph.order import forward_order
from autograd.ops.op import BUILT_IN

SECOND_INPUTS = {"patch": 0.0, "polygamma": 1.0}
ELEMENTWISE = [
    op
    for op in BUILT_IN.values()
    if op.elementwise
    and not op.discrete
    and len(op.rules) < 3
    and op.name != "must_be_zero"  # a check inside rules, whose slope is NaN on purpose
]
ON_ARRAYS = {
    "matmul": lambda x: x @ x.T,
    "vector matmul": lambda x: x[0] @ x.T @ x[:, 0],
    "batched matmul": lambda x: np.stack([x, x]) @ x.T,
    "index": lambda x: x[[0, 0, 1], 1:],
    "join": lambda x: np.concatenate([x, np.ones((1, 3)), x[:1]]),
    "reshape": lambda x: x.reshape(3, 2).astype(np.float32),
    "broadcast": lambda x: x * x[:, :1] + x[0] / Value(2),
    "where": lambda x: np.where(x > 0.5, np.sqrt(x - 0.5), x),
    "einsum": lambda x: np.einsum("ij,kj->ik", x, x),
    "solve": lambda x: np.linalg.solve(x[:, :2], x),
    "empty": lambda x: x[:0] * 2,
    "diag": lambda x: np.diag(x[0]),
    **{
        name: lambda x, name=name: getattr(x, name)(axis=1)
        for name in "sum mean prod max var std norm cumsum logsumexp softmax log_softmax".split()  # noqa: SIM905
    },
}


def edges_of(steps):
    return [
        (x.source.label, x.node.label, x.upstream, x.local, x.contribution, x.total, x.final)
        for x in steps
        if x.edge
    ]


def check_both_modes(root, x):
    """The last totals against `backward()`, forward mode against them, and that both play."""
    direction = np.arange(1.0, x.size + 1).reshape(x.shape)
    back, ahead = viz.steps(root), viz.steps(root, mode="forward", wrt=x, seed=direction)
    root.backward()
    last = {step.node: step.total for step in back if step.final}
    for node in forward_order(root):
        np.testing.assert_array_equal(last.get(node, 0), node.grad)
        np.testing.assert_array_equal(back.totals[node], node.grad)
    assert ahead[-1].total == pytest.approx(np.sum(x.grad * direction), rel=1e-5, abs=1e-9)
    return back, ahead


def test_the_backward_pass_edge_by_edge(five):
    steps = viz.steps(five.e)
    assert [x.phase for x in steps] == [
        "start",
        *["forward"] * 3,
        "seed",
        *["backward"] * 5,
        "done",
    ]
    assert [(x.node.label, x.value) for x in steps[1:4]] == [("c", 5), ("d", 3), ("e", 15)]
    assert edges_of(steps) == [
        ("e", "c", 1, 3, 3, 3, True),
        ("e", "d", 1, 5, 5, 5, True),
        ("d", "b", 5, 1, 5, 5, False),  # d was made after c, so it goes first
        ("c", "a", 3, 1, 3, 3, True),
        ("c", "b", 3, 1, 3, 8, True),
    ]
    assert "1 of 2 uses done" in steps[-4].sentence and "5 + 3 = 8" in str(steps[-2])
    assert f"{len(steps)}. Done" in str(steps)


def test_forward_mode_takes_a_pass_for_each_input(five):
    from_b = viz.steps(five.e, mode="forward", wrt=five.b)
    assert edges_of(from_b) == [
        ("b", "c", 1, 1, 1, 1, True),
        ("b", "d", 1, 1, 1, 1, True),
        ("c", "e", 1, 3, 3, 3, False),
        ("d", "e", 1, 5, 5, 8, True),
    ]
    assert "2 passes" in from_b[-1].sentence
    assert viz.steps(five.e, mode="forward", wrt=five.a)[-1].total == 3


@pytest.mark.parametrize("op", ELEMENTWISE, ids=str)
def test_every_elementwise_op_steps_with_its_true_slope(op):
    at, rest = 1.7 if op.name == "arccosh" else 0.6, [SECOND_INPUTS.get(op.name, 0.45)]
    rest = rest[: len(op.rules) - 1]
    x = Value(at)
    back, _ = check_both_modes(op(x, *rest), x)
    f = np.log if op.name == "known_log" else lambda x: op(x, *rest)
    slope = (f(at + 1e-6) - f(at - 1e-6)) / 2e-6 * (op.name != "detach")
    assert back[-2].local == pytest.approx(slope, abs=1e-6)


@pytest.mark.parametrize("name", ON_ARRAYS)
def test_every_kind_of_array_op_steps_and_plays(name):
    x = Tensor([[0.9, 0.2, 0.7], [0.3, 0.8, 0.6]])
    for steps in check_both_modes(np.sin(ON_ARRAYS[name](x)).sum(), x):
        assert "data-film" in steps._repr_html_()


@pytest.mark.parametrize(
    ("f", "formula"),
    [
        (np.tanh, "= 1 − y²)"),
        (np.log, "= 1 / x)"),
        (np.cos, "= −sin(x))"),
        (lambda x: x**3, "= 3 × x²)"),
        (lambda x: 2 / x, "= −y / x)"),
        (lambda x: np.hypot(x, 1), "= x / y)"),
        (autograd.sigmoid, "= y × (1 − y))"),
        (autograd.primitive(np.sin, lambda g, out, x: g * np.cos(x), name="wave"), "= cos(x))"),
        (autograd.primitive(np.sin, lambda g, out, x: g * math.cos(x), name="wave"), ""),
    ],
)
def test_formulas_come_from_the_rules(f, formula):
    x = Value(2)
    y = f(x)
    assert viz.steps(y)[-2].terms[1].symbols == (f"(∂y/∂x {formula}" if formula else "∂y/∂x")


def test_a_wrong_rule_shows_as_it_is():
    x = Value(2)
    y = autograd.primitive(np.square, lambda g, out, x: g * 7 * x, name="wrong")(x)
    assert "7 × x" in str(viz.steps(y)[-2]) and viz.steps(y).totals[x] == 14


def test_tensor_steps_show_the_matrix_rule_and_broadcasting(dense):
    steps = {step.node.label: step for step in viz.steps(dense.loss) if step.edge}
    G = 1 - dense.h.data**2
    assert "dW = Xᵀ @ G" in str(steps["W"]) and "[4×2]ᵀ @ [4×3] = [2×3]" in str(steps["W"])
    assert "sum over axis 0" in str(steps["b"])
    np.testing.assert_allclose(steps["W"].contribution, dense.X.data.T @ G)
    np.testing.assert_allclose(steps["b"].contribution, G.sum(axis=0))


def test_tensors_can_be_stepped_as_scalars(xor):
    steps = viz.steps(xor.loss, depth="scalars", model=xor.model)
    xor.loss.backward()
    totals = {node.label: total for node, total in steps.totals.items()}
    assert totals["W¹[1,2]"] == pytest.approx(xor.model.hidden.weight.grad[1, 2])


def test_edges_that_pass_nothing_say_why():
    x = Value(-1.5)
    y = x.floor() + x.relu() + np.where(x > 0, x.sqrt(), x)
    told = str(viz.steps(y))
    for why in "floor passes nothing back", "is off", "did not choose", "in a branch":
        assert why in told
    assert viz.steps(y).totals[x] == 1


def test_a_leaf_alone():
    x = Value(2)
    assert [step.phase for step in viz.steps(x)] == ["start", "seed", "done"]
    assert "data-film" in viz.steps(x)._repr_html_() and "<svg" in viz.draw(x).svg


def test_frames_and_a_gif(five, tmp_path, texts):
    steps = viz.steps(five.e)
    frames = steps.save(tmp_path / "step.svg")
    assert [path.name for path in frames] == [f"step-{n:02}.svg" for n in range(1, 12)]
    shown = [texts(path.read_text(encoding="utf-8")) for path in frames]
    assert ["1 of 2 uses done" in x for x in shown] == [n in (7, 8) for n in range(11)]
    still = texts(viz.draw(five.e).svg)
    assert shown[-1][: len(still)] == still
    (path,) = steps.save(tmp_path / "steps.gif", seconds=0.5)
    with Image.open(path) as gif:
        assert (gif.n_frames, gif.info["duration"]) == (11, 500)


def test_a_player_of_200_nodes_is_under_a_megabyte(tmp_path):
    x = y = Value(0.3)
    for n in range(50):
        y = (y * Value(n / 40) + x).tanh()
    steps = viz.steps(y)
    assert len(steps.totals) > 200 and len(steps._repr_html_().encode()) < 1_000_000
    with pytest.raises(ValueError, match=r"too many for pictures.*\.html"):
        steps.save(tmp_path / "steps.gif")


def test_mistakes_name_their_repair(five, dense, tmp_path):
    for root, options, repair in [
        (five.e, {"mode": "forward"}, "wrt=b"),
        (five.e, {"wrt": five.b}, 'mode="forward"'),
        (five.e, {"mode": "sideways"}, "'reverse' or 'forward'"),
        (five.c, {"mode": "forward", "wrt": five.d}, "c was not computed from d"),
        (dense.loss, {"mode": "forward", "wrt": dense.W}, "seed="),
        (dense.h, {}, r"\.sum\(\)"),
        (sum([five.a] * 5000), {}, "draw it"),
    ]:
        with pytest.raises(ValueError, match=repair):
            viz.steps(root, **options)
    with pytest.raises(ValueError, match=r"\.html"):
        viz.steps(five.e).save(tmp_path / "steps.mp4")
    assert not [*tmp_path.iterdir()]
