"""The step-through at depth="layers": one step for each call of a module, forward and back."""
