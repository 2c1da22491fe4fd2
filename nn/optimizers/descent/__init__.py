"""The methods behind `minimize`, on one flat vector of variables.

`newton` and `lbfgs` choose each direction, and `line_search` how far to go. When a method can do no
more, `verdict` looks around the point, with the help of `curvature`, before it is called a minimum.
"""
