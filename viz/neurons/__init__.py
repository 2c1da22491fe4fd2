"""A dense network as a textbook draws it: circles in columns, and weights on the edges.

`layers`, `activations` and `losses` find the `network` in a graph, and `readings` asks the engine
for its numbers. `layout` and `painting` make its `picture`, which a `still` shows once. A `film`
follows the `script`, whose steps `forward` and `backward` put into words.
"""
