"""The engine's passes, cut into steps. The order and the numbers are the engine's own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autograd import Node
from autograd.backward.general import backward_edges
from autograd.backward.totals import zeros_like
from autograd.ops.op import quietly
from autograd.transforms.forward import push, tangents
from viz.calculus.derivatives import as_made, local_derivative, past_workings
from viz.wording.notation import table
from viz.wording.workings import behind, is_working, shown_inputs


class Term(NamedTuple):
    """One column of a step's equation."""

    joint: str
    """The sign that comes before it."""
    role: str
    symbols: str
    numbers: str


@dataclass(eq=False, repr=False)
class Step:
    """One moment of a pass. `str()` tells it in symbols, numbers and words."""

    phase: str
    """"start", "forward", "seed", "backward" (or "tangent" in forward mode), "done" or "update"."""
    node: Node
    """The node that gets a value, or a contribution to its gradient or tangent."""
    value: Any = None
    edge: tuple[Node, int] | None = None
    """`(result, i)`: the edge between `result` and `result.inputs[i]`."""
    upstream: Any = None
    """The gradient, or the tangent, that arrives along the edge."""
    local: Any = None
    """The local derivative, or None where it is a whole Jacobian."""
    contribution: Any = None
    before: Any = None
    total: Any = None
    """The node's gradient or tangent so far: `before` plus `contribution`."""
    done: int = 0
    uses: int = 0
    """How many contributions the node gets in all. `done` counts those it has."""
    neuron: tuple[int, int] | None = None
    """At depth="neurons": the layer and the unit that the step is about, both counted from 0."""
    title: str = ""
    terms: list[Term] = field(default_factory=list)
    sentence: str = ""
    question: str = ""
    """What to ask in place of the sentence, while the numbers are hidden."""

    @property
    def final(self) -> bool:
        """Whether `total` is the whole answer for this node."""
        return self.total is not None and self.done == self.uses

    @property
    def source(self) -> Node | None:
        """The node at the other end of the edge."""
        if self.edge is None:
            return None
        result, i = self.edge
        return result if self.phase == "backward" else behind(result.inputs[i])

    def __str__(self) -> str:
        rows: list[list[str]] = [[], [], []]
        for joint, role, symbols, numbers in self.terms:
            for row, cells in zip(rows, [("", role), (joint, symbols), (joint, numbers)]):
                row += cells
        equation = table([row[1:] for row in rows], " ").splitlines() if self.terms else []
        return "\n    ".join([self.title, *equation, self.sentence])

    def __repr__(self) -> str:
        return f"<step: {self.title}>"


def forward_pass(order: list[Node], values: dict[Node, Any]) -> Iterator[Step]:
    yield Step("start", order[-1])
    yield from (
        Step("forward", node, values[node])
        for node in as_made(order)
        if node.op is not None and (node is order[-1] or not is_working(node))
    )


def reverse_mode(root: Node, seed: Any) -> tuple[list[Step], dict[Node, Any]]:
    """The steps of `root.backward(seed)`, and the gradients that they end with."""
    edges, gradients = backward_edges(root, seed)
    flows = [
        (node, i, g, past_workings(node.inputs[i], c))
        for node, i, g, c in edges
        if node is root or not is_working(node)
    ]
    return _summed("backward", root, flows, gradients), gradients


def forward_mode(order: list[Any], wrt: Node, seed: Any) -> tuple[list[Step], dict[Node, Any]]:
    """The steps that carry a tangent from `wrt` to the root, and the tangents they end with."""
    found = tangents(order[-1:], {wrt: seed})
    flows = [
        (node, i, found[x], push(node, i, found[x]))
        for node in as_made(order)
        for i, x in enumerate(node.inputs)
        if isinstance(x, Node)
        and x in found
        and node.op is not None
        and node.op.differentiable(i)
        and (node is order[-1] or not is_working(node))
    ]
    return _summed("tangent", wrt, flows, found), found


@quietly
def _summed(
    phase: str, start: Node, flows: list[tuple[Node, int, Any, Any]], finals: dict[Node, Any]
) -> list[Step]:
    """A step for each flow along an edge, with the running total of the node that it reaches."""
    receivers = [behind(node.inputs[i]) if phase == "backward" else node for node, i, _, _ in flows]
    uses = Counter(receivers)
    latest: dict[Node, tuple[Any, int]] = {}
    steps = [Step("seed", start, total=finals[start])]
    if phase == "backward":
        steps += _dead_ends(start, finals[start])
    for receiver, (node, i, upstream, contribution) in zip(receivers, flows):
        before, done = latest.get(receiver, (None, 1))
        total = contribution if before is None else before + contribution
        if done == uses[receiver]:  # the engine may add in another order, and round differently
            total = finals[receiver]
        latest[receiver] = total, done + 1
        step = Step(phase, receiver, None, (node, i), upstream, local_derivative(node, i))
        step.contribution, step.before, step.total = contribution, before, total
        step.done, step.uses = done, uses[receiver]
        steps.append(step)
        if step.final and phase == "backward":
            steps += _dead_ends(receiver, total)
    return steps


def _dead_ends(node: Any, g: Any) -> list[Step]:
    """The engine skips an edge that passes no gradient, but a learner should see why."""
    return [
        Step("backward", behind(x), None, (node, i), g, 0.0, zeros_like(x))
        for i, x in enumerate(shown_inputs(node))
        if isinstance(x, Node) and not node.op.differentiable(i)
    ]
