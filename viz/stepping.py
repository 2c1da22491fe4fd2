"""`steps`: the forward pass, then the chain rule edge by edge."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from autograd import Node
from autograd.graph.order import forward_order
from autograd.interop import files
from viz.calculus.derivatives import all_gradients, checked_node, seed_for
from viz.calculus.passes import Step
from viz.calculus.scalars import unrolled
from viz.canvas import raster
from viz.graphs.calls import layer_blocks
from viz.graphs.diagram import Diagram
from viz.layers.film import LayerFilm
from viz.live import output
from viz.neurons import network
from viz.neurons.film import NeuronFilm
from viz.options import check_choice, check_theme, check_view
from viz.player import frames
from viz.player.film import Film
from viz.player.graph_film import GraphFilm
from viz.saving import Where, checked_path
from viz.updating import trial
from viz.updating.film import UpdateFilm
from viz.wording.holders import callers_variables
from viz.wording.naming import Names

FORMATS = (".html", ".gif", ".png", ".svg", ".pdf")
MOST_NODES, MOST_EDGES = 600, 1500
MOST_FRAMES = 200


def steps(
    root: Node,
    *,
    mode: str = "reverse",
    wrt: Node | None = None,
    depth: str = "ops",
    example: int | None = None,
    size: str | None = None,
    direction: str | None = None,
    predict: bool = False,
    model: Any = None,
    seed: Any = None,
    optimizer: Any = None,
) -> Steps:
    """The forward pass and then the backward pass, one step at a time. It changes no `.grad`.

    `mode="forward"` carries a tangent up from the node `wrt` in place of the backward pass.
    `depth="neurons"` steps through a dense network one neuron at a time, for the row `example`.
    "layers" takes one call of a module at a time, and "scalars" one number at a time.
    `size` is as in `draw`. Without it, a saved .html is a slide, and all else a column.
    `predict=True` starts the player with each number hidden until it is asked for.
    `optimizer` adds the update that it would make, and changes neither itself nor the weights.

    >>> from autograd import Value
    >>> x = Value(3)
    >>> y = x * x
    >>> [(step.contribution, step.total) for step in steps(y) if step.edge]
    [(3.0, 3.0), (3.0, 6.0)]
    """
    checked_node(root, "what you step through")
    check_choice("mode", mode, ("reverse", "forward"))
    check_view(depth, "column" if size is None else size, direction, example)
    if (mode == "forward") != (wrt is not None):
        raise ValueError(
            'mode="forward" and wrt go together: forward mode starts from one input, as in '
            'steps(e, mode="forward", wrt=b), and reverse mode covers them all'
        )
    if wrt is not None and depth != "ops":
        raise ValueError(
            f'forward mode follows one node, wrt, but depth="{depth}" does not show the nodes '
            "themselves. Leave out one of them"
        )
    if depth in ("ops", "scalars"):
        _check_size(root)
    names = Names(root, callers_variables(), model)
    if optimizer is not None:
        trial.check(optimizer, root, names, wrt, seed)
    scalars = {}
    if depth == "scalars":
        scalars = unrolled(names)
        root = names.root
        _check_size(root)
    film: Film
    if depth == "neurons":
        seed = seed_for(root, seed)
        totals = all_gradients(root, seed)
        film = NeuronFilm(network.in_graph(names, totals, example or 0), seed, size or "column")
        names.rename(root, film.picture.names.top)  # so that an update uses the picture's name
    elif depth == "layers":
        order = forward_order(root)
        diagram = Diagram(order, names, layer_blocks(order, names), shapes_on_edges=True)
        film = LayerFilm(diagram, seed_for(root, seed), direction, size or "column")
        totals = film.numbers.finals
    else:
        diagram = Diagram(forward_order(root), names)
        if wrt is not None:
            _check_start(checked_node(wrt, "wrt"), diagram, seed)
        seed = seed_for(root if wrt is None else wrt, seed)
        film = GraphFilm(diagram, wrt, seed, direction, size or "column")
        totals = film.numbers.finals
    if optimizer is not None:
        film = UpdateFilm(film, root, names, trial.Trial(optimizer, scalars))
    return Steps(film, names, totals, predict, size)


def _check_size(root: Node) -> None:
    """Refuse a graph that is too large, without walking all of it."""
    found, seen, edges = [root], {root}, 0
    for node in found:
        edges += len(node.inputs)
        for x in node.inputs[:MOST_EDGES]:
            if isinstance(x, Node) and x not in seen:
                seen.add(x)
                found.append(x)
        if len(found) > MOST_NODES or edges > MOST_EDGES:
            raise ValueError(
                f"this graph has over {MOST_NODES} nodes or {MOST_EDGES:,} edges, too many to step "
                "through. Use a smaller example, or draw it, which folds large graphs"
            )


def _check_start(wrt: Node, diagram: Diagram, seed: Any) -> None:
    names = diagram.names
    if wrt not in diagram.box_of:
        raise ValueError(
            f"{names[diagram.root]} was not computed from {names.given(wrt) or 'wrt'}, so there is "
            "nothing to follow. Choose a node in its graph"
        )
    if seed is None and wrt.size != 1:
        raise ValueError(
            f"forward mode follows one direction at a time, but {names[wrt]} has shape "
            f"{wrt.shape}. Pass seed=, an array of that shape, such as zeros with a single 1"
        )


class Steps(Sequence[Step]):
    """A sequence of `Step` records. In a notebook it is a player, and `str()` tells it as text."""

    def __init__(
        self, film: Film, names: Names, totals: dict[Node, Any], predict: bool, size: str | None
    ) -> None:
        self._film, self._names, self._predict, self._size = film, names, predict, size
        self.totals = totals
        """Each node's gradient, or its tangent in forward mode, as the last step shows it."""

    def __len__(self) -> int:
        return len(self._film.steps)

    def __getitem__(self, index: Any) -> Any:
        return self._film.steps[index]

    def __str__(self) -> str:
        return "\n\n".join(f"{n}. {step}" for n, step in enumerate(self, 1))

    def __repr__(self) -> str:
        return f"<{self._film.description}; print() it to read them>"

    @cached_property
    def _html(self) -> str:
        return output.player(self._film, self._names, self._predict)

    def _repr_html_(self) -> str:
        return self._html

    def save(
        self, path: Where, *, theme: str | None = None, seconds: float = 2.0, pages: bool = False
    ) -> list[Path]:
        """Write an offline .html player, an animated .gif, or a .png, .svg or .pdf for each step.

        `step.png` makes `step-01.png`, `step-02.png` and so on, and `pages=True` makes one .pdf
        with an image of each step on a page. Without a `theme`, pictures are light and the player
        follows the browser. `seconds` is how long a GIF shows each step.
        """
        path = checked_path(path, FORMATS)
        suffix = path.suffix.lower()
        if pages and suffix != ".pdf":
            raise ValueError(f"pages=True makes one PDF, but the path ends in {suffix}. Use .pdf")
        chosen, theme = theme, "light" if theme is None else theme
        check_theme(theme)
        size = self._size or ("slide" if suffix == ".html" else "column")
        if suffix == ".html":
            contents = {
                path: output.document(
                    self._film.sized(size), self._names, self._predict, chosen
                ).encode()
            }
        elif len(self) > MOST_FRAMES:
            raise ValueError(
                f"{len(self)} steps are too many for pictures, where the limit is {MOST_FRAMES}. "
                "Save them as .html"
            )
        elif suffix == ".gif":
            if not 0.02 <= seconds <= 60:
                raise ValueError(f"seconds must be from 0.02 to 60, not {seconds}")
            contents = {path: raster.animation(frames.captioned(self._film, size), theme, seconds)}
        elif pages:
            contents = {path: raster.pages(frames.captioned(self._film, size), theme)}
        else:
            digits = max(2, len(str(len(self))))
            pictures = enumerate(
                raster.rendered(frames.captioned(self._film, size), suffix, theme), 1
            )
            contents = {path.with_stem(f"{path.stem}-{n:0{digits}}"): x for n, x in pictures}
        files.write(contents)
        return list(contents)
