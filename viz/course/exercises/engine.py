"""Notebook 8: the student's own engine, checked against ours.

The student's `Value` has `data`, `grad`, `order`, and `edges`: a pair of an input and its local
derivative for each input. The graphs for the backward pass are built with its constructor alone,
so that a mistake in an op does not count twice.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import autograd
from autograd import Value
from autograd.graph.order import creation_order
from viz.course.answers import NotAnswered, Wrong, called, numbers
from viz.course.comparing import LOST_SIGN, NO_UPSTREAM, close, compare_functions
from viz.wording.notation import number

OPS: dict[str, tuple[str, Callable[..., Any]]] = {
    "__add__": ("{} + {}", operator.add),
    "__sub__": ("{} - {}", operator.sub),
    "__mul__": ("{} * {}", operator.mul),
    "tanh": ("{}.tanh()", np.tanh),
}
# For each op, a hint with the local derivatives that a student who needs it would give.
SLIPS_IN_OPS: dict[str, dict[str, Callable[..., Sequence[float]]]] = {
    "__sub__": {"Raising the second input lowers the result.": lambda x, y: (1, 1)},
    "__mul__": {
        "In a product, each input's local derivative is the other input.": lambda x, y: (x, y),
        "Those are the local derivatives of a sum.": lambda x, y: (1, 1),
    },
    "tanh": {
        "The slope is 1 − tanh(x)². Square the result, not the input.": lambda x: [1 - x**2],
        "The slope is 1 − tanh(x)². The square is missing.": lambda x: [1 - np.tanh(x)],
        "That is the rule of the sigmoid.": lambda x: [np.tanh(x) * (1 - np.tanh(x))],
    },
}
DEPTH = 5000
ON_FLOATS = "Inside an op, compute with self.data and other.data, which are floats."
TWICE = "A node that is used twice has passed its gradient on twice."
IN_A_LOOP = "Use a loop, not recursion. Each edge is a pair: for x, local in node.edges."


def ops_of_a_value(answer: object) -> None:
    if not isinstance(answer, type) or not all(hasattr(answer, name) for name in OPS):
        raise Wrong("the check needs your class Value itself, with all four of its ops.")
    blank = []
    for name, (form, _) in OPS.items():
        for case in [(3.0, -2.0), (-0.5, 0.25), (0.0, 1.5)]:
            data = case[: form.count("{}")]
            call = form.format(*[f"Value({x})" for x in data])
            inputs = [called(answer, [x], f"Value({x})") for x in data]
            result = called(getattr(answer, name), inputs, call, ON_FLOATS)
            if result is None:
                blank.append(name)
                break
            if not isinstance(result, answer):
                raise Wrong(
                    f"{call} should be a Value, but its type is {type(result).__name__}.",
                    "Return Value(result, edges), as __add__ does.",
                )
            _compare_op(name, call, data, inputs, result)
    if blank:
        raise NotAnswered(f"These return None: {', '.join(blank)}.")


def _compare_op(
    name: str, call: str, data: Sequence[float], inputs: Sequence[Any], result: Any
) -> None:
    ours = [Value(x) for x in data]
    right = OPS[name][1](*ours)
    right.backward()
    if isinstance(result.data, type(result)):
        raise Wrong(f"the data of {call} is a Value.", ON_FLOATS)
    _compare(result.data, right.data, f"the data of {call}", "Compute it from the inputs' .data.")
    pairs = isinstance(result.edges, list | tuple) and all(
        isinstance(edge, list | tuple) and len(edge) == 2 for edge in result.edges
    )
    if not pairs or sorted(id(x) for x, _ in result.edges) != sorted(map(id, inputs)):
        raise Wrong(
            f"the edges of {call} should be a list with one pair for each input.",
            "A pair is (input, local derivative). The input is the Value itself, not its .data.",
        )
    local = {id(x): slope for x, slope in result.edges}
    if any(isinstance(slope, type(result)) for slope in local.values()):
        raise Wrong(f"a local derivative of {call} is a Value.", ON_FLOATS)
    found = numbers(
        [local[id(x)] for x in inputs], f"the local derivatives of {call}", (len(data),)
    )
    slips = {**SLIPS_IN_OPS.get(name, {}), LOST_SIGN: lambda *_: [-x.grad for x in ours]}
    hints = [text for text, slip in slips.items() if np.allclose(found, slip(*data))]
    hints.append("How fast does the result move when this input moves, and no other does?")
    for x, slope in zip(ours, found):
        place = f"the local derivative of {call} on the edge to Value({x.data})"
        _compare(slope, x.grad, place, hints[0])


def _compare(answer: object, right: float, name: str, hint: str) -> None:
    found = numbers(answer, name)
    if not close(found, np.array(right)):
        raise Wrong(f"{name} is {number(found, 6)}, where ours is {number(right, 6)}.", hint)


def order_of_the_pass(answer: object, Value: type) -> None:
    for formula, root in _graphs():
        nodes = _rebuilt(root, Value)
        names = {id(mine): ours.label for ours, mine in nodes.items()}
        call = f"For {formula}:\nlatest_first({root.label})"
        found = called(answer, [nodes[root]], call, IN_A_LOOP)
        if found is None:
            raise NotAnswered("The function returns None. So does list.sort(), unlike sorted().")
        if isinstance(found, Iterator):  # such as reversed(...)
            found = called(list, [found], call, IN_A_LOOP)
        if not isinstance(found, list | tuple) or not all(id(x) in names for x in found):
            raise Wrong(
                f"{call} should be a list of the graph's Values.",
                "An edge is a pair, and its first part is the Value.",
            )
        place = {id(x): i for i, x in enumerate(found)}
        if twice := [x for i, x in enumerate(found) if place[id(x)] != i]:
            raise Wrong(
                f"{call} has {names[id(twice[0])]} more than once.",
                "Keep a set of the nodes that you have seen, and add each only the first time.",
            )
        if missing := [name for key, name in names.items() if key not in place]:
            raise Wrong(
                f"{call} leaves out {missing[-1]}.",
                "It needs the root, its inputs, their inputs, and so on, down to the leaves.",
            )
        early = [(x, out) for out in found for x, _ in out.edges if place[id(x)] < place[id(out)]]
        if early:
            x, out = (names[id(node)] for node in early[0])
            raise Wrong(
                f"{call} has {x} before {out}, but {x} must wait for the contribution from {out}.",
                "The order in which you find the nodes is not enough. Sort them by .order."
                if found[0] is nodes[root]
                else "The root comes first. Sort by .order, with reverse=True.",
            )


def backward_pass(answer: object, Value: type) -> None:
    for formula, root in _graphs():
        nodes = _rebuilt(root, Value)
        call = f"For {formula}:\nbackward({root.label})"
        returned = called(answer, [nodes[root]], call, IN_A_LOOP)
        found = [numbers(mine.grad, f"{ours.label}.grad") for ours, mine in nodes.items()]
        if returned is None and not np.any(found):
            raise NotAnswered("Every .grad is still 0. The pass starts from a 1 at the root.")
        root.backward()
        for ours, got in reversed([*zip(nodes, found)]):
            if not close(got, np.array(ours.grad)):
                raise Wrong(
                    f"For {formula}:\n{ours.label}.grad is {number(got, 6)}, where ours is "
                    f"{number(ours.grad, 6)}.",
                    _slip_in_the_pass(root, Value, found),
                )


def _slip_in_the_pass(root: Value, kind: type, found: Sequence[np.ndarray]) -> str:
    def sweep(update: Callable[..., float], nodes: Sequence[Any], step: int = -1) -> None:
        for node in nodes[::step]:
            for x, local in node.edges:
                x.grad = update(x.grad, node.grad, local)

    def every_path(nodes: Sequence[Any], edge_by_edge: bool) -> None:
        """As recursion does it, either after each edge or after all the edges of a node."""
        waiting = [(nodes[-1], nodes[-1].edges)]
        while waiting:
            node, edges = waiting.pop()
            if edge_by_edge and len(edges) > 1:
                waiting.append((node, edges[1:]))
                edges = edges[:1]
            for x, local in edges:
                x.grad += node.grad * local
            waiting += [(x, x.edges) for x, _ in reversed(edges)]

    slips: dict[str, Callable[[Sequence[Any]], None]] = {
        "A node that is used twice gets two contributions. Add them with +=.": partial(
            sweep, lambda total, upstream, local: upstream * local
        ),
        NO_UPSTREAM: partial(sweep, lambda total, upstream, local: total + local),
        "Multiply the upstream gradient by the edge's local derivative.": partial(
            sweep, lambda total, upstream, local: total + upstream
        ),
        "The pass starts at the root, and takes the latest node first.": partial(
            sweep, lambda total, upstream, local: total + upstream * local, step=1
        ),
        f"{TWICE} Visit each node once, without recursion.": partial(every_path, edge_by_edge=True),
        f"{TWICE} Take the nodes from latest_first.": partial(every_path, edge_by_edge=False),
    }
    for text, slip in slips.items():
        nodes = [*_rebuilt(root, kind).values()]
        nodes[-1].grad = 1.0
        slip(nodes)
        if np.allclose([node.grad for node in nodes], found):
            return text
    return (
        "Give the root a gradient of 1. Then, for each node of latest_first(root) and each of its "
        "edges, add upstream gradient × local derivative to the input's gradient."
    )


def _graphs() -> list[tuple[str, Value]]:
    """Each graph needs one more idea than the one before it."""

    def named(label: str, node: Value) -> Value:
        node.label = label
        return node

    u = named("u", Value(2, "x") * 3)
    graphs = [("x = 2; u = x * 3; y = u * 5", named("y", u * 5))]
    x = Value(3, "x")
    graphs.append(("x = 3; y = x * x", named("y", x * x)))
    for sum_, swap in [("u + v", 1), ("v + u", -1)]:  # a search is lucky in one of the two at most
        u = named("u", Value(2, "x") * 3)
        v = named("v", named("w", u * u) * 2)
        y = named("y", operator.add(*[u, v][::swap]))
        graphs.append((f"x = 2; u = x * 3; w = u * u; v = w * 2; y = {sum_}", y))
    y = Value(1, "x")
    for _ in range(DEPTH):
        y = named("y", y + 1)
    return [*graphs, (f"a chain of {DEPTH:,} additions", y)]


def _rebuilt(root: Value, kind: type) -> dict[Any, Any]:
    """For each of our nodes, earliest first, one of the student's with the same edges."""
    nodes: dict[Any, Any] = {}
    for node, inputs in creation_order([root]):
        rules = node.op.rules if node.op else ()
        edges = [
            (nodes[x], rule(1.0, node.data, *node.operands))
            for x, rule in zip(inputs, rules)
            if rule and isinstance(x, Value)
        ]
        nodes[node] = kind(node.data, edges)
    return nodes


