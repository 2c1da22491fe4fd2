import io
import math
import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

import viz
from viz.command import main
from viz.formula.building import build

FIVE = "c = a + b; d = b + 1; e = c * d"
RESULTS = """\
a = 3     ∂e/∂a = 3
b = 2     ∂e/∂b = 8
c = 5     ∂e/∂c = 3
d = 3     ∂e/∂d = 5
e = 15    ∂e/∂e = 1
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_a_real_process_with_no_dot_and_no_utf8(tmp_path, texts):
    script = "import sys, viz.command; sys.exit(viz.command.main())"
    path = tmp_path / "graph.svg"
    done = subprocess.run(
        [sys.executable, "-c", script, FIVE, "a=3", "b=2", "-o", path],
        env={**os.environ, "PATH": "", "PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{RESULTS}\nWrote {path}\n", "")
    assert "e = c × d" in texts(path.read_bytes())


@pytest.mark.parametrize(
    ("arguments", "status", "shown"),
    [
        (["--help"], 0, "σ"),
        (["y = 重み²", "重み=2", "--steps"], 0, "∂y/∂重み"),
        (["y = θ +", "θ=1"], 1, "θ +▸"),
        (["y = \udcff"], 1, "means nothing"),  # a byte that is not text
        (["y = 1", "--theme", "暗"], 2, "暗"),
    ],
)
def test_all_output_fits_through_a_cp1252_pipe(monkeypatch, arguments, status, shown):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(sys, "stderr", pipe)
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(arguments))
    assert stop.value.code == status and shown in pipe.buffer.getvalue().decode()


@pytest.mark.parametrize(
    "arguments",
    [
        [FIVE, "a", "=", "3", "b=", "2"],
        [FIVE, "a=3,b=2"],
        [FIVE, "a=6/2;", "b=+2.0e0"],
        ["a = 3; b = 2; " + FIVE + ";"],
        ["\ufeffc = a + b\r\n\r\nd = b + 1  # one more\r\ne = c ×\r\n d\r\n", "a=3", "b=2"],
        ["c=a+b, d=b−(−1), e=c·d.", "a=3", "b=2"],
        ["ｃ＝ａ＋ｂ；ｄ＝ｂ＋１；ｅ＝ｃ＊ｄ", "ａ＝３", "b=2"],
        ["𝑐\u00a0= 𝑎 + 𝑏\u200b; d := [b\n + 1]; e(c, d) = c ⋅ d", "a=3", "b=2"],
    ],
)
def test_formulas_as_people_type_them(run, arguments):
    assert run(*arguments) == (0, RESULTS, "")


def test_a_formula_from_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(FIVE))
    assert run("-", "a=3", "b=2") == (0, RESULTS, "")


@pytest.mark.parametrize(
    ("formula", "value", "slope"),
    [
        ("-x^2", -4, -4),
        ("x**3^2", 512, 9 * 256),
        ("x⁻¹ + x²", 4.5, 3.75),
        ("2^-x", 0.25, -math.log(2) / 4),
        ("8 ÷ x / 2 - 1 - x", -1, -2),
        ("ln(x) + np.log(x)", 2 * math.log(2), 1),
        ("e^x", math.e**2, math.e**2),
        ("Sin(π*x/4) + √(x+2)", 3, 0.25),
        ("max(1,x) * ½", 1, 0.5),
        ("θ = x; 重み = θ * θ; y₁ = 重み; y1", 4, 4),
        ("+".join(["x"] * 3000), 6000, 3000),
    ],
    ids=lambda x: str(x)[:20],
)
def test_values_and_slopes(run, formula, value, slope):
    status, out, _ = run(formula, "x=2")
    assert status == 0
    assert float(re.search(r"^out = (\S+)", out, re.M)[1]) == pytest.approx(value)
    assert float(re.search(r"∂out/∂x = (\S+)", out)[1]) == pytest.approx(slope)


@pytest.mark.parametrize(
    ("formula", "values", "message"),
    [
        ("y = x 2", "x=1", 'column 7, at "y = x ▸2": an operator is missing. Write *2'),
        ("y = 1,5*x", "x=1", '"y = 1▸,5*x": a number cannot hold a comma. Write 1.5'),
        ("y = (x + 1,5)", "x=1", "Write 1.5"),
        ("y = x", "x=1,500", "Write 1.500, or 1500 if it marks thousands"),
        ("y = x", "x=1,5", 'values, column 4, at "x=1▸,5"'),
        ("y = sin(1,5*x)", "x=1", "Write decimals with a point"),
        ("y = x\nz = y * w", "x=1", 'line 2, column 9, at "z = y * ▸w": w has no value'),
        ("y = x + e", "x=1", "exp(1)"),
        ("y = sine(x)", "x=1", '▸sine(x)": there is no function sine. Did you mean sin'),
        ("y = sin", "x=1", "sin(x)"),
        ("y = (x + 1", "x=1", "never closed"),
        ("y = (x + 1\nz = y", "x=1", 'line 1, column 5, at "y = ▸(x + 1": this bracket is never'),
        ("y = x + 1)", "x=1", "closes nothing"),
        ("y = x +", "x=1", "missing here"),
        ("y = a.b", "a=1 b=2", "write * to multiply"),
        ("y = a, b", "a=1 b=2", "a comma goes only"),
        ("y = a\n - b", "a=1 b=2", "End that line with the -"),
        ("y = 2x = 4", "", "= needs a single name"),
        ("y = x²^3", "x=1", "(x^a)^b or x^(a^b)"),
        ("y = Σ(x)", "x=1", "the terms out"),
        ("y = \\int x", "x=1", "\\int is not among"),
        ("y = \\frac12", "", "in braces"),
        ("y = σ x", "x=1", "or add σ=1"),
        ("y = x₁x₂", "x1=1", "x2 has no value"),
        ("f(x) = x^2; f'(x)", "x=1", "make f the last formula"),
        ("f(x) = f(x - 1)", "x=1", "before its definition"),
        ("f(t) = t^2", "", "t has no value"),
        ("f(t, t) = t", "t=1", "two parameters"),
        ("f(t) = t; f(1, 2)", "", "takes 1 argument, not 2"),
        ("f0(t)=t+1;" + "".join(f"f{n+1}(t)=f{n}(f{n}(t));" for n in range(40)) + "f40(1)", "",
         "100,000 steps"),
        ("f0(t)=t;" + "".join(f"f{n+1}(t)=f{n}(t);" for n in range(500)) + "t=x; f500(t)", "x=1",
         "nest over 50"),
        ("y = z; z = x", "x=1", "before its definition"),
        ("y = x", "x=1 x=2", "defined twice"),
        ("y = x", "x=two", "a name and a number"),
        ("y = x", "x=", "missing here"),
        ("y = x", "x=1e999", "too large"),
        ("", "", "empty"),
        ("__import__('os').mkdir('made')", "", "means nothing"),
        ("(" * 51 + "x" + ")" * 51, "x=1", "nested over 50"),
        ("x+" * 5000 + "x", "x=1", "limit is 10,000"),
    ],
    ids=lambda x: x[:20],
)  # fmt: skip
def test_a_mistake_gets_one_line_and_no_file(run, tmp_path, formula, values, message):
    status, out, err = run(formula, values, "-o", "graph.svg")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err and not [*tmp_path.iterdir()]


def test_bad_options_get_one_line(run):
    for arguments, message in [
        (["-o", "graph.jpeg"], ".svg"),
        (["-o", "nowhere/graph.svg"], "no folder"),
        (["--forward", "q"], "a, b, c, d and e"),
        (["--colour"], "--help"),
    ]:
        status, _, err = run(FIVE, "a=3", "b=2", *arguments)
        assert status and err.count("\n") == 1 and message in err


def test_steps_and_forward_mode(run, tmp_path):
    assert "1 of 2 uses done" in run(FIVE, "a=3", "--steps", "b=2")[1]
    _, out, _ = run(FIVE, "a=3", "b=2", "--forward", "b", "-o", "steps.html")
    assert "∂a/∂b = 0" in out and "∂e/∂b = 8" in out
    assert "steps of forward mode" in (tmp_path / "steps.html").read_text(encoding="utf-8")
    _, out, _ = run(FIVE, "a=3", "b=2", "--steps", "-o", "s.svg")
    assert out.endswith("Wrote s-01.svg to s-11.svg\n")


def test_a_page_follows_the_theme_only_if_one_is_given(run, tmp_path):
    root = build(FIVE, "a=3 b=2").root
    pages = set()
    for theme in (None, "light", "dark"):
        run(FIVE, "a=3", "b=2", "-o", "command.html", *["--theme", theme] * bool(theme))
        viz.steps(root).save(tmp_path / "python.html", theme=theme)
        command, python = ((tmp_path / f"{x}.html").read_bytes() for x in ("command", "python"))
        assert command == python
        pages.add(command)
    assert len(pages) == 3


@pytest.mark.parametrize("direction", ["LR", "TB", "BT"])
def test_the_direction_reaches_the_picture(run, tmp_path, direction):
    run(FIVE, "a=3", "b=2", "--direction", direction, "-o", "graph.dot")
    assert f"rankdir={direction}" in (tmp_path / "graph.dot").read_text(encoding="utf-8")


def test_forward_mode_finds_a_name_in_any_spelling(run):
    assert "∂y/∂theta_1 = 6" in run("y = θ₁²", "theta_1=3", "--forward", "θ_{1}")[1]


def test_a_function_keeps_its_node_and_its_calls_add_none(run):
    _, out, _ = run("h(x) = x + 1; k(t) = 2t; f(x) = x^2; g(x) = f(x) + f(k(h(x - 1)))", "x=3")
    assert out == "x = 3     ∂g/∂x = 30\nf = 9     ∂g/∂f = 1\ng = 45    ∂g/∂g = 1\n"


def test_a_nan_is_traced_to_its_source(run):
    status, out, _ = run("y = sqrt(x - 2); z = sqrt(y)", "x=1")
    assert status == 0 and "y = sqrt(-1) made nan" in out


def test_help_and_version(run):
    assert run("--version") == (0, f"glassgrad {version('glassgrad')}\n", "")
    status, out, _ = run("--help")
    assert status == 0 and "tanh" in out and "10,000" in out
