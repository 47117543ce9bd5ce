"""Argument checks. Each is written so that NaN fails it."""

import math
import reprlib
import sys
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ssp.support.arrays import Floats, Generator, Ints, Seed
from ssp.support.limits import MAX_SIZE, Cap, InfeasibleError


def refuse_masked(name: str, values: Any) -> None:
    """NumPy's conversions would drop the mask, and use whatever lies under it."""
    if hasattr(values, "mask") and np.ma.is_masked(values):
        raise ValueError(f"{name} holds a missing (masked) value; leave it out with .compressed()")


def _real(name: str, value: Any) -> Any:
    """A Python number: a narrow NumPy type would overflow when compared with a limit."""
    if type(value) is int or type(value) is float:
        return value
    refuse_masked(name, value)
    if isinstance(value, np.number | np.ndarray) and value.ndim == 0:
        value = float(value) if value.dtype.kind == "f" else value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {reprlib.repr(value)}")
    return value


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, ends: str = "()"
) -> float:
    """`value` as a float in an interval, whose brackets are `ends`: "()", "[)", "(]" or "[]"."""
    value = _real(name, value)
    if abs(value) > sys.float_info.max:
        value = math.inf if value > 0 else -math.inf
    above = low <= value if ends[0] == "[" else low < value
    below = value <= high if ends[1] == "]" else value < high
    if not (above and below):
        interval = f"{ends[0]}{low + 0.0:.12g}, {high:.12g}{ends[1]}"
        raise ValueError(f"{name} must lie in {interval}, got {value}")
    return float(value)


def _size_error(name: str, value: Any, low: int, high: int, after: int = 0) -> ValueError:
    top = "2**53" if high - after == MAX_SIZE else f"{high - after:,}"
    past_a_limit = value > (high if isinstance(high, Cap) else MAX_SIZE) - after
    kind = InfeasibleError if past_a_limit else ValueError
    return kind(f"{name} must be a whole number from {low:,} to {top}, got {value}")


def check_size(name: str, value: Any, low: int = 0, high: int = MAX_SIZE, after: int = 0) -> int:
    """A whole number, written as 10**9 or as 1e9. It may come `after` so many other draws."""
    value = _real(name, value)
    if not (low <= value <= high - after and value == int(value)):
        raise _size_error(name, value, low, high, after)
    return int(value)


def check_rng(rng: Seed) -> Generator:
    """`numpy.random.default_rng`, with an error that names the argument."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            "rng must be a whole number from 0 up, a numpy.random.Generator or None,"
            f" got {reprlib.repr(rng)}"
        ) from None


def _numeric(name: str, values: ArrayLike) -> np.ndarray:
    refuse_masked(name, values)
    array = np.asarray(values)
    if array.dtype == object and all(isinstance(value, Real) for value in array.flat):
        return array.astype(np.float64)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold numbers, got {reprlib.repr(values)}")
    return array


def check_sizes(name: str, values: ArrayLike, low: int = 0) -> Ints:
    """An array of whole numbers from `low` to 2**53."""
    array = _numeric(name, values)
    if array.dtype.kind == "f":
        array = array.astype(np.float64, copy=False)
    valid = (array >= low) & (array <= MAX_SIZE)
    if array.dtype.kind == "f":
        valid &= array == np.floor(array)
    if not valid.all():
        raise _size_error(name, array[~valid].item(0), low, MAX_SIZE)
    return array.astype(np.int64, copy=False)


def check_points(name: str, values: ArrayLike) -> Floats:
    """An array of points on the line: infinities pass, missing values do not."""
    array = _numeric(name, values).astype(np.float64, copy=False)
    if np.isnan(array).any():
        raise ValueError(f"{name} holds a missing value (NaN)")
    return array


def check_level(level: Any) -> float:
    """The probability that an equal-tailed interval of this level leaves on each side."""
    return max((1 - check_number("level", level, 0, 1)) / 2, 2**-53)


def set_fields(frozen: object, **values: Any) -> None:
    """Store the checked arguments of a frozen dataclass, while it is being made."""
    vars(frozen).update(values)
