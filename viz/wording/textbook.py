"""The names that textbooks give to the parts of a network: W¹, b¹, z¹, a¹, ŷ, y and L."""

from __future__ import annotations

from collections import Counter

import numpy as np

from autograd import Node
from autograd.ops import elementwise, linalg, shapes
from viz.wording.modules import Call
from viz.wording.notation import raised

Slot = tuple[Node, int]
"""Input `i` of a node."""
OUTPUTS = {
    "Embedding": "emb", "Normalization": "norm", "Pooling": "pool", "Flatten": "flat",
    "Dropout": "drop", "Recurrence": "h", "Attention": "att", "TransformerBlock": "block",
}  # fmt: skip
"""What to call the output of each kind of layer that has no letter in textbooks."""
_SIZES = (elementwise.square, elementwise.power, elementwise.absolute)


def is_cross_entropy(node: Node) -> bool:
    return node.op is not None and node.op.name.endswith("cross_entropy")


class _Layers:
    """Names what `nn`'s layers made, given the nodes in order. Layers with a W are numbered."""

    def __init__(self, calls: dict[Node, list[Call]]) -> None:
        self.names: dict[Node | Slot, str] = {}
        self._sums: dict[Node, str] = {}
        """For each z, the number of its layer."""
        self._weights: dict[Node, str] = {}
        self._counts: Counter[str] = Counter()
        # Inside a layer such as attention, a path says more than a number does.
        self._inner = {
            id(part)
            for call in [call for found in calls.values() for call in found]
            if call.module is not None and call.is_ours
            for _, part in call.module.named_modules()[1:]
        }

    def add(self, node: Node, calls: list[Call]) -> None:
        """`calls` are those that returned this node, the innermost first."""
        call = next((x for x in calls if id(x.module) not in self._inner), None)
        first = node.inputs[0] if node.inputs and isinstance(node.inputs[0], Node) else None
        given = call.inputs[0] if call and call.inputs else None
        if call and call.is_a("Linear"):
            product = first if node.op is elementwise.add else node
            if product is not None and product.op is linalg.matmul:
                n = self._layer(
                    node, product.inputs[1], None if product is node else node.inputs[1]
                )
                self.names.setdefault(product, f"s{n}")
        elif call and call.is_a("Convolution"):
            self._layer(node, *[getattr(call.module, name, None) for name in ("weight", "bias")])
        elif call and call.is_a("Activation") and given in self._sums:
            self.names[node] = f"a{self._sums[given]}"
        elif call and (word := next((OUTPUTS[x] for x in OUTPUTS if call.is_a(x)), None)):
            self.names[node] = word + self._next(word)
            if word == "norm" and given in self._sums:
                self._sums[node] = self._sums[given]  # its activation is still that layer's
        elif first in self._sums and len(node.inputs) == 1 and node.op and node.op.elementwise:
            self.names[node] = f"a{self._sums[first]}"

    def _next(self, word: str) -> str:
        self._counts[word] += 1
        return raised(self._counts[word])

    def _layer(self, z: Node, weight: object, bias: object) -> str:
        """A weight that is used again keeps its first number."""
        self._sums[z] = n = self._next("z")
        self.names[z] = f"z{n}"
        if isinstance(weight, Node):
            k = self._weights.setdefault(weight, raised(len(self._weights) + 1))
            self.names[weight] = f"W{k}"
            if isinstance(bias, Node):
                self.names[bias] = f"b{k}"
        return n


def textbook_names(order: list[Node], calls: dict[Node, list[Call]]) -> dict[Node | Slot, str]:
    """For what `nn`'s layers and losses made. A target that is plain data is named by its slot."""
    layers = _Layers(calls)
    for node in order if calls else ():
        layers.add(node, calls.get(node, []))
    names = layers.names
    outputs = {*calls, *names}
    for found in calls.values():
        names |= {
            x: "x" for x in found[-1].inputs[:1] if x.op is None and x.shape and x not in names
        }
    if order[-1] in calls and not calls[order[-1]][-1].is_a("Linear"):
        names[order[-1]] = "ŷ"
    for node in order:
        if node.op is elementwise.subtract or is_cross_entropy(node):
            names |= _around_a_loss(node, outputs, order[-1])
        elif node.op in _SIZES and _is_difference_from_data(node.inputs[0]):
            names.setdefault((node.inputs[0], 1), "target")
    return names


def weights_in(order: list[Node]) -> set[Node]:
    """The leaves in each X @ W + b, however it was written. W may be transposed."""
    found = set()
    for node in order:
        inputs = [x for x in node.inputs if isinstance(x, Node)]
        if node.op is linalg.matmul:
            found |= {x.inputs[0] if x.op is shapes.transpose_op else x for x in inputs}
        elif node.op is elementwise.add and any(x.op is linalg.matmul for x in inputs):
            found |= set(inputs)
    return {x for x in found if x.op is None}


def _is_difference_from_data(x: object) -> bool:
    if not isinstance(x, Node) or x.op is not elementwise.subtract:
        return False
    return isinstance(x.inputs[1], np.ndarray) and x.inputs[1].shape == x.shape


def _around_a_loss(node: Node, outputs: set[Node | Slot], root: Node) -> dict[Node | Slot, str]:
    """If this is where a prediction meets its target: names for both, and for the loss."""
    prediction, target = node.inputs[:2]
    if not isinstance(prediction, Node) or (isinstance(target, Node) and target.op is not None):
        return {}
    names: dict[Node | Slot, str] = {target if isinstance(target, Node) else (node, 1): "y"}
    if is_cross_entropy(node):
        names |= {prediction: "p"} if str(prediction.op) in ("softmax", "sigmoid") else {}
    elif prediction in outputs and getattr(target, "shape", None) == prediction.shape:
        if isinstance(target, Node) and target in outputs:
            return {}
        names |= {prediction: "ŷ", node: "error"}
    else:
        return {}
    return names | ({root: "L"} if root.size == 1 else {})
