"""`explain`: one derivative written out as the chain rule's sum over paths."""

from __future__ import annotations

import re
import unicodedata
from itertools import pairwise
from typing import Any

from autograd import Node
from autograd.backward.general import backward_edges
from autograd.graph.order import forward_order
from autograd.ops.op import shape_of
from viz.calculus.derivatives import checked_node, effective, local_derivative, past_workings
from viz.calculus.paths import Path, abridged, how_many, path_sum, routes
from viz.calculus.scalars import unrolled
from viz.wording.holders import callers_variables
from viz.wording.naming import Names
from viz.wording.notation import columns, factor, number, table
from viz.wording.workings import behind, is_working

MOST_PATHS = 1000
IN_HEADLINE = 4
WIDEST = 88  # characters, past which a line would wrap in a notebook


def explain(
    root: Node, wrt: Node, *, entry: Any = None, max_paths: int = 8, model: Any = None
) -> Explanation:
    """∂root/∂wrt as a sum over paths, each a product of local derivatives.

    If `wrt` is a Tensor, `entry` says which of its numbers is meant.

    >>> from autograd import Value
    >>> a, b = Value(3), Value(2)
    >>> c, d = a + b, b + 1
    >>> e = c * d
    >>> explain(e, wrt=b)
    ∂e/∂b = 3·1 + 5·1 = 8
    2 paths lead from b to e. Multiply along each, then add:
      b → c → e   ∂e/∂c · ∂c/∂b   = 3·1   = 3
      b → d → e   ∂e/∂d · ∂d/∂b   = 5·1   = 5
    """
    checked_node(root, "the result"), checked_node(wrt, "wrt")
    if not 1 <= max_paths <= MOST_PATHS:
        raise ValueError(f"max_paths must be from 1 to {MOST_PATHS:,}, not {max_paths}")
    if root.size != 1:
        raise ValueError(
            f"explain needs a result that is one number, but this one has shape {root.shape}. "
            "Pick an entry of it, or take its .sum()"
        )
    names = Names(root, callers_variables(), model)
    if entry is None and wrt.size != 1:
        raise ValueError(
            f"{names[wrt]} has shape {wrt.shape}, and each of its entries has its own paths. "
            f"Choose one, as in entry={(0,) * wrt.ndim}"
        )
    order = forward_order(root)
    if any(shape_of(x) for node in order for x in (node.data, *node.operands)):
        root, wrt = _on_scalars(root, wrt, entry, names)
    edges, gradients = backward_edges(root)
    slopes = (
        (
            node,
            behind(node.inputs[i]),
            past_workings(node.inputs[i], effective(local_derivative(node, i), c)),
        )
        for node, i, _, c in edges
        if node is root or not is_working(node)
    )
    found = routes(root, slopes, max_paths, only=wrt).get(wrt)
    paths, count = (found.paths(), found.number) if found else ([], 0)
    if len(gradients) <= MOST_PATHS:
        names.settle(forward_order(root))  # the same names as in the pictures
    return Explanation(names, wrt, paths, count, float(gradients.get(wrt, 0.0)))


def _on_scalars(root: Node, wrt: Node, entry: Any, names: Names) -> tuple[Node, Node]:
    names.known[wrt] = names[wrt]
    scalars = unrolled(names)
    if wrt not in scalars:
        return names.root, wrt
    chosen = scalars[wrt].item() if entry is None else scalars[wrt][entry]
    if not isinstance(chosen, Node):
        raise ValueError(f"entry={entry} picks several numbers from shape {wrt.shape}. Pick one")
    return names.root, chosen


