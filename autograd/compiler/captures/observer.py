"""Watching a function run: the way that it takes, the names that it uses, and what it calls.

Python calls us for each instruction of the user's code, as it would call a debugger. Trusted
libraries run unobserved. A debugger or coverage tool that was there already still gets its events.
"""

from __future__ import annotations

import sys
from array import array
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

import numpy as np

from autograd.compiler.captures import bytecode
from autograd.compiler.captures.libraries import IMPURE, library_of
from autograd.compiler.captures.snapshot import MISSING, RANDOM, Snapshot
from autograd.compiler.captures.walk import Walk
from autograd.compiler.trace import Untraceable

MOST_INSTRUCTIONS = 30_000_000
_REFLECTION = {
    "getattr", "setattr", "delattr", "vars", "dir", "__dict__", "__getattribute__", "attrgetter",
    "methodcaller", "format", "format_map",
}  # fmt: skip
# An op's own code runs on arrays in one run and on nodes in the other, so it is not on the way.
_IN_AN_OP = {"Primitive.on_arrays", "Primitive.pull", "TapeRecorder._inline"}
# These fill a cache, as an import does, so what they call happens once whatever we do.
_ONCE = {"_calls_asarray", "parameter_names"}
_NOTED = _IN_AN_OP | _ONCE

Hook = Callable[[FrameType, str, Any], Any]


