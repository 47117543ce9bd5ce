"""Named curves over sample sizes: the table that simulations and diagnoses share."""

import math
from collections.abc import Iterator, KeysView, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp.support.arrays import Ints, read_only

if TYPE_CHECKING:
    from pandas import DataFrame


def log_sizes(n: int, per_decade: int = 4) -> Ints:
    """Log-spaced sizes from 1 that hold each power of ten, and end at n."""
    steps = np.arange(math.ceil(per_decade * math.log10(n)))
    sizes = np.rint(10.0 ** (steps / per_decade)).astype(np.int64)
    return np.unique(np.append(sizes[sizes < n], n))


@dataclass(frozen=True, eq=False, repr=False)
class Curves:
    """Arrays by name, all of shape (sizes,) or all of shape (replicates, sizes).

    Attributes
    ----------
    n : array of int
        The sample sizes, ascending.
    """

    n: Ints
    _curves: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        for array in (self.n, *self._curves.values()):
            read_only(array)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Curves.__post_init__(self)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._curves:
            raise KeyError(f"there is no curve {name!r}; the curves are {', '.join(self)}")
        return self._curves[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._curves)

    def keys(self) -> KeysView[str]:
        """The names of the curves."""
        return self._curves.keys()

    def columns(self) -> dict[str, np.ndarray]:
        """The columns of `to_frame`, as arrays."""
        shape = next(iter(self._curves.values())).shape
        index = {"replicate": np.indices(shape)[0]} if len(shape) == 2 else {}
        table = index | {"n": np.broadcast_to(self.n, shape), **self._curves}
        return {name: column.ravel() for name, column in table.items()}

    def to_frame(self) -> "DataFrame":
        """A tidy table: a row for each size, and for each replicate if there are replicates."""
        from pandas import DataFrame

        return DataFrame(self.columns())
