"""Layers that read a sequence one step at a time, and carry a state from each step to the next.

Each takes (batch, time, inputs), or (time, inputs) for one sequence. It gives the last output,
(batch, outputs), or with `sequences=True` all of them, (batch, time, outputs).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from autograd import Tensor, sigmoid, stack
from nn.modules.activations import Activation
from nn.modules.initialization import Initializer, Seed, initial_weight
from nn.modules.layers import checked_input
from nn.modules.module import Module
from nn.settings import count, flag

State = TypeVar("State", Tensor, tuple[Tensor, Tensor])


class Recurrence(Module, Generic[State]):
    """The loop over time. A subclass gives one `step`, and the number of `gates` that it needs.

    The gates' weights stand side by side in one matrix, so that one product serves them all.
    """

    gates = 1
    paired_state = False

    def __init__(
        self,
        inputs: int,
        outputs: int,
        sequences: bool = False,
        *,
        bias: bool = True,
        init: Initializer = "glorot",
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        inputs, outputs = count("inputs", inputs), count("outputs", outputs)
        rng, columns = np.random.default_rng(seed), self.gates * outputs
        self.weight = initial_weight(init, inputs, columns, rng, dtype)
        self.recurrent_weight = initial_weight("glorot", outputs, columns, rng, dtype)
        self.bias = Tensor(np.zeros(columns), dtype=dtype) if bias else None
        self.sequences = flag("sequences", sequences)
        self.prepare()

    def prepare(self) -> None:
        """Add or change any starting weights."""

    def step(self, driven: Tensor, state: State | None) -> State:
        """The next state, from `driven` = xₜ @ weight + bias. None is a state of zeros."""
        raise NotImplementedError

    def states(self, x: Tensor, state: State | None = None) -> list[State]:
        """The state after each step. To continue a sequence, pass the last one as `state`."""
        x = checked_input(self, x, len(self.weight), self.weight.dtype)
        if x.ndim < 2 or not x.shape[-2]:
            raise ValueError(
                f"{self!r} takes sequences, of shape (time, inputs) or (batch, time, inputs), "
                f"but its input has shape {x.shape}. "
                + ("Add a time axis" if x.ndim < 2 else "Give it at least one time step")
            )
        if state is not None:
            self._check_state(state, (*x.shape[:-2], len(self.recurrent_weight)))
        driven = x @ self.weight  # every time step in one product
        driven = driven if self.bias is None else driven + self.bias
        states = []
        for t in range(x.shape[-2]):
            state = self.step(driven[..., t, :], state)
            states.append(state)
        return states

    def _check_state(self, state: State, wanted: tuple[int, ...]) -> None:
        """A state with a further axis would broadcast, and the output would gain that axis."""
        is_pair = self.paired_state and isinstance(state, tuple | list) and len(state) == 2
        if self.paired_state and not is_pair:
            raise TypeError("an LSTM's state is a pair. Pass (h, c), such as layer.states(x)[-1]")
        for shape in map(np.shape, state if is_pair else [state]):
            if shape not in (wanted, wanted[-1:], (1, wanted[-1])[-len(wanted) :]):
                raise ValueError(
                    f"for this input, {self!r} needs a state of shape {wanted}, not {shape}. Pass "
                    "layer.states(x)[-1], or leave the state out to start from zeros"
                )

    def forward(self, x: Tensor, state: State | None = None) -> Tensor:
        outputs = [s[0] if isinstance(s, tuple) else s for s in self.states(x, state)]
        return stack(outputs, axis=-2) if self.sequences else outputs[-1]

    def __repr__(self) -> str:
        sizes = f"{len(self.weight)}, {len(self.recurrent_weight)}"
        return f"{type(self).__name__}({sizes}{', sequences=True' * self.sequences})"


class Recurrent(Recurrence[Tensor]):
    """hₜ = activation(xₜ @ weight + hₜ₋₁ @ recurrent_weight + bias), from h₀ = 0 or `state`.

    >>> Recurrent(3, 5)(np.ones((2, 7, 3))).shape
    (2, 5)
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        activation: str | Callable[[Tensor], Tensor] | None = "tanh",
        *,
        sequences: bool = False,
        bias: bool = True,
        init: Initializer = "glorot",
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        super().__init__(inputs, outputs, sequences, bias=bias, init=init, seed=seed, dtype=dtype)
        self.activation = Activation(activation)

    def step(self, driven: Tensor, state: Tensor | None) -> Tensor:
        return self.activation(driven if state is None else driven + state @ self.recurrent_weight)


class LSTM(Recurrence[tuple[Tensor, Tensor]]):
    """Long short-term memory. Its state is the pair (h, c), and its output is h.

    i, f, g, o = xₜ @ weight + hₜ₋₁ @ recurrent_weight + bias, cut in four
    cₜ = σ(f)·cₜ₋₁ + σ(i)·tanh(g)
    hₜ = σ(o)·tanh(cₜ)

    >>> LSTM(3, 5, sequences=True)(np.ones((2, 7, 3))).shape
    (2, 7, 5)
    """

    gates = 4
    paired_state = True

    def prepare(self) -> None:
        if self.bias is not None:  # an open forget gate, so that gradients reach early steps
            self.bias.data = np.repeat([0, 1, 0, 0], len(self.recurrent_weight))

    def step(self, driven: Tensor, state: tuple[Tensor, Tensor] | None) -> tuple[Tensor, Tensor]:
        total = driven if state is None else driven + state[0] @ self.recurrent_weight
        i, f, g, o = np.split(total, 4, axis=-1)
        c = sigmoid(i) * np.tanh(g)
        if state is not None:
            c = sigmoid(f) * state[1] + c
        return sigmoid(o) * np.tanh(c), c


class GRU(Recurrence[Tensor]):
    """A gated recurrent unit.

    r, z, n = xₜ @ weight + bias, cut in three
    r′, z′, n′ = hₜ₋₁ @ recurrent_weight + recurrent_bias, cut in three
    hₜ = σ(z + z′)·hₜ₋₁ + (1 − σ(z + z′))·tanh(n + σ(r + r′)·n′)

    >>> GRU(3, 5)(np.ones((2, 7, 3))).shape
    (2, 5)
    """

    gates = 3

    def prepare(self) -> None:
        self.recurrent_bias = None if self.bias is None else Tensor(self.bias.data)

    def step(self, driven: Tensor, state: Tensor | None) -> Tensor:
        h = np.zeros(len(self.recurrent_weight), driven.dtype) if state is None else state
        carried = h @ self.recurrent_weight
        carried = carried if self.recurrent_bias is None else carried + self.recurrent_bias
        (r, z, n), (r_h, z_h, n_h) = np.split(driven, 3, axis=-1), np.split(carried, 3, axis=-1)
        reset, keep = sigmoid(r + r_h), sigmoid(z + z_h)
        return keep * h + (1 - keep) * np.tanh(n + reset * n_h)
