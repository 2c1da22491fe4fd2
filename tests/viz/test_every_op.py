"""Whatever has a record in the engine's tests can be drawn and stepped through."""

import re

import numpy as np
import pytest

import viz
from autograd import Node, Tensor, gradients
from tests.autograd.record import TINY
from tests.autograd.records import RECORDS

WORKINGS = re.compile(r"\b(patch|kink|known_log|scatter|write)\(")


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
def test_it_draws_and_its_steps_add_up(record):
    inputs = [Tensor(x, f"x{n}") for n, x in enumerate(record.inputs(TINY))]
    out = record.f(*inputs)
    out = out * (2 if isinstance(out, Node) else inputs[0].sum())  # a comparison is used as a mask
    seed = np.random.default_rng(0).normal(size=out.shape)
    steps = viz.steps(out, seed=seed)
    for x, true in zip(inputs, gradients(out, inputs, seed)):
        arrived = sum(step.contribution for step in steps if step.node is x and step.edge)
        np.testing.assert_allclose(arrived, true, atol=1e-12)
    drawing = viz.draw(out, seed=seed, size="row")
    assert not WORKINGS.search(str(steps) + drawing.source)
    assert "x0" in drawing.svg or not any(step.node is inputs[0] for step in steps)
    assert "data-film" in steps._repr_html_()
    if inputs[0] in steps.totals:
        along = np.ones(inputs[0].shape)
        moved = viz.steps(out, mode="forward", wrt=inputs[0], seed=along).totals[out]
        assert np.sum(moved * seed) == pytest.approx(np.sum(steps.totals[inputs[0]]), abs=1e-9)
