"""A node: the record of one op applied to its inputs.

Computing `e = (a + b) * b` makes one node for the sum and one for the product. Each points to its
inputs, so the nodes form a graph, with the result `e` as its root and `a` and `b` as its leaves.

    a ──► (+) ──► (×) = e
           ▲       ▲
    b ─────┴───────┘

There are two kinds of node. A `Value` holds one float, and a `Tensor` holds an array. Where
micrograd gives each node a `_backward` closure, a node here has an `op` with the derivative.
"""

from __future__ import annotations

from typing import Any

from autograd.graph.access import Access
from autograd.graph.modes import mode
from autograd.ops.op import Op, Params


class Node(Access):
    """One number or array in a computation, with where it came from and its gradient.

    `Access` gives it Python's operators, and the attributes `.data` and `.grad`.
    """

    __slots__ = ("__weakref__", "_grad", "_numbers", "_trainable", "calls", "label", "op", "order")

    _numbers: Any
    """What the op computed, or for a leaf what the user gave. Users read it as `.data`."""
    _grad: Any
    """∂root/∂node, for the root of the last backward pass. Users read it as `.grad`."""
    op: Op | None
    """What made this node, or None for a leaf."""
    order: int
    """When it was made. A node is always made after its inputs."""
    _trainable: bool
    """Whether an optimiser may change it, if it is a leaf."""
    label: str | None
    """Its name in pictures."""
    calls: tuple[Any, ...]
    """If modules of `nn` returned it, their notes of that, for pictures."""

    inputs: tuple[Any, ...]
    """The op's inputs, in order: nodes, and plain numbers or arrays for constants."""
    operands: tuple[Any, ...]
    """The inputs' numbers as the op saw them. Changing a leaf later does not change these."""
    params: Params
    """The op's settings, such as `axis`."""

    def backward(self, seed: Any = None) -> None:
        """Fill in `.grad` for this node and all that it depends on.

        Leaves add to what they hold, and other nodes are overwritten. `seed` is this node's own
        gradient: 1 unless given, and needed when the node holds several numbers.

        The engine chooses the pass. For a graph of Values, it is the one in `backward/values.py`.
        """
        mode.engine.backward(self, seed)
