"""What to call each node: its label, else the caller's variable, else its path in a module."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from autograd import Node
from autograd.ops.op import quietly
from viz.wording.notation import printable, shortened

LONGEST_NAME = 32
MOST_ITEMS = 1000  # of a list or dict that is searched for nodes


def callers_variables() -> dict[str, Any]:
    """The variables of whoever called the function that calls this, locals first."""
    frame = sys._getframe(2)
    local = dict(frame.f_locals)
    found = local | {name: x for name, x in frame.f_globals.items() if name not in local}
    # Notebooks keep past results in `_`, `_7` and `Out`.
    return {
        name: x
        for name, x in found.items()
        if str(name).isidentifier() and not name.startswith("_") and name != "Out"
    }


class Names:
    """A distinct name for each node. Those that the user has not named are v1, v2 and so on."""

    def __init__(self, root: Node, variables: Mapping[str, Any], model: Any = None) -> None:
        self.root = root
        self.arrays = {name: x for name, x in variables.items() if type(x) is np.ndarray}
        self.layers: dict[Node, tuple[str, str]] = {}
        """For each parameter, the path and the class of the module that holds it."""
        paths = self._read_models(variables, model)
        direct = {x: name for name, x in [*variables.items()][::-1] if isinstance(x, Node)}
        self.known: dict[Node, str] = dict(_in_containers(variables)) | paths | direct
        self._chosen: dict[Node, str] = {}
        self._taken: Counter[str] = Counter()
        self._spoken_for = set(self.known.values())
        self._invented = 0

    def given(self, node: Node) -> str | None:
        """The user's own name for a node, at full length."""
        name = self.known.get(node) if node.label is None else printable(str(node.label))
        if not name and node.op is None and node.shape:  # a module wraps the array that it is given
            return self._array_named(node.data)
        return name or None

    def settle(self, nodes: list[Node]) -> None:
        """Name these nodes now, so that the numbering follows their order."""
        self._spoken_for.update(filter(None, map(self.given, nodes)))
        for node in nodes:
            self[node]

    def __getitem__(self, node: Node) -> str:
        if node not in self._chosen:
            name = shortened(self.given(node) or self._invent(node), LONGEST_NAME)
            self._taken[name] += 1
            self._chosen[node] = name if self._taken[name] == 1 else f"{name}#{self._taken[name]}"
        return self._chosen[node]

    def _invent(self, node: Node) -> str:
        name = "out" if node is self.root else None
        while name is None or name in self._spoken_for:
            self._invented += 1
            name = f"v{self._invented}"
        return name

    def of_array(self, array: np.ndarray) -> str:
        """The name of a constant."""
        return self._array_named(array) or ("mask" if array.dtype == bool else "data")

    @quietly
    def _array_named(self, array: np.ndarray) -> str | None:
        """Ops keep a copy of an array, so it is recognised by its numbers."""
        for name, x in self.arrays.items():
            if x.shape == array.shape and x.dtype.kind in "fiub":
                seen = x.astype(array.dtype) if array.dtype.kind == "f" else x
                if np.array_equal(seen, array):
                    return shortened(name, LONGEST_NAME)
        return None

    def _read_models(self, variables: Mapping[str, Any], model: Any) -> dict[Node, str]:
        # Until our nn is imported there are no modules, and "nn" alone may be a student's own file.
        module = getattr(sys.modules.get("nn.modules.module"), "Module", ())
        if model is not None and not isinstance(model, module):
            raise TypeError(f"model must be an nn.Module, not a {type(model).__name__}")
        models = {name: x for name, x in variables.items() if isinstance(x, module)}
        if model is not None:
            models = {next((name for name, x in models.items() if x is model), "model"): model}
        held = {name: list(x.named_parameters()) for name, x in models.items()}
        paths: dict[Node, str] = {}
        # The largest first, so that a layer in a variable of its own keeps its place in the model.
        for name in sorted(held, key=lambda name: -len(held[name])):
            kinds = {path: type(x).__name__ for path, x in models[name].named_modules()}
            for path, parameter in held[name]:
                layer = path.rpartition(".")[0]
                while layer and layer not in kinds:
                    layer = layer.rpartition(".")[0]
                kind = kinds.get(layer, type(models[name]).__name__)
                if not layer or path[0].isdigit():  # "weight" or "0.weight" alone says too little
                    path, layer = f"{name}.{path}", f"{name}.{layer}".rstrip(".")
                if parameter not in paths:
                    paths[parameter] = printable(path)
                    self.layers[parameter] = printable(layer), kind
        return paths


def _in_containers(variables: Mapping[str, Any]) -> Iterator[tuple[Node, str]]:
    for name, container in reversed(list(variables.items())):
        if type(container) in (list, tuple, dict):
            items = container.items() if type(container) is dict else enumerate(container)
            for key, x in islice(items, MOST_ITEMS):
                if isinstance(x, Node):
                    yield x, printable(f"{name}[{key}]")
