"""Answers that a student might give to the course's exercises, as code to run in the notebook."""

ERRORS = "(decayed.predict(fresh[0]) - fresh[1]).ravel()"

# For each exercise: other forms of the right answer, and wrong ones with what the checker must say.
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
}

# Wrong for every exercise.
NONSENSE = [
    "'text'", "{1, 2}", "{'a': 1}", "[]", "[[1, 2], [3]]", "np.ones((3, 3, 3))", "np.nan", "1j",
    "(np.inf, None)", "(np.nan, np.inf)", "10**400", "True", "len", "lambda: 0",
    "lambda *x: 'text'", "lambda *x: [[1], [2, 3]]", "lambda *x: 1 / 0",
]  # fmt: skip
