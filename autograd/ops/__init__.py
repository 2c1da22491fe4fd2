"""The table of ops, and the functions with NumPy's signatures that are built from them."""

from autograd.ops import elementwise, indexing, linalg, logic, reductions, shapes

__all__ = ["elementwise", "indexing", "linalg", "logic", "reductions", "shapes"]
