"""Pictures work beside whatever else is on a student's machine."""

import ast
import os
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import viz
from viz.canvas import child

SCRIPT = """
import viz
from autograd import Value
{start}
a = Value(3)
b = a * a
viz.draw(b).save("b.svg"), viz.draw(b).save("b.png")
viz.steps(b).save("b.html"), viz.steps(b).save("b.gif")
assert viz.explain(b, a).total == 6
"""


@pytest.mark.parametrize(
    ("own", "start"),
    [
        ("raise SystemExit('nn was imported')", ""),
        ("class Module: ...", "import nn; m = nn.Module()"),
    ],
)
def test_a_students_own_nn_does_not_matter(tmp_path, own, start):
    (tmp_path / "nn.py").write_text(own)
    (tmp_path / "main.py").write_text(SCRIPT.format(start=start))
    environment = os.environ | {"PYTHONPATH": str(Path(viz.__file__).parents[1])}
    subprocess.run([sys.executable, "main.py"], cwd=tmp_path, env=environment, check=True)
    assert {x.suffix for x in tmp_path.glob("b.*")} == {".svg", ".png", ".html", ".gif"}


def test_python_may_print_as_it_starts(five, tmp_path, monkeypatch):
    quiet = viz.draw(five.e).svg
    (tmp_path / "sitecustomize.py").write_text("print('Welcome to the lab')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert viz.draw(five.e).svg == quiet


def test_graphviz_is_found_on_our_path_and_stopped_if_it_hangs(five, tmp_path, monkeypatch):
    (tmp_path / "pygraphviz.py").write_text("import time; time.sleep(600)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(child, "SECONDS", 0.5)
    with pytest.raises(TimeoutError, match=r"0\.5 seconds.*max_nodes"):
        viz.draw(five.e).save(tmp_path / "e.svg")


def test_imports_inside_viz_run_one_way():
    """Between files, and between folders."""
    root, files, folders = Path(viz.__file__).parents[1], {}, {}
    for path in [x for x in root.glob("viz/**/*.py") if x.name != "__init__.py"]:
        parts = path.relative_to(root).with_suffix("").parts
        for x in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(x, ast.ImportFrom) and x.module.partition(".")[0] == "viz":
                names = [f"{x.module}.{name.name}" for name in x.names]
                files.setdefault(".".join(parts), set()).update([x.module, *names])
                folders.setdefault(parts[1], set()).update(
                    {y.split(".")[1] for y in names} - {parts[1]}
                )
    for imports in files, folders:
        assert len(list(TopologicalSorter(imports).static_order())) > 10
