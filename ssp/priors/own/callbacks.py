"""Calls into a user's function, with errors that say which call went wrong."""

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ssp.support.arrays import Floats

ACCURACY = 1e-7  # of every probability that comes from a user's function


def check_callable(name: str, function: Any) -> None:
    if not callable(function):
        raise TypeError(f"{name} must be a function, got {reprlib.repr(function)}")


def describe(name: str, *arguments: Any) -> str:
    """The call as a user would type it."""
    shown = (value.tolist() if isinstance(value, np.ndarray) else value for value in arguments)
    return f"{name}({', '.join(map(_BRIEF.repr, shown))})"


_BRIEF = reprlib.Repr()
_BRIEF.maxlist = 12


def call(name: str, function: Callable[..., Any], *arguments: Any) -> Floats:
    """The result as floats. The function gets its own copy of each array."""
    copies = (value.copy() if isinstance(value, np.ndarray) else value for value in arguments)
    try:
        # A log of zero is a proper answer, and the caller reports a NaN.
        with np.errstate(all="ignore"):
            result = function(*copies)
    except Exception as error:
        raise ValueError(
            f"{describe(name, *arguments)} raised {type(error).__name__}: {error}"
        ) from error
    try:
        if result is not None and not np.iscomplexobj(result):
            return np.array(result, np.float64)
    except (TypeError, ValueError):
        pass
    raise TypeError(
        f"{describe(name, *arguments)} must return real numbers, got {reprlib.repr(result)}"
    )


def call_for_log(name: str, function: Callable[..., Any], *arguments: Any) -> float:
    """One logarithm, which may be -inf."""
    result = call(name, function, *arguments)
    if result.size != 1 or not result.item() < np.inf:
        got = "NaN" if np.isnan(result).any() else _BRIEF.repr(result.tolist())
        raise ValueError(f"{describe(name, *arguments)} must return one number or -inf, got {got}")
    return float(result.item())


def call_on_arrays(function: Callable[..., Any], *arrays: np.ndarray) -> Floats | None:
    """One result for each element, or None if the function cannot take these arrays whole."""
    try:
        result = call("", function, *arrays)
    except (TypeError, ValueError):
        return None
    return result if result.shape == arrays[0].shape else None
