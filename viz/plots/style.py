"""What the plots share: colours, new axes, and the range to show."""

from __future__ import annotations

import re
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

# Okabe and Ito's colours, which stay distinct with colour blindness.
BLUE, RED = "#0072B2", "#D55E00"
COLOURS = (BLUE, RED, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREY = "#666666"
_UNNAMED = re.compile(r"|_(child|container)\d+|_nolegend_")


def colour(i: int) -> str:
    return COLOURS[i % len(COLOURS)]


def axes(ax: Any, size: tuple[float, float] = (6, 4), **options: Any) -> Any:
    """`ax`, or if it is None, the axes of a new figure."""
    if ax is None:
        ax = plt.figure(figsize=size, layout="constrained").add_subplot(**options)
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def padded(values: Any, margin: float) -> tuple[float, float]:
    """The range of `values`, widened at each end by a share of its length."""
    low, high = float(np.min(values)), float(np.max(values))
    extra = margin * (high - low) or 1.0
    return low - extra, high + extra


def literal(name: Any) -> str:
    """A user's name for something, safe from being read as mathematics between dollar signs."""
    return str(name).replace("$", r"\$")


def legend(ax: Any, **options: Any) -> Any:
    """With names that start with an underscore too, which Matplotlib would leave out."""
    artists = [*ax.lines, *ax.collections, *ax.patches, *ax.containers]
    named = [x for x in artists if not _UNNAMED.fullmatch(x.get_label())]
    key = ax.legend(named, ["name"] * len(named), **options)
    for text, artist in zip(key.get_texts(), named):
        text.set_text(artist.get_label())
    return key
