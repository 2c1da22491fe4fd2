"""Running Graphviz in a child process, which is this file run as a script.

In our own process it would hold the GIL, ignore Ctrl-C, and print its errors and its font
warnings where Python cannot catch them.
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

SECONDS, SECONDS_A_JOB = 60.0, 2.0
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
    request = pickle.dumps((sys.path, [tuple(job) for job in jobs]))
    limit = SECONDS + SECONDS_A_JOB * (len(jobs) - 1)
    # The answer comes back in a file, since anything that Python runs at start-up may print.
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer")
        command = [sys.executable, "-P", __file__, str(answer)]
        try:
            done = subprocess.run(command, input=request, capture_output=True, timeout=limit)
        except subprocess.TimeoutExpired:
            raise TimeoutError(
                f"Graphviz did not finish this picture in {limit:g} seconds, so it was stopped. "
                "Draw an inner node, or pass a smaller max_nodes"
            ) from None
        if done.returncode:
            lines = done.stderr.decode(errors="replace").strip().splitlines() or ["it crashed"]
            raise RuntimeError(f"Graphviz could not run ({lines[-1]}). {REPAIR}")
        return pickle.loads(answer.read_bytes())


def _serve(answer: Path) -> None:
    sys.path[:], jobs = pickle.load(sys.stdin.buffer)
    import pygraphviz

    results = []
    for source, program, format, settings in jobs:
        graph = pygraphviz.AGraph(string=source)
        graph.graph_attr.update(settings)
        results.append(graph.draw(format=format, prog=program))
    answer.write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
