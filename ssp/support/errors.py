"""The package's own exception."""


class InfeasibleError(ValueError):
    """The call would pass a stated limit of memory, time or accuracy."""
