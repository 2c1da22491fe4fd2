"""Data as people hold it, checked and made into arrays.

`tables.py` reads inputs, `encoding.py` numbers labels, `targets.py` lines them up with predictions,
and `splitting.py` sets rows aside.
"""
