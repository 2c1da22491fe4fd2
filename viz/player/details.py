"""What the player says about a part when it is pointed at or clicked."""

from __future__ import annotations

from typing import Any

from autograd import Node
from viz.calculus.derivatives import effective, is_scalar_edge
from viz.calculus.passes import Step
from viz.calculus.paths import how_many, path_sum, routes
from viz.graphs.board import Part
from viz.graphs.diagram import Box
from viz.graphs.narration import Narrator
from viz.wording import symbols
from viz.wording.notation import dimensions, in_full, shortened

LISTED_PATHS = 4


def on_hover(narrator: Narrator, part: Part, shown: Any) -> str:
    """A part's full name and more digits, but nothing that the picture does not show yet."""
    names, node = narrator.names, part.node
    if isinstance(part, Box):
        if node is None:
            return f"the constant {part.title}"
        lines = [shortened(names.given(node) or part.name, 300)]
        lines[0] += f" = {symbols.definition(node, names)}" if node.op else ", an input"
        lines += [f"shape {dimensions(node.shape)}"] * bool(node.shape)
        lines.append(_line("value", shown.value, "not computed yet"))
        lines.append(_line(narrator.sought(node), shown.gradient, "not reached yet"))
        return "\n".join(filter(None, [*lines, shown.waiting, shown.flag]))
    if not part.has_derivative:
        return f"a constant needs no {narrator.quantity}"
    lines = [f"{part.source.name} is input {part.i + 1} of {part.target.title}"]
    if shown.labelled:
        slope = narrator.slope(node, part.source.node)
        lines.append(f"{slope if part.prefix else 'rule'}: {part.label}")
    return "\n".join([*lines, _line("contribution", shown.contribution, "none yet")])


def _line(name: str, x: Any, missing: str) -> str:
    text = missing if x is None else in_full(x)
    return f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"


def on_click(narrator: Narrator, steps: list[Step]) -> dict[Node, tuple[str, str, str]]:
    """For each node: a title, its derivative as a sum over paths, and a sentence."""
    names = narrator.names
    start = narrator.root if narrator.wrt is None else narrator.wrt
    flows: list[Any] = [step for step in steps if step.uses]
    scalar = all(is_scalar_edge(*step.edge) for step in flows)
    edges = [(x.source, x.node, effective(x.local, x.contribution) if scalar else 1) for x in flows]
    found = routes(start, edges, LISTED_PATHS)
    told = {}
    for node, total in narrator.finals.items():
        low, high = (node, start) if narrator.wrt is None else (start, node)
        count, sought = found[node].number if node in found else 0, narrator.sought(node)
        paths = found[node].paths() if count else []
        equation = (
            f"{sought} = {path_sum(paths, count, total)}" if scalar and not node.shape else ""
        )
        if node is start:
            sentence = f"The pass starts here, so {sought} is the seed."
        elif count:
            sentence = "Multiply the local derivatives along each lit path, then add the paths up."
        else:
            sentence = f"No path carries a {narrator.quantity} here, so {sought} is 0."
        title = f"{how_many(count)} from {names[low]} to {names[high]}"
        told[node] = title, equation, sentence
    return told
