"""A group of expressions as a kernel's instructions, with a pointer for each array."""

from __future__ import annotations

from typing import Any

from autograd.compiler.plan import Place, new_place
from autograd.compiler.tensors.expressions import Expression
from autograd.compiler.tensors.fusion import Group
from autograd.compiler.tensors.loops import Instruction, Loops


def place_of(x: Expression) -> Place:
    """Where a computed expression lies. Views are computed once their source has a layout."""
    chain = []
    while x.place is None and x.args:
        chain.append(x)
        x = x.args[0]
    x.place = x.place or new_place(x.shape, x.dtype)
    for later in reversed(chain):
        later.place = x.place.viewed(later.detail) if later.kind == "view" else x.place
        x = later
    return x.place


def _row(whole: Place, positions: Expression, shape: tuple[int, ...]) -> Place:
    """What a position is counted from: the array's first entry, or its first row."""
    row = shape[-1:] if positions.shape[-1:] != shape[-1:] else ()
    return whole._replace(shape=row, strides=(1,) * len(row))


class GroupCode:
    """A group's instructions, with the place and the per-axis strides of each pointer."""

    def __init__(self, group: Group) -> None:
        grid, reduced = group.shape, ()
        if group.reduction:
            grid, reduced = group.reduction.args[0].shape, group.reduction.detail[1]
        axes = [axis for axis, n in enumerate(grid) if n != 1]
        self.sizes = [grid[axis] for axis in axes]
        self.inner = [axis in reduced for axis in axes]
        self.group, self.grid = group, grid
        self.pointers: list[tuple[Any, list[int]]] = []
        self.free: dict[int, Expression] = {}  # pointers to results whose layout is still open
        self.factors: dict[int, Expression] = {}  # pointers to what the reduction reads
        self.target: int | None = None  # the pointer to the view that a `put` writes
        self.term = self._instructions(group.inner, True) if group.reduction else []
        self.body = self._instructions(group.outer, False)

    def strides_of(self, place: Place, in_term: bool) -> list[int]:
        """How far a pointer into that place moves along each of the loops' axes."""
        shape = self.grid if in_term else self.group.shape
        padded = [0] * (len(shape) - len(place.shape))
        padded += [0 if n == 1 else s for n, s in zip(place.shape, place.strides)]
        moving = iter([s for s, n in zip(padded, shape) if n != 1])
        return [next(moving, 0) if in_term or not inner else 0 for inner in self.inner]

    def _pointer(self, place: Place, in_term: bool) -> int:
        self.pointers.append((place, self.strides_of(place, in_term)))
        return len(self.pointers) - 1

    def _instructions(self, members: list[Expression], in_term: bool) -> list[Instruction]:
        code: list[Instruction] = []
        found: dict[Expression, int] = {}

        def add(op: str, x: Expression, args: Any = (), detail: Any = None) -> int:
            code.append(Instruction(op, x.dtype, tuple(args), detail))
            return len(code) - 1

        def read(x: Expression) -> int:
            if x not in found and x.kind == "literal":
                found[x] = add("literal", x, detail=x.detail)
            elif x not in found:
                found[x] = add("load", x, detail=self._pointer(place_of(x), in_term))
                if in_term:
                    self.factors[code[-1].detail] = x
            return found[x]

        for x in members:
            if x.kind == "reduce":
                found[x] = add("total", x)
            elif x.kind == "take":
                source = self._pointer(_row(place_of(x.args[0]), x.args[1], x.shape), in_term)
                found[x] = add("take", x, [read(x.args[1])], source)
            elif x.kind == "put":
                (view, adds), whole = x.detail, place_of(x)
                part = whole.viewed(view) if view else _row(whole, x.args[2], x.args[1].shape)
                target = self._pointer(part, False)
                op = ("add_to" if adds else "store") if view else "add_at" if adds else "store_at"
                self.target = target if view else None
                add(op, x, map(read, x.args[1:]), target)
            else:
                found[x] = add(x.detail or x.kind, x, map(read, x.args))
        if in_term and self.group.reduction and not members:
            read(self.group.reduction.args[0])
        for x in self.group.stored if not in_term else ():  # last, since one may overwrite an input
            if x.kind != "put":
                pointer = self._pointer(x.place or new_place(x.shape, x.dtype), False)
                if x.place is None and not x.row_major:
                    self.free[pointer] = x
                x.place = self.pointers[pointer][0]
                add("store", x, [found[x]], pointer)
        return code

    def loops(self) -> Loops:
        """The loops with their axes in the order of the array's."""
        overlapping = [False] * len(self.sizes)
        if self.target is not None:
            view = self.group.root.detail[0]
            outer = iter([x for x, n in zip(view.overlapping(), view.shape) if n != 1])
            overlapping = [not inner and next(outer) for inner in self.inner]
        return Loops(
            tuple(self.sizes) or (1,),
            tuple(self.inner) or (False,),
            tuple([tuple(strides) or (0,) for _, strides in self.pointers]),
            tuple(self.term),
            self.group.reduction.detail[0] if self.group.reduction else "",
            tuple(self.body),
            tuple(overlapping) or (False,),
        )
