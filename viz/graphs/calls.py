"""A block for each call of a module."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from autograd import Node
from viz.graphs import folding
from viz.graphs.folding import Block
from viz.wording.modules import Call, calls_returning
from viz.wording.naming import Names
from viz.wording.notation import shortened
from viz.wording.workings import behind

MOST_LOOSE = 3
"""Between the calls inside a module, this many ops of its own are left as they are."""


class _Made(NamedTuple):
    call: Call
    nodes: dict[Node, None]
    """All that it computed, itself or through the calls inside it."""


def layer_blocks(order: list[Node], names: Names) -> dict[Node, Block]:
    """By the calls that made the graph. Where `forward` was called directly, by its parameters."""
    if blocks := call_blocks(order, names) or folding.layers(order, names):
        return blocks
    raise ValueError(
        'depth="layers" shows the calls of modules, but no nn.Module made any part of this graph. '
        'Call the module itself, as in model(x), pass model=, or use depth="ops"'
    )


def call_blocks(order: list[Node], names: Names) -> dict[Node, Block]:
    """A module that mostly calls others, such as a `Sequential`, is opened to show their blocks."""
    owner: dict[Node, _Made] = {}
    opened: set[int] = set()
    for made in _calls(order, owner):
        inner = {id(x): x for node in made.nodes if (x := owner.get(node))}
        if not _is_whole(made.call, [x.call for x in inner.values()]):
            opened.add(id(made))
        owner |= {x: made for x in made.nodes if x not in owner or id(made) not in opened}
    # A module's own ops before a call inside it and after it are two blocks, or there is a cycle.
    stage: dict[Node, int] = {}
    blocks: dict[tuple[int, int], Block] = {}
    for node in [node for node in order if node.op is not None]:
        mine = owner.get(node)
        before = [x for x in node.inputs if isinstance(x, Node) and x in stage]
        stage[node] = max([stage[x] + (owner.get(x) is not mine) for x in before], default=0)
        if mine is not None:
            key = id(mine), stage[node] * (id(mine) in opened)
            blocks.setdefault(key, Block("call", _title(mine.call, names))).members.append(node)
    kept = [x for (key, _), x in blocks.items() if key not in opened or len(x.members) > MOST_LOOSE]
    return _with_ends(kept, order, names)


def _calls(order: list[Node], owner: dict[Node, _Made]) -> Iterator[_Made]:
    """Each call after those inside it. `owner` is read as the caller fills it in."""
    outputs: dict[int, tuple[Call, list[Node]]] = {}
    for node in order:
        for call in calls_returning(node):
            outputs[call.key] = call, [*outputs.pop(call.key, (call, []))[1], node]
    for call, found in outputs.values():
        given, nodes = set(call.inputs), dict.fromkeys(found)
        inside = (
            {id(x) for _, x in call.module.named_modules()[1:]} if call.module is not None else None
        )

        for node in found:
            for x in node.inputs:
                if not isinstance(x, Node) or x.op is None or x in given or x in nodes:
                    continue
                # What it kept from an earlier call, such as a hidden state, belongs to that call.
                module = owner[x].call.module if x in owner else None
                if module is None or inside is None or id(module) in inside:
                    nodes[x] = None
                    found.append(x)
        yield _Made(call, nodes)


def _is_whole(call: Call, inner: list[Call]) -> bool:
    """Whether it is one layer, even if it calls something inside, such as an activation."""
    if not inner or call.is_ours:
        return True
    trains = [bool(x.module is not None and x.module.parameters()) for x in [call, *inner]]
    return trains[0] and not any(trains[1:])


def _title(call: Call, names: Names) -> str:
    path = names.modules.get(id(call.module))
    return f"{shortened(path, 32)}: {call.title}" if path else call.title


def _with_ends(blocks: list[Block], order: list[Node], names: Names) -> dict[Node, Block]:
    """Find each block's outputs and parameters. A shared parameter is drawn in its first block."""
    owner = {node: block for block in blocks for node in block.members}
    used_outside = Counter(order[-1:])
    for node in order:
        block = owner.get(node)
        for x in [x for x in node.inputs if isinstance(x, Node)]:
            if block and names.is_held(behind(x)):
                block.parameters[behind(x)] = None
            elif owner.get(x) is not block:
                used_outside[x] += 1
    for block in blocks:
        block.outputs = [node for node in block.members if used_outside[node]]
        block.members += [x for x in block.parameters if owner.setdefault(x, block) is block]
    return owner
