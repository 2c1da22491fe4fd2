"""Putting each step into symbols, numbers and one plain sentence."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd import Node
from autograd.ops import elementwise
from viz import symbols
from viz.derivatives import is_dead, is_scalar_edge
from viz.diagram import Diagram, summed_axes
from viz.notation import brief, counted, dimensions, factor, listed, shortened
from viz.passes import Step, Term

LONGEST_FORMULA = 64


class Narrator:
    """`wrt` is the input that forward mode starts from, or None in reverse mode."""

    def __init__(
        self, diagram: Diagram, wrt: Node | None, values: dict[Node, Any], finals: dict[Node, Any]
    ) -> None:
        self.names, self.root, self.slope = diagram.names, diagram.root, diagram.slope
        self.wrt, self.values, self.finals = wrt, values, finals
        self.leaves = [node for node in values if node.op is None]
        self.quantity = "gradient" if wrt is None else "tangent"

    def sought(self, node: Node) -> str:
        """The derivative that this pass finds at a node."""
        return self.slope(self.root, node) if self.wrt is None else self.slope(node, self.wrt)

    def tell(self, step: Step) -> Step:
        """Fill in a step's words."""
        tellers = {"start": self._start, "forward": self._value, "seed": self._seed}
        tellers |= {"backward": self._edge, "tangent": self._edge, "done": self._done}
        tellers[step.phase](step)
        step.terms = [Term(*[shortened(x, LONGEST_FORMULA) for x in term]) for term in step.terms]
        return step

    def _start(self, step: Step) -> None:
        given = [f"{self.names[x]} = {brief(self.values[x])}" for x in self.leaves]
        step.title = "Start"
        step.sentence = (
            f"Given {listed(given)}, the forward pass computes each value from those before it, "
            f"as far as {self.names[self.root]}."
        )

    def _value(self, step: Step) -> None:
        node: Any = step.node
        name = self.names[node]
        formula, numbers = symbols.definition(node, self.names), symbols.definition(node)
        step.title = f"Forward pass: {name}"
        step.terms = [
            Term("", node.op.name, formula, numbers),
            Term("=", "value", name, brief(step.value)),
        ]
        step.question = f"What is the {'shape' if node.shape else 'value'} of {name}?"
        inputs = list(dict.fromkeys(self.names[x] for x in node.inputs if isinstance(x, Node)))
        step.sentence = (
            f"With {listed(inputs) or 'its inputs'} known, {name} "
            f"{'gets shape' if node.shape else 'comes to'} {brief(step.value)}"
            + (": this ReLU is dead, so no gradient will get through it." if is_dead(node) else ".")
        )

    def _seed(self, step: Step) -> None:
        name, sought = self.names[step.node], self.sought(step.node)
        step.title = f"{'Backward pass' if self.wrt is None else 'Forward mode'}: start at {name}"
        step.terms = [Term("", "seed", sought, brief(step.total))]
        step.question = f"The pass starts at {name}. What is {sought}?"
        why = "the seed that you gave" if np.any(step.total != 1) or step.node.size != 1 else (
            f"1, because {name} changes exactly as fast as itself"
        )  # fmt: skip
        others = "" if self.wrt is None else f", and is 0 wherever {name} has no effect"
        step.sentence = f"The {self.quantity} starts at {name} as {why}{others}."

    def _edge(self, step: Step) -> None:
        assert step.edge is not None and step.source is not None
        name, source, sought = (
            self.names[step.node],
            self.names[step.source],
            self.sought(step.node),
        )
        step.title = f"{'Backward pass' if self.wrt is None else 'Forward mode'}: {source} → {name}"
        scalar = is_scalar_edge(*step.edge) or not step.edge[0].op.differentiable(step.edge[1])  # type: ignore[union-attr]
        step.terms = self._product(step) if scalar else self._tensor_rule(step)
        step.question = f"What does {source} pass to {name}, and is {sought} then final?"
        if step.total is not None:
            total = brief(step.total)
            if step.before is not None:
                total = f"{brief(step.before)} + {factor(step.contribution)} = {total}"
            step.terms.append(
                Term("→", "final total" if step.final else "running total", sought, total)
            )
        step.sentence = f"{self._what_happens(step)}{self._what_follows(step)}."

    def _product(self, step: Step) -> list[Term]:
        """upstream × local = contribution, for plain numbers."""
        assert step.edge is not None and step.source is not None
        node, i = step.edge
        local, numbers = self.slope(node, node.inputs[i]), factor(step.local)
        formula = symbols.local_formula(node, i, self.names) if step.uses else None
        if formula is not None:
            local += f" = {formula}"
            worked = symbols.local_formula(node, i)
            if worked not in (None, brief(step.local)):
                numbers = f"{worked} = {brief(step.local)}"
        return [
            Term("", "upstream " + self.quantity, self.sought(step.source), brief(step.upstream)),
            Term(
                "×",
                "local derivative",
                f"({local})" if formula else local,
                f"({numbers})" if "=" in numbers else numbers,
            ),
            Term("=", "contribution", f"to {self.names[step.node]}", brief(step.contribution)),
        ]

    def _tensor_rule(self, step: Step) -> list[Term]:
        """The op's rule on whole arrays, and the sum that undoes any broadcasting."""
        assert step.edge is not None and step.source is not None
        node, i = step.edge
        letter, name = "G" if self.wrt is None else "T", self.names[step.node]
        apply = symbols.rule if self.wrt is None else symbols.tangent_rule
        formula = apply(node, i, symbols.Symbol(letter, step.upstream), self.names)
        shapes = apply(node, i, symbols.literal(step.upstream))
        upstream = f"{letter} = {self.sought(step.source)}"
        terms = [Term("", "upstream " + self.quantity, upstream, brief(step.upstream))]
        role = f"rule of {node.op}"
        if formula is None or shapes is None:
            local = self.slope(node, node.inputs[i])
            terms.append(Term("→", role, f"{letter} through {local}", brief(step.contribution)))
        else:
            terms.append(Term("→", role, formula.text, shapes.text))
            axes = summed_axes(formula.shape, step.node.shape) if self.wrt is None else []
            if axes:
                over = (
                    f"sum over {'axis' if len(axes) == 1 else 'axes'} {', '.join(map(str, axes))}"
                )
                change = f"{dimensions(formula.shape)} to {dimensions(step.node.shape)}"
                terms.append(Term("→", "undo broadcasting", over, change))
        return [*terms, Term("=", "contribution", f"d{name}", brief(step.contribution))]

    def _what_happens(self, step: Step) -> str:
        assert step.edge is not None and step.source is not None
        node: Any
        node, i = step.edge
        result, x = self.names[node], self.names[node.inputs[i]]
        name, source = self.names[step.node], self.names[step.source]
        if not node.op.differentiable(i):
            return f"A small change in {x} does not move {result}, so {node.op} passes nothing back"
        if not is_scalar_edge(node, i):
            if any(term.role == "undo broadcasting" for term in step.terms):
                return (
                    f"Broadcasting used {x} many times in {result}, so those gradients are summed"
                )
            how = "entry by entry" if node.op.elementwise else f"by the rule of {node.op}"
            return f"{source} passes its {self.quantity} to {name} {how}"
        if node.op is elementwise.where:
            chose = "chose" if step.local else "did not choose"
            return f"where {chose} {x}, so {name} gets {'all' if step.local else 'none'} of the {self.quantity}"
        if step.contribution == 0 and not np.isfinite(step.local):
            return f"{result} is in a branch that where did not choose, so {name} gets nothing"
        if is_dead(node):
            return f"The ReLU {result} is dead, so it passes nothing to {name}"
        if step.local == 1:
            return f"{result} moves in step with {x}, so {name} gets {source}'s {self.quantity} unchanged"
        return (
            f"{result} moves {brief(step.local)} times as fast as {x}, so {name} gets "
            f"{source}'s {self.quantity} times {brief(step.local)}"
        )

    def _what_follows(self, step: Step) -> str:
        name = self.names[step.node]
        if not step.uses:
            return ""
        if not step.final:
            passes_on = step.node.op is not None and step.node is not self.root
            wait = "must wait before it passes anything on" if passes_on else "is not final yet"
            return f"; {name} {wait} ({self.waiting(step)})"
        if step.uses > 1:
            every = "both" if step.uses == 2 else f"all {step.uses}"
            return f"; with {every} {self._sources} added up, {name} is final"
        return f"; nothing else adds to {name}, so it is final"

    @property
    def _sources(self) -> str:
        return "uses" if self.wrt is None else "inputs"

    def waiting(self, step: Step) -> str:
        """Why a node is not final yet."""
        return "" if step.final else f"{step.done} of {step.uses} {self._sources} done"

    def _done(self, step: Step) -> None:
        named_first = sorted(self.leaves, key=lambda x: self.names.given(x) is None)
        step.title = "Done"
        step.terms = [
            Term(" " * bool(n), "gradient", self.sought(x), brief(self.finals[x]))
            for n, x in enumerate(named_first[:4] if self.wrt is None else [self.root])
        ]
        entries = sum(x.size for x in self.leaves)
        numbers = counted(entries, "input" if entries == len(self.leaves) else "input number")
        passes = counted(entries, "pass", "passes")
        if self.wrt is None:
            step.sentence = (
                f"One backward pass found the gradient for {numbers}; forward mode would take "
                f"{passes}, one for each input."
            )
        else:
            step.terms[0] = step.terms[0]._replace(role="tangent")
            step.sentence = (
                f"One pass found how every node moves with {self.names[self.wrt]} alone; covering "
                f"{numbers} takes {passes}, where reverse mode takes one in all."
            )
