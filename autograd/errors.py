"""The errors that the engine raises in place of a silently wrong gradient."""


class GradientError(TypeError):
    """The code asked for something that would drop a gradient, such as `float(node)`."""


class NonFiniteError(FloatingPointError):
    """An op made a NaN or an infinity inside `with autograd.debug():`."""


class EagerWarning(UserWarning):
    """Code that was to be compiled has been running eagerly for long enough to matter."""