class Observer:
    def __init__(self, roots: list[Any]) -> None:
        self.snapshot = Snapshot()
        self.reason = ""
        """Why no snapshot can show that the function would do the same again, if that is so."""
        self.compares_identity = False
        """Whether it asked `a is b`, which for arrays can change from call to call."""
        self.way = array("q")
        """The address of each instruction that ran, in order."""
        self.walk = Walk(self.snapshot)
        self._hooks: dict[tuple[int, int], tuple[CodeType, Hook | None]] = {}
        self._libraries: dict[str, str] = {}
        self._nested: set[int] = set()
        self._imports: list[str] = []
        self._in_ops = self._in_imports = 0
        self._outer: Any = None
        self._only_libraries = False  # whether the real run has met none of the user's code
        self.snapshot.watch_generator(np.random.mtrand._rand)  # which libraries draw from
        self._guarded(self.walk.visit, *roots)

    def observe(self, run: Callable[[], Any], is_real: bool) -> Any:
        """Call `run`. Other tools get events from the real run, and not from the trace.

        It is no context manager, since they must see each frame's call and return, or neither.
        """
        if not is_real and self._only_libraries:
            return run()  # there is no way to compare
        self._only_libraries = is_real
        outer, hook = sys.gettrace(), self._on_call
        self._outer, self.way = outer if is_real else None, array("q")
        sys._getframe().f_trace_opcodes = True  # or early Python 3.12 sends no such events at all
        sys.settrace(hook)
        try:
            return run()
        finally:
            if sys.gettrace() == hook or (self.reason and not outer):
                sys.settrace(outer)
            else:
                self.reason = self.reason or "a debugger took over while it ran"

    def unobserved(self, f: Callable[..., Any], *arguments: Any) -> Any:
        """Call our own code with no events, which makes it several times quicker."""
        if sys.gettrace() != self._on_call:
            return f(*arguments)
        sys.settrace(None)
        try:
            return f(*arguments)
        finally:
            sys.settrace(self._on_call)

    def _guarded(self, action: Callable[..., Any], *arguments: Any) -> Any:
        """If observing fails, the function continues."""
        try:
            return None if self.reason else action(*arguments)
        except Untraceable as why:
            self.reason = str(why)
        except Exception as error:
            self.reason = f"what it reads cannot be watched ({error!r})"

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        library = self._libraries.get(code.co_filename)
        if library is None:
            library = library_of(frame.f_globals.get("__name__", ""))
            if code.co_filename[0] != "<":  # generated code has no file of its own
                self._libraries[code.co_filename] = library
        if library == "autograd" and code.co_qualname not in _NOTED:
            return None
        if self.reason and not self._outer:
            sys.settrace(None)
            return None
        hook = None if self._in_imports else self._guarded(self._enter, frame, library)
        if self._outer and not library:
            hook = _both(hook, self._outer(frame, event, argument))
            sys.settrace(self._on_call)  # coverage puts itself back when it is called
        return hook

    def _enter(self, frame: FrameType, library: str) -> Hook | None:
        code = frame.f_code
        importing = code.co_filename == "<frozen importlib._bootstrap>"
        if importing or (library == "autograd" and code.co_name in _ONCE):
            return self._until_return(frame, "_in_imports")
        if library == "autograd":
            return self._until_return(frame, "_in_ops")
        key = id(code), id(frame.f_globals)
        if key not in self._hooks:
            self._hooks[key] = code, self._meet(frame, library)
        elif library == "nn" and "vars" in code.co_names:
            self.walk.list_modules()
        hook = self._hooks[key][1]
        if hook:
            frame.f_trace, frame.f_trace_lines = hook, bool(self._outer)
            frame.f_trace_opcodes = True
        return hook

    def _until_return(self, frame: FrameType, counter: str) -> Hook:
        def hook(frame: FrameType, event: str, argument: Any) -> Hook:
            vars(self)[counter] -= event == "return"
            return hook

        vars(self)[counter] += 1
        return hook

    def _meet(self, frame: FrameType, library: str) -> Hook | None:
        """A function is about to run for the first time."""
        code, walk = frame.f_code, self.walk
        if library == "nn":  # its way depends on no type, so what its code names is enough
            walk.add_attributes(bytecode.names(code, "attribute"))
            tables = [frame.f_globals.get(name) for name in bytecode.names(code, "global")]
            walk.visit(*[x for x in tables if type(x) is dict])
            if "vars" in code.co_names:
                walk.list_modules()
        elif library in ("copy", "dataclasses"):
            walk.reflect()
        elif code.co_name in IMPURE if library else not self._is_known(code):
            name = f"{frame.f_globals.get('__name__')}.{code.co_name}"
            random = name.startswith(("random.", "secrets.", "numpy.random"))
            raise Untraceable(RANDOM if random else f"it calls {name}, which cannot be watched")
        if library:
            return None
        self._only_libraries = False
        self._nested.update(id(x) for x in code.co_consts if type(x) is CodeType)
        walk.add_code(code)
        return self._hook_for(code)

    def _is_known(self, code: CodeType) -> bool:
        """A function that the walk has not reached may have variables that nothing is watching."""
        return id(code) in self._nested or bool(self.walk.functions.get(id(code)))

    def _hook_for(self, code: CodeType) -> Hook:
        unused, address = dict(bytecode.uses(code)), id(code)

        def hook(frame: FrameType, event: str, argument: Any) -> Hook:
            if event == "opcode" and not self.reason:
                offset = frame.f_lasti
                if not self._in_ops:
                    self.way.append(address + offset)
                if offset in unused or self._imports:
                    self._guarded(self._use, frame, unused.pop(offset, ()))
                if len(self.way) > MOST_INSTRUCTIONS:
                    self.reason = f"it runs more than {MOST_INSTRUCTIONS:,} Python instructions"
            return hook

        return hook

    def _use(self, frame: FrameType, uses: list[bytecode.Use]) -> None:
        """An instruction is about to run for the first time."""
        walk = self.walk
        while self._imports:  # the one before was an import
            name = self._imports.pop()
            walk.visit(sys.modules[name], sys.modules[name.partition(".")[0]])
        for kind, name in uses:
            if kind == "global":
                found = self.snapshot.watch_entry(frame.f_globals, frame.f_globals, name)
                walk.visit(frame.f_builtins.get(name) if found is MISSING else found)
            elif kind == "attribute":
                if name in ("tofile", "dump"):
                    raise Untraceable(f"it calls {name}, which writes a file")
                walk.add_attributes([name])
            elif kind == "variable":
                walk.add_variable(name)
            elif kind == "import":
                self._imports.append(name)
            elif kind == "inspection":
                raise Untraceable("it keeps the answer to a test of a type, or to an `is`")
            if name == "errstate" and "raise" in frame.f_code.co_consts:
                raise Untraceable("it asks NumPy to raise floating-point errors")
            self.compares_identity |= kind == "identity"
            if kind == "reflection" or (kind != "variable" and name in _REFLECTION):
                walk.reflect()


def _both(ours: Hook | None, theirs: Hook | None) -> Hook | None:
    def hook(frame: FrameType, event: str, argument: Any) -> Hook:
        nonlocal theirs
        if theirs and event != "opcode":
            theirs = theirs(frame, event, argument)
        if ours:
            ours(frame, event, argument)
        return hook

    return hook if theirs else ours
