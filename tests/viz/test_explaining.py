import math
import random
import re

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser

import viz
from autograd import Value


def test_the_two_paths_to_b(five):
    explanation = viz.explain(five.e, wrt=five.b)
    assert str(explanation).splitlines()[0] == "∂e/∂b = 3·1 + 5·1 = 8"
    assert ["".join(x.label for x in path.nodes) for path in explanation.paths] == ["ecb", "edb"]
    assert r"\frac{\partial e}{\partial c} \, \frac{\partial c}{\partial b} +" in explanation.latex
    assert r"3 \cdot 1 + 5 \cdot 1" in explanation._repr_latex_()


@pytest.mark.parametrize("seed", range(5))
def test_the_largest_paths_are_those_that_listing_them_all_finds(seed):
    chance = random.Random(seed)
    nodes, products = [Value(1)], [[1.0]]
    for n in range(1, 12):
        i, j, p, q = n - 1, chance.randrange(n), chance.uniform(-2, 2), chance.uniform(-2, 2)
        nodes.append(nodes[i] * p + nodes[j] * q)
        products.append([x * p for x in products[i]] + [x * q for x in products[j]])
    explanation = viz.explain(nodes[-1], nodes[0], max_paths=4)
    every = sorted(products[-1], key=abs, reverse=True)
    assert explanation.count == len(every)
    assert [path.product for path in explanation.paths] == pytest.approx(every[:4])
    assert (explanation.total, explanation.rest) == pytest.approx((sum(every), sum(every[4:])))


def test_too_many_paths_are_counted():
    x = y = Value(1)
    for _ in range(2000):
        y = y * 0.75 + y * 0.25
    explanation = viz.explain(y, x)
    assert explanation.count == 2**2000 and explanation.total == pytest.approx(1)
    assert explanation.paths[0].product == pytest.approx(0.75**2000, rel=1e-9, abs=0)
    assert "about 1.15e602 paths" in str(explanation) and len(str(explanation)) < 3000


def test_inner_nodes_and_unrelated_ones(five):
    assert str(viz.explain(five.e, five.d)).startswith("∂e/∂d = 5\n1 path leads")
    assert viz.explain(five.e, five.e).total == 1
    assert str(viz.explain(five.d, five.a)).startswith("∂d/∂a = 0\nNo path")


def test_an_unselected_branch_adds_nothing():
    x = Value(-4)
    explanation = viz.explain(np.where(x > 0, x.sqrt(), 3 * x), x)
    assert sorted(path.product for path in explanation.paths) == [0, 3]


def test_one_entry_of_a_tensor(dense):
    explanation = viz.explain(dense.loss, dense.W, entry=(1, 2))
    by_example = dense.X.data[:, 1] * (1 - dense.h.data[:, 2] ** 2)
    assert sorted(path.product for path in explanation.paths) == pytest.approx(sorted(by_example))
    assert str(explanation).startswith("∂loss/∂W[1,2] = ")
    with pytest.raises(ValueError, match=r"entry=\(0, 0\)"):
        viz.explain(dense.loss, dense.W)
    with pytest.raises(ValueError, match="several numbers"):
        viz.explain(dense.loss, dense.W, entry=0)


def test_latex_takes_any_name():
    x = Value(math.e, "θ_1 {50%} $ # \\ ^ ~ <")
    latex = viz.explain(x.log() * 1e-9, x).latex
    assert r"\theta \_1\ \{50\%\}\ \$\ \#\ \backslash" in latex and r"\times 10^{-9}" in latex
    inside = latex.removeprefix(r"\begin{aligned}").removesuffix(r"\end{aligned}")
    for line in inside.replace("&", "").split(r" \\ "):
        assert MathTextParser("path").parse(f"${line}$").width > 0


@pytest.mark.parametrize("name", ["v", "a_rather_long_name_"])
def test_long_paths_fit_a_notebook_and_lose_nothing(name):
    nodes = [Value(0.3, f"{name}0")]
    for n in range(1, 7):
        nodes.append(nodes[-1].sin())
        nodes[-1].label = f"{name}{n}"
    text = str(viz.explain(nodes[-1], nodes[0]))
    assert max(map(len, text.splitlines())) <= 88
    assert all(f"∂{name}{n + 1}/∂{name}{n}" in text for n in range(6))


def test_unrolled_nodes_have_the_names_that_the_picture_gives_them(dense):
    route = str(viz.explain(dense.loss, dense.W, entry=(1, 2))).splitlines()[2].split()
    assert route[:2] == ["W[1,2]", "→"]
    source = viz.draw(dense.loss, depth="scalars").source
    assert re.search(rf"<{route[2]} = [^<]*W\[1,2\]", source)
