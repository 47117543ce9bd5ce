"""Mixtures of a kernel's components, as the rows of numbers that the compiled code writes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ssp.mixtures.kernel import Model
from ssp.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Mixture i sums the components rows[bounds[i]:bounds[i + 1]].

    A row holds its log weight in column LOG_WEIGHT. Only the model can read the rest.
    """

    model: Model
    rows: Floats
    bounds: Ints

    @classmethod
    def of_lengths(cls, model: Model, rows: Floats, lengths: Ints) -> Self:
        return cls(model, rows, np.append(0, np.cumsum(lengths)).astype(np.int64))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    def rows_of(self, mixtures: Ints) -> Ints:
        """The indices of these mixtures' rows, end to end."""
        lengths = self.lengths[mixtures]
        shifts = self.bounds[mixtures] - (np.cumsum(lengths) - lengths)
        return np.repeat(shifts, lengths) + np.arange(lengths.sum())

    def log_densities(self, z: Floats) -> Floats:
        """Of shape (mixtures, points)."""
        return self.model.compiled().log_mixtures(z, self.rows, self.bounds)

    def log_total(self, z: Floats) -> Floats:
        """The log density of all the rows together."""
        return self.model.compiled().log_mixtures(z, self.rows, self.bounds[[0, -1]])[0]
