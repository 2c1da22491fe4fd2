"""The checker itself. Each exercise is tried in its own notebook, by tests/test_notebooks.py."""

import numpy as np
import pytest

from viz.course import check


@pytest.fixture
def said(capsys):
    def said(*arguments, **given):
        assert check(*arguments, **given) is None  # or a notebook would show it
        return capsys.readouterr().out

    return said


def test_a_wrong_function_is_shown_a_call_that_can_be_repeated(said):
    def divide_backward(upstream, x, y):
        return upstream / y, upstream * x / y**2

    assert said("1.2", divide_backward) == (
        "Not quite. For divide_backward(5.0, 3.0, 4.0):\n"
        "The contribution to x is right; the contribution to y is too large (you have 0.9375).\n"
        "Hint: The size is right, but the sign is not. Look for a lost minus sign.\n"
    )


def test_each_wrong_part_gets_its_own_hint(said):
    hints = said("1.2", lambda g, x, y: (1 / y, g * x / y**2)).split("Hint: ")[1:]
    assert len(hints) == 2 and "upstream" in hints[0] and "minus" in hints[1]


def test_a_slip_that_fits_one_input_by_chance_is_not_blamed(said):
    assert "local derivative. Multiply" not in said("1.2", lambda g, x, y: (0.25, -3 / 16))


def test_an_error_in_the_answer_is_told_with_its_line(said):
    def safe_softmax(z):
        return z.largest()

    out = said("4.2", safe_softmax)
    assert "AttributeError" in out and "    return z.largest()" in out and "Traceback" not in out


def test_a_function_may_change_its_arguments(said):
    def safe_softmax(z):
        z -= z.max()
        return np.exp(z, out=z) / z.sum()

    assert said("4.2", safe_softmax) == "Correct.\n"
    assert "1004.0" in said("4.2", lambda z: np.negative(z, out=z))


def test_blanks_and_changed_names(said):
    assert said("3.1", None) == said("3.1", ...) == "Not answered yet.\n"
    assert said("4.2", lambda z: None) == "Not answered yet. The function returns None.\n"
    assert "Run the cells above again" in said("2.2", 0.1, x="overwritten")
    assert "no exercise 9.9" in said("9.9", 1)
