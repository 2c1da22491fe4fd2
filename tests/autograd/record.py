"""What a record is: a function, an independent reference for its value, and how to make its inputs.

Shapes are spelled in letters, so that one record serves at several sizes: "mn" is a matrix.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

ANY, POSITIVE, UNIT, ABOVE_ONE = (-2.5, 2.5), (0.3, 2.5), (-0.8, 0.8), (1.2, 3.0)
TINY, LARGE = {"1": 1, "k": 2, "m": 2, "n": 3}, {"1": 1, "k": 3, "m": 7, "n": 19}


@dataclass
class Record:
    subject: Any
    """The name of the op, or the NumPy function, that this record vouches for."""
    f: Callable
    reference: Callable
    shapes: list[str]
    domains: list[tuple[float, float]]
    elementwise: bool = False
    unrolls: bool = True

    @property
    def name(self):
        return getattr(self.subject, "__name__", self.subject)

    def inputs(self, sizes, dtype=np.float64):
        rng = np.random.default_rng(0)
        return [
            np.array(rng.uniform(*domain, [sizes[letter] for letter in shape]), dtype)
            for shape, domain in zip(self.shapes, self.domains)
        ]


def each(subject, *domains, f=None, like=None):
    """An elementwise op, with the range of each input. The inputs' shapes need broadcasting."""
    domains = list(domains or [ANY] * getattr(subject, "nin", 1))
    f = f or subject
    return Record(subject, f, like or f, ["mn", "n", "m1"][: len(domains)], domains, True)


def whole(subject, spelled, f=None, like=None, domain=ANY, unrolls=True):
    """Any other op, with the shapes of its inputs between commas."""
    f, spelled = f or subject, spelled.split(",")
    return Record(subject, f, like or f, spelled, [domain] * len(spelled), unrolls=unrolls)


def reductions(subject, f=None, like=None, domain=ANY):
    """A reduction over everything, over each end, and over two axes that are apart."""

    def along(f, options):
        return lambda x: f(x, **options)

    f = f or subject
    return [
        whole(subject, shape, along(f, options), along(like or f, options), domain)
        for shape, options in [
            ("mn", {}),
            ("mn", {"axis": 0}),
            ("mn", {"axis": -1, "keepdims": True}),
            ("kmn", {"axis": (0, 2)}),
        ]
    ]


def dominant(a):
    """A matrix that is far from singular."""
    return a + 3 * a.shape[-1] * np.eye(a.shape[-1], dtype=a.dtype)
