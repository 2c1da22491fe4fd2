"""`playground`: a page that trains the user's own model.

`lesson` checks and copies what it is given, and `programs` traces `nn`'s own training step on the
copy. `overview` and `chart` lay the pictures out. The scripts only feed batches to the programs,
and put the numbers that come out into the pictures.
"""
