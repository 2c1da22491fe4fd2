"""The course runs from top to bottom, its exercises mark themselves, and its files stay clean.

After changing a notebook, store its outputs with

    jupyter nbconvert --execute --inplace --ExecutePreprocessor.record_timing=False NOTEBOOK
"""

import ast
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

COURSE = Path(__file__).parent.parent / "notebooks"
NOTEBOOKS = sorted(COURSE.glob("*.ipynb"))
MOST_BYTES = 400_000

# For each exercise, a mistake that a student might make.
MISTAKES = {
    "01": [
        "by_hand = (42, 28)",
        "def divide_backward(upstream, x, y): return 1 / y, -x / y**2",
    ],
    "02": [
        "def line_gradient(m, b): return np.mean((m * x + b - y) * x), np.mean(m * x + b - y)",
        "limit = 2 / np.mean(x**2)",
    ],
    "03": [
        "updates = 5 * 6",
        "def momentum_step(p, v, g, lr, beta): return p - lr * v, beta * v + g",
    ],
    "04": [
        "accuracies = (4 / 8, 3 / 8)",
        "def safe_softmax(z): return np.exp(z / z.max()) / np.exp(z / z.max()).sum()",
    ],
    "05": [
        "xor_weights = ([[1, 1], [1, 1]], [0, -1], [1, -1])",
        "parameter_count = 64 * 32 + 32 * 10",
    ],
    "06": [
        "too_strong = 0.01",
        "radius = np.sort(abs(decayed.predict(fresh[0]) - fresh[1]).ravel())[181]",
    ],
    "07": [
        "def softsign_rule(upstream, result, x): return upstream / (1 + x) ** 2",
        "launch = (10, 11.3)",
    ],
}

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def complaints(notebook):
    return [o for o in outputs(notebook) if o.output_type == "error" or o.get("name") == "stderr"]


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs).strip()


def test_the_course_is_complete():
    assert [path.name[:2] for path in NOTEBOOKS] == list(MISTAKES)


@each_notebook
def test_it_runs_and_marks_its_exercises(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # so that figures are drawn, as for a student
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(path, as_version=4)
    exercises, solutions = tagged(notebook, "exercise"), tagged(notebook, "solution")

    verdicts = []
    for exercise, solution, mistake in zip(
        exercises, solutions, MISTAKES[path.name[:2]], strict=True
    ):
        check = ast.unparse(ast.parse(exercise.source).body[-1])
        (answer,) = re.findall(r"```python\n(.*?)```", solution.source, re.DOTALL)
        wrong, right = (new_code_cell(f"{attempt}\n{check}") for attempt in (mistake, answer))
        after = notebook.cells.index(exercise) + 1
        notebook.cells[after:after] = [wrong, right]
        verdicts += [
            (exercise, "Not answered yet."),
            (wrong, "Not quite. Try again."),
            (right, "Correct."),
        ]

    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    assert not complaints(notebook)
    for cell, verdict in verdicts:
        assert printed(cell) == verdict, cell.source


@each_notebook
def test_it_is_stored_executed_small_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert path.stat().st_size < MOST_BYTES

    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert not complaints(notebook)
    assert {printed(cell) for cell in tagged(notebook, "exercise")} == {"Not answered yet."}
    assert all(set(cell.metadata) <= {"tags"} for cell in notebook.cells)

    for output in outputs(notebook):
        data = output.get("data", {})
        text = output.get("text", "") + data.get("text/plain", "")
        assert not re.search(r"(?<!\w)/\w+/\w+|[A-Z]:\\", text), "a path of this machine"
        assert not re.search(r"epoch/s|s/epoch| at 0x", text), "a progress bar or an address"
        if "text/html" in data:  # GitHub strips scripts, and a picture must remain
            assert "<img" in data["text/html"].partition("<script")[0]


@each_notebook
def test_its_links_resolve(path):
    cells = nbformat.read(path, as_version=4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    targets = re.findall(r"\]\(([^)\s]+)\)", prose)
    assert targets
    assert [target for target in targets if not (COURSE / target).exists()] == []
