"""The course runs from top to bottom, its exercises mark themselves, and its files stay clean.

After changing a notebook, store its outputs with

    jupyter nbconvert --execute --inplace --ExecutePreprocessor.record_timing=False NOTEBOOK
"""

import ast
import base64
import io
import re
import shlex
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell
from PIL import Image, ImageColor, ImageSequence

from tests.attempts import ATTEMPTS, NONSENSE, Edit
from viz.course.exercises import EXERCISES
from viz.plots.style import colour

ROOT = Path(__file__).parent.parent
COURSE = ROOT / "notebooks"
NOTEBOOKS = sorted(COURSE.glob("*.ipynb"))
MOST_BYTES = 400_000
# Results of training that the text relies on: each printed figure, with its allowed range.
CLAIMS = {
    "08": {r"loss ([\d.]+), outputs": [(0, 0.001)] * 2},
    "09": {r"test accuracy (\d+)%": [(60, 85), (92, 100), (92, 100)]},
    "10": {r"(\d+)% of its stories": [(0, 0), (0, 30), (88, 100)]},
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


def the_check(exercise):
    """The cell's last line, the exercise's number, and the name that holds the answer."""
    call = ast.parse(exercise.source).body[-1].value
    return ast.unparse(call), call.args[0].value, call.args[1].id


def solution_in(cell):
    (code,) = re.findall(r"```python\n(.*?)```", cell.source, re.DOTALL)
    return code


def as_code(attempt, name, solution):
    if not isinstance(attempt, Edit):
        return f"{name} = {attempt}"
    assert attempt.old in solution
    return solution.replace(*attempt)


def test_every_exercise_is_in_its_notebook_and_has_attempts():
    numbers = []
    for path in NOTEBOOKS:
        for n, cell in enumerate(tagged(nbformat.read(path, as_version=4), "exercise"), 1):
            numbers.append(the_check(cell)[1])
            assert numbers[-1] == f"{int(path.name[:2])}.{n}"
    assert numbers == list(EXERCISES) == list(ATTEMPTS)


@each_notebook
def test_it_runs_and_marks_its_exercises(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # so that figures are drawn, as for a student
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(path, as_version=4)
    exercises, solutions = tagged(notebook, "exercise"), tagged(notebook, "solution")

    verdicts = []
    for exercise, solution in zip(exercises, solutions, strict=True):
        check, number, name = the_check(exercise)
        answer, (equivalent, wrong) = solution_in(solution), ATTEMPTS[number]
        assert equivalent and wrong
        attempts = {
            **{as_code(x, name, answer): r"Correct\.$" for x in equivalent},
            **{as_code(x, name, answer): f"Not quite.*{said}" for x, said in wrong.items()},
            f"for {name} in [{', '.join(NONSENSE)}]:": rf"(Not quite\..*?){{{len(NONSENSE)}}}",
            answer: r"Correct\.$",  # last, since a later exercise may use it
        }
        cells = [new_code_cell(x + (" " if x[-1] == ":" else "\n") + check) for x in attempts]
        after = notebook.cells.index(exercise) + 1
        notebook.cells[after:after] = cells
        verdicts += [(exercise, r"Not answered yet\."), *zip(cells, attempts.values())]

    # A cell that calls backward() must print the same when it is run again.
    for cell in [x for x in notebook.cells if x.cell_type == "code"]:
        if ".backward()" in cell.source and "rng." not in cell.source:
            again = new_code_cell(cell.source)
            notebook.cells.insert(notebook.cells.index(cell) + 1, again)
            verdicts.append((again, cell))

    if path.name.startswith("08"):  # the student's engine trains as ours does
        (ours,) = [x for x in notebook.cells if "# train(Value, backward)" in x.source]
        notebook.cells.append(new_code_cell("train(Value, backward)"))
        verdicts.append((notebook.cells[-1], ours))

    # It runs in an empty folder, as a notebook that was downloaded alone does.
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    assert not complaints(notebook)
    for cell, verdict in verdicts:
        pattern = verdict if isinstance(verdict, str) else re.escape(printed(verdict)) + "$"
        assert re.match(pattern, printed(cell), re.DOTALL), (cell.source, printed(cell))
    said = "".join(output.get("text", "") for output in outputs(notebook))
    for pattern, ranges in CLAIMS.get(path.name[:2], {}).items():
        found = [float(x) for x in re.findall(pattern, said)]
        assert all(low <= x <= high for x, (low, high) in zip(found, ranges, strict=True)), found


@each_notebook
def test_it_is_stored_executed_small_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert path.stat().st_size < MOST_BYTES

    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert not complaints(notebook)
    assert all(printed(x).startswith("Not answered yet.") for x in tagged(notebook, "exercise"))
    assert all(set(cell.metadata) <= {"tags"} for cell in notebook.cells)

    for output in outputs(notebook):
        data = output.get("data", {})
        text = output.get("text", "") + data.get("text/plain", "")
        assert not re.search(r"(?<!\w)/\w+/\w+|[A-Z]:\\", text), "a path of this machine"
        assert not re.search(r"epoch/s|s/epoch| at 0x", text), "a progress bar or an address"
        if "text/html" in data:  # GitHub strips scripts, and a picture must remain
            assert "<img" in data["text/html"].partition("<script")[0]


@each_notebook
def test_its_links_open_from_the_command_in_the_readme(path):
    cells = nbformat.read(path, as_version=4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    targets = re.findall(r"\]\(([^)\s]+)\)", prose)
    assert targets
    files = [(COURSE / target).resolve() for target in targets]
    assert [file for file in files if not file.exists()] == []
    # JupyterLab serves nothing above its root folder, which by default is the one that it opens.
    commands = re.findall(r"jupyter lab (.*)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert commands
    for *options, opened in map(shlex.split, commands):
        root = ROOT / (options[options.index("--notebook-dir") + 1] if options else opened)
        assert (ROOT / opened).exists()
        assert [file for file in files if not file.is_relative_to(root.resolve())] == []


def test_every_trail_of_the_race_shows_in_its_own_colour():
    shown = [output.get("data", {}) for output in outputs(nbformat.read(NOTEBOOKS[2], 4))]
    (page,) = [data["text/html"] for data in shown if "<animation" in data.get("text/plain", "")]
    film = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]*)', page)[1])))
    frames = [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(film)]
    assert len(frames) == 20
    colours, areas = np.unique(frames[0].reshape(-1, 3), axis=0, return_counts=True)
    assert not np.ptp(colours[areas > 1000], axis=1).any(), "the grey bands are tinted"
    for frame in frames[5:]:
        below_the_legend = frame[len(frame) // 2 :]
        for i in range(5):
            distance = abs(below_the_legend - ImageColor.getrgb(colour(i))).max(axis=-1)
            assert np.sum(distance < 30) >= 10, colour(i)
