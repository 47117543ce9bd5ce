"""Type aliases, and small conversions of arrays."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Labels: TypeAlias = NDArray[np.int32]
Mask: TypeAlias = NDArray[np.bool_]
# In quotes, so that numpy.random loads only when something is drawn.
Generator: TypeAlias = "np.random.Generator"
Seed: TypeAlias = (
    "int | Sequence[int] | np.random.SeedSequence | np.random.BitGenerator"
    " | np.random.Generator | None"
)

Array = TypeVar("Array", bound=np.ndarray)


def read_only(array: Array) -> Array:
    """Lock an array that a frozen object hands out."""
    array.flags.writeable = False
    return array


def unwrap(values: ArrayLike) -> Any:
    """A Python number for a scalar, an array otherwise."""
    array = np.asarray(values)
    return array.item() if array.ndim == 0 else array


def log_of(weights: ArrayLike) -> Floats:
    """The logarithm, where a weight of zero is no surprise."""
    with np.errstate(divide="ignore"):
        return np.log(weights)