class Explanation:
    """The chain rule for one derivative. It prints as text, and as LaTeX in a notebook."""

    def __init__(
        self, names: Names, wrt: Node, paths: list[Path], count: int, total: float
    ) -> None:
        self.paths = paths
        """The largest paths, each from the result down to `wrt`."""
        self.count = count
        """How many paths there are in all."""
        self.total = total
        """The derivative, as `backward()` finds it."""
        self.rest = total - sum(path.product for path in paths) if count > len(paths) else 0.0
        """What the paths that are not listed add up to."""
        self._names, self._top, self._bottom = names, names[names.root], names[wrt]

    def _edges(self, path: Path) -> list[tuple[str, str] | None]:
        """The names at both ends of each edge, with None for the middle of a long path."""
        shown = abridged(list(pairwise(path.nodes)), None)
        return [edge and (self._names[edge[0]], self._names[edge[1]]) for edge in shown]

    def __repr__(self) -> str:
        top, bottom = self._top, self._bottom
        sums = (path_sum(self.paths[:n], self.count, self.total) for n in range(IN_HEADLINE, 0, -1))
        headlines = [f"∂{top}/∂{bottom} = {x}" for x in (*sums, number(self.total))]
        headline = next((x for x in headlines if columns(x) <= WIDEST), headlines[-1])
        if not self.count:
            return f"{headline}\nNo path carries a gradient between {bottom} and {top}."
        rows = []
        for path in self.paths:
            stops = ["…" if x is None else self._names[x] for x in abridged(path.nodes[::-1], None)]
            chain = " · ".join(f"∂{x[0]}/∂{x[1]}" if x else "…" for x in self._edges(path))
            rows.append(
                [
                    "  " + " → ".join(stops),
                    chain,
                    "= " + "·".join(path.factors()),
                    f"= {number(path.product)}",
                ]
            )
        lead = "leads" if self.count == 1 else "lead"
        how = "Multiply along it" if self.count == 1 else "Multiply along each, then add"
        if self.count > len(self.paths):
            how = f"The largest {len(self.paths)}"
            rows.append(["  all the others", "", "", f"= {number(self.rest)}"])
        summary = f"{how_many(self.count)} {lead} from {bottom} to {top}. {how}:"
        return "\n".join([headline, summary, _fitted(rows)])

    @property
    def latex(self) -> str:
        """The same as LaTeX, for use in math mode with amsmath."""
        chains, products = [], []
        for path in self.paths:
            fractions = [_fraction(*x) if x else r"\cdots" for x in self._edges(path)]
            chains.append(r" \, ".join(fractions) or "1")
            products.append(r" \cdot ".join(map(_number, path.factors())))
        if self.count > len(self.paths):
            chains.append(rf"\text{{the rest of {how_many(self.count)}}}")
            products.append(_number(factor(self.rest)))
        long = sum(min(len(path.locals), 9) for path in self.paths) > 10
        plus = r" \\ &\quad + " if long else " + "
        sums = [plus.join(terms) for terms in (chains, products) if terms]
        sides = r" \\ &= ".join([*sums, _number(number(self.total))])
        return rf"\begin{{aligned}} {_fraction(self._top, self._bottom)} &= {sides} \end{{aligned}}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"


def _fitted(rows: list[list[str]]) -> str:
    """A line for each path if all fit, and otherwise its route, symbols and numbers in turn."""
    text = table(rows, "   ")
    if max(map(columns, text.splitlines())) <= WIDEST:
        return text
    lines = []
    for route, chain, factors, product in rows:
        lines += _broken(route, " → ")
        if chain:
            lines += _broken(f"      {chain}", " · ")
        lines += _broken("      " + f"{factors} {product}".strip(), "·")
    return "\n".join(lines)


def _broken(line: str, joint: str) -> list[str]:
    """Break only at a joint, so that names stay whole."""
    first, *pieces = line.split(joint)
    lines = [first]
    for piece in pieces:
        if columns(lines[-1] + joint + piece) > WIDEST:
            lines.append(" " * 7)
        lines[-1] += joint + piece
    return lines


_SPECIAL = {c: "\\" + c for c in "_&%#${}"} | {
    "\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", " ": r"\ ", "…": r"\ldots ",
    "<": "{<}", ">": "{>}", "'": "{'}",
}  # fmt: skip


def _fraction(top: str, bottom: str) -> str:
    return rf"\frac{{\partial {_name(top)}}}{{\partial {_name(bottom)}}}"


def _name(name: str) -> str:
    """A name in math mode, where each special character has a command that every renderer knows."""
    text = "".join(map(_letter, name))
    return text if len(name) == 1 else rf"\mathrm{{{text}}}"


def _letter(c: str) -> str:
    if "α" <= c <= "ω" and c not in "ος":
        return "\\" + unicodedata.name(c).split()[-1].lower().replace("lamda", "lambda") + " "
    return _SPECIAL.get(c, c if c.isascii() else rf"\text{{{c}}}")


def _number(text: str) -> str:
    text = re.sub(r"e(−?\d+)", r" \\times 10^{\1}", text).replace("−", "-")
    return text.replace("∞", r"\infty").replace("NaN", r"\mathrm{NaN}").replace("…", r"\cdots")
