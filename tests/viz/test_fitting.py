"""Whatever the shape of a small graph, it fits, and its wires still join the right cards."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import viz
from autograd import Tensor, Value


def random_graph(seed):
    """Up to 40 cards, with wires that reach back as far as `reach`."""
    random = np.random.default_rng(seed)
    reach = random.choice([2, 5, 30])
    leaf = (
        (lambda: Tensor(random.normal(size=(2, 3)))) if seed % 2 else lambda: Value(random.normal())
    )
    nodes = [leaf()]
    for _ in range(random.integers(8, 20)):
        other = leaf() if random.random() < 0.5 else nodes[-random.integers(reach) % len(nodes)]
        nodes.append([np.multiply, np.subtract, np.hypot][random.integers(3)](nodes[-1], other))
    return nodes[-1].sum()


def points_on(route):
    t = np.linspace(0, 1, 12)[:, None]
    pieces = [np.array(route[n : n + 4]) for n in range(0, len(route) - 1, 3)]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([weights @ piece for piece in pieces])


def inside(points, at):
    x, y = np.transpose(points)
    return (at.x < x) & (x < at.x + at.width) & (at.y < y) & (y < at.y + at.height)


@pytest.mark.parametrize("options", [{}, {"direction": "LR"}, {"size": "slide"}], ids=str)
@pytest.mark.parametrize("seed", range(8))
def test_wires_join_their_own_cards_and_cross_no_other(seed, options):
    board = viz.draw(random_graph(seed), **options)._still._board
    rects = board.layout.rects
    assert "size" in options or board.layout.width <= 824
    for a, b in combinations(rects.values(), 2):
        assert abs(a.middle[0] - b.middle[0]) >= (a.width + b.width) / 2 or (
            abs(a.middle[1] - b.middle[1]) >= (a.height + b.height) / 2
        )
    for wire in board.diagram.wires:
        route = board.layout.routes[wire.key]
        assert len(route) % 3 == 1
        assert inside(route[:1], rects[wire.source.key].grown(1)).all()
        assert inside(route[-1:], rects[wire.target.key].grown(10)).all()
        points = points_on(route)
        assert not any(
            inside(points, rects[box.key].grown(-1)).any() for box in board.diagram.boxes
        )


def test_a_direction_is_obeyed_and_a_row_is_never_cut():
    x = Value(0.5, "start")
    for _ in range(12):
        x = x.sin()

    def cards(**options):
        picture = ElementTree.fromstring(viz.draw(x, **options).svg)
        return np.array(
            [[float(r.get(k)) for k in "xy"] for r in picture.findall("{*}rect[@rx='8']")]
        )

    assert (np.diff(cards(direction="TB")[:, 1]) > 0).all()
    assert (np.diff(cards(direction="BT")[:, 1]) < 0).all()
    assert (np.diff(cards(size="row")[:, 0]) > 0).all()
    across, down = np.diff(cards(direction="LR"), axis=0).T
    assert ((across > 0) | (down > 0)).all() and (across < 0).any()


def test_a_slide_is_16_by_9_in_every_format(five, tmp_path):
    assert Image.open(viz.draw(five.e, size="slide").save(tmp_path / "e.png")).size == (1920, 1080)
    (gif,) = viz.steps(five.e, size="slide").save(tmp_path / "e.gif")
    assert Image.open(gif).size == (1920, 1080)


def test_a_graph_that_is_too_much_for_a_slide_says_so():
    drawing = viz.draw(sum(Value(n) * Value(n) for n in range(20)), size="slide")
    assert "too much for one slide" in drawing.notes[0]
    assert not viz.draw(Value(1) + 1, size="slide").notes


def test_blanks_are_all_one_size():
    x = Value(2)
    picture = viz.draw(x * 1 + x * -0.00012345, derivatives="blank", size="row")
    labels = ElementTree.fromstring(picture.svg).findall("{*}rect[@rx='10']")
    widths = [float(label.get("width")) for label in labels]
    assert len(widths) == 4 and widths[0] == widths[1]
