"""The graph: its nodes, and how ops and writes on them are recorded."""
