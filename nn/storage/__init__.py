"""Saved models: `saving.py` (numbers), `descriptions.py` (layers) and `container.py` (the file)."""
