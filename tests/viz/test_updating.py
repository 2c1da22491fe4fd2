"""`steps(optimizer=)` shows the very update that the optimiser makes, and makes none itself."""

import pickle

import numpy as np
import pytest

import autograd
import nn
import viz
from autograd import Tensor, Value

X, Y = np.array([[0.0, 1], [1, 1], [0.5, -1]]), np.array([1.0, 0, 1])


class Signum(nn.Optimizer):
    slots = ("mean",)

    def rule(self, p, g, lr, t, mean):
        mean = 0.5 * mean + 0.5 * g
        return p - lr * np.sign(mean), mean


OPTIMIZERS = {
    "SGD": lambda ps: nn.SGD(ps, 0.1),
    "nesterov": lambda ps: nn.SGD(ps, 0.1, 0.9, True, weight_decay=0.01),
    "Adam": lambda ps: nn.Adam(ps, nn.CosineDecay(0.1, 10), clip_norm=0.05),
    "AdamW": lambda ps: nn.AdamW(ps, 0.1, clip_value=0.01),
    "Adadelta": nn.Adadelta,
    "own": lambda ps: Signum(ps, 0.1),
}


def updates(steps):
    return [step for step in steps if step.phase == "update"]


def evaluated(text):
    """A printed formula, worked out by Python."""
    for ours, pythons in ("−", "-"), ("×", "*"), ("^", "**"), ("²", "**2"):
        text = text.replace(ours, pythons)
    return eval(text, {"sqrt": np.sqrt, "sign": np.sign})


@pytest.mark.parametrize("depth", ["ops", "scalars"])
@pytest.mark.parametrize("make", OPTIMIZERS.values(), ids=OPTIMIZERS)
def test_the_steps_are_the_optimisers_own(make, depth):
    model = nn.MLP([2, 2, 1], activation="tanh", seed=0)
    optimizer = make(model.parameters())
    nn.fit(model, X, Y, optimizer=optimizer, epochs=2)  # so that it has something to remember
    loss = nn.mse(model(X), Y)
    before = pickle.dumps((model, optimizer))
    *moves, last = updates(viz.steps(loss, optimizer=optimizer, depth=depth))
    assert pickle.dumps((model, optimizer)) == before

    def flat(arrays):
        return np.concatenate(list(arrays), axis=None)

    assert np.array_equal(flat(x.before for x in moves), flat(p.data for p in model.parameters()))
    optimizer.update(autograd.gradients(loss, optimizer.parameters))
    assert np.allclose(flat(x.value for x in moves), flat(p.data for p in model.parameters()))
    assert np.allclose([last.before, last.value], [loss.item(), nn.mse(model(X), Y).item()])
    for step in moves:
        *_, rule, moved = step.terms
        new = evaluated(moved.numbers.partition(" = ")[2])
        assert evaluated(rule.numbers) == pytest.approx(new, abs=2e-3)
        assert np.isclose(step.value, new, rtol=1e-3).any()


def test_the_words_of_plain_descent():
    w = Value(3)
    loss = w * w
    move, last = updates(viz.steps(loss, optimizer=nn.SGD([w], lr=0.1)))
    assert [term[2:] for term in move.terms] == [
        ("g", "6"),
        ("w − lr × g", "3 − 0.1 × 6"),
        ("w + Δw = w′", "3 + (−0.6) = 2.4"),
    ]
    assert [term.numbers for term in last.terms] == ["9", "5.76", "−3.24", "−3.6"]
    assert "try a lower learning rate" in viz.steps(loss, optimizer=nn.SGD([w], 1.5))[-1].sentence


def test_a_rule_with_no_formula_for_one_entry_still_shows_its_step():
    class Branching(nn.Optimizer):
        def rule(self, p, g, lr, t):
            return (p - lr * g if np.all(g > 0) else p,)

    class Normalized(nn.Optimizer):
        def rule(self, p, g, lr, t):
            return (p - lr * g / np.sqrt(np.sum(g * g)),)

    w = Tensor([3.0, 4.0])
    for kind, new in (Branching, [-3, -4]), (Normalized, [2.4, 3.2]):
        move, _ = updates(viz.steps((w * w).sum(), optimizer=kind([w], lr=1)))
        assert np.allclose(move.value, new) and len(move.terms) == 2


def test_frames_show_the_new_weight_and_then_the_new_loss(tmp_path, texts):
    w = Value(3)
    steps = viz.steps(w * w, optimizer=nn.SGD([w], lr=0.1))
    done, move, last = (texts(x.read_bytes()) for x in steps.save(tmp_path / "s.svg")[-3:])
    assert "2.4" not in done and "2.4" in move and "9" in move and last.count("5.76") == 2
    assert steps.save(tmp_path / "s.gif")[0].exists()


def test_updates_that_would_mislead_are_refused():
    w, other = Value(3), Value(1)
    loss, optimizer = w * w, nn.SGD([w])
    for options, error, message in [
        ({"optimizer": nn.SGD}, TypeError, "must be one like"),
        ({"optimizer": nn.SGD([other])}, ValueError, "not computed from any"),
        ({"optimizer": optimizer, "mode": "forward", "wrt": w}, ValueError, "backward pass"),
    ]:
        with pytest.raises(error, match=message):
            viz.steps(loss, **options)
    optimizer.update([6.0])
    with pytest.raises(ValueError, match="w has changed since loss"):
        viz.steps(loss, optimizer=optimizer)


def test_the_new_loss_says_what_was_not_computed_again():
    w = Value(1)
    loss = w * (w > 0)
    last = viz.steps(loss, optimizer=nn.SGD([w], lr=3))[-1]
    assert last.value == -2 and "mask" in last.sentence
