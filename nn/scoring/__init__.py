"""How good a model is: losses and penalties to train on, and metrics and intervals to report."""
