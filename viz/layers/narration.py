"""Putting the step through one block, or through one op between blocks, into words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from autograd import Node
from viz.calculus.passes import Step, Term
from viz.graphs import reasons
from viz.graphs.diagram import Box, Diagram, summed_axes
from viz.graphs.folding import MOST_INLINED
from viz.wording import symbols
from viz.wording.notation import brief, counted, listed
from viz.wording.workings import behind

MOST_TERMS = 4
LONGEST_RULE = 48


def subject(box: Box) -> str:
    return box.title if box.block else box.name


def forward(step: Step, box: Box, diagram: Diagram, values: Mapping[Node, Any]) -> Step:
    names, outputs = diagram.names, box.outputs
    made = listed([names[x] for x in outputs])
    formula = box.block.formula(names) if box.block else symbols.definition(box.node, names)
    role = "the call" if box.block else str(box.node.op)
    given = ", ".join(brief(values[x]) for x in diagram.sources(box)[:MOST_TERMS])
    worked = symbols.inlined(box.ops) if formula else f"on {given}" * bool(given)
    step.title = f"Forward pass: {subject(box)}"
    step.terms = [
        Term("", role, formula or counted(len(box.ops), "op"), worked),
        *_some(
            [
                Term("=" if not n else " ", "value", names[x], brief(values[x]))
                for n, x in enumerate(outputs)
            ]
        ),
    ]
    parameters = [names[x] for x in box.parameters]
    inputs = listed([names[x] for x in diagram.sources(box) if x not in box.parameters])
    step.sentence = (
        f"{'This call' if box.block else 'This op'} makes {made}"
        + f" from {inputs}" * bool(inputs)
        + f", with its {'parameter' if len(parameters) == 1 else 'parameters'} {listed(parameters)}"
        * bool(parameters)
        + "."
    )
    step.question = f"What is the {'shape' if outputs[0].shape else 'value'} of {made}?"
    return step


def backward(
    step: Step,
    box: Box,
    diagram: Diagram,
    gradients: Mapping[Node, Any],
    given: Mapping[Node, Any],
    shared: Mapping[Node, bool],
) -> Step:
    """`given` is what the box contributes to each node, and `shared` those with other uses.

    There, True means that some are still to come.
    """
    names, root, first = diagram.names, diagram.root, box.outputs[0]
    rules = _rules(box, diagram)
    if len(box.ops) == 1 and (short := reasons.p_minus_y(first, names, gradients)):
        rules = {behind(first.inputs[0]): short}
    upstream = f"G = {diagram.slope(root, first)}" + ", …" * (len(box.outputs) > 1)
    terms = []
    for n, node in enumerate([x for x in {**box.parameters, **given} if x in given]):
        role = "to its parameter" if node in box.parameters else "to its input"
        rule = f" {'+=' if node in shared else '='} {rules[node]}" if node in rules else ""
        terms.append(
            Term(" " if n else "→", role, diagram.slope(root, node) + rule, brief(given[node]))
        )
    step.title = f"Backward pass: {subject(box)}"
    step.terms = [Term("", "upstream gradient", upstream, brief(gradients[first])), *_some(terms)]
    parameters = listed([names[x] for x in box.parameters if x in given])
    inputs = listed([names[x] for x in given if x not in box.parameters])
    does = [f"finds the gradient of {parameters}"] * bool(parameters)
    does += [f"passes a gradient back to {inputs}"] * bool(inputs)
    step.sentence = (
        f"From the gradient of {listed([names[x] for x in box.outputs])}, this "
        f"{'call' if box.block else 'op'} {', and '.join(does) or 'passes nothing back'}."
    )
    if partial := [node for node in shared if shared[node]]:
        step.sentence += f" Other uses of {listed([names[x] for x in partial])} will add to that."
    step.question = "Which gradients does this step find, and what shape has each?"
    return step


def _some(terms: list[Term]) -> list[Term]:
    if len(terms) <= MOST_TERMS:
        return terms
    return [*terms[: MOST_TERMS - 1], Term(" ", f"{len(terms) - MOST_TERMS + 1:,} more", "…", "…")]


def _rules(box: Box, diagram: Diagram) -> dict[Node, str]:
    """The ops' rules, one inside another, for each node where that stays short and clear."""
    names, ops = diagram.names, box.ops
    if len(box.outputs) > 1 or len(ops) > MOST_INLINED:
        return {}
    found: dict[Node, symbols.Symbol | None] = {ops[-1]: symbols.Symbol("G", ops[-1].data)}
    for node in reversed(ops):
        for i, x in enumerate(node.inputs):
            if isinstance(x, Node) and node.op and node.op.differentiable(i):
                g = found.get(node)
                rule = None if g is None or behind(x) in found else symbols.rule(node, i, g, names)
                if rule is not None and summed_axes(rule.shape, x.shape):
                    rule = symbols.Symbol(f"Σ {rule.text}", x.data, symbols.SUM)
                found[behind(x)] = rule
    unseen = "|".join(["$^", *[re.escape(names[x]) for x in ops[:-1]]])
    return {
        node: rule.text
        for node, rule in found.items()
        if rule is not None and len(rule.text) <= LONGEST_RULE and not re.search(unseen, rule.text)
    }
