"""`jit`: choosing, for each call, between a compiled variant, a new trace, and running eagerly."""

from __future__ import annotations

import time
import types
import warnings
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any

import numpy as np

from autograd.compiler import callers, fallback
from autograd.compiler.attempts import Specialisation
from autograd.compiler.explaining import explain
from autograd.compiler.fallback import Arguments
from autograd.compiler.runtime import batches, threads
from autograd.compiler.signatures import HasNodes, describe
from autograd.compiler.trace import Untraceable
from autograd.compiler.tracer import one_at_a_time
from autograd.compiler.variants import RealRun, Variant
from autograd.engine import Engine
from autograd.errors import EagerWarning
from autograd.graph.conversion import holds_nodes
from autograd.graph.modes import collector_paused, mode
from autograd.transforms import trees

MOST_SIGNATURES = 64
FREE_ATTEMPTS = 10
"""One more is allowed after 8 calls that run compiled code, or after 256 that do not."""
WORTH_A_WARNING = 1.0
"""Seconds spent in eager calls."""
NESTED = "it was called on nodes, inside another transform, or under debug()"
TOO_CLOSE = "rounding decides a condition, or it asks whether two arrays are the same object"


class Jitted:
    """A function that runs as native code when it can. See `autograd.jit`."""

    def __init__(self, f: Callable[..., Any]) -> None:
        update_wrapper(self, f, updated=())
        self.f = f
        self.reason = "it has not been called yet"
        """Why the last call ran eagerly, or "" if it did not."""
        self.traces = 0
        """How many times the function has been traced."""
        self.latest: Variant | None = None
        """The variant that ran last."""
        self.last_trace = ""
        """Why the latest trace was needed."""
        self.native_calls = self._other_calls = self._attempts = 0
        self._eager_seconds = 0.0
        self._integers_are_floats = False
        self._known: dict[Any, Specialisation] = {}

    @property
    def compiled(self) -> bool:
        """Whether the last call ran as native code."""
        return not self.reason

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if mode.nested or type(mode.engine) is not Engine:
            return self._as_part_of_a_graph((args, kwargs))
        numbers: Any = args  # the quick case: all the arguments are floats
        arrays: Any = ()
        key: Any = len(args)
        for x in args:
            if type(x) is not float:
                key = None
                break
        objects: list[Any] = []
        if key is None or kwargs:
            numbers, arrays = [], []
            if self._integers_are_floats:
                args, kwargs = trees.map_leaves(_float_if_integer, (args, kwargs))
            try:
                key = (
                    describe((args, kwargs) if kwargs else args, numbers, arrays, objects),
                    not kwargs,
                )
            except HasNodes:
                return self._as_part_of_a_graph((args, kwargs))
        if not mode.recording:  # under no_grad, `p -= step` means something else
            key = key, "no_grad", bool(mode.read_only_before)
        known = self._known.get(key)
        for variant in known.variants if known else ():
            if not variant.snapshot.change() and (found := self._run(variant, numbers, arrays)):
                return variant.build_result(*found)

        def run_new(variant: Variant) -> Any:
            found = self._run(variant, numbers, arrays)
            return found and [variant.build_result(*found)]

        try:
            return self.uncovered(key, (args, kwargs), objects, run_new, batched=False)
        except AttributeError as error:
            # An integer is left as it is, for `range(n)`, unless the code goes on to call n.tanh().
            if self._integers_are_floats or type(error.obj) is not int:
                raise
            if not fallback.asks_for_a_node(error):
                raise
        self._integers_are_floats = True
        return self(*args, **kwargs)

    def again(self, variant: Variant, *arrays: np.ndarray) -> Any:
        """Call one variant on arrays like those that it ran on. None if it no longer holds."""
        found = not variant.snapshot.change() and self._run(variant, (), arrays)
        return variant.build_result(*found) if found else None

    def _run(self, variant: Variant, numbers: Any, arrays: Any) -> Any:
        if variant.others is not None and len({*map(id, arrays)} - variant.others) < len(arrays):
            return None
        if variant.strides is not None and [x.strides for x in arrays] != variant.strides:
            return None
        machine = variant.machine()
        found = machine.call(numbers, arrays)
        variant.idle.append(machine)
        if found:
            self.reason, self.latest = "", variant
            self.native_calls += 1
        return found

    def variants(self, key: Any) -> list[Variant]:
        known = self._known.get(key)
        return [x for x in known.variants if not x.snapshot.change()] if known else []

    def uncovered(
        self,
        key: Any,
        call: Arguments,
        objects: list[Any],
        run_new: Callable[..., Any],
        batched: bool,
    ) -> Any:
        """Answer a call that no variant covers, by a new one if it can be made, or else eagerly.

        `run_new` runs a variant on this call. It gives the result in a list, or None if it failed.
        """
        if mode.nested or type(mode.engine) is not Engine:
            self.reason = NESTED
            return fallback.run_either_way(self.f, call, on_nodes=False)
        self._other_calls += 1
        with one_at_a_time:
            known, cause = self._specialisation(key, call, objects)
            earned = FREE_ATTEMPTS + self.native_calls // 8 + self._other_calls // 256
            why = known.why_not_try()
            if not why and self._attempts >= earned:
                why = known.obstacle or "its shapes, integer arguments or captures change too often"
            if not why:
                self._attempts += 1
                self._known[key] = known
                if len(self._known) > MOST_SIGNATURES:
                    del self._known[next(iter(self._known))]
                with collector_paused(), threads.one_blas_thread():
                    return self._attempt(known, cause, call, run_new, batched)
        self.reason, start = why, time.perf_counter()
        result = fallback.run_either_way(self.f, call, known.on_nodes)
        self._note_eager_time(time.perf_counter() - start)
        return result

    def _note_eager_time(self, seconds: float) -> None:
        before, self._eager_seconds = self._eager_seconds, self._eager_seconds + seconds
        if before < WORTH_A_WARNING <= self._eager_seconds:
            warnings.warn(
                f"{self._name()} is running eagerly, which may be many times slower, because "
                f"{self.reason}. docs/jit.md says what compiles. To run it eagerly without this "
                "warning, pass jit=False, or remove autograd.jit",
                EagerWarning,
                stacklevel=callers.users_stack_level(),
            )

    def _specialisation(
        self, key: Any, call: Arguments, objects: list[Any]
    ) -> tuple[Specialisation, str]:
        """What is known for this kind of arguments, and why none of it served."""
        if known := self._known.get(key):
            change = known.drop_stale()
            return known, f"{change} changed" if change else "a guard failed"
        cause = "the arguments had new shapes, dtypes or constants" if self._known else ""
        known = Specialisation(objects, fallback.surely_needs_nodes(self.f, call))
        return known, cause

    def _attempt(
        self, known: Specialisation, cause: str, call: Arguments, run_new: Any, batched: bool
    ) -> Any:
        run = self._real_run(known, call)
        why = run.obstacle
        if not why:
            self.traces += 1
            self.last_trace = cause if self.latest else "it was the first call"
            run.take_back()
            try:
                variant = run.compile(batched, known.holders)
                # Native code answers even this call, so that all calls round in the same way.
                if found := run_new(variant):
                    known.succeeded(variant)
                    return found[0]
                why = TOO_CLOSE
            except Untraceable as obstacle:
                why = str(obstacle)
            run.put_back()
        known.failed(run, why)
        self.reason = why
        return run.result

    def _real_run(self, known: Specialisation, call: Arguments) -> RealRun:
        """On plain data if that works, as it does for NumPy code, and otherwise on nodes."""
        needs_nodes = fallback.surely_needs_nodes(self.f, call)
        run = RealRun(self.f, call, known.objects, on_nodes=needs_nodes)
        if run.error is None:
            return run
        wants_nodes = fallback.asks_for_a_node(run.error)
        may_want_them = not (run.obstacle or isinstance(run.error, ArithmeticError))
        if not needs_nodes and (wants_nodes or may_want_them):
            run.take_back()
            second = RealRun(self.f, call, known.objects, on_nodes=True)
            if second.error is None:
                return second
            if wants_nodes:
                run = second
            else:
                second.take_back()
                run.put_back()
        self.reason = "it raised an error"
        raise run.error  # type: ignore[misc]

    def _as_part_of_a_graph(self, call: Arguments) -> Any:
        """Inside `grad`, or given nodes, the caller needs the graph itself."""
        self.reason = NESTED
        if mode.nested or not all(map(mode.engine.is_plain, trees.leaves(call))):
            return fallback.run(self.f, call, on_nodes=True)
        if mode.engine.watch is None and any(map(holds_nodes, trees.leaves(call))):
            return trees.map_leaves(mode.engine.as_plain, fallback.run(self.f, call, False))
        return fallback.run_either_way(self.f, call, on_nodes=mode.engine.watch is not None)

    def explain(self) -> str:
        """The program that ran last: its kernels, its calls to Python, its guards and its cause.

        >>> from autograd import jit
        >>> fast = jit(lambda x: np.exp(2 * x).sum())
        >>> _ = fast(np.ones(100))
        >>> print(fast.explain())  # doctest: +ELLIPSIS
        <lambda> is compiled to 1 kernel and 0 calls back to Python.
        ...
        1. A kernel over one number
             t1 = multiply(2, argument0)                      100
             t2 = exp(t1)                                     100
             t3 = sum(t2, axis=(0,))                          one number, stored
        ...
        """
        return explain(self._name(), self.latest, self.reason, self.last_trace)

    def _name(self) -> str:
        return getattr(self, "__name__", type(self.f).__name__)

    def over_batches(self, arrays: Sequence[np.ndarray], order: Any, batch_size: int) -> np.ndarray:
        """Call the function on batch after batch of rows, without returning to Python in between.

        Each row of `order` lists the row numbers for one epoch. The function must return one
        number, and the result holds it for each epoch and batch.

        >>> from autograd import jit
        >>> jit(lambda x: x.sum()).over_batches([np.arange(5.0)], [[4, 3, 2, 1, 0]], batch_size=2)
        array([[7., 3., 0.]])
        """
        return batches.run(self, arrays, order, batch_size)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...] | str:
        name = getattr(self, "__qualname__", "")
        decorated = getattr(self.f, "__globals__", {}).get(name) is self
        return name if decorated else (Jitted, (self.f,))

    def __repr__(self) -> str:
        state = "compiled" if self.compiled else f"not compiled: {self.reason}"
        return f"<jit of {self._name()}, {state}>"


def _float_if_integer(x: Any) -> Any:
    return float(x) if type(x) is int else x
