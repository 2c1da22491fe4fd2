"""`jit`: choosing, for each call, between a compiled variant, a new trace, and running eagerly."""

from __future__ import annotations

import threading
import types
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any

import numpy as np

from autograd.compiler import fallback
from autograd.compiler.runtime import batches
from autograd.compiler.signatures import HasNodes, describe
from autograd.compiler.tracer import Untraceable
from autograd.compiler.variants import Raised, Specialisation, Variant
from autograd.graph.modes import mode, unusual
from autograd.graph.tensor import holds_nodes
from autograd.transforms import trees

MOST_VARIANTS = 8  # ways through the branches, for each kind of arguments
MOST_SIGNATURES = 64
FREE_TRACES, CALLS_PER_TRACE = 64, 64  # beyond the free ones, a trace must be earned by calls

_tracing = threading.RLock()


class Jitted:
    """A function that runs as native code when it can. See `autograd.jit`."""

    def __init__(self, f: Callable[..., Any]) -> None:
        update_wrapper(self, f, updated=())
        self.f = f
        self.reason = "it has not been called yet"
        """Why the last call ran eagerly, or "" if it did not."""
        self.traces = 0
        """How many times the function has been traced."""
        self._calls = 0
        self._integers_are_floats = False
        self._known: dict[Any, Specialisation] = {}

    @property
    def compiled(self) -> bool:
        """Whether the last call ran as native code."""
        return not self.reason

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if mode.nested or (unusual and mode.debugging):
            return self._on_nodes(args, kwargs)
        self._calls += 1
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
                return self._on_nodes(args, kwargs)
        if unusual and not mode.recording:  # under no_grad, `p -= step` means something else
            key = key, "no_grad"
        variants = self.variants(key)
        for traced_now in (False, True):
            for variant in variants:
                machine = variant.machine()
                found = machine.call(numbers, arrays)
                variant.idle.append(machine)
                if found:
                    self.reason = ""
                    return variant.build_result(*found)
            try:
                if traced_now:
                    raise Untraceable(batches.TOO_CLOSE)
                variants = [self.new_variant(key, (args, kwargs), objects, batched=False)]
            except Untraceable as why:
                obstacle = why.with_traceback(None)
                break
        # An integer is left as it is, for `range(n)`, unless the code goes on to call `n.tanh()`.
        if type(getattr(obstacle.__cause__, "obj", None)) is int and not self._integers_are_floats:
            self._integers_are_floats = True
            return self(*args, **kwargs)
        return self.eagerly(key, args, kwargs, obstacle)

    def variants(self, key: Any) -> list[Variant]:
        known = self._known.get(key)
        return known.variants if known is not None and known.snapshot.unchanged() else []

    def new_variant(self, key: Any, call: Any, objects: list[Any], batched: bool) -> Variant:
        """Trace and compile the way that this call goes, or raise `Untraceable`."""
        with _tracing:
            known = self._known.get(key)
            current = known is not None and known.snapshot.unchanged()
            spent = self.traces >= FREE_TRACES + self._calls // CALLS_PER_TRACE
            if known and known.obstacle and (current or spent):
                raise known.obstacle
            if spent:
                raise Untraceable("its shapes, integer arguments or captures change too often")
            self.traces += 1
            if not (known and current):
                known = self._remember(key, Specialisation(self.f, objects))
            while not known.obstacle:
                try:
                    known.variants = [known.trace(call, batched), *known.variants]
                except Untraceable as why:
                    if known.lifted and not known.variants:  # it may need its arrays to be real
                        known = self._remember(key, Specialisation(self.f, objects, lift=False))
                        continue
                    if known.variants or isinstance(why, Raised):
                        raise  # other calls may fare better
                    known.obstacle = type(why)(str(why))
                    raise
                if len(known.variants) == MOST_VARIANTS:
                    known.obstacle = Untraceable(f"its branches go more than {MOST_VARIANTS} ways")
                return known.variants[0]
            raise known.obstacle

    def _remember(self, key: Any, known: Specialisation) -> Specialisation:
        self._known.pop(key, None)
        self._known[key] = known
        if len(self._known) > MOST_SIGNATURES:
            del self._known[next(iter(self._known))]
        return known

    def _on_nodes(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Inside `grad`, or given nodes, the caller needs the graph itself."""
        self.reason = batches.NESTED
        if mode.nested or any(map(holds_nodes, trees.leaves([args, kwargs]))):
            args, kwargs = trees.map_leaves(fallback.as_node, (args, kwargs))
            return self.f(*args, **kwargs)
        return fallback.run_on(fallback.as_node, self.f, (args, kwargs))

    def eagerly(self, key: Any, args: Sequence[Any], kwargs: Any, why: Untraceable) -> Any:
        self.reason = str(why)
        return fallback.run(self.f, (args, kwargs), why, self._known.get(key))

    def over_batches(self, arrays: Sequence[np.ndarray], order: Any, batch_size: int) -> np.ndarray:
        """Call the function on batch after batch of rows, without returning to Python in between.

        Each row of `order` lists the row numbers for one epoch. The function must return one
        number, and the result holds it for each epoch and batch.

        >>> from autograd import jit
        >>> jit(lambda x: x.sum()).over_batches([np.arange(5.0)], [[4, 3, 2, 1, 0]], batch_size=2)
        array([[7., 3., 0.]])
        """
        results = batches.run(self, arrays, order, batch_size)
        self._calls += results.size
        return results

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...] | str:
        name = getattr(self, "__qualname__", "")
        decorated = getattr(self.f, "__globals__", {}).get(name) is self
        return name if decorated else (Jitted, (self.f,))

    def __repr__(self) -> str:
        state = "compiled" if self.compiled else f"not compiled: {self.reason}"
        return f"<jit of {getattr(self, '__name__', type(self.f).__name__)}, {state}>"


def _float_if_integer(x: Any) -> Any:
    return float(x) if type(x) is int else x
