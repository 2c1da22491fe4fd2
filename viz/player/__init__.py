"""The step-through as moving pictures.

A `film` paints each part of a picture at any step. `reel` writes all of that down, and `page` packs
it with `scripts/`, which only swap it in and out: they know no calculus.
"""
