import re
import shutil
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from PIL import Image

import nn
import viz
from autograd import Tensor, Value
from viz.canvas.marks import PALETTES


def graph_of(drawing):
    return pygraphviz.AGraph(string=drawing.source, strict=False)


def edge_labels(drawing):
    graph = graph_of(drawing)
    return [edge.attr["label"] for edge in graph.edges()]


def test_every_node_has_its_name_value_and_gradient(five, texts):
    shown = " | ".join(texts(viz.draw(five.e).svg))
    for title, value, gradient in [
        ("a", 3, 3), ("b", 2, 8), ("c = a + b", 5, 3), ("d = b + 1", 3, 5), ("e = c × d", 15, 1),
    ]:  # fmt: skip
        assert f"{title} | value | {value} | ∂e/∂{title[0]} | {gradient}" in shown
    for edge in "∂e/∂c = 3", "∂e/∂d = 5", "∂c/∂a = 1", "∂c/∂b = 1", "∂d/∂b = 1":
        assert edge in shown


def test_looking_changes_no_gradient_and_reads_none(five):
    before = viz.draw(five.e).svg
    five.b.grad = 100
    assert viz.draw(five.e).svg == before
    viz.steps(five.e), viz.explain(five.e, five.b)
    assert [x.grad for x in vars(five).values()] == [0, 100, 0, 0, 0]


def test_a_changed_leaf_shows_what_was_computed(texts):
    x = Value(3)
    y = x * x
    x.data = 5
    shown = texts(viz.draw(y).svg)
    assert "6" in shown and "5" not in shown and "10" not in shown


def test_one_edge_for_each_operand():
    a = Value(1)
    b = a + a
    c = b + b
    assert sorted(edge_labels(viz.draw(c))) == ["∂b/∂a = 1"] * 2 + ["∂c/∂b = 1"] * 2


@pytest.mark.parametrize("op", [np.subtract, np.divide, np.power, np.matmul])
def test_the_order_of_operands_shows(op):
    p, q = Tensor([[2.0]]), Tensor([[3.0]])
    graph = graph_of(viz.draw(op(q, p)))
    places = {
        x.attr["label"][0]: graph.out_edges(x)[0].attr["label"][-3:] for x in graph.nodes()[:2]
    }
    assert places == {"q": "1st", "p": "2nd"}


def test_names_come_from_labels_then_variables_then_modules(xor, texts):
    model, bias, renamed = xor.model, xor.model.output.bias, xor.model.output.weight
    renamed.label = "W2"
    shown = texts(viz.draw(xor.loss).svg)
    assert {"W¹", "b¹", "bias", "W2"} <= set(shown)
    assert "renamed" not in shown and bias is model.output.bias


def test_names_are_distinct(texts):
    w, v1 = [Value(1), Value(2)], Value(3)
    shown = texts(viz.draw(w[0] * w[1] + v1 + Value(4, "x") + Value(5, "x")).svg)
    assert {"w[0]", "w[1]", "v1", "v2 = w[0] × w[1]", "x", "x#2"} <= set(shown)


def test_sign_and_size_show_in_colour_and_width():
    x, y = Value(1), Value(1)
    paths = ElementTree.fromstring(viz.draw(x * 9 - y).svg).findall("{*}path[@stroke]")[:-3]
    widths = {path.get("stroke"): float(path.get("stroke-width")) for path in paths[::-1]}
    assert widths[PALETTES["light"]["positive"]] > widths[PALETTES["light"]["negative"]]


def test_tiny_numbers_keep_their_digits(texts):
    x = Value(2)
    assert "1.234e−12" in texts(viz.draw(x * 1.234e-12).svg)


def test_relus_that_are_off_and_only_the_first_nan_are_flagged():
    x = Value(1)
    y = np.sqrt(x - 2)
    dead = (-x).relu()
    graph = graph_of(viz.draw(np.sqrt(y) + dead + x.relu()))
    labels = [node.attr["label"] for node in graph.nodes()]
    assert [label[:4] for label in labels if "first NaN" in label] == ["y = "]
    assert [label[:4] for label in labels if "ReLU off" in label] == ["dead"]


@pytest.mark.parametrize(
    ("blank", "gone"), [("values", "77"), ("gradients", "143"), ("derivatives", "∂z/∂x = 11")]
)
@pytest.mark.parametrize("how", [False, "blank"])
def test_a_worksheet_leaves_numbers_out(blank, gone, how):
    x = Value(7)
    z = x * 11
    out = z * 13
    sheet = viz.draw(out, **{blank: how})
    assert f"{gone}<" in viz.draw(out).svg
    assert f"{gone}<" not in sheet.svg and gone + "<" not in sheet.source


