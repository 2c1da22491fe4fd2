"""From a diagram to an image.

`layout`, `routing` and `detours` place the boxes and wires. `cards`, `wires`, `legend` and
`captions` paint them as `marks`, which `svg` writes as text and `raster` turns into PNG or PDF.
`dot` writes the same diagram for Graphviz's own tools.
"""
