"""Functions that turn a function into its derivative.

Floats in, floats out; arrays in, arrays out; lists, tuples and dicts keep their form. Inside the
function a number is a Value and an array is a Tensor. When one of these is called on nodes, or
inside another, its results are nodes, so they nest to any order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from autograd.backward.general import BackwardPass, checked_seed
from autograd.backward.totals import zeros_like
from autograd.graph.modes import mode, switched
from autograd.graph.node import Node
from autograd.graph.recording import leaf
from autograd.graph.tensor import as_floats, holds_nodes, stack_nested
from autograd.ops import elementwise, shapes
from autograd.ops.op import shape_of
from autograd.transforms import trees
from autograd.transforms.forward import tangents as push_tangents

Function = Callable[..., Any]
Argnums = int | Sequence[int]


def plain(x: Any) -> Any:
    """A node or an array as the caller's own float or array."""
    x = x._data if isinstance(x, Node) else x
    if isinstance(x, np.ndarray):
        return x.copy() if x.ndim else x[()]
    return x


def chosen(args: Sequence[Any], argnums: Argnums) -> list[int]:
    """The positions that `argnums` names."""
    positions = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-len(args) <= i < len(args) for i in positions):
        raise TypeError(
            f"argnums={argnums}, but the call has {len(args)} positional arguments. "
            "Pass the ones to differentiate by position, and count them from 0"
        )
    return [i % len(args) for i in positions]


def _as_node(x: Any) -> Node:
    if isinstance(x, Node):
        return x if x.dtype.kind == "f" else shapes.astype(x, float)
    if holds_nodes(x):
        return stack_nested(x)
    return leaf(x.item() if isinstance(x, np.integer) else x)


class Call:
    """One run of `f` on fresh variables, which no enclosing derivative can mistake for its own."""

    def __init__(self, f: Function, args: Sequence[Any], kwargs: Any, argnums: Argnums) -> None:
        positions, args = chosen(args, argnums), list(args)
        self.as_nodes = mode.nested or any(map(holds_nodes, trees.leaves([args, kwargs])))
        with switched(recording=True, nested=True):
            for i in set(positions):
                args[i] = trees.map_leaves(lambda x: elementwise.identity(_as_node(x)), args[i])
            self.inputs = (
                args[positions[0]]
                if isinstance(argnums, int)
                else tuple(args[i] for i in positions)
            )
            self.variables = trees.leaves(self.inputs)
            result = f(*args, **kwargs)
            if result is None:
                raise TypeError("the function returned None. Return the result to differentiate")
            self.outputs = trees.map_leaves(_as_node, result)
        self.roots = trees.leaves(self.outputs)

    def shaped(self, tree: Any, leaves: Sequence[Any], as_nodes: bool = False) -> Any:
        if not (as_nodes or self.as_nodes):
            return trees.with_leaves(tree, map(plain, leaves))
        finish = _as_node if mode.recording else lambda x: _as_node(x).detach()
        return trees.with_leaves(tree, map(finish, leaves))

    def value(self) -> Any:
        return self.shaped(self.outputs, self.roots)

    def pull(self, sweep: BackwardPass, seeds: Any, as_nodes: bool = False) -> list[Any]:
        if as_nodes or self.as_nodes:
            with switched(recording=True):
                found = sweep.run(seeds, as_nodes=True)
        else:
            found = sweep.run(seeds)
        return [found[x] if x in found else zeros_like(x) for x in self.variables]

    def sweep(self, *roots: Node) -> BackwardPass:
        return BackwardPass(roots, self.variables, stop=True)


def value_and_grad(f: Function, argnums: Argnums = 0) -> Function:
    """A function that returns `f`'s value, which must be one number, and its gradient.

    >>> value_and_grad(lambda a, b: (a + b) * (b + 1), argnums=(0, 1))(3, 2)
    (15.0, (3.0, 8.0))
    """

    @wraps(f, updated=())
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        call = Call(f, args, kwargs, argnums)
        root = call.outputs
        if not isinstance(root, Node):
            raise TypeError(
                f"a gradient needs a function that returns one number, not a {type(root).__name__}."
                " Return the number alone, or use autograd.jacobian"
            )
        found = call.pull(call.sweep(root), [(root, checked_seed(root, None))])
        return call.value(), call.shaped(call.inputs, found)

    return differentiated


def grad(f: Function, argnums: Argnums = 0) -> Function:
    """A function that returns the gradient of `f` with respect to the arguments in `argnums`.

    >>> grad(grad(lambda x: x**3))(2)
    12.0
    """
    both = value_and_grad(f, argnums)

    @wraps(f, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Any:
        return both(*args, **kwargs)[1]

    return gradient


def vjp(f: Function, *args: Any) -> tuple[Any, Function]:
    """`f(*args)`, and a function from the result's gradient to a tuple of the arguments'.

    >>> value, pullback = vjp(lambda a, b: a * b, 3.0, 2.0)
    >>> pullback(10.0)
    (20.0, 30.0)
    """
    call = Call(f, args, {}, range(len(args)))
    sweep = call.sweep(*call.roots)

    def pullback(seed: Any) -> Any:
        given = trees.matching(call.outputs, seed, "the seed")
        seeds = [(root, checked_seed(root, g)) for root, g in zip(call.roots, given)]
        as_nodes = mode.nested or any(isinstance(g, Node) for _, g in seeds)
        return call.shaped(call.inputs, call.pull(sweep, seeds, as_nodes), as_nodes)

    return call.value(), pullback


def jvp(f: Function, args: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    """`f(*args)`, and how fast it changes as the arguments move along `tangents`: forward mode.

    >>> jvp(lambda a, b: (a + b) * (b + 1), (3, 2), (0, 1))
    (15.0, 8.0)
    """
    if not isinstance(args, tuple | list):
        raise TypeError("jvp takes tuples with one entry for each argument: jvp(f, (x,), (v,))")
    call = Call(f, args, {}, range(len(args)))
    seeds = {}
    for x, t in zip(call.variables, trees.matching(call.inputs, tangents, "tangents")):
        seeds[x] = t = _as_node(t) if holds_nodes(t) else as_floats(t)
        if shape_of(t) != x.shape:
            raise ValueError(
                f"a tangent has shape {shape_of(t)}, but its argument has shape {x.shape}. "
                "Make them equal"
            )
        call.as_nodes = call.as_nodes or isinstance(t, Node)
    with switched(recording=True):
        found = push_tangents(call.roots, seeds, call.as_nodes)
    moved = [found[root] if root in found else zeros_like(root) for root in call.roots]
    return call.value(), call.shaped(call.outputs, moved)
