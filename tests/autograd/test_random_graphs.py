"""Random graphs with sharing and broadcasting, against NumPy and finite differences."""

import numpy as np
from hypothesis import given

import autograd
from autograd import Tensor, Value, grad, jvp
from tests.autograd.checks import assert_same, directions, dot, slope
from tests.autograd.programs import examples, programs


@examples(150)
@given(programs())
def test_value_and_both_modes(program):
    xs = program.inputs()
    vs, leaves = directions(xs), [Tensor(x) for x in xs]
    root = program(*leaves)
    root.backward()
    with np.errstate(invalid="ignore"):  # NumPy warns of the branches that `where` drops
        value, expected = program(*xs), slope(program, xs, vs)
    assert_same(root, value)
    assert_same(dot([x.grad for x in leaves], vs), expected, 1e-6)
    assert_same(jvp(program, xs, vs)[1], expected, 1e-6)
    assert_same(leaves, xs)


@examples(60)
@given(programs())
def test_second_order_in_every_mix_of_modes(program):
    xs = program.inputs()
    us, vs, everything = directions(xs, 1), directions(xs, 2), range(len(xs))

    def reverse(f, along):
        return lambda *xs: dot(grad(f, everything)(*xs), along)

    def forward(f, along):
        return lambda *xs: jvp(f, xs, along)[1]

    expected = slope(reverse(program, us), xs, vs)
    for outer in (reverse, forward):
        for inner in (reverse, forward):
            assert_same(outer(inner(program, us), vs)(*xs), expected, 1e-6)


@examples(100)
@given(programs(most_axes=0, most_steps=25))
def test_values_agree_with_tensors(program):
    tensors = [Tensor(x) for x in program.inputs()]
    values = [Value(x) for x in program.inputs()]
    program(*tensors).backward()
    program(*values).backward()
    assert_same([x.grad for x in values], [x.grad for x in tensors])


@examples(40)
@given(programs())
def test_unrolling_keeps_the_value_and_the_gradients(program):
    leaves = [Tensor(x) for x in program.inputs()]
    root = program(*leaves)
    values = autograd.debugging.unrolling.unroll_all(root)
    root.backward()
    values[root].item().backward()
    assert_same(values[root].item(), root)
    for leaf in leaves:
        assert_same(np.vectorize(lambda v: v.grad)(values[leaf]), leaf.grad)
