"""The packages depend on each other in one direction, and an editor can tell what `a * b` is."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from autograd import Tensor, Value

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("autograd", "nn", "viz")
    for path in (ROOT / package).rglob("*.py")
}


def syntax(module):
    return ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8")))


def imports(module):
    """Those inside functions and under TYPE_CHECKING too."""
    for node in syntax(module):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            for name in node.names:
                yield full if (full := f"{node.module}.{name.name}") in FILES else node.module


def test_there_is_no_import_cycle():
    graph = {module: set(imports(module)) & FILES.keys() for module in FILES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


def test_the_eager_engine_knows_nothing_of_the_compiler():
    eager = [m for m in FILES if m.startswith("autograd.") and "compiler" not in m]
    assert not [m for m in eager if any("compiler" in name for name in imports(m))]


def test_only_the_engine_uses_a_nodes_private_attributes():
    slots = {name for kind in (*Tensor.__mro__, Value) for name in vars(kind).get("__slots__", ())}
    private = {name for name in slots if name.startswith("_")}
    used = [
        (module, node.attr)
        for module in FILES
        if not module.startswith("autograd")
        for node in syntax(module)
        if isinstance(node, ast.Attribute) and node.attr in private
        if getattr(node.value, "id", "") != "self"
    ]
    assert not used


def test_operators_have_real_types(tmp_path):
    pytest.importorskip("mypy")
    lines = {
        "v * v": "Value", "2 * v": "Value", "v.tanh()": "Value", "v * t": "Tensor",
        "t @ t": "Tensor", "t.sum(0)": "Tensor", "t[0]": "Tensor", "-t.T": "Tensor",
        "autograd.relu(v)": "Value", "autograd.softmax(t)": "Tensor", "v.grad": "float",
    }  # fmt: skip
    program = tmp_path / "program.py"
    program.write_text(
        "from typing import assert_type\nimport autograd\nfrom autograd import Tensor, Value\n"
        "v, t = Value(1), Tensor([1])\n"
        + "".join(f"assert_type({code}, {kind})\n" for code, kind in lines.items())
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(program)]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
