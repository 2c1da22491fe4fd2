"""Reverse mode on any graph: Tensors, Values or both, to numbers or to more nodes.

It is the pass in `values.py`, in the same order, with three things added. A contribution is summed
back to its input's shape (`totals.py`). Entries that `where` or a write dropped stay out of it
(`masks.py`). And a cross-entropy's denominator is cancelled (`quotients.py`).
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograd.backward.deferred import Deferred, of_inputs_alone
from autograd.backward.masks import Masks, drops_entries
from autograd.backward.quotients import Quotient, QuotientTotals, worked_out
from autograd.backward.totals import Sparse, zeros_like
from autograd.graph.conversion import as_floats
from autograd.graph.modes import collector_paused, mode, switched
from autograd.graph.node import Node
from autograd.graph.order import creation_order
from autograd.graph.tensor import Tensor
from autograd.ops import indexing
from autograd.ops.losses import Loss
from autograd.ops.op import BUILT_IN, quietly, shape_of


class Edge(NamedTuple):
    """One step of the backward pass: from `node` to `node.inputs[i]`."""

    node: Node
    i: int
    upstream: Any
    contribution: Any


class BackwardPass:
    """The edges from some roots down to `wrt` (or to every leaf), ready to be run on any seeds."""

    def __init__(
        self, roots: Sequence[Node], wrt: Collection[Node] | None = None, defer: bool = False
    ) -> None:
        with collector_paused():
            mode.engine.unobserved(self._find_edges, roots, wrt, defer)

    def _find_edges(self, roots: Sequence[Node], wrt: Collection[Node] | None, defer: bool) -> None:
        for x in wrt or ():
            mode.engine.catch_up(x)
        self.wrt = None if wrt is None else {node.order for node in wrt}
        # Nothing that was made before all of `wrt` can depend on them.
        self.graph = creation_order(roots, since=min(self.wrt or [0]))
        self.edges: list[tuple[Any, list[tuple[int, Node]]]] = []
        self.needs_masks, self.defer = False, defer
        self.deferred: dict[int, Node] = {}
        needed = set(self.wrt or ())
        node: Any
        for node, inputs in self.graph:
            op, edges = node.op, []
            for i, x in enumerate(inputs):
                if isinstance(x, Node) and x.order in needed and op.differentiable(i):
                    edges.append((i, x))
            if edges:
                self.needs_masks |= op.selects and drops_entries(node)
            elif defer and of_inputs_alone(node, inputs, self.deferred):
                self.deferred[node.order] = node
                continue
            elif wrt is not None and node.order not in needed:
                continue
            needed.add(node.order)
            self.edges.append((node, edges))
        self.edges.reverse()

    @quietly
    def run(
        self,
        seeds: Sequence[tuple[Node, Any]],
        as_nodes: bool = False,
        watch: Callable[[Edge], None] | None = None,
    ) -> dict[Node, Any]:
        """The gradient of each wanted node that the seeds reach. It changes no `.grad`.

        With `as_nodes`, the gradients are recorded, so that they can be differentiated in turn.
        """
        engine = mode.engine
        run = partial(self._run, seeds, as_nodes or engine.traces, watch or engine.watch)
        if engine.observed and engine.unobserved(self._has_only_built_in_ops):
            run = partial(engine.unobserved, run)
        if not (as_nodes or engine.traces):
            return run()
        with switched(recording=as_nodes):
            return run()

    def _has_only_built_in_ops(self) -> bool:
        ops = {node.op for node, _ in self.edges}
        return all(op is None or BUILT_IN.get(op.name) is op for op in ops)

    def _run(self, seeds: Any, on_nodes: bool, watch: Any) -> dict[Node, Any]:
        totals, gradients = QuotientTotals(), {}
        for root, seed in seeds:
            totals.add(root, seed)
        pulled = Masks([root for root, _ in seeds], pull).pull if self.needs_masks else pull
        for node, edges in self.edges:
            g = totals.pop(node)
            if g is None:
                continue
            if self.wrt is None or node.order in self.wrt:
                gradients[node] = self._divided(g, node) if type(g) is Quotient else g
            if not edges:
                continue
            out, inputs = seen_by_rules(node, on_nodes)
            for i, x in edges:
                contribution = pulled(node, i, g, out, inputs)
                totals.add(x, contribution)
                if watch:
                    watch(Edge(node, i, g, contribution))
        return gradients

    def _divided(self, g: Quotient, node: Node) -> Any:
        if self.defer and isinstance(node, Tensor):  # training never reads it
            return Deferred(partial(worked_out, g), node)
        return worked_out(g, node)


def seen_by_rules(node: Any, on_nodes: bool) -> tuple[Any, Sequence[Any]]:
    """The `out` and the inputs for a node's rules: nodes, or the numbers that the op saw."""
    return (node, mode.engine.as_seen(node)) if on_nodes else (node._numbers, node.operands)


