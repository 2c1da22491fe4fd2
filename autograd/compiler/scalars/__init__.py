"""The back end for graphs of scalars, which become data for a native interpreter."""
