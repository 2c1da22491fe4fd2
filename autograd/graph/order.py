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


def creation_order(roots: Iterable[Node], since: int = 0) -> list[tuple[Node, tuple[Any, ...]]]:
    """Each node that the roots depend on, with its inputs, in the order in which they were made.

    The walk does not go behind a node that is older than `since`.
    """
    waiting = list(roots)
    found: dict[int, tuple[Node, tuple[Any, ...]]] = {}
    for node in waiting:
        inputs = node.inputs  # first, since it may bring a written Tensor up to date
        if node.order not in found:
            found[node.order] = node, inputs
            if node.order >= since:
                for x in inputs:
                    if isinstance(x, Node) and x.order not in found:
                        waiting.append(x)
    return [found[order] for order in sorted(found)]
