"""Looking through a model's last activation to the scores behind it.

A probability that has rounded to 0 or 1 has lost what a loss needs, but the graph still holds it.
"""

from __future__ import annotations

from typing import Any

from autograd import Node
from autograd.backward.general import as_seen
from autograd.ops import elementwise, indexing, reductions, shapes
from autograd.ops.op import Op

SOFTMAX, SIGMOID, STEP = reductions.softmax_op, elementwise.sigmoid, elementwise.step

_CONVERTING = (elementwise.identity, shapes.astype_op, shapes.as_value)
_MOVING = (
    shapes.reshape_op,
    shapes.transpose_op,
    indexing.index,
    indexing.stack_op,
    indexing.concatenate_op,
)


def scores_behind(output: Any, activation: Op) -> Any:
    """The `z` for which `output` is `activation(z)`, or None if it was made some other way.

    >>> from autograd import Tensor
    >>> scores_behind(Tensor([[-1000.0]]).sigmoid()[:, 0], SIGMOID).data
    array([-1000.])
    """
    op = output.op if isinstance(output, Node) else None
    if op is activation:
        if op is SOFTMAX and output.params["axis"] != (output.ndim - 1,):
            return None
        return as_seen(output)[1][0]
    if op is None or not (op in _CONVERTING or op in _MOVING):
        return None
    # Moving entries about commutes with an activation that treats each entry alone. A softmax
    # also needs its rows kept whole.
    moved = 1 if op is indexing.index else len(output.inputs)
    if activation is SOFTMAX and not all(_keeps_rows(output, x) for x in output.inputs[:moved]):
        return None
    scores = [scores_behind(x, activation) for x in output.inputs[:moved]]
    if any(z is None for z in scores):
        return None
    return op(*scores, *output.inputs[moved:], **output.params)


def _keeps_rows(output: Any, x: Any) -> bool:
    if output.op is shapes.transpose_op or getattr(x, "shape", ())[-1:] != output.shape[-1:]:
        return False
    keys = output.params.get("keys") or [output.params.get("key", ())]
    if output.op is indexing.index:
        key = keys[0]
        return len(key) < x.ndim and all(k is not ... and getattr(k, "ndim", 0) < 2 for k in key)
    return bool(output.shape) and all(len(key) < output.ndim for key in keys)
