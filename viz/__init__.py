"""Pictures of a graph, and of the chain rule applied to it.

`draw` shows a graph, `steps` plays its forward and backward pass, `explain` writes one derivative
out path by path, `playground` trains a copy of a model in the page, and `plots` charts functions
and training. None of them changes a `.grad`.

Inside, a *still* is one picture, and a *film* is a picture with its steps. A *reel* is a film as
data for the player, and the *bench* is the player's row of controls for changing numbers.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from viz.calculus.passes import Step
from viz.drawing import Drawing, draw
from viz.explaining import Explanation, explain
from viz.learning.playground import Playground, playground
from viz.stepping import Steps, steps

__all__ = [
    "Drawing",
    "Explanation",
    "Playground",
    "Step",
    "Steps",
    "draw",
    "explain",
    "playground",
    "steps",
]


def __getattr__(name: str) -> ModuleType:
    if name == "plots":  # Matplotlib loads only for those who plot
        return import_module("viz.plots")
    raise AttributeError(f"module 'viz' has no attribute {name!r}")
