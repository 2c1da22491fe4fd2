"""Functions that turn a function into its derivative.

Floats in, floats out; arrays in, arrays out; lists, tuples and dicts keep their form. Inside the
function a number is a Value and an array is a Tensor. The results are nodes when something else may
want to differentiate them: when the function is given nodes or reads some that it did not make, or
inside another of these. So they nest to any order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from autograd.backward.general import BackwardPass, checked_seed
from autograd.backward.totals import zeros_like
from autograd.errors import GradientError
from autograd.graph.arrays import explained
from autograd.graph.conversion import as_floats, holds_nodes, stack_nested
from autograd.graph.modes import clock, mode, switched
from autograd.graph.node import Node
from autograd.graph.recording import leaf
from autograd.graph.versions import versions_at
from autograd.ops import elementwise, shapes
from autograd.ops.op import shape_of
from autograd.transforms import trees
from autograd.transforms.forward import tangents as push_tangents

Function = Callable[..., Any]
Argnums = int | Sequence[int]


def chosen(args: Sequence[Any], argnums: Argnums) -> list[int]:
    """The positions that `argnums` names."""
    positions = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-len(args) <= i < len(args) for i in positions):
        raise TypeError(
            f"argnums={argnums}, but the call has {len(args)} positional arguments. "
            "Pass the ones to differentiate by position, and count them from 0"
        )
    return [i % len(args) for i in positions]


def _has_graph(x: Any) -> bool:
    return not mode.engine.is_plain(x) if isinstance(x, Node) else holds_nodes(x)


def _to_node(x: Any) -> Node:
    if not _has_graph(x):
        return leaf(x.item() if isinstance(x, np.integer) else x)
    node = stack_nested(x)
    return node if node.dtype.kind == "f" else shapes.astype(node, float)


class Evaluation:
    """One run of `f` on fresh variables, which no enclosing derivative can mistake for its own."""

    def __init__(
        self, f: Function, args: Sequence[Any], kwargs: Any, argnums: Argnums, has_aux: bool = False
    ) -> None:
        positions, args = chosen(args, argnums), list(args)
        given_nodes = any(map(_has_graph, trees.leaves([args, kwargs])))
        start = next(clock)
        with switched(recording=True, nested=True):
            for i in set(positions):
                args[i] = trees.map_leaves(lambda x: elementwise.identity(_to_node(x)), args[i])
            wanted = [args[i] for i in positions]
            # The function may change its lists and write to its Tensors, so keep them as they are.
            self.inputs = trees.map_leaves(
                lambda x: x, wanted[0] if isinstance(argnums, int) else tuple(wanted)
            )
            called = next(clock)
            result, self.aux = _result_and_aux(f, args, kwargs, has_aux)
            self.variables = versions_at(trees.leaves(self.inputs), called)
            self.outputs = trees.map_leaves(_to_node, result)
        self.roots = trees.leaves(self.outputs)
        self.whole = BackwardPass(self.roots, self.variables)
        self.as_nodes = mode.nested or given_nodes or (mode.recording and self._captures(start))

    def _captures(self, start: int) -> bool:
        """Whether the result depends on nodes that were there before the function ran."""
        older = [node for node, _ in self.whole.graph if node.order < start]
        return not all(map(mode.engine.is_plain, older))

    def shaped(self, tree: Any, leaves: Sequence[Any], as_nodes: bool = False) -> Any:
        if not (as_nodes or self.as_nodes):
            return trees.with_leaves(tree, map(mode.engine.as_plain, leaves))
        # Copies, since rules pass their gradients on as they are and the caller may write to these.
        return trees.with_leaves(tree, [_to_node(x).copy() for x in leaves])

    def value(self) -> Any:
        return self.shaped(self.outputs, self.roots)

    def pull(self, backward: BackwardPass, seeds: Any, as_nodes: bool = False) -> list[Any]:
        found = backward.run(seeds, as_nodes or self.as_nodes)
        return [found[x] if x in found else zeros_like(x) for x in self.variables]


def _result_and_aux(f: Function, args: Any, kwargs: Any, has_aux: bool) -> tuple[Any, Any]:
    try:
        result = f(*args, **kwargs)
    except ValueError as error:
        if isinstance(error.__cause__, GradientError):  # NumPy has replaced our message
            raise error.__cause__.with_traceback(error.__traceback__) from None
        raise
    except TypeError as error:
        if not isinstance(error, GradientError) and (clearer := explained(error)):
            raise clearer from error
        raise
    if result is None:
        raise TypeError("the function returned None. Return the result to differentiate")
    if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
        raise TypeError(
            f"with has_aux=True, the function must return a pair (result, aux), but it returned a "
            f"{type(result).__name__}. Return both, or leave has_aux out"
        )
    return (result[0], result[1]) if has_aux else (result, None)


def value_and_grad(f: Function, argnums: Argnums = 0, *, has_aux: bool = False) -> Function:
    """A function that returns `f`'s value, which must be one number, and its gradient.

    With `has_aux`, `f` returns (value, anything else), and the result is ((value, that), gradient).

    >>> value_and_grad(lambda a, b: (a + b) * (b + 1), argnums=(0, 1))(3, 2)
    (15.0, (3.0, 8.0))
    """

    @wraps(f, updated=())
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        run = Evaluation(f, args, kwargs, argnums, has_aux)
        root = run.outputs
        if not isinstance(root, Node):
            raise TypeError(
                f"a gradient needs a function that returns one number, not a {type(root).__name__}."
                " Return the number alone, pass has_aux=True, or use autograd.jacobian"
            )
        gradient = run.shaped(run.inputs, run.pull(run.whole, [(root, checked_seed(root, None))]))
        if not has_aux:
            return run.value(), gradient
        aux = run.aux if run.as_nodes else trees.map_leaves(as_plain_data, run.aux)
        return (run.value(), aux), gradient

    return differentiated


def as_plain_data(x: Any) -> Any:
    """A node, or an array of nodes, as plain numbers. An array is copied, and the rest passes."""
    return mode.engine.as_plain(stack_nested(x) if holds_nodes(x) else x)


def grad(f: Function, argnums: Argnums = 0, *, has_aux: bool = False) -> Function:
    """A function that returns the gradient of `f` with respect to the arguments in `argnums`.

    With `has_aux`, `f` returns (value, anything else), and the result is (gradient, that).

    >>> grad(grad(lambda x: x**3))(2)
    12.0
    >>> grad(lambda x: (x * x, {"double": 2 * x}), has_aux=True)(4)
    (8.0, {'double': 8.0})
    """
    both = value_and_grad(f, argnums, has_aux=has_aux)

    @wraps(f, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, found = both(*args, **kwargs)
        return (found, value[1]) if has_aux else found

    return gradient


def vjp(f: Function, *args: Any) -> tuple[Any, Function]:
    """`f(*args)`, and a function from the result's gradient to a tuple of the arguments'.

    >>> value, pullback = vjp(lambda a, b: a * b, 3.0, 2.0)
    >>> pullback(10.0)
    (20.0, 30.0)
    """
    run = Evaluation(f, args, {}, range(len(args)))

    def pullback(seed: Any) -> Any:
        given = trees.matching(run.outputs, seed, "the seed")
        seeds = [(root, checked_seed(root, g)) for root, g in zip(run.roots, given)]
        as_nodes = mode.nested or any(_has_graph(g) for _, g in seeds)
        return run.shaped(run.inputs, run.pull(run.whole, seeds, as_nodes), as_nodes)

    return run.value(), pullback


def jvp(f: Function, args: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    """`f(*args)`, and how fast it changes as the arguments move along `tangents`: forward mode.

    >>> jvp(lambda a, b: (a + b) * (b + 1), (3, 2), (0, 1))
    (15.0, 8.0)
    """
    if not isinstance(args, tuple | list):
        raise TypeError("jvp takes tuples with one entry for each argument: jvp(f, (x,), (v,))")
    run = Evaluation(f, args, {}, range(len(args)))
    seeds = {}
    for x, t in zip(run.variables, trees.matching(run.inputs, tangents, "tangents")):
        run.as_nodes = run.as_nodes or _has_graph(t)
        seeds[x] = t = stack_nested(t) if holds_nodes(t) else as_floats(t)
        if shape_of(t) != x.shape:
            raise ValueError(
                f"a tangent has shape {shape_of(t)}, but its argument has shape {x.shape}. "
                "Make them equal"
            )
    found = push_tangents(run.roots, seeds, run.as_nodes)
    moved = [found[root] if root in found else zeros_like(root) for root in run.roots]
    return run.value(), run.shaped(run.outputs, moved)
