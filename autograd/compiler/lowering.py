"""From traced nodes to the few operations that the back ends have.

A back end offers a builder with `constant`, `map`, `view`, `reshape`, `reduce`, `take`, `assemble`
and `call`. Ops that are not listed here have been traced down to ones that are.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from autograd.compiler import strided
from autograd.compiler.llvm.arithmetic import ON_FLOATS, ON_INTEGERS
from autograd.compiler.llvm.assembly import BOOL, FLOAT
from autograd.compiler.plan import PythonCall
from autograd.compiler.positions import flat_positions
from autograd.compiler.trace import Traced
from autograd.ops import linalg, shapes
from autograd.ops.decompositions import cholesky
from autograd.ops.indexing import is_basic
from autograd.ops.op import BUILT_IN, Op, shape_of

_CASTS = {"identity", "detach", "astype", "as_value", "convert", "broadcast_to"}
REDUCTIONS = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}
_TESTS = {"any": "maximum", "all": "minimum"}
_OTHERS = {
    "reshape", "transpose", "diagonal", "index", "scatter", "stack", "concatenate", "write",
    "matmul", "einsum", "windows", "overlap_add",
}  # fmt: skip
_NATIVE = {
    BUILT_IN[name] for name in (*ON_FLOATS, *ON_INTEGERS, *_CASTS, *REDUCTIONS, *_TESTS, *_OTHERS)
}
ARITHMETIC = {BUILT_IN[name] for name in ("add", "subtract", "multiply", "divide")}
# A matrix product beyond this goes to NumPy's BLAS, which blocks for every level of cache.
# A program that calls Python has no threads of its own, so it sends smaller ones too.
LARGEST_PRODUCT, LARGEST_ON_ONE_THREAD = 1 << 28, 1 << 22

is_native = _NATIVE.__contains__


class Lowering:
    def __init__(self, builder: Any, inputs: dict[Traced, Any]) -> None:
        self.b, self.lowered = builder, inputs
        self.guards: list[Any] = []
        self.inverses: dict[Traced, Traced] = {}
        self.largest = LARGEST_PRODUCT

    def run(self, nodes: Sequence[Traced]) -> None:
        lowered, b = self.lowered, self.b
        scalar = getattr(b, "scalar", None)
        self.inverses = {x.inputs[0]: x for x in nodes if x.op is linalg.inv}
        if not all(x.same_as is not None or is_native(x.op) for x in nodes):
            self.largest = LARGEST_ON_ONE_THREAD
        for node in nodes:
            if node.op is None or node.same_as is not None:
                lowered[node] = self.cast(node.same_as, node.dtype)
            elif scalar and not node.is_array and node.op in ARITHMETIC:
                # Most of a large scalar graph is this, and none of it needs a cast.
                x, y = node.inputs
                x = lowered[x] if type(x) is Traced else b.number(x)
                y = lowered[y] if type(y) is Traced else b.number(y)
                lowered[node] = scalar(node.op.name, x, y)
            else:
                lowered[node] = self._lower(node, node.op)

    def cast(self, x: Any, dtype: np.dtype) -> Any:
        """A node or a constant as the builder's own kind of thing."""
        if not isinstance(x, Traced):
            return self.b.constant(x, dtype)
        if x.dtype == dtype:
            return self.lowered[x]
        return self.b.map("cast", dtype, x.shape, self.lowered[x])

    def require(self, node: Traced, truth: bool) -> None:
        test = self.b.reshape(self.cast(node, BOOL), ())
        self.guards.append(test if truth else self.b.map("not", BOOL, (), test))

    def _lower(self, node: Any, op: Op) -> Any:
        name, x, dtype, b = op.name, node.inputs[0], node.dtype, self.b
        if not is_native(op):
            return (op is linalg.solve_op and self._by_inverse(node)) or self._call(node)
        if name in _CASTS:
            same = shape_of(x) == node.shape
            return (
                self.cast(x, dtype)
                if same
                else b.map("copy", dtype, node.shape, self.cast(x, dtype))
            )
        if op.elementwise:
            return self._elementwise(node)
        if name == "reshape":
            return b.reshape(self.cast(x, dtype), node.shape)
        if name == "transpose":
            return b.view(self.cast(x, dtype), strided.picked(x.shape, node.params["axes"]))
        if name == "windows":
            return b.view(self.cast(x, dtype), strided.windows(x.shape, **node.params))
        if name == "overlap_add":
            how = {name: node.params[name] for name in ("axis", "size", "step")}
            piece = strided.windows(node.shape, **how), self.cast(x, dtype)
            return b.assemble(node.shape, dtype, [piece], add=True)
        if name == "diagonal":
            return b.view(self.cast(x, dtype), strided.diagonal(x.shape, **node.params))
        if name == "index":
            return self._index(node, node.params["key"])
        if "keys" in node.params:
            return self._assemble(node)
        if name in _TESTS:
            return self._test(node)
        if dtype.kind != "f":
            return self._call(node)
        if name in REDUCTIONS:
            return b.reduce(REDUCTIONS[name], self.cast(x, dtype), node.params["axis"], node.shape)
        return self._product(node)

    def _elementwise(self, node: Any) -> Any:
        name, inputs, dtype = node.op.name, node.inputs, node.dtype
        common = dtype
        if node.op.discrete:
            common = node.compared_in
            common = FLOAT if not node.is_array and common != BOOL else common
        if name not in (ON_FLOATS if common.kind == "f" else ON_INTEGERS):
            return self._call(node)
        if common.kind in "iu" and any(type(x) is int and not _fits(x, common) for x in inputs):
            return self._call(node)
        if name == "power" and not isinstance(inputs[1], Traced) and not shape_of(inputs[1]):
            result = self._power(self.cast(inputs[0], dtype), float(inputs[1]), dtype, node.shape)
            if result is not None:
                return result
        types = (BOOL, dtype, dtype) if name == "where" else (common, common)
        return self.b.map(name, dtype, node.shape, *map(self.cast, inputs, types))

    def _power(self, x: Any, exponent: float, dtype: np.dtype, shape: tuple[int, ...]) -> Any:
        """Small whole powers as products, which are many times quicker than `pow`."""
        if exponent == 0.5 and shape:
            return self.b.map("sqrt", dtype, shape, x)
        if exponent not in range(-4, 17):
            return None
        one = self.b.constant(1.0, dtype)
        if exponent == 0:
            return self.b.map("copy", dtype, shape, one)
        x = x if exponent > 0 else self.b.map("divide", dtype, shape, one, x)
        result = x
        for bit in bin(abs(int(exponent)))[3:]:
            result = self.b.map("multiply", dtype, shape, result, result)
            if bit == "1":
                result = self.b.map("multiply", dtype, shape, result, x)
        return result

    def _test(self, node: Any) -> Any:
        x, axis = node.inputs[0], node.params.get("axis")
        if not x.size:
            return self._call(node)
        axes = np.arange(x.ndim).take(axis).ravel().tolist() if axis is not None else range(x.ndim)
        truth = self.b.map("cast", FLOAT, x.shape, self.cast(x, BOOL))
        found = self.b.reduce(_TESTS[node.op.name], truth, tuple(sorted(axes)), node.shape)
        return self.b.map("cast", BOOL, node.shape, found)

    def _product(self, node: Any) -> Any:
        """Line both inputs up on one grid of axes, multiply, and sum over the shared axes."""
        given = [shape_of(x) for x in node.inputs]
        left, right, result = node.params.get("terms") or _matmul_terms(*map(len, given))
        letters = result + "".join(c for c in left if c not in result)
        sizes = dict.fromkeys(letters, 1)
        for letter, n in zip(left + right, given[0] + given[1]):
            sizes[letter] = n if n != 1 else sizes[letter]
        grid = tuple(sizes.values())
        reused = node.size > max(node.shape, default=1)
        of_windows = any(getattr(x, "op", None) is BUILT_IN["windows"] for x in node.inputs)
        if reused and math.prod(grid) > self.largest and len(grid) <= 4 and not of_windows:
            return self._call(node)
        factors = [
            self.b.view(self.cast(x, node.dtype), _on_grid(shape_of(x), term, letters))
            for x, term in zip(node.inputs, (left, right))
        ]
        products = self.b.map("multiply", node.dtype, grid, *factors)
        return self.b.reduce("add", products, tuple(range(len(result), len(grid))), node.shape)

    def _by_inverse(self, node: Any) -> Any:
        """A Cholesky factor's gradient needs its inverse, which then solves systems as well."""
        (factor, right), turned = node.inputs, False
        while getattr(factor, "op", None) is shapes.transpose_op and factor.ndim == 2:
            factor, turned = factor.inputs[0], turned != (factor.params["axes"] == (1, 0))
        if node.ndim != 2 or getattr(factor, "op", None) is not cholesky:
            return None
        if factor not in self.inverses:
            return None
        inverse = self.inverses[factor]
        self.lowered[inverse] = self._call(inverse)
        terms = {"terms": ("ki" if turned else "ik", "kj", "ij")}
        return self._product(
            replace(node, op=linalg.einsum_op, inputs=(inverse, right), params=terms)
        )

    def _index(self, node: Any, key: tuple[Any, ...]) -> Any:
        x = self.cast(node.inputs[0], node.dtype)
        if is_basic(key):
            return self.b.view(x, strided.sliced(node.inputs[0].shape, key))
        return self.b.take(x, *flat_positions(self, node, key, shape_of(node.inputs[0])))

    def _assemble(self, node: Any) -> Any:
        pieces = []
        for key, piece in zip(node.params["keys"], node.inputs):
            numbers = self.cast(piece, node.dtype)
            if is_basic(key):
                place = strided.sliced(node.shape, key)
            else:
                place, shape = flat_positions(self, node, key, node.shape)
                if shape_of(piece) != shape:
                    numbers = self.b.map("copy", node.dtype, shape, numbers)
            pieces.append((place, numbers))
        return self.b.assemble(node.shape, node.dtype, pieces, add=node.op.name == "scatter")

    def _call(self, node: Any) -> Any:
        kinds = {True: np.ndarray, False: float}
        template = tuple([kinds[x.is_array] if type(x) is Traced else x for x in node.inputs])
        key = tuple([_key(x) for x in (*template, *chain(*node.params.items()))])
        call = PythonCall(node.op, node.params, template, key)
        arguments = [self.lowered[x] for x in node.inputs if type(x) is Traced]
        return self.b.call(call, node.dtype, node.shape, *arguments)


def _key(x: Any) -> Any:
    """Equal for two constants only if they surely mean the same."""
    if type(x) is tuple:
        return tuple(map(_key, x))
    return repr(x) if type(x) in (bool, int, float, str) else id(x)


def _fits(n: int, dtype: Any) -> bool:
    return bool(np.iinfo(dtype).min <= n <= np.iinfo(dtype).max)


def _matmul_terms(left_ndim: int, right_ndim: int) -> tuple[str, str, str]:
    batch = "".join(chr(0x100 + i) for i in range(max(left_ndim, right_ndim) - 2))
    left, right = (
        (batch + "ik")[-left_ndim:],
        (batch + "kj")[-right_ndim:] if right_ndim > 1 else "k",
    )
    return left, right, batch + "i" * (left_ndim > 1) + "j" * (right_ndim > 1)


def _on_grid(shape: tuple[int, ...], term: str, letters: str) -> strided.Strided:
    return strided.picked(shape, [term.index(c) if c in term else None for c in letters])
