"""Neurons that let little or no gradient through."""

from __future__ import annotations

from viz.calculus.derivatives import RELU_OFF
from viz.neurons.network import Network
from viz.neurons.readings import Numbers

DEAD, SATURATED, DROPPED = "dead ReLU", "saturated", "dropped"
STEEPEST = {"sigmoid": 0.25, "tanh": 1.0}
NEARLY_FLAT = 0.05  # of the steepest slope


def trouble(network: Network, numbers: Numbers, column: int, unit: int) -> str:
    """A ReLU is off for this example, but dead only if it is off for a whole batch."""
    layer, mine = network.layers[column - 1], numbers.layers[column - 1]
    if layer.a is None:  # cross-entropy cancels the slope, however small it is
        return ""
    name, _, after = layer.activation.partition(", ")
    if name == "relu" and mine.z[unit] <= 0:
        return DEAD if network.examples > 1 and mine.largest_z[unit] <= 0 else RELU_OFF
    if "dropout" in (name, after) and mine.slope[unit] == 0:
        return DROPPED
    return SATURATED if name in STEEPEST and mine.slope[unit] < NEARLY_FLAT * STEEPEST[name] else ""
