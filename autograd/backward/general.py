"""Reverse mode on any graph: Tensors, Values or both, to numbers or to more nodes.

From the root down, each node takes its finished gradient and hands every input a contribution,
`upstream gradient × local derivative`. An input's gradient is the sum of its contributions.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

import autograd
from autograd.backward.masks import Liveness
from autograd.backward.totals import Part, Totals, conform, zeros_like
from autograd.errors import GradientError
from autograd.graph.modes import mode, switched
from autograd.graph.node import Node
from autograd.graph.order import backward_order
from autograd.graph.recording import alias
from autograd.graph.tensor import Tensor, as_floats
from autograd.ops import elementwise, indexing
from autograd.ops.op import quietly, shape_of


class Edge(NamedTuple):
    """One step of the backward pass: from `node` to `node.inputs[i]`."""

    node: Node
    i: int
    upstream: Any
    contribution: Any
    """In the input's shape, so with any broadcasting already summed; or a `Part` of it."""


class BackwardPass:
    """The edges from some roots down to `wrt` (or to every leaf), ready to be run on any seeds."""

    def __init__(
        self, roots: Sequence[Node], wrt: Collection[Node] | None = None, stop: bool = False
    ) -> None:
        self.wrt = None if wrt is None else set(wrt)
        order = backward_order(roots, self.wrt if stop and self.wrt else ())
        needed = set(order if wrt is None else wrt)
        self.edges: list[tuple[Any, list[tuple[int, Node]]]] = []
        self.has_where = False
        node: Any
        for node, inputs in reversed(order.items()):
            edges = []
            for i, x in enumerate(inputs):
                if isinstance(x, Node) and x in needed and node.op.differentiable(i):
                    edges.append((i, x))
            if edges:
                needed.add(node)
                self.has_where |= node.op is elementwise.where
            if node in needed:
                self.edges.append((node, edges))
        self.edges.reverse()

    @quietly
    def run(
        self,
        seeds: Sequence[tuple[Node, Any]],
        as_nodes: bool = False,
        watch: Callable[[Edge], None] | None = None,
    ) -> dict[Node, Any]:
        """The gradient of each wanted node that the seeds reach. It changes no `.grad`."""
        totals, gradients = Totals(), {}
        for root, seed in seeds:
            totals.add(root, seed)
        liveness = Liveness([root for root, _ in seeds]) if self.has_where else None
        if watch is None and mode.debugging:
            watch = autograd.debugging.nans.check_backward
        for node, edges in self.edges:
            g = totals.pop(node)
            if g is None:
                continue
            if self.wrt is None or node in self.wrt:
                gradients[node] = g
            if not edges:
                continue
            out, inputs = as_seen(node) if as_nodes else (node._data, node.operands)
            for i, x in edges:
                if liveness:
                    contribution = liveness.pull(pull, node, i, x, g, out, inputs)
                else:
                    contribution = pull(node, i, g, out, inputs)
                totals.add(x, contribution)
                if watch:
                    whole = type(contribution) is not Part
                    watch(Edge(node, i, g, conform(contribution, x) if whole else contribution))
        return gradients


def pull(node: Any, i: int, g: Any, out: Any, inputs: Sequence[Any]) -> Any:
    if node.op is indexing.index:
        return Part(indexing.filled(node.params["key"], inputs), g)
    return node.op.pull(i, g, out, inputs, node.params)


def as_seen(node: Any) -> tuple[Any, tuple[Any, ...]]:
    """A rule's `out` and inputs as nodes, with stand-ins for leaves that may have changed since."""
    if mode.tracer:
        return mode.tracer.as_seen(node)
    if node.op.linear:
        return node, node.inputs
    return node, tuple(map(_input_as_seen, node.inputs, node.operands))


def _input_as_seen(x: Any, seen: Any) -> Any:
    if not isinstance(x, Node):
        return seen
    return x if x.op is not None or x._data is seen else alias(elementwise.identity, x, seen)


def checked_seed(root: Node, seed: Any) -> Any:
    if seed is None:
        if root.size != 1:
            raise ValueError(
                f"a gradient needs one number to start from, but this result has shape "
                f"{root.shape}. Reduce it with .sum() or .mean(), pass backward a seed of that "
                "shape, or use autograd.jacobian"
            )
        return 1.0
    seed = seed if isinstance(seed, Node) else as_floats(seed)
    if shape_of(seed) not in (root.shape, ()):
        raise ValueError(
            f"the seed has shape {shape_of(seed)}, but it is the gradient of a result of shape "
            f"{root.shape}. Give it that shape"
        )
    return seed


@quietly
def backward(root: Node, seed: Any = None) -> None:
    """`Node.backward`: run a sweep, and store what it finds in `.grad`."""
    if root.op is None and not mode.recording:
        raise GradientError(
            "nothing is recorded under no_grad(), so there is no graph to go back through. "
            "Compute the result outside that block"
        )
    seed = checked_seed(root, seed.data if isinstance(seed, Node) else seed)
    sweep = BackwardPass([root])
    if mode.tracer:
        mode.tracer.store_grads(sweep.run([(root, seed)], as_nodes=True))
        return
    gradients = sweep.run([(root, seed)])
    for node, _ in sweep.edges:
        g = gradients.get(node)
        if not isinstance(node, Tensor):
            node._grad = (g or 0.0) + (node._grad if node.op is None else 0.0)
        elif node.op is not None:
            node._grad = g if g is None else _shared(g)
        elif g is not None:
            node._grad = np.asarray(np.add(0.0 if node._grad is None else node._grad, g, order="C"))


def _shared(g: Any) -> np.ndarray:
    view = np.asarray(g).view()
    view.setflags(write=False)
    return view


def gradients(root: Node, wrt: Sequence[Node], seed: Any = None) -> list[Any]:
    """The gradient of `root` with respect to each node of `wrt`. No `.grad` is changed.

    >>> from autograd import Value
    >>> a, b = Value(3), Value(2)
    >>> gradients(a * b, [a, b])
    [2.0, 3.0]
    """
    seeds = [(root, checked_seed(root, seed))]
    as_nodes = mode.nested or isinstance(seed, Node)
    if as_nodes:
        with switched(recording=True):
            found = BackwardPass([root], wrt).run(seeds, as_nodes)
    else:
        found = BackwardPass([root], wrt).run(seeds)
    results, seen = [], set()
    for x in wrt:
        g = found[x] if x in found else zeros_like(x)
        if type(g) is np.ndarray and (g.base is not None or id(g) in seen):
            g = g.copy()  # rules pass arrays on as they are, but the caller may write to them
        seen.add(id(g))
        results.append(g)
    return results


def backward_edges(root: Node, seed: Any = None) -> tuple[list[Edge], dict[Node, Any]]:
    """Every step of `root.backward(seed)` in order, and the gradients, with no `.grad` changed."""
    edges: list[Edge] = []

    def keep(edge: Edge) -> None:
        if type(edge.contribution) is Part:
            shape = edge.node.inputs[edge.i].shape
            edge = edge._replace(contribution=indexing.place([edge.contribution], shape))
        edges.append(edge)

    found = BackwardPass([root]).run([(root, checked_seed(root, seed))], watch=keep)
    return edges, found