def pull(node: Any, i: int, g: Any, out: Any, inputs: Sequence[Any]) -> Any:
    """The contribution from `node`, whose gradient is `g`, to its input `i`."""
    op = node.op
    if type(g) is Quotient:
        return g.pulled(node, out, lambda part: pull(node, i, part, out, inputs))
    if op is indexing.index:
        return Sparse(indexing.filled(node.params["key"], inputs), g)
    if type(op) is Loss and i == 0:
        divided = partial(op.pull, i, g, out, inputs, node.params)
        return Quotient(op, op.numerator(g, *inputs[:2], **node.params), [divided])
    return op.pull(i, g, out, inputs, node.params)


def checked_seed(root: Node, seed: Any) -> Any:
    if seed is None:
        if root.size != 1:
            raise ValueError(
                f"a gradient needs one number to start from, but this result has shape "
                f"{root.shape}. Reduce it with .sum() or .mean(), or use autograd.jacobian. "
                "backward() also takes a seed of that shape"
            )
        return 1.0
    seed = seed if isinstance(seed, Node) else as_floats(seed)
    if shape_of(seed) not in (root.shape, ()):
        raise ValueError(
            f"the seed has shape {shape_of(seed)}, but it is the gradient of a result of shape "
            f"{root.shape}. Give it that shape"
        )
    return seed


def backward(root: Node, seed: Any = None) -> None:
    """Run a pass from `root`, and store what it finds in `.grad`."""
    seed = checked_seed(root, seed.data if isinstance(seed, Node) else seed)
    whole, store = BackwardPass([root], defer=not mode.engine.observed), mode.engine.store_gradient
    if root.order in whole.deferred:  # then the inputs are all that the user can be asking about
        whole = BackwardPass([root])
    found = whole.run([(root, seed)])
    for node, _ in whole.edges:
        store(node, found.get(node))
    for node in whole.deferred.values():
        node._grad = Deferred(lambda root, x: gradients(root, [x], seed)[0], root, node)


def gradients(
    root: Node, wrt: Sequence[Node], seed: Any = None, *, as_nodes: bool = False
) -> list[Any]:
    """The gradient of `root` with respect to each node of `wrt`. No `.grad` is changed.

    They are plain numbers, unless `as_nodes` asks for nodes that can be differentiated in turn.

    >>> from autograd import Value
    >>> a, b = Value(3), Value(2)
    >>> gradients(a * b, [a, b])
    [2.0, 3.0]
    """
    for x in (root, *wrt):
        if mode.engine.is_plain(x):
            raise TypeError(f"gradients takes nodes, not a {type(x).__name__}. Use grad for those")
    as_nodes = as_nodes or mode.nested or not mode.engine.is_plain(seed)
    found = BackwardPass([root], wrt).run([(root, checked_seed(root, seed))], as_nodes)
    results, seen = [], set()
    for x in wrt:
        g = found[x] if x in found else zeros_like(x)
        # Rules pass their gradients on as they are, but the caller may write to these.
        if isinstance(g, Node):
            g = g.copy() if as_nodes else mode.engine.as_plain(g)
        elif type(g) is np.ndarray and (g.base is not None or id(g) in seen):
            g = g.copy()
        seen.add(id(g))
        results.append(g)
    return results


def backward_edges(root: Node, seed: Any = None) -> tuple[list[Edge], dict[Node, Any]]:
    """Every step of `root.backward(seed)` in order, and the gradients, with no `.grad` changed."""
    edges: list[Edge] = []

    def keep(edge: Edge) -> None:
        node, i, upstream, contribution = edge
        edges.append(
            Edge(node, i, worked_out(upstream, node), worked_out(contribution, node.inputs[i]))
        )

    found = BackwardPass([root]).run([(root, checked_seed(root, seed))], watch=keep)
    return edges, found
