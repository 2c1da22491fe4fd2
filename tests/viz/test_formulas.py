"""Formulas as textbooks print them: each is read rightly, or refused with advice that works."""

import contextlib
import math
import operator
import random
import re
from math import cos, e, exp, log, pi, sin, sqrt

import pytest

from autograd import gradients
from viz.formula.building import build
from viz.formula.errors import FormulaError

VALUES = "x=3 n=4 y=5 t=0.5 w_1=7 x1=2 x₂=11 x_i=13 h_{t-1}=17 theta=0.25 ŷ=19"


def value(formula, values=VALUES):
    return build(formula, values).root.data


def refusal(formula, values=VALUES):
    with pytest.raises(FormulaError) as caught:
        build(formula, values)
    return str(caught.value).partition('": ')[2]


READ = {
    "n·xⁿ⁻¹": 108, "2ˣ⁺¹": 16, "e²ˣ": exp(6), "x⁽ⁿ⁻¹⁾ᐟ²": 3**1.5, "x⁰˙⁵": sqrt(3), "eˣᵗ": exp(1.5),
    "1/(1+e⁻ˣ)": 1 / (1 + exp(-3)), "xe^x": 3 * e**3, "x²y": 45, "x^2 y": 45,
    "x² 2ˣ": 72, "3×10⁻²": 0.03, "e^{-x^2/2}": exp(-4.5),
    "sin²x": sin(3) ** 2, "sin^2(x)": sin(3) ** 2, "cos^2x": cos(3) ** 2, "lnⁿ(x)": log(3) ** 4,
    "sin 2x": sin(6), "sin x²": sin(9), "sin ½x": sin(1.5), "sin x cos x": sin(3) * cos(3),
    "sin x + 1": sin(3) + 1, "ln x/ln 2": log(3, 2), "sinθ": sin(0.25), "sin 30°": 0.5,
    "ysin(x)": 5 * sin(3), "sec x + cot x": 1 / cos(3) + cos(3) / sin(3),
    "-y log t - (1-y) log(1-t)": -log(0.5),
    "log(x,2)": log(3, 2), "log(x + 1, 10)": log(4, 10), "log₂x": log(3, 2), "log₅x": log(3, 5),
    "log_n(x)": log(3, 4), "log_{10} x": log(3, 10), "log_e x": log(3),
    "½(y-t)²": 10.125, "2x": 6, "2πx": 6 * pi, "nxy": 60, "xy^2": 75, "x(1-x)": -6,
    "(x+1)(x-1)": 8, "2x/y": 1.2, "2√x": 2 * sqrt(3), "s = 1/x; s(1-s)": 2 / 9,
    "w_{1}*x": 21, "w₁x₁": 14, "x₁x₂": 22, "x_1x_2": 22, "xᵢ": 13, "hₜ₋₁": 17, "θ": 0.25,
    "pᵢ = 2; π pᵢ": 2 * pi, "p_i = 2; pi": pi, "xy = 1; xy": 1,
    "|x|": 3, "|t - x|": 2.5, "||t - x| - y|": 2.5, "|x||y|": 15, "|x| - 2|y|": -7,
    "|x|y + |t|": 15.5, "ln|t - x|": log(2.5), "⌊y/2⌋ + ⌈t⌉": 3,
    "f(x)=x^2; g(x)=f(x)+1": 10, "f(u) = u²; f(f(x))": 81, "f(x) = x²; f(2x) + f": 45,
    "f(x, y) = x - y; f(y, x)": 2, "u(x) = 2x; f(x) = u(x) + 1; f(1)": 3,
    "relu = relu(-x); relu + 1": 1, "σ = 2; 3σ²": 12,
    r"\frac{1}{2}\left(y - t\right)^2": 10.125, r"$\sqrt{2\pi}x$": sqrt(2 * pi) * 3,
    r"\hat{y} - y": 14, r"\theta x \cdot \operatorname{relu}(t)": 0.375,
    r"\sin^2\theta + \cos^2\theta": 1, r"\log_2 x": log(3, 2), r"\mathrm{e}^{2t}": e,
}  # fmt: skip


@pytest.mark.parametrize("formula", READ)
def test_what_has_one_meaning_is_read(formula):
    assert value(formula) == pytest.approx(READ[formula], rel=1e-12)


