"""All that goes into a playground's page: its programs, its data, its pictures and its words."""

from __future__ import annotations

from functools import partial
from typing import Any

from autograd import Node
from viz.calculus.derivatives import all_gradients
from viz.calculus.replay import keeps_a_choice
from viz.canvas import svg
from viz.canvas.marks import NARROWEST, PALETTES, Scene, Text, moved
from viz.learning import chart, programs
from viz.learning.lesson import Lesson
from viz.learning.overview import Overview
from viz.live.bench import with_bench
from viz.live.cases import Cases
from viz.live.output import STYLES
from viz.live.program import Program, flat, for_json
from viz.live.stand_ins import stand_ins
from viz.neurons import network
from viz.neurons.film import NeuronFilm
from viz.neurons.losses import Loss
from viz.player import page
from viz.player.reel import THEMED
from viz.wording.naming import Names
from viz.wording.notation import counted, printable

PLAYGROUND = page.Kind("playground", "learning/scripts/main.js", [*STYLES, "learning/page.css"])
WORDS = {
    "status": "epoch {epochs}, step {steps}",
    "ready": "Train, pause at any time, and pick an example to step through backprop for it.",
    "diverged": "Training diverged after step {steps}: the loss reached {loss}. Each step went "
    "past the lowest point to a steeper place, so the next step was longer still. Lower the "
    "learning rate, or scale the data, and press Reset.",
    "undefined": "Training stopped after step {steps}: the next step gives NaN or ∞. The cause is "
    "often a log, root or division that is not defined there, or a learning rate that is far too "
    "high. autograd.find_nan(loss) names the op.",
    "rising": "The loss is {times} times what it was at the start. The steps are so long that they "
    "jump over the lowest point: lower the learning rate.",
    "oneDead": "One ReLU in the picture is dead. It gives 0 for every training example, so no "
    "gradient reaches its weights.",
    "dead": "{count} ReLUs in the picture are dead. Each gives 0 for every training example, so no "
    "gradient reaches its weights.",
    "straight": "With no hidden layer, a border between classes is a straight line. If no straight "
    "line separates them, as with XOR, more training cannot help: add a hidden layer.",
    "stalled": "The loss has almost stopped falling, but many examples are still wrong. This may "
    "be a local minimum or a flat region: try another seed, more neurons or another rate.",
    "accuracy": "training accuracy {percent}%",
    "branched": "Training stopped: the model, the loss or the optimiser has an if on a number, and "
    "it has now gone the other way. The page holds only the first way. Write it with np.where.",
    "windows": "Each circle shows its neuron's output, across the range of the inputs.",
    "pale": "faint: unsure",
    "hollow": "hollow: validation",
    "square": "square: validation",
    "linear": "loss",
    "logarithmic": "loss, on a log scale",
    "inspected": "Example {row}, with the weights after step {steps}",
    "noNetwork": "The neurons are not shown, since this model is not a row of dense layers.",
}


