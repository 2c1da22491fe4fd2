"""Putting an update into symbols, numbers and a plain sentence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from viz.calculus.passes import Step, Term
from viz.updating.rules import Line, letter
from viz.wording.naming import Names
from viz.wording.notation import factor, number, printable

if TYPE_CHECKING:
    from nn import Optimizer


class Worked(NamedTuple):
    """The update of one number."""

    name: str
    lines: list[Line]
    old: Any
    new: Any
    gradient: Any
    clipped: Any


def parameter(step: Step, worked: Worked, optimizer: Optimizer, names: Names) -> Step:
    name, lines, old, new, gradient, clipped = worked
    kind, whole, loss = printable(type(optimizer).__name__), names[step.node], names[names.root]
    step.title = f"Update by {kind}: {whole if step.node.size > 1 else name}"
    if optimizer.clip_norm is None and optimizer.clip_value is None:
        step.terms = [Term("", "gradient", "g", number(gradient))]
    else:
        step.terms = [Term("", "clipped gradient", "g", f"{number(gradient)} → {number(clipped)}")]
    for slot in lines[:-1]:
        numbers = f"{slot.numbers} = {number(slot.result)}"
        step.terms.append(Term("→", f"{slot.name}′", slot.symbols, numbers))
    step.terms += [Term("→", f"the rule of {kind}", x.symbols, x.numbers) for x in lines[-1:]]
    w, moved = letter(name), f"{number(old)} + {factor(new - old)} = {number(new)}"
    step.terms.append(Term("=" if lines else "→", "old + step = new", f"{w} + Δ{w} = {w}′", moved))
    step.question = f"Does {name} go up or down, and what is its new value?"
    step.sentence = _why(name, loss, gradient, new - old)
    if step.node.size > 1:
        step.sentence += f" Every entry of {whole} follows the same rule."
    return step


def _why(name: str, loss: str, gradient: Any, change: Any) -> str:
    if not np.isfinite(gradient + change):
        return f"The step is not a finite number, so {name} is lost."
    moves = "stays where it is"
    if change != 0:
        moves = f"goes {'up' if change > 0 else 'down'} by {number(abs(change))}"
    if gradient == 0:
        return f"The gradient of {name} is 0, so {loss} gives it no direction. It {moves}."
    pull = f"{'Lowering' if gradient > 0 else 'Raising'} {name} lowers {loss}"
    if gradient * change > 0:
        return f"{pull}, but the rest of the rule outweighs this gradient: it {moves}."
    return f"{pull}, {'so' if change != 0 else 'but'} it {moves}."


def loss(step: Step, name: str, expected: Any) -> Step:
    change = step.value - step.before
    step.title = f"After the update: {name}"
    step.terms = [
        Term("", "before", name, number(step.before)),
        Term("→", "after", f"{name}′", number(step.value)),
        Term(" ", "change", f"{name}′ − {name}", number(change)),
        Term(" ", "what the gradients predict", "Σ gradient × step", number(expected)),
    ]
    step.question = f"Is {name} lower with the new weights?"
    if change < 0:
        how = "is lower. Training repeats this: forward, backward, update"
    elif change == 0:
        how = "is the same"
    elif expected > 0:
        how = "is higher, since the rule's step went against these gradients"
    else:
        how = (
            f"is {'higher' if np.isfinite(change) else 'not finite'}. Gradients hold only close to "
            "the old weights, so a step can go too far: try a lower learning rate"
        )
    step.sentence = (
        f"With the new weights, {name} {how}. (The recorded ops ran again: any if, where, mask, "
        "sort or detached number kept its first result.)"
    )
    return step
