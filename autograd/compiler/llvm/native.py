"""From LLVM text to machine code in memory, with a bounded cache of what has been compiled."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol

import llvmlite.binding as llvm

from autograd.compiler.llvm.arithmetic import C_FUNCTIONS
from autograd.compiler.llvm.assembly import Function

MOST_KERNELS = 2048
KERNEL = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)


@dataclass(frozen=True)
class Target:
    """The processor to generate code for."""

    cpu: str
    features: str

    @cached_property
    def vector_bytes(self) -> int:
        enabled = self.features.split(",")
        return 64 if "+avx512f" in enabled else 32 if "+avx" in enabled else 16

    @cached_property
    def registers(self) -> int:
        return 16 if "+sse2" in self.features and self.vector_bytes < 64 else 32


@cache
def target() -> Target:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if sys.platform == "win32":  # or LLVM may find exp and the like in the outdated msvcrt.dll
        library = ctypes.CDLL("ucrtbase")
        for name in C_FUNCTIONS:
            llvm.add_symbol(name, ctypes.cast(library[name], ctypes.c_void_p).value)
    return Target(llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())


class Kernel(Hashable, Protocol):
    """A description of a native function. Equal descriptions share one piece of machine code."""

    def write(self, f: Function) -> None: ...


class Code(NamedTuple):
    address: int
    engine: Any
    """Owns the memory, which is freed when the last kernel in it is dropped."""


_compiled: OrderedDict[tuple[Target, Kernel], Code] = OrderedDict()
_lock = threading.Lock()


def module_text(kernels: Iterable[Kernel], triple: str) -> str:
    """The kernels as one LLVM module, for the system that `triple` names."""
    definitions, declarations = [], set()
    for i, kernel in enumerate(kernels):
        f = Function()
        kernel.write(f)
        definitions.append(f.definition(f"kernel{i}"))
        declarations |= f.declarations
    # A large stack frame must touch each page as it grows. On Windows LLVM does that by itself,
    # and would take "inline-asm" for the name of a function to call.
    probing = "" if "windows" in triple else '"probe-stack"="inline-asm"'
    attributes = f"attributes #0 = {{ nounwind {probing} }}"
    return "\n".join([*definitions, *sorted(declarations), attributes])


def _new_machine(cpu: str = "", features: str = "") -> llvm.TargetMachine:
    # The text is already vectorised and unrolled, so LLVM only has to pick instructions.
    system = llvm.Target.from_triple(llvm.get_process_triple())
    return system.create_target_machine(cpu, features, opt=1, jit=True)


_shared_machine = cache(_new_machine)  # one that has generated code holds a megabyte of tables


def _machine_code(kernels: Iterable[Kernel], host: Target) -> bytes:
    machine = _shared_machine(host.cpu, host.features)
    text = module_text(kernels, llvm.get_process_triple())
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        return machine.emit_object(module)


def _loaded(code: bytes) -> llvm.ExecutionEngine:
    """An engine that only links and owns the code. It generates none, so it stays small."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def compile_kernels(kernels: Iterable[Kernel]) -> dict[Kernel, Code]:
    """Machine code for each kernel. The new ones are compiled together, in one module."""
    host, wanted = target(), dict.fromkeys(kernels)
    with _lock:
        new = [kernel for kernel in wanted if (host, kernel) not in _compiled]
        if new:
            engine = _loaded(_machine_code(new, host))
            for i, kernel in enumerate(new):
                _compiled[host, kernel] = Code(engine.get_function_address(f"kernel{i}"), engine)
        for kernel in wanted:
            _compiled.move_to_end((host, kernel))
        found = {kernel: _compiled[host, kernel] for kernel in wanted}
        while len(_compiled) > MOST_KERNELS:
            _compiled.popitem(last=False)
    return found
