"""Hypothesis strategies for random programs, whose steps share results and broadcast."""

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import autograd


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


# Each step is smooth almost everywhere, and keeps numbers of about unit size at about that size.
UNARY = {
    "negative": np.negative,
    "tanh": np.tanh,
    "sin": np.sin,
    "sigmoid": autograd.sigmoid,
    "softplus": autograd.softplus,
    "relu": lambda x: autograd.relu(x + 0.123),
    "bell": lambda x: np.exp(-(x**2)),
    "log": lambda x: np.log(1.5 + x * x),
    "affine": lambda x: 0.3 * x - 1,
    "safe_root": lambda x: np.where(x > 0.321, np.sqrt(x), x),
}
BINARY = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": lambda x, y: x * np.tanh(y),
    "divide": lambda x, y: x / (1 + y * y),
    "maximum": lambda x, y: np.maximum(x, y + 0.137),
    "where": lambda x, y: np.where(x > y + 0.211, x, y),
}
ALONG_AN_AXIS = {
    "sum": np.sum,
    "mean": lambda x, axis: np.mean(x, axis, keepdims=True),
    "max": np.max,
    "var": lambda x, axis: np.var(x, axis, keepdims=True),
    "logsumexp": autograd.logsumexp,
    "softmax": autograd.softmax,
    "log_softmax": autograd.log_softmax,
    "cumsum": lambda x, axis: np.cumsum(x, axis) / x.shape[axis],
    "flip": np.flip,
    "roll": lambda x, axis: np.roll(x, 1, axis),
    "concatenate": lambda x, axis: np.concatenate([x, np.sin(x)], axis),
    "stack": lambda x, axis: np.stack([x, -x], axis),
}
STEPS = {
    **UNARY,
    **BINARY,
    **ALONG_AN_AXIS,
    "transpose": np.transpose,
    "reshape": np.reshape,
    "index": lambda x, key: x[key],
    "matmul": lambda x, y: x @ y / x.shape[-1],
}


class Program:
    """A list of (name, earlier results, settings). Its value depends on every result."""

    def __init__(self, shapes, steps):
        self.shapes, self.steps = shapes, steps

    def inputs(self, dtype=np.float64, seed=0):
        rng = np.random.default_rng(seed)
        return [np.array(rng.uniform(-1.5, 1.5, shape), dtype) for shape in self.shapes]

    def __call__(self, *inputs):
        results, unused = list(inputs), set(range(len(inputs)))
        for name, earlier, options in self.steps:
            results.append(STEPS[name](*[results[i] for i in earlier], *options))
            unused = unused - set(earlier) | {len(results) - 1}
        return sum(_weighted(results[i]) for i in sorted(unused))

    def __repr__(self):
        return f"Program({self.shapes}, {self.steps})"


def _weighted(x):
    """A sum in which no two entries can change places unnoticed."""
    if not np.shape(x):
        return x
    return np.sum(x * np.cos(np.arange(x.size, dtype=x.dtype)).reshape(x.shape)) / x.size**0.5


def _fits(name, *shapes):
    try:
        return np.size(STEPS[name](*map(np.ones, shapes))) < 20_000
    except (ValueError, IndexError):
        return False


@st.composite
def programs(draw, lengths=(1, 2, 3), most_axes=3, most_steps=10):
    sizes = draw(st.lists(st.sampled_from(lengths), min_size=2, max_size=2))
    shape = st.lists(st.sampled_from([*sizes, *sizes, 1]), max_size=most_axes).map(tuple)
    shapes = draw(st.lists(shape, min_size=1, max_size=3))
    known, steps = list(shapes), []
    for _ in range(draw(st.integers(2, most_steps))):
        i = draw(st.sampled_from(range(len(known))[::-1]))
        shape, earlier, options = known[i], [i], ()
        choices = [*STEPS, *["matmul", "index", "transpose"] * 3] if shape else [*UNARY, *BINARY]
        name = draw(st.sampled_from(choices))
        if name in BINARY or name == "matmul":
            partners = [j for j, other in enumerate(known) if _fits(name, shape, other)]
            if not partners:
                continue
            earlier.append(draw(st.sampled_from(partners)))
        elif name in ALONG_AN_AXIS:
            options = (draw(st.integers(-len(shape), len(shape) - 1)),)
        elif name in ("transpose", "reshape"):
            options = (draw(st.permutations(shape if name == "reshape" else range(len(shape)))),)
        elif name == "index":
            picks = st.lists(st.integers(-shape[0], shape[0] - 1), min_size=1, max_size=5)
            options = (draw(arrays.basic_indices(shape, allow_newaxis=True) | picks),)
        result = STEPS[name](*[np.ones(known[j]) for j in earlier], *options)
        if np.size(result):
            known.append(np.shape(result))
            steps.append((name, earlier, options))
    return Program(shapes, steps)
