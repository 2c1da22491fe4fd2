"""Formulas, printed by running the engine's own rules on symbols in place of numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd import Node
from autograd.ops import elementwise, indexing, linalg, shapes
from autograd.ops.losses import Loss
from autograd.ops.op import Op, Params
from autograd.ops.operators import Operators
from viz.wording import places
from viz.wording.naming import Names
from viz.wording.notation import Unknown, dimensions, entries, is_short, number, printable
from viz.wording.workings import GUARDS, is_working, shown_inputs

# How tightly each kind of formula holds together. A loose one needs brackets inside a tight one.
COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(6)
BINDING = {
    "+": SUM,
    "−": SUM,
    "×": PRODUCT,
    "/": PRODUCT,
    "@": PRODUCT,
    "//": PRODUCT,
    "%": PRODUCT,
}
UNSEEN = (shapes.astype_op, shapes.as_value)
MOST_ARGUMENTS = 4


class Symbol(Operators):
    """A piece of a formula. It carries its numbers along, since rules ask about shapes.

    >>> g, h = Symbol("g", 1.0), Symbol("h", 0.5)
    >>> elementwise.tanh.pull(0, g, h, [Symbol("z", 0.55)], {}).text
    'g × (1 − h²)'
    """

    __slots__ = ("binding", "numbers", "text")

    def __init__(self, text: str, numbers: Any, binding: int = ATOM) -> None:
        self.text, self.numbers, self.binding = text, numbers, binding

    shape = property(lambda self: np.shape(self.numbers))
    ndim = property(lambda self: np.ndim(self.numbers))
    dtype = property(lambda self: np.asarray(self.numbers).dtype)

    def _apply(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Symbol:
        symbols = [x if isinstance(x, Symbol) else literal(x) for x in inputs]
        result = op(*[x.numbers for x in symbols], **params)
        constants = [x if isinstance(x, float | int | np.number) else None for x in inputs]
        if op in (elementwise.multiply, elementwise.divide) and constants[1] == 1:
            return Symbol(symbols[0].text, result, symbols[0].binding)
        if op is elementwise.divide and constants[0] == 0:
            return Symbol("0", result)
        if op is elementwise.subtract and symbols[0].text == "0":
            return written(elementwise.negative, symbols[1:], {}, result)
        return written(op, symbols, params, result)

    def __bool__(self) -> bool:
        raise TypeError("a rule that branches on its inputs has no one formula")

    def within(self, binding: int) -> str:
        if isinstance(self.numbers, Unknown) and self.text == number(self.numbers):
            return self.numbers.written("base" if binding == ATOM else "factor", 4)
        return self.text if self.binding >= binding else f"({self.text})"

    def raisable(self) -> str:
        """Ready for a power. The square of a¹ is not a¹²."""
        has_superscript = self.binding == ATOM and re.search("[⁰¹²³⁴⁵⁶⁷⁸⁹][₀-₉,]*$", self.text)
        return f"({self.text})" if has_superscript else self.within(ATOM)


def in_numbers(node: Any) -> bool:
    """Whether an op's arrays are all so short that its equations show numbers, and not shapes."""
    return all(map(is_short, [node.data, *node.operands]))


def literal(x: Any, short: bool = False) -> Symbol:
    """A number written as itself, or an array as its shape, or with `short` as its entries."""
    if np.ndim(x):
        return Symbol(entries(x) if short else dimensions(np.shape(x)), x)
    text = str(bool(x)).lower() if isinstance(x, bool | np.bool_) else number(x)
    return Symbol(text, x, SIGN if text[0] == "−" else PRODUCT if "e" in text[-5:-1] else ATOM)


