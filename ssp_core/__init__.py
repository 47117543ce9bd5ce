"""Compiled loops: arrays and a random stream in, arrays out. Callers validate.

Each folder serves the layer of `ssp` that has its name. The modules at the top serve several, or
are named by stored pickles. A long loop calls `tick(work)` between slices, with the GIL held:
that is where Python shows progress, and where a call is cancelled.
"""


class InfeasibleError(ValueError):
    """The call would pass a stated limit of memory, time or accuracy."""

    __module__ = "ssp"  # where users find it; it is defined here so that the loops can raise it
