"""NumPy functions that are a few lines of other ops, and so need no derivative of their own."""

from autograd.ops.composed import arranging, entrywise, matrices, products, samples, statistics

__all__ = ["arranging", "entrywise", "matrices", "products", "samples", "statistics"]
