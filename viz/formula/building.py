"""Making the graph that a formula describes."""

from __future__ import annotations

import difflib
import math
from typing import Any, NamedTuple

from autograd import Value
from autograd.op import BUILT_IN, Op
from autograd.ops import elementwise as each
from viz.formula.parsing import Item, Statement, statements
from viz.formula.tokens import FormulaError, Token
from viz.wording.notation import counted

OPERATORS = {
    ("+", 2): each.add, ("-", 2): each.subtract, ("*", 2): each.multiply, ("/", 2): each.divide,
    ("^", 2): each.power, ("-", 1): each.negative, ("√", 1): each.sqrt,
}  # fmt: skip
FUNCTIONS: dict[str, Op] = {
    name: op
    for name, op in BUILT_IN.items()
    if op.elementwise and not (op.discrete or op.symbol) and name not in ("patch", "where")
}
FUNCTIONS |= {name.replace("arc", "a"): op for name, op in FUNCTIONS.items()}
FUNCTIONS |= {"ln": each.log, "max": each.maximum, "min": each.minimum, "pow": each.power}
FUNCTIONS |= {"σ": each.sigmoid}
CONSTANTS = {"pi": math.pi, "π": math.pi}


class Program(NamedTuple):
    nodes: dict[str, Value]
    """Inputs first, then results in the order of their definitions."""
    root: Value


def build(formula: str, values: str = "") -> Program:
    """The graph of a formula. A name that is set to a plain number, in either text, is an input.

    >>> build("c = a × b; d = c² − 1", "a=3 b = 1/2").root
    Value(data=1.25, grad=0, label='d')
    """
    written = statements(formula, "formula")
    if not written:
        raise FormulaError('the formula is empty. Try "y = x^2" x=3')
    given = statements(values, "values")
    defined = {x.name.text for x in written + given if x.name}
    builder = _Builder(defined)
    for statement in given:
        if statement.name is None or not builder.is_constant(statement):
            raise statement.first.error("give each value as a name and a number, as in x=3")
    inputs = [x for x in written + given if x.name and builder.is_constant(x)]
    results = [x for x in written if x not in inputs]
    for statement in results[:-1]:
        if statement.name is None:
            raise statement.first.error("only the last formula can go without a name. Write y = …")
    made = [builder.define(statement) for statement in inputs + results]
    return Program(builder.nodes, made[-1] if results else made[len(written) - 1])


class _Builder:
    def __init__(self, defined: set[str]) -> None:
        self.defined = defined
        self.nodes: dict[str, Value] = {}

    def is_constant(self, statement: Statement) -> bool:
        names = {
            x.token.text for x in statement.items if x.token.kind == "name" and not x.arguments
        }
        return names <= CONSTANTS.keys() - self.defined

    def define(self, statement: Statement) -> Value:
        name = statement.name.text if statement.name else "out"
        while statement.name is None and name in self.defined:
            name += "'"
        if name in self.nodes:
            raise statement.first.error(f"{name} is defined twice. Remove one, or rename it")
        stack: list[Any] = []
        for item in statement.items:
            split = len(stack) - item.arguments
            stack[split:] = [
                self.apply(item, stack[split:]) if item.arguments else self.read(item.token)
            ]
        result = self.known(stack[0])
        if not isinstance(result, Value):
            result = Value(result)
        elif result.label is not None:  # y = x makes a node of its own
            result = each.identity(result)
        result.label = name
        self.nodes[name] = result
        return result

    def read(self, token: Token) -> Any:
        """A number or a node, or the token itself for a name with no value."""
        if token.kind == "number":
            if math.isinf(float(token.text)):
                raise token.error("this number is too large. The largest is about 1.8e308")
            return float(token.text)
        if token.text in self.defined:
            return self.nodes.get(token.text, token)
        return CONSTANTS.get(token.text, token)

    def known(self, x: Any) -> Any:
        if not isinstance(x, Token):
            return x
        name = x.text
        if name in self.defined:
            raise x.error(
                f"{name} is used before its definition. Define it first, from other names"
            )
        if name.lower() in FUNCTIONS and len(name) > 1:
            raise x.error(f"{name} is a function. Write {name}(x)")
        hint = ", or write exp(1) for Euler's number" * (name == "e")
        if len(name) > 1 and set(name) <= self.defined:
            hint = f", or write {'*'.join(name)} to multiply"
        raise x.error(f"{name} has no value. Add {name}=1 or the like after the formula{hint}")

    def apply(self, item: Item, arguments: list[Any]) -> Any:
        token, base = item.token, arguments[0]
        eulers = isinstance(base, Token) and base.text == "e" and "e" not in self.defined
        if token.kind == "^" and eulers:
            return each.exp(self.known(arguments[1]))
        op = self.function(item) if token.kind == "name" else OPERATORS[token.kind, item.arguments]
        return op(*map(self.known, arguments))

    def function(self, item: Item) -> Op:
        token, name = item.token, item.token.text
        op = FUNCTIONS.get(name.lower())
        if op is None and (name in self.defined or name in CONSTANTS):
            raise token.error(f"{name} is not a function. Write {name}*(…) to multiply")
        if op is None:
            near = difflib.get_close_matches(name.lower(), FUNCTIONS, 1)
            repair = f"Did you mean {near[0]}?" if near else "--help lists them"
            raise token.error(f"there is no function {name}. {repair}")
        if len(op.rules) != item.arguments:
            comma = ". Write decimals with a point, as in 1.5" * (item.arguments > len(op.rules))
            takes = counted(len(op.rules), "argument")
            raise token.error(f"{name} takes {takes}, not {item.arguments}{comma}")
        return op
