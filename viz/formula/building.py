"""Making the graph that a formula describes."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Mapping
from typing import NamedTuple

from autograd import Value
from autograd.ops import elementwise as each
from viz.formula.errors import FormulaError, Source
from viz.formula.expressions import DEEPEST, Item
from viz.formula.functions import FUNCTIONS, Number
from viz.formula.parsing import Statement, statements
from viz.formula.spellings import label
from viz.formula.tokens import Token
from viz.wording.notation import counted

MOST_STEPS = 100_000
"""Functions that call functions can make a graph far larger than their text."""

OPERATORS: dict[tuple[str, int], Callable[..., Number]] = {
    ("+", 2): each.add, ("-", 2): each.subtract, ("*", 2): each.multiply, ("/", 2): each.divide,
    ("^", 2): each.power, ("-", 1): each.negative, ("√", 1): each.sqrt,
    ("°", 1): lambda x: each.multiply(x, math.pi / 180),
    ("log", 2): lambda x, base: each.divide(each.log(x), each.log(base)),
}  # fmt: skip
NAMES = ("name", "factor")


class Graph(NamedTuple):
    nodes: dict[str, Value]
    """Inputs first, then results in the order of their definitions."""
    root: Value


def build(formula: str, values: str = "") -> Graph:
    """The graph of a formula. A name that is set to a plain number, in either text, is an input.

    >>> build("c = a × b; d = c² − 1", "a=3 b = 1/2").root
    Value(data=1.25, grad=0, label='d')
    """
    written, given = statements(Source(formula, "formula"), Source(values, "values"))
    if not written:
        raise FormulaError('the formula is empty. Try "y = x^2" x=3')
    for statement in given:
        if not _is_input(statement):
            raise statement.first.error("give each value as a name and a number, as in x=3")
    inputs = [x for x in written + given if _is_input(x)]
    results = [x for x in written if not _is_input(x)]
    for statement in results[:-1]:
        if statement.name is None:
            raise statement.first.error("only the last formula can have no name. Write y = …")
    builder = _Builder(written + given)
    for statement in inputs + results:
        builder.define(statement)
    return Graph(builder.nodes, builder.result((results or written)[-1]))


def _is_input(statement: Statement) -> bool:
    return bool(statement.name) and not any(x.token.kind in NAMES for x in statement.items)


class _Builder:
    def __init__(self, every: list[Statement]) -> None:
        self.names = {x.name for x in every if x.name}
        self.unused = self.names - {item.token.name for x in every for item in x.items}
        self.unnamed = "out"
        while self.unnamed in self.names:
            self.unnamed += "'"
        self.defined: dict[str, Statement] = {}
        self.nodes: dict[str, Value] = {}
        self.fixed: dict[str, dict[str, str]] = {}
        """For each definition, the names behind it that are no parameters of its own, each with
        the name in its formula through which it is reached."""
        self.steps = 0

    def define(self, statement: Statement) -> None:
        name = statement.name or self.unnamed
        if name in self.defined:
            raise statement.first.error(f"{name} is defined twice. Remove one, or rename it")
        self.fixed[name] = {}
        for token, arguments in statement.items:
            if token.kind in NAMES and (arguments or token.name not in statement.parameters):
                used = self.definition(token)
                behind = [*self.fixed[token.name], *([] if arguments else used.parameters)]
                self.fixed[name] |= dict.fromkeys([*behind, token.name], token.name)
        # f(t) = t² has no node of its own if t has no value, or if it is only called on others.
        called = statement.parameters and name not in self.unused
        if not called and all(x in self.nodes for x in statement.parameters):
            self.result(statement)
        self.defined[name] = statement

    def definition(self, token: Token) -> Statement:
        name = token.name
        if name in self.defined:
            return self.defined[name]
        if name in self.names:
            raise token.error(
                f"{name} is used before its definition. Define it first, from other names"
            )
        raise token.error(f"{name} has no value. Add {name}=1, for example, after the formula")

    def result(self, statement: Statement, depth: int = 0) -> Value:
        """The node of a definition, at the values of its parameters."""
        name = statement.name or self.unnamed
        if name not in self.nodes:
            result = self.evaluate(statement, {}, depth + 1)
            if not isinstance(result, Value):
                result = Value(result)
            elif result.label is not None:  # y = x makes a node of its own
                result = each.identity(result)
            result.label = name
            self.nodes[name] = result
        return self.nodes[name]

    def evaluate(self, statement: Statement, bound: Mapping[str, Number], depth: int) -> Number:
        self.steps += len(statement.items)
        if depth > DEEPEST or self.steps > MOST_STEPS:
            raise statement.first.error(
                f"these calls nest over {DEEPEST} deep or take over {MOST_STEPS:,} steps. Build "
                "large graphs in Python"
            )
        stack: list[Number] = []
        for item in statement.items:
            split = len(stack) - item.arguments
            token, arguments = item.token, stack[split:]
            if not arguments:
                value = bound[token.name] if token.name in bound else self.read(token, depth)
            elif token.kind == "name":
                value = self.call(token, arguments, depth)
            elif token.kind == "function":
                value = self.function(item, bound)(*arguments)
            else:
                value = OPERATORS[token.kind, item.arguments](*arguments)
            stack[split:] = [value]
        return stack[0]

    def read(self, token: Token, depth: int) -> Number:
        if token.kind == "constant":
            return math.pi
        if token.kind == "number":
            number = float(token.text) if token.text.isascii() else unicodedata.numeric(token.text)
            if math.isinf(number):
                raise token.error("this number is too large. The largest is about 1.8e308")
            return number
        name, statement = token.name, self.definition(token)
        if token.kind == "factor" and not _is_input(statement):
            raise token.error(
                f"{name}(…) may be a product or a call. Write {name}*(…) to multiply, or define "
                f"{name}(x) = … as a function"
            )
        return self.result(statement, depth)

    def call(self, token: Token, arguments: list[Number], depth: int) -> Number:
        name, statement = token.name, self.definition(token)
        _check_count(token, len(statement.parameters), len(arguments))
        bound = dict(zip(statement.parameters, arguments))
        changed = [x for x in bound if bound[x] is not self.nodes.get(x)]
        if not changed:
            return self.result(statement, depth)
        for x in changed:
            if inner := self.fixed[name].get(x):
                raise token.error(
                    f"{name} uses {inner}, which may or may not change with its parameter {x}. "
                    f"Give {inner} the parameter too, as in {inner}({x}), or rename the parameter"
                )
        return self.evaluate(statement, bound, depth + 1)

    def function(self, item: Item, bound: Mapping[str, Number]) -> Callable[..., Number]:
        token, function = item.token, FUNCTIONS[item.token.name]
        name = label(token.text)
        if item.arguments == 1 and (name in self.nodes or name in bound):
            raise token.error(
                f"{name} is both a value and a function. Write {name}*(…) to multiply, or give "
                "the value another name"
            )
        if name in ("asin", "acos", "atan") and "a" in self.unused & self.nodes.keys():
            raise token.error(
                f"{name} can be read in two ways. Write a*{name[1:]} or arc{name[1:]}"
            )
        _check_count(token, function.arguments, item.arguments)
        return function.apply


def _check_count(token: Token, takes: int, given: int) -> None:
    if takes != given:
        comma = ". Write decimals with a point, as in 1.5" * (given > takes)
        raise token.error(f"{token.name} takes {counted(takes, 'argument')}, not {given}{comma}")
