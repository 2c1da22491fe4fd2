"""The `glassgrad` command: a formula in, its values, gradients and picture out."""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from autograd import Value, find_nan, gradients
from autograd.transforms.forward import tangents
from viz import drawing, saving, stepping
from viz.formula.building import Graph, build
from viz.formula.errors import Source
from viz.formula.expressions import DEEPEST
from viz.formula.functions import FUNCTIONS
from viz.formula.spellings import Spellings
from viz.formula.tokens import LONGEST, tokens
from viz.wording.notation import listed, printable, table

EXAMPLES = f"""\
examples:
  glassgrad "c = a + b; d = b + 1; e = c * d" a=3 b=2 -o graph.svg
  glassgrad "y = tanh(w*x + b)" w=0.5 x=2 b=-0.3 --steps
  glassgrad "f(x) = 1/(1 + e^-x); L = ½(y - f(wx))²" w=0.5 x=2 y=1
  glassgrad "y = x^2 * ln(x)" x=2 --forward x -o steps.html

{textwrap.fill("functions: " + " ".join(sorted(FUNCTIONS)), 78, subsequent_indent="  ")}

log and ln are both the natural logarithm. A formula can be {LONGEST:,} characters
long and nested {DEEPEST} deep."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"glassgrad: {printable(message)}. See glassgrad --help\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # slow to import, so only when asked

        print(f"glassgrad {version('glassgrad')}")
        parser.exit()


def _options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="glassgrad",
        description="Differentiate a formula, and show each step of the chain rule.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("formula", help="definitions, split by ; or new lines, or - to read them from stdin")
    add("values", nargs="*", default=[], metavar="NAME=NUMBER", help="a value for each input")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="a picture (.svg .png .pdf .dot), or the steps (.html .gif)",
    )
    add("--steps", action="store_true", help="print each step; a picture becomes one for each step")
    add("--forward", metavar="NAME", help="use forward mode, from this input")
    add("--direction", choices=["LR", "TB", "BT"], help="of the flow; by default, what fits a page")
    add("--theme", choices=["light", "dark"], help="by default, light; a page follows the browser")
    add("--version", action=_Version, nargs=0, help="show the version and exit")
    # "-x^2" and "-1e3" are not options. A leading space tells argparse so.
    formula_like = re.compile(r"-(?!-|h$|o($|=|\S+\.[A-Za-z]+$)).")
    return parser.parse_intermixed_args(
        [f" {x}" if formula_like.match(x) else x for x in arguments]
    )


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # on Windows, a pipe could not carry ∂
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = _options(sys.argv[1:] if arguments is None else arguments)
    try:
        print(_run(options), flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, RuntimeError) as error:
        print(f"glassgrad: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _run(options: argparse.Namespace) -> str:
    formats = list(dict.fromkeys(drawing.FORMATS + stepping.FORMATS))
    path = None if options.output is None else saving.checked_path(options.output, formats)
    formula = sys.stdin.read(LONGEST + 1) if options.formula == "-" else options.formula.strip(" ")
    graph = build(formula, " ".join(options.values))
    wrt = None if options.forward is None else _named(options.forward, graph)
    moving = path is not None and (
        options.steps or wrt is not None or path.suffix.lower() not in drawing.FORMATS
    )
    report, written = [_results(graph, wrt)], list[Path]()
    if options.steps or moving:
        mode = "reverse" if wrt is None else "forward"
        played = stepping.steps(graph.root, mode=mode, wrt=wrt, direction=options.direction)
        report[:0] = [str(played)] * options.steps
        written = played.save(path, theme=options.theme) if path else []
    elif path:
        theme = options.theme or "light"
        picture = drawing.draw(graph.root, direction=options.direction, theme=theme)
        written = [picture.save(path)]
        report += picture.notes
    if culprit := find_nan(graph.root):
        report.append(f"Not every number is finite: {culprit}.")
    if written:
        report.append(f"Wrote {written[0]}" + f" to {written[-1]}" * (len(written) > 1))
    return "\n\n".join(report)


def _named(text: str, graph: Graph) -> Value:
    word = "".join(token.text for token in tokens(Source(text, "--forward")))
    name = Spellings(graph.nodes).find(word)
    if name is None:
        raise ValueError(
            f"--forward {text}: the formula has no such name. It has {listed([*graph.nodes], 8)}"
        )
    return graph.nodes[name]


def _results(graph: Graph, wrt: Value | None) -> str:
    nodes = list(graph.nodes.values())
    if wrt is None:
        slopes = [(graph.root, x, g) for x, g in zip(nodes, gradients(graph.root, nodes))]
    else:
        found = tangents(nodes, {wrt: 1.0})
        slopes = [(x, wrt, found.get(x, 0.0)) for x in nodes]
    # Plain ASCII numbers with ten digits, so that they can be pasted into a program.
    rows = [
        [f"{x.label} = {x.data + 0:.10g}", f"∂{top.label}/∂{bottom.label} = {slope + 0:.10g}"]
        for x, (top, bottom, slope) in zip(nodes, slopes)
    ]
    return table(rows, "    ")
