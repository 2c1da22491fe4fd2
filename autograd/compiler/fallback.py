"""Running a function eagerly, on whichever it needs: nodes, or the arguments as they came."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.captures.snapshot import Snapshot
from autograd.compiler.captures.walk import Walk
from autograd.compiler.tracer import NeedsArrays, Untraceable
from autograd.compiler.variants import Call, Specialisation
from autograd.errors import GradientError
from autograd.graph.recording import leaf
from autograd.graph.tensor import holds_nodes, stack_nested
from autograd.ops.op import quietly
from autograd.transforms import trees
from autograd.transforms.derivatives import plain

Conversion = Callable[[Any], Any] | None


def run(f: Callable[..., Any], call: Call, why: Untraceable, known: Specialisation | None) -> Any:
    needs_arrays = isinstance(why, NeedsArrays)
    if known is None:
        return run_on(as_node, f, call)
    on_nodes = as_node if known.needs_nodes else _number_as_node  # plain arrays are quicker
    first, second = (None, on_nodes) if needs_arrays else (on_nodes, None)
    if first in known.proven:
        return run_on(first, f, call)
    # Only trying will tell, so be ready to take back whatever a failed try has done. What libraries
    # have done meanwhile, such as importing and caching, is their own affair.
    before = Snapshot()
    Walk([f, call], before, own_only=True)
    states = before.generator_states()
    wrong_form = AttributeError if needs_arrays else GradientError
    try:
        result = run_on(first, f, call)
    except wrong_form:
        before.undo(states)
    else:
        known.proven.add(first)
        return result
    return run_on(second, f, call)


@quietly
def run_on(convert: Conversion, f: Callable[..., Any], call: Call) -> Any:
    args, kwargs = trees.map_leaves(convert, call) if convert else call
    return trees.map_leaves(_as_plain, f(*args, **kwargs))


def as_node(x: Any) -> Any:
    floats = isinstance(x, float | np.floating) or (type(x) is np.ndarray and x.dtype.kind == "f")
    return leaf(x) if floats else x


def _number_as_node(x: Any) -> Any:
    return leaf(x) if isinstance(x, float) else x


def _as_plain(x: Any) -> Any:
    return plain(stack_nested(x) if holds_nodes(x) else x)