def written(op: Op, xs: Sequence[Symbol], params: Params, result: Any, tidy: bool = True) -> Symbol:
    """`op` applied to symbols. `tidy` drops what a person would not write, such as `1 ×`."""
    x = xs[0]
    if tidy:
        if op in UNSEEN or op.name in GUARDS or (op is elementwise.power and xs[1].text == "1"):
            return Symbol(x.text, result, x.binding)
        if op is elementwise.multiply and x.text in ("1", "−1"):
            y = xs[1] if x.text == "1" else written(elementwise.negative, xs[1:], {}, result)
            return Symbol(y.text, result, y.binding)
        if _swaps_last_axes(op, params) and x.binding == POWER and x.text[-1] == "ᵀ":
            return Symbol(x.text[:-1], result)
        if op is elementwise.multiply and x is xs[1]:
            op = elementwise.square
    text, binding = _spelled(op, xs, params, np.shape(result))
    return Symbol(text, result, binding)


def _swaps_last_axes(op: Op, params: Params) -> bool:
    if op is not shapes.transpose_op:
        return False
    n = len(params["axes"])
    return bool(params["axes"] == (*range(n - 2), n - 1, n - 2))


def _spelled(
    op: Op, xs: Sequence[Symbol], params: Params, shape: tuple[int, ...]
) -> tuple[str, int]:
    x = xs[0]
    if op is elementwise.square:
        return x.raisable() + "²", POWER
    if op is elementwise.power:
        raised = {"2": "²", "3": "³"}.get(xs[1].text, "^" + xs[1].within(ATOM))
        return x.raisable() + raised, POWER
    if op is elementwise.negative:
        # −(a / b) is −a / b, but it then holds together only as a product does.
        is_product = x.binding == PRODUCT and not re.search("^−|//|%", x.text)
        return (f"−{x.text}", PRODUCT) if is_product else ("−" + x.within(POWER), SIGN)
    if op is elementwise.known_log:
        return f"ln({x.text})", ATOM
    if op is elementwise.identity:
        return x.text, x.binding
    if _swaps_last_axes(op, params):
        return x.raisable() + "ᵀ", POWER
    if op is indexing.index:
        return x.within(ATOM) + places.place(params["key"]), ATOM
    if op is indexing.write and len(xs) > 1:
        pieces = [y.within(SUM) for y in xs[1:]]
        return places.filled(x.within(SUM), params["keys"][1:], pieces), COMPARISON
    if op is indexing.scatter:
        sign = "←" if all(map(indexing.is_basic, params["keys"])) else "+="
        return places.filled("zeros", params["keys"], [y.within(SUM) for y in xs], sign), COMPARISON
    if op.symbol:
        binding = BINDING.get(op.symbol, COMPARISON)
        right = xs[1].within(ATOM if xs[1].text[0] == "−" else binding + 1)
        text = f"{x.within(binding)} {op.symbol} {right}"
        return (f"[{text}]", ATOM) if binding == COMPARISON else (text, binding)
    arguments = [x.text for x in xs[:MOST_ARGUMENTS]] + ["…"] * (len(xs) > MOST_ARGUMENTS)
    if op is linalg.einsum_op:
        arguments.insert(0, '"{},{}->{}"'.format(*params["terms"]))
    arguments += _settings(op, params, x.ndim, shape)
    return f"{'ln' if op is elementwise.log else printable(op.name)}({', '.join(arguments)})", ATOM


def _settings(op: Op, params: Params, ndim: int, shape: tuple[int, ...]) -> list[str]:
    """What else a call was given, unless it is the default."""
    if op in (shapes.reshape_op, shapes.broadcast_op):
        return [dimensions(shape)]
    axis = params.get("axis")
    axes = (axis,) if isinstance(axis, int) else tuple(axis or ())
    along_the_last = isinstance(op, Loss) or op.name.endswith("softmax")
    if not 0 < len(axes) < ndim or (along_the_last and axes == (ndim - 1,)):
        return []
    return ["axis " + ",".join(map(str, axes))]


class Seen(NamedTuple):
    """A node with other numbers. It can stand for one in a formula that has no names."""

    op: Op | None
    inputs: Sequence[Any]
    params: Params
    data: Any
    operands: Sequence[Any]


