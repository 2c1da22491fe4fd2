"""Compiled equals eager, for random graphs and for random shapes of each kind of kernel."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import autograd
from autograd import grad, jit, value_and_grad
from tests.autograd.checks import assert_same, compiled, directions, dot, with_derivatives
from tests.autograd.compiler.training import check_against_a_loop, shuffles
from tests.autograd.programs import examples, programs

# Either side of each vector width and tile height, so that every kind of remainder occurs.
LENGTHS = (1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31, 33, 48, 65)
lengths = st.sampled_from(LENGTHS)
dtypes = st.sampled_from([np.float32, np.float64])


def shapes(least=1, most=3, lengths=LENGTHS[:12]):
    return st.lists(st.sampled_from(lengths), min_size=least, max_size=most).map(tuple)


def check_program(program, f, make=lambda x: x, dtype=np.float64):
    fast = jit(f)
    for seed in (0, 1):
        xs = [make(x) for x in program.inputs(dtype, seed)]
        assert_same(fast(*xs), f(*xs))
        assert fast.compiled, fast.reason


def check_shapes(f, shapes, dtype):
    """The value against NumPy, and both modes' derivatives against the eager engine."""
    rng = np.random.default_rng(0)
    xs = [np.array(rng.uniform(-1, 1, shape), dtype) for shape in shapes]
    args = xs, directions(xs), directions([f(*xs)])[0]
    found = compiled(with_derivatives(f), *args)
    assert_same(found[0], f(*xs))
    assert_same(found, with_derivatives(f)(*args))


def differentiated(program):
    return value_and_grad(program, range(len(program.shapes)))


@examples(60)
@given(programs(most_axes=0, most_steps=30))
def test_graphs_of_numbers(program):
    check_program(program, differentiated(program), float)


@examples(40)
@given(programs())
def test_graphs_of_tiny_arrays(program):
    check_program(program, differentiated(program))


@examples(50)
@given(programs(LENGTHS[:12]), dtypes)
def test_graphs_of_arrays(program, dtype):
    check_program(program, differentiated(program), dtype=dtype)


@examples(15)
@given(programs(LENGTHS[:8], most_steps=6))
def test_second_derivatives(program):
    vs, everything = directions(program.inputs()), range(len(program.shapes))
    check_program(program, grad(lambda *xs: dot(grad(program, everything)(*xs), vs), everything))


EPILOGUES = [
    lambda y, b: y,
    lambda y, b: np.tanh(y + b),
    lambda y, b: y * b - np.exp(b),
    lambda y, b: autograd.log_softmax(y + b),
]


@examples(25)
@given(lengths, lengths, lengths, st.booleans(), st.booleans(), st.sampled_from(EPILOGUES), dtypes)
def test_products(m, k, n, flip_left, flip_right, epilogue, dtype):
    def f(x, w, b):
        return epilogue((x.T if flip_left else x) @ (w.T if flip_right else w), b)

    check_shapes(
        f, [(k, m) if flip_left else (m, k), (n, k) if flip_right else (k, n), (n,)], dtype
    )


@examples(20)
@given(arrays.mutually_broadcastable_shapes(signature=np.matmul.signature, max_side=6), dtypes)
def test_products_with_broadcast_batches(found, dtype):
    check_shapes(np.matmul, found.input_shapes, dtype)


@examples(30)
@given(st.data(), dtypes)
def test_einsum(data, dtype):
    sizes = dict(zip("abcd", data.draw(shapes(4, 4, LENGTHS[:8]))))
    terms = data.draw(st.lists(st.text("abcd", max_size=3), min_size=1, max_size=3))
    letters = data.draw(st.permutations(sorted(set("".join(terms)))))
    how = f"{','.join(terms)}->{''.join(letters[: data.draw(st.integers(0, 3))])}"
    check_shapes(
        lambda *xs: np.einsum(how, *xs), [[sizes[c] for c in term] for term in terms], dtype
    )


@examples(40)
@given(st.data(), shapes(lengths=LENGTHS), st.booleans(), dtypes)
def test_reductions_of_views(data, shape, keepdims, dtype):
    reduce = data.draw(st.sampled_from([np.sum, np.max, np.min, np.var, autograd.logsumexp]))
    order = data.draw(st.permutations(range(len(shape))))
    key = tuple(slice(None, None, data.draw(st.sampled_from([1, -1, 2]))) for _ in shape)
    axis = data.draw(arrays.valid_tuple_axes(len(shape)))
    check_shapes(lambda x: reduce(x.transpose(order)[key], axis, keepdims=keepdims), [shape], dtype)


@examples(60)
@given(st.data(), shapes(most=4, lengths=LENGTHS[:7]), dtypes)
def test_indexing_with_keys_that_are_arguments(data, shape, dtype):
    picked = data.draw(shapes(0, 2, (1, 2, 5)))
    key = []
    for n in shape:
        entries = st.integers(-n, n - 1)
        key += data.draw(st.sampled_from([[], [], [None]]))
        key.append(data.draw(entries | st.slices(n) | arrays.arrays(int, picked, elements=entries)))
    start, stop = sorted(data.draw(st.integers(0, len(key))) for _ in range(2))
    if start < stop and all(k is None or type(k) is slice for k in key[start:stop]):
        key[start:stop] = [...]

    def f(x, key):
        value, pullback = autograd.vjp(lambda x: x[key], x)
        return value, pullback(np.cos(value))

    x, key = directions([np.ones(shape, dtype)])[0], tuple(key)
    found = compiled(f, x, key)
    assert_same(found[0], x[key])
    assert_same(found, f(x, key))


@examples(30)
@given(programs(LENGTHS[:9], most_steps=5), st.booleans(), dtypes)
def test_state_that_each_batch_makes_from_the_last(program, descends, dtype):
    def make():
        state = [autograd.Tensor(x) for x in program.inputs(dtype)]

        def step(x):
            loss = program(*state) * x.mean()
            loss.backward()
            before = [p.data * 1 for p in state]
            for p, other in zip(state, before[::-1]):
                if descends:
                    p.data -= 0.01 * p.grad
                    p.grad = 0
                else:
                    p.data = np.flip(p.data) if other.shape != p.shape else other
            return loss

        return step, state

    check_against_a_loop(make, [np.linspace(0.5, 1, 5, dtype=dtype)], shuffles(5, 2), 2)
