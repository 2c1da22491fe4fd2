"""`jit`: a function with its compiled variants."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd import trees
from autograd.recording import leaf
from autograd.transforms import plain


class Jitted:
    def __init__(self, f: Any) -> None:
        self.f, self.compiled, self.reason = f, False, "there is no native back end yet"

    def __call__(self, *args: Any) -> Any:
        def wrap(x: Any) -> Any:
            return (
                leaf(x)
                if isinstance(x, float | np.ndarray) and np.result_type(x).kind == "f"
                else x
            )

        return trees.map_leaves(plain, self.f(*trees.map_leaves(wrap, args)))

    def over_batches(self, arrays: Any, order: Any, batch_size: int) -> np.ndarray:
        starts = range(0, order.shape[1], batch_size)
        return np.array(
            [
                [self(*[a[rows[i : i + batch_size]] for a in arrays]) for i in starts]
                for rows in order
            ]
        )
