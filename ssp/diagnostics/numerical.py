"""Findings for a prior that states no limit, from the last three decades of a typical sample."""

import math

import numpy as np

from ssp.data.truth import Truth
from ssp.diagnostics.findings import Findings
from ssp.diagnostics.trends import is_levelling_off, limit_of
from ssp.diagnostics.typical import PER_DECADE, TypicalPath, typical_sample
from ssp.priors.base import SpeciesSampling
from ssp.support.arrays import Floats

# The share of the draws that may still be an atom's first, for a sample to count as large.
_RARE = 0.01
_SMALL_GAP = 1e-5
_ROUNDING = 1e-14  # in a sum of differences of probabilities
_SPAN = 3 * PER_DECADE  # steps of the path in three decades


def computed_findings(prior: SpeciesSampling, truth: Truth, path: TypicalPath) -> Findings:
    if path.S_n.size <= _SPAN:
        obstacle = path.obstacle or "S_n is out of reach"
        return Findings(f"its prediction rule cannot be followed far enough: {obstacle}")
    first, *_, n = _last_decades(path.n).tolist()
    diffuse_mass = truth.diffuse_mass
    # Atoms that are not yet seen often act as a diffuse part, but will not for ever.
    rare = (path["k"][-1] - round(n * diffuse_mass)) / n
    if rare > _RARE or 0 < first * min(diffuse_mass, 1 - diffuse_mass) < 1:
        return Findings(
            f"its prediction rule ends at n = {n:.0e}, too soon to tell this truth's parts apart"
        )
    atom_condition = diffuse_mass == 1 or _atom_condition(path, rare)
    return Findings(
        f"the prediction rule on typical samples up to n = {n:.0e}",
        "numerical",
        _is_smooth(path),
        atom_condition,
        _prob_new(path, rare),
        atom_factor=1.0 if atom_condition else _atom_factor(prior, truth, path),
    )


def _last_decades(values: np.ndarray) -> np.ndarray:
    return values[-1 - _SPAN :: PER_DECADE]


def _limit_of_ratio(values: Floats, mass: Floats, rare: float) -> float | None:
    """Dividing by the mass seen removes the flat start that a large concentration gives."""
    with np.errstate(all="ignore"):
        limit = limit_of(_last_decades(values / mass[: values.size]))
    # A limit that the rare atoms could explain may yet fall.
    return None if limit and rare > 2 * _RARE * limit else limit


def _prob_new(path: TypicalPath, rare: float) -> float | None:
    new = path["prob_new"]
    seen = path["seen_mass"]
    odds = _limit_of_ratio(new, seen, rare)
    if odds is None or (odds == 0 and is_levelling_off(new[-_SPAN:] / seen[-_SPAN:])):
        return None
    return 1.0 if odds == math.inf else odds / (1 + odds)


def _atom_condition(path: TypicalPath, rare: float) -> bool | None:
    gaps = _denoised(path["atom_gap"])
    limit = _limit_of_ratio(gaps, path["atom_mass"], rare)
    if limit is None and gaps[-1] < _SMALL_GAP:
        # Like S_n, a small gap is a difference, which has no digits left where S_n gives out.
        limit = _limit_of_ratio(gaps[: path.S_n.size], path["atom_mass"], rare)
    return None if limit is None else limit == 0


def _is_smooth(path: TypicalPath) -> bool | None:
    values = _denoised(path.S_n)
    if _limit_of_ratio(values, path["seen_mass"], 0) == 0:
        return True
    limit = limit_of(_last_decades(values))
    return None if limit is None else limit == 0


def _denoised(differences: Floats) -> Floats:
    return np.where(differences > _ROUNDING, differences, 0)


def _atom_factor(prior: SpeciesSampling, truth: Truth, path: TypicalPath) -> float | None:
    """The limit of n p_j / n_j, if it has settled and the atoms share it."""
    spectrum, atoms = typical_sample(truth, int(path.n[-1]))
    old = prior._predict(spectrum).old[spectrum.counts.searchsorted(atoms.counts)]
    mass = path["atom_mass"]
    if np.abs(old - mass[-1] * atoms.counts / atoms.n) @ atoms.species > _RARE * mass[-1]:
        return None
    limit = limit_of(_last_decades(mass))
    return None if limit is None else limit / (1 - truth.diffuse_mass)
