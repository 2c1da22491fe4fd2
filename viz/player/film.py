"""What each step changes in the picture, and what it points at."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from autograd import Node
from viz.calculus.derivatives import RELU_OFF, is_off
from viz.calculus.passes import Step
from viz.canvas import captions
from viz.canvas.board import Board, Part, key_to
from viz.canvas.cards import Reading
from viz.canvas.marks import Scene
from viz.canvas.wires import Flow
from viz.diagram import Diagram
from viz.wording.narration import Narrator

MOST_STILL_HEAT_MAPS = 30


class Film:
    """Some steps, with the diagram that they play on."""

    def __init__(
        self,
        steps: list[Step],
        diagram: Diagram,
        narrator: Narrator,
        flags: dict[Node, str],
        direction: str,
    ) -> None:
        self.steps, self.diagram, self.narrator = steps, diagram, narrator
        self._flags, self._direction = flags, direction
        self.key = key_to(diagram, narrator.quantity)
        mode = "backpropagation" if narrator.wrt is None else "forward mode"
        self.description = f"{len(steps)} steps of {mode} for {diagram.box_of[diagram.root].title}"

    @cached_property
    def board(self) -> Board:
        numbers = [x for step in self.steps for x in (step.contribution, step.total)]
        return Board(self.diagram, self._direction, numbers)

    @cached_property
    def changes(self) -> list[dict[Part, Any]]:
        """For each step, the parts that look different after it."""
        state: dict[Part, Any] = {}
        changes = []
        for step in self.steps:
            changes.append(self._change(step, state))
            state |= changes[-1]
        return changes

    def _change(self, step: Step, state: dict[Part, Any]) -> dict[Part, Any]:
        diagram, narrator = self.diagram, self.narrator
        boxes, box = diagram.box_of, diagram.box_of[step.node]
        if step.phase == "start":
            blank: dict[Part, Any] = dict.fromkeys(diagram.wires, Flow())
            blank |= dict.fromkeys(diagram.boxes, Reading())
            return blank | {boxes[x]: self._reading(x, known=x.op is None) for x in boxes}
        if step.phase == "forward":
            return {box: self._reading(step.node, known=True)}
        change: dict[Part, Any] = {}
        if step.total is not None:
            change[box] = state[box]._replace(gradient=step.total, waiting=narrator.waiting(step))
        if step.edge is not None:
            wire = diagram.wire_of[step.edge]
            # A tensor wire's label is the backward rule, which forward mode does not use.
            change[wire] = Flow(narrator.wrt is None or bool(wire.prefix), step.contribution)
        if step.phase == ("done" if narrator.wrt is None else "seed"):
            reached = {x.node for x in self.steps if x.total is not None and x.phase != "done"}
            for node in boxes:
                if node not in reached:
                    change[boxes[node]] = state[boxes[node]]._replace(
                        gradient=narrator.finals[node]
                    )
        return change

    def _reading(self, node: Node, known: bool) -> Reading:
        narrator = self.narrator
        plain = "grad" if narrator.wrt is None else "tangent"
        heading = narrator.sought(node) if self.diagram.spelled_out else plain
        if not known:
            return Reading(heading=heading)
        flag = self._flags.get(node, RELU_OFF * is_off(node))
        return Reading(narrator.values[node], heading=heading, flag=flag)

    def focus(self, step: Step) -> list[Part]:
        """The parts that a step is about."""
        if step.phase in ("start", "done"):
            return []
        parts: list[Part] = [self.diagram.box_of[step.node]]
        if step.phase == "forward":
            parts += [self.diagram.wire_of[step.node, i] for i in range(len(step.node.inputs))]
        return parts if step.edge is None else [*parts, self.diagram.wire_of[step.edge]]

    def last_scene(self) -> Scene:
        state = {part: shown for change in self.changes for part, shown in change.items()}
        tensors = [box for box in self.diagram.boxes if box.kind == "tensor"]
        if len(tensors) > MOST_STILL_HEAT_MAPS:  # too small to read, and most of the file's size
            state |= {box: Reading(heading="") for box in tensors}
        return self.board.scene(state, self.key)

    def scenes(self) -> list[Scene]:
        """A captioned picture of each step, all of one size."""
        state: dict[Part, Any] = {}
        width = max(self.board.width, *map(captions.width, self.steps))
        scenes = []
        for n, (step, change) in enumerate(zip(self.steps, self.changes), 1):
            state |= change
            _, height, marks = self.board.scene(state, self.key, focus=self.focus(step))
            caption = captions.paint(step, f"{n} / {len(self.steps)}", height, width)
            scenes.append(Scene(width, height + captions.HEIGHT, marks + caption))
        return scenes
