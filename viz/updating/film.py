"""Any film of a backward pass, followed by a step for each parameter and one for the new loss."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from autograd import Node
from autograd.graph.order import forward_order
from viz.calculus.passes import Step
from viz.calculus.replay import Source, paired, replayed
from viz.canvas.marks import Mark
from viz.player.film import Entry, Film, Part
from viz.updating import narration, rules
from viz.updating.trial import Memory, Trial, Update
from viz.wording.naming import Names


class Numbers(NamedTuple):
    passes: Any
    """The numbers of the film that the update follows."""
    update: Update
    after: Any
    """Those of the next pass, with the new weights."""
    losses: tuple[Any, Any]
    expected: Any
    """The change in the loss that the gradients predict: Σ gradient × step."""


class _Change(NamedTuple):
    """The step for one leaf, which is all of parameter `k` or one entry of it."""

    leaf: Node
    k: int
    name: str
    """Of the number for which the rule is worked."""
    place: tuple[int, ...]
    """That number's index in the parameter."""
    parts: list[Part]


class UpdateFilm:
    """A `Film`."""

    def __init__(self, passes: Film, root: Node, names: Names, trial: Trial) -> None:
        self.passes, self.root, self.trial, self._names = passes, root, trial, names
        self._first = len(passes.steps)
        self._forward = max(
            n for n, x in enumerate(passes.steps) if x.phase in ("start", "forward")
        )
        twins = {node: node for node in forward_order(root)}
        self.numbers = self._measure(passes.numbers, twins, trial.memory)
        self._changes = [*self._find_changes(twins)]
        self._has_formula = [self._rule_holds(change) for change in self._changes]
        updates = range(self._first, self._first + len(self._changes) + 1)
        self.steps = [*passes.steps, *map(self.tell, updates)]
        self.description = passes.description.replace(str(self._first), str(len(self.steps)), 1)

    legend = property(lambda self: self.passes.legend)
    size = property(lambda self: self.passes.size)
    parts = property(lambda self: self.passes.parts)

    def _find_changes(self, twins: Mapping[Any, Node]) -> Iterable[_Change]:
        shown: dict[Source, dict[tuple[int, ...], tuple[Entry, Part]]] = {}
        for part in self.passes.parts:
            for entry in self.passes.entries(part):
                shown.setdefault(entry.source, {})[entry.place] = entry, part
        update = self.numbers.update
        for k, (old, new) in enumerate(zip(update.old.weights, update.new.weights)):
            for leaf, place in self.trial.leaves(k):
                if leaf not in twins or not leaf.size:
                    continue
                seen, sizes = shown.get(leaf, {}), np.abs(np.subtract(new, old))[place]
                within = max(seen or np.ndindex(leaf.shape), key=lambda at: sizes[at])
                name = self._names[leaf] + f"[{','.join(map(str, within))}]" * bool(within)
                name = seen[within][0].name if seen else name
                parts = [seen[at][1] for at in [within, *seen] if at in seen]
                yield _Change(leaf, k, name, place + within, list(dict.fromkeys(parts)))

    def measure(self, root: Node) -> Numbers:
        twins = paired(self.root, root)
        return self._measure(self.passes.measure(root), twins, self.trial.memory)

    def measure_from(self, twins: Mapping[Any, Node], memory: Memory) -> Numbers:
        """The numbers of a replayed graph, for an optimiser that may have taken more steps."""
        return self._measure(self.passes.measure(twins[self.root]), twins, memory)

    def _measure(self, passes: Any, twins: Mapping[Any, Node], memory: Memory) -> Numbers:
        before = twins[self.root]
        update = self.trial.run(before, twins, memory)
        leaves = {x: twin.data for x, twin in twins.items() if twin.op is None}
        after = replayed(self.root, leaves | self.trial.spread(update.new.weights))[self.root]
        steps = zip(update.gradients, update.old.weights, update.new.weights)
        expected = sum(np.sum(g * (new - old)) for g, old, new in steps)
        losses = np.sum(before.data), np.sum(after.data)  # each has one entry, in whatever shape
        return Numbers(passes, update, self.passes.measure(after), losses, expected)

    def showing(self, numbers: Numbers) -> Self:
        other = copy.copy(self)
        other.numbers, other.passes = numbers, self.passes.showing(numbers.passes)
        return other

    def sized(self, size: str) -> Self:
        other = copy.copy(self)
        other.passes = self.passes.sized(size)
        return other

    def _change(self, n: int) -> _Change | None:
        """None for the last step, which is about the loss."""
        k = n - self._first
        return self._changes[k] if k < len(self._changes) else None

    def _rule(self, change: _Change) -> list[rules.Line]:
        old, _, clipped, lr, _ = self.numbers.update
        columns = [clipped, old.weights, *old.slots]
        numbers = [_at(column[change.k], change.place) for column in columns]
        return rules.lines(self.trial.optimizer, change.name, [lr, old.steps + 1, *numbers])

    def _rule_holds(self, change: _Change) -> bool:
        """A rule that looks at a whole array, say at its norm, cannot be worked for one entry."""
        found, new = self._rule(change), self.numbers.update.new.weights[change.k]
        rounding = 100 * np.finfo(np.result_type(new)).eps
        real = _at(new, change.place)
        return bool(found) and np.allclose(found[-1].result, real, rounding, rounding, True)

    def tell(self, n: int) -> Step:
        if n < self._first:
            return self.passes.tell(n)
        change, (before, after) = self._change(n), self.numbers.losses
        if change is None:
            step = Step("update", self.root, value=after, before=before)
            name, expected = self._names[self.root], self.numbers.expected
            return narration.loss(step, name, expected)
        old, gradients, clipped, _, new = self.numbers.update
        whole = [column[change.k] for column in (old.weights, new.weights, gradients, clipped)]
        step = Step("update", change.leaf)
        of_leaf = change.place[: len(change.place) - change.leaf.ndim]
        step.before, step.value, step.total, _ = (_at(x, of_leaf) for x in whole)
        lines = self._rule(change) if self._has_formula[n - self._first] else []
        worked = narration.Worked(change.name, lines, *[_at(x, change.place) for x in whole])
        return narration.parameter(step, worked, self.trial.optimizer, self._names)

    def changed(self, n: int) -> Iterable[Part]:
        if n < self._first:
            return self.passes.changed(n)
        change = self._change(n)
        return self.parts if change is None else change.parts

    def focus(self, n: int) -> Sequence[Part]:
        if n < self._first:
            return self.passes.focus(n)
        change = self._change(n)
        return self.passes.focus(self._forward)[:1] if change is None else change.parts

    def _moment(self, part: Part, n: int) -> tuple[Film, int]:
        """The pass and the step of it that a part shows. An updated one starts the next pass."""
        done = self._changes[: max(0, n + 1 - self._first)]
        if n >= self._first + len(self._changes):
            return self.passes.showing(self.numbers.after), self._forward
        if any(part in change.parts for change in done):
            return self.passes.showing(self.numbers.after), 0
        return self.passes, min(n, self._first - 1)

    def paint(self, part: Part, n: int) -> list[Mark]:
        film, at = self._moment(part, n)
        return film.paint(part, at)

    def detail(self, part: Part, n: int) -> str:
        film, at = self._moment(part, n)
        return film.detail(part, at)

    def glow(self, part: Part) -> list[Mark]:
        return self.passes.glow(part)

    def entries(self, part: Part) -> Sequence[Entry]:
        return self.passes.entries(part)


def _at(x: Any, place: tuple[int, ...]) -> Any:
    return x[place] if place else x
