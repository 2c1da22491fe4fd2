"""`draw`: a still picture of a graph or a network, with its values and gradients."""

from __future__ import annotations

import base64
import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np

from autograd import Node
from autograd.interop import files
from viz.calculus.derivatives import all_gradients, checked_node, seed_for
from viz.calculus.scalars import unrolled
from viz.canvas import raster, sizes, svg
from viz.canvas.marks import PALETTES, Scene
from viz.graphs.still import MOST_NODES, GraphStill, Included, Shown, filled
from viz.neurons import network, readings
from viz.neurons.picture import Picture
from viz.neurons.still import NeuronStill, model_alone
from viz.options import check_choice, check_theme, check_view
from viz.saving import Where, checked_path
from viz.wording.holders import callers_variables
from viz.wording.modules import is_module
from viz.wording.naming import Names
from viz.wording.notation import dimensions

if TYPE_CHECKING:
    from nn import Module

FORMATS = (".svg", ".png", ".pdf", ".dot")
FEWEST_NODES = 16
PIXELS_IN_A_NOTEBOOK = 2_000_000


def draw(
    root: Node | Module,
    *,
    depth: str = "ops",
    example: int | None = None,
    size: str = "column",
    direction: str | None = None,
    values: Shown = True,
    gradients: Shown | Literal["stored"] = True,
    derivatives: Shown = True,
    theme: str | None = None,
    max_nodes: int = 250,
    model: Module | None = None,
    seed: Any = None,
) -> Drawing:
    """A picture of all that `root` was computed from. It needs no `backward()` and changes nothing.

    `depth` is "neurons", "layers", "ops" or "scalars", and `example` is the row of a batch that the
    neurons show. Given a model, it draws the network alone. The picture fits its `size`: a
    notebook's "column", a 16:9 "slide", or one "row" of any length.

    `values`, `gradients` and `derivatives` are each True, False to leave them out, or "blank" for a
    worksheet, which keeps the inputs' values. `gradients="stored"` shows what `.grad` holds, and
    marks where that is not the true gradient. Past `max_nodes`, parts are folded.

    >>> from autograd import Value
    >>> a, b = Value(3), Value(2)
    >>> c = a * b
    >>> "∂c/∂a = 2" in draw(c).source
    True
    """
    check_theme(theme)
    if is_module(root):
        return Drawing(_of_model(root, depth, example, size, direction), size, theme)
    root = checked_node(root, "what you draw")
    check_view(depth, size, direction, example)
    included = Included(values, gradients, derivatives)
    for name, shown in included._asdict().items():
        check_choice(name, shown, (True, False, "blank", *["stored"] * (name == "gradients")))
    if not FEWEST_NODES <= max_nodes <= MOST_NODES:
        raise ValueError(
            f"max_nodes must be from {FEWEST_NODES} to {MOST_NODES:,}, not {max_nodes:,}. "
            "To see more of a large graph, draw an inner node"
        )
    if gradients == "stored" and depth in ("neurons", "scalars"):
        raise ValueError(
            f'gradients="stored" shows each node\'s own .grad, but depth="{depth}" does not show '
            'the nodes themselves. Use depth="ops" or depth="layers"'
        )
    names = Names(root, callers_variables(), model)
    notes = []
    if seed is not None or root.size == 1:
        seed = seed_for(root, seed)
    elif filled(gradients):
        notes.append(
            f"No {'true ' * (gradients == 'stored')}gradients: the result has shape "
            f"{dimensions(root.shape)}. Draw its .sum(), or pass seed=."
        )
    if depth == "neurons":
        return Drawing(_of_neurons(names, seed, included, notes, example or 0, size), size, theme)
    if depth == "scalars":
        unrolled(names)
        seed = None if seed is None else seed_for(names.root, np.reshape(seed, names.root.shape))
    still = GraphStill(names, seed, included, notes, depth == "layers", max_nodes, size, direction)
    return Drawing(still, size, theme)


