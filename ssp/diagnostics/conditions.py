"""The quantities in the conditions of Jang, Lee and Lee, at one sample."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssp.data.coerce import as_spectrum
from ssp.data.spectrum import Spectrum
from ssp.data.tally import Tally
from ssp.priors.base import SpeciesSampling
from ssp.support.text import table


@dataclass(frozen=True, repr=False)
class Conditions:
    """How far the prediction rule is from the frequencies of one sample.

    Attributes
    ----------
    n, k : int
        The numbers of draws and of species.
    prob_new : float
        The chance that the next draw is a new species.
    p_plus : float
        The chance that it joins one given singleton; 0 if there is none.
    S_n : float
        The most that one more draw can move the rule. Smoothness (4.2) asks that it vanish.
    C_n : float
        The sum over species of ``|p_j - n_j / n|``. Condition (4.4) asks that it vanish.
    atom_gap : float or None
        The same sum over the truth's atoms alone, (4.5); None unless the tally has atoms.
    atom_mass : float or None
        The chance that the next draw is one of the atoms seen.
    """

    n: int
    k: int
    prob_new: float
    p_plus: float
    S_n: float
    C_n: float
    atom_gap: float | None = None
    atom_mass: float | None = None

    def __repr__(self) -> str:
        rows = [
            ("prob_new", self.prob_new, "probability of a new species"),
            ("p_plus", self.p_plus, "probability of one singleton"),
            ("S_n", self.S_n, "most that one draw moves the rule (4.2)"),
            ("C_n", self.C_n, "gap between the rule and the frequencies (4.4)"),
            ("atom_gap", self.atom_gap, "that gap on the atoms alone (4.5)"),
            ("atom_mass", self.atom_mass, "probability of the atoms seen"),
        ]
        known = (row for row in rows if row[1] is not None)
        return f"Conditions at n={self.n:,}, k={self.k:,}\n{table(known, '<')}"


def conditions(prior: SpeciesSampling, counts: Any) -> Conditions:
    """The paper's quantities at one sample.

    Parameters
    ----------
    prior : SpeciesSampling
        Any prior with a prediction rule.
    counts : Tally or sequence of int
        Positive counts, one a species. A `Tally` with atoms also gives `atom_gap`.

    Examples
    --------
    >>> from ssp import PitmanYor
    >>> c = conditions(PitmanYor(0.5, 1), [4, 2, 1])
    >>> c.prob_new, c.p_plus
    (0.3125, 0.0625)
    """
    check_prior(prior)
    has_atoms = isinstance(counts, Tally) and counts.has_atoms
    if has_atoms:
        counts = counts.copy()  # another thread may be adding to it
    spectrum = as_spectrum(counts)
    if spectrum.k == 0:
        raise ValueError("counts is empty; the conditions need at least one observation")
    prior.require_possible(spectrum)
    atoms = counts.to_spectrum(atoms_only=True) if has_atoms else None
    return spectrum_conditions(prior, spectrum, atoms)


def spectrum_conditions(
    prior: SpeciesSampling, spectrum: Spectrum, atoms: Spectrum | None = None
) -> Conditions:
    """The same for a spectrum that is possible and not empty; `atoms` is its part within Z."""
    gaps = rule_gaps(prior, spectrum, atoms)
    return Conditions(spectrum.n, spectrum.k, S_n=prior.smoothness(spectrum), **gaps)


def rule_gaps(
    prior: SpeciesSampling, spectrum: Spectrum, atoms: Spectrum | None
) -> dict[str, float]:
    """The quantities that need only one prediction: all but S_n."""
    old, new, gap = prior.spectrum_predictive(spectrum)
    gap = np.abs(gap)
    found = {
        "prob_new": float(new),
        "p_plus": float(old[0]) if spectrum.singletons else 0.0,
        "C_n": float(gap @ spectrum.species),
    }
    if atoms is not None:
        rows = spectrum.counts.searchsorted(atoms.counts)
        found["atom_gap"] = float(gap[rows] @ atoms.species)
        found["atom_mass"] = float(old[rows] @ atoms.species)
    return found


def check_prior(prior: object) -> None:
    if not isinstance(prior, SpeciesSampling):
        hint = "; a function goes through SpeciesSampling.from_predictive or from_eppf"
        raise TypeError(
            f"prior must be a prior such as PitmanYor(0.5, 10), got {prior!r:.80}"
            + (hint if inspect.isfunction(prior) else "")
        )
