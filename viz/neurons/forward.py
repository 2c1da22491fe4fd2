"""Telling the forward pass: each neuron, then the loss."""

from __future__ import annotations

import numpy as np

from viz.calculus.derivatives import RELU_OFF
from viz.calculus.passes import Term
from viz.neurons import losses
from viz.neurons.activations import NONE, SOFTMAX, UNKNOWN
from viz.neurons.telling import Teller, Words, row, summed
from viz.neurons.trouble import DEAD, DROPPED, SATURATED, trouble
from viz.wording.notation import counted

WHAT_IT_DOES = {
    "sigmoid": "The sigmoid σ squeezes z to between 0 and 1",
    "tanh": "tanh squeezes z to between −1 and 1",
    "relu": "z is positive, so the ReLU lets it through",
    UNKNOWN: "The activation f is applied to z",
}


class ForwardTeller(Teller):
    def start(self) -> Words:
        network, names, numbers = self.network, self.names, self.numbers
        terms = [self._given("input", [names.a(0, i) for i in self.spelled_out(0)], numbers.x, 0)]
        if numbers.y.size:
            symbols = [names.y(j) for j in self.spelled_out(self.last)]
            terms.append(self._given("target", symbols, numbers.y, self.last)._replace(joint=" "))
        which = f"We follow example {network.example} of the batch, counting from 0. "
        goal = "the loss L" if network.loss else "the output"
        return Words(
            "Start",
            terms,
            which
            * (network.examples > 1)
            + f"The forward pass computes {goal}, and the backward pass finds how each weight "
            f"changes {names.top}. In a name, the superscript is the layer and not a power.",
        )

    def _given(self, role: str, symbols: list[str], xs: np.ndarray, column: int) -> Term:
        more = len(xs) > len(symbols)
        numbers = [*xs[self.spelled_out(column)], *[None] * more]
        return Term("", role, row(symbols + ["…"] * more), self.row(numbers))

    def neuron(self, column: int, unit: int) -> Words:
        names, mine = self.names, self.numbers.layers[column - 1]
        inputs, weights = self.numbers.outputs(column - 1), mine.weight[:, unit]
        terms = [
            Term(
                "+",
                "weight × input",
                f"{names.w(column, i, unit)}·{names.a(column - 1, i)}",
                f"{self.factor(weights[i])}·{self.factor(inputs[i])}",
            )
            for i in self.spelled_out(column - 1)
        ]
        terms = summed(terms + self.the_rest(column - 1, weights * inputs))
        if mine.bias.size:
            terms.append(
                Term("+", "bias", names.w(column, None, unit), self.factor(mine.bias[unit]))
            )
        z, a = names.of("z", column, unit), names.a(column, unit)
        terms.append(Term("=", "sum", z, self.number(mine.z[unit])))
        activation = self.network.layers[column - 1].activation
        question = f"What is {z}?"
        if activation not in (NONE, SOFTMAX):
            role = "prediction" if column == self.last else "activation"
            formula = f"{a} = {names.function(column)}({z})"
            terms.append(Term("→", role, formula, self.number(mine.a[unit])))
            question = f"What are {z} and {a}?"
        elif activation == NONE and column == self.last:
            terms.append(Term("=", "prediction", a, self.number(mine.a[unit])))
        adds = ", and adds its bias" * bool(mine.bias.size)
        sentence = f"The neuron sums each input times its weight{adds}. "
        if column > 1 and unit == self.units[column][0]:
            sentence = f"This layer's inputs are the activations of the layer before. {sentence}"
        title = f"Forward pass: {names.neuron(column, unit)}"
        return Words(title, terms, sentence + self._activation(column, unit), question)

    def _activation(self, column: int, unit: int) -> str:
        name, a = self.network.layers[column - 1].activation, self.names.a(column, unit)
        if name == SOFTMAX:
            return "This sum is a score. It becomes a probability once all the scores are known."
        if name == NONE:
            return f"There is no activation here, so {a} is the sum itself."
        flag = trouble(self.network, self.numbers, column, unit)
        if flag == DEAD:
            return (
                "z is not positive for any example in the batch, so this ReLU is dead: it gives 0."
            )
        if flag == RELU_OFF:
            return "z is not positive, so the ReLU is off and gives 0."
        if flag == DROPPED:
            return "Dropout has switched this neuron off for this pass, so it gives 0."
        if flag == SATURATED:
            return f"z is so far from 0 that the {name} is saturated: it is almost flat here."
        if name == UNKNOWN and (f := self.network.written_out(self.network.layers[column - 1])):
            return f"Then the activation is applied, which here is f(z) = {f}."
        if "," in name:
            return f"Then f is applied to z: {name.replace(', ', ', then ')}."
        does = WHAT_IT_DOES.get(name, f"Then {name} is applied to z")
        if self.names.letter(column) == "p":
            return f"{does}, giving {a}, the probability that the target is 1."
        return f"{does}."

    def softmax(self) -> Words:
        names, mine, shown = self.names, self.numbers.layers[-1], self.spelled_out(self.last)
        scores = [names.of("z", self.last, j) for j in shown]
        terms = [self._given("scores", scores, mine.z, self.last)]
        if abs(mine.z).max() < 30:
            e = np.exp(mine.z)
            raised = self._given("made positive", [f"exp {z}" for z in scores], e, self.last)
            total = Term("/", "their sum", "Σ exp z", self.number(e.sum()))
            terms += [raised._replace(joint="→"), total]
        ps = self._given("probabilities", [names.a(self.last, j) for j in shown], mine.a, self.last)
        return Words(
            "Forward pass: softmax",
            [*terms, ps._replace(joint="=" if len(terms) > 1 else "→")],
            "Softmax turns the scores into probabilities that add up to 1. The largest score gets "
            "the largest share.",
            "Which probabilities do these scores give?",
        )

    def loss(self) -> Words:
        loss, examples = self.network.loss, self.network.examples
        assert loss is not None
        value, _, others = self.numbers.loss
        result = Term("=", "loss", "L", self.number(value))
        title, question = "Forward pass: the loss", "What is the loss L?"
        if not loss.formula or not loss.whole:
            every = f", for all {examples:,} examples together" * (examples > 1)
            sentence = f"The loss is one number that says how wrong the predictions are{every}."
            return Words(title, [result._replace(joint="")], sentence, question)
        terms, sentence = self._loss_terms(loss.formula)
        if examples > 1:
            role = counted(examples - 1, "other example")
            terms.append(Term("+", role, "their losses", self.number(others)))
        scale = self.scaled(loss.factor)
        terms = [*summed(terms, bool(scale)), *scale]
        if loss.penalised:
            rest = value - loss.factor * (self.numbers.loss[1] + others)
            terms.append(Term("+", "the rest of L", "penalty", self.factor(rest)))
        return Words(title, [*terms, result], sentence, question)

    def _loss_terms(self, formula: losses.Formula) -> tuple[list[Term], str]:
        """This example's part of the loss, and what it means."""
        names, y, a = self.names, self.numbers.y, self.numbers.layers[-1].a
        role, whole = (
            "this example" if self.network.examples > 1 else formula.name,
            self.numbers.loss[1],
        )
        if formula is losses.CATEGORICAL:
            j = next((j for j in self.units[-1] if y[j] == 1), None)
            if j is None:
                sentence = "Cross-entropy is smallest when each probability equals its target."
                return [Term("+", role, "−Σ y·ln p", self.number(whole))], sentence
            p = names.a(self.last, j)
            return [Term("+", role, f"−ln {p}", f"−ln {self.number(a[j])}")], (
                f"The target picks output {j + 1}, so cross-entropy looks only at {p}. It is 0 "
                f"when {p} is 1, and grows without limit as {p} falls to 0."
            )
        terms = []
        for j in self.spelled_out(self.last):
            symbols = self._entry(formula, names.a(self.last, j), names.y(j), y[j])
            numbers = self._entry(formula, self.number(a[j]), self.factor(y[j]), y[j])
            terms.append(Term("+", role, symbols, numbers))
        if formula is losses.BINARY:
            each = formula.terms(self.numbers.layers[-1].z, y)
            sentence = (
                "Cross-entropy is minus the logarithm of the probability that the network gave to "
                "the right answer. It is 0 only if that probability is 1."
            )
        else:
            each = formula.terms(a, y)
            sentence = f"The {formula.name} measures how far the prediction is from the target."
        return terms + self.the_rest(self.last, each), sentence

    @staticmethod
    def _entry(formula: losses.Formula, a: str, y: str, target: float) -> str:
        if formula is losses.SQUARED:
            return f"({a} − {y})²"
        if formula is losses.ABSOLUTE:
            return f"|{a} − {y}|"
        if target == 1:
            return f"−ln {a}"
        return f"−ln(1 − {a})" if target == 0 else f"−{y}·ln {a} − (1 − {y})·ln(1 − {a})"
