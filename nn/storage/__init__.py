"""Saved models: `saving.py` stores the numbers, and `descriptions.py` the architecture.

`files.py` writes them, and `viz`'s pictures too.
"""
