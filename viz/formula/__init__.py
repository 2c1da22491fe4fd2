"""Formulas as textbooks print them, turned into graphs. Nothing here runs as Python.

`typography` rewrites the text in plain characters, `tokens` cuts it up, and `names` decides what
each word stands for. `parsing` finds the structure, and `building` makes the nodes.

What has one meaning is read. What has two is refused, with a way to write each.
"""
