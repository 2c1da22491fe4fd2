"""Turns recorded graphs into native code. It knows ops, and no calculus.

`jitted` chooses a variant for each call. `tracer` records a new one, `lowering` hands its nodes to
a back end (`scalars` or `tensors`), and the resulting `program` runs in `runtime`.
"""
