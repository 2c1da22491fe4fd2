"""A graph past its budget is folded, and keeps what matters."""

import numpy as np
import pygraphviz
import pytest

import viz
from autograd import Value, stack


def test_a_long_graph_is_folded_and_says_so(texts):
    x = Value(1.5)
    drawing = viz.draw(sum([x] * 20_000))
    assert drawing.notes == [
        "Folded 19,995 of 20,001 nodes into 1 run of ops, to stay within max_nodes=250."
    ]
    assert {"19,995 × add", "20000", "30000"} <= set(texts(drawing.svg))


def test_modules_fold_first(xor, texts):
    drawing = viz.draw(xor.loss, depth="scalars", max_nodes=60, model=xor.model)
    assert "2 layers" in drawing.notes[0]
    assert {"hidden: Linear", "9 parameters", "12 × tanh"} <= set(texts(drawing.svg))


def test_layers_stay_when_the_rest_must_fold_too(xor, texts):
    loss = xor.model(np.ones((200, 2))).square().mean()
    drawing = viz.draw(loss, depth="scalars", model=xor.model)
    assert "into 2 layers, " in drawing.notes[0]
    assert {"output: Linear", "600 × tanh", "x: 400 leaves"} <= set(texts(drawing.svg))


@pytest.mark.parametrize("budget", [16, 50, 250])
def test_the_budget_holds_for_any_shape_of_graph(budget):
    leaves = [Value(n, f"p{n}") for n in range(400)]
    named = leaves[0]
    for n, leaf in enumerate(leaves):
        named = named * 0.5 + leaf
        named.label = f"s{n}"
    for root in named, stack(leaves).sum(), stack(leaves[:1] * 900 + [1.0] * 900).sum():
        graph = pygraphviz.AGraph(string=viz.draw(root, max_nodes=budget).source, strict=False)
        assert sum(x.attr["shape"] != "plain" for x in graph.nodes()) <= budget
        assert len(graph.edges()) <= 3 * budget


def test_folding_keeps_the_first_nan(texts):
    x = Value(-1)
    for n in range(600):
        x = x.log() if n == 300 else x * 1
    assert "first NaN" in texts(viz.draw(x).svg)
