"""The table of ops that work entry by entry. Each is a name, a value, and a rule for each input.

A rule takes the upstream gradient `g`, the op's result `out` and the op's inputs. It returns
`g × local derivative`: that input's contribution. For `out = x * y`, the local derivative ∂out/∂x
is `y`, so the rule for `x` is `g * y`. A rule of None means that no gradient flows to that input.

The value is written for NumPy arrays. `scalar` is the same for Python floats, which is quicker and
optional. `op` keeps these in an `Op`, as its `name`, `value`, `rules` and `scalar`. The other
options, such as `symbol` and `linear`, play no part in the backward pass on Values. On a first
reading, `add`, `multiply`, `tanh` and `relu` are enough.

To add an op, add a line to the table. Write its rule with operators and these ops, not with `math`:

    cube = op("cube", lambda x: x**3, lambda g, out, x: g * 3 * x**2)

Then `cube(v)` works on Values and Tensors. A few rules use `patch`, `kink` or a small function from
the end of this file. Those only settle single points, such as the slope of |x| at 0.
"""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from autograd.ops.op import Operand, declare

op = partial(declare, elementwise=True)


def unchanged(g: Any, out: Any, *inputs: Any) -> Any:
    """The rule for a local derivative of 1."""
    return g


# fmt: off
add = op("add", np.add,
    unchanged,
    unchanged,
    symbol="+", scalar=operator.add, linear=True)
subtract = op("subtract", np.subtract,
    unchanged,
    lambda g, out, x, y: -g,
    symbol="−", scalar=operator.sub, linear=True)
multiply = op("multiply", np.multiply,
    lambda g, out, x, y: g * y,
    lambda g, out, x, y: g * x,
    symbol="×", scalar=operator.mul)
divide = op("divide", np.divide,
    lambda g, out, x, y: g / y,
    lambda g, out, x, y: -g * out / y,
    symbol="/", scalar=operator.truediv)
power = op("power", np.power,
    lambda g, out, x, y: g * (y * power(_base(x, y), y - 1)),
    lambda g, out, x, y: g * out * log(patch(x, x == 0)),
    symbol="**", scalar=math.pow)
remainder = op("remainder", np.remainder,
    unchanged,
    lambda g, out, x, y: -g * floor_divide(x, y),
    symbol="%", scalar=operator.mod)

negative = op("negative", np.negative, lambda g, out, x: -g, scalar=operator.neg, linear=True)
square = op("square", lambda x: x * x, lambda g, out, x: g * (2 * x), scalar=lambda x: x * x)
sqrt = op("sqrt", np.sqrt, lambda g, out, x: g / (2 * out), scalar=math.sqrt)
absolute = op("abs", np.abs, lambda g, out, x: g * kink(sign(x), x), scalar=abs)

exp = op("exp", np.exp, lambda g, out, x: g * out, scalar=math.exp)
expm1 = op("expm1", np.expm1, lambda g, out, x: g * exp(x), scalar=math.expm1)
log = op("log", np.log, lambda g, out, x: g / x, scalar=math.log)
log1p = op("log1p", np.log1p, lambda g, out, x: g / (1 + x), scalar=math.log1p)
log2 = op("log2", np.log2, lambda g, out, x: g / (x * math.log(2)), scalar=math.log2)
log10 = op("log10", np.log10, lambda g, out, x: g / (x * math.log(10)), scalar=math.log10)
logaddexp = op("logaddexp",
    lambda x, y: np.maximum(x, y) + np.log1p(np.exp(-np.abs(np.where(x == y, 0, x - y)))),
    lambda g, out, x, y: g * sigmoid(_gap(x, y)),
    lambda g, out, x, y: g * sigmoid(_gap(y, x)))

sin = op("sin", np.sin, lambda g, out, x: g * cos(x), scalar=math.sin)
cos = op("cos", np.cos, lambda g, out, x: -g * sin(x), scalar=math.cos)
tan = op("tan", np.tan, lambda g, out, x: g * (1 + out * out), scalar=math.tan)
arcsin = op("arcsin", np.arcsin, lambda g, out, x: g / sqrt(1 - x * x), scalar=math.asin)
arccos = op("arccos", np.arccos, lambda g, out, x: -g / sqrt(1 - x * x), scalar=math.acos)
arctan = op("arctan", np.arctan, lambda g, out, x: g / (1 + x * x), scalar=math.atan)
sinh = op("sinh", np.sinh, lambda g, out, x: g * cosh(x), scalar=math.sinh)
cosh = op("cosh", np.cosh, lambda g, out, x: g * sinh(x), scalar=math.cosh)
tanh = op("tanh", np.tanh, lambda g, out, x: g * (1 - out * out), scalar=math.tanh)
arcsinh = op("arcsinh", np.arcsinh, lambda g, out, x: g / hypot(x, 1), scalar=math.asinh)
arccosh = op("arccosh", np.arccosh, lambda g, out, x: g / sinh(out), scalar=math.acosh)
arctanh = op("arctanh", np.arctanh, lambda g, out, x: g / (1 - x * x), scalar=math.atanh)
arctan2 = op("arctan2", np.arctan2,
    lambda g, out, y, x: g * x / (x * x + y * y),
    lambda g, out, y, x: -g * y / (x * x + y * y),
    scalar=math.atan2)
