"""A model's layers, shapes and parameter counts, as a table."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd import Node, no_grad
from nn.data.tables import as_node, numbers
from nn.modules.models import Sequential
from nn.modules.module import Module, in_mode, members


class Table(str):
    """Text that shows as itself at a prompt or in a notebook, with no need for `print`."""

    def __repr__(self) -> str:
        return str(self)


def summary(model: Module, X: Any = None) -> str:
    """A row for each layer. Given `X`, the layers of a `Sequential` show their output's shape.

    >>> from nn import MLP
    >>> MLP([3, 4, 2]).summary(np.ones((8, 3)))
    path      layer               shapes              parameters  output
    layers.0  Linear(3, 4)        weight 3×4, bias 4  16          8×4
    layers.1  Activation('relu')                      0           8×4
    layers.2  Linear(4, 2)        weight 4×2, bias 2  10          8×2
    total                                             26          8×2
    """
    modules = dict(model.named_modules())
    owned: dict[str, list[tuple[str, Any]]] = {path: [] for path in modules}
    for member in members(model):
        if isinstance(member.value, Node) and member.path == member.first_path:
            owner = member.path.rpartition(".")[0]
            while owner not in modules:
                owner = owner.rpartition(".")[0]
            owned[owner].append((member.path.removeprefix(f"{owner}."), member.value))
    outputs = {} if X is None else layer_outputs(model, X)
    rows = [["path", "layer", "shapes", "parameters", "output" if outputs else ""]]
    for path, module in modules.items():
        if owned[path] or len(module.named_modules()) == 1:
            shapes = [f"{name} {_times(p.shape)}".strip() for name, p in owned[path]]
            listed = ", ".join(shapes if len(shapes) <= 4 else [*shapes[:3], "…"])
            size = sum(p.size for _, p in owned[path])
            rows.append([path, repr(module), listed, f"{size:,}", _shape(outputs, path)])
    total = sum(p.size for p in model.parameters())
    rows.append(["total", "", "", f"{total:,}", _shape(outputs, "")])
    widths = [max(map(len, column)) for column in zip(*rows)]
    return Table("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def layer_outputs(model: Module, X: Any) -> dict[str, np.ndarray]:
    """By path, what the model gives for `X`, and what each layer of a `Sequential` does."""
    outputs = {}

    def run(module: Module, x: Any, path: str) -> Any:
        if isinstance(module, Sequential) and type(module).forward is Sequential.forward:
            for i, layer in enumerate(module):
                x = run(layer, x, f"{path}.layers.{i}".lstrip("."))
        else:
            x = module(x)
        outputs[path] = np.asarray(as_node(x).data)
        return x

    with in_mode(model, training=False), no_grad():
        run(model, numbers(X, columns=model.expected_columns()), "")
    return outputs


def _shape(outputs: dict[str, np.ndarray], path: str) -> str:
    return _times(outputs[path].shape) if path in outputs else ""


def _times(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))
