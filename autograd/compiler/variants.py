"""One trace of a function, from the dry run to something that can be called."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograd import trees
from autograd.compiler.captures import Walk
from autograd.compiler.lifting import lift_arrays
from autograd.compiler.machine import Machine
from autograd.compiler.program import Program
from autograd.compiler.signatures import describe, result_builder, substitute
from autograd.compiler.snapshot import Snapshot
from autograd.compiler.tracer import NeedsArrays, Tracer, Untraceable, bare_leaf
from autograd.modes import switched
from autograd.node import Node
from autograd.tensor import Tensor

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
        self.lifted: dict[int, Node] = {}
        self.f = lift_arrays(f, self.snapshot, self.lifted, {}) if lift else f
        walk = Walk([self.f, *objects], self.snapshot)
        self.obstacle = Untraceable(walk.reason) if walk.reason else None
        """Why there will be no more variants."""
        self.needs_nodes = bool(walk.names & _ONLY_ON_NODES)
        """Whether it may use `x.tanh()` or the like. If not, it runs eagerly on plain arrays."""

    def trace(self, call: tuple[Sequence[Any], dict[str, Any]], batched: bool) -> Variant:
        """Compile the way that this call goes, or raise `Untraceable`. Nothing is left changed."""
        numbers: list[Any] = []
        arrays: list[Any] = []
        describe(call, numbers, arrays, [])
        leaves = [bare_leaf(x) for x in (*numbers, *[array.view() for array in arrays])]
        supply = iter(leaves[: len(numbers)]), iter(leaves[len(numbers) :])
        args, kwargs = trees.map_leaves(lambda x: substitute(x, *supply), call)
        tracer, states = (
            Tracer(leaves, list(self.lifted.values())),
            self.snapshot.generator_states(),
        )
        results: list[Node] = []
        with _no_collection():
            try:
                with switched(tracer=tracer, nested=True, recording=True):
                    result = self.f(*args, **kwargs)
                    result = trees.map_leaves(
                        tracer.current, _one_number(result) if batched else result
                    )
                    build_result = result_builder(result, results)
            except Exception as error:
                raise Raised(f"tracing it raised {type(error).__name__}: {error}") from None
            finally:
                side_effect = self.snapshot.undo(states)
            if side_effect:
                raise Untraceable(side_effect)
            self._refuse_aliases(tracer)
            return Variant(Program(tracer, results, batched), build_result)

    def _refuse_aliases(self, tracer: Tracer) -> None:
        held = [*self.snapshot.arrays(), *[x._data for x in self.lifted.values()]]
        for node, name in tracer.written:
            array = getattr(node, name)
            if isinstance(array, np.ndarray) and any(array is x or array is x.base for x in held):
                raise Untraceable("it changes a node whose array it also holds under another name")


@contextmanager
def _no_collection() -> Iterator[None]:
    """The garbage collector would search the growing graph again and again, and find no cycles."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _one_number(result: Any) -> Node:
    if not isinstance(result, Node) or result.size != 1:
        raise Untraceable(f"it returns {type(result).__name__} {np.shape(result)}, not one number")
    return result