def operand(node: Node, i: int, names: Names) -> Symbol:
    """Input `i` of a node, by name if it has one."""
    x, numbers = node.inputs[i], node.operands[i]
    if isinstance(x, Node):
        return Symbol(names[x], numbers)
    if not np.ndim(x):
        return literal(x)
    if (
        node.op is indexing.write and i and np.size(x) and np.all(x == x.flat[0])
    ):  # as in t[mask] = 0
        return literal(x.flat[0])
    return Symbol(names.of_array(node, i), numbers)


def definition(node: Any, names: Names | None = None) -> str:
    """How a node was made: `a + b` with names, and `3 + 2` without."""
    first = range(min(len(shown_inputs(node)), MOST_ARGUMENTS + 1))
    short = in_numbers(node)
    xs = [operand(node, i, names) if names else literal(node.operands[i], short) for i in first]
    return written(node.op, xs, node.params, node.data, tidy=False).text


def inlined(nodes: Sequence[Any], names: Names | None = None) -> str:
    """How the last of some nodes was made, with the others written out inside it."""
    found: dict[Node, Symbol] = {}
    for node in nodes:
        xs = [
            found[x]
            if isinstance(x, Node) and x in found
            else operand(node, i, names)
            if names
            else literal(node.operands[i])
            for i, x in enumerate(shown_inputs(node)[: MOST_ARGUMENTS + 1])
        ]
        same = is_working(node)
        found[node] = xs[0] if same else written(node.op, xs, node.params, node.data, tidy=False)
    return found[nodes[-1]].text


def rule(node: Any, i: int, g: Symbol, names: Names | None = None) -> Symbol | None:
    """The rule for input `i` applied to `g`, with names or with numbers, if it can be printed."""
    out = Symbol(names[node], node.data) if names else literal(node.data, in_numbers(node))
    inputs = _inputs(node, names)
    try:
        result = node.op.pull(i, g, out, inputs, node.params)
    except Exception:  # a user's rule may do anything with its inputs, and then it has no formula
        return None
    return result if isinstance(result, Symbol) else None


def tangent_rule(node: Any, i: int, t: Symbol, names: Names | None = None) -> Symbol | None:
    """What forward mode does with the tangent `t` of input `i`, where that has a formula."""
    if node.op.elementwise:
        return rule(node, i, t, names)
    if not (node.op.linear or node.op.product) or isinstance(node.op, indexing.Assembly):
        return None
    inputs = _inputs(node, names)
    return node.op(*inputs[:i], t, *inputs[i + 1 :], **node.params)


def _inputs(node: Any, names: Names | None) -> Sequence[Any]:
    if isinstance(node.op, indexing.Assembly):  # it has any number, and its rule reads none
        return node.operands
    # Constants stay numbers, so that the slope of x³ is 3 × x² and not 3 × x^(3 − 1).
    inputs, short = list(node.operands), in_numbers(node)
    for i, x in enumerate(node.inputs):
        if isinstance(x, Node) or np.ndim(x):
            inputs[i] = operand(node, i, names) if names else literal(inputs[i], short)
        elif isinstance(inputs[i], np.ndarray):
            inputs[i] = inputs[i][()]
    return inputs


def local_formula(node: Any, i: int, names: Names | None = None) -> str | None:
    """The local derivative along one edge, which is its rule for an upstream gradient of 1.

    >>> from autograd import Value
    >>> x = Value(2)
    >>> y = x**3
    >>> local_formula(y, 0, Names(y, {"x": x})), local_formula(y, 0)
    ('3 × x²', '3 × 2²')
    """
    formula = rule(node, i, Symbol("1", 1.0), names)
    return None if formula is None else formula.text


def slope_formula(op: Op, out: Symbol, x: Symbol) -> str | None:
    """The slope of a function of one input, as a factor, if its rule can be printed.

    >>> slope_formula(elementwise.tanh, Symbol("a¹", 0.5), Symbol("z", 0.5))
    '(1 − (a¹)²)'
    >>> slope_formula(elementwise.sigmoid, Symbol("a", 0.5), Symbol("z", 0.0))
    'a × (1 − a)'
    """
    try:
        return str(op.pull(0, Symbol("1", 1.0), out, [x], {}).within(PRODUCT))
    except Exception:  # as in `rule`
        return None
