"""What a picture needs to know about `nn`'s modules, found without importing `nn`.

Until our `nn` is imported there are no modules, and the name may even be a student's own file.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

import numpy as np

from autograd import Node
from autograd.graph.modes import switched
from viz.wording.notation import printable

if TYPE_CHECKING:
    from nn import Module


class Call(NamedTuple):
    """One call of a module."""

    key: int
    """The same for each node that the call returned."""
    kind: type
    module: Module | None
    """None if the module is gone."""
    inputs: list[Node]
    last_op: str
    """The name of the op that made what it returned."""

    def is_a(self, name: str) -> bool:
        """Whether the module is of `nn`'s class of that name."""
        return any(x.__name__ == name and x.__module__.startswith("nn.") for x in self.kind.__mro__)

    @property
    def is_ours(self) -> bool:
        """Whether it is one of `nn`'s own layers, and not a row of layers or the user's class."""
        return self.kind.__module__.startswith("nn.") and not self.is_a("Sequential")

    @property
    def title(self) -> str:
        """The class, or an activation's own name."""
        if self.is_a("Activation"):
            return printable(getattr(self.module, "name", self.last_op))
        return printable(self.kind.__name__)


def is_module(x: object) -> TypeGuard[Module]:
    return issubclass(type(x), getattr(sys.modules.get("nn.modules.module"), "Module", ()))


def calls_returning(node: Node) -> list[Call]:
    """The calls that returned this node, the innermost first."""
    return [
        Call(
            id(inputs), kind, module(), [x for r in inputs if (x := r()) is not None], str(node.op)
        )
        for kind, module, inputs in getattr(node, "calls", ())
    ]


def calls_in(order: list[Node]) -> dict[Node, list[Call]]:
    """Each node that a call returned, with those calls."""
    return {x: calls_returning(x) for x in order if getattr(x, "calls", None)}


def trial_run(model: Module) -> Node:
    """The output for one artificial example, as wide as the first matrix of weights that suits."""
    from nn.modules.module import in_mode

    widths = dict.fromkeys(x.shape[0] for x in model.parameters() if x.ndim in (1, 2))
    reason = "it has no matrix of weights"
    for width in widths:
        try:
            with in_mode(model, training=False), switched(recording=True):
                output = model(np.linspace(0.3, 0.9, width)[None])
        except (ValueError, TypeError, IndexError):
            reason = "it does not run on a table with one row for each example"
        else:
            if isinstance(output, Node):
                return output
            reason = f"it returns a {type(output).__name__}, not a Tensor"
    raise ValueError(reason)