TWO_WAYS = {
    "1/2x": (1 / 6, 1.5), "y/2(x+1)²": (5 / 32, 40), "1/2 sin x": (0.5 / sin(3), sin(3) / 2),
    "e^2x": (exp(6), 3 * e**2), "x^-nt": (1 / 9, 0.5 / 81), "√2x": (sqrt(6), 3 * sqrt(2)),
    "sin x/2": (sin(1.5), sin(3) / 2), "ln x y": (log(15), 5 * log(3)),
    "ln t(1-t)": (log(0.25), log(0.5) / 2), "e⁻ˣ²": (exp(-9), exp(-6)), "x⁰·⁵": (sqrt(3), 1),
    "sin⁻¹t": (pi / 6, 1 / sin(0.5)), "tan^-1(x)": (math.atan(3), 1 / math.tan(3)),
    "2½": (2.5, 1), r"2\frac{1}{4}": (2.25, 0.5), "1e^-3": (0.001, exp(-3)),
    "log(2, x)": (log(2, 3), log(3, 2)), "log(x+1,5)": (log(4.5), log(4, 5)),
    "f(u) = 2u; f²(x)": (36, 12), "a = 2; asin(t)": (2 * sin(0.5), pi / 6),
    "xt = 3; nxt": (6, 12),
}  # fmt: skip
TWO_WAYS_ERROR = re.compile(r"(.*) can be read in two ways\. Write (.*) or (.*)")


@pytest.mark.parametrize("formula", TWO_WAYS)
def test_what_has_two_meanings_is_refused_with_a_way_to_write_each(formula):
    quoted, *repairs = TWO_WAYS_ERROR.fullmatch(refusal(formula)).groups()
    start, _, last = formula.rpartition("; ")
    # Superscripts are quoted in plain characters, and then all of the last formula is quoted.
    repaired = [last.replace(quoted, x) if quoted in last else x for x in repairs]
    assert [value(f"{start}; {x}") for x in repaired] == pytest.approx(TWO_WAYS[formula])


@pytest.mark.parametrize(
    ("formula", "advice", "repaired", "right"),
    [
        ("sinx", "write sin(x)", "sin(x)", sin(3)),
        ("2xcosx", "write x cos(x)", "2x cos(x)", 6 * cos(3)),
        ("y2", "write y^2", "y^2", 25),
        ("(x+1)2", "or ^2", "(x+1)^2", 16),
        ("1 000", "or 1000", "1000", 1000),
        ("y(t)", "Write y*(t)", "y*(t)", 2.5),
        ("x[1]", "or x_{1}", "x_{1}", 2),
        ("q(x+1)", "Add q=1", "q=1; q(x+1)", 4),
        ("f = x²; f(x+1)", "define f(x) =", "f(x) = x²; f(x+1)", 16),
        ("σ = 2; σ(x+1)", "Write σ*(…)", "σ = 2; σ*(x+1)", 8),
        ("u = 2x; f(x) = u; f(1)", "as in u(x)", "u(x) = 2x; f(x) = u(x); f(1)", 2),
        ("|2|x| - 7|", "abs(…)", "abs(2abs(x) - 7)", 1),
        ("cos⁻²x", "Write cos(x)^(-2)", "cos(x)^(-2)", cos(3) ** -2),
        (r"\sqrt[3]{x}", "x^(1/3)", "x^(1/3)", 3 ** (1 / 3)),
        ("y ³√x", "x^(1/3)", "y x^(1/3)", 5 * 3 ** (1 / 3)),
        ("x > 1", "step(x - a)", "step(x - 1)", 1),
    ],
)
def test_other_advice_works_when_followed(formula, advice, repaired, right):
    assert advice in refusal(formula)
    assert value(repaired) == pytest.approx(right)


# Random expressions are trees of (op, *operands), worked out with `math` alone.
POINT = {"x": 0.7, "n": 1.3, "t": 2.1, "w1": 0.4}
BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
MEANINGS = BINARY | {
    "^": math.pow, "neg": operator.neg, "abs": abs, "sqrt": sqrt, "exp": exp, "sin": sin, "ln": log,
}  # fmt: skip
BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "neg": 2, "^": 4, "sqrt": 3, "exp": 4}
SUPERSCRIPT = str.maketrans("23xnt+-()", "²³ˣⁿᵗ⁺⁻⁽⁾", " ")


