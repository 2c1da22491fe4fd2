"""Looking at a graph of Tensors one number at a time, under the names that the Tensors had."""

from __future__ import annotations

import numpy as np

from autograd import Node, stack
from autograd.debugging.unrolling import unroll_all
from autograd.graph.order import forward_order
from viz.wording.naming import Names


def unrolled(names: Names) -> dict[Node, np.ndarray]:
    """The Values that stand for each node. `names` moves over to them, and gets their root."""
    given = {x: name for x in forward_order(names.root) if (name := names.given(x))}
    scalars = unroll_all(names.root, given)
    for node, path in list(names.paths.items()):
        for place, x in np.ndenumerate(scalars[node]) if node in scalars else ():
            names.known[x] = x.label
            names.paths[x] = path + f"[{','.join(map(str, place))}]" * bool(place)
            if node in names.layers:
                names.layers[x] = names.layers[node]
    results = scalars[names.root]
    names.root = results.item() if results.size == 1 else stack(results.tolist())
    return scalars
