"""`fit`, from the outside in.

`fitting.py` checks what it is given, with `examples.py`, `objectives.py` and `refusals.py`.
`run.py` loops over epochs, `batches.py` feeds each epoch, and `step.py` learns from one batch.
"""