def backward_of_a_layer(answer: object) -> None:
    def right(G: np.ndarray, X: np.ndarray, W: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(autograd.vjp(lambda X, W, b: X @ W + b, X, W, np.zeros(W.shape[1]))[1](G))

    rng = np.random.default_rng(0)
    cases = [
        [rng.integers(-4, 6, shape).astype(float) for shape in [(m, k), (m, n), (n, k)]]
        for m, n, k in [(2, 2, 2), (4, 3, 2)]
    ]
    compare_functions(
        answer,
        ["the contribution to X", "the contribution to W", "the contribution to b"],
        right,
        cases,
        {
            NO_UPSTREAM: lambda G, X, W: right(np.ones_like(G), X, W),
            "Add the examples' contributions. If the loss is a mean, G has that factor already.": (
                lambda G, X, W: (G @ W.T, X.T @ G / len(G), G.mean(axis=0))
            ),
            "One b serves every example, so add up the rows of G.": (
                lambda G, X, W: (G @ W.T, X.T @ G, G)
            ),
            "b has an entry for each column of G. Sum over the examples, with axis=0.": (
                lambda G, X, W: (G @ W.T, X.T @ G, G.sum(axis=1))
            ),
            "Each entry of b has its own gradient. Sum with axis=0.": (
                lambda G, X, W: (G @ W.T, X.T @ G, G.sum())
            ),
            "That is the transpose. A contribution has the shape of its input.": (
                lambda G, X, W: (W @ G.T, G.T @ X, G.sum(axis=0))
            ),
        },
        "Let X be 4×3 and W be 3×2, so that G is 4×2. Only one product of two of them, with one "
        "transposed, has the shape of X. Only one has the shape of W.",
    )
