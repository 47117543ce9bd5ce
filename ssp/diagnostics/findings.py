"""What is known of the prediction rule at large n: from a stated limit, or by computing it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from ssp.diagnostics.trends import limit_of
from ssp.diagnostics.typical import PER_DECADE, Path, typical_sample
from ssp.priors.base import SpeciesSampling
from ssp.priors.records import Limit
from ssp.support.arrays import Floats

if TYPE_CHECKING:
    from ssp.data.truth import Truth

Evidence = Literal["theorem", "derived", "numerical"]

# The share of the draws that may still be an atom's first, for a sample to count as large.
_RARE = 0.01


@dataclass(frozen=True)
class Findings:
    """None stands for not known. `source` completes "by ...", or says what is missing."""

    source: str
    evidence: Evidence | None = None
    smooth: bool | None = None
    atom_condition: bool | None = None
    prob_new: float | None = None
    atom_factor: float | None = None


def stated(limit: Limit, diffuse_mass: float) -> Findings:
    """From a family's own limit. Condition (4.5) is vacuous when there are no atoms."""
    return Findings(
        limit.source,
        limit.evidence,
        limit.smooth,
        atom_condition=diffuse_mass == 1 or limit.atom_factor == 1,
        prob_new=float(limit.prob_new),
        atom_factor=float(limit.atom_factor),
    )


def computed(prior: SpeciesSampling, truth: "Truth", path: Path) -> Findings:
    """From the last three decades of the path."""
    if path.n.size <= 3 * PER_DECADE:
        return Findings(f"the prediction rule cannot be followed far enough: {path.obstacle}")
    window = np.arange(-1 - 3 * PER_DECADE, 0, PER_DECADE)
    first, n, diffuse_mass = int(path.n[window[0]]), int(path.n[-1]), truth.diffuse_mass
    rare = (path["k"][-1] - round(n * diffuse_mass)) / n
    if rare > _RARE or 0 < first * min(diffuse_mass, 1 - diffuse_mass) < 1:
        return Findings(f"a sample of n = {n:.0e} is too small to show the parts of this truth")

    def odds(name: str, mass: str) -> float | None:
        # Dividing by the mass seen removes the flat start that a large concentration gives.
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            limit = limit_of(path[name][window] / path[mass][window])
        # Atoms not yet seen twice act as a diffuse part, but will not for ever.
        return None if limit and rare > 2 * _RARE * limit else limit

    new_odds = odds("prob_new", "seen_mass")
    atom_odds = 0.0 if diffuse_mass == 1 else odds("atom_gap", "atom_mass")
    prob_new = None if new_odds is None else _probability(new_odds)
    return Findings(
        f"the prediction rule on typical samples up to n = {n:.0e}",
        "numerical",
        _is_smooth(path["S_n"][window], odds("S_n", "seen_mass")),
        atom_condition=None if atom_odds is None else atom_odds == 0,
        prob_new=prob_new,
        atom_factor=1.0 if atom_odds == 0 else _atom_factor(prior, truth, path, window),
    )


def _probability(odds: float) -> float:
    return 1.0 if odds == math.inf else odds / (1 + odds)


def _is_smooth(values: Floats, scaled_limit: float | None) -> bool | None:
    limit = 0 if scaled_limit == 0 else limit_of(values)
    return None if limit is None else limit == 0


def _atom_factor(
    prior: SpeciesSampling, truth: "Truth", path: Path, window: np.ndarray
) -> float | None:
    """The limit of n p_j / n_j, if it has settled and the atoms share it."""
    spectrum, atoms = typical_sample(truth, int(path.n[-1]))
    old = prior.spectrum_predictive(spectrum).old[spectrum.counts.searchsorted(atoms.counts)]
    mass = path["atom_mass"]
    if np.abs(old - mass[-1] * atoms.counts / atoms.n) @ atoms.species > _RARE * mass[-1]:
        return None
    limit = limit_of(mass[window])
    return None if limit is None else limit / (1 - truth.diffuse_mass)
