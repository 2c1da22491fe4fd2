"""Comparing what `.grad` holds with the true gradient."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from autograd import Node
from viz.wording.naming import Names
from viz.wording.notation import counted, listed, number

CLOSE = 1e-3
"""So a gradient filled in by hand is right if it has the four digits that pictures show."""


def _agree(stored: Any, true: Any) -> np.ndarray:
    finite = np.abs(np.nan_to_num(true, nan=0, posinf=0, neginf=0))
    rounding = 100 * np.finfo(np.result_type(true, 0.0)).eps * max(np.max(finite, initial=0), 1e-3)
    return np.isclose(stored, true, CLOSE, rounding, equal_nan=True)


def mismatches(true: Mapping[Node, Any]) -> dict[Node, str]:
    """What to say on each node whose `.grad` is not its true gradient."""
    found = {}
    for node, gradient in true.items():
        if wrong := int(np.sum(~_agree(node.grad, gradient))):
            several = f"{wrong:,} of {node.size:,} differ{'s' * (wrong == 1)}"
            found[node] = several if node.size > 1 else f"should be {number(gradient)}"
    return found


def verdict(true: Mapping[Node, Any], wrong: Mapping[Node, str], names: Names) -> str:
    """A note on the whole picture, with the likely cause where the pattern shows it."""
    if not wrong:
        return "These are the gradients that .grad holds, and each is the true one."
    which = listed([names[node] for node in list(wrong)[:3]] + ["others"] * (len(wrong) > 3))
    said = f".grad is not the true gradient in {counted(len(wrong), 'node')}: {which}."
    if not any(np.any(node.grad) for node in true):
        return f"{said} Every .grad is 0, as it is before backward()."
    leaves = [node for node, gradient in true.items() if node.op is None and np.any(gradient)]
    every = len(leaves) == len(wrong) and all(x in wrong and np.any(x.grad) for x in leaves)
    if every and (len(leaves) > 1 or _agree(leaves[0].grad, 2 * true[leaves[0]]).all()):
        return f"{said} backward() adds to each leaf's .grad, so was zero_grad() left out?"
    return said
