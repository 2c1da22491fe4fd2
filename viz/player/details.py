"""What the player says about a part when it is pointed at."""

from __future__ import annotations

from typing import Any

from viz.graphs.board import Part
from viz.graphs.diagram import Box
from viz.graphs.narration import Narrator
from viz.wording import symbols
from viz.wording.notation import dimensions, in_full, shortened


def on_hover(narrator: Narrator, part: Part, shown: Any) -> str:
    """A part's full name and more digits, but nothing that the picture does not show yet."""
    names, node = narrator.names, part.node
    if isinstance(part, Box):
        if node is None:
            return f"the constant {part.title}"
        kind = "a parameter" if names.is_parameter(node) else "an input"
        lines = [shortened(names.path(node) or part.name, 300)]
        lines[0] += f" = {symbols.definition(node, names)}" if node.op else f", {kind}"
        lines += [f"shape {dimensions(node.shape)}"] * bool(node.shape)
        lines.append(_line("value", shown.value, "not computed yet"))
        lines.append(_line(narrator.sought(node), shown.gradient, "not reached yet"))
        return "\n".join(filter(None, [*lines, shown.waiting, shown.flag]))
    if not part.has_derivative:
        return f"a constant needs no {narrator.quantity}"
    lines = [f"{part.source.name} is input {part.i + 1} of {part.target.title}"]
    if shown.labelled:
        slope = narrator.slope(node, part.source.node)
        lines.append(f"{slope if part.prefix else 'rule'}: {shown.label(part)}")
    return "\n".join([*lines, _line("contribution", shown.contribution, "none yet")])


def _line(name: str, x: Any, missing: str) -> str:
    text = missing if x is None else in_full(x)
    return f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"
