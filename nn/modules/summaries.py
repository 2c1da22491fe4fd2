"""What each layer of a model gives for some data, and a table of the layers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from autograd import Node
from autograd.graph.modes import read_only
from nn.modules import calls
from nn.modules.holdings import Holder, is_ours, members
from nn.modules.inputs import each, output_nodes, several
from nn.modules.ownership import checked_members
from nn.settings import shape_text


class LayerCall(NamedTuple):
    path: str
    layer: Any
    inputs: tuple[Any, ...]
    options: dict[str, Any]
    output: Any


@contextmanager
def calls_during(model: Holder) -> Iterator[list[LayerCall]]:
    """After the block, each call of the model and of its modules, in the order in which they ended.

    A layer that stands at several paths takes the next of them in each call.
    """
    paths = {id(model): [""]}
    for member in members(model):
        paths.setdefault(id(member.value), []).append(member.path)
    found: list[LayerCall] = []
    with calls.listening() as noted:
        yield found
    before = Counter[int]()
    for layer, *rest in noted:
        if places := paths.get(id(layer)):
            found.append(LayerCall(places[before[id(layer)] % len(places)], layer, *rest))
            before[id(layer)] += 1


def layer_calls(model: Holder, X: Any) -> list[LayerCall]:
    """The calls that the model makes as it predicts."""
    with read_only(), calls_during(model) as found:
        model(*several(model, X))
    return found


def layer_outputs(model: Holder, X: Any) -> dict[str, np.ndarray]:
    """By path, the output of each module, or its first output if it has several."""
    return {x.path: np.array(each(output_nodes(x.output))[0].data) for x in layer_calls(model, X)}


class Table(str):
    """Text that shows as itself at a prompt or in a notebook, with no need for `print`."""

    def __repr__(self) -> str:
        return str(self)


def summary(model: Holder, X: Any = None) -> str:
    """A row for each layer. Given `X`, each shows the shape of its output.

    >>> from nn import MLP
    >>> MLP([3, 4, 2]).summary(np.ones((8, 3)))
    path      layer               shapes              parameters  output
    layers.0  Linear(3, 4)        weight 3×4, bias 4  16          8×4
    layers.1  Activation('relu')                      0           8×4
    layers.2  Linear(4, 2)        weight 4×2, bias 2  10          8×2
    total                                             26          8×2
    """
    held = [m for m in checked_members(model) if m.path == m.first_path]
    modules = shown_modules(model)
    owned: dict[str, list[tuple[str, Node]]] = {path: [] for path in modules}
    for member in held:
        if isinstance(member.value, Node):
            owner = owner_of(member.path, modules)
            owned[owner].append((member.path.removeprefix(f"{owner}."), member.value))
    outputs = {} if X is None else {x.path: _shapes(x.output) for x in layer_calls(model, X)}
    rows = [["path", "layer", "shapes", "parameters", "output" if outputs else ""]]
    for path, module in modules.items():
        if owned[path] or not any(other and owner_of(other, modules) == path for other in modules):
            shapes = [f"{name} {shape_text(p.shape)}".strip() for name, p in owned[path]]
            while len(shapes) > 4 or (len(shapes) > 2 and len(", ".join(shapes)) > 40):
                shapes[-2:] = ["…"]
            counted = _counted([p for _, p in owned[path]])
            rows.append([path, _title(module), ", ".join(shapes), counted, outputs.get(path, "")])
    leaves = [p for listed in owned.values() for _, p in listed]
    rows.append(["total", "", "", _counted(leaves), outputs.get("", "")])
    widths = [max(map(len, column)) for column in zip(*rows)]
    return Table("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def one_line(model: Holder) -> str:
    """The model's class, with the path of each innermost layer and the layer itself."""
    modules = shown_modules(model)
    outer = {"", *[owner_of(path, modules) for path in modules if path]}
    layers = {path: x for path, x in modules.items() if path not in outer and not _is_chain(x)}
    return f"{type(model).__name__}({', '.join(f'{p}={_title(x)}' for p, x in layers.items())})"


def _is_chain(module: Holder) -> bool:
    return is_ours(module) and "layers" in vars(module)


def shown_modules(model: Holder) -> dict[str, Holder]:
    """By path, the modules but those that are parts of one of `nn`'s own layers."""
    modules = {"": model}
    for m in members(model):
        if isinstance(m.value, Holder) and m.path == m.first_path:
            owner = modules[owner_of(m.path, modules)]
            if not is_ours(owner) or _is_chain(owner):
                modules[m.path] = m.value
    return modules


def owner_of(path: str, modules: dict[str, Holder]) -> str:
    """The path of the innermost of the modules that has this path inside it."""
    owner = path.rpartition(".")[0]
    while owner not in modules:
        owner = owner.rpartition(".")[0]
    return owner


def _title(module: Holder) -> str:
    """The modules inside a user's module have their own rows, so its row leaves them out."""
    lists_them = type(module).__repr__.__qualname__ == "Module.__repr__"
    return f"{type(module).__name__}()" if lists_them else repr(module)


def _counted(leaves: list[Node]) -> str:
    fixed = sum(p.size for p in leaves if not p.trainable)
    return f"{sum(p.size for p in leaves) - fixed:,}" + f" (+{fixed:,} not trained)" * bool(fixed)


def _shapes(output: Any) -> str:
    return ", ".join(shape_text(x.shape) for x in each(output_nodes(output)))
