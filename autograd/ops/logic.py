"""Comparisons and other ops with discrete results, which carry no gradient.

Callers get plain booleans and integers. Only the compiler keeps them as nodes.
"""

import math
import operator
from functools import partial

import numpy as np

from autograd.ops.op import declare

op = partial(declare, elementwise=True, discrete=True)

less = op("less", np.less, symbol="<", scalar=operator.lt)
less_equal = op("less_equal", np.less_equal, symbol="≤", scalar=operator.le)
greater = op("greater", np.greater, symbol=">", scalar=operator.gt)
greater_equal = op("greater_equal", np.greater_equal, symbol="≥", scalar=operator.ge)
equal = op("equal", np.equal, symbol="=", scalar=operator.eq)
not_equal = op("not_equal", np.not_equal, symbol="≠", scalar=operator.ne)

isnan = op("isnan", lambda x: x != x, scalar=math.isnan)
isinf = op("isinf", lambda x: abs(x) == np.inf, scalar=math.isinf)
isfinite = op("isfinite", lambda x: abs(x) < np.inf, scalar=math.isfinite)

both = op("and", np.bitwise_and, symbol="and", scalar=operator.and_)
either = op("or", np.bitwise_or, symbol="or", scalar=operator.or_)
differ = op("xor", np.bitwise_xor, symbol="xor", scalar=operator.xor)
invert = op("not", np.invert, scalar=operator.not_)
right_shift = op("right_shift", np.right_shift, symbol=">>")

any_ = declare("any", np.any, discrete=True)
all_ = declare("all", np.all, discrete=True)
argmax = declare("argmax", np.argmax, discrete=True)
argmin = declare("argmin", np.argmin, discrete=True)
convert = declare("convert", lambda x, dtype: np.asarray(x).astype(dtype), discrete=True)
argsort = declare("argsort", np.argsort, discrete=True)
argpartition = declare("argpartition", np.argpartition, discrete=True)
searchsorted = declare("searchsorted", np.searchsorted, discrete=True)
