"""From a diagram to an image.

`layout` places the boxes. `cards`, `wires`, `legend` and `captions` paint them as `marks`, which
`svg` writes as text and `raster` has Graphviz turn into PNG or PDF.
"""
