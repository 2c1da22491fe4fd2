"""Putting each step into symbols, numbers and one plain sentence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd import Node
from autograd.ops import elementwise
from viz.calculus.derivatives import is_off, is_scalar_edge
from viz.calculus.passes import Step, Term
from viz.graphs import reasons
from viz.graphs.diagram import Diagram, summed_axes
from viz.wording import symbols
from viz.wording.notation import brief, counted, entries, factor, is_short, listed

MOST_RESULTS = 6


class _Edge(NamedTuple):
    """Input `i` of `node`, and the names of the ends that give and take a contribution."""

    node: Any
    i: int
    giver: str
    taker: str


class Narrator:
    """`wrt` is the input that forward mode starts from, or None in reverse mode."""

    def __init__(
        self,
        diagram: Diagram,
        wrt: Node | None,
        values: dict[Node, Any],
        operands: dict[Node, Sequence[Any]],
        finals: dict[Node, Any],
    ) -> None:
        self.names, self.root, self.slope = diagram.names, diagram.root, diagram.slope
        self.wrt, self.values, self.finals = wrt, values, finals
        self._operands = operands
        self.leaves = [node for node in values if node.op is None]
        self.quantity = "gradient" if wrt is None else "tangent"
        self._pass = "Backward pass" if wrt is None else "Forward mode"
        self._sources = "uses" if wrt is None else "inputs"

    def sought(self, node: Node) -> str:
        """The derivative that this pass finds at a node."""
        return self.slope(self.root, node) if self.wrt is None else self.slope(node, self.wrt)

    def seen(self, node: Node) -> symbols.Seen:
        """A node with the numbers that are being told, which may not be its own."""
        numbers = self.values[node], self._operands[node]
        return symbols.Seen(node.op, node.inputs, node.params, *numbers)

    def _writer(self, node: Node) -> Callable[[Any], str]:
        """How the equations of an op give an array: as its entries, or as its shape."""
        return entries if symbols.in_numbers(self.seen(node)) else brief

    def tell(self, step: Step) -> Step:
        """Fill in a step's words."""
        tellers = {"start": self._start, "forward": self._value, "seed": self._seed}
        tellers |= {"backward": self._edge, "tangent": self._edge, "done": self._done}
        tellers[step.phase](step)
        return step

    def _start(self, step: Step) -> None:
        given = [
            f"{self.names[x]} {'=' if is_short(x) else 'of shape'} {entries(self.values[x])}"
            for x in self.leaves
        ]
        step.title = "Start"
        step.sentence = (
            f"Given {listed(given)}, the forward pass computes each value from those before it, "
            f"as far as {self.names[self.root]}."
        ) + self._versions(self.leaves)

    def _value(self, step: Step) -> None:
        node: Any = step.node
        name, value = self.names[node], self._writer(node)(step.value)
        as_shape = bool(node.shape) and not symbols.in_numbers(self.seen(node))
        formula, numbers = symbols.definition(node, self.names), symbols.definition(self.seen(node))
        step.title = f"Forward pass: {name}"
        step.terms = [
            Term("", node.op.name, formula, numbers),
            Term("=", "value", name, value),
        ]
        step.question = f"What is the {'shape' if as_shape else 'value'} of {name}?"
        inputs = list(dict.fromkeys(self.names[x] for x in node.inputs if isinstance(x, Node)))
        step.sentence = (
            f"With {listed(inputs) or 'its inputs'} known, {name} "
            f"{'gets shape' if as_shape else 'comes to'} {value}"
            + (
                ": this ReLU is off, so no gradient will get through it."
                if is_off(self.seen(node))
                else "."
            )
        ) + self._versions([node])

    def _versions(self, nodes: list[Node]) -> str:
        """What a name such as h#1 means, for the first of these nodes that has one."""
        for node in nodes:
            if tensor := self.names.before_a_write(node):
                return f" {self.names[node]} is what {tensor} holds until it is next written to."
        return ""

    def _seed(self, step: Step) -> None:
        name, sought = self.names[step.node], self.sought(step.node)
        step.title = f"{self._pass}: start at {name}"
        step.terms = [Term("", "seed", sought, brief(step.total))]
        step.question = f"The pass starts at {name}. What is {sought}?"
        why = "the seed that you gave" if step.node.size != 1 or step.total != 1 else (
            f"1, because {name} changes exactly as fast as itself"
        )  # fmt: skip
        others = "" if self.wrt is None else f", and is 0 wherever {name} has no effect"
        step.sentence = f"The {self.quantity} starts at {name} as {why}{others}."

    def _edge(self, step: Step) -> None:
        assert step.edge is not None and step.source is not None
        edge = _Edge(*step.edge, self.names[step.source], self.names[step.node])
        sought, arriving = self.sought(step.node), self.sought(step.source)
        step.title = f"{self._pass}: {edge.giver} → {edge.taker}"
        step.question = f"What does {edge.giver} pass to {edge.taker}, and is {sought} then final?"
        write = self._writer(edge.node)
        upstream = Term("", f"upstream {self.quantity}", arriving, write(step.upstream))
        if is_scalar_edge(edge.node, edge.i) or not step.uses:
            step.terms = [upstream, *self._product(step, edge)]
            happens = self._in_words(step, edge)
        else:
            letter = "G" if self.wrt is None else "T"
            rule, happens = self._tensor_rule(step, edge, letter)
            step.terms = [upstream._replace(symbols=f"{letter} = {arriving}"), *rule]
        if self.wrt is None and (short := reasons.p_minus_y(edge.node, self.names, self.finals)):
            step.terms.append(Term("=", "with the loss's slope", short, write(step.contribution)))
            happens = (
                f"The slope of {edge.node.op} cancels the division in the slope of the "
                f"cross-entropy, which leaves {short}"
            )
        if step.total is not None:
            total = write(step.total)
            if step.before is not None:
                added = (write if step.node.shape else factor)(step.contribution)
                total = f"{write(step.before)} + {added} = {total}"
            role = "final total" if step.final else "running total"
            step.terms.append(Term("→", role, sought, total))
        step.sentence = f"{happens}{self._what_follows(step)}."

    def _product(self, step: Step, edge: _Edge) -> list[Term]:
        """× local = contribution, for plain numbers."""
        node, i = edge.node, edge.i
        local, numbers = self.slope(node, node.inputs[i]), factor(step.local)
        formula = symbols.local_formula(node, i, self.names) if step.uses else None
        if formula not in (None, brief(step.local)):
            local = f"({local} = {formula})"
            worked = symbols.local_formula(self.seen(node), i)
            if worked not in (None, brief(step.local)):
                numbers = f"({worked} = {brief(step.local)})"
        return [
            Term("×", "local derivative", local, numbers),
            Term("=", "contribution", f"to {edge.taker}", brief(step.contribution)),
        ]

    def _tensor_rule(self, step: Step, edge: _Edge, letter: str) -> tuple[list[Term], str]:
        """The op's rule on whole arrays, then any sum that undoes broadcasting; and in words."""
        node, i, giver, taker = edge
        apply = symbols.rule if self.wrt is None else symbols.tangent_rule
        formula = apply(node, i, symbols.Symbol(letter, step.upstream), self.names)
        seen, write = self.seen(node), self._writer(node)
        shapes = apply(seen, i, symbols.literal(step.upstream, symbols.in_numbers(seen)))
        d, result = f"d{taker}" if len(taker) <= 2 else f"d({taker})", write(step.contribution)
        how = "entry by entry" if node.op.elementwise else f"by the rule of {node.op}"
        words = f"{giver} passes its {self.quantity} to {taker} {how}"
        words = (self.wrt is None and reasons.reason(node, i, self.names)) or words
        role = f"contribution, by the rule of {node.op}"
        if formula is None or shapes is None:
            through = self.slope(node, node.inputs[i])
            return [Term("→", role, f"{d} = {letter} through {through}", result)], words
        axes = summed_axes(formula.shape, step.node.shape) if self.wrt is None else []
        if not axes:
            numbers = result if shapes.text == result else f"{shapes.text} = {result}"
            return [Term("→", role, f"{d} = {formula.text}", numbers)], words
        over = f"sum over {'axis' if len(axes) == 1 else 'axes'} {', '.join(map(str, axes))}"
        return [
            Term("→", f"rule of {node.op}", formula.text, shapes.text),
            Term(
                "→", "undo broadcasting", f"{d} = {over}", f"Σ {write(shapes.numbers)} = {result}"
            ),
        ], f"Broadcasting repeated {taker} across {giver}, so the gradients of its copies add up"

    def _in_words(self, step: Step, edge: _Edge) -> str:
        node, i, giver, taker = edge
        result, x = self.names[node], self.names[node.inputs[i]]
        gets = f"{taker} gets {giver}'s {self.quantity}"
        if not step.uses:
            return f"A small change in {x} does not move {result}, so {node.op} passes nothing back"
        if node.op is elementwise.where and step.local:
            return f"The condition chose {x}, so {gets} unchanged"
        if node.op is elementwise.where:
            return f"The condition did not choose {x}, so {taker} gets nothing from {giver}"
        if step.contribution == 0 and not np.isfinite(step.local):
            return f"{result} is in a branch that where did not choose, so {taker} gets nothing"
        if is_off(self.seen(node)):
            return f"The ReLU {result} is off, so nothing gets through to {taker}"
        if step.local == 1:
            return f"{result} changes at the same rate as {x}, so {gets} unchanged"
        local = brief(step.local)
        return f"{result} moves {local} times as fast as {x}, so {gets} times {local}"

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

    def waiting(self, step: Step) -> str:
        """Why a node is not final yet."""
        return "" if step.final else f"{step.done} of {step.uses} {self._sources} done"

    def _done(self, step: Step) -> None:
        named_first = sorted(
            self.leaves,
            key=lambda x: (
                not self.names.is_parameter(x),
                not x.trainable,
                not self.names.given(x),
            ),
        )
        step.title = "Done"
        step.terms = [
            Term(" " * bool(n), "gradient", self.sought(x), entries(self.finals[x]))
            for n, x in enumerate(named_first[:MOST_RESULTS] if self.wrt is None else [self.root])
        ]
        if self.wrt is None and (more := len(named_first) - MOST_RESULTS) > 0:
            step.terms.append(Term(" ", "in the picture", f"and {more:,} more", "…"))
        count = sum(x.size for x in self.leaves)
        numbers = counted(count, "input" if count == len(self.leaves) else "input number")
        passes = counted(count, "pass", "passes")
        if self.wrt is None:
            step.sentence = (
                f"One backward pass found the gradient for {numbers}; forward mode would take "
                f"{passes}, one for each input."
            )
        else:
            step.terms[0] = step.terms[0]._replace(role="tangent")
            step.sentence = (
                f"One pass found how every node moves with {self.names[self.wrt]} alone; covering "
                f"{numbers} takes {passes}, where reverse mode takes one in total."
            )
