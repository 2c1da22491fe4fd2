"""What every picture is made of, whatever it shows.

A picture is a list of `marks`, with a `legend` and perhaps `captions`. `svg` writes it as text, and
`raster` turns it into PNG or PDF.
"""
