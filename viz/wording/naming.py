"""What to call each node: its label, the caller's variable, a textbook's name, or its path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from autograd import Node
from autograd.graph.order import forward_order
from autograd.graph.versions import earlier_versions
from autograd.ops.op import quietly
from viz.wording import holders
from viz.wording.modules import Call, calls_in, is_module
from viz.wording.notation import printable, shortened
from viz.wording.textbook import textbook_names, weights_in
from viz.wording.workings import behind

if TYPE_CHECKING:
    from nn import Module

LONGEST_NAME = 32


class Names:
    """A distinct name for each node. Those that nothing names are v1, v2 and so on."""

    def __init__(self, root: Node, variables: Mapping[str, object], model: object = None) -> None:
        self.root = root
        self.arrays = {name: x for name, x in variables.items() if type(x) is np.ndarray}
        order = forward_order(root)
        calls = calls_in(order)
        self.layers: dict[Node, tuple[str, str]] = {}
        """For each parameter of a module, the path and the class of that module."""
        self.modules: dict[int, str] = {}
        """The path of each module, by its id."""
        in_containers, in_objects = holders.paths(variables)
        self.paths = in_objects | self._read_models(_models(variables, model, calls))
        """Where each node that a module or another object holds is kept."""
        self._textbook = textbook_names(order, calls)
        direct = {x: name for name, x in [*variables.items()][::-1] if issubclass(type(x), Node)}
        usual = {x: name for x, name in self._textbook.items() if isinstance(x, Node)}
        # A leaf that holds one of the user's arrays is better known by the name of that array.
        leaves = [x for x in usual if x.op is None and x not in self.paths]
        self._last_resort = {x: usual.pop(x) for x in leaves}
        self.known: dict[Node, str] = in_containers | self.paths | usual | direct  # type: ignore[assignment]
        self._weights = {x for x in weights_in(order) if self._last_resort.get(x) != "x"}
        self._versions = self._earlier_versions(order)
        self._chosen: dict[Node, str] = {}
        self._taken: Counter[str] = Counter()
        self._reserved = set(self.known.values())
        self._invented = 0

    def _own_name(self, node: Node) -> str | None:
        return self.known.get(node) if node.label is None else printable(str(node.label))

    def _earlier_versions(self, order: list[Node]) -> dict[Node, str]:
        """What a Tensor `h` held before each write to it is h#1, h#2 and so on."""
        inside, found = set(order), dict[Node, str]()
        for node in dict.fromkeys([*self.known, *order]):
            if (earlier := earlier_versions(node)) and (name := self._own_name(node)):
                seen = [x for x in earlier if x in inside]
                found |= {x: f"{name}#{n}" for n, x in enumerate(seen, 1)}
        return found

    def before_a_write(self, node: Node) -> str | None:
        """The name of the Tensor of which this node is an earlier version, if it is one."""
        return self._versions[node].rpartition("#")[0] if node in self._versions else None

    def given(self, node: Node) -> str | None:
        """A name that means something, at full length."""
        name = self._versions.get(node) or self._own_name(node)
        if not name and node.op is None and node.shape:  # a module wraps the array that it is given
            name = self._array_named(node.data)
        return name or self._last_resort.get(node)

    def path(self, node: Node) -> str | None:
        """Where the user can find a node: its path if it has one, and otherwise its name."""
        return self.paths.get(node) or self.given(node)

    def is_held(self, node: Node) -> bool:
        """Whether it is a leaf that an object holds, or a layer's weight or bias."""
        return node.op is None and (node in self.paths or node in self._weights)

    def is_parameter(self, node: Node) -> bool:
        """State and frozen weights are held too, but are not parameters."""
        return node.trainable and self.is_held(node)

    def rename(self, node: Node, name: str) -> None:
        self._chosen[node] = name

    def settle(self, nodes: list[Node]) -> None:
        """Name these nodes now, so that the numbering follows the order in which they were made."""
        self._reserved.update(filter(None, map(self.given, nodes)))
        for node in sorted(nodes, key=attrgetter("order")):
            self[node]

    def __getitem__(self, node: Node) -> str:
        node = node if node is self.root else behind(node)
        if node not in self._chosen:
            name = shortened(self.given(node) or self._invent(node), LONGEST_NAME)
            distinct = name
            while self._taken[distinct]:
                self._taken[name] += 1
                distinct = f"{name}#{self._taken[name]}"
            self._taken[distinct] += 1
            self._chosen[node] = distinct
        return self._chosen[node]

    def _invent(self, node: Node) -> str:
        name = "out" if node is self.root else None
        while name is None or name in self._reserved:
            self._invented += 1
            name = f"v{self._invented}"
        return name

    def of_array(self, node: Node, i: int) -> str:
        """The name of the plain array that is input `i` of a node."""
        array = node.inputs[i]
        is_mask = np.asarray(array).dtype == bool
        usual = self._textbook.get((node, i), "mask" if is_mask else "data")
        return (self._array_named(array) if np.ndim(array) else None) or (
            "target" if usual == "y" and self._taken[usual] else usual
        )

    @quietly
    def _array_named(self, array: np.ndarray) -> str | None:
        """Ops keep a copy of an array, so it is recognised by its numbers."""
        for name, x in self.arrays.items():
            # A loss gives a flat target the prediction's shape.
            if x.shape in (array.shape, array.squeeze().shape) and x.dtype.kind in "fiub":
                seen = x.astype(array.dtype) if array.dtype.kind == "f" else x
                if np.array_equal(seen.ravel(), array.ravel()):
                    return shortened(name, LONGEST_NAME)
        return None

    def _read_models(self, models: Mapping[str, Module]) -> dict[Node, str]:
        held = {name: list(x.named_parameters()) for name, x in models.items()}
        paths: dict[Node, str] = {}
        # The largest first, so that a layer in a variable of its own keeps its place in the model.
        for name in sorted(held, key=lambda name: -len(held[name])):

            def in_full(path: str, name: str = name) -> str:
                """Alone, "weight" or "0.weight" would say too little."""
                return printable(path if path[:1].isidentifier() else f"{name}.{path}".rstrip("."))

            modules = dict(models[name].named_modules())
            for path, module in modules.items():
                self.modules.setdefault(id(module), in_full(path))
            for path, parameter in held[name]:
                layer = path.rpartition(".")[0]
                while layer not in modules:
                    layer = layer.rpartition(".")[0]
                if parameter not in paths:
                    paths[parameter] = in_full(path if layer else f"{name}.{path}")
                    self.layers[parameter] = in_full(layer), type(modules[layer]).__name__
        return paths


def _models(
    variables: Mapping[str, object], model: object, calls: Mapping[Node, list[Call]]
) -> dict[str, Module]:
    """The modules in variables, or only `model`; then any others that made part of the graph."""
    models = {name: x for name, x in variables.items() if is_module(x)}
    if model is not None:
        if not is_module(model):
            raise TypeError(f"model must be an nn.Module, not a {type(model).__name__}")
        return {next((name for name, x in models.items() if x is model), "model"): model}
    seen = {id(part) for x in models.values() for _, part in x.named_modules()}
    for call in [call for found in calls.values() for call in found][::-1]:
        if call.module is not None and id(call.module) not in seen:
            seen.update(id(part) for _, part in call.module.named_modules())
            name = call.kind.__name__.lower()
            models[name if name not in models else f"{name}{len(models)}"] = call.module
    return models
