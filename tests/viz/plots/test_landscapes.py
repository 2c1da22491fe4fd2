import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose
from PIL import Image, ImageSequence

import nn
from viz import plots


def bowl(p):
    return p[0] ** 2 + 4 * p[1] ** 2


@pytest.fixture
def found():
    return nn.minimize(bowl, [2, 1], "sgd", lr=0.2, steps=5)


def test_curve_passes_nodes_and_skips_where_f_is_undefined():
    path = nn.minimize(lambda x: x - x.log(), 3)
    curve, trail, _ = plots.loss_curve(lambda x: x - x.log(), path, xlim=(-1, 4)).lines
    x, y = curve.get_data()
    assert np.isnan(y[x < 0]).all()
    assert_allclose(y[x > 0], x[x > 0] - np.log(x[x > 0]))
    assert_allclose(trail.get_data(), [path.path, path.values])


def test_contours_are_level_and_the_path_is_drawn(found):
    ax = plt.subplots()[1]
    assert plots.loss_contour(bowl, {"mine": found}, ax=ax) is ax
    contours = ax.collections[1]
    assert_allclose(bowl(contours.get_paths()[6].vertices.T), contours.levels[6], rtol=0.01)
    assert_allclose(ax.lines[0].get_xydata(), found.path)
    assert ax.lines[0].get_label() == "mine, 5 steps"


def test_surface_carries_the_path(found):
    assert_allclose(plots.loss_surface(bowl, found).lines[0].get_data_3d()[2], found.values)
    with pytest.raises(ValueError, match="3D axes"):
        plots.loss_surface(bowl, found, ax=plt.subplots()[1])


def test_named_variables_label_the_axes():
    def f(p):
        return bowl([p["slope"], p["intercept"]])

    ax = plots.loss_contour(f, nn.minimize(f, {"slope": 1, "intercept": 2}))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("slope", "intercept")


def test_a_diverging_path_does_not_take_over_the_view(found):
    ax = plots.loss_contour(bowl, [found, nn.minimize(bowl, [2, 1], "sgd", lr=0.4)])
    assert max(map(abs, ax.get_ylim())) < 20


def test_mistakes_are_explained(found):
    with pytest.raises(ValueError, match="loss_contour"):
        plots.loss_curve(bowl, found)
    with pytest.raises(ValueError, match="give xlim"):
        plots.loss_contour(bowl)
    with pytest.raises(ValueError, match="no paths"):
        plots.animate(plots.loss_contour(bowl, xlim=(0, 1), ylim=(0, 1)))


@pytest.mark.parametrize("plot", [plots.loss_contour, plots.loss_surface])
def test_animation_saves_a_frame_for_each_step_and_ends_on_the_whole_path(plot, found, tmp_path):
    animation = plots.animate(plot(bowl, [found, found.path[:2]]))
    animation.save(tmp_path / "paths.gif", dpi=30)
    with Image.open(tmp_path / "paths.gif") as film:
        assert film.n_frames == 6
    line = animation.ax.lines[0]
    assert_allclose(getattr(line, "get_data_3d", line.get_data)()[0], found.path[:, 0])


def test_animation_shows_itself_in_a_notebook(found):
    html = plots.animate(plots.loss_contour(bowl, found), frames=2)._repr_html_()
    assert "data:image/gif;base64,R0lGOD" in html and not plt.get_fignums()


def test_the_colour_bar_can_be_left_out(found):
    assert len(plots.loss_contour(bowl, found).figure.axes) == 2
    assert len(plots.loss_contour(bowl, found, colorbar=False).figure.axes) == 1


def test_an_animation_says_what_it_is_and_can_be_made_smaller(found):
    small, large = (
        plots.animate(plots.loss_contour(bowl, found), frames=2, dpi=x) for x in (30, 60)
    )
    assert repr(small) == "<animation of optimisers' paths, 2 frames>"
    assert len(small._repr_html_()) < len(large._repr_html_())


def test_a_path_under_another_is_wider_and_a_gif_keeps_each_colour(tmp_path):
    along = np.linspace(2, 0, 80)
    tracks = [(along, 0 * along), (1.5 * along - 1, 0 * along), (along, along)]
    ax = plots.loss_contour(bowl, [np.column_stack(track) for track in tracks])
    under, over, apart = (line.get_linewidth() for line in ax.lines[::2])
    assert under > over + 3 and over == apart
    colours = {tuple(round(255 * x) for x in to_rgb(line.get_color())) for line in ax.lines}
    plots.animate(ax, frames=3).save(tmp_path / "paths.gif")
    with Image.open(tmp_path / "paths.gif") as film:
        for frame in ImageSequence.Iterator(film):
            shown = {rgb for _, rgb in frame.convert("RGB").getcolors()}
            assert colours | {(255, 255, 255)} <= shown
