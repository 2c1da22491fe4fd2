"""Writing LLVM's assembly language: functions, loops, and vectors that overload arithmetic."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

FLOAT, INDEX, BOOL = np.dtype(float), np.dtype(np.int64), np.dtype(bool)


def type_name(dtype: np.dtype, lanes: int = 1) -> str:
    if dtype.kind == "f":
        name = "float" if dtype.itemsize == 4 else "double"
    else:
        name = "i1" if dtype.kind == "b" else f"i{8 * dtype.itemsize}"
    return name if lanes == 1 else f"<{lanes} x {name}>"


class Vector:
    """A value in a register: `lanes` numbers of one dtype. One lane is a plain scalar."""

    __slots__ = ("dtype", "f", "lanes", "name", "type")

    def __init__(self, f: Function, name: str, dtype: np.dtype, lanes: int = 1) -> None:
        self.f, self.name, self.dtype, self.lanes = f, name, dtype, lanes
        self.type = type_name(dtype, lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def like(self, x: Any) -> Vector:
        return x if isinstance(x, Vector) else self.f.constant(x, self.dtype, self.lanes)

    def op(self, instruction: str, other: Any) -> Vector:
        return self.f.value(
            f"{instruction} {self}, {self.like(other).name}", self.dtype, self.lanes
        )

    def _arithmetic(self, name: str, other: Any) -> Vector:
        return self.op(f"f{name}" if self.dtype.kind == "f" else name, other)

    def __add__(self, other: Any) -> Vector:
        return self._arithmetic("add", other)

    def __sub__(self, other: Any) -> Vector:
        return self._arithmetic("sub", other)

    def __mul__(self, other: Any) -> Vector:
        return self._arithmetic("mul", other)

    def __truediv__(self, other: Any) -> Vector:
        return self._arithmetic("div", other)

    def compare(self, how: str, other: Any) -> Vector:
        """`how` is eq, ne, lt, le, gt or ge. As in NumPy, only `ne` is true of a NaN."""
        if self.dtype.kind == "f":
            test = "fcmp une" if how == "ne" else f"fcmp o{how}"
        else:
            sign = "" if how in ("eq", "ne") else "s" if self.dtype.kind == "i" else "u"
            test = f"icmp {sign}{how}"
        return self.f.value(f"{test} {self}, {self.like(other).name}", BOOL, self.lanes)

    def replace(self, condition: Vector, other: Any) -> Vector:
        """`other` in the lanes where the condition holds, and this vector in the rest."""
        return self.f.value(
            f"select {condition}, {self.like(other)}, {self}", self.dtype, self.lanes
        )

    def intrinsic(self, name: str, *others: Any) -> Vector:
        arguments = [self, *map(self.like, others)]
        return self.f.call(f"llvm.{name}.{self.suffix}", arguments, self.dtype, self.lanes)

    @property
    def suffix(self) -> str:
        return (f"v{self.lanes}" if self.lanes > 1 else "") + f"f{8 * self.dtype.itemsize}"

    def convert(self, instruction: str, dtype: Any) -> Vector:
        dtype = np.dtype(dtype)
        return self.f.value(
            f"{instruction} {self} to {type_name(dtype, self.lanes)}", dtype, self.lanes
        )

    def lane(self, i: int) -> Vector:
        return (
            self if self.lanes == 1 else self.f.value(f"extractelement {self}, i32 {i}", self.dtype)
        )

    def shuffled(self, picks: Sequence[int], other: Vector | None = None) -> Vector:
        """Those lanes of this vector followed by the other."""
        listed = ", ".join([f"i32 {i}" for i in picks])
        instruction = f"shufflevector {self}, {other or self}, <{len(picks)} x i32> <{listed}>"
        return self.f.value(instruction, self.dtype, len(picks))

    def splat(self, lanes: int) -> Vector:
        if lanes == 1:
            return self
        kind = type_name(self.dtype, lanes)
        first = self.f.emit(f"insertelement {kind} poison, {self}, i32 0")
        everywhere = f"shufflevector {kind} {first}, {kind} poison, <{lanes} x i32> zeroinitializer"
        return self.f.value(everywhere, self.dtype, lanes)


class Function:
    """A kernel, `i32 (ptr %args, i64 %start, i64 %stop)`, which returns 0 if all is well."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.declarations: set[str] = set()
        self.block = "entry"
        self._count = 0

    def name(self, prefix: str = "%v") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def do(self, instruction: str) -> None:
        self.lines.append(instruction)

    def emit(self, instruction: str) -> str:
        name = self.name()
        self.lines.append(f"{name} = {instruction}")
        return name

    def value(self, instruction: str, dtype: np.dtype, lanes: int = 1) -> Vector:
        return Vector(self, self.emit(instruction), dtype, lanes)

    def start_block(self, label: str) -> None:
        self.lines.append(f"{label}:")
        self.block = label

    def constant(self, x: Any, dtype: np.dtype = INDEX, lanes: int = 1) -> Vector:
        if dtype.kind == "f":
            text = "0x" + struct.pack(">d", float(dtype.type(x))).hex()
        else:
            text = str(int(x))
        text = text if lanes == 1 else f"splat ({type_name(dtype)} {text})"
        return Vector(self, text, dtype, lanes)

    def call(
        self, name: str, arguments: Sequence[Vector], dtype: np.dtype, lanes: int = 1
    ) -> Vector:
        result = type_name(dtype, lanes)
        self.declarations.add(f"declare {result} @{name}({', '.join(x.type for x in arguments)})")
        return self.value(f"call {result} @{name}({', '.join(map(str, arguments))})", dtype, lanes)

    def gather(self, scalars: Sequence[Vector]) -> Vector:
        if len(scalars) == 1:
            return scalars[0]
        result = Vector(self, "poison", scalars[0].dtype, len(scalars))
        for i, x in enumerate(scalars):
            result = self.value(f"insertelement {result}, {x}, i32 {i}", x.dtype, len(scalars))
        return result

    def argument(self, i: int) -> str:
        return self.emit(f"load ptr, ptr {self.offset('%args', INDEX, i)}")

    def stack_array(self, dtype: np.dtype, size: int) -> str:
        name = self.name()
        self.lines.insert(0, f"{name} = alloca [{size * dtype.itemsize} x i8], align 64")
        return name

    def offset(self, pointer: str, dtype: np.dtype, entries: Vector | int) -> str:
        if isinstance(entries, int) and not entries:
            return pointer
        count = entries if isinstance(entries, Vector) else f"i64 {entries}"
        return self.emit(f"getelementptr inbounds i{8 * dtype.itemsize}, ptr {pointer}, {count}")

    def load(self, pointer: str, dtype: np.dtype, lanes: int = 1, stride: int = 1) -> Vector:
        if lanes > 1 and stride == 0:
            return self.load(pointer, dtype).splat(lanes)
        if lanes > 1 and stride != 1:
            places = [self.offset(pointer, dtype, i * stride) for i in range(lanes)]
            return self.gather([self.load(place, dtype) for place in places])
        if dtype == BOOL:  # a byte in memory, and a bit in a register
            return self.load(pointer, np.dtype(np.uint8), lanes).compare("ne", 0)
        kind = type_name(dtype, lanes)
        return self.value(f"load {kind}, ptr {pointer}, align {dtype.itemsize}", dtype, lanes)

    def store(self, pointer: str, x: Vector, stride: int = 1) -> None:
        x = x.convert("zext", np.uint8) if x.dtype == BOOL else x
        if x.lanes > 1 and stride != 1:
            for i in range(x.lanes):
                self.store(self.offset(pointer, x.dtype, i * stride), x.lane(i))
        else:
            self.do(f"store {x}, ptr {pointer}, align {x.dtype.itemsize}")

    def prefetch(self, pointer: str, to_write: bool) -> None:
        self.declarations.add("declare void @llvm.prefetch.p0(ptr, i32, i32, i32)")
        self.do(f"call void @llvm.prefetch.p0(ptr {pointer}, i32 {to_write:d}, i32 3, i32 1)")

    def loop(
        self, start: Any, stop: Any, body: Callable[..., Any], carried: Sequence[Vector] = ()
    ) -> list[Vector]:
        """`for i in range(start, stop): carried = body(i, *carried)`. It runs at least once."""
        if isinstance(start, int) and isinstance(stop, int) and stop == start + 1:
            return list(body(self.constant(start), *carried) or ())
        before, top, after = self.block, self.name("loop"), self.name("after")
        self.do(f"br label %{top}")
        self.start_block(top)
        first = [self.constant(0).like(start), *carried]
        variables = [Vector(self, self.name(), x.dtype, x.lanes) for x in first]
        phis = len(self.lines)
        marker = self.name("; phis ")
        self.do(marker)
        following = [*(body(*variables) or ())]
        following.insert(0, variables[0] + 1)
        self.lines[self.lines.index(marker, phis)] = "\n".join(
            f"{x.name} = phi {x.type} [{a.name}, %{before}], [{b.name}, %{self.block}]"
            for x, a, b in zip(variables, first, following)
        )
        self.do(f"br {following[0].compare('ne', stop)}, label %{top}, label %{after}")
        self.start_block(after)
        return following[1:]

    def when(self, condition: Vector, body: Callable[[], Any]) -> None:
        then, after = self.name("then"), self.name("after")
        self.do(f"br {condition}, label %{then}, label %{after}")
        self.start_block(then)
        body()
        self.do(f"br label %{after}")
        self.start_block(after)

    def fail_unless(self, condition: Vector, status: Vector | str = "i32 1") -> None:
        passed, failed = self.name("passed"), self.name("failed")
        self.do(f"br {condition}, label %{passed}, label %{failed}\n{failed}:\nret {status}")
        self.start_block(passed)

    def definition(self, name: str) -> str:
        head = f"define i32 @{name}(ptr %args, i64 %start, i64 %stop) #0 {{\nentry:"
        return "\n".join([head, *self.lines, "ret i32 0\n}"])
