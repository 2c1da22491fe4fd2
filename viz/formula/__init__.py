"""Formulas as people type them, turned into graphs. Nothing here runs as Python.

`tokens` cuts the text up, `parsing` finds its structure, and `building` makes the nodes.
"""
