"""From gradients to better parameters.

`update_rules.py` has the mathematics and `optimizer.py` applies it. `minimizing.py` runs the same
rules, or the methods in `descent/`, on a plain function.
"""
