"""`playground`: a page that trains the user's own model.

`lesson` checks what it is given, and `programs` traces `nn`'s own training step on that.
`overview` and `chart` lay the pictures out. The scripts only feed batches to the programs,
and put the numbers that come out into the pictures.
"""