hypot = op("hypot", np.hypot,
    lambda g, out, x, y: g * over_length(x, out),
    lambda g, out, x, y: g * over_length(y, out),
    scalar=math.hypot)

sigmoid = op("sigmoid", lambda x: 1 / (1 + np.exp(-x)),
    lambda g, out, x: g * out * (1 - out),
    scalar=lambda x: 1 / (1 + math.exp(-x)), remembered=True)
softplus = op("softplus", lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    lambda g, out, x: g * sigmoid(x))
silu = op("silu", lambda x: x / (1 + np.exp(-x)),
    lambda g, out, x: g * (out + sigmoid(x) * (1 - out)))
relu = op("relu", lambda x: np.maximum(x, 0),
    lambda g, out, x: g * (out > 0),
    scalar=lambda x: 0.0 if x <= 0 else x)

# At a tie, each input gets half.
maximum = op("maximum", np.maximum,
    lambda g, out, x, y: g * (x > y) + g * (x == y) / 2,
    lambda g, out, x, y: g * (y > x) + g * (x == y) / 2,
    scalar=lambda x, y: x if x > y or x != x else y)
minimum = op("minimum", np.minimum,
    lambda g, out, x, y: g * (x < y) + g * (x == y) / 2,
    lambda g, out, x, y: g * (y < x) + g * (x == y) / 2,
    scalar=lambda x, y: x if x < y or x != x else y)
where = op("where", np.where,
    None,
    lambda g, out, condition, x, y: where(condition, g, 0.0),
    lambda g, out, condition, x, y: where(condition, 0.0, g),
    scalar=lambda condition, x, y: float(x if condition else y), selects=True)

# Constant between jumps, so they pass no gradient.
sign = op("sign", np.sign, None)
step = op("step", lambda x: np.maximum(np.sign(x), 0), None, remembered=True)
floor = op("floor", np.floor, None)
ceil = op("ceil", np.ceil, None)
rint = op("round", np.rint, None)
trunc = op("trunc", np.trunc, None)
floor_divide = op("floor_divide", np.floor_divide, None, None, symbol="//")

identity = op("identity", lambda x: np.asarray(x, order="C"), unchanged,
    scalar=float, linear=True, moves=True)
detach = op("detach", lambda x: x, None, scalar=float, linear=True)

# The ops below serve rules. They matter only at single points, or for higher derivatives.

# `x`, but 1 where it is `unsafe`. It keeps a rule finite at a single point and changes nothing
# anywhere else, so higher derivatives stay right. Formulas print it as `x`.
patch = op("patch", lambda x, unsafe: np.where(unsafe, 1, x),
    lambda g, out, x, unsafe: where(unsafe, 0.0, g),
    None,
    scalar=lambda x, unsafe: 1.0 if unsafe else x)
# A `slope` that is only a convention where `at` is 0. It has no derivative there, so that is NaN.
kink = op("kink", lambda slope, at: slope,
    unchanged,
    lambda g, out, slope, at: 0 / (1.0 * (at != 0)) * g,  # 0, or NaN where `at` is 0
    scalar=lambda slope, at: float(slope))
# log(x), when the result is known more exactly than x is.
known_log = op("known_log", lambda x, known: known,
    lambda g, out, x, known: g / x,
    None)
# fmt: on


def over_length(x: Any, length: Any) -> Any:
    """x / length, and by convention 0 where both are 0."""
    return kink(x / patch(length, length == 0), length)


def _gap(x: Any, y: Any) -> Any:
    """x − y, and 0 where both are the same infinity."""
    tied = (x == y) & (abs(x) == math.inf)
    return patch(x, tied) - patch(y, tied)


def _base(x: Any, y: Any) -> Any:
    """The slope of x**0 is 0 even at x = 0, where 0 × x**-1 is not."""
    if isinstance(y, int | float):
        return x if y else patch(x, x == 0)
    return patch(x, (x == 0) & (y == 0))


def select(condition: Any, x: Any, y: Any) -> Any:
    """`np.where`: entries of `x` where the condition holds, and of `y` elsewhere."""
    if not isinstance(condition, Operand | bool):
        condition = np.asarray(condition)
    if not isinstance(condition, bool) and condition.dtype != bool:
        condition = condition != 0
    return where(condition, x, y)