class Contents:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson, self.chart = lesson, chart.chart_of(lesson)
        programs.check_repeats(lesson)
        steps = {n: programs.training_step(lesson, n) for n in lesson.sizes(lesson.training)}
        checks = {n: programs.validation_loss(lesson, n) for n in lesson.sizes(lesson.validation)}
        x, loss = programs.one_example(lesson)
        self.film = film = _film(lesson, loss)
        self.overview = film and Overview(film.network, film.numbers, lesson.axes > 0)
        what = self.overview.description if self.overview else f"a {type(lesson.model).__name__}"
        self.description = f"a playground for {what} on {counted(len(lesson.x), 'row')}"
        self.data = {
            "template": page.read("learning/page.html"),
            "words": WORDS,
            "straight": _is_one_layer(film, x),
            "rateName": self._rate_name(),
            "training": self._training(steps, checks),
            **self._pictures(),
        }
        self._backprop, self._sources = (
            film and programs.backprop(lesson, film),
            [*lesson.weights, *[x] * isinstance(x, Node)],
        )

    def _rate_name(self) -> str:
        optimizer = self.lesson.optimizer
        rate = "schedule ×" if optimizer.schedule else "learning rate"
        return f"{printable(type(optimizer).__name__)}’s {rate}"

    def _training(self, steps: dict[int, Program], checks: dict[int, Program]) -> dict[str, Any]:
        lesson = self.lesson
        return {
            "steps": {n: program.returning(program.results) for n, program in steps.items()},
            "checks": {n: program.returning(program.results) for n, program in checks.items()},
            "state": for_json(lesson.first_state()),
            "weights": sum(leaf.size for leaf in lesson.weights),
            "rate": programs.rate(lesson),
            "x": [flat(row) for row in lesson.x],
            "y": [flat(row) for row in lesson.y],
            "rows": lesson.training.tolist(),
            "heldOut": lesson.validation.tolist(),
            "batchSize": lesson.batch_size,
            "seed": int(lesson.shuffling.rng.integers(1, 1 << 32)),
        }

    def _pictures(self) -> dict[str, Any]:
        lesson, overview, found = self.lesson, self.overview, self.chart
        charted = chart.charted(lesson, found)
        count = len(overview.neurons) if overview else 1
        program = programs.responses(lesson, self.film, charted, count)
        shown, numbers, peaks = program.results
        outputs = overview.outputs(numbers) if overview else []
        marks = found.marks(set(lesson.validation.tolist())) if found.kind else []
        data: dict[str, Any] = {
            "responses": program.returning([outputs, shown], guarded=False),
            "axes": lesson.axes,
            "chart": found._asdict()
            | {"size": (chart.WIDTH, chart.HEIGHT), "area": chart.AREA[:4]}
            | {"colours": found.colours}
            | {"markup": svg.elements(marks, THEMED | found.palette)},
        }
        if overview:
            cases = Cases(program)
            live = stand_ins(cases, (numbers, peaks))
            parts = [cases.explore(partial(overview.markup, x, *live)) for x in overview.parts]
            packed, place = program.packed(cases.slots, guarded=False)
            activations = [
                overview.network.layers[x.column - 1].activation for x in overview.neurons
            ]
            data["network"] = {
                "size": (overview.layout.width, overview.layout.height),
                "parts": parts,
                "program": packed,
                "windows": [overview.window(x)[:4] for x in overview.neurons if overview.windows],
                "relus": [name == "relu" for name in activations],
                **cases.packed(place),
            }
        return data

    def _still(self, theme: str | None) -> page.Fallback:
        """The network and the data, before any training."""
        width, height, marks = 0.0, 30.0, []
        if self.overview and self.film:
            named = Overview(self.film.network, self.film.numbers, windows=False)
            peaks = [1.0] * len(named.neurons)
            marks = [x for part in named.parts for x in named.marks(part, self.film.numbers, peaks)]
            width, height = named.layout.width, named.layout.height
        if self.chart.kind:
            marks += moved(self.chart.marks(set(self.lesson.validation.tolist())), width, 0)
            width, height = width + chart.WIDTH, max(height, chart.HEIGHT)
        note = "Where scripts can run, this trains in the page."
        scene = Scene(max(width, NARROWEST), height + 26, [*marks, Text(12, height + 16, note)])
        document = svg.document(scene, PALETTES[theme or "light"] | self.chart.palette)
        image = svg.image_tag(document, self.description)
        return page.Fallback(self.description, image, f"This is {self.description}.")

    def embedded(self, theme: str | None, size: str = "column") -> str:
        data = dict(self.data)
        if self.film and self._backprop:
            film = self.film.sized(size)
            data["example"] = with_bench(film, *self._backprop, self._sources, "L", predict=False)
        return page.embedded(PLAYGROUND, data, self._still(theme))

    def document(self, theme: str | None) -> str:
        return page.document(self.embedded(theme, "slide"), self.description, theme)


def _is_one_layer(film: NeuronFilm | None, x: Node) -> bool:
    layers = film.network.layers if film else []
    return len(layers) == 1 and layers[0].product.x.source is x


def _film(lesson: Lesson, loss: Node) -> NeuronFilm | None:
    """None for a model that the neuron view refuses. It can still be trained."""
    try:
        found = network.in_graph(Names(loss, {}, lesson.model), all_gradients(loss, 1.0), 0)
    except ValueError:
        return None
    if found.loss and keeps_a_choice(loss):  # its formula may hold on this row's branch only
        found.loss = Loss(target=found.loss.target)
    found.features = found.features or [str(name) for name in lesson.reader.columns or []]
    return NeuronFilm(found, 1.0, "column")