def _of_model(
    model: Module, depth: str, example: int | None, size: str, direction: str | None
) -> NeuronStill:
    if depth not in ("ops", "neurons") or example is not None:
        option = f"depth={depth!r}" if example is None else f"depth='neurons', example={example!r}"
        raise ValueError(
            "a model alone is drawn as its neurons and weights, with no data. "
            f"To see what it computes, use viz.draw(model(X), {option})"
        )
    check_view("neurons", size, direction, None)
    return model_alone(model, sizes.space(size))


def _of_neurons(
    names: Names, seed: Any, included: Included, notes: list[str], example: int, size: str
) -> NeuronStill:
    found = network.in_graph(names, all_gradients(names.root, seed), example)
    numbers = readings.measure(found, names.root, seed)
    gradients = bool(included.gradients) and seed is not None
    blank = ["neuron", "softmax", "loss"] * (included.values == "blank")
    blank += ["delta", "weights"] * (included.gradients == "blank")
    picture = Picture(found, numbers, sizes.space(size), bool(included.values), gradients)
    return NeuronStill(picture, numbers, blank, notes)


class Still(Protocol):
    """What one view of a graph gives a `Drawing`."""

    @property
    def description(self) -> str: ...

    @property
    def notes(self) -> Sequence[str]: ...

    def scene(self) -> Scene: ...

    def dot(self, theme: str) -> str: ...


class Drawing:
    """A picture. It shows itself in a notebook, and `save` writes it to a file."""

    def __init__(self, still: Still, size: str, theme: str | None) -> None:
        self._still, self._size, self._theme = still, size, theme

    @property
    def notes(self) -> list[str]:
        """What there is to say about the picture, such as what was folded."""
        notes = list(self._still.notes)
        if (
            self._size == "slide"
            and (text := sizes.text_on_slide(self._scene)) < sizes.LEAST_ON_SLIDE
        ):
            notes.append(
                f"This is too much for one slide, where its text is {text:.0f} px. "
                'Draw an inner node, or use depth="layers" or depth="neurons".'
            )
        return notes

    @cached_property
    def _scene(self) -> Scene:
        scene = self._still.scene()
        return sizes.on_slide(scene) if self._size == "slide" else scene

    @cached_property
    def source(self) -> str:
        """The picture as DOT text."""
        return self._still.dot(self._theme or "light")

    @property
    def svg(self) -> str:
        """The picture as SVG text."""
        return svg.document(self._scene, PALETTES[self._theme or "light"])

    def save(self, path: Where) -> Path:
        """Write an .svg, .png, .pdf or .dot file. If that fails, any old file is left as it was."""
        path = checked_path(path, FORMATS)
        suffix = path.suffix.lower()
        if suffix == ".dot":
            files.write({path: self.source.encode()})
        else:
            files.write({path: raster.rendered([self._scene], suffix, self._theme or "light")[0]})
        return path

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, object]]:
        """Not HTML, which an export would print as text. An untrusted notebook shows the PNG."""
        scene = self._scene
        scene = scene._replace(scale=max(1, sizes.COLUMN / scene.width) if scene.scale > 1 else 1)
        sharpness = min(2, max(1, math.sqrt(PIXELS_IN_A_NOTEBOOK / (scene.width * scene.height))))
        (png,) = raster.rendered(
            [scene._replace(scale=1)], ".png", self._theme or "light", sharpness
        )
        drawn = svg.document(scene, PALETTES[self._theme]) if self._theme else svg.adaptive(scene)
        # Unconfined, a wide picture scrolls. Otherwise it would shrink until it could not be read.
        place = {"unconfined": True, "alt": self._still.description}
        size = {
            "width": round(scene.width * scene.scale),
            "height": round(scene.height * scene.scale),
        }
        return (
            {"image/svg+xml": drawn, "image/png": base64.b64encode(raster.small(png)).decode()},
            {"image/svg+xml": place, "image/png": place | size},
        )

    def __repr__(self) -> str:
        return f"<drawing of {self._still.description}>"
