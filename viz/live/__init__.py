"""Numbers that a page computes itself, with no kernel.

The engine's tracer turns a pass into a `program`: a list of arithmetic instructions, which
`scripts/machine.js` runs. So the page holds no derivative, loss or optimiser of its own.

It holds no layout or wording either. The film's own painters and narrator are run on `stand_ins`
for the numbers, which leave a hole wherever one is printed, and `cases` follows each `if` on one
both ways. The page picks the case that holds, and fills in the holes.
"""
