"""Orders in which to visit a graph. Nothing here recurses, so depth is no limit."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Any

from autograd.node import Node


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
) -> dict[Node, list[tuple[int, Node]]]:
    """Each node, after all the nodes that use it, with the position of each input that is a node.

    It goes no further than the nodes in `stop`.
    """
    uses = dict.fromkeys(roots, 0)
    found = list(uses)
    edges: dict[Node, list[tuple[int, Node]]] = {}
    for node in found:
        edges[node] = mine = []
        if node.op is None or node in stop:
            continue
        for edge in enumerate(node.inputs):
            x = edge[1]
            if isinstance(x, Node):
                mine.append(edge)
                if x in uses:
                    uses[x] += 1
                else:
                    uses[x] = 1
                    found.append(x)
    final = [node for node in found if not uses[node]]  # the roots that no other root uses
    for node in final:
        for _, x in edges[node]:
            uses[x] = left = uses[x] - 1
            if not left:
                final.append(x)
    return {node: edges[node] for node in final}
