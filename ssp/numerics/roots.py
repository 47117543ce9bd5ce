"""Where a function changes sign, and where a test first holds."""

import bisect
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np


def find_root(
    function: Callable[[float], float], points: Iterable[float], **tolerances: Any
) -> float | None:
    """The root between the first two neighbours in `points` that bracket one; None if none do.

    The points are taken one at a time, so they may walk on without end. The root is Brent's, to
    the `xtol` and `rtol` of `scipy.optimize.brentq`.
    """
    from scipy.optimize import brentq

    function = cache(function)
    for near, far in pairwise(points):
        if np.sign(function(near)) * np.sign(function(far)) <= 0:
            return float(brentq(function, near, far, **tolerances))
    return None


def first_true(test: Callable[[int], Any], low: int, high: int) -> int:
    """The first whole number from `low` on at which a test holds for good; at most `high`."""
    return low + bisect.bisect_left(range(low, high), True, key=lambda i: bool(test(i)))
