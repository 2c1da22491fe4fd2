"""What `predict` does with its inputs: cut them into chunks, and compile when that saves time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

import autograd
from autograd import Node
from autograd.compiler.worth import worth_compiling
from autograd.engine import Engine
from autograd.graph.modes import mode
from nn.data.tables import is_finite
from nn.modules.chunks import chunks_for, joined
from nn.modules.costs import Cost, counting
from nn.modules.holdings import Holder
from nn.modules.inputs import as_batch, output_nodes

SHAPES_REMEMBERED = 16


@dataclass
class Use:
    """The eager runs of one model on inputs of one shape."""

    cost: Cost
    runs: int = 0


class Native:
    """A model's compiled `forward`, or None if it does not compile. A copy starts with nothing."""

    __slots__ = ("jitted", "variants")

    def __init__(self, jitted: Any = None) -> None:
        self.jitted = jitted
        self.variants: dict[object, object] = {}
        """By the shape and dtype of a single input, the compiled variant that last ran on it."""

    def run(self, jitted: Any, inputs: Sequence[np.ndarray]) -> Any:
        output = jitted(*inputs)
        if not jitted.compiled:
            self.jitted = None
        elif len(inputs) == 1:
            self.variants[inputs[0].shape, inputs[0].dtype] = jitted.latest
        return _each(np.asarray, output)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


_uses: WeakKeyDictionary[Holder, dict[object, Use]] = WeakKeyDictionary()


def repeated(module: Holder, x: object) -> Any:
    """The output if compiled code has run on such an array before, and otherwise None.

    This leaves out the search for the model's precision. That cannot have changed while the same
    variant runs, because `jit` watches the model.
    """
    native = vars(module).get("_native")
    if not native or not native.jitted or type(x) is not np.ndarray or not _can_compile():
        return None
    jitted, variant = native.jitted, native.variants.get((x.shape, x.dtype))
    output = jitted.again(variant, x) if variant and is_finite(x) else None
    return None if output is None else _each(np.asarray, output)


def _can_compile() -> bool:
    return type(mode.engine) is Engine and not mode.nested


def predicted(module: Holder, inputs: Sequence[Any]) -> Any:
    """The output as an array, or a tuple of arrays."""
    arrays = all(type(x) is np.ndarray for x in inputs)
    if not arrays or not _can_compile():
        return _arrays(_output(module, *inputs))
    size, rows = chunks_for(module, inputs), len(inputs[0])
    if size is None:
        return _run(module, inputs, 0)
    # The last chunk overlaps the one before, so that all have one shape.
    starts = [*range(0, rows - size, size), rows - size]
    outputs = [_run(module, [x[i : i + size] for x in inputs], len(starts) - 1) for i in starts]
    outputs[-1] = _each(lambda y: y[-rows % size :], outputs[-1])
    return joined(outputs)


def _run(module: Holder, inputs: Sequence[np.ndarray], others: int) -> Any:
    """One batch. This call of `predict` has that many `others` like it."""
    uses = _uses.setdefault(module, {}) if type(module).__hash__ is object.__hash__ else {}
    key = tuple([(x.shape, x.dtype) for x in inputs])
    if (use := uses.get(key)) is None:
        if len(uses) >= SHAPES_REMEMBERED:
            uses.clear()
            if native := vars(module).get("_native"):
                native.variants.clear()
        with counting() as cost:
            output = _output(module, *inputs)
        use = uses[key] = Use(cost)
        if not worth_compiling(others, cost.ops, cost.arithmetic):
            return _arrays(output)
    if worth_compiling(max(use.runs, others), use.cost.ops, use.cost.arithmetic):
        if not (native := vars(module).get("_native")):
            native = vars(module)["_native"] = Native(autograd.jit(partial(_output, module)))
        if jitted := native.jitted:
            use.runs = max(use.runs, others)
            return native.run(jitted, inputs)
    use.runs += 1
    return _arrays(_output(module, *inputs))


def _output(module: Holder, *inputs: Any) -> Any:
    return output_nodes(module(*as_batch(inputs)))


def _arrays(output: Node | tuple[Node, ...]) -> Any:
    return _each(lambda node: np.array(node.peek()), output)


def _each(f: Callable[[Any], Any], output: Any) -> Any:
    return tuple(map(f, output)) if isinstance(output, tuple) else f(output)
