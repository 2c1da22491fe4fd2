"""What a model is made of.

Start with `module.py`, then `layers.py`, then `models.py`, which puts layers in a row.
"""
