"""The tensor back end's intermediate form: a graph of maps, reductions, views and writes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.compiler import strided
from autograd.compiler.plan import Place, constant_place
from autograd.compiler.strided import Shape, Strided

LONG_SUM = 8192  # past this, float32 sums lose digits that NumPy's pairwise sums keep


class Expression:
    """One array in the program. `kind` says how it is computed:

    - stored: it is at `place` already (an input or a constant)
    - literal: the number `detail`, written into the code
    - map: the elementwise op `detail` on `args`, which broadcast to `shape`
    - take: the entries of args[0] at the flat positions args[1]
    - reduce: args[0] combined by the op detail[0] along the axes detail[1]
    - view: the `Strided` view `detail` of args[0]
    - blank: fresh memory
    - put: args[0], after args[1] is written or added at a view, or at the flat positions args[2]
    - call: what the Python function `detail` makes of `args`
    - check: nothing, but the program stops unless args[0] is true

    Flat positions that are broadcast along the last axis are each the start of a row.
    """

    __slots__ = ("args", "detail", "dtype", "kind", "place", "row_major", "shape")

    def __init__(
        self,
        kind: str,
        dtype: np.dtype,
        shape: Shape,
        args: Sequence[Expression] = (),
        detail: Any = None,
    ) -> None:
        self.kind, self.dtype, self.shape, self.args, self.detail = kind, dtype, shape, args, detail
        self.place: Any = None
        self.row_major = kind in ("stored", "call")
        """Whether its entries must lie in NumPy's order. If not, its kernel chooses."""

    def keep_in_order(self) -> None:
        x = self
        while x.kind == "put" and not x.row_major:  # each writes in the memory of the one before
            x.row_major, x = True, x.args[0]
        x.row_major = True


