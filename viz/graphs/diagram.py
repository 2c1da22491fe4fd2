"""What a picture holds, before it has positions or colours: boxes, and wires between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd import Node
from autograd.ops import elementwise, indexing
from autograd.ops.losses import Loss
from autograd.ops.op import shape_of
from viz.calculus.derivatives import is_scalar_edge, local_derivative
from viz.graphs.folding import Block
from viz.wording import symbols
from viz.wording.naming import Names
from viz.wording.notation import dimensions, number, shortened
from viz.wording.workings import behind, is_working, shown_inputs

ORDERLESS = {"add", "multiply", "maximum", "minimum", "max", "min", "hypot", "logaddexp"}
LONGEST_TITLE, LONGEST_RULE = 44, 40
MOST_INPUTS = 6  # in a folded picture, an op with more shares one wire among repeats


@dataclass(eq=False)
class Box:
    """A node, a constant, or a block of folded nodes."""

    key: str
    kind: str
    """"scalar", "tensor", "constant" or "block"."""
    title: str
    node: Any = None
    name: str = ""
    lines: list[str] = field(default_factory=list)
    members: list[Node] = field(default_factory=list)
    block: Block | None = None
    is_parameter: bool = False
    has_value: bool = True
    has_gradient: bool = True
    """Whether there is a place for it, which may yet be blank."""

    @property
    def outputs(self) -> list[Node]:
        """The nodes whose numbers it shows."""
        return self.block.outputs if self.block else [] if self.node is None else [self.node]

    @property
    def ops(self) -> list[Node]:
        """The nodes that it computes."""
        return [node for node in self.members or self.outputs if node.op is not None]

    @property
    def parameters(self) -> dict[Node, None]:
        return self.block.parameters if self.block else {}


@dataclass(eq=False)
class Wire:
    """An edge: `source` is input `i` of `node`, which is in the box `target`."""

    key: str
    source: Box
    target: Box
    node: Any
    i: int
    prefix: str = ""
    """What comes before the local derivative, such as `∂c/∂a = `."""
    label: str = ""
    shape: str = ""
    """Of the array that it carries. It stands in while the label is blank."""
    place: str = ""
    """Which operand this is, where that matters."""
    copies: int = 1
    """How many edges it stands for. It has a derivative only if that is one, between two nodes."""
    also: list[tuple[Node, int]] = field(default_factory=list)
    """Further uses of the same node inside one call. To the user, these are all one edge."""

    def absorb(self, node: Node, i: int) -> None:
        """Stand for another edge between the same two boxes."""
        is_call = self.target.block is not None and self.target.block.kind == "call"
        if is_call and node.inputs[i] is self.node.inputs[self.i]:
            self.also.append((node, i))
        else:
            self.copies += 1

    @property
    def has_derivative(self) -> bool:
        return bool(self.source.node is not None and self.target.node is not None) and (
            self.copies == 1
        )


class Diagram:
    """The boxes and wires for the nodes in `order`, where those in `blocks` are folded."""

    def __init__(
        self,
        order: list[Any],
        names: Names,
        blocks: dict[Node, Block] | None = None,
        shapes_on_edges: bool = False,
    ) -> None:
        self.names, self.root = names, order[-1]
        self.boxes: list[Box] = []
        self.wires: list[Wire] = []
        self.box_of: dict[Node, Box] = {}
        self.wire_of: dict[tuple[Node, int], Wire] = {}
        self._blocks = blocks or {}
        self._folded = blocks is not None
        order = [x for x in order if x in self._blocks or x is self.root or not is_working(x)]
        ends = {x for block in set(self._blocks.values()) for x in block.outputs}
        shown = [node for node in order if node not in self._blocks or node in ends]
        names.settle(shown)
        # ∂e/∂a says more than "grad", but with long names or many nodes it crowds the picture.
        self.spelled_out = len(shown) <= 20 and all(len(names[node]) <= 6 for node in shown)
        self._add_boxes(order)
        self._add_wires(order)
        for wire in self.wires:
            self._label(wire, shapes_on_edges)

    def keep(self, values: bool, gradients: bool, derivatives: bool) -> None:
        """Take away the places for numbers that are not wanted, so that the picture closes up."""
        for box in self.boxes:
            box.has_value, box.has_gradient = values, gradients
        for wire in self.wires:
            if wire.has_derivative and not derivatives:
                wire.prefix, wire.label = "", wire.shape

    def slope(self, of: Node, by: Node) -> str:
        return f"∂{self.names[of]}/∂{self.names[by]}"

    def sources(self, box: Box) -> list[Node]:
        """The nodes that a box takes in, its parameters included."""
        found = [self._shown(x) for node in box.ops for x in node.inputs if isinstance(x, Node)]
        return [x for x in dict.fromkeys(found) if x.op is None or self.box_of[x] is not box]

    def _shown(self, node: Node) -> Node:
        return node if node in self.box_of else behind(node)

    def _box(self, kind: str, title: str, **more: Any) -> Box:
        self.boxes.append(Box(f"n{len(self.boxes)}", kind, title, **more))
        return self.boxes[-1]

    def _add_boxes(self, order: list[Any]) -> None:
        for node in order:
            if node in self.box_of:
                continue
            if block := self._blocks.get(node):
                lines = block.contents(self.names)
                box = self._box("block", block.heading(), lines=lines, members=block.members)
                box.block = block
                box.name = self.names[block.outputs[0]] if len(block.outputs) == 1 else ""
                self.box_of.update(dict.fromkeys(block.members, box))
            else:
                kind = "tensor" if node.shape else "scalar"
                name = self.names[node]
                self.box_of[node] = self._box(kind, self._title(node), node=node, name=name)
                self.box_of[node].is_parameter = self.names.is_parameter(node)

    def _title(self, node: Node) -> str:
        name = self.names[node]
        if node.op is None:
            return name
        title = f"{name} = {symbols.definition(node, self.names)}"
        hidden = any(
            isinstance(x, Node) and x in self._blocks and len(self._blocks[x].outputs) != 1
            for x in node.inputs
        )
        return (
            f"{name}: {shortened(node.op.name, 24)}"
            if hidden or len(title) > LONGEST_TITLE
            else title
        )

    def _add_wires(self, order: list[Any]) -> None:
        shared: dict[tuple[Box | None, Box], Wire] = {}
        for node in order:
            target, inputs = self.box_of[node], shown_inputs(node)
            crowded = target.node is None or (self._folded and len(inputs) > MOST_INPUTS)
            for i, x in enumerate(inputs):
                source = self.box_of[self._shown(x)] if isinstance(x, Node) else None
                if source is target or (source and behind(x) in target.parameters):
                    continue
                # Of a block's constants, only the data that it takes in is worth showing.
                if not source and target.block and (target.block.kind == "call" or not shape_of(x)):
                    continue
                merges = crowded or (source and source.node is None)
                if merges and (source, target) in shared:
                    shared[source, target].absorb(node, i)
                    continue
                start = source or self._box("constant", self._constant(node, i))
                wire = Wire(f"w{len(self.wires)}", start, target, node, i)
                self.wire_of[node, i] = shared[source, target] = wire
                self.wires.append(wire)

    def _constant(self, node: Node, i: int) -> str:
        x = symbols.operand(node, i, self.names)
        return f"{x.text} {dimensions(x.shape)}" if x.ndim else x.text

    def _label(self, wire: Wire, shapes_on_edges: bool) -> None:
        node, i = wire.node, wire.i
        if wire.copies > 1:
            wire.label = f"{wire.copies:,} edges"
            if wire.source.kind == "constant":
                wire.source.title = f"{wire.copies:,} constants"
            return
        if (
            wire.target.node is not None
            and len(shown_inputs(node)) > 1
            and node.op.name not in ORDERLESS
            and not isinstance(node.op, Loss | indexing.Write)  # their titles say which is which
        ):
            wire.place = ("if", "then", "else")[i] if node.op is elementwise.where else _nth(i + 1)
        shape = np.shape(node.operands[i])
        if wire.source.kind == "constant":
            wire.source.lines = [wire.place]
            return
        wire.shape = dimensions(shape) if shape else ""
        if not wire.has_derivative or (shapes_on_edges and shape):
            wire.label = wire.shape
        elif is_scalar_edge(node, i) or not node.op.differentiable(i):
            spelled_out = self.spelled_out and len(self.wires) <= 10 and is_scalar_edge(node, i)
            wire.prefix = f"{self.slope(node, node.inputs[i])} = " if spelled_out else "× "
            wire.label = number(local_derivative(node, i))
        else:
            formula = symbols.rule(node, i, symbols.Symbol("G", node.data), self.names)
            if formula is None or len(formula.text) > LONGEST_RULE:
                wire.label = f"{shortened(node.op.name, 20)} rule"
            else:
                wire.label = (
                    f"Σ {formula.text}" if summed_axes(formula.shape, shape) else formula.text
                )


def summed_axes(shape: tuple[int, ...], original: tuple[int, ...]) -> list[int]:
    """The axes of `shape` along which an input of shape `original` was broadcast."""
    extra = len(shape) - len(original)
    return [n for n in range(len(shape)) if n < extra or original[n - extra] == 1 != shape[n]]


def _nth(n: int) -> str:
    ending = "th" if n % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return f"{n}{ending}"
