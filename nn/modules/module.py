"""`Module`: a function with parameters. Every layer and model is one."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from autograd import Node
from autograd.graph.modes import mode, read_only
from nn.data.tables import as_node, integers, numbers
from nn.modules import calls, summaries
from nn.modules.holdings import Holder, contents, is_ours, members, named
from nn.modules.inputs import further_input, is_plain_data, several, takes_integers
from nn.modules.ownership import checked_members, watch, watched
from nn.modules.predicting import predicted, repeated
from nn.settings import flag
from nn.spellings import OF_MODULES, checking_arguments, misspelt


class Module(Holder):
    """Subclass it, keep Values, Tensors or modules in attributes, and write `forward`.

    Each trainable leaf in an attribute, or in a list, tuple, dict or dataclass there, is a
    parameter. Arrays, and leaves made with `trainable=False`, are state: saved, but not trained.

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

    feature_names: list[Any] | None = None
    """The columns of the DataFrame that it was fitted to. Later DataFrames are read by name."""

    def forward(self, *inputs: Any, **options: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a method forward(self, x)")

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        """Run `forward`. If the first input is plain data, it arrives there as a Tensor.

        Integers stay integers for a module that looks rows up with them.
        """
        ids = None
        if inputs and not (isinstance(inputs[0], Node) and not mode.engine.is_plain(inputs[0])):
            first, ids = self._first_input(inputs[0])
            inputs = (first, *inputs[1:])
        try:
            if is_ours(self):
                output = self.forward(*inputs, **options)
            else:
                output = watch(self, self.forward, inputs, options)
        except IndexError:  # as in `self.table[x]`, which floats cannot do
            if ids is None:
                raise
            output = watch(self, self.forward, (ids, *inputs[1:]), options)
        calls.record(self, inputs, options, output)
        return output

    def _first_input(self, data: Any) -> tuple[Any, Any]:
        """The input for `forward`, and if it was made from integers, those."""
        if not isinstance(data, Node) and not is_plain_data(data):
            return data, None
        columns = self.expected_columns()
        ids = integers(data, columns)
        if isinstance(data, Node) and ids is None:  # `jit` traces arrays as nodes
            return data, None
        if ids is not None and takes_integers(self):
            return ids, None
        if isinstance(data, Node):
            return data.astype(self.input_precision()), ids
        return as_node(data, "the input", self.input_precision(), columns), ids

    def predict(self, X: Any, *more: Any) -> Any:
        """The output as a NumPy array, or a tuple of them, as in `eval` mode and with no graph."""
        if not more and (output := repeated(self, X)) is not None:
            return output
        x, *others = (X, *more) if more else several(self, X)
        dtype, columns = self.input_precision(), self.expected_columns()
        if is_plain_data(x):
            ids = integers(x, columns)
            x = numbers(x, "the input", dtype, columns) if ids is None else ids
            x = x if x.ndim else x.item()
        for i, other in enumerate(others):
            if is_plain_data(other) and np.ndim(other):
                others[i] = further_input(other, f"input {i + 1}", dtype)
        with read_only():
            return predicted(self, [x, *others])

    def named_parameters(self) -> list[tuple[str, Any]]:
        """Each parameter once, with its path, such as `("layers.0.weight", W)`."""
        return [
            (m.path, m.value)
            for m in checked_members(self)
            if isinstance(m.value, Node) and m.value.trainable and m.path == m.first_path
        ]

    def parameters(self) -> list[Any]:
        return [node for _, node in self.named_parameters()]

    def named_modules(self) -> list[tuple[str, Module]]:
        """This module, whose path is "", and each one inside it."""
        return [("", self), *named(self, Module)]

    def zero_grad(self) -> None:
        for _, node in named(self, Node):
            node.grad = 0

    @property
    def trainable(self) -> bool:
        """Set it to False to freeze the module's parameters, and to True to train them again."""
        return self._frozen is None or any(leaf.trainable for leaf in self._frozen)

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        modules = [module for _, module in self.named_modules()]
        if flag("trainable", trainable):
            leaves = {leaf for _, leaf in named(self, Node)}
            frozen = [x for module in modules for x in vars(module).pop("_frozen", ())]
            for leaf in leaves.intersection(frozen):
                leaf.trainable = True
            if not frozen:
                _warn_of_frozen_weights(self)
            return
        for module in modules:
            own = [m.value for m in members(module) if isinstance(m.value, Node)]
            already = set(module._frozen or ())
            chosen = [x for x in own if x.trainable or x in already]
            vars(module)["_frozen"] = chosen if own else ()
        for leaf in self._frozen or ():
            leaf.trainable = False

    @property
    def training(self) -> bool:
        """Whether dropout and the like are on. They are off in a thread that is in `predict`."""
        return vars(self).get("training", True) and not mode.read_only_before

    @training.setter
    def training(self, training: bool) -> None:
        vars(self)["training"] = training

    def train(self, training: bool = True) -> Self:
        """Switch on what only training needs, such as dropout."""
        for _, module in self.named_modules():
            module.training = training
        return self

    def eval(self) -> Self:
        return self.train(False)

    def expected_columns(self) -> list[Any] | None:
        """The columns to take from a DataFrame, in order, if they are known."""
        return self.feature_names

    def summary(self, X: Any = None) -> str:
        """A table of layers, shapes and parameter counts; with `X`, of output shapes too."""
        return summaries.summary(self, X)

    def __repr__(self) -> str:
        return summaries.one_line(self)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        own = vars(cls)
        if cls.__module__.startswith("nn.modules."):
            if "__init__" in own:
                cls.__init__ = checking_arguments(cls.__init__)  # type: ignore[method-assign]
        elif type(own.get("forward")) is FunctionType:
            cls.forward = watched(own["forward"])  # type: ignore[method-assign]

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name: str) -> object:
            if name in self._lent:
                return self._lent[name].data
            if name in OF_MODULES:
                raise misspelt(type(self).__name__, name, OF_MODULES)
            return object.__getattribute__(self, name)

        def __setattr__(self, name: str, value: object) -> None:
            if name == "requires_grad":
                raise misspelt(type(self).__name__, name, OF_MODULES)
            if name in self._lent:
                leaf = self._lent[name]
                if (np.shape(value), getattr(value, "dtype", None)) == (leaf.shape, leaf.dtype):
                    leaf.data = value
                    return
                del self._lent[name]
            object.__setattr__(self, name, value)


def _warn_of_frozen_weights(module: Module) -> None:
    for m in members(module):
        if m.key == "weight" and isinstance(m.value, Node) and not m.value.trainable:
            warnings.warn(
                f"trainable = True changed nothing. {m.path} was frozen as a leaf, and not with "
                "its module, so it is still frozen. Set trainable = True on that leaf",
                stacklevel=4,
            )
            return


@contextmanager
def in_mode(model: Module, training: bool) -> Iterator[None]:
    """Set every module's `training` flag, and afterwards put each back as it was."""
    modules = [x for x in contents(model) if isinstance(x, Module)]
    switched = [x for x in modules if vars(x).get("training", True) != training]
    for module in switched:
        module.training = training
    try:
        yield
    finally:
        for module in switched:
            module.training = not training
