"""The generated code is right on other processors, and within its error bounds."""

import re

import llvmlite.binding as llvm
import numpy as np
import pytest

import autograd
from autograd import jit, value_and_grad
from autograd.compiler.llvm import native
from autograd.compiler.llvm.native import Target
from autograd.compiler.runtime.driver import Helper
from tests.autograd.checks import assert_same, compiled
from tests.autograd.compiler.training import check_against_a_loop, data, shuffles, training

HOST = native.target()


class Wide(Target):
    """AVX-512's tiles in the host's instructions: LLVM splits what does not fit a register."""

    vector_bytes, registers = 64, 32


class Narrow(Target):
    """NEON's tiles, likewise."""

    vector_bytes, registers = 16, 32


TARGETS = {
    "host": HOST,
    "sse2": Target("x86-64", "+sse2"),
    "avx2": Target("x86-64", "+sse2,+avx,+avx2,+fma"),
    "wide": Wide(HOST.cpu, HOST.features),
    "narrow": Narrow(HOST.cpu, HOST.features),
}


@pytest.fixture(params=TARGETS)
def target(request, monkeypatch):
    chosen = TARGETS[request.param]
    if not set(chosen.features.split(",")) <= set(HOST.features.split(",")):
        pytest.skip(f"this processor cannot run {request.param}")
    monkeypatch.setattr(native, "target", lambda: chosen)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_training(target, dtype):
    check_against_a_loop(lambda: training(37, 67, dtype), data(50, 37, dtype), shuffles(50), 25)


@pytest.mark.parametrize(
    ("m", "k", "n", "dtype"),
    [(203, 301, 157, np.float32), (97, 700, 131, np.float64), (5, 2100, 7, np.float32)],
    ids=["threads", "panels", "blas"],
)
def test_large_products(target, m, k, n, dtype):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(m, k)).astype(dtype), (rng.normal(size=(k, n)) / k**0.5).astype(dtype)
    value, gradients = compiled(value_and_grad(lambda x, w: np.tanh(x @ w).sum(), (0, 1)), x, w)
    y = np.tanh(x @ w)
    assert_same([value, *gradients], [y.sum(), (1 - y * y) @ w.T, x.T @ (1 - y * y)])


def test_rounding_and_the_interpreter(target):
    def f(x):
        return np.floor(x), np.ceil(x), np.rint(x), np.trunc(x), np.sin(x), x**1.5, x > 1

    x = np.arange(41) / 4
    for given in (x, x.astype(np.float32), 2.5):
        assert_same(compiled(f, given), f(given))


def whole_range(dtype):
    """Floats of every size and sign, many where the functions bend, and the special ones."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    anything = np.frombuffer(rng.bytes(40_000 * info.bits // 8), dtype)
    spans = [(-1, 1), (0.5, 2), (-25, 25), (-110, 110), (-750, 750), (-1e5, 1e5)]
    special = np.array([0, 1, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal])
    parts = [anything[anything == anything], special, -special]
    return np.concatenate([*parts, *[rng.uniform(*span, 10_000) for span in spans]], dtype=dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("f", [np.exp, np.log, np.log1p, np.tanh, np.sin, np.cos])
def test_within_four_units_in_the_last_place(target, f, dtype):
    x = whole_range(dtype)
    found = compiled(lambda x: f(x), x)
    with np.errstate(all="ignore"):
        exact = f(x.astype(np.longdouble))
        rounded = exact.astype(dtype)
        error = abs(found - exact) / np.spacing(abs(rounded))
    ordinary = np.isfinite(error)
    assert error[ordinary].max() <= 4, x[ordinary][error[ordinary].argmax()]
    np.testing.assert_array_equal(found[~ordinary], rounded[~ordinary])


def test_long_float32_sums_keep_their_digits():
    x = np.full(3_000_000, 0.1, np.float32)
    assert_same(compiled(lambda x: x.mean(), x), np.float32(0.1), 1e-6)


@pytest.mark.parametrize("reduce", [np.max, np.min, np.sum, np.prod, autograd.logsumexp])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("special", [np.nan, np.inf, -np.inf])
def test_a_nan_or_an_infinity_in_any_lane_reaches_the_result(reduce, axis, special):
    x = np.where(np.eye(37, 38), np.float32(special), np.float32(1))
    assert_same(compiled(lambda x: reduce(x, axis), x), reduce(x, axis))


@pytest.mark.parametrize(
    ("triple", "other", "instruction"),
    [
        ("x86_64-unknown-linux-gnu", Target("skylake-avx512", "+sse2,+avx,+avx512f"), "zmm"),
        ("x86_64-pc-windows-msvc", Target("haswell", "+sse2,+avx,+avx2,+fma"), "ymm"),
        ("aarch64-unknown-linux-gnu", Target("generic", "+neon"), "fmla"),
        ("arm64-apple-darwin", Target("apple-m1", "+neon"), "fmla"),
    ],
    ids=["avx512", "windows", "aarch64", "apple"],
)
def test_a_training_step_compiles_for_processors_that_are_not_here(
    monkeypatch, triple, other, instruction
):
    class Collected(BaseException):
        pass

    def collect(wanted):
        kernels.update(dict.fromkeys(wanted))
        raise Collected

    kernels = {Helper(): None}
    monkeypatch.setattr(native, "target", lambda: other)
    monkeypatch.setattr(native, "compile_kernels", collect)
    with pytest.raises(Collected):
        step = jit(training(37, 67, np.float32)[0])
        step.over_batches(data(50, 37, np.float32), shuffles(50), 25)
    with pytest.raises(Collected):
        jit(lambda x: x * x)(1.0)
    with pytest.raises(Collected):
        jit(lambda x: x @ x)(np.ones((399, 399), np.float32))  # it needs a large stack frame
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        found = llvm.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip(f"this build of LLVM has no {triple}")
    machine = found.create_target_machine(other.cpu, other.features, opt=1)
    text = native.module_text(kernels, triple)
    assembly = machine.emit_assembly(llvm.parse_assembly(text))
    assert "llvm.prefetch" in text
    assert instruction in assembly
    # A call to a name that nothing defines would jump to address 0.
    called = set(re.findall(r'\s(?:callq\s+|bl\s+|movabsq\s+\$)"?_*([a-z][\w-]*)["\s,]', assembly))
    declared = set(re.findall(r"^declare \S+ @(\w+)\(", text, re.MULTILINE))
    assert called - declared - {"memcpy"} == ({"chkstk"} if "windows" in triple else set())
    assert f"kernel{len(kernels) - 1}".encode() in machine.emit_object(llvm.parse_assembly(text))