class Builder:
    """Makes expressions, in an order in which they can be computed, and each only once."""

    def __init__(self) -> None:
        self.made: dict[Any, Expression] = {}

    def _make(
        self, kind: str, dtype: np.dtype, shape: Shape, args: Any = (), detail: Any = None
    ) -> Expression:
        key = (kind, dtype, shape, tuple(args), detail)
        if key not in self.made:
            self.made[key] = Expression(kind, dtype, shape, args, detail)
        return self.made[key]

    def stored(self, place: Place, key: Any = None) -> Expression:
        x = self._make("stored", place.dtype, place.shape, detail=key or object())
        x.place = x.place or place
        return x

    def constant(self, x: Any, dtype: np.dtype) -> Expression:
        with np.errstate(all="ignore"):
            array = np.asarray(x).astype(dtype)
        if (
            array.size
            and array.ndim
            and array.tobytes() == array.ravel()[:1].tobytes() * array.size
        ):
            return self.map("copy", dtype, array.shape, self.constant(array.flat[0], dtype))
        if array.ndim:
            return self.stored(constant_place(array))
        # Other numbers stay out of the code, so that a new learning rate needs no new kernels.
        if dtype.kind != "f" or str(array) in ("0.0", "1.0", "-1.0", "2.0", "0.5", "inf", "-inf"):
            return self._make("literal", dtype, (), detail=array.item())
        return self.stored(constant_place(array), key=array.tobytes())

    def map(self, name: str, dtype: np.dtype, shape: Shape, *args: Expression) -> Expression:
        args = tuple(x.args[0] if (x.kind, x.detail) == ("map", "copy") else x for x in args)
        if name == "where" and args[0].kind == "literal":
            chosen = args[1] if args[0].detail else args[2]
            return chosen if chosen.shape == shape else self.map("copy", dtype, shape, chosen)
        if name == "multiply":
            for x, other in (args, args[::-1]):
                if (other.kind, other.detail) == ("literal", 1) and x.shape in (shape, ()):
                    return x if x.shape == shape else self.map("copy", dtype, shape, x)
                if x.shape == other.shape and _is_one_piece(x) and _is_mask(other):
                    return self._masked(x, other)
        return self._make("map", dtype, shape, args, name)

    def _masked(self, put: Expression, mask: Expression) -> Expression:
        """Mask a piece before it is put in its place, and save a pass over the whole array.

        That is what a ReLU's gradient does to a pooling's.
        """
        (view, _), test = put.detail, mask.args[0]
        sides = [self.view(x, view) if x.shape else x for x in test.args]
        test = self.map(test.detail, test.dtype, view.shape, *sides)
        mask = self.map("cast", mask.dtype, view.shape, test)
        piece = self.map("multiply", put.dtype, view.shape, put.args[1], mask)
        return self.assemble(put.shape, put.dtype, [(view, piece)], add=True)

    def copy(self, x: Expression) -> Expression:
        return self._make("map", x.dtype, x.shape, (x,), "copy")

    def fresh_copy(self, x: Expression) -> Expression:
        """A copy that nothing else refers to."""
        copy = self.made[object()] = Expression("map", x.dtype, x.shape, (x,), "copy")
        return copy

    def view(self, x: Expression, view: Strided) -> Expression:
        if x.kind == "view":
            x, view = x.args[0], x.detail.then(view)
        if x.kind == "map" and x.detail == "copy" and not x.args[0].shape:
            x = x.args[0]
        if not x.shape:
            return self.map("copy", x.dtype, view.shape, x) if view.shape else x
        if view == strided.whole(x.shape):
            return x
        return self._make("view", x.dtype, view.shape, (x,), view)

    def _in_order(self, x: Expression) -> Expression:
        x = self.copy(x) if x.kind in ("view", "literal") else x
        x.keep_in_order()
        return x

    def reshape(self, x: Expression, shape: Shape) -> Expression:
        if x.shape == shape:
            return x
        if x.kind == "view" and x.detail == strided.reshaped(x.args[0].shape, x.shape):
            return self.reshape(x.args[0], shape)
        if not strided.same_order(x.shape, shape):
            x = self._in_order(x)
        return self.view(x, strided.reshaped(x.shape, shape))

    def reduce(self, name: str, x: Expression, axes: Shape, shape: Shape) -> Expression:
        count = math.prod([x.shape[axis] for axis in axes])
        if count == 0:
            return self.constant(np.full(shape, name == "multiply"), x.dtype)
        if count == 1:
            return self.reshape(x, shape)
        pairwise = len(x.shape) - 1 in axes and math.prod(shape) == max(shape, default=1)
        if name == "add" and pairwise and count > LONG_SUM and x.dtype == np.float32:
            wide = self.reduce(name, self.map("cast", np.dtype(float), x.shape, x), axes, shape)
            return self.map("cast", x.dtype, shape, wide)
        return self._make("reduce", x.dtype, shape, (x,), (name, axes))

    def take(self, x: Expression, positions: Expression, shape: Shape) -> Expression:
        return self._make("take", x.dtype, shape, (self._in_order(x), positions))

    def assemble(
        self, shape: Shape, dtype: np.dtype, pieces: Sequence[Any], add: bool
    ) -> Expression:
        whole = self._make("blank", dtype, shape, detail=object())
        views = [where for where, _ in pieces if isinstance(where, Strided)]
        alone = len(views) == len(pieces) == 1 and not any(views[0].overlapping())
        if add and not (alone and math.prod(views[0].shape) == math.prod(shape)):
            zero, everywhere = self.constant(0, dtype), strided.whole(shape)
            whole = self._make("put", dtype, shape, (whole, zero), (everywhere, False))
        for where, piece in pieces:
            if isinstance(where, Expression):
                whole = self._make("put", dtype, shape, (whole, piece, where), (None, add))
            else:
                whole = self._make("put", dtype, shape, (whole, piece), (where, add and not alone))
        if len(views) < len(pieces):
            whole.keep_in_order()
        return whole

    def call(self, function: Any, dtype: np.dtype, shape: Shape, *args: Expression) -> Expression:
        args = tuple(self.copy(x) if x.kind == "literal" else x for x in args)
        return self._make("call", dtype, shape, args, function)

    def check(self, condition: Expression) -> Expression:
        return self._make("check", condition.dtype, (), (condition,))


def is_first_write(put: Expression) -> bool:
    """Whether the array that it writes to holds nothing yet, or 0 everywhere."""
    before = put.args[0]
    if before.kind == "put" and before.detail[0] == strided.whole(before.shape):
        is_zero = (before.args[1].kind, before.args[1].detail) == ("literal", 0)
        before = before.args[0] if is_zero else before
    return before.kind == "blank"


def _is_one_piece(x: Expression) -> bool:
    written = x.kind == "put" and x.detail[0] is not None and not x.detail[1]
    return written and is_first_write(x)


def _is_mask(x: Expression) -> bool:
    """Whether it is a comparison of arrays of its own shape, or of one with a number, as 0 or 1."""
    if (x.kind, x.detail) != ("map", "cast") or x.args[0].detail not in ("greater", "less"):
        return False
    return all(side.shape in ((), x.shape) for side in x.args[0].args)
