"""The course's exercises. Each takes an answer, and raises `Wrong` unless it is right."""

from collections.abc import Callable

from viz.course.exercises import descent, engine, images, library, networks, text

EXERCISES: dict[str, Callable[..., None]] = {
    "1.1": descent.reverse_mode_by_hand,
    "1.2": descent.backward_of_division,
    "2.1": descent.gradient_of_a_line,
    "2.2": descent.largest_learning_rate,
    "3.1": descent.number_of_updates,
    "3.2": descent.step_of_momentum,
    "4.1": networks.two_accuracies,
    "4.2": networks.softmax_without_overflow,
    "5.1": networks.xor_by_hand,
    "5.2": networks.number_of_parameters,
    "6.1": networks.decay_that_underfits,
    "6.2": networks.radius_of_an_interval,
    "7.1": library.rule_of_softsign,
    "7.2": library.velocity_of_a_throw,
    "8.1": engine.ops_of_a_value,
    "8.2": engine.order_of_the_pass,
    "8.3": engine.backward_pass,
    "8.4": engine.backward_of_a_layer,
    "9.1": images.convolution,
    "9.2": images.size_of_a_convolution,
    "9.3": images.batch_normalisation,
    "10.1": text.bigrams_by_counting,
    "10.2": text.recurrence,
    "10.3": text.causal_attention,
}
