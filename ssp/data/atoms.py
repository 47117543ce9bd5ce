"""A truth's atoms, from a mapping or from a discrete law."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ssp.data.atom_runs import LISTED, AtomRuns
from ssp.data.distribution import Distribution
from ssp.support.arrays import Floats, Generator, Mask
from ssp.support.checks import check_number
from ssp.support.limits import MAX_SIZE

# The most mass that a law may put where floats no longer tell whole numbers apart.
_FAR_MASS = 1e-6


class ListedAtoms:
    """Finitely many atoms. The weights of `runs` sum to one, if there are any."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        order = np.argsort(values)
        order = order[weights[order] > 0]
        self.count: float = order.size
        self.runs = AtomRuns.listed(values[order] + 0.0, weights[order] / (weights.sum() or 1))

    def holds(self, values: Floats) -> Mask:
        return np.isin(values, self.runs.starts)

    def sample(self, size: int, generator: Generator) -> Floats:
        return generator.choice(self.runs.starts, size, p=self.runs.masses)


class LatticeAtoms:
    """Atoms at the whole numbers of a law's support, each moved by `shift`."""

    def __init__(self, law: Distribution, shift: float) -> None:
        self._law = law
        self._shift = shift
        low, high = law.support()
        # A falling pmf may have so heavy a tail that SciPy would never find its median.
        first, second = self._pmf(low + np.arange(2.0))
        centre = low if first > 0 and first >= second else float(law.quantile(0.5))
        if not math.isfinite(centre):
            raise ValueError(f"SciPy cannot find the median of {law}; use a narrower law")
        near = self._has_weight(centre + np.arange(-LISTED, LISTED + 1.0)).sum()
        self.count: float = int(near) if near == 1 or high - low <= LISTED else high - low + 1
        runs = AtomRuns.tabulated(self._pmf, low, centre, high, shift)
        within = np.diff(runs.cdf(np.array([-MAX_SIZE, MAX_SIZE], float)))[0]
        if not abs(1 - within) <= _FAR_MASS:
            raise ValueError(
                f"the weights of {law} sum to {within:.7g}, not 1, between -2**53 and 2**53, past"
                " which floats merge atoms; use a law with a lighter and smooth tail, or a mapping"
            )
        self.runs = AtomRuns(runs.starts, runs.widths, runs.parabolas / runs.masses.sum(), shift)

    def _pmf(self, points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.nan_to_num(self._law.law.pmf(points))

    def _has_weight(self, points: Floats) -> Mask:
        return self._law.log_density(points) > -np.inf

    def holds(self, values: Floats) -> Mask:
        whole = np.round(values - self._shift)
        found = np.asarray(np.isfinite(whole) & (whole + self._shift == values))
        found[found] = self._has_weight(whole[found])
        return found

    def sample(self, size: int, generator: Generator) -> Floats:
        return self._law.sample(size, generator) + self._shift


def from_mapping(atoms: Mapping[Any, Any]) -> tuple[ListedAtoms, float]:
    """The atoms, and their total weight."""
    values = [check_number("an atom", value) for value in atoms]
    weights = [check_number("an atom's weight", q, 0, 1 + 1e-12, "[]") for q in atoms.values()]
    if len(set(values)) < len(values):
        raise ValueError("two atoms are the same number once rounded to floats; move them apart")
    return ListedAtoms(np.array(values), np.array(weights)), math.fsum(weights)


def from_law(law: Any) -> ListedAtoms | LatticeAtoms:
    """The atoms of a discrete law, whose location is kept apart: SciPy rounds a fractional one."""
    Distribution.countable("atoms", law)
    shift = 0.0
    if hasattr(law, "dist"):
        family = law.dist
        keywords = dict(law.kwds)
        shapes = law.args[: family.numargs]
        rest = law.args[family.numargs :]
        shift = check_number("the atoms' loc", rest[0] if rest else keywords.pop("loc", 0))
        law = family if hasattr(family, "xk") else family(*shapes, **keywords)
    if hasattr(law, "xk"):
        return ListedAtoms(law.xk + shift, law.pk)
    return LatticeAtoms(Distribution(law), shift)
