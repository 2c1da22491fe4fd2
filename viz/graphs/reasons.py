"""Why an array's gradient is what it is, in words, for the ops whose rule has a plain meaning."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from autograd import Node
from autograd.ops import indexing, linalg, reductions, shapes
from autograd.ops.losses import Loss, cross_entropy_op
from viz.wording.naming import Names
from viz.wording.notation import counted


def reason(node: Node, i: int, names: Names) -> str | None:
    """For the backward step from `node` to its input `i`."""
    op, out, x = node.op, names[node], names[node.inputs[i]]
    if op is indexing.write and i == 0:
        return (
            f"The entries of {x} that were overwritten get 0, and the others get {out}'s gradient"
        )
    if op is indexing.index:
        return f"The entries of {x} that were picked get {out}'s gradient, and the others get 0"
    if isinstance(op, indexing.Assembly):
        return f"{x} gets the part of {out}'s gradient at the place where it was put"
    if op in (shapes.reshape_op, shapes.transpose_op):
        return f"{out} only rearranges the entries of {x}, so its gradient is rearranged back"
    if op is reductions.sum_op:
        return f"Each entry of {x} counts once in a sum, so it gets that sum's gradient unchanged"
    if op is reductions.mean_op and node.size:
        count = np.size(node.operands[0]) // node.size
        return f"A mean of {counted(count, 'entry', 'entries')} shares its gradient equally"
    if op is cross_entropy_op and i == 0:
        return f"The slope of −ln {x} is −1 / {x}, and only a class with a target above 0 gets it"
    if op is linalg.matmul:
        return f"Each entry of {x} gets a sum of {out}'s gradients × what it multiplied"
    return None


def p_minus_y(node: Node, names: Names, gradients: Mapping[Node, object]) -> str | None:
    """What a softmax or sigmoid passes back, if the root is the cross-entropy of its output."""
    root = names.root
    loss = root.op
    if not isinstance(loss, Loss) or root.inputs[0] is not node or node.op is not loss.activation:
        return None
    target, y, axis = root.inputs[1], root.operands[1], root.params["axis"]
    if getattr(target, "op", None) or not root.params["mean"] or gradients[root] != 1:
        return None
    if axis and not (node.params["axis"] == axis and np.allclose(np.sum(y, axis), 1)):
        return None
    name = names[target] if isinstance(target, Node) else names.of_array(root, 1)
    count = node.size // (node.shape[-1] if axis else 1)
    return f"{names[node]} − {name}" if count == 1 else f"({names[node]} − {name}) / {count}"
