"""One trace of a function, from the dry run to something that can be called."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import trees
from autograd.compiler.captures import Walk, lift_arrays
from autograd.compiler.machine import Machine
from autograd.compiler.program import Program
from autograd.compiler.signatures import describe, result_builder, substitute
from autograd.compiler.snapshot import Snapshot
from autograd.compiler.tracer import Tracer, Untraceable, bare_leaf
from autograd.modes import switched
from autograd.node import Node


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
    """What is known of a function for one kind of arguments, while its captures stay as they are."""

    def __init__(self, f: Callable[..., Any], objects: list[Any], lift: bool = True) -> None:
        self.original, self.objects = f, objects
        self.variants: list[Variant] = []
        self.snapshot, self.lifted = Snapshot(), {}  # type: ignore[var-annotated]
        self.reason = ""
        """Why there will be no more variants."""
        self.f = lift_arrays(f, self.snapshot, self.lifted, {}) if lift else f
        try:
            Walk([self.f, *objects], self.snapshot)
        except Untraceable as why:
            self.reason = str(why)

    def trace(self, call: tuple[Sequence[Any], dict[str, Any]], batched: bool) -> Variant:
        """Compile the way that this call goes, or raise `Untraceable`. Nothing is left changed."""
        numbers: list[Any] = []
        arrays: list[Any] = []
        describe(call, numbers, arrays, [])
        leaves = [bare_leaf(x) for x in (*numbers, *[array.view() for array in arrays])]
        supply = iter(leaves[: len(numbers)]), iter(leaves[len(numbers) :])
        args, kwargs = trees.map_leaves(lambda x: substitute(x, *supply), call)
        tracer, results = Tracer(leaves, list(self.lifted.values())), []  # type: ignore[var-annotated]
        collecting = gc.isenabled()
        gc.disable()  # it would search the growing graph again and again, and find no cycles
        try:
            try:
                with switched(tracer=tracer, nested=True, recording=True):
                    result = self.f(*args, **kwargs)
                    result = trees.map_leaves(
                        tracer.current, _one_number(result) if batched else result
                    )
                    build_result = result_builder(result, results)
            except Exception as error:
                raise Untraceable(f"tracing it raised {type(error).__name__}: {error}") from None
            finally:
                side_effect = self.snapshot.undo()
            if side_effect:
                raise Untraceable(side_effect)
            return Variant(Program(tracer, results, batched), build_result)
        finally:
            if collecting:
                gc.enable()


def _one_number(result: Any) -> Node:
    if not isinstance(result, Node) or result.size != 1:
        raise Untraceable(f"it returns {type(result).__name__} {np.shape(result)}, not one number")
    return result
