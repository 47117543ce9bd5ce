"""Named curves over sample sizes: the table that simulations and diagnoses share."""

import math
from collections.abc import Iterator, KeysView, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssp.support.arrays import Ints
from ssp.support.result import TableResult


def log_sizes(n: int, per_decade: int = 4) -> Ints:
    """Log-spaced sizes from 1 that hold each power of ten, and end at n."""
    steps = np.arange(math.ceil(per_decade * math.log10(n)))
    sizes = np.rint(10.0 ** (steps / per_decade)).astype(np.int64)
    return np.unique(np.append(sizes[sizes < n], n))


@dataclass(frozen=True, eq=False, repr=False)
class Curves(TableResult):
    """Arrays by name, all of shape (sizes,) or all of shape (replicates, sizes).

    Attributes
    ----------
    n : array of int
        The sample sizes, ascending.
    """

    n: Ints
    _curves: Mapping[str, np.ndarray]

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
        """A tidy table: a row for each size, and for each replicate if there are replicates."""
        shape = next(iter(self._curves.values())).shape
        index = {"replicate": np.indices(shape)[0]} if len(shape) == 2 else {}
        table = index | {"n": np.broadcast_to(self.n, shape), **self._curves}
        return {name: column.ravel() for name, column in table.items()}

    def _record(self) -> dict[str, Any]:
        return {"n": self.n, **self._curves} | super()._record()
