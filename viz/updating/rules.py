"""An optimiser's rule for one number, printed by running that very rule on symbols."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from autograd.ops.op import Op, Params
from autograd.ops.operators import Operators
from viz.wording.symbols import Symbol, literal, written

if TYPE_CHECKING:
    from nn import Optimizer


class Expression(Operators):
    """A formula written twice: with names, and with numbers in their place."""

    __slots__ = ("named", "numeric", "per_entry", "short")
    shape, ndim = (), 0

    def __init__(
        self, named: Symbol, numeric: Symbol, per_entry: bool, short: Mapping[str, str]
    ) -> None:
        self.named, self.numeric = named, numeric
        self.per_entry = per_entry
        """Whether it depends on the weight. What does not is written as a single number."""
        self.short = short
        """Names for formulas that have a line of their own."""

    def _apply(self, op: Op, inputs: tuple[Any, ...], params: Params) -> Expression:
        xs = [
            x if isinstance(x, Expression) else Expression(literal(x), literal(x), False, {})
            for x in inputs
        ]
        result = op(*[x.named.numbers for x in xs], **params)
        named = written(op, [x.named for x in xs], params, result, tidy=False)
        per_entry = any(x.per_entry for x in xs)
        numeric = literal(result)
        if named.text in self.short:
            named = Symbol(self.short[named.text], result)
        elif per_entry:
            numeric = written(op, [x.numeric for x in xs], params, result, tidy=False)
        return Expression(named, numeric, per_entry, self.short)

    def __bool__(self) -> bool:
        raise TypeError("a rule that branches on its inputs has no one formula")


class Line(NamedTuple):
    """One line of a rule."""

    name: str
    symbols: str
    numbers: str
    result: Any


def letter(name: str) -> str:
    """What a weight is called inside a rule, where a long name would hide the formula."""
    return name if len(name) <= 5 and name not in ("lr", "t", "g") else "w"


def lines(optimizer: Optimizer, name: str, numbers: Sequence[Any]) -> list[Line]:
    """A line for each slot and then one for the weight, or none if the rule has no formula.

    `numbers` are lr, t, the gradient, the weight and what each slot holds.

    >>> import nn
    >>> from autograd import Value
    >>> for line in lines(nn.SGD([Value(0)], momentum=0.5), "w", [0.1, 1.0, 4.0, 3.0, 2.0]):
    ...     print(*line, sep=" | ")
    velocity | 0.5 × velocity + g | 0.5 × 2 + 4 | 5.0
    w | w − lr × velocity′ | 3 − 0.1 × 5 | 2.5
    """
    names = ["lr", "t", "g", letter(name), *optimizer.slots]

    def run(short: Mapping[str, str]) -> Sequence[Expression]:
        symbols = [
            Expression(Symbol(text, x), literal(x), n >= 2, short)
            for n, (text, x) in enumerate(zip(names, numbers))
        ]
        return optimizer._next(*symbols)

    try:
        short: dict[str, str] = {}
        results = []
        for n, slot in enumerate(optimizer.slots, 1):  # each may use the lines before it
            results.append(run(short)[n])
            short[results[-1].named.text] = f"{slot}′"
        results.append(run(short)[0])
        return [
            Line(text, x.named.text, x.numeric.text, x.named.numbers)
            for text, x in zip([*optimizer.slots, name], results)
        ]
    except Exception:  # a user's rule may do anything with its inputs, and then it has no formula
        return []
