"""What an exchangeable prior sees of a sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ssp.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`species[i]` species were each seen `counts[i]` times.

    Counts are distinct and ascending, and both arrays are positive.
    """

    counts: Ints
    species: Ints

    @classmethod
    def of(cls, counts: Ints) -> Self:
        """From positive counts, one a species."""
        return cls(*np.unique(counts, return_counts=True))

    @classmethod
    def tallied(cls, counts: Ints, species: Ints) -> Self:
        """From rows in any order, which may repeat a count or hold zeros."""
        seen = (counts > 0) & (species > 0)
        distinct, position = np.unique(counts[seen], return_inverse=True)
        return cls(distinct, np.bincount(position, species[seen]).astype(np.int64))

    @property
    def n(self) -> int:
        return int(self.counts @ self.species)

    @property
    def k(self) -> int:
        return int(self.species.sum())

    @property
    def singletons(self) -> int:
        return int(self.species[0]) if self.counts.size and self.counts[0] == 1 else 0

    def expand(self) -> Ints:
        """One count a species, ascending."""
        return np.repeat(self.counts, self.species)


@dataclass(frozen=True, eq=False)
class NestedSets:
    """Sets B_0 ⊂ B_1 ⊂ ... and where the species of a sample fall among them.

    Group i is `species[i]` species, each seen `counts[i]` times, that lie in every set from
    `cells[i]` on; a cell of `len(base_mass)` means in none. The groups make up the whole
    sample, in any order. `base_mass[g]` is ν(B_g).
    """

    counts: Ints
    species: Ints
    cells: Ints
    base_mass: Floats

    def cell_sums(self, per_species: Floats) -> Floats:
        """The total in each cell, the outside last, of a value given for each group."""
        totals = np.bincount(self.cells, per_species * self.species, self.base_mass.size + 1)
        return totals.astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class Samples:
    """Many samples, none empty, among the same nested sets.

    `groups` holds their groups end to end: `lengths[0]` for the first sample, and so on.
    """

    groups: NestedSets
    lengths: Ints

    def __len__(self) -> int:
        return self.lengths.size

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def k(self) -> Ints:
        return np.add.reduceat(self.groups.species, self.starts)

    @cached_property
    def least_count(self) -> Ints:
        return np.minimum.reduceat(self.groups.counts, self.starts)

    @cached_property
    def _bins(self) -> Ints:
        rows = np.arange(len(self)) * (self.groups.base_mass.size + 1)
        return np.repeat(rows, self.lengths) + self.groups.cells

    def sums(self, per_species: np.ndarray) -> np.ndarray:
        """Each sample's total of a value given for each group."""
        return np.add.reduceat(per_species * self.groups.species, self.starts)

    def cell_sums(self, per_species: Floats | float) -> Floats:
        """As `NestedSets.cell_sums`, with a row for each sample."""
        width = self.groups.base_mass.size + 1
        totals = np.bincount(self._bins, per_species * self.groups.species, len(self) * width)
        return totals.astype(np.float64, copy=False).reshape(-1, width)

    def one(self, index: int) -> tuple[slice, NestedSets, Spectrum]:
        """Where one sample lies among the groups, its own groups, and its spectrum."""
        rows = slice(self.starts[index], self.starts[index] + self.lengths[index])
        counts, species, cells = self.groups.counts, self.groups.species, self.groups.cells
        sets = NestedSets(counts[rows], species[rows], cells[rows], self.groups.base_mass)
        counts, which = np.unique(sets.counts, return_inverse=True)
        return rows, sets, Spectrum(counts, np.bincount(which, sets.species).astype(np.int64))
