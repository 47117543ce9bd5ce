"""The package's own exceptions."""


class InfeasibleError(ValueError):
    """The call would pass a stated limit of memory, time or accuracy."""


class ImpossibleDataError(ValueError):
    """The prior gives the data probability zero."""
