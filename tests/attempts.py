"""Answers that a student might give to the course's exercises, as code to run in the notebook."""

from typing import NamedTuple


class Edit(NamedTuple):
    old: str
    new: str


SORTED = "sorted(seen, key=lambda node: node.order, reverse=True)"
EVERY_PATH = "(f := lambda r: sum([f(x) for x, _ in r.edges], [r]))(root)"
EACH_EDGE = """    for node in latest_first(root):
        for x, local in node.edges:
            x.grad += node.grad * local"""
RECURSIVELY = """    def visit(node, upstream):
        for x, local in node.edges:
            x.grad += upstream * local
            visit(x, {})
    visit(root, 1.0)"""
ERRORS = "(decayed.predict(fresh[0]) - fresh[1]).ravel()"

# For each exercise: other forms of the right answer, and wrong ones with what the checker must say.
# Each is an expression, or an `Edit` of the notebook's own solution.
ATTEMPTS = {
    "1.1": (
        ["[48.0, 28.0]", "np.array([[48], [28]])", "Value(48), Value(28)"],
        {
            "42, 28": "∂t/∂p is too small.*∂t/∂q is right.*p is used twice",
            "30, 16": "r is used twice",
            "28, 48": "wrong order",
            "48, -28": "∂t/∂p is right.*minus sign",
            "50, 28": "∂t/∂p is too large.*gradient of s first",
            "48": "2 parts",
        },
    ),
    "1.2": (
        ["lambda g, a, b: np.array([1, -a / b]) * g / b"],
        {
            "lambda g, x, y: (1 / y, -x / y**2)": "Multiply it by the upstream gradient",
            "lambda g, x, y: (g / y, g * x / y**2)": "x is right.*y is too large.*minus sign",
            "lambda g, x, y: (1.25, -0.9375)": r"f\(-2.0, 7.0, 0.5\)",
            "lambda g, x, y: g / z": "raised NameError",
        },
    ),
    "2.1": (
        ["lambda m, b: 2 * (m * x + b - y) @ np.column_stack([x, x**0]) / len(x)"],
        {
            "lambda m, b: (np.mean((m * x + b - y) * x), np.mean(m * x + b - y))": "factor 2",
            "lambda m, b: (2 * (m * x + b - y) @ x, 2 * sum(m * x + b - y))": "mean, not a sum",
            "lambda m, b: np.mean(2 * (y - m * x - b) * [x, x**0], axis=1)": "f − y",
            "lambda m, b: (2 * (m * x + b - y) * x, 2 * (m * x + b - y))": "it is 40 numbers",
        },
    ),
    "2.2": (
        ["1.009 * len(x) / (x @ x)", "round(1 / np.mean(x**2), 4)"],
        {"2 / np.mean(x**2)": "too large.*factor 2", "0.02": "too small", "0": "too small"},
    ),
    "3.1": (
        ["35.0", "nn.fit(nn.LinearRegression(1), x[:50], y[:50], batch_size=8, epochs=5).steps"],
        {"5 * 6": "too small.*last batch", "7": "one epoch", "40": "too large", "'35'": "quotes"},
    ),
    "3.2": (
        ["lambda p, v, g, lr, beta: [p - lr * beta * v - lr * g, g + v * beta]"],
        {
            "lambda p, v, g, lr, beta: (p - lr * v, beta * v + g)": "v is right.*velocity first",
            "lambda p, v, g, lr, beta: (p - lr * (v + g), v + g)": "multiply it by beta",
            "lambda p, v, g, lr, beta: p - lr * (beta * v + g)": "2 parts",
        },
    ),
    "4.1": (
        ["0.5, 0.63", "[np.float32(0.5), np.mean(np.array([0, 1, 1, 0, 0, 0, 1, 0]) == 0)]"],
        {"4 / 8, 3 / 8": "share of mistakes", "50, 62.5": "percentage", "0.5, 0.6": "too small"},
    ),
    "4.2": (
        ["lambda z: np.exp(z - np.logaddexp.reduce(z))", "lambda z: autograd.Tensor(z).softmax()"],
        {
            "lambda z: np.exp(z) / np.exp(z).sum()": "not finite.*overflows",
            "lambda z: np.exp(z - 1000) / np.exp(z - 1000).sum()": "fixed shift",
            "lambda z: np.exp(z - z.mean()) / np.exp(z - z.mean()).sum()": "above the mean",
            "lambda z: np.exp(z / z.max()) / np.exp(z / z.max()).sum()": "Dividing",
        },
    ),
    "5.1": (
        [
            "[[1, 1], [1, 1]], [0, -1], [[1], [-2]]",
            "np.array([[1, -1], [-1, 1]]), np.zeros((1, 2)), (1, 1)",
        ],
        {
            "[[1, 1], [1, 1]], [0, -1], [1, -1]": r"\(1, 1\).*f is 1, and it should be 0",
            "[[1, 1], [1, 1]], [0, 0], [1, -2]": "no biases",
            "[[1, 1], [2, 2]], [0, -2], [1, -1]": "transposed",
            "[1, 1], [0, -1], [1, -2]": "W should be a 2×2 array",
        },
    ),
    "5.2": (
        ["np.array([2410])", "sum(p.size for p in nn.MLP([64, 32, 10]).parameters())"],
        {"64 * 32 + 32 * 10": "too small.*also has a bias", "2400": "output neurons have biases"},
    ),
    "6.1": (
        ["10"],
        {"0": "too small.*overfits", "0.02": "too small.*should be over", "-1": "positive"},
    ),
    "6.2": (
        [f"round(np.sort(abs({ERRORS}))[180], 4)", f"np.sort(abs({ERRORS}))[-20:][:1]"],
        {
            f"np.sort(abs({ERRORS}))[181]": "too large.*Indices start at 0",
            f"np.sort(abs({ERRORS}))[179]": r"too small.*n \+ 1",
            f"np.sort({ERRORS})[180]": "without their signs",
        },
    ),
    "7.1": (
        ["lambda g, out, x: g * (1 - np.abs(out)) ** 2"],
        {
            "lambda g, out, x: g / (1 + x) ** 2": "absolute value",
            "lambda g, out, x: 1 / (1 + abs(x)) ** 2": "upstream gradient",
            "lambda g, out, x: g / (1 + x if x > 0 else 1 - x) ** 2": r"np\.array.*ValueError",
        },
    ),
    "7.2": (
        ["nn.minimize(lambda v: np.sum((throw(v) - [20, 3]) ** 2), [5, 5]).x.round(3).tolist()"],
        {
            "10, 11.3": "too short.*too low.*no air",
            "30, 30": "too far.*too high",
            "nn.minimize(lambda v: v @ v, [1, 1])": r"its \.x",
        },
    ),
    "8.1": (
        [
            Edit("1 - result**2", "1 / np.cosh(self.data) ** 2"),
            Edit("[(self, 1.0), (other, -1.0)]", "([other, -1], [self, 1])"),
        ],
        {
            Edit("(other, -1.0)", "(other, 1.0)"): r"Value\(-2.0\) is 1, where ours is −1.*lowers",
            Edit("(self, other.data)", "(self, self.data)"): "is 3, where ours is −2",
            Edit("other.data), (other, self", "self.data), (other, other"): "is the other input",
            Edit("(self, other.data)", "(self, other)"): "is a Value.*which are floats",
            Edit("(self, other.data)", "(self.data, other.data)"): "the Value itself",
            Edit("self.data * other.data", "self * other"): "RecursionError.*which are floats",
            Edit("1 - result**2", "1 - self.data**2"): "Square the result",
            Edit("Value(result, [(self, 1 - result**2)])", "result"): "its type is float",
            Edit("np.tanh(self.data)", "self.data.tanh()"): r"AttributeError.*self.data.tanh",
            Edit("self.data - other.data", "other.data - self.data"): "data of.*is −5",
        },
    ),
    "8.2": (
        [Edit(SORTED, "reversed(sorted(seen, key=lambda node: node.order))")],
        {
            Edit(", reverse=True", ""): "has x before u.*reverse=True",
            Edit("sorted(seen,", "sorted(seen - {root},"): "leaves out y",
            Edit("waiting.append(x)", "pass"): "leaves out x",
            Edit(SORTED, "[x.data for x in seen]"): "list of the graph's Values",
            "lambda r: [r, *[n for x, _ in r.edges for n in latest_first(x)]]": "x more than once",
            "lambda r: [*dict.fromkeys(sum([latest_first(x) for x, _ in r.edges], [r]))]": (
                "has u before w.*Sort them"
            ),
            "lambda r: sorted({r}.union(*[latest_first(x) for x, _ in r.edges]), "
            "key=lambda x: -x.order)": "chain of 5,000.*RecursionError.*Use a loop",
        },
    ),
    "8.3": (
        [Edit("x.grad += node.grad * local", "x.grad = local * node.grad + x.grad")],
        {
            Edit("+=", "="): r"x\.grad is 3, where ours is 6.*Add them with \+=",
            Edit("node.grad * local", "local"): "Multiply it by the upstream gradient",
            Edit("node.grad * local", "node.grad"): "by the edge's local derivative",
            Edit("latest_first(root)", "latest_first(root)[::-1]"): "latest node first",
            Edit("= 1.0", "= root.data"): r"y\.grad is 30, where ours is 1",
            Edit("latest_first(root)", EVERY_PATH): ("on twice.*from latest_first"),
            Edit(EACH_EDGE, RECURSIVELY.format("x.grad")): "passed its gradient on twice",
            Edit(EACH_EDGE, RECURSIVELY.format("upstream * local")): "RecursionError.*Use a loop",
        },
    ),
    "8.4": (
        ["lambda G, X, W: [(W @ G.T).T, np.einsum('ij,ik', X, G), G.sum(0, keepdims=True)]"],
        {
            Edit("G.sum", "G.mean"): "X is right.*W is right.*b, at.*that factor already",
            Edit("G.sum(axis=0)", "G"): "b should be 2 numbers.*add up the rows",
            Edit("axis=0", ""): "Each entry of b",
            Edit("axis=0", "axis=1"): "Sum over the examples",
            Edit("X.T @ G", "G.T @ X"): "That is the transpose",
            Edit("G @ W.T", "G @ W"): "raised ValueError.*Let X be 4×3",
        },
    ),
    "9.1": (
        [Edit("np.sum(image[i : i + k, j : j + k] * w", "np.vdot(image[i:, j:][:k, :k], w")],
        {
            Edit("* weights", "* weights[::-1, ::-1]"): r"at \[0, 0\].*flips the filter",
            Edit("np.sum", "np.mean"): "Do not take their mean",
            Edit("* weights", "@ weights"): "entry by entry",
            Edit(" + 1", ""): "should be a 2×2 array.*last one is missing",
            Edit("shape[1]", "shape[0]"): "should be a 2×4 array",
        },
    ),
    "9.2": (
        ["np.array([28.0, 1216])"],
        {
            "28, 1200": "width is right.*count is too small.*also has a bias",
            "27, 416": "n − k.*each input channel",
            "32, 1216": "no padding",
        },
    ),
    "9.3": (
        ["lambda X: nn.BatchNorm(X.shape[1])(X)", "lambda X: (X - X.mean(0)) / (X.std(0) + 1e-5)"],
        {
            Edit("axis=0", ""): "Use axis=0",
            Edit("axis=0", "axis=1, keepdims=True"): "layer normalisation",
            Edit("np.sqrt", ""): "square root",
            Edit("var(", "var(ddof=1, "): "not by n − 1",
            Edit(" + 1e-5", ""): "not finite.*Add ε",
        },
    ),
    "10.1": (
        [Edit("counts / counts.sum(axis=1, keepdims=True)", "[r / sum(r) for r in counts]")],
        {
            Edit(" / counts.sum(axis=1, keepdims=True)", ""): "Those are the counts",
            Edit(", keepdims=True", ""): "keepdims=True",
            Edit("axis=1", "axis=0"): "not each column",
            Edit("counts[a, b]", "counts[b, a]"): "The row is the present word",
            Edit("zip(ids, ids[1:])", "[(ids[:-1], ids[1:])]"): "repeated pair only once",
        },
    ),
    "10.2": (
        [Edit("x @ W + h @ U", "np.concatenate([x, h]) @ np.vstack([W, U])")],
        {
            Edit(" + h @ U", ""): "only the last word",
            Edit("h @ U", "U @ h"): "h @ U and not U @ h",
            Edit("np.tanh", ""): "tanh is missing",
            Edit("    return", "        return"): "Return after the loop",
        },
    ),
    "10.3": (
        ["lambda Q, K: autograd.softmax(Q @ K.T / len(Q.T) ** 0.5 - 1e9 * (1 - np.tri(len(Q))))"],
        {
            Edit(" / np.sqrt(Q.shape[1])", ""): "Divide the scores by √d",
            Edit("-np.inf", "0"): "A score of 0",
            Edit("np.tri(len(Q))", "True"): "must not see later words",
            Edit("axis=1", "axis=0"): "not each column",
            Edit("Q @ K.T", "K @ Q.T"): "belongs to a query",
        },
    ),
}

# Wrong for every exercise.
NONSENSE = [
    "'text'", "{1, 2}", "{'a': 1}", "[]", "[[1, 2], [3]]", "np.ones((3, 3, 3))", "np.nan", "1j",
    "(np.inf, None)", "(np.nan, np.inf)", "10**400", "True", "len", "lambda: 0",
    "lambda *x: 'text'", "lambda *x: [[1], [2, 3]]", "lambda *x: 1 / 0",
]  # fmt: skip
