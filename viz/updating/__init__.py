"""The steps after the backward pass: what an optimiser would do with the gradients.

`trial` tries the update on a copy of the optimiser, `rules` prints its rule, and `film` adds the
steps to any other film.
"""
