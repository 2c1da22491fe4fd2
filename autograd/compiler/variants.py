"""One trace of a function, from the dry run to something that can be called."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import is_
from typing import Any

import numpy as np

from autograd.compiler.captures.lifting import lift_arrays
from autograd.compiler.captures.snapshot import Snapshot
from autograd.compiler.captures.walk import Walk
from autograd.compiler.program import Program
from autograd.compiler.runtime.machine import Machine
from autograd.compiler.signatures import describe, result_builder, substitute
from autograd.compiler.tracer import NeedsArrays, Tracer, Untraceable, bare_leaf
from autograd.graph.modes import collector_paused, switched
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor
from autograd.transforms import trees
from autograd.transforms.derivatives import plain

Call = tuple[Sequence[Any], dict[str, Any]]
_ONLY_ON_NODES = {*dir(Tensor), "gradients", "unroll", "find_nan"} - set(dir(np.ndarray)) | {"data"}


class Raised(NeedsArrays):
    """The function raised an error as it was traced. Another call may not."""


class Variant:
    """The program for one way through a function's branches."""

    def __init__(self, program: Program, build_result: Callable[[Any, Any], Any]) -> None:
        self.program, self.build_result = program, build_result
        self.idle: list[Machine] = []

    def machine(self) -> Machine:
        """A machine that no other thread is using. Put it back in `idle` afterwards."""
        try:
            return self.idle.pop()
        except IndexError:
            return Machine(self.program)


class Specialisation:
    """What is known of a function for one kind of arguments, until its captures change."""

    def __init__(self, f: Callable[..., Any], objects: list[Any], lift: bool = True) -> None:
        self.variants: list[Variant] = []
        self.snapshot, self.objects = Snapshot(), objects  # held, since the key has their ids
        self.original = f
        self.lifted: dict[int, Node] = {}
        self.f = lift_arrays(f, self.snapshot, self.lifted, {}) if lift else f
        walk = Walk([self.f, *objects], self.snapshot)
        self.obstacle = Untraceable(walk.reason) if walk.reason else None
        """Why there will be no more variants."""
        self.needs_nodes = bool(walk.names & _ONLY_ON_NODES)
        """Whether it may use `x.tanh()` or the like. If not, it runs eagerly on plain arrays."""
        self.proven: set[Any] = set()
        """The forms of arguments on which it has run eagerly without complaint."""

    def trace(self, call: Call, batched: bool) -> Variant:
        """Compile the way that this call goes, or raise `Untraceable`. Nothing is left changed."""
        with collector_paused():
            tracer, result = self._dry_run(call)
            if self.lifted:
                self._compare_with_real_arrays(call, tracer, result)
            results: list[Node] = []
            with switched(tracer=tracer, recording=True):
                build_result = result_builder(_one_number(result) if batched else result, results)
            return Variant(Program(tracer, results, batched), build_result)

    def _dry_run(self, call: Call) -> tuple[Tracer, Any]:
        numbers: list[Any] = []
        arrays: list[Any] = []
        describe(call, numbers, arrays, [])
        leaves = [bare_leaf(x) for x in (*numbers, *[array.view() for array in arrays])]
        supply = iter(leaves[: len(numbers)]), iter(leaves[len(numbers) :])
        args, kwargs = trees.map_leaves(lambda x: substitute(x, *supply), call)
        tracer = Tracer(leaves, list(self.lifted.values()))
        states = self.snapshot.generator_states()
        given = trees.leaves([args, kwargs]), trees.paths([args, kwargs], "")
        try:
            with switched(tracer=tracer, nested=True):
                result = trees.map_leaves(tracer.current, self.f(*args, **kwargs))
        except Exception as error:
            raise Raised(f"tracing it raised {type(error).__name__}: {error}") from error
        finally:
            side_effect = self.snapshot.undo(states)
        if side_effect:
            raise Untraceable(side_effect)
        same_leaves = all(map(is_, given[0], trees.leaves([args, kwargs])))
        if not same_leaves or given[1] != trees.paths([args, kwargs], ""):
            raise NeedsArrays("it changes a list or a dict that it was given")
        self._refuse_aliases(tracer)
        return tracer, result

    def _compare_with_real_arrays(self, call: Call, *lifted: Any) -> None:
        """Code such as `isinstance(A, np.ndarray)` can tell a lifted array from the real one."""
        try:
            real = Specialisation(self.original, self.objects, lift=False)._dry_run(call)
        except Untraceable:
            return  # as when it looks up rows of a real array at traced indices
        effects = [
            [np.asarray(plain(x)) for x in trees.leaves([result, [*tracer.written.values()]])]
            for tracer, result in (lifted, real)
        ]
        if len(effects[0]) != len(effects[1]) or not all(map(_agree, *effects)):
            raise Untraceable("it treats captured arrays and Tensors differently")

    def _refuse_aliases(self, tracer: Tracer) -> None:
        held = [*self.snapshot.arrays(), *[x._data for x in self.lifted.values()]]
        for node, name in tracer.written:
            array = getattr(node, name)
            if isinstance(array, np.ndarray) and any(array is x or array is x.base for x in held):
                raise Untraceable("it changes a node whose array it also holds under another name")


def _agree(x: np.ndarray, y: np.ndarray) -> bool:
    if (x.shape, x.dtype) != (y.shape, y.dtype) or x.dtype.kind != "f":
        return x.dtype == y.dtype and np.array_equal(x, y)
    return np.allclose(x, y, 1000 * np.finfo(x.dtype).eps, 0, equal_nan=True)


def _one_number(result: Any) -> Node:
    if not isinstance(result, Node) or result.size != 1:
        raise Untraceable(f"it returns {type(result).__name__} {np.shape(result)}, not one number")
    return result
