"""The numbers of a network for one example, as the engine finds them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from autograd import Node, gradients, sigmoid, softmax
from autograd.graph.order import forward_order
from autograd.transforms.forward import tangents
from viz.calculus.derivatives import operands_seen, values_seen
from viz.calculus.replay import paired
from viz.neurons.activations import SOFTMAX
from viz.neurons.layers import Grid
from viz.neurons.losses import target_at
from viz.neurons.network import Layer, Network

Array = np.ndarray
NOTHING = np.zeros(0)


class LayerNumbers(NamedTuple):
    """Each has an entry for each neuron, or a column for each. What does not apply is empty."""

    weight: Array
    bias: Array
    z: Array
    a: Array
    largest_z: Array
    """Over the whole batch."""
    slope: Array
    """∂a/∂z"""
    upstream: Array
    """∂L/∂a"""
    delta: Array
    """∂L/∂z"""
    weight_gradient: Array
    bias_gradient: Array


class Numbers(NamedTuple):
    x: Array
    layers: list[LayerNumbers]
    y: Array
    loss: Array
    """Three numbers: the loss, this example's sum in its formula, and the other examples' sum."""

    def outputs(self, column: int) -> Array:
        """Column 0 is the inputs."""
        return self.layers[column - 1].a if column else self.x


@np.errstate(all="ignore")
def measure(network: Network, root: Node, seed: Array | float | None) -> Numbers:
    """`root` ends the network's graph, or another that the same ops made. No seed, no gradients."""
    twin, row = paired(network.order[-1], root), network.example
    values, nodes = values_seen(forward_order(root)), list(twin.values())
    found = dict(zip(nodes, gradients(root, nodes, 0.0 if seed is None else seed)))

    def read(grid: Grid | None, numbers: dict[Node, Array]) -> Array:
        if grid is None:
            return NOTHING
        if isinstance(grid.source, Node):
            return np.ravel(numbers[twin[grid.source]])[grid.positions]
        node, i = grid.source
        return np.ravel(operands_seen(twin[node])[i])[grid.positions] * 1.0

    def of_layer(layer: Layer) -> tuple[LayerNumbers, Array]:
        product, slope, upstream = layer.product, NOTHING, NOTHING
        z = read(Grid(product.z, product.rows), values)
        if layer.a is None:
            a = softmax(z) if layer.activation == SOFTMAX else sigmoid(z)
        else:
            a = read(Grid(layer.a, product.rows), values)
            upstream = read(Grid(layer.a, product.rows[row]), found)
            moved = tangents([twin[layer.a]], {twin[product.z]: np.ones(product.z.shape)})
            flat = twin[layer.a] not in moved  # as a step function is
            slope = 0 * a[row] if flat else read(Grid(layer.a, product.rows[row]), moved)
        delta = read(Grid(product.z, product.rows[row]), found)
        return LayerNumbers(
            read(product.weight, values), read(product.bias, values), z[row], a[row], z.max(axis=0),
            slope, upstream, delta, read(product.weight, found), read(product.bias, found),
        ), (z if layer.a is None else a)  # fmt: skip

    layers, scored = zip(*map(of_layer, network.layers))
    y, loss, last = NOTHING, network.loss, network.layers[-1].product
    sums = [np.sum(values[root]), 0.0, 0.0]
    if loss and loss.target:
        node, i = loss.target
        every_y = target_at(twin[node], i, last.z.size)[last.rows]
        y = every_y[row]
        if loss.formula:
            terms = loss.formula.terms(scored[-1], every_y).sum(axis=1)
            sums[1:] = terms[row], terms[:row].sum() + terms[row + 1 :].sum()
    first = network.layers[0].product.x
    return Numbers(
        read(Grid(first.source, first.positions[row]), values), [*layers], y, np.stack(sums)
    )
