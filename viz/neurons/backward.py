"""Telling the backward pass: each neuron's δ, and then its weights' gradients."""

from __future__ import annotations

from autograd.ops.op import BUILT_IN
from viz.calculus.derivatives import RELU_OFF
from viz.calculus.passes import Term
from viz.neurons import losses
from viz.neurons.activations import NONE, SIGMOID, SOFTMAX
from viz.neurons.telling import MOST_TERMS, Teller, Words, row, summed
from viz.neurons.trouble import DEAD, DROPPED, SATURATED, trouble
from viz.wording import symbols
from viz.wording.notation import counted

BLOCKED = {
    DEAD: "This ReLU is dead: its slope is 0 for every example, so no gradient gets through.",
    RELU_OFF: "This ReLU is off, so its slope is 0 and no gradient gets through.",
    DROPPED: "Dropout switched this neuron off, so no gradient gets through.",
    SATURATED: "This neuron is saturated: its slope is almost 0, so little gradient gets through.",
}
WHY_P_MINUS_Y = {
    SIGMOID: "The slope of the cross-entropy is (p − y) / (p·(1 − p)), and that of the sigmoid is "
    "p·(1 − p). Their product is just p − y.",
    SOFTMAX: "Softmax and cross-entropy together are ln Σ exp z − Σ y·z. The slope of the first "
    "part is p and that of the second is y, which leaves p − y.",
}


