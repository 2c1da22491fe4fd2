"""A film whose inputs and weights can be changed in the page, as data for `scripts/bench.js`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import autograd
from autograd import Node
from autograd.graph.order import forward_order
from viz.calculus.derivatives import values_seen
from viz.calculus.passes import Term
from viz.calculus.replay import Source, keeps_a_choice, replayed
from viz.layers.film import LayerFilm
from viz.live.cases import Cases
from viz.live.program import NotLive, Program, flat, for_json
from viz.live.stand_ins import stand_ins
from viz.player import page
from viz.player.film import Film
from viz.player.graph_film import GraphFilm
from viz.player.reel import reel
from viz.updating.film import UpdateFilm
from viz.updating.trial import Memory

MOST_INSTRUCTIONS = 60_000
MOST_CARDS = 200


class Arguments(NamedTuple):
    sources: list[Any]
    """The numbers of each input and weight."""
    memory: Memory | tuple[()]
    """The optimiser's, if there is one."""


class Results(NamedTuple):
    numbers: Any
    """All that the film shows."""
    result: Any
    gradients: list[Any]
    """Of the result, for each source."""
    updated: Arguments | tuple[()]
    """The arguments of the next pass, if there is an optimiser."""


def live_reel(film: Film, root: Node, name: str, predict: bool) -> dict[str, Any]:
    """The film's reel, live if it can be, and otherwise with the reason. `name` is the root's."""
    try:
        _check(film, root)
        sources = _sources(film, root)
        memory = film.trial.memory if isinstance(film, UpdateFilm) else ()
        start = Arguments(list(sources.values()), memory)
        program = Program(
            lambda given: _run(film, root, [*sources], given), start, most=MOST_INSTRUCTIONS
        )
        if program.guards:
            raise NotLive("one of its ops or rules uses an if on a number")
        data = with_bench(film, program, start, [*sources], name, predict)
        data["live"]["warnings"] = WARNINGS
        return data
    except NotLive as reason:
        return reel(film, predict) | {"fixed": f"These numbers cannot be changed here: {reason}."}


def _check(film: Film, root: Node) -> None:
    order, passes = forward_order(root), film.passes if isinstance(film, UpdateFilm) else film
    if isinstance(passes, LayerFilm):
        raise NotLive('the blocks stand for whole arrays. Try depth="neurons" or "scalars"')
    if isinstance(passes, GraphFilm):
        if any(node.shape or any(map(np.ndim, node.operands)) for node in order):
            raise NotLive('the graph has arrays. Try depth="neurons" or "scalars"')
        if len(order) > MOST_CARDS:
            raise NotLive(f"the graph has over {MOST_CARDS} nodes")
    if root.size != 1:
        raise NotLive("the result is not one number")
    if keeps_a_choice(root):
        raise NotLive("the graph has a where or a mask, whose condition was computed outside it")
    if not np.isfinite(flat(passes.numbers)).all():
        raise NotLive("some are not finite, and the picture marks where that began")
    twins = replayed(root, {})
    if not all(np.allclose(x.data, twins[x].data, 1e-5, 0) for x in order if x.op is not None):
        raise NotLive("an input changed while the graph was being recorded")


def _sources(film: Film, root: Node) -> dict[Source, Any]:
    """Whatever can be dragged or updated, with the numbers that the graph saw."""
    seen = values_seen(forward_order(root))
    sources = [entry.source for part in film.parts for entry in film.entries(part)]
    if not sources:
        raise NotLive("the graph has no inputs")
    if isinstance(film, UpdateFilm):
        sources += [x for x in film.trial.spread(film.trial.memory.weights) if x in seen]
    return {x: 1.0 * (seen[x] if isinstance(x, Node) else x[0].operands[x[1]]) for x in sources}


def _run(film: Film, root: Node, sources: list[Source], arguments: Arguments) -> Results:
    """The function that is traced: one pass, and any update, on the graph that was recorded."""
    given = dict(zip(sources, arguments.sources))
    twins = replayed(root, given)
    result, gradients = (
        twins[root].sum(),
        autograd.gradients(twins[root], [twins[x] for x in sources]),
    )
    if not (isinstance(film, UpdateFilm) and arguments.memory):
        return Results(film.measure(twins[root]), result, gradients, ())
    numbers = film.measure_from(twins, arguments.memory)
    moved = given | film.trial.spread(numbers.update.new.weights)
    return Results(
        numbers, result, gradients, Arguments([*map(moved.get, given)], numbers.update.new)
    )


def with_bench(
    film: Film,
    program: Program,
    start: Arguments,
    sources: Sequence[Source],
    name: str,
    predict: bool,
) -> dict[str, Any]:
    """The reel of a film whose numbers a program finds, with what the bench needs to run it."""
    (slots,), results, cases = program.arguments, program.results, Cases(program)
    shown = film.showing(stand_ins(cases, results.numbers))
    data = reel(film, predict, lambda say: cases.explore(lambda: say(shown)))
    others = flat([results.result, results.gradients, results.updated])
    packed, place = program.packed([*cases.slots, *others])
    numbered = {source: k for k, source in enumerate(sources)}
    entries: dict[tuple[int, tuple[int, ...]], dict[str, Any]] = {}
    for part in film.parts:
        for entry in film.entries(part):
            if (k := numbered.get(entry.source)) is None:
                continue
            slot, slope = (
                np.asarray(x[k])[entry.place] for x in (slots.sources, results.gradients)
            )
            found = {"name": entry.name, "slot": place[slot], "gradient": place[slope], "parts": []}
            found["amongOthers"] = bool(entry.place)
            entries.setdefault((k, entry.place), found)["parts"].append(part.key)
    return data | {
        "live": {
            "template": page.read("live/bench.html"),
            "program": packed,
            **cases.packed(place),
            "start": for_json(start),
            "entries": list(entries.values()),
            "result": place[results.result],
            "updated": [place[x] for x in flat(results.updated)],
            "solved": next(n for n, step in enumerate(film.steps) if step.phase == "done"),
            "name": name,
            "words": WORDS,
        }
    }


WARNINGS = {
    "changed": "Only the recorded ops run again: any if, mask, sort or detached number in the code "
    "keeps its first result.",
    "notFinite": "An op overflowed or is undefined here. A softmax or a loss on Tensors may still "
    "be finite.",
}
"""For a graph that is replayed. The page cannot know what the Python around its ops would do."""

WORDS = {
    "hint": "← → to step · drag an input or a weight · click a node for its sum",
    "nudged": {
        "title": "Nudge {input}",
        "terms": [
            Term("", "nudge", "{old} → {new}", "{nudge}"),
            Term("→", "change in {result}", "{before} → {after}", "{change}"),
            Term("≈", "gradient × nudge", "{gradient} × {nudge}", "{expected}"),
        ],
        "sentence": "The gradient says how fast {result} moves with {input}. The smaller the "
        "nudge, the better the two agree.",
    },
    "branched": {
        "title": "That number cannot be shown",
        "terms": [],
        "sentence": "With it, an if in the model or the loss would go the other way, and the page "
        "holds only the first way.",
    },
    "progress": "pass {count}: {result} = {loss}",
}
