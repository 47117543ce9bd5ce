"""The distribution that the data really come from."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ssp.data.atom_runs import AtomRuns
from ssp.data.atoms import LatticeAtoms, ListedAtoms, from_law, from_mapping
from ssp.data.distribution import Distribution
from ssp.support.arrays import Floats, Generator, Mask, Seed, unwrap
from ssp.support.checks import (
    check_number,
    check_points,
    check_rng,
    check_size,
    refuse_masked,
    set_fields,
)
from ssp.support.limits import MAX_TRUTH_VALUES
from ssp.support.pickling import Restorable

_ROUNDING = 1e-12
_BLOCK = 2**18  # values drawn between chances for Ctrl-C


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Truth(Restorable):
    r"""The true distribution :math:`\sum_j q_j \delta(z_j) + \lambda \mu`.

    Parameters
    ----------
    atoms : mapping or discrete scipy.stats distribution, optional
        The weight q_j of each value z_j; or a law, which may have infinitely many atoms and
        gets the weight 1 - λ.
    diffuse : continuous scipy.stats distribution, optional
        The diffuse part μ.
    diffuse_mass : float, optional
        λ. With a mapping it is what the atoms leave, and 0 if they leave under 1e-12.

    Examples
    --------
    >>> from scipy.stats import norm, zipf
    >>> Truth({0: 0.25, 1: 0.25}, norm(2, 1)).diffuse_mass
    0.5
    >>> Truth(zipf(2), norm(), diffuse_mass=0.3).num_atoms
    inf
    """

    atoms: Any
    diffuse: Any
    diffuse_mass: float
    _atoms: ListedAtoms | LatticeAtoms = field(init=False)

    def __init__(
        self, atoms: Any = None, diffuse: Any = None, diffuse_mass: float | None = None
    ) -> None:
        if diffuse is not None:
            Distribution.continuous("diffuse", diffuse)
        if diffuse_mass is not None:
            diffuse_mass = check_number("diffuse_mass", diffuse_mass, 0, 1, "[]")
        table: ListedAtoms | LatticeAtoms
        if atoms is None or hasattr(atoms, "items"):
            atoms = _as_dict(atoms)
            table, weight = from_mapping(atoms)
            diffuse_mass = _mass_left(weight, diffuse_mass, diffuse is not None)
        elif hasattr(atoms, "cdf"):
            table = from_law(atoms)
            diffuse_mass = _mass_given(diffuse_mass, diffuse is not None)
        else:
            raise TypeError(
                "atoms must map values to weights, such as {0.0: 0.4}, or be a discrete"
                f" scipy.stats distribution, such as zipf(2); got {reprlib.repr(atoms)}"
            )
        if diffuse_mass == 1:
            table, _ = from_mapping({})
        set_fields(self, atoms=atoms, diffuse=diffuse, diffuse_mass=diffuse_mass, _atoms=table)

    def __repr__(self) -> str:
        return f"Truth({self})"

    def __str__(self) -> str:
        """As the command's --truth takes it, with a long list of atoms cut short."""
        if not isinstance(self.atoms, dict):
            terms = [(1 - self.diffuse_mass, str(Distribution(self.atoms)))]
        elif len(self.atoms) > 6:
            terms = [(1 - self.diffuse_mass, f"({self.num_atoms:,} atoms)")]
        else:
            terms = [(weight, f"atom({float(z):.12g})") for z, weight in self.atoms.items()]
        if self.diffuse_mass:
            law = str(Distribution(self.diffuse))
            terms.append((self.diffuse_mass, f"({law})" if " + " in law else law))
        return " + ".join(law if q == 1 else f"{float(q):.12g}*{law}" for q, law in terms if q)

    @property
    def num_atoms(self) -> float:
        """How many atoms have weight: a whole number, or infinity."""
        count = self._atoms.count
        return count if count == np.inf else int(count)

    @property
    def separable(self) -> bool:
        """Condition (4.3). It always holds, as the atoms are finitely many or lie one apart."""
        return True

    @property
    def atom_runs(self) -> AtomRuns:
        """The atoms, with weights that sum to one."""
        return self._atoms.runs

    def is_atom(self, values: ArrayLike) -> Mask:
        """Which values are atoms. What is not a number is not an atom."""
        refuse_masked("values", values)
        array = np.asarray(values)
        if array.dtype.kind not in "biuf":
            items = np.asarray(values, dtype=object)
            array = np.array([_as_float(item) for item in items.flat]).reshape(items.shape)
        return self._atoms.holds(array.astype(np.float64, copy=False))

    def atom_cdf(self, x: ArrayLike) -> Any:
        """The weight of the atoms at or below x."""
        return unwrap((1 - self.diffuse_mass) * self.atom_runs.cdf(check_points("x", x)))

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of a value at or below x."""
        total = self.atom_cdf(x)
        if self.diffuse_mass:
            total = total + self.diffuse_mass * Distribution(self.diffuse).cdf(x)
        return unwrap(np.minimum(total, 1))

    def grid(self, base: Any = None, points: int = 64) -> Floats:
        """The ascending points at which cdfs are compared.

        They are `points` quantiles of the diffuse part, as many of `base`, and at most as many
        atoms, the heavy ones among them, each with the float just left of it.
        """
        points = check_size("points", points, 1, 10**6)
        atoms = self.atom_runs.landmarks(points)
        levels = (np.arange(points) + 0.5) / points
        laws = [
            law for law in (self.diffuse if self.diffuse_mass else None, base) if law is not None
        ]
        quantiles = [Distribution(law).quantile(levels) for law in laws]
        return np.unique(np.concatenate([atoms, np.nextafter(atoms, -np.inf), *quantiles]))

    def sample(self, n: float, *, rng: Seed = None) -> Floats:
        """n independent values."""
        n = check_size("n", n)
        generator = check_rng(rng)
        MAX_TRUTH_VALUES.check(n, "simulate(prior, truth, n) keeps only counts")
        values = np.empty(n)
        for start in range(0, n, _BLOCK):
            self._fill(values[start : start + _BLOCK], generator)
        return values

    def _fill(self, values: Floats, generator: Generator) -> None:
        if self.diffuse_mass == 0:
            values[:] = self._atoms.sample(values.size, generator)
        elif self.diffuse_mass == 1:
            values[:] = Distribution(self.diffuse).sample(values.size, generator)
        else:
            from_diffuse = generator.random(values.size) < self.diffuse_mass
            diffuse = np.flatnonzero(from_diffuse)
            atomic = np.flatnonzero(~from_diffuse)
            values[diffuse] = Distribution(self.diffuse).sample(diffuse.size, generator)
            values[atomic] = self._atoms.sample(atomic.size, generator)


def _as_dict(atoms: Mapping[Any, Any] | None) -> dict[Any, Any]:
    pairs = [] if atoms is None else list(atoms.items())
    copy = dict(pairs)
    if len(copy) < len(pairs):
        raise ValueError("atoms lists a value twice; add its weights together")
    return copy


def _as_float(value: Any) -> float:
    try:
        return float(value) if isinstance(value, Real) else np.nan
    except OverflowError:
        return np.nan


def _mass_left(weight: float, given: float | None, has_diffuse: bool) -> float:
    """λ beside atoms of this total weight."""
    left = 0.0 if abs(1 - weight) <= _ROUNDING else 1 - weight
    if given is not None and abs(given - left) > _ROUNDING:
        raise ValueError(
            f"the atoms' weights and diffuse_mass must sum to 1, got {weight:.12g} and"
            f" {given:.12g}; leave diffuse_mass out, and it is what the atoms leave"
        )
    if left < 0:
        raise ValueError(f"the atoms' weights must sum to at most 1, got {weight:.15g}")
    if left > 0 and not has_diffuse:
        raise ValueError(
            f"the atoms' weights sum to {weight:.15g}, not 1; make them sum to 1,"
            " or give the rest a law, such as diffuse=scipy.stats.norm(0, 1)"
        )
    return left if given is None or left == 0 else given


def _mass_given(given: float | None, has_diffuse: bool) -> float:
    """λ beside a law of atoms."""
    if given is None and has_diffuse:
        raise ValueError("with a law of atoms and a diffuse part, give diffuse_mass, in [0, 1]")
    if given and not has_diffuse:
        raise ValueError(
            f"diffuse_mass is {given:g}, so give the diffuse part,"
            " such as diffuse=scipy.stats.norm(0, 1)"
        )
    return given or 0.0
