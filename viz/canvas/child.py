"""Running Graphviz in a child process, which is this file run as a script.

In our own process it would hold the GIL, ignore Ctrl-C, and print its errors and its font
warnings where Python cannot catch them.
"""

import pickle
import subprocess
import sys
from typing import NamedTuple

REPAIR = (
    "Graphviz comes with pygraphviz 2.0.4 or newer: pip install --upgrade pygraphviz. A slim Linux "
    "also needs: apt-get install libx11-6 libxext6 libxrender1 libglib2.0-0 libexpat1 "
    "fonts-liberation. On Alpine or Windows on Arm, install Graphviz itself first"
)


class Job(NamedTuple):
    source: str
    program: str
    format: str
    settings: dict[str, str]


def run(jobs: list[Job]) -> list[bytes]:
    """What Graphviz makes of each job."""
    request = pickle.dumps([tuple(job) for job in jobs])
    done = subprocess.run([sys.executable, "-P", __file__], input=request, capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or ["it crashed"]
        raise RuntimeError(f"Graphviz could not run ({lines[-1]}). {REPAIR}")
    return pickle.loads(done.stdout)


def _serve() -> None:
    import pygraphviz

    results = []
    for source, program, format, settings in pickle.load(sys.stdin.buffer):
        graph = pygraphviz.AGraph(string=source)
        graph.graph_attr.update(settings)
        results.append(graph.draw(format=format, prog=program))
    pickle.dump(results, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
