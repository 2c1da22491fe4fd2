"""Saved models: `saving.py` stores the numbers, and `descriptions.py` the architecture."""