class BackwardTeller(Teller):
    def delta(self, column: int, unit: int) -> Words:
        names, mine = self.names, self.numbers.layers[column - 1]
        if column < self.last:
            terms, sentence = self._from_ahead(column, unit)
        elif self.network.reads_p_minus_y:
            terms, sentence = self._p_minus_y(unit)
        else:
            terms, sentence = self._from_loss(unit)
        delta, z = names.of("δ", column, unit), names.of("z", column, unit)
        result = Term(
            "=", "gradient of its sum", f"{delta} = {names.slope(z)}", self.number(mine.delta[unit])
        )
        # The first neuron of a layer gets the reason for the rule, and the others what δ means.
        flag, first = (
            trouble(self.network, self.numbers, column, unit),
            unit == self.units[column][0],
        )
        if first and column == self.last:
            sentence = f"A neuron's δ is how fast {names.top} changes with its sum z. {sentence}"
        elif not first:
            sentence = self._in_short(column) + (
                "" if flag else self._meaning(delta, z, mine.delta[unit])
            )
        sentence += f" {BLOCKED[flag]}" if flag else ""
        title = f"Backward pass: δ of {names.neuron(column, unit)}"
        return Words(title, [*terms, result], sentence, f"What is {delta}?")

    def _in_short(self, column: int) -> str:
        if column == self.last:
            return (
                "Again it is p − y."
                if self.network.reads_p_minus_y
                else "Each output has its own δ."
            )
        sloped = self.network.layers[column - 1].activation != NONE
        return f"The same rule, with this neuron's own weights{' and slope' * sloped}."

    def _meaning(self, name: str, of: str, gradient: float) -> str:
        if gradient == 0:
            return f" {name} is 0: a small change in {of} would not move {self.names.top}."
        sign, effect = ("positive", "raise") if gradient > 0 else ("negative", "lower")
        return f" {name} is {sign}: a larger {of} would {effect} {self.names.top}."

    def _from_ahead(self, column: int, unit: int) -> tuple[list[Term], str]:
        names, ahead = self.names, self.numbers.layers[column]
        terms = [
            Term(
                "+",
                "weight × δ ahead",
                f"{names.w(column + 1, unit, j)}·{names.of('δ', column + 1, j)}",
                f"{self.factor(ahead.weight[unit, j])}·{self.factor(ahead.delta[j])}",
            )
            for j in self.spelled_out(column + 1)
        ]
        terms += self.the_rest(column + 1, ahead.weight[unit] * ahead.delta)
        slope, fed = self._slope(column, unit), self.network.widths[column + 1]
        ahead_ones = "the neuron ahead" if fed == 1 else f"the {fed:,} neurons ahead"
        sentence = (
            f"This neuron changes {names.top} only through {ahead_ones}. So by the chain rule, "
            + (
                "that δ comes back through its weight"
                if fed == 1
                else "their δs come back through the weights and add up"
            )
        )
        then = ", and then the activation's slope scales the result." if slope else "."
        return summed(terms, bool(slope)) + slope, sentence + then

    def _slope(self, column: int, unit: int) -> list[Term]:
        """× the activation's slope, with the engine's own formula for it where that is plain."""
        layer, names = self.network.layers[column - 1], self.names
        if layer.activation == NONE:
            return []
        z, slope = names.of("z", column, unit), self.numbers.layers[column - 1].slope[unit]
        formula = f"{names.function(column)}′({z})"
        op = BUILT_IN.get(layer.activation, getattr(layer.a, "op", None))
        if op and op.name == layer.activation and op.differentiable(0) and len(op.rules) == 1:
            a = symbols.Symbol(names.a(column, unit), 0.5)
            worked = symbols.slope_formula(op, a, symbols.Symbol(z, 0.5))
            formula = worked if worked and "[" not in worked else formula
        role = f"slope of {layer.activation.partition(',')[0]}"
        return [Term("×", role, formula, self.factor(slope))]

    def _p_minus_y(self, unit: int) -> tuple[list[Term], str]:
        assert self.network.loss is not None
        names, p, y = self.names, self.numbers.layers[-1].a[unit], self.numbers.y[unit]
        scale = self.scaled(self.network.loss.factor)
        brackets = "({})" if scale else "{}"
        error = Term(
            "",
            "probability − target",
            brackets.format(f"{names.a(self.last, unit)} − {names.y(unit)}"),
            brackets.format(f"{self.number(p)} − {self.factor(y)}"),
        )
        return [error, *scale], WHY_P_MINUS_Y[self.network.layers[-1].activation]

    def _from_loss(self, unit: int) -> tuple[list[Term], str]:
        names, mine, loss = self.names, self.numbers.layers[-1], self.network.loss
        a, y = names.a(self.last, unit), names.y(unit)
        upstream = Term("", "slope of the loss", names.slope(a), self.number(mine.upstream[unit]))
        if self.network.layers[-1].activation == SOFTMAX:
            mean = (mine.upstream * mine.a).sum()
            terms = [upstream, Term("−", "its mean", f"Σ p·{names.slope('p')}", self.factor(mean))]
            return [*summed(terms, True), Term("×", "probability", a, self.number(mine.a[unit]))], (
                "One score moves every probability, so softmax compares this output's slope with "
                "the mean slope of them all."
            )
        terms = [upstream if loss else Term("", "seed", names.slope(a), upstream.numbers)]
        if loss and loss.formula:
            pattern, scale = "sign({} − {})", loss.factor
            if loss.formula is losses.SQUARED:  # with the ½ that many books put in, the 2 is gone
                pattern, scale = (
                    ("({} − {})", 1) if abs(scale - 0.5) < 1e-4 else ("2·({} − {})", scale)
                )
            numbers = pattern.format(self.number(mine.a[unit]), self.factor(self.numbers.y[unit]))
            terms = [Term("", upstream.role, pattern.format(a, y), numbers), *self.scaled(scale)]
        slope = self._slope(self.last, unit)
        source = "the slope of the loss" if loss else "the seed"
        times = ", times the slope of the activation" if slope else ", as there is no activation"
        return terms + slope, f"At an output it is {source}{times}."

    def weights(self, column: int, unit: int) -> Words:
        network, names, mine = self.network, self.names, self.numbers.layers[column - 1]
        x, delta = self.numbers.outputs(column - 1), mine.delta[unit]
        shown = self.spelled_out(column - 1)
        # For each: the name of the weight, the name of its input, that input, and its total.
        rows: list[tuple[str, str, float | None, float | None]] = [
            (names.w(column, i, unit), names.a(column - 1, i), x[i], mine.weight_gradient[i, unit])
            for i in shown
        ]
        rows += [("…", "…", None, None)] * (len(shown) < len(x))
        if mine.bias.size:
            rows.append((names.w(column, None, unit), "1", 1.0, mine.bias_gradient[unit]))
        weights, input_names, inputs, totals = zip(*rows)
        sought, name = names.slope(row(weights)), names.of("δ", column, unit)
        role = "inputs, and 1 for the bias" if mine.bias.size else "inputs"
        terms = [
            Term("", "its δ", name, self.number(delta)),
            Term("×", role, row(input_names), self.row(inputs)),
        ]
        sentence = "A weight moves z in proportion to its input, so its gradient is δ × input."
        if network.in_shares:
            shares = self.row([None if x is None else delta * x for x in inputs])
            others = "the other examples" if network.examples > 1 else "their other uses"
            terms.append(Term("=", "this example's share", "δ × input", shares))
            if len(rows) <= MOST_TERMS:  # more would need another line, and the picture has them
                terms.append(Term("→", f"total, with {others}", sought, self.row(totals)))
            sentence += f" That is this example's share; {others} add theirs to make the total."
        else:
            terms.append(Term("=", "gradients", sought, self.row(totals)))
            sentence += self._direction(weights[0], mine.weight_gradient[shown[0], unit], delta)
        title = f"Backward pass: the weights of {names.neuron(column, unit)}"
        return Words(
            title, terms, sentence, "What is the gradient of each weight into this neuron?"
        )

    def _direction(self, weight: str, gradient: float, delta: float) -> str:
        """What one of the gradients means."""
        if delta == 0:
            return " With a δ of 0, these weights learn nothing from this example."
        if gradient == 0:
            return f" {weight} has an input of 0, so it has no effect on {self.names.top}."
        return self._meaning(self.names.slope(weight), weight, gradient)

    def done(self) -> Words:
        layers, top = self.numbers.layers, self.names.top
        weights, biases = sum(x.weight.size for x in layers), sum(x.bias.size for x in layers)
        what = counted(weights, "weight") + f" and {counted(biases, 'bias', 'biases')}" * bool(
            biases
        )
        terms = [
            Term("", "for a hidden neuron", "δ =", "Σ (weight × δ ahead) × slope"),
            Term(" ", "for a weight", self.names.slope("w") + " =", "δ × input"),
            Term(" ", "for a bias", self.names.slope("b") + " =", "δ"),
        ]
        terms = summed(terms[self.last == 1 : 2 + bool(biases)])
        return Words(
            "Done",
            terms,
            f"One backward pass found the gradient for {what}. To lower {top}, gradient descent "
            "moves each of them a small step against its gradient.",
        )
