"""Orders in which to visit a graph. Nothing here recurses, so depth is no limit."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Any

from autograd.graph.node import Node


def forward_order(*roots: Node, known: Container[Node] = ()) -> list[Node]:
    """Each node that the roots depend on, after its inputs, as one would evaluate them by hand.

    Nodes in `known`, and whatever is reached only through them, are left out.
    """
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[tuple[Any, Any]] = [(None, iter(roots))]
    while path:
        for x in path[-1][1]:
            if isinstance(x, Node) and x not in seen and x not in known:
                seen.add(x)
                path.append((x, iter(x.inputs)))
                break
        else:
            order.append(path.pop()[0])
    return order[:-1]


def backward_order(
    roots: Iterable[Node], stop: Container[Node] = ()
) -> dict[Node, tuple[Any, ...]]:
    """Each node with its inputs, after all the nodes that use it. Those in `stop` show none."""
    uses = dict.fromkeys(roots, 0)
    found, shared = list(uses), False
    inputs: dict[Node, tuple[Any, ...]] = {}
    for node in found:
        inputs[node] = mine = () if node in stop else node.inputs
        for x in mine:
            if isinstance(x, Node):
                if x in uses:
                    uses[x] += 1
                    shared = True
                else:
                    uses[x] = 1
                    found.append(x)
    if not shared:  # each node was found by its only use
        return inputs
    final = [node for node in found if not uses[node]]  # the roots that no other root uses
    for node in final:
        for x in inputs[node]:
            if isinstance(x, Node):
                uses[x] = left = uses[x] - 1
                if not left:
                    final.append(x)
    return {node: inputs[node] for node in final}
