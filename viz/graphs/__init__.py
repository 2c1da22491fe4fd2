"""A graph as cards and wires.

`diagram` and `folding` decide what is shown. `layout`, `routing` and `detours` place it, `cards`,
`wires` and `heatmaps` paint it on a `board`, and `narration` tells each step. `dot` writes the same
diagram for Graphviz's own tools.
"""
