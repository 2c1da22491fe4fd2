"""Folding many nodes into one block: the layers of a network, and whatever is past the budget."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from autograd import Node
from autograd.ops import indexing, shapes
from viz.calculus.derivatives import is_off
from viz.wording import symbols
from viz.wording.naming import Names
from viz.wording.notation import counted, dimensions, listed, shortened

MOST_INLINED, LONGEST_FORMULA = 6, 34
VIEWS = (shapes.transpose_op, shapes.reshape_op, shapes.astype_op, indexing.index)


@dataclass(eq=False)
class Block:
    """Nodes that are drawn as one box."""

    kind: str
    """"call" for one call of a module, "layer" for all that one does, "run" or "leaf"."""
    title: str = ""
    members: list[Node] = field(default_factory=list)
    outputs: list[Node] = field(default_factory=list)
    """Of a call: the members that something outside it uses."""
    parameters: dict[Node, None] = field(default_factory=dict)
    """Of a call: those that it uses. One that an earlier call used too is not a member."""

    def heading(self) -> str:
        if self.kind in ("call", "layer"):
            return self.title
        size = counted(len(self.members), *(["op"] if self.kind == "run" else ["leaf", "leaves"]))
        return f"{self.title}: {size}" if self.title else size

    def contents(self, names: Names) -> list[str]:
        """A few lines on what is inside."""
        if self.kind == "leaf":
            return []
        if self.kind == "call":
            return self._about_call(names)
        if self.kind == "run":
            ops = Counter(node.op.name for node in self.members if node.op).most_common()
            lines = [f"{n:,} × {name}" for name, n in ops]
            if len(ops) == 1 and (off := sum(map(is_off, self.members))):
                lines.append(f"{off:,} off")
        else:
            held = [x for x in self.members if x in names.layers]
            if not held[0].shape and len(held) > 3:
                return [counted(len(held), "parameter")]
            lines = [f"{names.paths[x].rpartition('.')[2]} {dimensions(x.shape)}" for x in held]
        return lines if len(lines) <= 3 else [*lines[:2], f"and {len(lines) - 2} more kinds"]

    def formula(self, names: Names) -> str | None:
        """What a call computes, if that is short."""
        ops = [node for node in self.members if node.op is not None]
        if len(self.outputs) != 1 or len(ops) > MOST_INLINED:
            return None
        text = symbols.inlined(ops, names)
        return text if len(text) <= LONGEST_FORMULA else None

    def _about_call(self, names: Names) -> list[str]:
        ops = counted(sum(node.op is not None for node in self.members), "op")
        if len(self.outputs) == 1:
            name, formula = names[self.outputs[0]], self.formula(names)
            made = f"{name} = {formula}" if formula else f"{name}, from {ops}"
        else:
            made = f"{counted(len(self.outputs), 'output')}, from {ops}"
        if len(self.parameters) > 3:
            return [made, counted(sum(x.size for x in self.parameters), "parameter")]
        lines = []
        for x in self.parameters:
            path = names.paths.get(x, names[x])
            attribute = f"{shortened(path.rpartition('.')[2], 32)} {dimensions(x.shape)}"
            lines.append(attribute if path.endswith(names[x]) else f"{names[x]}: {attribute}")
        return [made, *lines]


def layers(order: list[Any], names: Names) -> dict[Node, Block]:
    """A block for each module: its parameters, the ops that use them, and the ops in between."""
    blocks: dict[tuple[str, str], Block] = {}
    owner: dict[Node, Block] = {}
    parameters: dict[Node, Block] = {}  # and views of them, such as weight.T
    for node in order:
        if node in names.layers:
            path, kind = layer = names.layers[node]
            block = blocks.setdefault(layer, Block("layer", f"{shortened(path, 32)}: {kind}"))
            owner[node] = parameters[node] = block
        for x in node.inputs:
            if isinstance(x, Node) and x in parameters:
                owner[node] = parameters[x]
                if node.op in VIEWS:
                    parameters[node] = parameters[x]
    # An op lies inside a module if that module is both before and after it. One bit for each.
    numbered = list(blocks.values())
    bits = {block: 1 << n for n, block in enumerate(numbered)}
    before = {node: bits[block] for node, block in owner.items()}
    after = dict(before)
    for node in order:
        for x in node.inputs:
            if isinstance(x, Node) and x in before and node not in owner:
                before[node] = before.get(node, 0) | before[x]
    for node in reversed(order):
        for x in node.inputs:
            if isinstance(x, Node) and node in after and x not in owner:
                after[x] = after.get(x, 0) | after[node]
    for node in order:
        if both := before.get(node, 0) & after.get(node, 0):
            owner[node] = numbered[both.bit_length() - 1]
            owner[node].members.append(node)
    return owner | _activations(order, owner)


def _activations(order: list[Any], owner: dict[Node, Block]) -> dict[Node, Block]:
    """On scalars, a layer is followed by one activation for each neuron. Those share a block."""
    rows: dict[tuple[Block, Any], Block] = {}
    for node in order:
        if node not in owner and len(node.inputs) == 1 and node.inputs[0] in owner:
            rows.setdefault((owner[node.inputs[0]], node.op), Block("run")).members.append(node)
    return {node: row for row in rows.values() if len(row.members) > 1 for node in row.members}


def runs(order: list[Any], names: Names, keep: Container[Node], budget: int) -> dict[Node, Block]:
    """Keep the two ends of the graph and some named nodes, and fold what lies between them.

    Each run is a stretch of `order`, in which inputs come first, so folding makes no cycle.
    """
    share = min(budget // 16, 6)
    ops = [node for node in order if node.op is not None]
    named = [node for node in ops if node.label or node in names.known]
    spread = named[:: -(-len(named) // share) or 1]
    kept = {*ops[: min(share, 2)], *ops[-min(share, 3) :], *spread}
    blocks: dict[Node, Block] = {}
    run = None
    for node in ops:
        if node in kept or node in keep:
            run = None
        else:
            run = blocks[node] = run or Block("run")
            run.members.append(node)

    # Leaves have no inputs, so any of them can share a block: w[0], w[1] and so on make "w".
    families: dict[str, list[Node]] = {}
    for node in order:
        if node.op is None and node not in keep:
            name = names.layers[node][0] if node in names.layers else names.given(node) or ""
            families.setdefault(name.partition("[")[0], []).append(node)
    others = Block("leaf", members=families.pop("", []))
    for n, (name, members) in enumerate(families.items()):
        if n < 2 * share:
            blocks.update(dict.fromkeys(members, Block("leaf", shortened(name, 32), members)))
        else:
            others.members += members
    blocks.update(dict.fromkeys(others.members, others))
    return {node: block for node, block in blocks.items() if len(block.members) > 1}


def fits(order: list[Any], blocks: dict[Node, Block], budget: int) -> bool:
    """Whether the picture would have at most `budget` boxes, and three times as many wires."""
    boxes, wires = len(set(blocks.values())), 0
    for node in order:
        if node not in blocks:
            boxes, wires = boxes + 1, wires + len(node.inputs)
            if boxes > budget or wires > 3 * budget:
                return False
    return boxes <= budget


def to_fit(order: list[Any], names: Names, keep: Container[Node], budget: int) -> dict[Node, Block]:
    """Fold modules; if that is not enough, what is left too; if that fails, ignore the modules."""
    blocks = layers(order, names) if names.layers else {}
    if blocks and not fits(order, blocks, budget):
        blocks |= runs([node for node in order if node not in blocks], names, keep, budget)
    return blocks if fits(order, blocks, budget) else runs(order, names, keep, budget)


def summary(blocks: dict[Node, Block], total: int, budget: int) -> str:
    """What was folded, and how to see more."""
    kinds = Counter(block.kind for block in set(blocks.values()))
    nouns = {
        "call": ("call",),
        "layer": ("layer",),
        "run": ("run of ops", "runs of ops"),
        "leaf": ("group of leaves", "groups of leaves"),
    }
    into = listed([counted(kinds[kind], *nouns[kind]) for kind in nouns if kinds[kind]])
    done = f"{len(blocks):,} of {total:,} nodes into {into}" if blocks else "repeated edges"
    return f"Folded {done}, to stay within max_nodes={budget}."
