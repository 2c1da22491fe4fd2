"""Reverse mode: a short pass for graphs of Values, and a general one for any graph."""
