"""Tools for finding out what is wrong: gradient checks, the search for a NaN, and unrolling."""
