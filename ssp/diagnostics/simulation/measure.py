"""What is measured on each simulated sample."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ssp.data.spectrum import Samples
from ssp.diagnostics.simulation.outcomes import Outcomes
from ssp.priors.base import SpeciesSampling
from ssp.support.arrays import Floats, Ints
from ssp.support.threads import stop_if_cancelled
from ssp_core.grouping import Groups

#: The order is part of the resume file's format.
NAMES = (
    "k",
    "k_star",
    "prob_new",
    "p_plus",
    "S_n",
    "C_n",
    "atom_gap",
    "atom_mass",
    "species_distance",
    "distance",
    "posterior_sd",
)
# Samples are measured together until they hold this many numbers, which stay in the cache.
_BATCH = 2**16


class Model(NamedTuple):
    """A prior, and the cdf of its base on the grid."""

    prior: SpeciesSampling
    base_cdf: Floats | None


class Results(NamedTuple):
    """Curves by (prior, name, replicate, size), and last cdfs by (prior, replicate, point)."""

    curves: Floats
    cdfs: Floats

    @classmethod
    def blank(cls, priors: int, replicates: int, sizes: int, points: int) -> "Results":
        curves = np.full((priors, len(NAMES), replicates, sizes), np.nan)
        return cls(curves, np.full((priors, replicates, points), np.nan))


def measure(models: Sequence[Model], outcomes: Outcomes, groups: Groups, sizes: int) -> Results:
    """Every curve of every prior. What cannot be measured stays NaN."""
    lengths, points = groups.lengths(), outcomes.grid.size
    results = Results.blank(len(models), lengths.size // sizes, sizes, points)
    curves = results.curves.reshape(len(models), len(NAMES), -1)
    for first, stop in _batches(lengths + points):
        stop_if_cancelled()
        counts, species, sources = groups.take(first, stop)
        cells, in_atoms = outcomes.cells[sources], sources >= outcomes.first_run
        samples = Samples(counts, species, cells, lengths[first:stop], points)
        of_data = _data_curves(samples, in_atoms, outcomes)
        last = np.arange((-first - 1) % sizes, stop - first, sizes)
        for index, model in enumerate(models):
            of_prior, cdfs = _prior_curves(model, samples, in_atoms, outcomes)
            for name, values in (of_data | of_prior).items():
                curves[index, NAMES.index(name), first:stop] = values
            if model.base_cdf is not None:
                results.cdfs[index, (first + last) // sizes] = cdfs[last]
    return results


def _batches(costs: Ints) -> Iterator[tuple[int, int]]:
    """Last first, so that a prior which cannot reach the largest size says so at once."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // _BATCH)) + 1
    return reversed(list(pairwise([0, *cuts.tolist(), costs.size])))


def _data_curves(samples: Samples, in_atoms: np.ndarray, outcomes: Outcomes) -> dict[str, Floats]:
    curves = {"k": samples.k, "k_star": samples.sums(~in_atoms)}
    if outcomes.diffuse_cdf is not None:
        shares = np.cumsum(samples.cell_sums(1.0), axis=1)[:, :-1] / samples.k[:, None]
        curves["species_distance"] = np.abs(shares - outcomes.diffuse_cdf).max(axis=1)
    return curves


def _prior_curves(
    model: Model, samples: Samples, in_atoms: np.ndarray, outcomes: Outcomes
) -> tuple[dict[str, Floats], Floats]:
    """The curves of `conditions` and of the posterior, and the posterior mean's cdf."""
    outlook = model.prior.outlook(samples, model.base_cdf)
    gap, of_singletons = np.abs(outlook.gap), outlook.old * (samples.counts == 1)
    curves = {
        "prob_new": outlook.new,
        "p_plus": np.maximum.reduceat(of_singletons, samples.starts),
        "S_n": outlook.smoothness,
        "C_n": samples.sums(gap),
        "atom_gap": samples.sums(gap * in_atoms),
        "atom_mass": samples.sums(outlook.old * in_atoms),
    }
    if model.base_cdf is not None:
        curves["distance"] = np.abs(outlook.mean - outcomes.cdf).max(axis=1)
        curves["posterior_sd"] = np.sqrt(outlook.variance.max(axis=1, initial=0))
    for values in (*curves.values(), outlook.mean):
        values[~outlook.possible] = np.nan
    return curves, outlook.mean
