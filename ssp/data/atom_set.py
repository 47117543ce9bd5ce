"""The set Z of a tally: a truth's atoms, or any collection of values."""

from typing import Any

import numpy as np

from ssp.data.batches import count
from ssp.support.arrays import Mask


class _AtomSet(frozenset[Any]):
    def is_atom(self, values: np.ndarray) -> Mask:
        return np.fromiter(map(self.__contains__, values.tolist()), bool, values.size)


def as_atom_set(atoms: Any) -> Any:
    """Something with `is_atom`, or None for no atoms."""
    if atoms is None or (isinstance(atoms, tuple) and not atoms):
        return None
    if hasattr(atoms, "is_atom"):
        return atoms
    if isinstance(atoms, str | bytes) or not np.iterable(atoms):
        raise TypeError(f"atoms must be a collection of values or a Truth, got {atoms!r}")
    return _AtomSet(count(list(atoms))._values().tolist()) or None