def tree(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return (rng.choice([*POINT, "2", "3"]),)
    op = rng.choice([*MEANINGS, "*", "*", "^"])
    return (op, *(tree(rng, depth - 1) for _ in range(1 + (op in (*BINARY, "^")))))


def worked_out(node, point):
    op, *operands = node
    if not operands:
        return point[op] if op in point else float(op)
    return MEANINGS[op](*(worked_out(x, point) for x in operands))


def printed(node, style, least=0):
    """With only the brackets that the usual order of operations needs."""
    text = style(*node) if node[1:] else style(node[0])
    return f"({text})" if BINDING.get(node[0], 5) < least else text


def python(op, a=None, b=None):
    if a is None:
        return op
    if op == "^":
        return f"{printed(a, python, 5)}**{printed(b, python, 3)}"
    if op in BINARY:
        return f"{printed(a, python, BINDING[op])} {op} {printed(b, python, BINDING[op] + 1)}"
    return f"-{printed(a, python, 3)}" if op == "neg" else f"np.{op}({printed(a, python)})"


def textbook(op, a=None, b=None):
    if a is None:
        return op.replace("1", "₁")
    if op in ("^", "exp"):
        base, exponent = (printed(a, textbook, 5), b) if b else ("e", a)
        plain = printed(exponent, textbook).replace("−", "-")
        fits = set(plain) <= set("23xnt+-() ")
        raised = plain.translate(SUPERSCRIPT) if fits else f"^({plain})"
        if b and a[0] == "sin" and b == ("2",):
            return f"sin²({printed(a[1], textbook)})"
        return base + raised
    if op == "*":
        left, right = printed(a, textbook, 2), printed(b, textbook, 3)
        # As in print, a sign stays before a number, and wherever a group has no visible end.
        open_ended = re.search(r"[/√|]|sin |ln ", left) or right[0] in "23|"
        like_call = right[0] == "(" and b[0] not in ("+", "-") and left[-1] not in ")23"
        return left + ("·" if open_ended or like_call or right[:2] == "e⁻" else "") + right
    if op in BINARY:
        left, right = printed(a, textbook, BINDING[op]), printed(b, textbook, BINDING[op] + 1)
        return f"{left}/{right}" if op == "/" else f"{left} {op.replace('-', '−')} {right}"
    if op in ("neg", "sqrt"):
        return ("−" if op == "neg" else "√") + printed(a, textbook, 5)
    return f"|{printed(a, textbook)}|" if op == "abs" else f"{op}({printed(a, textbook)})"


def latex(op, a=None, b=None):
    if a is None:
        return op.replace("1", "_{1}")
    if op in ("+", "-", "*"):
        left, right = printed(a, latex, BINDING[op]), printed(b, latex, BINDING[op] + 1)
        sign = op if op != "*" else r"\cdot" if right[0] in "23(" or "frac" in right else r"\,"
        return f"{left} {sign} {right}"
    if op == "^":
        return f"{printed(a, latex, 5)}^{{{printed(b, latex)}}}"
    if op == "neg":
        return f"-{printed(a, latex, 3)}"
    forms = {
        "/": r"\frac{A}{B}", "abs": r"{\left|A\right|}", "sqrt": r"\sqrt{A}", "exp": "e^{A}",
        "sin": r"\sin\left(A\right)", "ln": r"\ln(A)",
    }  # fmt: skip
    return forms[op].replace("A", printed(a, latex)).replace("B", printed(b, latex) if b else "")


@pytest.mark.parametrize("style", [python, textbook, latex])
def test_random_expressions_are_read_back(style):
    rng, read, refused = random.Random(0), 0, []
    values = " ".join(f"{name}={x}" for name, x in POINT.items())
    while read < 400:
        node = tree(rng, 4)
        try:
            low, right, high = (worked_out(node, POINT | {"x": 0.7 + h}) for h in (-1e-6, 0, 1e-6))
        except (ArithmeticError, ValueError):
            continue
        text = printed(node, style)
        try:
            program = build(text, values)
        except FormulaError as error:
            refused.append(f"{text}: {error}")
            continue
        read += 1
        assert program.root.data == pytest.approx(right, rel=1e-9), text
        (slope,) = gradients(program.root, [program.nodes["x"]])
        if abs(right) < 100 and abs(slope) < 100:  # where a difference quotient is accurate
            assert slope == pytest.approx((high - low) / 2e-6, rel=1e-4, abs=1e-4), text
    assert refused == []


def test_any_text_is_read_or_refused_and_never_crashes():
    rng = random.Random(0)
    pieces = [*"xyte2½²ˣ⁻₁+-*/^√()[]{}|,.;=° \n_'", "sin", "log", "log₃", "f(x)", r"\frac", "⌊"]
    read = 0
    for _ in range(3000):
        text = "f(x) = 2x; " + "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        with contextlib.suppress(FormulaError):
            build(text, "x=3 y=5 t=0.5")
            read += 1
    assert 50 < read < 1500
