"""The optimisers. Each is one rule, and takes the same steps as PyTorch's of the same name.

`p` is a parameter, `g` its gradient and `t` the step's number, from 1. Every optimiser also takes
`weight_decay`, `clip_norm` and `clip_value`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from nn.optimizers.optimizer import Optimizer, Parameters, Rate
from nn.settings import amount


class SGD(Optimizer):
    """v ← momentum·v + g;  p ← p − lr·v, or with `nesterov`, p − lr·(g + momentum·v).

    >>> from autograd import Value
    >>> x = Value(3)
    >>> SGD([x], lr=0.25).update([6.0])
    >>> x.data
    1.5
    """

    def __init__(
        self,
        parameters: Parameters,
        lr: Rate = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        **options: Any,
    ) -> None:
        self.momentum, self.nesterov = amount("momentum", momentum, below=1), bool(nesterov)
        if nesterov and not momentum:
            raise ValueError("nesterov looks ahead along the momentum. Add momentum=0.9")
        self.slots = ("velocity",) if momentum else ()
        super().__init__(parameters, lr, **options)

    def rule(self, p: Any, g: Any, lr: Any, t: Any, *state: Any) -> tuple[Any, ...]:
        if not state:
            if self.momentum:
                raise ValueError("this SGD was made without momentum. Make a new one that has it")
            return (p - lr * g,)
        v = self.momentum * state[0] + g
        return p - lr * (g + self.momentum * v if self.nesterov else v), v


class Adagrad(Optimizer):
    """s ← s + g²;  p ← p − lr·g / (√s + eps).

    >>> from autograd import Value
    >>> x = Value(3)
    >>> Adagrad([x], lr=0.5).update([6.0])
    >>> round(x.data, 6)
    2.5
    """

    slots = ("sum_of_squares",)

    def __init__(
        self, parameters: Parameters, lr: Rate = 0.01, eps: float = 1e-10, **options: Any
    ) -> None:
        self.eps = amount("eps", eps, zero=False)
        super().__init__(parameters, lr, **options)

    def rule(self, p: Any, g: Any, lr: Any, t: Any, *state: Any) -> tuple[Any, ...]:
        s = state[0] + g * g
        return p - lr * g / (np.sqrt(s) + self.eps), s


class RMSprop(Optimizer):
    """s ← rho·s + (1 − rho)·g²;  p ← p − lr·g / (√s + eps).

    >>> from autograd import Value
    >>> x = Value(3)
    >>> RMSprop([x], lr=0.01).update([6.0])
    >>> round(x.data, 6)
    2.9
    """

    slots = ("mean_square",)

    def __init__(
        self,
        parameters: Parameters,
        lr: Rate = 0.01,
        rho: float = 0.99,
        eps: float = 1e-8,
        **options: Any,
    ) -> None:
        self.rho, self.eps = amount("rho", rho, below=1), amount("eps", eps, zero=False)
        super().__init__(parameters, lr, **options)

    def rule(self, p: Any, g: Any, lr: Any, t: Any, *state: Any) -> tuple[Any, ...]:
        s = self.rho * state[0] + (1 - self.rho) * g * g
        return p - lr * g / (np.sqrt(s) + self.eps), s


class Adadelta(Optimizer):
    """s ← rho·s + (1 − rho)·g²;  d = g·√((u + eps) / (s + eps));  u ← rho·u + (1 − rho)·d²;
    p ← p − lr·d.

    >>> from autograd import Value
    >>> x = Value(3)
    >>> Adadelta([x]).update([6.0])
    >>> round(x.data, 4)
    2.9968
    """

    slots = ("mean_square", "mean_square_step")

    def __init__(
        self,
        parameters: Parameters,
        lr: Rate = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        **options: Any,
    ) -> None:
        self.rho, self.eps = amount("rho", rho, below=1), amount("eps", eps, zero=False)
        super().__init__(parameters, lr, **options)

    def rule(self, p: Any, g: Any, lr: Any, t: Any, *state: Any) -> tuple[Any, ...]:
        s, u = state
        s = self.rho * s + (1 - self.rho) * g * g
        d = g * np.sqrt((u + self.eps) / (s + self.eps))
        return p - lr * d, s, self.rho * u + (1 - self.rho) * d * d


class Adam(Optimizer):
    """m ← β₁·m + (1 − β₁)·g;  v ← β₂·v + (1 − β₂)·g²;  p ← p − lr·m̂ / (√v̂ + eps).

    m̂ = m / (1 − β₁ᵗ) and v̂ = v / (1 − β₂ᵗ) correct the bias from starting at 0.

    >>> from autograd import Value
    >>> x = Value(3)
    >>> Adam([x], lr=0.1).update([6.0])
    >>> round(x.data, 6)
    2.9
    """

    slots = ("mean", "mean_square")

    def __init__(
        self,
        parameters: Parameters,
        lr: Rate = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        **options: Any,
    ) -> None:
        first, second = betas
        self.betas = amount("betas[0]", first, below=1), amount("betas[1]", second, below=1)
        self.eps = amount("eps", eps, zero=False)
        super().__init__(parameters, lr, **options)

    def rule(self, p: Any, g: Any, lr: Any, t: Any, *state: Any) -> tuple[Any, ...]:
        (m, v), (b1, b2) = state, self.betas
        m = b1 * m + (1 - b1) * g
        v = b2 * v + (1 - b2) * g * g
        # The corrections go into lr and eps, which are single numbers, and not into the arrays.
        root = (1 - b2**t) ** 0.5
        return p - (lr * root / (1 - b1**t)) * m / (np.sqrt(v) + self.eps * root), m, v


class AdamW(Adam):
    """p ← p·(1 − lr·weight_decay), then Adam's step: the decay stays out of m and v.

    >>> from autograd import Value
    >>> x = Value(3)
    >>> AdamW([x], lr=0.1, weight_decay=1).update([6.0])
    >>> round(x.data, 6)
    2.6
    """

    def __init__(self, *args: Any, weight_decay: float = 0.01, **options: Any) -> None:
        super().__init__(*args, weight_decay=weight_decay, **options)

    def _decayed(self, p: Any, g: Any, lr: Any) -> tuple[Any, Any]:
        return p * (1 - lr * self.weight_decay), g


OPTIMIZERS: dict[str, type[Optimizer]] = {
    kind.__name__: kind for kind in (SGD, Adagrad, RMSprop, Adadelta, Adam, AdamW)
}
