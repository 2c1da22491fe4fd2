"""The manual's examples run, its links resolve, and its reference matches the code."""

import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGES = {"autograd": [], "nn": ["Classifier", "Regressor"], "viz": [], "viz.plots": []}
"""Each public package, with the names that it loads lazily and so leaves out of `__all__`."""

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PEER = re.compile(r"^(?:import|from) (torch|micrograd)\b", re.MULTILINE)


def read(page):
    return page.read_text(encoding="utf-8")


def script(page):
    """The page's Python blocks, each on the lines that it has in the page."""
    text, code = read(page), ""
    for block in FENCE.finditer(text):
        if block[1] == "python" and all(map(find_spec, PEER.findall(block[2]))):
            code += "\n" * (text.count("\n", 0, block.start(2)) - code.count("\n")) + block[2]
    return code


@pytest.mark.parametrize("page", [p for p in PAGES if "```python" in read(p)], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    file = tmp_path / f"{page.stem}_md.py"
    file.write_text(script(page), encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-X", "utf8", "-W", "error::RuntimeWarning", file],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "agg", "PYTHONPATH": str(ROOT)},
        capture_output=True,
        encoding="utf-8",
    )
    assert run.returncode == 0, run.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", read(page)))
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose)
    assert [link for link in links if not resolves(link, page)] == []


def entries(package):
    """The (name, signature) of each line under the package's heading in the reference."""
    section = read(ROOT / "docs/reference.md").split(f"\n## `{package}`\n")[1].split("\n## ")[0]
    return re.findall(r"^- `(\w+)(\(.*?\))?`", section, re.MULTILINE)


def signature(function):
    """As the reference writes it: with no annotations, and with double quotes."""
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()
    ]
    text = str(inspect.Signature(parameters))
    text = text.replace("(*inputs, **params)", "(x)")  # an op, and the public ones take one input
    return re.sub(r"<class 'numpy\.(\w+)'>", r"np.\1", text).replace("'", '"')


@pytest.mark.parametrize("package", PACKAGES)
def test_the_reference_lists_each_public_name_once(package):
    public = [*import_module(package).__all__, *PACKAGES[package]]
    assert sorted(name for name, _ in entries(package)) == sorted(public)


@pytest.mark.parametrize("package", PACKAGES)
def test_the_reference_has_the_real_signatures(package):
    module = import_module(package)
    written = {
        name: text
        for name, text in entries(package)
        if text or inspect.isfunction(getattr(module, name))
    }
    assert written == {name: signature(getattr(module, name)) for name in written}
