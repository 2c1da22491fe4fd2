"""The dense network in a graph or in a model: its layers, their activations and its loss."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from autograd import Node
from autograd.graph.order import forward_order
from viz.neurons import losses
from viz.neurons.activations import SOFTMAX, activation, formula_of, keeps_entries, name_of
from viz.neurons.layers import NotDense, Product, bottlenecks, downstream, products
from viz.neurons.losses import Loss
from viz.wording.modules import calls_returning, is_module, trial_run
from viz.wording.naming import Names
from viz.wording.notation import counted

if TYPE_CHECKING:
    from nn import Module


class Layer(NamedTuple):
    product: Product
    activation: str
    a: Node | None
    """None where the loss applies the activation."""


@dataclass
class Network:
    order: list[Node]
    layers: list[Layer]
    example: int = 0
    loss: Loss | None = None
    """None if the graph ends at the outputs."""
    features: list[str] = field(default_factory=list)
    """The names of the inputs, if they are known."""
    paths: dict[Node, str] = field(default_factory=dict)
    """What the user calls each weight and bias."""

    @property
    def widths(self) -> list[int]:
        first = self.layers[0].product
        return [len(first.weight.positions), *[x.product.rows.shape[1] for x in self.layers]]

    @property
    def examples(self) -> int:
        return len(self.layers[0].product.rows)

    def written_out(self, layer: Layer) -> str:
        """Its activation as a formula in z, if that is short."""
        z = layer.product.z
        return (
            "" if layer.a is None else formula_of(z, _between(self.order, layer.product, layer.a))
        )

    @property
    def reads_p_minus_y(self) -> bool:
        return bool(self.loss and self.loss.formula and self.loss.formula.activation)

    @cached_property
    def in_shares(self) -> bool:
        """Whether δ × input is only a share of some weight's gradient."""
        grids = [x for y in self.layers for x in (y.product.weight, y.product.bias) if x]
        leaves = {grid.source for grid in grids}
        uses = sum(isinstance(x, Node) and x in leaves for y in self.order for x in y.inputs)
        repeats = any(np.unique(x.positions).size < x.positions.size for x in grids)
        return self.examples > 1 or uses > len(leaves) or repeats


def in_graph(names: Names, gradients: Mapping[Node, object], example: int) -> Network:
    """The network behind `names.root`, whose nodes have these gradients."""
    order = forward_order(names.root)
    try:
        found = products(order)
        _check_example(example, len(found[0].rows))
        example %= len(found[0].rows)
        layers = _hidden_layers(order, found)
        last, loss = _last_layer(downstream(order, found[-1].z), found[-1], example, gradients)
        _check_nothing_else(order, [*layers, last], names)
    except NotDense as reason:
        depth = "layers" if any(map(calls_returning, order)) else "ops"
        raise ValueError(
            f'depth="neurons" shows dense layers in a row, each act(X @ W + b), but in this graph '
            f'{reason}. Use depth="{depth}"'
        ) from None
    paths = {node: path for node in order if node.op is None and (path := names.path(node))}
    network = Network(order, [*layers, last], example, loss, paths=paths)
    models = [call.module for node in order for call in calls_returning(node)]
    network.features = _features(models[-1] if models else None, network)
    return network


def of_model(model: Module) -> Network:
    """The network that a model runs, found by trying it on one example."""
    try:
        order = forward_order(trial_run(model))
        found = products(order)
    except ValueError as reason:
        raise ValueError(
            f"a model alone is drawn as dense layers in a row, but {reason}. "
            'Use viz.draw(model(x), depth="layers")'
        ) from None
    layers = []
    for product, end in zip(found, [*[x.x.source for x in found[1:]], order[-1]]):
        between = _between(order, product, end)
        name = activation(product, between)
        layers.append(Layer(product, name_of(between) if name is None else name, None))
    network = Network(order, layers, paths={x: path for path, x in model.named_parameters()})
    network.features = _features(model, network)
    return network


def _features(model: object, network: Network) -> list[str]:
    names = model.expected_columns() if is_module(model) else None
    return list(map(str, names)) if names and len(names) == network.widths[0] else []


def _check_example(example: int, rows: int) -> None:
    if not isinstance(example, int | np.integer) or not -rows <= example < rows:
        raise ValueError(
            f"example is the number of a row, and this batch has {counted(rows, 'row')}. "
            f"Pass a whole number from 0 to {rows - 1}, not {example!r}"
        )


def _between(order: list[Node], layer: Product, end: object) -> list[Node]:
    after = downstream(order, layer.z)
    return after[1 : 1 + next(n for n, node in enumerate(after) if node is end)]


def _hidden_layers(order: list[Node], found: list[Product]) -> list[Layer]:
    layers = []
    for n, (product, following) in enumerate(pairwise(found), 1):
        between = _between(order, product, following.x.source)
        name = activation(product, between)
        if name is None or name == SOFTMAX:
            raise NotDense(f"what follows layer {n} does not act on each neuron's sum alone")
        layers.append(Layer(product, name, [product.z, *between][-1]))
    return layers


def _last_layer(
    head: list[Node], product: Product, example: int, gradients: Mapping[Node, object]
) -> tuple[Layer, Loss | None]:
    """Separate the last activation from the loss: the outputs are the input of a known loss."""
    outputs = [node for node in bottlenecks(head) if node.size == product.z.size]

    def name_at(output: Node) -> str | None:
        return activation(product, _between(head, product, output))

    def layer_ending_at(output: Node) -> Layer:
        if (name := name_at(output)) is None:
            raise NotDense("what follows the last layer is not an activation")
        return Layer(product, name, output)

    for output in outputs if head[-1].size == 1 else ():
        if loss := losses.recognised(head, output, product.rows, example, gradients):
            if loss.formula and loss.formula.activation:
                return Layer(product, loss.formula.activation, None), loss
            return layer_ending_at(output), loss
    # Otherwise they are what the model returned, or else what one function makes of the sums.
    returned = [node for node in outputs[1:] if calls_returning(node)]
    ops = [node for node in outputs[1:] if not keeps_entries(node)]
    plain = [node for node in ops[:1] if len(node.inputs) == 1 and name_at(node)]
    output = head[-1] if head[-1].size > 1 else [product.z, *plain, *returned][-1]
    layer = layer_ending_at(output)
    ends_there = all(map(keeps_entries, downstream(head, output)[1:]))
    return layer, None if ends_there else losses.unrecognised(head)


def _check_nothing_else(order: list[Node], layers: list[Layer], names: Names) -> None:
    shown = {x.source for y in layers for x in (y.product.weight, y.product.bias) if x}
    for node in order:
        if node in names.layers and node not in shown:
            raise NotDense(f"{names.path(node)} is not the weight or bias of such a layer")
    given = layers[0].product.x.source
    before = forward_order(given) if isinstance(given, Node) else []
    if sum(node.trainable for node in before) > 1:
        raise NotDense("the first such layer's input comes from other weights")
