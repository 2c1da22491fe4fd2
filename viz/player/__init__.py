"""The step-through as moving pictures.

`film` works out what each step changes on the board. `page` packs those changes, already painted,
with `player.js`, which only swaps them in and out: it knows no calculus.
"""