def test_a_worksheet_keeps_its_inputs_and_has_places_for_the_rest(five):
    sheet = viz.draw(five.e, values="blank", gradients="blank", derivatives="blank").svg
    texts = [x.text.strip() for x in ElementTree.fromstring(sheet).findall(".//{*}text")]
    assert sorted(x for x in texts if x.isdigit()) == ["1", "2", "3"]
    assert {"∂e/∂b", "∂c/∂a ="} <= set(texts) and texts.count("value") == 5


@pytest.mark.parametrize("depth", ["layers", "ops", "scalars"])
def test_what_is_left_out_takes_no_room(xor, depth):
    def area(**options):
        picture = viz.draw(xor.loss, depth=depth, model=xor.model, **options)
        svg = ElementTree.fromstring(picture.svg)
        return float(svg.get("width")) * float(svg.get("height")), picture.svg + picture.source

    blank, _ = area(gradients="blank", derivatives="blank")
    plain, text = area(gradients=False, derivatives=False)
    bare, less = area(values=False, gradients=False, derivatives=False)
    assert bare < plain < blank and "grad" not in text and "value" not in less
    with pytest.raises(ValueError, match="True or False or 'blank'"):
        area(values="hidden")


@pytest.mark.parametrize("direction", ["LR", "BT"])
def test_nothing_overlaps_or_is_cropped(xor, direction):
    picture = ElementTree.fromstring(viz.draw(xor.loss, depth="scalars", direction=direction).svg)
    rects = [
        [float(rect.get(name)) for name in ("x", "y", "width", "height")]
        for rect in picture.findall("{*}rect")
        if rect.get("rx") in ("8", "10")  # cards and labels
    ]
    assert len(rects) > 200
    for (x, y, w, h), (X, Y, W, H) in combinations(rects, 2):
        assert x + w <= X or x >= X + W or y + h <= Y or y >= Y + H
    width, height = float(picture.get("width")), float(picture.get("height"))
    assert all(0 < x < width - w and 0 < y < height - h for x, y, w, h in rects)
    result = rects[-1]
    assert result == (max(rects) if direction == "LR" else min(rects, key=lambda rect: rect[1]))


def test_long_wires_go_round_the_boxes():
    w = h = Value(0.9)
    for _ in range(40):
        h = (h * w).tanh()
    picture = ElementTree.fromstring(viz.draw(h, size="row").svg)
    top = min(float(card.get("y")) for card in picture.findall("{*}rect[@rx='8']"))
    wires = [path.get("d") for path in picture.findall("{*}path[@stroke]")[:-3]]
    highest = [min(map(float, re.findall(r",([\d.]+)", wire))) for wire in wires]
    assert len(wires) == 120 and sum(0 < y < top for y in highest) == 38


def test_another_process_draws_the_same_picture():
    code = "import viz, autograd as g; x = g.Value(2); print(ascii(viz.draw(x * x + x.sin()).svg))"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    x = Value(2)
    assert run.stdout.strip() == ascii(viz.draw(x * x + x.sin()).svg)


def test_the_three_depths(xor, texts):
    layers, ops, scalars = (
        viz.draw(xor.loss, depth=depth, model=xor.model) for depth in ("layers", "ops", "scalars")
    )
    assert {"hidden: Linear", "output: Linear", "W¹: weight [2×3]"} <= set(texts(layers.svg))
    assert {"[4×2]", "[4×3]"} <= set(edge_labels(layers))
    assert "W¹" in texts(ops.svg) and "Σ G" in edge_labels(ops)
    xor.loss.backward()
    shown = texts(scalars.svg)
    printed = shown[shown.index("W¹[0,1]") + 4].replace("−", "-")
    assert float(printed) == pytest.approx(xor.model.hidden.weight.grad[0, 1], rel=1e-3)


def test_layers_that_feed_each_other_can_be_drawn(texts):
    first, second, x = nn.Linear(2, 2), nn.Linear(2, 2), np.ones((1, 2))
    loss = second(first(second(first(x)))).sum()
    assert {"first: Linear", "second: Linear"} <= set(texts(viz.draw(loss, depth="layers").svg))
    with pytest.raises(ValueError, match="model="):
        viz.draw(Value(1) + 1, depth="layers")


