"""The latest plans, by what they compute. A new model of a known shape then needs no planning."""

from __future__ import annotations

import pickle
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from autograd.compiler.llvm import native
from autograd.compiler.lowering import is_native
from autograd.compiler.trace import Traced

T = TypeVar("T")

MOST_PLANS, MOST_NODES, MOST_BYTES = 8, 5000, 1 << 20
_plans: OrderedDict[bytes, Any] = OrderedDict()


def description(inputs: Sequence[Traced], nodes: Sequence[Traced], *others: Any) -> bytes | None:
    """All that a plan depends on, or None if it calls Python or is too large to keep."""
    if len(nodes) > MOST_NODES or any(x.same_as is None and not is_native(x.op) for x in nodes):
        return None
    numbers = {x: (i,) for i, x in enumerate([*inputs, *nodes])}  # no constant is a tuple

    def numbered(xs: Any) -> list[Any]:
        return [numbers[x] if type(x) is Traced else x for x in xs]

    parts: list[Any] = [native.target(), *map(numbered, others)]
    for x in numbers:
        parts += x.shape, x.dtype.char, x.is_array
        if x.same_as is not None:
            parts.append(numbered([x.same_as]))
        else:
            parts.append(x.op and (x.op.name, numbered(x.inputs), x.params or None, x.compared_in))
    text = pickle.dumps(parts)
    return text if len(text) <= MOST_BYTES else None


def remembered(key: bytes | None, make: Callable[[], T]) -> T:
    if key is None:
        return make()
    _plans[key] = found = _plans.pop(key, None) or make()
    if len(_plans) > MOST_PLANS:
        _plans.popitem(last=False)
    return found
