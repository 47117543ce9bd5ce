"""Mixtures of normals, as the rows of numbers that the compiled code reads and writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ssp.support.arrays import Floats, Ints
from ssp_core.mixture_normals import log_mixtures

# The first columns of a row; ssp_core/mixture_normals.pxd has the layout.
LOG_WEIGHT, LOG_HEIGHT, MEAN = range(3)


def line_normals(means: Floats, variances: Floats) -> Floats:
    """Rows for normals on the line, of weight one."""
    means, variances = np.broadcast_arrays(means, variances)
    heights = -0.5 * np.log(2 * np.pi * variances)
    return np.column_stack([np.zeros(len(means)), heights, means, variances**-0.5])


def line_variances(rows: Floats) -> Floats:
    return rows[:, MEAN + 1] ** -2


def log_of(weights: ArrayLike) -> Floats:
    """The logarithm, where a weight of zero is no surprise."""
    with np.errstate(divide="ignore"):
        return np.log(weights)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Mixture i sums the weighted normals rows[bounds[i]:bounds[i + 1]]."""

    rows: Floats
    bounds: Ints

    @classmethod
    def of_lengths(cls, rows: Floats, lengths: Ints | Sequence[int]) -> Self:
        return cls(rows, np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64))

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
        return log_mixtures(z, self.rows, self.bounds)

    def log_total(self, z: Floats) -> Floats:
        """The log density of all the rows together."""
        return log_mixtures(z, self.rows, self.bounds[[0, -1]])[0]
