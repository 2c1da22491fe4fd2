"""Ops that users declare."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.graph.node import Node
from autograd.graph.recording import apply_to_values
from autograd.graph.tensor import Tensor
from autograd.ops.op import Op, Params, Rule, quietly, shape_of
from autograd.ops.shapes import as_value


class Primitive(Op):
    """An op whose value and rules come from outside, and so are checked as they are used."""

    __slots__ = ()

    def __call__(self, *inputs: Any, **params: Any) -> Any:
        if len(inputs) != len(self.rules):
            raise TypeError(
                f"{self.name} has {len(self.rules)} rules but got {len(inputs)} inputs. Give each "
                "input a rule (None for no gradient), and pass settings by keyword"
            )
        if params and self.elementwise:
            raise TypeError(f"{self.name} is elementwise, so it takes inputs but no settings")
        if self.elementwise or not any(isinstance(x, Node) for x in inputs):
            return Op.__call__(self, *inputs, **params)
        scalars = not any(isinstance(x, Tensor | np.ndarray | list | tuple) for x in inputs)
        if scalars and not params and not np.ndim(self.on_arrays([*map(_number, inputs)], {})):
            return apply_to_values(self, inputs)
        result = Op.__call__(self, *inputs, **params)
        return as_value(result) if scalars and not result.shape else result

    # Outside code may write to the arrays that it gets, or reuse the one that it gives, so it
    # only ever meets copies.

    @quietly
    def on_arrays(self, inputs: Sequence[Any], params: Params) -> Any:
        return _own(self.value(*map(_own, inputs), **params))  # in the caller's own context

    def pull(self, i: int, g: Any, out: Any, inputs: Sequence[Any], params: Params) -> Any:
        contribution = _own(Op.pull(self, i, _own(g), _own(out), [*map(_own, inputs)], params))
        shape = shape_of(contribution)
        if contribution is None or shape not in (shape_of(inputs[i]), shape_of(out), ()):
            found = "None" if contribution is None else f"shape {shape}"
            raise ValueError(
                f"rule {i} of {self.name} returned {found} for an input of shape "
                f"{shape_of(inputs[i])}. Return that input's gradient"
            )
        return contribution


def _own(x: Any) -> Any:
    return x.copy() if isinstance(x, np.ndarray | Tensor) else x


def _number(x: Any) -> np.float64:
    return np.float64(x._numbers if isinstance(x, Node) else x)


def primitive(
    value: Callable[..., Any], *rules: Rule | None, name: str = "", elementwise: bool = False
) -> Op:
    """Declare an op from a NumPy function and one rule for each of its inputs.

    A rule takes the upstream gradient, the result and all the inputs, and returns one input's
    contribution. Write it with operators and NumPy calls, and higher orders, forward mode, printed
    formulas and `jit` all follow. Say `elementwise=True` if the op works entry by entry.

    >>> from autograd import grad
    >>> cube = primitive(lambda x: x**3, lambda g, out, x: g * 3 * x**2, name="cube")
    >>> grad(grad(cube))(2.0)
    12.0
    """
    if not rules:
        raise TypeError(
            "primitive needs a rule for each input, as in "
            "primitive(np.sin, lambda g, out, x: g * np.cos(x))"
        )
    name = name or getattr(value, "__name__", "primitive").strip("<>")
    return Primitive(name, value, rules, elementwise=elementwise)
