"""An autograd engine that you can see through.

`Value` and `Tensor` record what is done to them, and `backward()` or `grad` differentiates the
record by the chain rule. To learn how, read `graph/node.py`, `ops/elementwise.py`,
`graph/value.py` and `backward/values.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from autograd.backward.general import gradients
from autograd.debugging.checking import check_grad, numerical_grad
from autograd.debugging.nans import debug, find_nan
from autograd.debugging.unrolling import unroll
from autograd.errors import EagerWarning, GradientError, NonFiniteError
from autograd.graph.modes import no_grad
from autograd.graph.node import Node
from autograd.graph.tensor import Tensor
from autograd.graph.value import Value
from autograd.interop.primitives import primitive
from autograd.noise import Noise
from autograd.ops.elementwise import relu, sigmoid, silu, softplus, step
from autograd.ops.elementwise import select as where
from autograd.ops.indexing import stack
from autograd.ops.reductions import log_softmax, logsumexp, softmax
from autograd.ops.special import gelu
from autograd.transforms.derivatives import grad, jvp, value_and_grad, vjp
from autograd.transforms.jacobians import hessian, jacobian

if TYPE_CHECKING:
    from autograd.compiler.jitted import Jitted


def jit(f: Callable[..., Any]) -> Jitted:
    """`f`, run as native code wherever that gives the same answers, and eagerly elsewhere.

    >>> fast = jit(grad(lambda x: x * x if x > 0 else -x))
    >>> fast(2.0), fast(-1.0), fast.compiled
    (4.0, -1.0, True)
    """
    from autograd.compiler.jitted import Jitted  # LLVM loads only for those who compile

    return Jitted(f)


def detach(x: Any) -> Any:
    """`x` with no gradient flowing back through it. Plain numbers pass unchanged."""
    return x.detach() if isinstance(x, Node) else x


__all__ = [
    "EagerWarning", "GradientError", "Node", "Noise", "NonFiniteError", "Tensor", "Value",
    "check_grad", "debug", "detach", "find_nan", "gelu", "grad", "gradients", "hessian", "jacobian",
    "jit", "jvp", "log_softmax", "logsumexp", "no_grad", "numerical_grad", "primitive", "relu",
    "sigmoid", "silu", "softmax", "softplus", "stack", "step", "unroll", "value_and_grad",
    "vjp", "where",
]  # fmt: skip
