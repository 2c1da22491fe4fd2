"""How much work a forward pass is, which decides what to compile and how to cut up the rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import Node
from autograd.engine import Engine
from autograd.graph.modes import switched
from autograd.graph.order import forward_order


@dataclass
class Cost:
    ops: int = 0
    arithmetic: int = 0
    largest_array: int = 1

    def add(self, node: Any) -> None:
        self.ops += 1
        self.arithmetic += node.size
        self.largest_array = max(self.largest_array, node.size)
        if node.op.name in ("matmul", "einsum"):  # for (n, k) @ (k, m), this is n·k·m
            self.arithmetic += math.isqrt(math.prod(map(np.size, node.operands)) * node.size)


def cost_of(*outputs: Node) -> Cost:
    """Of a graph that was recorded."""
    cost = Cost()
    for node in forward_order(*outputs):
        if node.op:
            cost.add(node)
    return cost


class _Counting(Engine):
    def __init__(self) -> None:
        self.cost = Cost()

    def keep(self, node: Node) -> Any:
        self.cost.add(node)
        return super().keep(node)


@contextmanager
def counting() -> Iterator[Cost]:
    """The cost of the ops on Tensors in a block, recorded or not."""
    engine = _Counting()
    with switched(engine=engine):
        yield engine.cost
