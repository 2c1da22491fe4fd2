"""`Module`: a function with parameters. Every layer and model is one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

import nn
from autograd import Node, Noise, Tensor
from autograd.graph.conversion import holds_nodes
from autograd.graph.modes import read_only
from autograd.graph.recording import constant
from nn.data.tables import as_node, integers, numbers
from nn.modules import calls


class Module:
    """Subclass it, keep Values, Tensors or modules in attributes, and write `forward`.

    Every leaf node found in an attribute, or in a list, tuple or dict there, is a parameter. Keep
    numbers that should not be trained in NumPy arrays.

    >>> from autograd import Value
    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.intercept = Value(2), Value(1)
    ...     def forward(self, x):
    ...         return self.slope * x + self.intercept
    >>> Line().predict([0, 1, 2])
    array([1., 3., 5.])
    >>> [path for path, _ in Line().named_parameters()]
    ['slope', 'intercept']
    """

    training = True
    takes_integers = False
    feature_names: list[str] | None = None
    """The columns of the DataFrame that it was fitted to. Later DataFrames are read by name."""

    def forward(self, *inputs: Any, **options: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a method forward(self, x)")

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        """Run `forward`. If the first input is plain data, it arrives there as a Tensor.

        Integers stay integers for a module that looks rows up with them.
        """
        first = inputs[0] if inputs else None
        is_data = _is_plain_data(first)
        ids = (
            integers(first, self.expected_columns()) if is_data or isinstance(first, Node) else None
        )
        if ids is not None and any(getattr(x, "takes_integers", 0) for x in contents(self)):
            inputs, ids = (ids, *inputs[1:]), None
        elif is_data:
            x = numbers(first, "the input", precision(self), self.expected_columns())
            inputs = (Tensor(x, trainable=False) if x.ndim else as_node(x), *inputs[1:])
        elif ids is not None:
            inputs = (ids.astype(precision(self)), *inputs[1:])
        try:
            output = self.forward(*inputs, **options)
        except IndexError:
            if ids is None:
                raise
            output = self.forward(ids, *inputs[1:], **options)
        calls.record(self, (*inputs, *options.values()), output)
        return output

    def predict(self, X: Any) -> np.ndarray:
        """The output as a NumPy array, computed in `eval` mode with nothing recorded."""
        held = contents(self)
        with in_mode(self, training=False, held=held), read_only():
            if _is_plain_data(X) and integers(X) is None:
                x = numbers(X, "the input", precision(self, held), self.expected_columns())
                X = constant(x) if x.ndim else x
            output = as_node(self(X), "the model's output")
        return np.array(output.peek())

    def named_parameters(self) -> list[tuple[str, Any]]:
        """Each parameter once, with its path, such as `("layers.0.weight", W)`."""
        return named(self, Node)

    def parameters(self) -> list[Any]:
        return [node for _, node in self.named_parameters()]

    def named_modules(self) -> list[tuple[str, Module]]:
        """This module, whose path is "", and each one inside it."""
        return [("", self), *named(self, Module)]

    def zero_grad(self) -> None:
        for node in self.parameters():
            node.grad = 0

    def train(self, training: bool = True) -> Self:
        """Switch on what only training needs, such as dropout."""
        for _, module in self.named_modules():
            module.training = training
        return self

    def eval(self) -> Self:
        return self.train(False)

    def expected_columns(self) -> list[str] | None:
        """The columns to take from a DataFrame, in order, if they are known."""
        return self.feature_names

    def summary(self, X: Any = None) -> str:
        """A table of layers, shapes and parameter counts; with `X`, of output shapes too."""
        return nn.modules.summaries.summary(self, X)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Member(NamedTuple):
    """Something that a module holds, and where: it is `holder[key]`."""

    path: str
    value: Any
    holder: Any
    key: Any
    first_path: str
    """Differs from `path` when the same object was met before, as with tied weights."""


_CONTAINERS = (list, tuple, dict)
_WALKED = (Module, Node, Noise, np.ndarray, *_CONTAINERS)


def _inside(x: Any) -> Any:
    """The dict or sequence of what `x` holds, or None."""
    if isinstance(x, _CONTAINERS) or (type(x) is np.ndarray and x.dtype == object):
        return x
    return vars(x) if isinstance(x, Module) else None


def contents(module: Module) -> list[Any]:
    """`module` and all that is in it, once each. It is much quicker than `members`."""
    found: dict[int, Any] = {id(module): module}
    holders = [vars(module)]
    for holder in holders:
        for x in holder.values() if isinstance(holder, dict) else holder:
            if isinstance(x, Node):
                if x.op is None:
                    found[id(x)] = x
            elif isinstance(x, _WALKED) and id(x) not in found:
                found[id(x)] = x
                if (inside := _inside(x)) is not None:
                    holders.append(inside)
    return list(found.values())


def members(module: Module) -> list[Member]:
    """The modules, leaf nodes, noise sources and arrays in `module`, in order of definition."""
    found: list[Member] = []
    _collect(vars(module), "", {id(module): ""}, found)
    return found


def _collect(holder: Any, prefix: str, first_paths: dict[int, str], found: list[Member]) -> None:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if not isinstance(value, _WALKED) or (isinstance(value, Node) and value.op is not None):
            continue
        path, inside = f"{prefix}{key}", _inside(value)
        new = id(value) not in first_paths
        first_path = first_paths.setdefault(id(value), path)
        if inside is not value:
            found.append(Member(path, value, holder, key, first_path))
        if new and inside is not None:
            _collect(inside, f"{path}.", first_paths, found)


def named(module: Module, kind: Any) -> list[tuple[str, Any]]:
    """Each member of one kind, once, with its path."""
    return [
        (m.path, m.value)
        for m in members(module)
        if isinstance(m.value, kind) and m.path == m.first_path
    ]


def precision(module: Module, held: list[Any] | None = None) -> np.dtype:
    """The dtype in which to hand a module its input: the widest that it holds."""
    dtypes = {x.dtype for x in held or contents(module) if isinstance(x, (Tensor, np.ndarray))}
    return max([dtype for dtype in dtypes if dtype.kind == "f"] or [np.dtype(float)])


@contextmanager
def in_mode(model: Module, training: bool, held: list[Any] | None = None) -> Iterator[None]:
    """Set every module's `training` flag, and afterwards put each back as it was."""
    held = held or contents(model)
    switched = [x for x in held if isinstance(x, Module) and x.training != training]
    for module in switched:
        module.training = training
    try:
        yield
    finally:
        for module in switched:
            module.training = not training


def _is_plain_data(x: Any) -> bool:
    array_like = isinstance(x, list | tuple | range | int | float) or hasattr(x, "__array__")
    return (array_like or hasattr(x, "toarray")) and not holds_nodes(x)