@pytest.mark.parametrize("depth", ["ops", "scalars"])
@pytest.mark.parametrize(
    "pick",
    [
        lambda v: v[0] * v[1],
        lambda v: v[1:] * v[:-1],
        lambda v: v[[0, 0, 2]] * v[v.data > 0],
        lambda v: np.multiply(*np.split(v, [1])),
        lambda v: nn.Recurrent(1, 2, seed=0)(v.reshape(3, 1)),
    ],
)
def test_entries_and_slices_are_drawn_with_their_gradients(pick, depth, texts):
    v = Tensor([1.0, 2.0, 3.0], "v")
    root = pick(v).sum()
    shown = texts(viz.draw(root, depth=depth).svg)
    assert viz.steps(root, depth=depth)._repr_html_()
    root.backward()
    digits = 2 if depth == "ops" else 4
    assert {f"{g:.{digits}g}".replace("-", "−") for g in v.grad if g} <= set(shown)


def test_a_result_with_many_numbers_needs_a_seed(dense):
    assert "seed=" in viz.draw(dense.h).notes[0]
    assert not viz.draw(dense.h, seed=np.ones((4, 3))).notes


def test_labels_stay_text(awkward, texts, tmp_path):
    drawing = viz.draw(Value(1, awkward) + 1)
    assert awkward in texts(drawing.svg)
    assert awkward in texts(graph_of(drawing).draw(format="svg", prog="dot"))
    assert awkward in texts(drawing._repr_mimebundle_()[0]["image/svg+xml"])
    if shutil.which("pdftotext"):
        pdf = drawing.save(tmp_path / "graph.pdf")
        read = subprocess.run(["pdftotext", "-raw", pdf, "-"], capture_output=True).stdout.decode()
        assert awkward.replace(" ", "") in "".join(read.split()) and "derivative" in read


def test_long_and_unprintable_labels(texts, tmp_path):
    drawing = viz.draw(Value(1, "start" + "x" * 50_000 + "end") + Value(2, "a\x00\x1b\ud800\nb"))
    assert any(re.fullmatch("startx+…x+end", text) for text in texts(drawing.svg))
    assert "a\ufffd\ufffd\ufffd b" in texts(drawing.svg)
    assert Image.open(drawing.save(tmp_path / "graph.png")).width < 2000


@pytest.mark.parametrize(
    ("name", "start"),
    [("g.svg", b"<svg"), ("g.PNG", b"\x89PNG"), ("g.pdf", b"%PDF"), ("図 1.dot", b"digraph")],
)
def test_saving_needs_no_graphviz_on_the_path(five, tmp_path, monkeypatch, capfd, name, start):
    monkeypatch.setenv("PATH", "")
    viz.draw(five.e).save(str(tmp_path / name))
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_png_has_the_whole_picture(five, tmp_path, theme):
    drawing = viz.draw(five.e, theme=theme)
    pixels = np.array(Image.open(drawing.save(tmp_path / "g.png")).convert("RGB"))
    assert pixels.shape[1] == 2 * int(ElementTree.fromstring(drawing.svg).get("width"))
    inked = (pixels != list(bytes.fromhex(PALETTES[theme]["paper"][1:]))).any(axis=2)
    left, *_, right = np.flatnonzero(inked.any(axis=0))
    assert 40 < left < 56 and 40 < pixels.shape[1] - right < 56


def test_a_failed_save_harms_nothing(five, tmp_path, monkeypatch):
    drawing, notes, old = viz.draw(five.e), tmp_path / "notes.txt", tmp_path / "old.png"
    notes.write_text("mine"), old.write_text("mine"), (tmp_path / "folder.svg").mkdir()
    with pytest.raises(ValueError, match=r"\.svg, \.png, \.pdf and \.dot"):
        drawing.save(notes)
    with pytest.raises(FileNotFoundError, match="no folder"):
        drawing.save(tmp_path / "missing" / "g.svg")
    with pytest.raises(OSError, match=r"cannot write .*folder\.svg"):
        drawing.save(tmp_path / "folder.svg")
    (tmp_path / "folder.svg" / "pygraphviz.py").write_text("raise ImportError('libX11 is missing')")
    monkeypatch.syspath_prepend(tmp_path / "folder.svg")
    with pytest.raises(RuntimeError, match=r"libX11 is missing.*apt-get install"):
        drawing.save(old)
    assert notes.read_text() == old.read_text() == "mine" and len([*tmp_path.iterdir()]) == 3


@pytest.mark.parametrize(
    "options", [{"depth": "deep"}, {"direction": "up"}, {"theme": "blue"}, {"max_nodes": 10**6}]
)
def test_a_bad_option_is_named(five, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        viz.draw(five.e, **options)


def test_a_plain_number_is_refused():
    with pytest.raises(TypeError, match="Value or a Tensor"):
        viz.draw(3.0)


def test_importing_loads_nothing_heavy():
    heavy = "{'matplotlib', 'pygraphviz', 'graphviz', 'PIL', 'nn', 'llvmlite'}"
    code = f"import sys, viz.command; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
